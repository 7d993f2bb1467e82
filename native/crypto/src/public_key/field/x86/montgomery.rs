//! Lanes modulo a NIST prime, in Montgomery's form with limbs of 52 bits. A tight number is under a little
//! more than twice the prime.

use core::marker::PhantomData;

use super::lanes::{Lanes, Radix};
use crate::cpu::{Avx512, Ifma};
use crate::public_key::field::{Field, Halving, Modulus, Number, Portable, Shape, Words};
use crate::simd::{Vector, Zmm, each};

const LOW: u64 = (1 << 52) - 1;

/// The sums of the low halves in each column of a product, and of the high halves that belong there.
#[inline(always)]
pub(super) fn products<const L: usize>(cpu: Ifma, a: &[Zmm; L], b: &[Zmm; L]) -> [[Zmm; 16]; 2] {
    let [mut low, mut high] = [[Zmm::splat::<64>(cpu.narrow(), 0); 16]; 2];
    crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7] {
        for j in 0..if I < L { L } else { 0 } {
            low[I + j] = low[I + j].add_low_product(cpu, a[I % L], b[j]);
            high[I + j + 1] = high[I + j + 1].add_high_product(cpu, a[I % L], b[j]);
        }
    });
    [low, high]
}

/// As [`products`] of `a` and itself.
#[inline(always)]
pub(super) fn squares<const L: usize>(cpu: Ifma, a: &[Zmm; L]) -> [[Zmm; 16]; 2] {
    let [mut low, mut high] = [[Zmm::splat::<64>(cpu.narrow(), 0); 16]; 2];
    crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6] {
        for j in I + 1..L {
            low[I + j] = low[I + j].add_low_product(cpu, a[I % L], a[j]);
            high[I + j + 1] = high[I + j + 1].add_high_product(cpu, a[I % L], a[j]);
        }
    });
    for (index, &limb) in a.iter().enumerate() {
        let (even, odd) = (2 * index, 2 * index + 1);
        low[even] = low[even]
            .add::<64>(low[even])
            .add_low_product(cpu, limb, limb);
        high[odd] = high[odd]
            .add::<64>(high[odd])
            .add_high_product(cpu, limb, limb);
        (low[odd], high[even]) = (
            low[odd].add::<64>(low[odd]),
            high[even].add::<64>(high[even]),
        );
    }
    [low, high]
}

#[derive(Clone, Copy)]
pub(crate) struct Radix52<M>(PhantomData<M>);

impl<M: Modulus> Radix52<M> {
    const PRIME: [u64; 8] = {
        let (mut limbs, mut limb) = ([0; 8], 0);
        while limb < 8 {
            let (word, shift) = (52 * limb / 64, 52 * limb % 64);
            limbs[limb] = ((M::PADDED[word] as u128 | (M::PADDED[word + 1] as u128) << 64) >> shift)
                as u64
                & LOW;
            limb += 1;
        }
        limbs
    };

    /// The powers of two that the prime falls short of its words by, and whether each is added.
    const SHORTFALL: [(usize, bool); 4] = match M::SHAPE {
        Shape::P256 => [(224, true), (192, false), (96, false), (0, true)],
        Shape::P384 => [(128, true), (96, true), (32, false), (0, true)],
        _ => panic!("it is no NIST prime"),
    };

    #[inline(always)]
    fn reduce<const L: usize>(cpu: Ifma, [low, high]: [[Zmm; 16]; 2]) -> [Zmm; L] {
        let mut columns = each!(16, |k| low[k].add::<64>(high[k]));
        crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7] {
            if I < L {
                Self::clear_column::<L>(cpu, &mut columns[I..=I + L]);
            }
        });
        each!(L, |k| columns[L + k])
    }

    /// Adds the multiple of the prime that clears the first column, and carries that column to the next.
    #[inline(always)]
    fn clear_column<const L: usize>(cpu: Ifma, columns: &mut [Zmm]) {
        let splat = |word| Zmm::splat::<64>(cpu.narrow(), word);
        let first = columns[0];
        if M::SHAPE == Shape::P256 {
            // The multiple is the column itself, and the prime plus one has only these limbs.
            for (limb, factor) in [(1, 1 << 44), (3, Self::PRIME[3]), (4, Self::PRIME[4])] {
                columns[limb] = columns[limb].add_low_product(cpu, first, splat(factor));
                columns[limb + 1] = columns[limb + 1].add_high_product(cpu, first, splat(factor));
            }
            columns[1] = columns[1].add::<64>(first.shift_right::<64>(52));
            return;
        }
        // The prime is 2^384 less three limbs, whose product with the multiple is taken off.
        let multiple = first.add_low_product(cpu, first, splat(1 << 32));
        let mut less = [splat(0); 4];
        for limb in 0..3 {
            let factor = splat(LOW - Self::PRIME[limb] + u64::from(limb == 0));
            less[limb] = less[limb].add_low_product(cpu, multiple, factor);
            less[limb + 1] = splat(0).add_high_product(cpu, multiple, factor);
        }
        for limb in 1..4 {
            columns[limb] = columns[limb].sub::<64>(less[limb]);
        }
        // What the first column loses is just its low bits.
        columns[1] = columns[1].add::<64>(first.shift_wide_right_signed(52));
        let top = splat(Self::PRIME[L - 1] + 1);
        columns[L - 1] = columns[L - 1].add_low_product(cpu, multiple, top);
        columns[L] = columns[L].add_high_product(cpu, multiple, top);
    }
}

