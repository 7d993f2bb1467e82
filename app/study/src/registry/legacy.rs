//! The ciphers for old data and for study.

use cyclesmith_crypto::Cipher;

use super::KeyLen::{self, Exactly, Usually};
use super::{Algorithm, Kind, Mode};

/// A cipher's stems, OpenSSL's first, and the mode that the first means alone.
const BLOCK_CIPHERS: &[(&[&str], Mode, Cipher, KeyLen)] = &[
    (&["des"], Mode::Cbc, Cipher::Des, Exactly(8)),
    (&["des-ede"], Mode::Ecb, Cipher::TripleDes, Exactly(16)),
    (
        &["des-ede3", "des3", "3des"],
        Mode::Ecb,
        Cipher::TripleDes,
        Exactly(24),
    ),
    (
        &["bf", "blowfish"],
        Mode::Cbc,
        Cipher::Blowfish,
        Usually(16),
    ),
    (&["idea"], Mode::Cbc, Cipher::Idea, Exactly(16)),
    (&["mars"], Mode::Cbc, Cipher::Mars, Usually(16)),
    (&["rc5"], Mode::Cbc, Cipher::RC5, Usually(16)),
    (&["rc6"], Mode::Cbc, Cipher::RC6, Usually(16)),
    (&["serpent"], Mode::Cbc, Cipher::Serpent, Usually(16)),
    (&["twofish"], Mode::Cbc, Cipher::Twofish, Usually(16)),
];

pub(super) fn algorithms() -> Vec<Algorithm> {
    let mut all = Vec::new();
    for &(stems, bare_mode, cipher, key) in BLOCK_CIPHERS {
        for mode in Mode::ALL {
            let name = |stem: &&str| format!("{stem}-{}", mode.name());
            let mut algorithm = Algorithm::new(name(&stems[0]), Kind::Block { cipher, mode, key });
            algorithm.aliases.extend(stems[1..].iter().map(name));
            if mode == bare_mode {
                algorithm = algorithm.alias(stems[0]);
            }
            // As in OpenSSL, `des-ede3` is ECB but `des3` is CBC.
            if mode == Mode::Cbc {
                (algorithm.aliases).extend(stems[1..].iter().map(|&stem| stem.into()));
            }
            all.push(algorithm);
        }
    }
    all.push(Algorithm::new("rc4", Kind::Rc4).alias("arcfour"));
    all.iter_mut().for_each(|algorithm| algorithm.legacy = true);
    all
}
