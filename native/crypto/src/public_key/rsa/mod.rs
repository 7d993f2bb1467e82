//! RSA (RFC 8017).

mod keys;
mod oaep;
mod private;
pub(super) mod signature;

use alloc::vec::Vec;

pub(super) use self::keys::{assemble, generate};
pub use self::oaep::Oaep;
pub(super) use self::private::{Blinded, Factors, Private};
use super::error::{SIZES, check_size, require};
use super::integer::{Limbs, Modulus, bit_len, less, reveal};
use super::{Error, KeyKind};
use crate::{Backend, Hash, Hasher};

#[derive(Clone)]
pub(crate) struct Public {
    pub(super) n: Modulus,
    pub(super) e: u64,
}

impl Public {
    pub(super) fn from_bytes(n: &[u8], e: &[u8]) -> Result<Self, Error> {
        Self::new(&Limbs::trimmed(n), &Limbs::trimmed(e))
    }

    fn new(n: &[u64], e: &[u64]) -> Result<Self, Error> {
        check_size(bit_len(n), SIZES)?;
        require(n[0] % 2 == 1, Error::InconsistentKey("the modulus is even"))?;
        require(
            e.len() == 1,
            Error::UnsupportedKey("the public exponent has over 64 bits"),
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

    pub(super) fn set_backend(&mut self, backend: Backend) {
        self.n = Modulus::new(self.n.value(), backend);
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
