//! The ciphers, AEADs and hashes on one message.

use cyclesmith_registry::{Algorithm, Direction, Family};

use crate::race::Race;
use crate::symmetric::Spec;

const BOTH: &[Direction] = &[Direction::Encrypt, Direction::Decrypt];
const ONE: &[Direction] = &[Direction::Encrypt];
const USUAL_SIZES: &[usize] = &[1024, 16384];

pub fn races(algorithm: &'static Algorithm) -> Vec<Race> {
    let (directions, sizes): (_, &[usize]) = match &algorithm.family {
        Family::Aead(_) if algorithm.representative => (BOTH, &[64, 1024, 16384]),
        Family::Aead(_) => (ONE, USUAL_SIZES),
        Family::Cipher(cipher) => (
            if cipher.is_its_own_inverse() {
                ONE
            } else {
                BOTH
            },
            if algorithm.legacy {
                &[16384]
            } else {
                USUAL_SIZES
            },
        ),
        Family::Digest(digest) if digest.key_len() == 0 || digest.batch_backends().is_none() => {
            (ONE, USUAL_SIZES)
        }
        // The peers' HMACs are timed only in batches.
        Family::Digest(_) | Family::PublicKey(_) => return Vec::new(),
    };
    let label = match algorithm.legacy {
        true => format!("legacy {}", algorithm.name),
        false => algorithm.name.clone(),
    };
    let mut races = Vec::new();
    for &direction in directions {
        let spec = Spec::new(algorithm, direction);
        races.extend((sizes.iter()).map(|&len| spec.clone().race(algorithm, &label, len)));
    }
    races
}
