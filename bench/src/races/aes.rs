//! AES on one message.

use cyclesmith_crypto::Cipher;

use crate::race::Race;
use crate::symmetric::{Mode, Spec, block_cipher};

pub fn races() -> Vec<Race> {
    let usual: &[usize] = &[1024, 16384];
    let mut races = Vec::new();
    for (bits, mode, directions, sizes) in [
        (128, Mode::Gcm, &[true, false][..], &[64, 1024, 16384][..]),
        (256, Mode::Gcm, &[true], usual),
        (128, Mode::Ctr, &[true], usual),
        (128, Mode::Ecb, &[true, false], usual),
        (128, Mode::Cbc, &[true, false], usual),
        (128, Mode::Xts, &[true, false], usual),
    ] {
        let label = format!("aes-{bits}-{mode:?}").to_lowercase();
        let key_len = if mode == Mode::Xts {
            bits / 4
        } else {
            bits / 8
        };
        for &encrypt in directions {
            let spec = Spec::cipher("AES", mode, encrypt, key_len, 16);
            let race = |&len| {
                spec.clone()
                    .race(&label, len, |spec| block_cipher(Cipher::Aes, spec))
            };
            races.extend(sizes.iter().map(race));
        }
    }
    races
}
