//! Every backend of this CPU gives the same result as every other. An input is three bytes that
//! choose the algorithm and the work, then the bytes that keys, IVs, lengths and messages are taken
//! from.

mod case;
mod public_key;
mod symmetric;

use std::fmt::Debug;
use std::sync::LazyLock;

use cyclesmith_crypto::Backend;
use cyclesmith_registry::{self as registry, Algorithm, Family, with_portable};

use self::case::Case;

/// Every symmetric algorithm, and the public-key ones that stand for the rest.
static ALGORITHMS: LazyLock<Vec<&Algorithm>> = LazyLock::new(|| {
    let is_taken = |algorithm: &&Algorithm| match &algorithm.family {
        // A key of several primes has code for each size, and the weak size is the quick one.
        Family::PublicKey(suite) if suite.keys.secret_len().is_none() => {
            algorithm.representative || suite.keys.is_weak()
        }
        Family::PublicKey(_) => algorithm.representative,
        _ => true,
    };
    registry::all().iter().filter(is_taken).collect()
});

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut seeds = Vec::new();
    for (number, algorithm) in ALGORITHMS.iter().enumerate() {
        // Today's ciphers have the most backends, and the most paths in each.
        let count = match algorithm.family {
            Family::Cipher(_) | Family::Aead(_) if !algorithm.legacy => 4,
            _ => 1,
        };
        for _ in 0..count {
            let mut seed = vec![0; [100, 400, 1200, 4500][random.usize(..4)]];
            random.fill(&mut seed);
            seed[0] = number.try_into().expect("one byte chooses the algorithm");
            // Counters about to carry, in blocks of 8 and 16 bytes.
            seed[67 + random.usize(..16)..82].fill(0xff);
            seeds.push(seed);
        }
    }
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    let Some((number, case)) = Case::read(input) else {
        return false;
    };
    let algorithm = ALGORITHMS[number % ALGORITHMS.len()];
    match &algorithm.family {
        Family::Cipher(cipher) => symmetric::cipher(&**cipher, &case),
        Family::Aead(aead) => symmetric::aead(&**aead, &case),
        Family::Digest(digest) => symmetric::digest(&**digest, &case),
        Family::PublicKey(suite) => public_key::check(&algorithm.name, suite, &case),
    }
    true
}

/// The result, on which all must agree.
#[track_caller]
fn agree<T: PartialEq + Debug>(backends: Vec<Backend>, work: impl Fn(Backend) -> T) -> T {
    let backends = with_portable(backends);
    let (&reference, others) = backends.split_last().expect("one runs anywhere");
    let expected = work(reference);
    for &backend in others {
        assert_eq!(work(backend), expected, "{backend} against {reference}");
    }
    expected
}
