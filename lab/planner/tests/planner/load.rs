//! When a load is called held. A byte takes a microsecond.

use cyclesmith_planner::synthetic::{Sizes, Synthetic};
use cyclesmith_planner::{
    Limit, Outcome, Processor, Request, SessionCount, Status, System, Traffic,
};

use crate::{assert_near, run};

fn web() -> System {
    System::new(Processor::fixed_rate(1e6), Traffic::Web)
}

/// Requests of 1000 bytes from different sessions, which keep `load` elements busy.
fn steady(start: f64, requests: u64, load: f64) -> Vec<Request> {
    let request = |number: u64| Request {
        time: start + number as f64 * 1e-3 / load,
        session: start.to_bits() ^ number,
        bytes: 1000,
    };
    (0..requests).map(request).collect()
}

fn merged(system: &System, count: usize, parts: &[&[Request]]) -> Outcome {
    let mut requests = parts.concat();
    requests.sort_by(|a, b| a.time.total_cmp(&b.time));
    run(system, count, requests)
}

#[test]
fn a_trace_of_any_length_is_judged_by_its_rate() {
    for traffic in [Traffic::Web, Traffic::Disk] {
        let system = System { traffic, ..web() };
        for (requests, count) in [2, 3, 8, 99, 5000]
            .into_iter()
            .flat_map(|n| [(n, 1), (n, 8)])
        {
            for (load, status) in [
                (0.95, Status::Held),
                (1.02, Status::Saturated),
                (100.0, Status::Saturated),
            ] {
                let outcome = run(&system, count, steady(0.0, requests, load * count as f64));
                assert_eq!(outcome.status, status, "{requests} at {load} on {count}");
                assert_near(outcome.peak_load, load, 1e-6);
            }
        }
    }
}

#[test]
fn requests_of_one_instant_are_held_only_if_none_waits() {
    let at_once = steady(0.0, 4, f64::INFINITY);
    assert_eq!(run(&web(), 3, at_once.clone()).status, Status::Saturated);
    assert_eq!(run(&web(), 4, at_once).status, Status::Held);
}

#[test]
fn stray_rows_change_nothing() {
    let start = 1e6;
    for requests in [12, 1000, 30_000] {
        let length = requests as f64 * 1e-3;
        for strays in [
            vec![0.0],
            vec![2e6],
            vec![start - length / 5.0],
            vec![0.0, 5e5, start + 2.0 * length, 3e6],
            (0..15).map(|hour| f64::from(hour) * 3600.0).collect(),
        ] {
            let stray = |&time| Request {
                time,
                session: 7,
                bytes: 1,
            };
            let strays = Vec::from_iter(strays.iter().map(stray));
            for (load, status) in [(0.96, Status::Held), (1.04, Status::Saturated)] {
                let outcome = merged(&web(), 1, &[&steady(start, requests, load), &strays]);
                assert_eq!(
                    outcome.status, status,
                    "{requests} at {load} with {strays:?}"
                );
                assert_near(outcome.peak_load, load, 0.01);
            }
        }
    }
    let pair = merged(&web(), 1, &[&steady(0.0, 1, 1.0), &steady(start, 2, 50.0)]);
    assert_eq!(pair.status, Status::Saturated);
}

#[test]
fn quiet_times_do_not_hide_a_busy_one_but_a_passing_burst_is_held() {
    let quiet = steady(0.0, 3000, 1e-3);
    let status = |busy: &[Request]| merged(&web(), 1, &[&quiet, busy]).status;
    assert_eq!(status(&steady(100.0, 500, 1.05)), Status::Saturated);
    assert_eq!(status(&steady(100.0, 50, 20.0)), Status::Held);
    // Three minutes of a day, with a twentieth of its requests.
    let slow = System::new(Processor::fixed_rate(1e4), Traffic::Web);
    let day = steady(0.0, 40_000, 5e-4);
    for (load, status) in [(0.0095, Status::Held), (0.0105, Status::Saturated)] {
        let outcome = merged(&slow, 1, &[&day, &steady(4e4, 1900, load)]);
        assert_eq!(outcome.status, status);
    }
}

#[test]
fn chance_is_not_taken_for_overload() {
    for (sizes, requests, rate) in [
        (Sizes::Exponential, 1000, 800.0),
        (Sizes::LogNormal, 10_000, 750.0),
    ] {
        for seed in 0..30 {
            let traffic = Synthetic {
                requests,
                mean_bytes: 1000,
                sizes,
                session_requests: 1,
                seed,
                ..Synthetic::new(Traffic::Web, rate)
            };
            let outcome = run(&web(), 1, traffic.generate());
            assert_eq!(outcome.limit, None, "{traffic}");
        }
    }
}

#[test]
fn units_sessions_and_context_loads_can_each_be_too_slow() {
    let stray = steady(0.0, 1, 1.0);
    let limit =
        |system: &System, count, busy: &[Request]| merged(system, count, &[&stray, busy]).limit;
    let light = steady(1e3, 30, 0.5);
    let shaking = |handshake| System { handshake, ..web() };
    assert_eq!(limit(&shaking(3.9e-3), 8, &light), None);
    assert_eq!(limit(&shaking(4.2e-3), 8, &light), Some(Limit::Units));
    let loading = System {
        context_load: 1.1e-3,
        ..web()
    };
    assert_eq!(limit(&loading, 1, &light), Some(Limit::Elements));
    for (each, expected) in [(0.9, None), (1.1, Some(Limit::Sessions))] {
        let mut three = steady(1e3, 30, 3.0 * each);
        (three.iter_mut().zip(0..)).for_each(|(request, n)| request.session = 1 + n % 3);
        assert_eq!(limit(&web(), 8, &three), expected);
    }
}

#[test]
fn a_client_that_returns_after_idling_is_a_new_session() {
    let mut count = SessionCount::new(10.0);
    for time in [0.0, 10.0, 21.0] {
        (0..3000).for_each(|session| {
            count.add(&Request {
                time,
                session,
                bytes: 1,
            })
        });
    }
    assert_eq!(count.total(), 6000);
}
