//! AES, in each key size and mode.

use cyclesmith_crypto::Cipher;

use crate::aead::Gcm;
use crate::cipher::{BlockMode, Mode, Xts};
use crate::{Algorithm, Family, KeyLen};

pub(super) fn algorithms() -> Vec<Algorithm> {
    let mut all = Vec::new();
    for key_len in [16, 24, 32] {
        let stem = format!("aes-{}", 8 * key_len);
        let entry = |mode: &str, family| Algorithm {
            benchmarked: key_len == 16,
            ..Algorithm::new(format!("{stem}-{mode}"), "AES", family)
        };
        for mode in Mode::ALL {
            let cipher = BlockMode {
                cipher: Cipher::Aes,
                mode,
                key_len: KeyLen::Exactly(key_len),
                constant_time: true,
            };
            let algorithm = entry(mode.name(), Family::Cipher(Box::new(cipher)));
            all.push(match (mode, key_len) {
                (Mode::Cbc, 16) => Algorithm {
                    representative: true,
                    ..(algorithm.alias(&stem))
                        .alias("rijndael")
                        .alias("rijndael-cbc")
                },
                (Mode::Cbc, _) => algorithm.alias(&stem),
                _ => algorithm,
            });
        }
        let xts = Xts {
            key_len: 2 * key_len,
        };
        all.push(entry("xts", Family::Cipher(Box::new(xts))));
        all.push(Algorithm {
            representative: key_len == 16,
            benchmarked: key_len != 24,
            ..entry("gcm", Family::Aead(Box::new(Gcm { key_len })))
        });
    }
    all
}
