//! The kinds of key pair.

use std::sync::OnceLock;

use cyclesmith_crypto::Backend;
use cyclesmith_crypto::public_key::{Curve, Error, Group, KeyKind, NamedGroup, PrivateKey};

use super::KeyPairs;

/// A modulus of fewer bits is weak.
const SOUND_BITS: usize = 2048;

const WRONG_PARTS: Error = Error::MalformedKey("it has the wrong number of parts");

pub(crate) struct RsaKeys {
    pub(crate) bits: usize,
}

impl KeyPairs for RsaKeys {
    fn kind(&self) -> KeyKind {
        KeyKind::Rsa
    }

    fn is_weak(&self) -> bool {
        self.bits < SOUND_BITS
    }

    fn generate(&self) -> Result<PrivateKey, Error> {
        PrivateKey::generate_legacy_rsa(self.bits)
    }

    fn secret_len(&self) -> Option<usize> {
        None
    }

    fn with_secret(&self, _: &[u8]) -> Result<PrivateKey, Error> {
        Err(WRONG_PARTS)
    }

    fn with_numbers(&self, numbers: &[&[u8]]) -> Result<PrivateKey, Error> {
        match *numbers {
            [n, d, p, q] => PrivateKey::rsa(n, &[1, 0, 1], d, Some([p, q])),
            _ => Err(WRONG_PARTS),
        }
    }

    /// Its lanes serve the private key alone.
    fn serves_public_key(&self, backend: Backend) -> bool {
        backend != Backend::Avx2
    }

    fn signs_in_lanes(&self, backend: Backend) -> bool {
        matches!(backend, Backend::Ifma | Backend::Avx2)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Parameters {
    Named(NamedGroup),
    /// A group of this many bits, new in each process.
    Random(usize),
}

/// Keys in a subgroup of the integers modulo a prime.
pub(crate) struct GroupKeys {
    kind: KeyKind,
    parameters: Parameters,
    make: fn(&Group, &[u8]) -> Result<PrivateKey, Error>,
    generate: fn(&Group) -> Result<PrivateKey, Error>,
    /// Made when it is first needed.
    group: OnceLock<Result<Group, Error>>,
}

impl GroupKeys {
    pub(crate) fn dh(parameters: Parameters) -> Self {
        Self {
            kind: KeyKind::Dh,
            parameters,
            make: PrivateKey::dh,
            generate: PrivateKey::generate_dh,
            group: OnceLock::new(),
        }
    }

    pub(crate) fn dsa(bits: usize) -> Self {
        Self {
            kind: KeyKind::Dsa,
            parameters: Parameters::Random(bits),
            make: PrivateKey::dsa,
            generate: PrivateKey::generate_dsa,
            group: OnceLock::new(),
        }
    }

    fn group(&self) -> Result<&Group, Error> {
        let group = self.group.get_or_init(|| match self.parameters {
            Parameters::Named(name) => Ok(Group::named(name)),
            Parameters::Random(bits) => Group::generate(bits),
        });
        group.as_ref().map_err(|error| *error)
    }
}

impl KeyPairs for GroupKeys {
    fn kind(&self) -> KeyKind {
        self.kind
    }

    fn is_weak(&self) -> bool {
        match self.parameters {
            Parameters::Named(name) => name.bits() < SOUND_BITS,
            Parameters::Random(bits) => bits < SOUND_BITS,
        }
    }

    fn generate(&self) -> Result<PrivateKey, Error> {
        (self.generate)(self.group()?)
    }

    fn secret_len(&self) -> Option<usize> {
        Some(match self.parameters {
            Parameters::Named(_) => 32,
            Parameters::Random(_) => 20,
        })
    }

    fn with_secret(&self, secret: &[u8]) -> Result<PrivateKey, Error> {
        (self.make)(self.group()?, secret)
    }

    fn with_numbers(&self, numbers: &[&[u8]]) -> Result<PrivateKey, Error> {
        match *numbers {
            [p, g, y, q, x] => with_public((self.make)(&Group::new(p, g, Some(q))?, x)?, y),
            _ => Err(WRONG_PARTS),
        }
    }
}

impl KeyPairs for Curve {
    fn kind(&self) -> KeyKind {
        KeyKind::Ec
    }

    fn is_weak(&self) -> bool {
        false
    }

    fn generate(&self) -> Result<PrivateKey, Error> {
        PrivateKey::generate_ec(*self)
    }

    fn secret_len(&self) -> Option<usize> {
        Some(self.bits() / 8)
    }

    fn with_secret(&self, secret: &[u8]) -> Result<PrivateKey, Error> {
        PrivateKey::ec(*self, secret)
    }

    fn with_numbers(&self, numbers: &[&[u8]]) -> Result<PrivateKey, Error> {
        match *numbers {
            [point, d] => with_public(self.with_secret(d)?, point),
            _ => Err(WRONG_PARTS),
        }
    }
}

/// The kinds that need no size or group.
impl KeyPairs for KeyKind {
    fn kind(&self) -> KeyKind {
        *self
    }

    fn is_weak(&self) -> bool {
        false
    }

    fn generate(&self) -> Result<PrivateKey, Error> {
        PrivateKey::generate(*self)
    }

    fn secret_len(&self) -> Option<usize> {
        KeyKind::secret_len(*self)
    }

    fn with_secret(&self, secret: &[u8]) -> Result<PrivateKey, Error> {
        PrivateKey::from_bytes(*self, secret)
    }

    fn with_numbers(&self, numbers: &[&[u8]]) -> Result<PrivateKey, Error> {
        match *numbers {
            [public, secret] => with_public(self.with_secret(secret)?, public),
            _ => Err(WRONG_PARTS),
        }
    }

    fn signs_in_lanes(&self, backend: Backend) -> bool {
        backend != Backend::Scalar
    }
}

/// `key`, if `value` is its public half.
fn with_public(key: PrivateKey, value: &[u8]) -> Result<PrivateKey, Error> {
    match key.public_key().value() == value {
        true => Ok(key),
        false => Err(Error::InconsistentKey("the public half is another key's")),
    }
}
