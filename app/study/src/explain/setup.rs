//! Key setup's share of a session, by the session's length.

use crate::Error;
use crate::sim::{Build, Job};

const SIZES: [u64; 9] = [
    16,
    64,
    256,
    1 << 10,
    4 << 10,
    16 << 10,
    64 << 10,
    256 << 10,
    1 << 20,
];

/// Longer sessions carry on at the cost per byte between the last two that were simulated.
const LONGEST_SIMULATED: u64 = 4 << 10;

#[derive(Clone, Copy, Debug)]
pub struct SetupShare {
    pub bytes: u64,
    /// Setup's cycles over those of setup and message together.
    pub share: f64,
    pub extrapolated: bool,
}

/// From 16 bytes to 1 MiB, as far as the kernel takes such messages, with `job`'s key.
pub fn setup_shares(build: &Build, job: &Job) -> Result<Vec<SetupShare>, Error> {
    let mut shares = Vec::new();
    if job.setup.is_none() || job.is_sampled {
        return Ok(shares);
    }
    let mut simulated: Vec<(u64, f64)> = Vec::new();
    let mut setup = 0.0;
    for size in SIZES {
        let extrapolated = size > LONGEST_SIMULATED;
        let (bytes, cycles) = match simulated[..] {
            [.., (shorter, fewer), (LONGEST_SIMULATED, cycles)] if extrapolated => {
                let per_byte = (cycles - fewer) / (LONGEST_SIMULATED - shorter) as f64;
                (size, cycles + per_byte * (size - LONGEST_SIMULATED) as f64)
            }
            _ => {
                let job = job.resized(&build.kernel, size)?;
                let bytes = job.bytes();
                if simulated.last().is_some_and(|&(last, _)| last == bytes) {
                    continue;
                }
                let run = build.run(&job)?;
                setup = run.setup.cycles as f64;
                simulated.push((bytes, run.message.cycles as f64));
                (bytes, run.message.cycles as f64)
            }
        };
        let extrapolated = simulated.last().is_some_and(|&(last, _)| last != bytes);
        shares.push(SetupShare {
            bytes,
            share: setup / (setup + cycles),
            extrapolated,
        });
    }
    Ok(shares)
}
