//! The public traces, against the totals in their README.

use std::fs::File;

use cyclesmith_planner::trace::{Options, Trace};
use cyclesmith_planner::{Model, Processor, Request, System, Traffic};

fn read(name: &str, traffic: Traffic, totals: (usize, u64)) -> Vec<Request> {
    let path = format!("../../../shared/data/traces/{name}");
    let mut trace = Trace::open(File::open(&path).expect(&path), Options::default()).unwrap();
    let requests: Vec<Request> = trace.by_ref().map(Result::unwrap).collect();
    assert_eq!((trace.traffic(), trace.summary().unreadable), (traffic, 0));
    assert_eq!(
        (
            requests.len(),
            requests.iter().map(|request| request.bytes).sum()
        ),
        totals
    );
    requests
}

#[test]
fn nasa() {
    let requests = read(
        "nasa-http/nasa-jul95-sample.log",
        Traffic::Web,
        (7084, 126_123_560),
    );
    let system = System {
        handshake: 3.2e-3,
        idle: f64::INFINITY,
        ..System::new(Processor::fixed_rate(1e7), Traffic::Web)
    };
    let mut model = Model::new(&system, 2);
    requests
        .into_iter()
        .for_each(|request| model.arrive(request));
    let outcome = model.finish();
    assert_eq!((outcome.responses.count(), outcome.handshakes), (7084, 857));
}

#[test]
fn atlas() {
    let requests = read(
        "disksim/atlas10k.trace",
        Traffic::Disk,
        (10_000, 32_282_624),
    );
    assert!((500.6..500.85).contains(&requests[9999].time));
}
