//! The steps on whole words, with MULX, ADCX and ADOX. Compilers emit neither ADOX nor two carry chains,
//! and may make a branch of a conditional move, hence `asm!`. No flag outlives a step, so the compiler
//! still allocates the registers.

use core::arch::asm;

use crate::cpu::{Adx, Avx2};
use crate::public_key::field::words::{Arithmetic, choose_alone, clear_word};
use crate::public_key::field::{Modulus, Shape, Words};
use crate::simd::{self, Vector, Ymm, enabled};

/// Calls `$step!` with a name and a number for each word of a slice.
macro_rules! for_length {
    ($len:expr, $step:ident, [$($allowed:tt)+]) => {
        match $len {
            $($allowed => for_length!(@words $step $allowed),)+
            _ => unreachable!("no number has this length"),
        }
    };
    (@words $step:ident 1) => { $step!(a0 b0 0) };
    (@words $step:ident 2) => { $step!(a0 b0 0, a1 b1 1) };
    (@words $step:ident 3) => { $step!(a0 b0 0, a1 b1 1, a2 b2 2) };
    (@words $step:ident 4) => { $step!(a0 b0 0, a1 b1 1, a2 b2 2, a3 b3 3) };
    (@words $step:ident 5) => { $step!(a0 b0 0, a1 b1 1, a2 b2 2, a3 b3 3, a4 b4 4) };
    (@words $step:ident 6) => { $step!(a0 b0 0, a1 b1 1, a2 b2 2, a3 b3 3, a4 b4 4, a5 b5 5) };
}

/// The operand of that name.
macro_rules! at {
    ($name:ident) => {
        concat!("{", stringify!($name), "}")
    };
}

/// One chain of additions or subtractions, and then its carry as a mask.
macro_rules! chain {
    ($first:literal $later:literal, $left:ident, $right:ident, $a0:ident $b0:ident $i0:literal $(, $a:ident $b:ident $i:literal)*) => {{
        let carry;
        // SAFETY: it only changes its operands.
        unsafe {
            asm!(
                concat!($first, " ", at!($a0), ", ", at!($b0)),
                $(concat!($later, " ", at!($a), ", ", at!($b)),)*
                concat!("sbb ", at!($b0), ", ", at!($b0)),
                $a0 = inout(reg) $left[$i0], $b0 = inout(reg) $right[$i0] => carry,
                $($a = inout(reg) $left[$i], $b = in(reg) $right[$i],)*
                options(pure, nomem, nostack),
            );
        }
        carry
    }};
}

impl Arithmetic for Adx {
    const IS_TUNED: bool = true;

    /// The low halves ride the carry flag, and the high halves the overflow flag.
    #[inline(always)]
    fn add_product(self, sum: &mut [u64], words: &[u64], factor: u64) -> u64 {
        let (words, top) = (&words[..sum.len()], &mut 0);
        macro_rules! row {
            ($a0:ident $b0:ident $i0:literal $(, $a:ident $b:ident $i:literal)*) => {
                // SAFETY: the token proves the instructions, and it reads one word for each of `sum`.
                unsafe {
                    asm!(
                        "xor {low:e}, {low:e}",
                        "mulx {high}, {low}, [{words}]",
                        concat!("adcx ", at!($a0), ", {low}"),
                        $(
                            concat!("adox ", at!($a), ", {high}"),
                            concat!("mulx {high}, {low}, [{words} + 8 * ", $i, "]"),
                            concat!("adcx ", at!($a), ", {low}"),
                        )*
                        "mov {low:e}, 0",
                        "adox {high}, {low}",
                        "adcx {high}, {low}",
                        $a0 = inout(reg) sum[$i0], $($a = inout(reg) sum[$i],)*
                        words = in(reg) words.as_ptr(), in("rdx") factor,
                        low = out(reg) _, high = out(reg) *top,
                        options(pure, readonly, nostack),
                    )
                }
            };
        }
        for_length!(sum.len(), row, [1 2 3 4 6]);
        *top
    }

