//! The eight ciphers of Burke, McDonald and Austin, with a key, an IV and a message for each.

use super::{BURKE_CIPHERS, Folder, bytes};

pub(crate) struct Case {
    pub(crate) algorithm: &'static str,
    pub(crate) key: Vec<u8>,
    pub(crate) iv: Vec<u8>,
    pub(crate) decrypt: bool,
}

/// Each cipher in both directions.
pub(crate) fn cases() -> Vec<Case> {
    let both = |(algorithm, key_len, iv_len)| {
        [false, true].map(|decrypt| Case::new(algorithm, key_len, iv_len, decrypt))
    };
    BURKE_CIPHERS.into_iter().flat_map(both).collect()
}

impl Case {
    pub(crate) fn new(algorithm: &'static str, key: usize, iv: usize, decrypt: bool) -> Self {
        Self {
            algorithm,
            key: bytes(11, key),
            iv: bytes(12, iv),
            decrypt,
        }
    }

    /// The algorithm and the direction, as arguments.
    pub(crate) fn subject(&self) -> String {
        let direction = if self.decrypt { " --decrypt" } else { "" };
        format!("{}{direction}", self.algorithm)
    }

    /// The same, with the key and the IV.
    pub(crate) fn keyed(&self) -> String {
        let iv = match &self.iv[..] {
            [] => String::new(),
            iv => format!("--iv {}", hex::encode(iv)),
        };
        let key = hex::encode(&self.key);
        format!("{} --key-hex {key} {iv}", self.subject())
    }

    /// What the native library makes of `message`.
    pub(crate) fn expected(&self, message: &[u8]) -> Vec<u8> {
        let command = format!("cipher {} --no-pad", self.keyed());
        Folder::new().pipe(&command, message).bytes()
    }
}
