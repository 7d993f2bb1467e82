//! HMAC (RFC 2104).

use core::fmt;

use super::chain::Chain;
use super::{Hash, HashOutput, Hasher, MAX_BLOCK};
use crate::scrub::{Depth, scrubbed};
use crate::verdict::are_equal;
use crate::wipe::wipe;
use crate::{Backend, Error};

/// An HMAC key, with both of its padded blocks already compressed. Wiped on drop.
///
/// ```
/// use cyclesmith_crypto::{Hash, Hmac};
///
/// let key = Hmac::new(Hash::Sha256, b"a key of any length");
/// let tag = key.tag(b"message");
/// key.verify(b"message", &tag)?;
///
/// let mut stream = key.stream();
/// stream.update(b"mess");
/// stream.update(b"age");
/// stream.verify(&tag)?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Hmac {
    pub(super) inner: Chain,
    pub(super) outer: Chain,
}

impl Hmac {
    /// Prepares `key` for the fastest backend of this CPU.
    pub fn new(hash: Hash, key: &[u8]) -> Self {
        let start = Chain::new(hash, hash.ranking().best());
        scrubbed(setup_depth(&start, key), || Self::from_chain(&start, key))
    }

    /// Prepares `key` for one of [`Hash::backends`].
    pub fn with_backend(hash: Hash, backend: Backend, key: &[u8]) -> Result<Self, Error> {
        hash.ranking().check(backend)?;
        let start = Chain::new(hash, backend);
        scrubbed(setup_depth(&start, key), || {
            Ok(Self::from_chain(&start, key))
        })
    }

    /// As [`Hmac::new`], for a caller that clears the stack itself.
    #[inline]
    pub(crate) fn unscrubbed(hash: Hash, key: &[u8]) -> Self {
        Self::from_chain(&Chain::new(hash, hash.ranking().best()), key)
    }

    fn from_chain(start: &Chain, key: &[u8]) -> Self {
        let mut block = [0; MAX_BLOCK];
        let block = &mut block[..start.hash.block_len()];
        if key.len() > block.len() {
            shorten(start, key, block);
        } else {
            block[..key.len()].copy_from_slice(key);
        }
        let (mut inner, mut outer) = (start.clone(), start.clone());
        for (chain, pad) in [(&mut inner, 0x36), (&mut outer, 0x36 ^ 0x5c)] {
            block.iter_mut().for_each(|byte| *byte ^= pad);
            chain.compress(block);
        }
        wipe(block);
        Self { inner, outer }
    }

    /// The hash function.
    pub fn hash(&self) -> Hash {
        self.inner.hash
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.inner.backend
    }

    /// The MAC of `message`.
    pub fn tag(&self, message: &[u8]) -> HashOutput {
        let block = self.hash().block_len() as u64;
        self.outer
            .clone()
            .finish(block, &self.inner.clone().finish(block, message))
    }

    /// Checks a whole, untruncated MAC in constant time.
    pub fn verify(&self, message: &[u8], tag: &[u8]) -> Result<(), Error> {
        check(&self.tag(message), tag)
    }

    /// Begins a message that comes in pieces.
    #[inline]
    pub fn stream(&self) -> HmacStream {
        HmacStream::on(self, self.backend())
    }
}

#[inline]
fn setup_depth(start: &Chain, key: &[u8]) -> Depth {
    let is_long = key.len() > start.hash.block_len();
    Depth::hashing(start.backend, if is_long { 1536 } else { 640 })
}

/// Out of line, so that a short key uses, and must clear, less stack.
#[inline(never)]
fn shorten(start: &Chain, key: &[u8], block: &mut [u8]) {
    let mut digest = start.clone().finish(0, key);
    block[..digest.len()].copy_from_slice(&digest);
    digest.wipe();
}

/// One message's HMAC, from [`Hmac::stream`].
///
/// [`Hmac`] has an example.
#[derive(Clone)]
pub struct HmacStream {
    inner: Hasher,
    outer: Chain,
}

impl HmacStream {
    /// `backend` is one of the hash's available backends.
    #[inline]
    pub(super) fn on(key: &Hmac, backend: Backend) -> Self {
        let (mut inner, mut outer) = (key.inner.clone(), key.outer.clone());
        (inner.backend, outer.backend) = (backend, backend);
        Self {
            inner: Hasher::resume(inner, key.hash().block_len() as u64),
            outer,
        }
    }

    /// Adds the next piece.
    #[inline]
    pub fn update(&mut self, data: &[u8]) {
        self.inner.update(data);
    }

    /// Ends the message, and returns its MAC.
    #[inline]
    pub fn finish(self) -> HashOutput {
        let block = self.outer.hash.block_len() as u64;
        self.outer.finish(block, &self.inner.finish())
    }

    /// Ends the message, and checks a whole, untruncated MAC in constant time.
    pub fn verify(self, tag: &[u8]) -> Result<(), Error> {
        check(&self.finish(), tag)
    }
}

fn check(expected: &HashOutput, tag: &[u8]) -> Result<(), Error> {
    if are_equal(expected, tag) {
        Ok(())
    } else {
        Err(Error::Authentication)
    }
}

impl fmt::Debug for Hmac {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hmac({:?} on {})", self.hash(), self.backend())
    }
}

impl fmt::Debug for HmacStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HmacStream({:?})", self.inner)
    }
}
