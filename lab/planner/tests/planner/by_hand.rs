//! Small traces with answers worked out on paper. Times are in microseconds, and a byte takes one.

use cyclesmith_planner::{Cost, Model, Outcome, Processor, Request, System, Traffic};

use crate::{assert_near, run};

fn web() -> System {
    System::new(Processor::fixed_rate(1e6), Traffic::Web)
}

pub(crate) fn requests(trace: &[(u64, u64, u64)]) -> impl Iterator<Item = Request> {
    trace.iter().map(|&(time, session, bytes)| Request {
        time: time as f64 / 1e6,
        session,
        bytes,
    })
}

/// `trace` has each request's time, session and bytes.
#[track_caller]
pub(crate) fn check(
    system: &System,
    count: usize,
    trace: &[(u64, u64, u64)],
    expected: &[u64],
) -> Outcome {
    let outcome = run(system, count, requests(trace));
    let (responses, mut sorted) = (&outcome.responses, expected.to_vec());
    sorted.sort_unstable();
    assert_eq!(responses.count(), expected.len() as u64);
    assert_near(
        responses.mean() * 1e6,
        expected.iter().sum::<u64>() as f64 / expected.len() as f64,
        1e-9,
    );
    for (rank, &time) in sorted.iter().enumerate() {
        assert_near(
            responses.quantile((rank as f64 + 0.5) / sorted.len() as f64) * 1e6,
            time as f64,
            1e-3,
        );
    }
    outcome
}

#[test]
fn one_element_serves_in_order_of_arrival() {
    let trace = [
        (0, 1, 4000),
        (1000, 2, 500),
        (2000, 3, 500),
        (9000, 1, 1000),
    ];
    let outcome = check(&web(), 1, &trace, &[4000, 3500, 3000, 1000]);
    assert_near(outcome.utilization, 0.6, 1e-9);
    assert_eq!(outcome.packets, 6);
    check(
        &System {
            speed_up: 2.0,
            ..web()
        },
        1,
        &trace,
        &[4000, 4000, 4000, 1500],
    );
}

#[test]
fn a_session_is_serial_and_holds_up_no_other() {
    check(
        &web(),
        4,
        &[(0, 1, 3000), (0, 1, 1000), (0, 2, 700)],
        &[3000, 4000, 700],
    );
}

#[test]
fn sectors_run_in_parallel_with_no_handshake_or_context() {
    let disk = System {
        traffic: Traffic::Disk,
        handshake: 1.0,
        context_load: 1.0,
        ..web()
    };
    // Five sectors on four elements, and then one that slips in beside the fifth.
    check(&disk, 4, &[(0, 1, 2560), (100, 1, 512)], &[1024, 924]);
}

#[test]
fn a_context_is_loaded_only_where_it_is_missing() {
    let system = System {
        context_load: 50e-6,
        ..web()
    };
    let trace = [(0, 1, 3000), (5000, 2, 100), (6000, 1, 100), (7000, 2, 100)];
    assert_eq!(
        check(&system, 1, &trace, &[3050, 150, 150, 150]).context_loads,
        4
    );
    assert_eq!(
        check(&system, 2, &trace, &[3050, 150, 100, 100]).context_loads,
        2
    );
}

#[test]
fn handshakes_share_a_pool_and_return_after_idling() {
    let system = System {
        handshake: 3200e-6,
        idle: 1.0,
        ..web()
    };
    let trace = [
        (0, 1, 100),
        (0, 2, 100),
        (0, 3, 100),
        (1000, 1, 100),
        (900_000, 1, 100),
        (1_500_000, 1, 100),
        (1_500_000, 2, 100),
    ];
    assert_eq!(
        check(
            &system,
            4,
            &trace,
            &[3300, 3300, 6500, 2400, 100, 100, 3300]
        )
        .handshakes,
        4
    );
}

#[test]
fn packets_pay_their_overhead_and_whole_blocks() {
    let processor = Processor::single(Cost::through((16, 26e-6), (1504, 1514e-6))).with_block(16);
    check(
        &System { processor, ..web() },
        1,
        &[(0, 1, 1501), (5000, 1, 0)],
        &[1540, 10],
    );
}

#[test]
fn lanes_serve_different_sessions_together() {
    // A batch of four costs twice one packet, so a batch of two costs 4/3.
    let processor = Processor::fixed_rate(1e6).with_batch(
        4,
        Cost {
            per_packet: 0.0,
            per_byte: 0.5e-6,
        },
    );
    let system = System { processor, ..web() };
    let five = [1, 2, 3, 4, 5].map(|session| (0, session, 900));
    check(&system, 1, &five, &[1800, 1800, 1800, 1800, 2700]);
    check(&system, 2, &five[..4], &[1200; 4]);
    check(&system, 1, &[(0, 1, 900), (0, 1, 900)], &[900, 1800]);
    check(&system, 1, &[(0, 1, 900), (0, 2, 9)], &[900, 900]);

    let processor = system.processor.clone().with_separate_ivs();
    // Four packets together, and then the fifth alone.
    check(
        &System { processor, ..web() },
        2,
        &[(0, 1, 7500)],
        &[3000 + 1500],
    );

    let mut saturated = Model::new(&system, 1);
    for session in 0..400 {
        saturated.arrive_when_room(
            Request {
                time: session as f64,
                session,
                bytes: 900,
            },
            16,
        );
    }
    assert_near(saturated.finish().seconds, 100.0 * 1800e-6, 1e-9);
}

#[test]
fn a_nanosecond_is_not_lost_beside_a_year() {
    let system = System::new(Processor::fixed_rate(1e9), Traffic::Web);
    let outcome = run(
        &system,
        1,
        requests(&[(0, 1, 1), (31_536_000_000_000, 1, 1)]),
    );
    assert_near(outcome.responses.mean(), 1e-9, 1e-9);
}

#[test]
fn tls_has_long_records_and_a_share_of_short_handshakes() {
    for handshake_units in [None, Some(2)] {
        let system = System {
            handshake: 3e-3,
            resumed_share: 0.25,
            resumed_handshake: 1e-3,
            handshake_units,
            ..System::new(Processor::fixed_rate(1e7), Traffic::Tls)
        };
        let requests = (0..1000).map(|session| Request {
            time: session as f64,
            session,
            bytes: 20_000,
        });
        let outcome = run(&system, 2, requests);
        assert_eq!((outcome.packets, outcome.handshakes), (2000, 1000));
        assert_near(outcome.responses.mean(), 2.5e-3 + 2e-3, 1e-3);
    }
}

#[test]
fn a_handshake_is_slower_on_an_element_that_has_cooled() {
    let system = System {
        handshake: 1.0,
        handshake_units: None,
        cooling: vec![(2.0, 2.0), (6.0, 4.0)],
        ..System::new(Processor::fixed_rate(1.0), Traffic::Tls)
    };
    // They find it idle for ever, for 1 s, for 4 s and not at all.
    let requests = (0..)
        .zip([0.0, 5.0, 10.5, 13.5])
        .map(|(session, time)| Request {
            time,
            session,
            bytes: 0,
        });
    assert_near(
        run(&system, 1, requests).session_time.handshaking,
        4.0 + 1.5 + 3.0 + 1.0,
        1e-9,
    );
}
