//! The one list of algorithms: their names, their operations and the code that runs them.

mod aes;
mod hashes;
mod legacy;
mod public_key;

use std::sync::LazyLock;

use cyclesmith_crypto::{Backend, Cipher, Hash, Rc4};

pub use self::public_key::Suite;
use crate::{Error, unknown};

#[derive(Clone, Debug)]
pub struct Algorithm {
    /// OpenSSL's name, in lower case.
    pub name: String,
    pub aliases: Vec<String>,
    pub kind: Kind,
    /// For old data and for study only.
    pub legacy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Block {
        cipher: Cipher,
        mode: Mode,
        key: KeyLen,
    },
    Xts {
        key_len: usize,
    },
    Gcm {
        key_len: usize,
    },
    Rc4,
    Hash(Hash),
    Hmac(Hash),
    PublicKey(Suite),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Ecb,
    Cbc,
    Ctr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyLen {
    /// The algorithm's name fixes the length.
    Exactly(usize),
    /// Any length that the cipher takes; this one when we choose.
    Usually(usize),
}

impl Mode {
    pub const ALL: [Mode; 3] = [Self::Ecb, Self::Cbc, Self::Ctr];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ecb => "ecb",
            Self::Cbc => "cbc",
            Self::Ctr => "ctr",
        }
    }
}

impl Algorithm {
    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(&self) -> Vec<Backend> {
        match self.kind {
            Kind::Block { cipher, .. } => cipher.backends(),
            Kind::Xts { .. } | Kind::Gcm { .. } => Cipher::Aes.backends(),
            Kind::Rc4 => Rc4::backends(),
            Kind::Hash(hash) | Kind::Hmac(hash) => hash.backends(),
            Kind::PublicKey(suite) => suite.key_kind().backends(),
        }
    }

    /// Those of its backends that differ in `operation`.
    pub(crate) fn backends_for(&self, operation: &str) -> Vec<Backend> {
        let mut backends = self.backends();
        // RSA's lanes serve the private key alone.
        if let Kind::PublicKey(_) = self.kind
            && matches!(operation, "verify" | "verify-pss" | "encrypt")
        {
            backends.retain(|&backend| backend != Backend::Avx2);
        }
        backends
    }

    /// What can be timed. The first is the default.
    pub fn operations(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::Block { .. } | Kind::Xts { .. } | Kind::Gcm { .. } | Kind::Rc4 => {
                &["encrypt", "decrypt"]
            }
            Kind::Hash(_) => &["hash"],
            Kind::Hmac(_) => &["mac"],
            Kind::PublicKey(suite) => suite.operations(),
        }
    }

    /// The operation called `name`, or the default.
    pub fn operation(&self, name: Option<&str>) -> Result<&'static str, Error> {
        let all = self.operations();
        let name = name.unwrap_or(all[0]);
        let found = all
            .iter()
            .copied()
            .find(|known| known.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::Usage(format!(
                "{} has no operation `{name}`; it has {}",
                self.name,
                all.join(", ")
            ))
        })
    }

    /// The bytes in a key that we choose, or 0 if it takes no symmetric key.
    pub fn key_len(&self) -> usize {
        match self.kind {
            Kind::Block {
                key: KeyLen::Exactly(len) | KeyLen::Usually(len),
                ..
            } => len,
            Kind::Xts { key_len } | Kind::Gcm { key_len } => key_len,
            Kind::Rc4 => 16,
            Kind::Hash(_) | Kind::PublicKey(_) => 0,
            Kind::Hmac(hash) => hash.output_len(),
        }
    }

    /// The bytes in its IV, counter, tweak or usual nonce, or 0 if it has none.
    pub fn iv_len(&self) -> usize {
        match self.kind {
            Kind::Block {
                mode: Mode::Cbc | Mode::Ctr,
                cipher,
                ..
            } => cipher.block_len(),
            Kind::Xts { .. } => 16,
            Kind::Gcm { .. } => 12,
            _ => 0,
        }
    }

    /// The cipher whose whole blocks it needs, if it does.
    pub fn padded_cipher(&self) -> Option<Cipher> {
        match self.kind {
            Kind::Block {
                mode: Mode::Ecb | Mode::Cbc,
                cipher,
                ..
            } => Some(cipher),
            _ => None,
        }
    }

    fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            kind,
            legacy: false,
        }
    }

    fn alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name)
            .chain(&self.aliases)
            .map(String::as_str)
    }
}

pub fn all() -> &'static [Algorithm] {
    static ALL: LazyLock<Vec<Algorithm>> = LazyLock::new(|| {
        [
            aes::algorithms(),
            hashes::algorithms(),
            legacy::algorithms(),
            public_key::algorithms(),
        ]
        .concat()
    });
    &ALL
}

/// Finds an algorithm by its name or an alias, whatever the letter case and punctuation.
pub fn find(name: &str) -> Result<&'static Algorithm, Error> {
    let wanted = bare(name);
    let found = all()
        .iter()
        .find(|algorithm| algorithm.names().any(|known| bare(known) == wanted));
    found
        .or_else(|| public_key::unlisted(&wanted))
        .ok_or_else(|| {
            let known = all().iter().flat_map(Algorithm::names);
            unknown(
                "algorithm",
                name,
                known,
                "`cyclesmith list algorithms` shows them all",
            )
        })
}

pub(crate) fn find_backend(name: &str) -> Result<Backend, Error> {
    let found = Backend::ALL
        .iter()
        .find(|backend| backend.name() == bare(name));
    found.copied().ok_or_else(|| {
        let known = Backend::ALL.iter().map(|backend| backend.name());
        unknown(
            "backend",
            name,
            known,
            "`cyclesmith list backends` shows them all",
        )
    })
}

fn bare(name: &str) -> String {
    name.replace(['-', '_', '/'], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_algorithm() {
        for algorithm in all() {
            for name in algorithm.names() {
                assert_eq!(find(&name.to_uppercase()).unwrap().name, algorithm.name);
            }
        }
        assert_eq!(find("SHA-512/256").unwrap().name, "sha512-256");
    }

    #[test]
    fn a_near_miss_gets_a_suggestion() {
        let error = find("aes-128-gmc").unwrap_err().to_string();
        assert_eq!(
            error,
            "unknown algorithm `aes-128-gmc`; did you mean `aes-128-gcm`?"
        );
    }
}
