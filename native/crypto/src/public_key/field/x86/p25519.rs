//! Lanes modulo `2^255 - 19`. A product's limbs are under `2^59`, and a multiple of the prime with limbs
//! of `2^62` or more is added before the carries, so that no limb is negative.

use super::lanes::Radix;
use super::montgomery::{products, squares};
use crate::barrier::flush;
use crate::cpu::{Avx2, Avx512, Ifma};
use crate::public_key::curve25519::Prime;
use crate::simd::{Vector, Wide, Ymm, Zmm, each};

#[inline(always)]
fn times_19<V: Vector>(limb: V) -> V {
    let three = limb.add::<64>(limb).pin().add::<64>(limb);
    limb.shift_left::<64>(4).pin().add::<64>(three)
}

/// Five limbs of 51 bits, which leaves the multiplier a bit for a carry that is not passed on.
#[derive(Clone, Copy)]
pub(crate) struct Radix51;

impl Radix51 {
    /// A high half starts at bit 52, which is twice the next limb's first.
    #[inline(always)]
    fn fold(low: &[Zmm; 16], high: &[Zmm; 16]) -> [Zmm; 5] {
        let columns = each!(10, |k| low[k].add::<64>(high[k].add::<64>(high[k])));
        each!(5, |k| columns[k].add::<64>(times_19(columns[k + 5])))
    }
}

impl Radix<5> for Radix51 {
    type Modulus = Prime;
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
        51 * limb
    }

    #[inline(always)]
    fn mul(cpu: Ifma, a: &[Zmm; 5], b: &[Zmm; 5]) -> [Zmm; 5] {
        let [low, high] = products(cpu, a, b);
        Self::fold(&low, &high)
    }

    #[inline(always)]
    fn square(cpu: Ifma, a: &[Zmm; 5]) -> [Zmm; 5] {
        let [low, high] = squares(cpu, a);
        Self::fold(&low, &high)
    }

    #[inline(always)]
    fn mul_small(cpu: Ifma, a: &[Zmm; 5], factors: Zmm) -> [Zmm; 5] {
        let zero = Self::splat(cpu, 0);
        each!(5, |k| {
            let low = zero.add_low_product(cpu, a[k], factors);
            let high = zero.add_high_product(cpu, a[(k + 4) % 5], factors);
            if k == 0 {
                low.add_low_product(cpu, high, Self::splat(cpu, 38))
            } else {
                low.add::<64>(high).add::<64>(high)
            }
        })
    }

    #[inline(always)]
    fn carry(cpu: Ifma, limbs: [Zmm; 5]) -> [Zmm; 5] {
        const LOW: u64 = (1 << 51) - 1;
        let limbs = each!(5, |k| limbs[k].add::<64>(Self::splat(
            cpu,
            (if k == 0 { LOW - 18 } else { LOW }) << 11
        )));
        each!(5, |k| {
            let kept = limbs[k].and(Self::splat(cpu, LOW));
            let carry = limbs[(k + 4) % 5].shift_right::<64>(51);
            if k == 0 {
                kept.add_low_product(cpu, carry, Self::splat(cpu, 19))
            } else {
                kept.add::<64>(carry)
            }
        })
    }
}

/// Ten limbs of 26 and 25 bits in turn. The product of two odd limbs counts double.
#[derive(Clone, Copy)]
pub(crate) struct Radix25;

impl Radix<10> for Radix25 {
    type Modulus = Prime;
    type Cpu = Avx2;
    type Vector = Ymm;
    const IS_PAIRED: bool = true;

    #[inline(always)]
    fn narrow(cpu: Avx2) -> Avx2 {
        cpu
    }

    #[inline(always)]
    fn enable<R>(cpu: Avx2, kernel: impl FnOnce() -> R) -> R {
        Ymm::enable(cpu, kernel)
    }

    #[inline(always)]
    fn place(limb: usize) -> usize {
        (51 * limb).div_ceil(2)
    }

    /// The sums stay in registers, and one factor is read from memory.
    #[inline(always)]
    fn mul(cpu: Avx2, a: &[Ymm; 10], b: &[Ymm; 10]) -> [Ymm; 10] {
        let nineteen = Self::splat(cpu, 19).pin();
        let mut factors = [each!(10, |k| b[k].multiply_even_unsigned(nineteen)), *b];
        let (mut a, mut sums) = (*a, [Self::splat(cpu, 0); 10]);
        flush(&mut a);
        crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
            flush(&mut factors);
            let doubled = a[I].add::<64>(a[I]);
            for (k, sum) in sums.iter_mut().enumerate() {
                let limb = if I % 2 == 1 && k % 2 == 0 { doubled } else { a[I] };
                let product = limb.multiply_even_unsigned(factors.as_flattened()[10 + k - I]);
                *sum = sum.add::<64>(product).pin();
            }
        });
        sums
    }

    #[inline(always)]
    fn square(cpu: Avx2, a: &[Ymm; 10]) -> [Ymm; 10] {
        let nineteen = Self::splat(cpu, 19).pin();
        let mut factors = [
            each!(10, |k| if k < 5 {
                a[k]
            } else {
                a[k].multiply_even_unsigned(nineteen)
            }),
            *a,
        ];
        let mut sums = [Self::splat(cpu, 0); 10];
        crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
            flush(&mut factors);
            for j in I..10 {
                let limb = factors[1][I].shift_left::<64>(u32::from(j != I) + (I & j & 1) as u32);
                let product = limb.multiply_even_unsigned(factors[usize::from(I + j < 10)][j]);
                sums[(I + j) % 10] = sums[(I + j) % 10].add::<64>(product).pin();
            }
        });
        sums
    }

    #[inline(always)]
    fn mul_small(_: Avx2, a: &[Ymm; 10], factors: Ymm) -> [Ymm; 10] {
        let factors = factors.pin();
        each!(10, |k| a[k].multiply_even_unsigned(factors))
    }

    #[inline(always)]
    fn carry(cpu: Avx2, limbs: [Ymm; 10]) -> [Ymm; 10] {
        const fn low(limb: usize) -> u64 {
            (1 << (26 - limb % 2)) - 1
        }
        let mut limbs = each!(10, |k| limbs[k].add::<64>(Self::splat(
            cpu,
            (if k == 0 { low(0) - 18 } else { low(k) }) << 37
        )));
        // Two chains, side by side.
        crate::unroll!(FROM in [0, 5, 1, 6, 2, 7, 3, 8, 4, 9, 5, 0] {
            let carry = limbs[FROM].shift_right::<64>(26 - FROM as u32 % 2);
            let to = (FROM + 1) % 10;
            limbs[FROM] = limbs[FROM].and(Self::splat(cpu, low(FROM)));
            limbs[to] = limbs[to].add::<64>(if to == 0 { times_19(carry) } else { carry });
        });
        each!(10, |k| limbs[k].pin())
    }
}
