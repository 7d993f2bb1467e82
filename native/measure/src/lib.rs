//! The timing harness. Internal to Cyclesmith: no stable interface.
//!
//! The method is that of Gueron's tutorial (warm up, then repeat the work between serialised reads
//! of the time-stamp counter), with two changes for today's CPUs. The counter no longer ticks with
//! the core, so a chain of dependent instructions beside each sample gives the real clock. And a
//! shared machine is noisy, so the result is the best of many short samples, not the mean of one.

#![allow(unsafe_code)]

pub mod address_space;
mod clock;
mod pin;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod step;

use std::time::{Duration, Instant};

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
pub use step::{Step, single_step};

/// Long enough to hide the counter's own cost, and short enough to fit between interrupts.
const SAMPLE: Duration = Duration::from_micros(100);

/// Samples in a row of one contestant. The first wakes the vector units and refills the caches.
const SAMPLES_A_TURN: usize = 4;

const FEWEST_SAMPLES: usize = 3;

/// What one call of some work costs.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// In the best sample.
    pub seconds: f64,
    /// The same in cycles of the core, at the highest clock measured beside any sample.
    pub cycles: f64,
    /// How much slower the median sample was than the best, as a fraction.
    pub spread: f64,
}

impl Timing {
    pub fn clock_hz(&self) -> f64 {
        self.cycles / self.seconds
    }
}

/// Some work to time. The repeats run inside it, so that a short call isn't timed with an indirect
/// jump beside it.
pub struct Work<'a>(Box<Repeated<'a>>);

type Repeated<'a> = dyn FnMut(u64, &mut Pauses) + 'a;

/// The ticks that are left out of some work's time.
#[derive(Default)]
pub struct Pauses(u64);

impl Pauses {
    pub fn during<T>(&mut self, untimed: impl FnOnce() -> T) -> T {
        let (start, result) = (clock::ticks(), untimed());
        self.0 += clock::ticks().saturating_sub(start);
        result
    }
}

impl<'a> Work<'a> {
    pub fn new<T>(mut call: impl FnMut() -> T + 'a) -> Self {
        Self::with_pauses(move |_| call())
    }

    /// For one end of an exchange, whose other end must run too.
    pub fn with_pauses<T>(mut call: impl FnMut(&mut Pauses) -> T + 'a) -> Self {
        Self(Box::new(move |repeats, pauses| {
            for _ in 0..repeats {
                std::hint::black_box(call(pauses));
            }
        }))
    }

    fn ticks(&mut self, repeats: u64) -> u64 {
        let (mut pauses, start) = (Pauses::default(), clock::ticks());
        (self.0)(repeats, &mut pauses);
        clock::ticks().saturating_sub(start + pauses.0).max(1)
    }

    /// Doubles the repeats until they fill a sample, which is also the warm-up.
    fn calibrate(&mut self) -> u64 {
        let goal = (SAMPLE.as_secs_f64() * clock::ticks_per_second()) as u64;
        let mut repeats = 1;
        // A long run counts only if it repeats: the first may have been cold, or interrupted.
        while repeats < 1 << 30 && (self.ticks(repeats) < goal || self.ticks(repeats) < goal) {
            repeats *= 2;
        }
        repeats
    }
}

struct Sample {
    ticks: u64,
    /// The faster of the chains before and after. An interrupted chain would make the clock seem
    /// slow, and so the work seem cheap.
    chain_ticks: u64,
}

/// Times one piece of work for about `budget`.
pub fn time(work: Work<'_>, budget: Duration) -> Timing {
    race(&mut [work], budget)[0]
}

/// Times each contestant for about `budget`, in turns on one core, so that all meet the same noise.
pub fn race(contestants: &mut [Work<'_>], budget: Duration) -> Vec<Timing> {
    let _pinned = pin::Pinned::new();
    let repeats: Vec<u64> = contestants.iter_mut().map(Work::calibrate).collect();
    let mut samples: Vec<Vec<Sample>> = contestants.iter().map(|_| Vec::new()).collect();
    let deadline = Instant::now() + budget * contestants.len() as u32;
    while samples
        .iter()
        .any(|taken| taken.len() < FEWEST_SAMPLES || Instant::now() < deadline)
    {
        for ((work, &repeats), samples) in contestants.iter_mut().zip(&repeats).zip(&mut samples) {
            let (turn, mut before) = (Instant::now(), clock::chain_ticks());
            for _ in 0..SAMPLES_A_TURN {
                let ticks = work.ticks(repeats);
                let after = clock::chain_ticks();
                let chain_ticks = std::mem::replace(&mut before, after).min(after);
                samples.push(Sample { ticks, chain_ticks });
                if turn.elapsed() > budget {
                    break;
                }
            }
        }
    }
    let per_second = clock::ticks_per_second();
    (samples.iter_mut().zip(repeats))
        .map(|(samples, repeats)| summarise(samples, repeats, per_second))
        .collect()
}

fn summarise(samples: &mut [Sample], repeats: u64, ticks_per_second: f64) -> Timing {
    samples.sort_by_key(|sample| sample.ticks);
    let (best, median) = (
        samples[0].ticks as f64,
        samples[samples.len() / 2].ticks as f64,
    );
    // The best sample ran at the highest clock or under it, so this can only overstate the cycles.
    let chain = samples
        .iter()
        .map(|sample| sample.chain_ticks)
        .fold(u64::MAX, u64::min);
    let ticks = best / repeats as f64;
    Timing {
        seconds: ticks / ticks_per_second,
        cycles: ticks * clock::CHAIN_CYCLES / chain as f64,
        spread: median / best - 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_follow_the_chain_and_not_the_counter() {
        // The core runs at twice the counter's rate, and one chain was interrupted.
        let chain = clock::CHAIN_CYCLES as u64 / 2;
        let mut samples = [(1500, chain), (1000, 9 * chain), (1100, chain)]
            .map(|(ticks, chain_ticks)| Sample { ticks, chain_ticks });
        let timing = summarise(&mut samples, 10, 1e9);
        assert_eq!((timing.seconds, timing.cycles), (100e-9, 200.0));
        assert!((timing.spread - 0.1).abs() < 1e-9);
    }

    #[test]
    fn every_contestant_runs_even_with_no_budget() {
        let (mut first, mut second) = (0u64, 0u64);
        let mut contestants = [Work::new(|| first += 1), Work::new(|| second += 1)];
        let timings = race(&mut contestants, Duration::ZERO);
        drop(contestants);
        assert!(timings.len() == 2 && first >= 3 && second >= 3);
    }
}
