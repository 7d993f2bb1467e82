//! A digest or a MAC.

use core::fmt;
use core::ops::Deref;

use crate::verdict::are_equal;
use crate::wipe::wipe;

/// A digest or a MAC. It dereferences to its bytes, displays as hex and compares in constant time.
///
/// ```
/// let digest = cyclesmith_crypto::Hash::Sha256.digest(b"abc");
/// assert_eq!((digest.len(), digest[0]), (32, 0xba));
/// assert!(digest.to_string().starts_with("ba7816bf"));
/// ```
#[derive(Clone, Copy)]
pub struct HashOutput {
    pub(super) bytes: [u8; 64],
    pub(super) len: u8,
}

impl HashOutput {
    #[inline]
    pub(crate) fn wipe(&mut self) {
        wipe(&mut self.bytes);
    }

    pub(crate) fn repeating(byte: u8, len: usize) -> Self {
        Self {
            bytes: [byte; 64],
            len: len as u8,
        }
    }

    pub(crate) const EMPTY: Self = Self {
        bytes: [0; 64],
        len: 0,
    };
}

impl zeroize::Zeroize for HashOutput {
    #[inline]
    fn zeroize(&mut self) {
        self.wipe();
    }
}

impl Deref for HashOutput {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

impl AsRef<[u8]> for HashOutput {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for HashOutput {
    fn eq(&self, other: &Self) -> bool {
        are_equal(self, other)
    }
}

impl Eq for HashOutput {}

impl fmt::Display for HashOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for HashOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
