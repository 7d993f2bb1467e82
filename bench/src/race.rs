//! One contest: the same work by Cyclesmith and by each peer that has it.

use std::time::Duration;

use cyclesmith_measure::Work;

/// A race that is set up only if it is chosen.
pub struct Race {
    /// Such as `aes-128-gcm encrypt 1024`.
    pub name: String,
    /// The bytes in one call, or `None` to count calls.
    pub bytes: Option<usize>,
    /// Operations in one call, where calls are counted.
    pub operations: usize,
    /// Cyclesmith first, then the peers.
    pub entrants: Box<dyn Fn() -> Vec<Entrant>>,
}

pub struct Entrant {
    pub name: &'static str,
    /// What its first call made. Every entrant must make the same.
    pub output: Vec<u8>,
    pub work: Work<'static>,
}

pub struct Outcome {
    /// Each entrant's bytes or operations a second: Cyclesmith's, then the peers' fastest first.
    pub rates: Vec<(&'static str, f64)>,
    /// Cyclesmith's cycles for each byte or operation.
    pub cycles: f64,
}

impl Race {
    pub fn of_bytes(
        name: String,
        bytes: usize,
        entrants: impl Fn() -> Vec<Entrant> + 'static,
    ) -> Self {
        Self {
            name,
            bytes: Some(bytes),
            operations: 1,
            entrants: Box::new(entrants),
        }
    }

    pub fn run(&self, budget: Duration) -> Result<Outcome, String> {
        let entrants = (self.entrants)();
        if entrants.len() < 2 {
            return Err(format!("{}: no peer has it", self.name));
        }
        if let Some(odd) = entrants
            .iter()
            .find(|entrant| entrant.output != entrants[0].output)
        {
            return Err(format!(
                "{}: {} and {} disagree",
                self.name, entrants[0].name, odd.name
            ));
        }
        let (names, mut work): (Vec<_>, Vec<_>) =
            entrants.into_iter().map(|e| (e.name, e.work)).unzip();
        let timings = cyclesmith_measure::race(&mut work, budget);
        let amount = self.bytes.unwrap_or(self.operations) as f64;
        let mut rates: Vec<_> = names
            .into_iter()
            .zip(timings.iter().map(|t| amount / t.seconds))
            .collect();
        rates[1..].sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(Outcome {
            rates,
            cycles: timings[0].cycles / amount,
        })
    }
}

pub fn seeded(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// A copy of `bytes` at the start of a page, so that no entrant gains from its allocator's luck.
pub fn aligned(bytes: &[u8]) -> &'static mut [u8] {
    let storage = vec![0; bytes.len() + 4096].leak();
    let start = storage.as_ptr().addr().wrapping_neg() % 4096;
    let copy = &mut storage[start..][..bytes.len()];
    copy.copy_from_slice(bytes);
    copy
}
