mod by_hand;
mod clients;
mod dispatch;
mod host;
mod load;
mod merging;
mod servers;
mod theory;
mod traces;
mod units;

use cyclesmith_planner::{Model, Outcome, Request, System};

fn run(system: &System, count: usize, requests: impl IntoIterator<Item = Request>) -> Outcome {
    let mut model = Model::new(system, count);
    requests
        .into_iter()
        .for_each(|request| model.arrive(request));
    model.finish()
}

#[track_caller]
fn assert_near(ours: f64, expected: f64, tolerance: f64) {
    assert!(
        (ours / expected - 1.0).abs() <= tolerance,
        "{ours} is not {expected}"
    );
}
