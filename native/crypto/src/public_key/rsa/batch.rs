//! Many RSA signatures at once.

use alloc::vec::Vec;

use super::private::{Blinded, Private};
use crate::public_key::algorithm::{Results, Signing, all_fail, with_valid};
use crate::public_key::integer::{lanes_of, powers_together};
use crate::public_key::{Error, with_secrets};

pub(super) fn sign<'a>(jobs: &[Signing<'a>]) -> Results<Vec<u8>> {
    let begin = |job: &Signing<'a>| {
        let key = job.key.alike::<Private>();
        // The next job's error must find a clean stack.
        with_secrets(|| key.begin_signing(job.scheme, job.signed))
    };
    with_valid(jobs.iter().map(begin), |blinded| {
        let mut results = all_fail(Error::Fault, blinded.len());
        let mut waiting = Vec::from_iter(blinded.iter().enumerate());
        while let Some(class) = waiting.first().map(|(_, first)| first.class()) {
            let alike = waiting.extract_if(.., |(_, other)| other.class() == class);
            // A signature takes two lanes.
            let group = Vec::from_iter(alike.take(lanes_of(class.0).div_ceil(2)));
            finish_together(&group, &mut results);
        }
        results
    })
}

/// Finishes operations of one class, each with its place in `results`.
fn finish_together(group: &[(usize, &Blinded<'_>)], results: &mut [Result<Vec<u8>, Error>]) {
    let (backend, _) = group[0].1.class();
    // Half-empty lanes are slower than the kernel for one.
    if 4 * group.len() <= lanes_of(backend) {
        for (index, blinded) in group {
            results[*index] = blinded.finish_alone();
        }
        return;
    }
    let powers = group.iter().flat_map(|(_, blinded)| blinded.powers());
    let halves = powers_together(backend, &powers.collect::<Vec<_>>());
    for ((index, blinded), halves) in group.iter().zip(halves.chunks(2)) {
        results[*index] = blinded.finish(&halves[0], &halves[1]);
    }
}
