//! Poly1305 (RFC 8439, section 2.5): a polynomial modulo `2^130 - 5`. It takes constant time.

mod scalar;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use alloc::vec::Vec;
use core::fmt;

pub(crate) use self::scalar::Polynomial;
use crate::backend::Ranking;
use crate::verdict::are_equal;
use crate::wipe::wipe;
use crate::{Backend, Error};

pub(crate) const RANKING: Ranking = Ranking(&[Backend::Ifma, Backend::Avx2, Backend::Scalar]);

pub(crate) const BLOCK: usize = 16;

/// The bytes in the whole blocks of `len`.
#[inline(always)]
pub(crate) fn whole(len: usize) -> usize {
    len / BLOCK * BLOCK
}

/// A one-time authenticator. **Whoever sees the tags of two messages under one key can forge any
/// other.** [`ChaCha20Poly1305`](crate::ChaCha20Poly1305) makes a new key for each message.
///
/// ```
/// use cyclesmith_crypto::hazmat::Poly1305;
///
/// let mut mac = Poly1305::new(&[7; 32])?;
/// mac.update(b"message");
/// let tag = mac.clone().finish();
/// mac.verify(&tag)?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Poly1305 {
    polynomial: Polynomial,
    pending: [u8; BLOCK],
    held: usize,
    backend: Backend,
}

impl Poly1305 {
    /// The backends that can run it on this CPU, fastest first.
    pub fn backends() -> Vec<Backend> {
        RANKING.available()
    }

    /// Takes a key of 32 bytes.
    #[inline]
    pub fn new(key: &[u8]) -> Result<Self, Error> {
        Self::with_backend(RANKING.best(), key)
    }

    /// As [`Poly1305::new`], on the given backend.
    #[inline]
    pub fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
        RANKING.check(backend)?;
        Ok(Self::keyed(backend, crate::chacha::checked_key(key)?))
    }

    #[inline]
    pub(crate) fn keyed(backend: Backend, key: &[u8; 32]) -> Self {
        Self::resumed(backend, Polynomial::new(key), 0, 0)
    }

    /// `pending` has the `held` bytes that `polynomial` has yet to take in.
    #[inline]
    pub(crate) fn resumed(
        backend: Backend,
        polynomial: Polynomial,
        pending: u128,
        held: usize,
    ) -> Self {
        let pending = pending.to_le_bytes();
        Self {
            polynomial,
            pending,
            held,
            backend,
        }
    }

    /// The polynomial of the message with zeros after it, up to a whole block.
    #[inline]
    pub(crate) fn padded(&self) -> Polynomial {
        let mut polynomial = self.polynomial;
        polynomial.absorb(&self.pending[..self.held]);
        polynomial
    }

    pub(crate) fn pad(&mut self) {
        (self.polynomial, self.held) = (self.padded(), 0);
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Adds the next piece of the message.
    pub fn update(&mut self, mut data: &[u8]) {
        if self.held > 0 {
            let head;
            (head, data) = data.split_at(data.len().min(BLOCK - self.held));
            self.pending[self.held..][..head.len()].copy_from_slice(head);
            self.held += head.len();
            if self.held < BLOCK {
                return;
            }
            self.polynomial.absorb(&self.pending);
        }
        let (blocks, rest) = data.split_at(whole(data.len()));
        absorb(self.backend, &mut self.polynomial, blocks);
        self.pending[..rest.len()].copy_from_slice(rest);
        self.held = rest.len();
    }

    /// Ends the message, and returns its tag.
    pub fn finish(mut self) -> [u8; 16] {
        if self.held > 0 {
            self.pending[self.held..].fill(0);
            self.pending[self.held] = 1;
            self.polynomial.block(&self.pending, 0);
        }
        self.polynomial.tag()
    }

    /// Ends the message, and checks its whole tag in constant time.
    pub fn verify(self, tag: &[u8]) -> Result<(), Error> {
        crate::aead::check_tag_len(tag)?;
        (are_equal(&self.finish(), tag).then_some(())).ok_or(Error::Authentication)
    }
}

/// Takes in `data`, with zeros after it up to a whole block.
pub(crate) fn absorb(backend: Backend, polynomial: &mut Polynomial, data: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    let data = x86::absorb(backend, polynomial, data).unwrap_or(data);
    let _ = backend;
    polynomial.absorb(data);
}

impl Drop for Poly1305 {
    fn drop(&mut self) {
        self.polynomial.wipe();
        wipe(&mut self.pending);
    }
}

impl fmt::Debug for Poly1305 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Poly1305(on {})", self.backend)
    }
}
