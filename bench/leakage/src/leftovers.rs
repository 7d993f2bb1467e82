//! Runs an operation on two secrets, in the same heap. Once all is dropped, any byte that differs
//! depends on the secret, in whatever form the backend kept it.

use fastrand::Rng;

use crate::heap;
use crate::operations::Operation;
use crate::secrets::Secrets;

pub(crate) fn check(operation: &Operation) -> Result<String, String> {
    heap::rehearse(operation);
    let remains = |secrets: &mut Secrets| heap::run(operation, secrets, |work| work());
    let mut random = Rng::with_seed(1);
    let random = &mut Secrets::Random(&mut random);
    let (first, mut second) = (remains(&mut Secrets::Fixed), remains(random));
    // A nonce that is discarded moves all that comes after it.
    for _ in 0..64 {
        if second.len() != first.len() {
            second = remains(random);
        }
    }
    let differing = Vec::from_iter((0..first.len()).filter(|&at| first.get(at) != second.get(at)));
    if differing.is_empty() && first.len() == second.len() {
        return Ok(format!("nothing in {} bytes", first.len()));
    }
    let stretches = differing.chunk_by(|a, b| b - a <= 8);
    let stretches = Vec::from_iter(stretches.map(|run| run[0]..run[run.len() - 1] + 1));
    Err(format!("at {stretches:?} of {} bytes", first.len()))
}
