//! The host's mechanisms, on given numbers. Times are in microseconds, and a byte takes one.

use std::sync::Arc;

use cyclesmith_planner::{Limit, Noise, Probes, Processor, Request, System, Traffic};

use crate::by_hand::{check, requests};
use crate::{assert_near, run};

fn cores() -> System {
    System {
        handshake_units: None,
        pins_sessions: true,
        ..System::new(Processor::fixed_rate(1e6), Traffic::Web)
    }
}

fn probes(gap: u32, delays: impl IntoIterator<Item = u32>) -> Probes {
    let seconds = |microseconds| f64::from(microseconds) / 1e6;
    Probes {
        gap: seconds(gap),
        delays: delays.into_iter().map(seconds).collect(),
    }
}

fn noisy(noise: Noise) -> System {
    System {
        noise: Some(Arc::new(noise)),
        ..cores()
    }
}

#[test]
fn a_handshake_holds_up_its_cores_packets() {
    let system = System {
        handshake: 1e-3,
        ..cores()
    };
    let trace = [(0, 1, 100), (2000, 2, 100), (2100, 1, 100), (9900, 1, 100)];
    let outcome = check(&system, 1, &trace, &[1100, 1100, 1100, 100]);
    assert_near(outcome.utilization, 0.24, 1e-9);
    assert_near(outcome.handshake_utilization, 0.2, 1e-9);
    check(&system, 2, &trace, &[1100, 1100, 100, 100]);
}

#[test]
fn handshakes_count_towards_the_cores_that_are_needed() {
    let system = System {
        handshake: 3e-3,
        ..cores()
    };
    let trace = Vec::from_iter((0..50).map(|n| (1000 * n, n, 500)));
    let limit = |count| run(&system, count, requests(&trace)).limit;
    assert_eq!([limit(3), limit(4)], [Some(Limit::Elements), None]);
}

#[test]
fn a_session_waits_for_its_own_core() {
    check(
        &cores(),
        2,
        &[(0, 1, 1000), (0, 2, 10), (100, 3, 100)],
        &[1000, 10, 1000],
    );
    // The first and third sessions share a core, and need 1.2 of it.
    let trace = (0..60).map(|n| (n / 3 * 1000, n % 3, if n % 3 == 1 { 1 } else { 600 }));
    let trace = Vec::from_iter(trace);
    let limit = |count| run(&cores(), count, requests(&trace)).limit;
    assert_eq!([limit(2), limit(3)], [Some(Limit::Sessions), None]);
}

#[test]
fn responses_have_the_spread_of_the_wake_ups() {
    let delays = (0..1000).map(|n| if n % 20 == 0 { 200 } else { 10 });
    let system = noisy(Noise::new(vec![probes(250, delays)]));
    let sparse = (0..20_000).map(|session| Request {
        time: session as f64,
        session,
        bytes: 5,
    });
    let responses = run(&system, 1, sparse).responses;
    assert_near(responses.quantile(0.9), 15e-6, 1e-3);
    assert_near(responses.quantile(0.99), 205e-6, 1e-3);
    assert_near(responses.mean(), 24.5e-6, 0.03);
}

#[test]
fn waking_takes_longer_after_a_longer_sleep_and_no_time_after_none() {
    let series = vec![probes(2000, [60]), probes(15, [2]), probes(250, [20])];
    let system = noisy(Noise::new(series));
    let trace = [
        (0, 1, 100),
        (50, 1, 100),
        (270, 1, 100),
        (600, 1, 100),
        (9000, 1, 100),
    ];
    check(&system, 1, &trace, &[160, 210, 102, 120, 160]);
}

/// Of every 10 ms, the worker is paused from 2 ms to 5 ms. The other series were luckier.
fn pausing() -> Noise {
    let paused = probes(1000, [0, 0, 3000, 2000, 1000, 0, 0, 0, 0, 0]);
    Noise::new(vec![probes(15, [0]), paused, probes(2000, [0])])
}

#[test]
fn a_pause_stops_work_and_a_queue_builds_behind_it() {
    assert_near(pausing().paused(), 0.3, 1e-9);
    let system = noisy(pausing());
    let trace = [
        (1500, 1, 1000),
        (3000, 2, 1000),
        (6000, 3, 1000),
        (13_000, 4, 100),
    ];
    check(&system, 1, &trace, &[4000, 3500, 1500, 2100]);
    // 30 ms of work in one batch meets five pauses.
    let slow = System {
        processor: Processor::fixed_rate(1e3),
        ..system
    };
    check(&slow, 1, &[(500, 1, 30)], &[45_000]);
}

#[test]
fn the_margin_is_the_noisiest_spell_and_grows_beyond_what_was_seen() {
    let delays = (0..800).map(|n| if (100..104).contains(&n) { 220 } else { 20 });
    let noise = Noise::new(vec![probes(250, delays), probes(2000, [50; 100])]);
    for (quantile, requests, seconds, margin) in [
        (Some(0.99), 80_000, 100.0, 200e-6),
        (None, 80_000, 100.0, 8e-6),
        (Some(1.0), 40, 100.0, 200e-6),
        (Some(1.0), 80_000, 0.1, 200e-6),
        (Some(1.0), 8000, 100.0, 1000e-6),
    ] {
        assert_near(noise.margin(quantile, requests, seconds), margin, 5e-3);
    }
}
