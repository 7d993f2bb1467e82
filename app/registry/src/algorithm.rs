//! An entry of the list, and what can be asked of it whatever its family.

use std::fmt;

use cyclesmith_crypto::Backend;
use cyclesmith_engine::Key;

use crate::{Aead, Cipher, Digest, Error, Operation, Suite};

pub struct Algorithm {
    /// OpenSSL's name, in lower case.
    pub name: String,
    pub aliases: Vec<String>,
    /// The cipher, hash or scheme that it is made from, as its specification spells it.
    pub primitive: &'static str,
    pub family: Family,
    /// For old data and for study only.
    pub legacy: bool,
    /// It stands for the other modes and sizes of its primitive where running them all would take
    /// too long: in `try`, and for public keys in the fuzzer and the leak checks.
    pub representative: bool,
    /// `bench/` times it against other libraries.
    pub benchmarked: bool,
}

pub enum Family {
    /// Encryption without authentication.
    Cipher(Box<dyn Cipher>),
    Aead(Box<dyn Aead>),
    /// A hash or a MAC.
    Digest(Box<dyn Digest>),
    PublicKey(Suite),
}

/// What `keygen` writes for a symmetric algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyFile {
    /// The key in hex.
    Raw,
    /// A Tink keyset, for `encrypt` and `decrypt`.
    Keyset,
}

/// `backends`, and the library's portable code if it isn't among them. A build without the
/// RustCrypto crates runs that code, so the checks cover it too.
pub fn with_portable(mut backends: Vec<Backend>) -> Vec<Backend> {
    if !backends.contains(&Backend::Scalar) {
        backends.push(Backend::Scalar);
    }
    backends
}

impl Algorithm {
    /// The first is the default.
    pub fn operations(&self) -> Vec<Operation> {
        match &self.family {
            Family::Cipher(_) | Family::Aead(_) => vec![Operation::Encrypt, Operation::Decrypt],
            Family::Digest(digest) if digest.key_len() == 0 => vec![Operation::Hash],
            Family::Digest(_) => vec![Operation::Mac],
            Family::PublicKey(suite) => suite.tasks.iter().map(|&(name, _)| name).collect(),
        }
    }

    /// The operation called `name`, or the default.
    pub fn operation(&self, name: Option<&str>) -> Result<Operation, Error> {
        let known = self.operations();
        let name = name.unwrap_or(known[0].name());
        let is_named = |operation: &Operation| operation.name().eq_ignore_ascii_case(name);
        let found = known.iter().copied().find(is_named);
        found.ok_or_else(|| Error::UnknownOperation {
            algorithm: self.name.clone(),
            name: name.into(),
            known,
        })
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(&self) -> Vec<Backend> {
        match &self.family {
            Family::Cipher(cipher) => cipher.backends(),
            Family::Aead(aead) => aead.backends(),
            Family::Digest(digest) => digest.backends(),
            Family::PublicKey(suite) => suite.keys.kind().backends(),
        }
    }

    /// The backends that differ in doing `operation` for so many sessions at once, fastest first.
    pub fn backends_for(&self, operation: Operation, sessions: usize) -> Vec<Backend> {
        match &self.family {
            Family::Digest(digest) if sessions > 1 => {
                (digest.batch_backends()).unwrap_or_else(|| digest.backends())
            }
            Family::PublicKey(suite) => suite.backends_for(operation, sessions),
            _ => self.backends(),
        }
    }

    /// The bytes in a key that we choose, or 0 if it takes no symmetric key.
    pub fn key_len(&self) -> usize {
        match &self.family {
            Family::Cipher(cipher) => cipher.key_len().usual(),
            Family::Aead(aead) => aead.key_len(),
            Family::Digest(digest) => digest.key_len(),
            Family::PublicKey(_) => 0,
        }
    }

    /// The bytes in its IV, counter, tweak or usual nonce, or 0 if it has none.
    pub fn iv_len(&self) -> usize {
        match &self.family {
            Family::Cipher(cipher) => cipher.iv_len(),
            Family::Aead(aead) => aead.nonce_lens()[0],
            Family::Digest(_) | Family::PublicKey(_) => 0,
        }
    }

    /// The bytes that a packet is padded to a multiple of.
    pub fn packet_multiple(&self) -> usize {
        match &self.family {
            Family::Cipher(cipher) => match cipher.padding() {
                Some(padded) => padded.block_len(),
                None => cipher.shortest_message().max(1),
            },
            _ => 1,
        }
    }

    /// Whether its cost is by the byte, and not by the operation.
    pub fn is_symmetric(&self) -> bool {
        !matches!(self.family, Family::PublicKey(_))
    }

    /// The key of a session of the engine.
    pub fn engine_key(&self, key: &[u8]) -> Result<Key, Error> {
        let key = match &self.family {
            Family::Cipher(cipher) => cipher.engine_key(key)?,
            Family::Aead(aead) => Some(aead.engine_key(key)?),
            Family::Digest(digest) => digest.engine_key(key),
            Family::PublicKey(_) => None,
        };
        key.ok_or_else(|| Error::NotForPackets {
            algorithm: self.name.clone(),
        })
    }

    pub(crate) fn new(name: impl Into<String>, primitive: &'static str, family: Family) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            primitive,
            family,
            legacy: false,
            representative: false,
            benchmarked: false,
        }
    }

    pub(crate) fn alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name)
            .chain(&self.aliases)
            .map(String::as_str)
    }
}

impl fmt::Debug for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
