//! Poisson arrivals against queueing theory. A byte takes a microsecond.

use cyclesmith_planner::sizing::link_clock;
use cyclesmith_planner::synthetic::{Sizes, Synthetic};
use cyclesmith_planner::{Outcome, Processor, Status, System, Traffic};

use crate::{assert_near, run};

fn system() -> System {
    System::new(Processor::fixed_rate(1e6), Traffic::Web)
}

fn poisson(sizes: Sizes, mean_bytes: u64, count: usize, load: f64) -> Outcome {
    let rate = load * count as f64 * 1e6 / mean_bytes as f64;
    let traffic = Synthetic {
        requests: 1_000_000,
        mean_bytes,
        sizes,
        session_requests: 1,
        ..Synthetic::new(Traffic::Web, rate)
    };
    let outcome = run(&system(), count, traffic.generate());
    assert_eq!(outcome.status, Status::Held);
    assert_near(outcome.utilization, load, 0.01);
    outcome
}

#[test]
fn m_d_1() {
    for load in [0.3, 0.5, 0.8] {
        let expected = 1e-3 * (1.0 + load / (2.0 * (1.0 - load)));
        let ours = poisson(Sizes::Fixed, 1000, 1, load).responses.mean();
        println!("M/D/1 at {load}: {:.4}", ours / expected);
        assert_near(ours, expected, 0.02);
    }
}

#[test]
fn m_m_c() {
    for (count, load) in [(1, 0.5), (2, 0.7), (4, 0.8), (8, 0.8)] {
        let offered = load * count as f64;
        let blocked = (1..=count).fold(1.0, |b, k| offered * b / (k as f64 + offered * b));
        let erlang_c = blocked / (1.0 - load * (1.0 - blocked));
        let expected = 2e-3 * (1.0 + erlang_c / (count as f64 - offered));
        let responses = poisson(Sizes::Exponential, 2000, count, load).responses;
        println!("M/M/{count} at {load}: {:.4}", responses.mean() / expected);
        assert_near(responses.mean(), expected, 0.02);
        if count == 1 {
            assert_near(responses.quantile(0.99), expected * 100f64.ln(), 0.02);
        }
    }
}

#[test]
fn too_much_load_is_named_and_then_stops_the_run() {
    let traffic = |requests| {
        Synthetic {
            requests,
            mean_bytes: 1000,
            ..Synthetic::new(Traffic::Web, 1100.0)
        }
        .generate()
    };
    let system = System {
        max_queue: 5000,
        ..system()
    };
    assert_eq!(run(&system, 2, traffic(20_000)).status, Status::Held);
    assert_eq!(run(&system, 1, traffic(20_000)).status, Status::Saturated);
    let stopped = run(&system, 1, traffic(200_000));
    assert_eq!(
        (stopped.status, stopped.longest_queue),
        (Status::Overloaded, 5001)
    );
    // One session can use only one element, however many there are.
    let one_session = traffic(20_000).map(|request| cyclesmith_planner::Request {
        session: 0,
        time: request.time / 1.1,
        ..request
    });
    assert_eq!(run(&system, 8, one_session).status, Status::Saturated);
}

#[test]
fn memory_follows_live_sessions() {
    let traffic = Synthetic {
        requests: 300_000,
        session_requests: 1,
        ..Synthetic::new(Traffic::Web, 100.0)
    };
    let outcome = run(
        &System {
            handshake: 1e-3,
            idle: 20.0,
            ..system()
        },
        4,
        traffic.generate(),
    );
    assert_eq!(outcome.handshakes, 300_000);
    assert!(
        (2000..4500).contains(&outcome.most_sessions),
        "{}",
        outcome.most_sessions
    );
}

#[test]
fn the_generator_keeps_its_rates_and_its_seed() {
    for kind in [Traffic::Web, Traffic::Disk] {
        let traffic = Synthetic {
            requests: 400_000,
            ..Synthetic::new(kind, 2000.0)
        };
        let requests: Vec<_> = traffic.generate().collect();
        assert_near(requests.last().unwrap().time, 200.0, 0.01);
        let bytes: u64 = requests.iter().map(|request| request.bytes).sum();
        assert_near(bytes as f64 / 4e5, traffic.mean_bytes as f64, 0.02);
        assert_eq!(
            requests.iter().all(|request| request.bytes % 512 == 0),
            kind == Traffic::Disk
        );
        assert!(traffic.generate().eq(requests.iter().copied()));
        assert!(Synthetic { seed: 2, ..traffic }.generate().ne(requests));
    }
}

#[test]
fn the_pax_papers_cycle_counts_give_its_clocks() {
    let mebibit = f64::from(1 << 20);
    assert_near(
        link_clock(878.0 / 16.0 + 1182.0 / 64.0, 54.0 * mebibit),
        519e6,
        0.002,
    );
    assert_near(
        link_clock(144.0 / 16.0 + 1182.0 / 64.0, 54.0 * mebibit),
        194e6,
        0.003,
    );
}
