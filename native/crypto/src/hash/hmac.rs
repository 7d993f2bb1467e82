//! HMAC (RFC 2104).

use core::fmt;

use super::prefix::Prefix;
use super::{Hash, HashOutput, Hasher};
use crate::scrub::{Depth, scrubbed};
use crate::verdict::are_equal;
use crate::wipe::wipe;
use crate::{Backend, Error};

const LONGEST_BLOCK: usize = Hash::Sha3_224.block_len();

/// An HMAC key, with both of its padded blocks already hashed. Wiped on drop.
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
    pub(super) inner: Prefix,
    pub(super) outer: Prefix,
}

impl Hmac {
    /// Prepares `key` for the fastest backend of this CPU.
    pub fn new(hash: Hash, key: &[u8]) -> Self {
        let backend = hash.ranking().best();
        scrubbed(setup_depth(hash, backend, key), || {
            Self::prepare(hash, backend, key)
        })
    }

    /// Prepares `key` for one of [`Hash::backends`].
    pub fn with_backend(hash: Hash, backend: Backend, key: &[u8]) -> Result<Self, Error> {
        hash.ranking().check(backend)?;
        scrubbed(setup_depth(hash, backend, key), || {
            Ok(Self::prepare(hash, backend, key))
        })
    }

    /// As [`Hmac::new`], for a caller that clears the stack itself.
    #[inline]
    pub(crate) fn unscrubbed(hash: Hash, key: &[u8]) -> Self {
        Self::prepare(hash, hash.ranking().best(), key)
    }

    fn prepare(hash: Hash, backend: Backend, key: &[u8]) -> Self {
        let mut block = [0; LONGEST_BLOCK];
        let block = &mut block[..hash.block_len()];
        if key.len() > block.len() {
            shorten(hash, backend, key, block);
        } else {
            block[..key.len()].copy_from_slice(key);
        }
        let (mut inner, mut outer) = (Prefix::new(hash, backend), Prefix::new(hash, backend));
        for (prefix, pad) in [(&mut inner, 0x36), (&mut outer, 0x36 ^ 0x5c)] {
            block.iter_mut().for_each(|byte| *byte ^= pad);
            prefix.take_block(block);
        }
        wipe(block);
        Self { inner, outer }
    }

    /// The hash function.
    pub fn hash(&self) -> Hash {
        self.inner.hash()
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.inner.backend()
    }

    /// The MAC of `message`.
    pub fn tag(&self, message: &[u8]) -> HashOutput {
        self.outer.digest(&self.inner.digest(message))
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
fn setup_depth(hash: Hash, backend: Backend, key: &[u8]) -> Depth {
    let is_long = key.len() > hash.block_len();
    Depth::hashing(hash, backend, if is_long { 1536 } else { 640 })
}

/// Out of line, so that a short key uses, and must clear, less stack.
#[inline(never)]
fn shorten(hash: Hash, backend: Backend, key: &[u8], block: &mut [u8]) {
    let mut digest = hash.digest_on(backend, key);
    block[..digest.len()].copy_from_slice(&digest);
    digest.wipe();
}

/// One message's HMAC, from [`Hmac::stream`].
///
/// [`Hmac`] has an example.
#[derive(Clone)]
pub struct HmacStream {
    inner: Hasher,
    outer: Prefix,
}

impl HmacStream {
    /// `backend` is one of the hash's available backends.
    #[inline]
    pub(super) fn on(key: &Hmac, backend: Backend) -> Self {
        Self {
            inner: key.inner.hasher(backend),
            outer: key.outer.on(backend),
        }
    }

    /// Adds the next piece.
    #[inline]
    pub fn update(&mut self, data: &[u8]) {
        self.inner.update(data);
    }

    /// Ends the message, and returns its MAC.
    #[inline]
    pub fn finish(mut self) -> HashOutput {
        self.end()
    }

    /// As [`HmacStream::finish`], for a stream that is dropped or replaced next.
    #[inline]
    pub(crate) fn end(&mut self) -> HashOutput {
        self.outer.end(&self.inner.end())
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