    #[inline(always)]
    fn set_product(self, sum: &mut [u64], words: &[u64], factor: u64) -> u64 {
        let (words, top) = (&words[..sum.len()], &mut 0);
        // Each high half is written to the register of the word above.
        macro_rules! lines {
            ($add:literal $a:ident $i:literal) => { lines!(@one $add $a $i top) };
            ($add:literal $a:ident $i:literal $above:ident $($rest:tt)+) => {
                concat!(lines!(@one $add $a $i $above), lines!("adc" $above $($rest)+))
            };
            (@one $add:literal $a:ident $i:literal $above:ident) => {
                concat!("mulx ", at!($above), ", {low}, [{words} + 8 * ", $i, "]\n", $add, " ", at!($a), ", {low}\n")
            };
        }
        macro_rules! row {
            ($a0:ident $b0:ident $i0:literal $(, $a:ident $b:ident $i:literal)*) => {
                // SAFETY: the token proves the instructions, and it reads one word for each of `sum`.
                unsafe {
                    asm!(
                        "mulx {a1}, {a0}, [{words}]",
                        lines!("add" $($a $i)*),
                        "adc {top}, 0",
                        $a0 = out(reg) sum[$i0], $($a = out(reg) sum[$i],)*
                        words = in(reg) words.as_ptr(), in("rdx") factor,
                        low = out(reg) _, top = out(reg) *top,
                        options(pure, readonly, nostack),
                    )
                }
            };
        }
        for_length!(sum.len(), row, [3 4 5 6]);
        *top
    }

    #[inline(always)]
    fn add(self, sum: &mut [u64], other: &[u64]) -> u64 {
        macro_rules! add {
            ($($words:tt)+) => { chain!("add" "adc", sum, other, $($words)+) };
        }
        for_length!(sum.len(), add, [4 6])
    }

    #[inline(always)]
    fn subtract(self, difference: &mut [u64], other: &[u64]) -> u64 {
        macro_rules! subtract {
            ($($words:tt)+) => { chain!("sub" "sbb", difference, other, $($words)+) };
        }
        for_length!(difference.len(), subtract, [4 6])
    }

    /// The doubling rides the carry flag, and the squares the overflow flag.
    #[inline(always)]
    fn double_and_add_squares(self, sum: &mut [u64], words: &[u64]) {
        macro_rules! squares {
            ($($a:ident $b:ident $i:literal),+; [$($before:literal),*] [$($after:literal),*] $($operands:tt)*) => {
                // SAFETY: the token proves the instructions, and it reads one word for each two of `sum`.
                unsafe {
                    asm!(
                        $($before,)*
                        $(
                            concat!("mov rdx, [{words} + 8 * ", $i, "]"),
                            "mulx rdx, {low}, rdx",
                            concat!("adcx ", at!($a), ", ", at!($a)),
                            concat!("adox ", at!($a), ", {low}"),
                            concat!("adcx ", at!($b), ", ", at!($b)),
                            concat!("adox ", at!($b), ", rdx"),
                        )+
                        $($after,)*
                        $($a = inout(reg) sum[2 * $i], $b = inout(reg) sum[2 * $i + 1],)+
                        words = in(reg) words[..sum.len() / 2].as_ptr(), out("rdx") _,
                        $($operands)*
                        options(pure, readonly, nostack),
                    )
                }
            };
        }
        if words.len() == 4 {
            squares!(a0 b0 0, a1 b1 1, a2 b2 2, a3 b3 3; ["xor {low:e}, {low:e}"] [] low = out(reg) _,);
            return;
        }
        // Six need two steps. The carries between them are counted, and as many flags are set again.
        let mut carries: u64;
        squares!(a0 b0 0, a1 b1 1, a2 b2 2, a3 b3 3; ["xor {low:e}, {low:e}"]
            ["mov {low:e}, 0", "seto {low:l}", "adc {low:e}, 0"] low = out(reg) carries,);
        carries <<= 62;
        squares!(a4 b4 4, a5 b5 5; ["add {low}, {low}"] [] low = inout(reg) carries => _,);
    }

