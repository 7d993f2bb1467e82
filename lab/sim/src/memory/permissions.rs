//! The bits that memory keeps for each granule.

/// What a program may do with a stretch of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions(pub(super) u8);

pub(crate) const READ: u8 = 1;
pub(super) const WRITE: u8 = 2;
pub(super) const EXECUTE: u8 = 4;
/// Comes with `WRITE`, except while a hart has reserved a line of the granule or a device watches
/// it. A store tests only this bit, so it costs nothing to look for those where there are none.
pub(crate) const UNRESERVED: u8 = 8;

impl Permissions {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const CONSTANT: Self = Self(READ);
    pub const DATA: Self = Self(READ | WRITE | UNRESERVED);
    pub const CODE: Self = Self(READ | EXECUTE);

    pub(crate) fn is_writable(self) -> bool {
        self.0 & WRITE != 0
    }

    /// From the bits that `mmap` takes. Whatever may be used may be read.
    pub(crate) fn from_protection(bits: u64) -> Self {
        match bits as u8 & (READ | WRITE | EXECUTE) {
            0 => Self::NONE,
            some if some & WRITE != 0 => Self(some) | Self::DATA,
            some => Self(some | READ),
        }
    }
}

impl std::ops::BitOr for Permissions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
