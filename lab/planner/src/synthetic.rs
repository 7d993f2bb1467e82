//! Seeded traffic with Poisson arrivals, for when there is no trace.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::fmt;

use fastrand::Rng;

use crate::{MAX_REQUEST, Request, Traffic};

/// Of a size's logarithm. The median is then a third of the mean, and one in 100 is over ten times it.
const SIGMA: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizes {
    Fixed,
    Exponential,
    LogNormal,
}

#[derive(Clone, Debug)]
pub struct Synthetic {
    pub traffic: Traffic,
    pub requests: u64,
    pub requests_per_second: f64,
    pub mean_bytes: u64,
    pub sizes: Sizes,
    /// One request in this many begins a session.
    pub session_requests: u64,
    /// The others each go to one of this many, the latest to begin.
    pub open_sessions: usize,
    pub seed: u64,
}

impl Synthetic {
    pub fn new(traffic: Traffic, requests_per_second: f64) -> Self {
        let (mean_bytes, sizes) = match traffic {
            // WorldCup98's busy hour: 8.75 MB/s in 1971 requests a second.
            Traffic::Web | Traffic::Tls => (4439, Sizes::LogNormal),
            Traffic::Disk => (4096, Sizes::Exponential),
        };
        Self {
            traffic,
            requests: 100_000,
            requests_per_second,
            mean_bytes,
            sizes,
            session_requests: 20,
            open_sessions: 1000,
            seed: 1,
        }
    }

    pub fn generate(&self) -> impl Iterator<Item = Request> + use<> {
        let plan = self.clone();
        let (mut rng, mut time, mut open) = (Rng::with_seed(plan.seed), 0.0, VecDeque::new());
        (0..plan.requests).map(move |number| {
            if number > 0 {
                time += exponential(&mut rng) / plan.requests_per_second;
            }
            let session = if open.is_empty() || rng.u64(..plan.session_requests.max(1)) == 0 {
                open.truncate(plan.open_sessions.saturating_sub(1));
                open.push_front(number);
                number
            } else {
                open[rng.u64(..open.len() as u64) as usize]
            };
            Request {
                time,
                session,
                bytes: plan.size(&mut rng),
            }
        })
    }

    fn size(&self, rng: &mut Rng) -> u64 {
        let factor = match self.sizes {
            Sizes::Fixed => 1.0,
            Sizes::Exponential => exponential(rng),
            Sizes::LogNormal => {
                let normal = (2.0 * exponential(rng)).sqrt() * (TAU * rng.f64()).cos();
                (SIGMA * normal - SIGMA * SIGMA / 2.0).exp()
            }
        };
        let unit = match self.traffic {
            Traffic::Web | Traffic::Tls => 1,
            Traffic::Disk => self.traffic.packet_bytes(),
        };
        // At least one unit, with the rest scaled and rounded at random so that the mean is kept.
        let more = (self.mean_bytes as f64 / unit as f64 - 1.0).max(0.0) * factor + rng.f64();
        (more as u64)
            .saturating_add(1)
            .saturating_mul(unit)
            .min(MAX_REQUEST)
    }
}

/// With a mean of 1.
fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

impl fmt::Display for Synthetic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            requests_per_second,
            mean_bytes,
            session_requests,
            open_sessions,
            seed,
            ..
        } = self;
        let sizes = match self.sizes {
            Sizes::Fixed => "fixed",
            Sizes::Exponential => "exponential",
            Sizes::LogNormal => "log-normal",
        };
        let rate = (requests_per_second * 1e3).round() / 1e3;
        write!(
            f,
            "Poisson arrivals at {rate} a second, {sizes} sizes with a mean of {mean_bytes} bytes, "
        )?;
        if self.traffic.has_sessions() {
            write!(
                f,
                "a new session every {session_requests} requests, {open_sessions} open at once, "
            )?;
        }
        write!(f, "seed {seed}")
    }
}
