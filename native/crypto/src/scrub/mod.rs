//! Clearing what a call leaves on the stack and in the registers.
//!
//! No Rust code can name the slots that the compiler spills to, so the work runs in a call of its
//! own, and a stated depth of stack under the caller is zeroed afterwards. `cyclesmith-leakage
//! leftovers` fails where a depth is too small.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use self::x86::Scrubber;
use crate::{Backend, Hash};

/// Bytes of stack. Each is what an optimised build uses and a margin for other compilers, and no
/// more, since the zeroing takes time and a caller's stack may be small.
#[derive(Clone, Copy)]
pub(crate) struct Depth(usize);

impl Depth {
    /// Our AES and GHASH schedules, which are made in registers and stored where they stay.
    pub(crate) const AES_KEY: Self = Self(256);
    /// For keys that are only copied.
    pub(crate) const SHORT_KEY: Self = Self(512);
    /// The portable backends make their schedules on the stack, and move them.
    pub(crate) const PORTABLE_AES_KEY: Self = Self(12 << 10);
    /// For code that only compares or moves keys, around calls that do their own clearing.
    pub(crate) const MOVES: Self = Self(2560);
    /// The states and one-time keys of a batch of ChaCha20-Poly1305.
    #[cfg(target_arch = "x86_64")]
    pub(crate) const PACKETS: Self = Self(10 << 10);
    #[cfg(feature = "legacy")]
    pub(crate) const LEGACY_KEY: Self = Self(2 << 10);
    /// A hash's lanes, each with its last blocks.
    pub(crate) const HASH_LANES: Self = Self(20 << 10);
    pub(crate) const PRIVATE_KEY: Self = Self(12 << 10);
    /// A number in eight lanes takes 320 or 512 bytes.
    pub(crate) const P256_IN_LANES: Self = Self(24 << 10);
    pub(crate) const P384_IN_LANES: Self = Self(40 << 10);

    /// For a caller whose own frames take `own` bytes, over a compression kernel of `backend`.
    #[inline(always)]
    pub(crate) const fn hashing(hash: Hash, backend: Backend, own: usize) -> Self {
        Self(match (hash, backend) {
            // These keep the message schedule in registers.
            (_, Backend::Shani) | (Hash::Md5, Backend::Scalar) => own + 384,
            _ => own + (3 << 10),
        })
    }
}

/// Runs `work`, and then zeroes `depth` of stack and, on x86-64, every register that a call may
/// change. The result goes straight to the caller's place for it.
#[inline(always)]
pub(crate) fn scrubbed<R>(depth: Depth, work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    let _afterwards = Scrubber::new(depth);
    apart(work)
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
struct Scrubber(Depth);

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
impl Scrubber {
    fn new(depth: Depth) -> Self {
        Self(depth)
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
impl Drop for Scrubber {
    #[inline(always)]
    fn drop(&mut self) {
        match self.0.0 {
            ..=4096 => zeroize::zeroize_stack::<4096>(),
            _ => zeroize::zeroize_stack::<{ Depth::PRIVATE_KEY.0 }>(),
        }
    }
}
