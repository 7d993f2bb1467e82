//! Hashing a message that arrives in pieces.

use core::fmt;

use super::chain::Chain;
use super::chain_hasher::ChainHasher;
use super::sponge::Sha3;
use super::{Hash, HashOutput};
use crate::{Backend, Error};

/// Hashes a message in pieces. With `std` it is also an [`std::io::Write`].
///
/// ```
/// use cyclesmith_crypto::{Hash, Hasher};
///
/// let mut hasher = Hasher::new(Hash::Sha512);
/// hasher.update(b"a");
/// hasher.update(b"bc");
/// assert_eq!(hasher.finish(), Hash::Sha512.digest(b"abc"));
/// ```
#[derive(Clone)]
pub struct Hasher(pub(super) Construction);

#[derive(Clone)]
pub(super) enum Construction {
    Chain(ChainHasher),
    Sponge(Sha3),
}

impl Hasher {
    /// Begins a message on the fastest backend of this CPU.
    #[inline]
    pub fn new(hash: Hash) -> Self {
        Self::on(hash, hash.ranking().best())
    }

    /// Begins a message on one of [`Hash::backends`].
    pub fn with_backend(hash: Hash, backend: Backend) -> Result<Self, Error> {
        hash.ranking().check(backend)?;
        Ok(Self::on(hash, backend))
    }

    #[inline]
    pub(super) fn on(hash: Hash, backend: Backend) -> Self {
        Self(match hash.is_sponge() {
            true => Construction::Sponge(Sha3::new(hash, backend)),
            false => Construction::Chain(ChainHasher::resume(Chain::new(hash, backend), 0)),
        })
    }

    /// The algorithm.
    pub fn hash(&self) -> Hash {
        match &self.0 {
            Construction::Chain(hasher) => hasher.chain.hash,
            Construction::Sponge(sha3) => sha3.hash,
        }
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        match &self.0 {
            Construction::Chain(hasher) => hasher.chain.backend,
            Construction::Sponge(sha3) => sha3.sponge.backend,
        }
    }

    /// Adds the next piece.
    #[inline]
    pub fn update(&mut self, data: &[u8]) {
        match &mut self.0 {
            Construction::Chain(hasher) => hasher.update(data),
            Construction::Sponge(sha3) => sha3.sponge.absorb(data),
        }
    }

    /// Ends the message, and returns its digest.
    #[inline]
    pub fn finish(mut self) -> HashOutput {
        self.end()
    }

    /// As [`Hasher::finish`], for a hasher that is dropped next.
    #[inline]
    pub(super) fn end(&mut self) -> HashOutput {
        match &mut self.0 {
            Construction::Chain(hasher) => hasher.end(),
            Construction::Sponge(sha3) => sha3.end(&[]),
        }
    }

    /// See [`Chain::BLANK`].
    #[inline(never)]
    fn blank(&mut self) {
        self.0 = Construction::Chain(ChainHasher::resume(Chain::BLANK, 0));
        zeroize::optimization_barrier(self);
    }
}

/// The middle of a message: the chaining words, the count of bytes so far, and those of them that
/// follow the last whole block. Whoever has these can extend the message, and forge a MAC made of it.
///
/// SHA-3 has no chaining words. For it the words are zero, the count starts again at each block, and
/// the bytes are the sponge's whole state.
///
/// ```
/// use cyclesmith_crypto::{Hash, Hasher, hazmat};
///
/// let mut hasher = Hasher::new(Hash::Sha256);
/// hasher.update(&[7; 100]);
/// let (words, total, pending) = hazmat::save_hasher(&hasher);
/// let restored = hazmat::restore_hasher(Hash::Sha256, words, total, pending)?;
/// assert_eq!(restored.finish(), Hash::Sha256.digest(&[7; 100]));
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub fn save_hasher(hasher: &Hasher) -> ([u64; 8], u64, &[u8]) {
    match &hasher.0 {
        Construction::Chain(hasher) => (hasher.words(), hasher.total, hasher.pending()),
        Construction::Sponge(sha3) => {
            let (used, state) = sha3.save();
            ([0; 8], used, state)
        }
    }
}

/// Goes on from what [`save_hasher`] returned for the same hash.
///
/// [`save_hasher`] has an example.
pub fn restore_hasher(
    hash: Hash,
    words: [u64; 8],
    total: u64,
    pending: &[u8],
) -> Result<Hasher, Error> {
    let mut hasher = Hasher::new(hash);
    let restored = match &mut hasher.0 {
        Construction::Chain(hasher) => hasher.restore(words, total, pending),
        Construction::Sponge(sha3) => sha3.restore(total, pending),
    };
    restored.ok_or(Error::Parameter(
        "the saved bytes do not match the saved count",
    ))?;
    Ok(hasher)
}

impl Drop for Hasher {
    #[inline]
    fn drop(&mut self) {
        if let Construction::Sponge(_) = self.0 {
            self.blank();
        }
    }
}

impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hasher({:?} on {})", self.hash(), self.backend())
    }
}

#[cfg(feature = "std")]
impl std::io::Write for Hasher {
    fn write(&mut self, data: &[u8]) -> std::io::Result<usize> {
        self.update(data);
        Ok(data.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
