//! One vocabulary of vector instructions, so that a kernel is written once for every width.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use self::portable::Portable;
#[cfg(target_arch = "x86_64")]
pub(crate) use self::x86::{Wide, Ymm, Zmm};

/// An integer that vectors are loaded from and stored to. Every bit pattern is one.
pub(crate) trait Plain: Copy + Default + 'static {
    fn from_le(bytes: &[u8]) -> Self;
    fn to_le(self, bytes: &mut [u8]);
}

macro_rules! plain {
    ($($integer:ty)+) => {$(
        impl Plain for $integer {
            #[inline(always)]
            fn from_le(bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("it is given a whole lane"))
            }

            #[inline(always)]
            fn to_le(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
        }
    )+};
}
plain!(u8 i16 u16 i32 u32 u64);

/// Keeps a table from straddling cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Aligned<T>(pub(crate) T);

/// A value can only be made from a CPU token, which is why the operations are safe. Those with a
/// `BITS` work on lanes of that size. A *part* is 128 bits. None but [`Vector::keep_below`] takes a
/// time that depends on the lanes' values.
pub(crate) trait Vector: Copy {
    type Cpu: Copy;
    const PARTS: usize = size_of::<Self>() / 16;
    /// Whether there are 32 registers, and any logic on three is one instruction.
    const ROOMY: bool = false;

    /// Runs `kernel` with the instructions enabled. It and all that it calls must be inlined.
    fn enable<R>(cpu: Self::Cpu, kernel: impl FnOnce() -> R) -> R;

    fn splat<const BITS: u32>(cpu: Self::Cpu, lane: u64) -> Self;
    /// Reads the start of `from`.
    fn load<T: Plain>(cpu: Self::Cpu, from: &[T]) -> Self;
    /// Writes the start of `to`.
    fn store<T: Plain>(self, to: &mut [T]);
    /// `lanes` over and over. Their count is a power of two.
    fn repeat(cpu: Self::Cpu, lanes: &[u32]) -> Self;
    /// Reads each part from the start of its own slice.
    fn join<'a, T: Plain>(cpu: Self::Cpu, part: impl Fn(usize) -> &'a [T]) -> Self;
    fn store_part<T: Plain>(self, index: usize, to: &mut [T]);

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`.
    fn and_not(self, other: Self) -> Self;

    /// All ones in each 32-bit lane that is zero.
    fn is_zero(self) -> Self;

    fn add<const BITS: u32>(self, other: Self) -> Self;
    fn sub<const BITS: u32>(self, other: Self) -> Self;
    /// Unsigned, for 16 or 32 bits.
    fn min<const BITS: u32>(self, other: Self) -> Self;
    fn shift_left<const BITS: u32>(self, bits: u32) -> Self;
    fn shift_right<const BITS: u32>(self, bits: u32) -> Self;
    /// For 16 or 32 bits.
    fn shift_right_signed<const BITS: u32>(self, bits: u32) -> Self;
    /// Each 32-bit lane by its own count.
    fn shift_each_right(self, bits: Self) -> Self;

    /// The low half of the product, for 16 or 32 bits, or for 64 with AVX-512.
    fn multiply<const BITS: u32>(self, other: Self) -> Self;
    /// The high half of the product of signed 16-bit lanes.
    fn multiply_high(self, other: Self) -> Self;
    fn multiply_high_unsigned(self, other: Self) -> Self;
    /// The product of signed 16-bit lanes over `2^15`, rounded.
    fn multiply_rounded(self, other: Self) -> Self;
    /// In each 32 bits, the sum of the two products of signed 16-bit lanes.
    fn dot(self, other: Self) -> Self;
    /// In each 64 bits, the product of the signed low halves.
    fn multiply_even(self, other: Self) -> Self;

    /// The even lanes of `self` and the odd lanes of `other`, for 16 or 32 bits.
    fn blend<const BITS: u32>(self, other: Self) -> Self;
    /// The lanes of the low halves of each part in turn, and then those of the high halves, for 32 or
    /// 64 bits.
    fn interleave<const BITS: u32>(self, other: Self) -> [Self; 2];
    /// The 32-bit lanes of the two in turn, across all parts.
    fn zip(self, other: Self) -> [Self; 2];
    /// Undoes [`Vector::zip`].
    fn unzip(self, other: Self) -> [Self; 2];
    /// Puts the bytes of each part in the order that the same part of `order` gives.
    fn shuffle(self, order: Self) -> Self;

    /// Writes the lanes that are under `bound` to the start of `to`, and counts them. Lanes are 16 or 32
    /// bits as `T` is, and not negative. It needs room for all lanes, and reveals which were kept.
    fn keep_below<T: Plain>(self, bound: Self, to: &mut [T]) -> usize;

    /// Makes the compiler finish the value here, and forget what it knew of it.
    fn pin(self) -> Self;

    #[inline(always)]
    fn xor_both(self, a: Self, b: Self) -> Self {
        self.xor(a.xor(b))
    }

    /// `self ^ (!a & b)`.
    #[inline(always)]
    fn xor_and_not(self, a: Self, b: Self) -> Self {
        self.xor(a.and_not(b))
    }

    #[inline(always)]
    fn rotate_left<const BITS: u32>(self, bits: u32) -> Self {
        (self.shift_left::<BITS>(bits)).or(self.shift_right::<BITS>(BITS - bits))
    }
}

/// Runs `$body` with the instructions of `$vector` enabled.
macro_rules! enabled {
    ($vector:ty, $cpu:expr, $body:expr) => {
        <$vector>::enable(
            $cpu,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use enabled;

/// Lets a closure that is given a name be marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn named<F>(closure: F) -> F {
    closure
}

/// An array from a closure that is always inlined, as code in [`Vector::enable`] must be.
/// [`core::array::from_fn`] makes no such promise.
macro_rules! each {
    ($len:expr, |$index:ident| $value:expr) => {{
        let $index = 0;
        let mut array = [$value; $len];
        #[allow(clippy::needless_range_loop)]
        for $index in 1..$len {
            array[$index] = $value;
        }
        array
    }};
}
pub(crate) use each;