    #[inline(always)]
    fn reduce_once<M: Modulus>(self, words: &mut M::Words, carry: u64) {
        let words = words.as_mut();
        macro_rules! reduce {
            ($a0:ident $b0:ident $i0:literal $(, $a:ident $b:ident $i:literal)*) => {
                // SAFETY: it only changes its operands.
                unsafe {
                    asm!(
                        concat!("add ", at!($b0), ", ", at!($a0)),
                        $(concat!("adc ", at!($b), ", ", at!($a)),)*
                        "sbb {carry}, 0",
                        concat!("cmovz ", at!($b0), ", ", at!($a0)),
                        $(concat!("cmovz ", at!($b), ", ", at!($a)),)*
                        $a0 = in(reg) words[$i0], $b0 = inout(reg) M::NEGATED[$i0] => words[$i0],
                        $($a = in(reg) words[$i], $b = inout(reg) M::NEGATED[$i] => words[$i],)*
                        carry = inout(reg) carry => _,
                        options(pure, nomem, nostack),
                    )
                }
            };
        }
        for_length!(M::Words::LEN, reduce, [4 6]);
    }

    #[inline(always)]
    fn clear_word<M: Modulus>(self, sum: &mut [u64]) -> u64 {
        let top;
        match M::SHAPE {
            // The multiple is the word itself, and the prime's low words add up to 2^96 - 1.
            // SAFETY: the token proves the instructions, and it only changes its operands.
            Shape::P256 => unsafe {
                asm!(
                    "mulx {top}, {low}, [rip + {constants}]",
                    "add {a1}, {low}",
                    "adc {a2}, {top}",
                    "mulx {top}, {low}, [rip + {constants} + 8]",
                    "adc {a3}, {low}",
                    "adc {top}, 0",
                    in("rdx") sum[0], a1 = inout(reg) sum[1], a2 = inout(reg) sum[2], a3 = inout(reg) sum[3],
                    constants = sym CONSTANTS, low = out(reg) _, top = out(reg) top,
                    options(pure, nomem, nostack),
                );
            },
            // The prime is 2^384 less three words. Their product with the multiple is taken off.
            // SAFETY: the token proves the instructions, and it only changes its operands.
            Shape::P384 => unsafe {
                asm!(
                    "mulx {c1}, {c1}, [rip + {constants} + 8]",
                    "mulx {c2}, {c3}, [rip + {constants} + 16]",
                    "add {c1}, {c3}",
                    "mov {c3:e}, 0",
                    "adc {c2}, rdx",
                    "setc {c3:l}",
                    "sub {a1}, {c1}",
                    "sbb {a2}, {c2}",
                    "sbb {a3}, {c3}",
                    "sbb {a4}, 0",
                    "sbb {a5}, 0",
                    "sbb rdx, 0",
                    inout("rdx") sum[0].wrapping_add(sum[0] << 32) => top,
                    a1 = inout(reg) sum[1], a2 = inout(reg) sum[2], a3 = inout(reg) sum[3],
                    a4 = inout(reg) sum[4], a5 = inout(reg) sum[5],
                    constants = sym CONSTANTS, c1 = out(reg) _, c2 = out(reg) _, c3 = out(reg) _,
                    options(pure, nomem, nostack),
                );
            },
            _ => top = clear_word::<M>(self, sum),
        }
        top
    }

    #[inline(always)]
    fn choose<const C: usize>(
        self,
        entries: &[u64],
        magnitude: u64,
        words: usize,
        chosen: &mut [u64],
    ) {
        match (Avx2::get(), C * words) {
            (Some(cpu), 8) => enabled!(
                Ymm,
                cpu,
                choose_alone::<Ymm>(cpu, entries, magnitude, 8, chosen)
            ),
            (Some(cpu), 12) => enabled!(
                Ymm,
                cpu,
                choose_alone::<Ymm>(cpu, entries, magnitude, 12, chosen)
            ),
            (_, len) => choose_alone::<simd::Portable>((), entries, magnitude, len, chosen),
        }
    }
}

static CONSTANTS: [u64; 3] = [1 << 32, 0xffff_ffff_0000_0001, 0xffff_ffff];
