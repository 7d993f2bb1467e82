//! AES, in each key size and mode.

use cyclesmith_crypto::Cipher;

use super::{Algorithm, KeyLen, Kind, Mode};

pub(super) fn algorithms() -> Vec<Algorithm> {
    let mut all = Vec::new();
    for key_len in [16, 24, 32] {
        let stem = format!("aes-{}", 8 * key_len);
        for mode in Mode::ALL {
            let kind = Kind::Block {
                cipher: Cipher::Aes,
                mode,
                key: KeyLen::Exactly(key_len),
            };
            let algorithm = Algorithm::new(format!("{stem}-{}", mode.name()), kind);
            all.push(match (mode, key_len) {
                (Mode::Cbc, 16) => algorithm
                    .alias(&stem)
                    .alias("rijndael")
                    .alias("rijndael-cbc"),
                (Mode::Cbc, _) => algorithm.alias(&stem),
                _ => algorithm,
            });
        }
        all.push(Algorithm::new(
            format!("{stem}-xts"),
            Kind::Xts {
                key_len: 2 * key_len,
            },
        ));
        all.push(Algorithm::new(format!("{stem}-gcm"), Kind::Gcm { key_len }));
    }
    all
}