impl<M: Modulus, const L: usize> Radix<L> for Radix52<M> {
    type Modulus = M;
    type Cpu = Ifma;
    type Vector = Zmm;

    #[inline(always)]
    fn narrow(cpu: Ifma) -> Avx512 {
        cpu.narrow()
    }

    #[inline(always)]
    fn enable<R>(cpu: Ifma, kernel: impl FnOnce() -> R) -> R {
        Zmm::enable_ifma(cpu, kernel)
    }

    #[inline(always)]
    fn place(limb: usize) -> usize {
        52 * limb
    }

    #[inline(always)]
    fn mul(cpu: Ifma, a: &[Zmm; L], b: &[Zmm; L]) -> [Zmm; L] {
        Self::reduce(cpu, products(cpu, a, b))
    }

    #[inline(always)]
    fn square(cpu: Ifma, a: &[Zmm; L]) -> [Zmm; L] {
        Self::reduce(cpu, squares(cpu, a))
    }

    fn mul_small(_: Ifma, _: &[Zmm; L], _: Zmm) -> [Zmm; L] {
        unreachable!("no formula of these curves has a small constant")
    }

    /// First it takes off one prime fewer than the top limb shows, which leaves the number positive.
    #[inline(always)]
    fn carry(cpu: Ifma, mut limbs: [Zmm; L]) -> [Zmm; L] {
        let top_bits = (8 * M::BYTES - 52 * (L - 1)) as u32;
        let one = Zmm::splat::<64>(cpu.narrow(), 1);
        let excess = limbs[L - 1]
            .shift_wide_right_signed(top_bits)
            .sub::<64>(one);
        limbs[L - 1] = limbs[L - 1].sub::<64>(excess.shift_left::<64>(top_bits));
        for (bit, is_added) in Self::SHORTFALL {
            let limb = &mut limbs[bit / 52];
            let term = excess.shift_left::<64>(bit as u32 % 52);
            *limb = if is_added {
                limb.add::<64>(term)
            } else {
                limb.sub::<64>(term)
            };
        }
        for k in 1..L {
            limbs[k] = limbs[k].add::<64>(limbs[k - 1].shift_wide_right_signed(52));
            limbs[k - 1] = limbs[k - 1].and(Zmm::splat::<64>(cpu.narrow(), LOW));
        }
        limbs
    }

    fn scaled(number: Number<M>) -> Number<M> {
        number * Number::small(1 << (52 * L - 8 * M::BYTES))
    }

    fn unscaled(number: Number<M>) -> Number<M> {
        let mut inverse = [0; 6];
        inverse[M::Words::LEN - 1] = 1 << (64 + 8 * M::BYTES - 52 * L);
        number * Number::load(Portable, &inverse)
    }
}

impl<M: Modulus, const L: usize> Halving for Lanes<Radix52<M>, L> {
    #[inline(always)]
    fn half(loose: Self) -> Self {
        let splat = |word| Zmm::splat::<64>(loose.1.narrow(), word);
        let is_odd = splat(0).sub::<64>(loose.0[0].and(splat(1)));
        let even = each!(L, |k| loose.0[k]
            .add::<64>(is_odd.and(splat(Radix52::<M>::PRIME[k]))));
        loose.with(each!(L, |k| match even.get(k + 1) {
            Some(above) => even[k]
                .shift_wide_right_signed(1)
                .add::<64>(above.and(splat(1)).shift_left::<64>(51)),
            None => even[k].shift_wide_right_signed(1),
        }))
    }
}
