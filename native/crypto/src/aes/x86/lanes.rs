//! A vector of AES blocks, so that each kernel is written once for every width.

use core::ops::BitXor;
use core::panic::RefUnwindSafe;

use super::aesni::Xmm;
use super::cbc_lanes;
use super::rounds::RoundKeys;
use crate::BlockCipher;
use crate::batch::CbcJob;
use crate::{cpu, partial};

/// One or more blocks side by side; every operation acts on each block alone. A value can only be
/// made from a CPU token, which is why the operations are safe.
pub(crate) trait Lanes: Copy + BitXor<Output = Self> {
    type Cpu: Copy;
    /// The next narrower vector, for the end of a buffer. The narrowest names itself.
    type Half: Lanes;
    /// Room for [`DEPTH`](super::parallel::DEPTH) vectors.
    type Batch: AsRef<[[u8; 16]]> + AsMut<[[u8; 16]]> + Send + Sync + RefUnwindSafe;
    const EMPTY_BATCH: Self::Batch;
    const BLOCKS: usize;
    const BYTES: usize = 16 * Self::BLOCKS;

    /// Whether there are 32 registers, and an XOR of three.
    const ROOMY: bool = false;

    fn narrow(cpu: Self::Cpu) -> cpu::Aesni;

    fn halve(cpu: Self::Cpu) -> <Self::Half as Lanes>::Cpu;

    /// `block` in every lane.
    fn splat(cpu: Self::Cpu, block: Xmm) -> Self;

    /// `first` in the first lane, and as many of `rest`'s lanes as fit after it.
    fn after(first: Xmm, rest: Self) -> Self;

    /// The blocks that lie one before those of vector `index`, which is not the first, in `bytes`.
    #[inline(always)]
    fn read_preceding(cpu: Self::Cpu, bytes: &[u8], index: usize) -> Self {
        Self::read(cpu, &bytes[index * Self::BYTES - 16..])
    }

    /// Lane `i` holds the little-endian number `first + i * step`.
    fn series(cpu: Self::Cpu, first: u128, step: u128) -> Self;

    /// Reads the first [`Lanes::BYTES`] of `bytes`.
    fn read(cpu: Self::Cpu, bytes: &[u8]) -> Self;

    /// Writes the first [`Lanes::BYTES`] of `bytes`.
    fn write(self, bytes: &mut [u8]);

    /// Reads `bytes`, of which there are from one to [`Lanes::BYTES`], and then zeros.
    #[inline(always)]
    fn read_part(cpu: Self::Cpu, bytes: &[u8]) -> Self {
        Self::from_blocks(
            cpu,
            #[inline(always)]
            |lane| match bytes.get(16 * lane..).unwrap_or_default() {
                rest if rest.len() >= 16 => Xmm::read(Self::narrow(cpu), rest),
                rest => Xmm::new(Self::narrow(cpu), partial::read(rest)),
            },
        )
    }

    /// Fills `bytes`, of which there are from one to [`Lanes::BYTES`].
    #[inline(always)]
    fn write_part(self, bytes: &mut [u8]) {
        for lane in 0..Self::BLOCKS {
            match bytes.get_mut(16 * lane..).unwrap_or_default() {
                rest if rest.len() >= 16 => self.block(lane).write(rest),
                rest => partial::write(u128::from_le_bytes(self.block(lane).to_bytes()), rest),
            }
        }
    }

    fn first(self) -> Xmm;

    /// The block in each lane comes from `block(lane)`.
    fn from_blocks(cpu: Self::Cpu, block: impl Fn(usize) -> Xmm) -> Self;

    fn block(self, lane: usize) -> Xmm;

    /// The XOR of all lanes.
    fn fold(self) -> Xmm;

    fn encrypt_round(self, key: Self) -> Self;
    fn encrypt_last_round(self, key: Self) -> Self;
    fn decrypt_round(self, key: Self) -> Self;
    fn decrypt_last_round(self, key: Self) -> Self;

    /// The carry-less product of one 64-bit half of each: bit 0 of `HALVES` picks ours, bit 4 the
    /// other's.
    fn clmul<const HALVES: i32>(self, other: Self) -> Self;

    fn add_32(self, other: Self) -> Self;
    fn reverse_bytes(self) -> Self;
    fn swap_halves(self) -> Self;
    fn shift_bytes_up<const BYTES: i32>(self) -> Self;
    fn shift_bytes_down<const BYTES: i32>(self) -> Self;

    /// Shifts each 64-bit half up: by `bits` in the first lane, and by one more in each later one.
    fn shift_halves_up(self, bits: usize) -> Self;

    /// The bits that [`Lanes::shift_halves_up`] loses.
    fn spill_halves(self, bits: usize) -> Self;

    /// See [`crate::barrier::pin`].
    fn pin(self) -> Self;
}

/// A token whose instructions a kernel can be compiled for.
pub(crate) trait Tier: Copy + Send + Sync + RefUnwindSafe + 'static {
    type Vector: Lanes;

    fn cpu(self) -> <Self::Vector as Lanes>::Cpu;

    /// Runs `kernel` with the tier's instructions enabled. Only what is inlined gains from them,
    /// so the closure and all that it calls must be `#[inline(always)]`.
    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.enable_on(
            (),
            #[inline(always)]
            |()| kernel(),
        )
    }

    /// As [`Tier::enable`]. A buffer goes in as `data` and not as a capture: the copy into a closure
    /// uses wide loads, which stall on the caller's narrow stores.
    fn enable_on<D, R>(self, data: D, kernel: impl FnOnce(D) -> R) -> R;

    /// Call it inside [`Tier::enable`].
    #[inline(always)]
    fn encrypt_cbc_batch(
        self,
        jobs: &mut [&mut CbcJob<'_>],
        keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
    ) {
        cbc_lanes::encrypt::<Self::Vector>(self.cpu(), jobs, keys_of);
    }

    #[inline(always)]
    fn aesni(self) -> cpu::Aesni {
        Self::Vector::narrow(self.cpu())
    }
}

/// Defines [`Tier::enable_on`] for a list of target features.
macro_rules! enable {
    ($features:literal) => {
        #[inline(always)]
        fn enable_on<D, R>(self, data: D, kernel: impl FnOnce(D) -> R) -> R {
            #[target_feature(enable = $features)]
            fn enabled<D, R>(data: D, kernel: impl FnOnce(D) -> R) -> R {
                kernel(data)
            }
            // SAFETY: `self` is the token of these features.
            unsafe { enabled(data, kernel) }
        }
    };
}
pub(super) use enable;

/// Defines methods of a vector type that are each one expression of intrinsics.
macro_rules! instructions {
    ($(fn $name:ident $(<const $constant:ident>)? ($($argument:tt)*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $(<const $constant: i32>)? ($($argument)*) -> Self {
            // SAFETY: a vector or a token exists only on a CPU that has these instructions.
            Self(unsafe { $body })
        }
    )*};
}
pub(super) use instructions;
