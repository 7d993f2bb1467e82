//! Runs an operation on two secrets, in the same heap and on the same stack. Any byte that differs
//! afterwards depends on the secret, in whatever form the backend kept it.

use fastrand::Rng;

use crate::heap;
use crate::operations::{Compared, Operation};
use crate::residue::Residue;
use crate::secrets::Secrets;

pub(crate) fn check(operation: &Operation) -> Result<String, String> {
    heap::rehearse(operation);
    let compares_heap = operation.compared != Compared::StackAlone;
    let mut random = Rng::with_seed(1);
    let random = &mut Secrets::Random(&mut random);
    let (first, first_residue) = remains(operation, &mut Secrets::Fixed);
    let (mut second, mut second_residue) = remains(operation, random);
    // A nonce that is discarded moves all that comes after it.
    for _ in 0..64 {
        if compares_heap && second.len() != first.len() {
            (second, second_residue) = remains(operation, random);
        }
    }
    let mut leaks = Vec::from_iter(first_residue.difference(&second_residue));
    let mut searched = format!("after {} calls", first_residue.calls());
    if compares_heap {
        leaks.extend(heap_difference(&first, &second));
        searched = format!("in {} freed bytes, or {searched}", first.len());
    }
    match leaks.is_empty() {
        true => Ok(format!("nothing {searched}")),
        false => Err(leaks.join("; ")),
    }
}

/// Not inlined, so that the stack is as deep for every secret.
#[inline(never)]
fn remains(operation: &Operation, secrets: &mut Secrets) -> (Vec<u8>, Residue) {
    Residue::of(|| heap::run(operation, secrets, |work| work()))
}

fn heap_difference(first: &[u8], second: &[u8]) -> Option<String> {
    let differing = Vec::from_iter((0..first.len()).filter(|&at| first.get(at) != second.get(at)));
    let stretches = differing.chunk_by(|a, b| b - a <= 8);
    let stretches = Vec::from_iter(stretches.map(|run| run[0]..run[run.len() - 1] + 1));
    (first != second).then(|| format!("at {stretches:?} of {} freed bytes", first.len()))
}
