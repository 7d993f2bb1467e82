//! Welch's t-test between the times on a fixed secret and on random ones, in random order (Reparaz,
//! Balasch and Verbauwhede, 2017).

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::operations::Operation;
use crate::secrets::Secrets;

const BUDGET: Duration = Duration::from_secs(1);
const FEWEST_SAMPLES: usize = 1000;
/// Prepared together and then timed together, so that preparing one doesn't show in its time.
const ROUND: usize = 16;
/// Far past chance, even over hundreds of tests.
const THRESHOLD: f64 = 10.0;
/// Interruptions only ever add time, so the test is repeated on the fastest shares.
const SHARES: [f64; 4] = [0.25, 0.5, 0.75, 0.95];

struct Sample {
    fixed: bool,
    nanoseconds: f64,
}

pub(crate) fn check(operation: &Operation) -> Result<String, String> {
    let mut samples = sample(operation);
    samples.sort_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds));
    let fastest = |share: f64| &samples[..(samples.len() as f64 * share) as usize];
    let separations = SHARES.map(|share| separation(fastest(share))).into_iter();
    let (t, gap) = separations.fold(
        (0.0, 0.0),
        |most, next| if next.0 > most.0 { next } else { most },
    );
    let (count, gap) = (samples.len(), 100.0 * gap);
    let evidence = format!("t = {t:.1} in {count} samples, whose means are {gap:.2}% apart");
    if t < THRESHOLD {
        Ok(evidence)
    } else {
        Err(evidence)
    }
}

fn sample(operation: &Operation) -> Vec<Sample> {
    let (mut random, mut samples, start) = (Rng::new(), Vec::new(), Instant::now());
    while samples.len() < FEWEST_SAMPLES || start.elapsed() < BUDGET {
        let mut round: [_; ROUND] = std::array::from_fn(|_| match random.bool() {
            true => (true, (operation.prepare)(&mut Secrets::Fixed)),
            false => (
                false,
                (operation.prepare)(&mut Secrets::Random(&mut random)),
            ),
        });
        for (fixed, work) in &mut round {
            let before = Instant::now();
            work();
            let nanoseconds = before.elapsed().as_nanos() as f64;
            samples.push(Sample {
                fixed: *fixed,
                nanoseconds,
            });
        }
    }
    samples
}

/// The size of Welch's t, and the gap between the means as a share of one. Both are NaN if a class
/// is missing.
fn separation(samples: &[Sample]) -> (f64, f64) {
    let [(a, a_error), (b, b_error)] = [true, false].map(|fixed| {
        let class = samples.iter().filter(|sample| sample.fixed == fixed);
        let times = Vec::from_iter(class.map(|sample| sample.nanoseconds));
        let count = times.len() as f64;
        let mean = times.iter().sum::<f64>() / count;
        let squares: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
        (mean, squares / (count - 1.0) / count)
    });
    let gap = (a - b).abs();
    (gap / (a_error + b_error).sqrt(), gap / b)
}
