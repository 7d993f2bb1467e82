//! RSA (RFC 8017).

mod batch;
mod keys;
mod oaep;
mod private;
mod signature;

use alloc::vec::Vec;

pub use self::oaep::Oaep;
pub(super) use self::private::Private;
use super::algorithm::{AnyPrivate, AnyPublic, PublicHalf};
use super::error::{SIZES, check_size, require};
use super::integer::{Limbs, Modulus, bit_len, equal, less, reveal};
use super::scheme::Signed;
use super::{Error, KeyKind, PrivateKey, PublicKey, Scheme, with_secrets};
use crate::{Backend, Hash, Hasher};

impl PublicKey {
    /// An RSA key from its modulus and its public exponent.
    pub fn rsa(n: &[u8], e: &[u8]) -> Result<Self, Error> {
        Public::from_bytes(n, e).map(Self::new)
    }

    pub(super) fn as_rsa(&self, operation: &'static str) -> Result<&Public, Error> {
        match &self.inner {
            AnyPublic::Rsa(key) => Ok(key),
            _ => Err(self.kind().refuses(operation)),
        }
    }
}

impl PrivateKey {
    /// A new RSA key of 2048 to 8192 bits, whose public exponent is 65537.
    pub fn generate_rsa(bits: usize) -> Result<Self, Error> {
        check_size(bits, [2048, SIZES[1]])?;
        with_secrets(|| keys::generate(bits))
    }

    /// As [`PrivateKey::generate_rsa`], down to 1024 bits. Keys under 2048 bits are weak.
    #[cfg(feature = "legacy")]
    pub fn generate_legacy_rsa(bits: usize) -> Result<Self, Error> {
        check_size(bits, SIZES)?;
        with_secrets(|| keys::generate(bits))
    }

    /// An RSA key from its numbers. Without its two primes, they are worked out from the rest.
    pub fn rsa(n: &[u8], e: &[u8], d: &[u8], primes: Option<[&[u8]; 2]>) -> Result<Self, Error> {
        with_secrets(|| {
            let primes = primes.map(|primes| primes.map(Limbs::trimmed));
            keys::assemble(Public::from_bytes(n, e)?, Limbs::trimmed(d), primes)
        })
    }

    pub(super) fn as_rsa(&self, operation: &'static str) -> Result<&Private, Error> {
        match &self.inner {
            AnyPrivate::Rsa(key) => Ok(key),
            _ => Err(self.public.kind().refuses(operation)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Public {
    pub(super) n: Modulus,
    pub(super) e: u64,
}

impl Public {
    fn from_bytes(n: &[u8], e: &[u8]) -> Result<Self, Error> {
        Self::new(&Limbs::trimmed(n), &Limbs::trimmed(e))
    }

    fn new(n: &[u64], e: &[u64]) -> Result<Self, Error> {
        check_size(bit_len(n), SIZES)?;
        require(n[0] % 2 == 1, Error::InconsistentKey("the modulus is even"))?;
        require(
            e.len() == 1,
            Error::UnsupportedKey("the public exponent has more than 64 bits"),
        )?;
        require(
            e[0] % 2 == 1 && e[0] > 1,
            Error::InconsistentKey("the public exponent is even or 1"),
        )?;
        Ok(Self {
            n: Modulus::new(n, KeyKind::Rsa.ranking().best()),
            e: e[0],
        })
    }

    /// The integer in `bytes`, if they are as long as the modulus and less than it.
    pub(super) fn residue(&self, bytes: &[u8]) -> Option<Limbs> {
        let value = (bytes.len() == self.n.byte_len()).then(|| Limbs::from_bytes(bytes))?;
        reveal(less(&value, self.n.value())).then_some(value)
    }

    /// `residue ^ e`, as bytes.
    pub(super) fn apply(&self, residue: &[u64]) -> Vec<u8> {
        self.n.encode(&self.raise(residue))
    }

    fn raise(&self, residue: &[u64]) -> Limbs {
        self.n.times_power(residue, residue, self.e - 1)
    }
}

impl PartialEq for Public {
    fn eq(&self, other: &Self) -> bool {
        self.e == other.e && reveal(equal(self.n.value(), other.n.value()))
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::Rsa
    }

    fn bits(&self) -> usize {
        self.n.bits()
    }

    fn value(&self) -> Vec<u8> {
        self.n.encode(self.n.value())
    }

    fn set_backend(&mut self, backend: Backend) {
        self.n = Modulus::new(self.n.value(), backend);
    }

    fn verify(&self, scheme: Scheme, signed: Signed<'_>, signature: &[u8]) -> Result<(), Error> {
        signature::verify(
            self,
            scheme,
            &scheme.digest(self.kind(), signed)?,
            signature,
        )
    }
}

/// XORs MGF1's output for `seed` into `data`.
fn mask_with(hash: Hash, seed: &[u8], data: &mut [u8]) {
    for (counter, chunk) in (0u32..).zip(data.chunks_mut(hash.output_len())) {
        let mut hasher = Hasher::new(hash);
        hasher.update(seed);
        hasher.update(&counter.to_be_bytes());
        for (byte, mask) in chunk.iter_mut().zip(&*hasher.finish()) {
            *byte ^= mask;
        }
    }
}
