//! Extendable-output functions: hashes whose output is as long as the caller wants.

use alloc::vec::Vec;
use core::fmt;

use super::keccak::RANKING;
use super::sponge::{self, Sponge, Suffix};
use crate::{Backend, Error};

/// An extendable-output function. All take constant time. A shorter output is the start of a longer
/// one, so outputs of different lengths are not independent.
///
/// ```
/// let mut output = [0; 100];
/// cyclesmith_crypto::Xof::Shake128.digest(b"", &mut output);
/// assert_eq!(output[..4], [0x7f, 0x9c, 0x2b, 0xa4]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Xof {
    /// SHAKE128.
    Shake128,
    /// SHAKE256.
    Shake256,
}

impl Xof {
    /// Every extendable-output function.
    pub const ALL: &[Xof] = &[Self::Shake128, Self::Shake256];

    /// OpenSSL's name for it, in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Shake128 => "shake128",
            Self::Shake256 => "shake256",
        }
    }

    /// The bytes that it takes in or gives out at once, which is the sponge's rate.
    pub const fn block_len(self) -> usize {
        sponge::rate(match self {
            Self::Shake128 => 16,
            Self::Shake256 => 32,
        })
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        RANKING.available()
    }

    /// Fills `output` with the start of the output for `data`.
    pub fn digest(self, data: &[u8], output: &mut [u8]) {
        let mut sponge = Sponge::new(self.block_len(), RANKING.best());
        sponge.absorb(data);
        sponge.pad(Suffix::Shake);
        sponge.squeeze(output);
    }
}

/// Takes an [`Xof`]'s message in pieces. With `std` it is also an [`std::io::Write`].
///
/// ```
/// use cyclesmith_crypto::{Xof, XofHasher};
///
/// let mut hasher = XofHasher::new(Xof::Shake256);
/// hasher.update(b"a seed");
/// let mut reader = hasher.finish();
/// let (mut key, mut nonce) = ([0; 32], [0; 12]);
/// reader.read(&mut key);
/// reader.read(&mut nonce);
/// ```
#[derive(Clone)]
pub struct XofHasher {
    xof: Xof,
    sponge: Sponge,
}

impl XofHasher {
    /// Begins a message on the fastest backend of this CPU.
    pub fn new(xof: Xof) -> Self {
        let sponge = Sponge::new(xof.block_len(), RANKING.best());
        Self { xof, sponge }
    }

    /// Begins a message on one of [`Xof::backends`].
    pub fn with_backend(xof: Xof, backend: Backend) -> Result<Self, Error> {
        RANKING.check(backend)?;
        let sponge = Sponge::new(xof.block_len(), backend);
        Ok(Self { xof, sponge })
    }

    /// The algorithm.
    pub fn xof(&self) -> Xof {
        self.xof
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.sponge.backend
    }

    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.sponge.absorb(data);
    }

    /// Ends the message.
    pub fn finish(mut self) -> XofReader {
        self.sponge.pad(Suffix::Shake);
        XofReader(self)
    }
}

/// Gives an [`Xof`]'s output in pieces.
///
/// [`XofHasher`] has an example.
#[derive(Clone)]
pub struct XofReader(XofHasher);

impl XofReader {
    /// Fills `output` with the next bytes.
    pub fn read(&mut self, output: &mut [u8]) {
        self.0.sponge.squeeze(output);
    }
}

impl fmt::Debug for XofHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "XofHasher({:?} on {})", self.xof, self.backend())
    }
}

impl fmt::Debug for XofReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "XofReader({:?} on {})", self.0.xof, self.0.backend())
    }
}

#[cfg(feature = "std")]
impl std::io::Write for XofHasher {
    fn write(&mut self, data: &[u8]) -> std::io::Result<usize> {
        self.update(data);
        Ok(data.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
