//! One exponentiation, or RSA's two, with 52-bit digits across the lanes of AVX-512.
//!
//! Each step adds one digit's products to the whole sum, and moves the sum down a digit. The
//! multiple of the modulus that clears the lowest digit is a serial chain, so it is worked out on
//! the side, in every lane at once, and never waits for a shuffle of the step before.

use alloc::vec::Vec;
use core::arch::x86_64::{
    __m512i as Vector, _mm512_add_epi64 as add, _mm512_and_si512 as and,
    _mm512_madd52hi_epu64 as add_high, _mm512_madd52lo_epu64 as add_low, *,
};
use core::array::from_fn;

use super::digits::{Digits, Layout, vectors, vectors_mut};
use crate::barrier::pin_wide;
use crate::cpu::Ifma;
use crate::public_key::integer::windows::{Montgomery, Residues};
use crate::public_key::integer::{Limbs, Modulus, Power};

pub(super) const BITS: usize = 52;
pub(super) const ZERO: Vector = vector([0; 8]);
pub(super) const MASK: Vector = vector([(1 << BITS) - 1; 8]);

/// The sizes, in vectors, that the kernel is compiled for.
const SIZES: [usize; 5] = [3, 5, 8, 10, 16];

/// Below this the chain of multiples makes `adx` as fast.
const FEWEST_BITS: usize = 600;

/// The results of two powers, unless they are too long to gain from sharing vectors.
pub(crate) fn pair(cpu: Ifma, powers: &[Power<'_>]) -> Option<Vec<Limbs>> {
    let moduli = [powers[0].modulus, powers[1].modulus];
    let ring = Ring::new(cpu, moduli).filter(|ring| ring.layout.len <= 80)?;
    Some(ring.layout.exponentiate(&mut &ring, powers, 5))
}

/// What a [`Modulus`] keeps for this kernel.
#[derive(Clone)]
pub(crate) struct Prepared {
    ring: Ring<1>,
    one: Digits,
    r_squared: Digits,
}

impl Prepared {
    pub(crate) fn new(modulus: &Modulus) -> Option<Self> {
        let cpu = Ifma::get().filter(|_| modulus.bits() >= FEWEST_BITS)?;
        let ring = Ring::new(cpu, [modulus])?;
        let [one, r_squared] = [1, 2].map(|times| {
            let power = modulus.power_of_two(times * ring.layout.r_bits());
            ring.layout.spread(|_| &power)
        });
        Some(Self {
            ring,
            one,
            r_squared,
        })
    }

    pub(crate) fn kernel<'a>(&'a self, modulus: &'a Modulus) -> Single<'a> {
        Single {
            prepared: self,
            modulus,
        }
    }
}

pub(crate) struct Single<'a> {
    prepared: &'a Prepared,
    modulus: &'a Modulus,
}

impl Residues for Single<'_> {
    fn one(&self) -> Digits {
        self.prepared.one.clone()
    }

    fn enter(&mut self, value: &[u64]) -> Digits {
        let layout = self.prepared.ring.layout;
        let mut number = if 64 * value.len() <= layout.r_bits() {
            layout.spread(|_| value)
        } else {
            let residue = self.modulus.reduce(value);
            layout.spread(|_| &residue)
        };
        self.multiply(&mut number, &self.prepared.r_squared);
        number
    }

    fn leave_times(&mut self, mut value: Digits, factor: &[u64]) -> Limbs {
        let layout = self.prepared.ring.layout;
        self.multiply(&mut value, &layout.spread(|_| factor));
        layout.gather(&value, 0, self.modulus)
    }
}

/// Whatever holds a [`Ring`] can multiply.
macro_rules! montgomery {
    ($holder:ty, |$this:ident| $ring:expr) => {
        impl Montgomery for $holder {
            type Number = Digits;

            fn room(len: usize) -> Digits {
                Digits::zero(len)
            }

            fn multiply(&mut self, value: &mut [u64], factor: &[u64]) {
                let $this = self;
                $ring.run(value, Some(factor));
            }

            fn square(&mut self, value: &mut [u64]) {
                let $this = self;
                $ring.run(value, None);
            }

            fn select(&self, out: &mut [u64], table: &[u64], index: impl Fn(usize) -> u64) {
                let $this = self;
                select($ring.cpu, out, table, $ring.in_lanes(index));
            }
        }
    };
}

montgomery!(Single<'_>, |single| single.prepared.ring);
montgomery!(&Ring<2>, |ring| ring);

/// Arithmetic modulo `WAYS` moduli, one or two.
#[derive(Clone)]
struct Ring<const WAYS: usize> {
    cpu: Ifma,
    layout: Layout,
    modulus: Digits,
    /// The modulus without its lowest digit.
    lowered: Digits,
    /// `-1 / modulus`.
    inverse: Digits,
}

impl<const WAYS: usize> Ring<WAYS> {
    fn new(cpu: Ifma, moduli: [&Modulus; WAYS]) -> Option<Self> {
        let bits = moduli.iter().map(|modulus| modulus.bits()).max()?;
        let mut layout = Layout::new(WAYS, BITS, bits, 1);
        layout.len = 8 * SIZES.into_iter().find(|size| 8 * size >= layout.len)?;
        let modulus = layout.spread(|lane| moduli[lane].value());
        let (mut lowered, mut inverse) = (Digits::zero(layout.len), Digits::zero(8));
        lowered[..layout.len - WAYS].copy_from_slice(&modulus[WAYS..]);
        inverse[..WAYS].copy_from_slice(&moduli.map(|modulus| modulus.inverse));
        Some(Self {
            cpu,
            layout,
            modulus,
            lowered,
            inverse,
        })
    }

    #[inline]
    fn in_lanes(&self, word: impl Fn(usize) -> u64) -> [u64; 8] {
        let words: [u64; WAYS] = from_fn(word);
        from_fn(|lane| words[lane % WAYS])
    }

    /// Multiplies `value` by `factor`, or else by itself.
    #[inline]
    fn run(&self, value: &mut [u64], factor: Option<&[u64]>) {
        // SAFETY: the token proves the features.
        unsafe {
            match self.layout.len / 8 {
                3 => self.multiply_vectors::<3>(value, factor),
                5 => self.multiply_vectors::<5>(value, factor),
                8 => self.multiply_vectors::<8>(value, factor),
                10 => self.multiply_vectors::<10>(value, factor),
                _ => self.multiply_vectors::<16>(value, factor),
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512dq,avx512ifma")]
    fn multiply_vectors<const N: usize>(&self, value: &mut [u64], factor: Option<&[u64]>) {
        let [own, modulus, lowered] = [&*value, &self.modulus, &self.lowered];
        let own = &vectors::<Vector, N>(own)[0];
        let modulus = &vectors::<Vector, N>(modulus)[0];
        let lowered = &vectors::<Vector, N>(lowered)[0];
        let [first, second] = [
            Self::everywhere(&self.modulus),
            Self::everywhere(&self.lowered),
        ];
        let inverse = Self::everywhere(&self.inverse);

        // The products of `multiple`, and the high halves of those of `previous`, are still owed.
        let (mut sum, mut multiple, mut previous, mut carry) = ([ZERO; N], ZERO, ZERO, ZERO);
        for digit in factor.unwrap_or(value)[..WAYS * self.layout.digits].chunks_exact(WAYS) {
            let digit = Self::everywhere(digit);
            let mut next_multiple = ZERO;
            crate::unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                if I < N {
                    let products = add_low(add_high(ZERO, own[I % N], previous), own[I % N], digit);
                    if I == 0 {
                        let low = add_low(Self::digit(products, 0), second, multiple);
                        let owed = pin_wide(add(low, add_high(carry, first, multiple)));
                        let lowest = add(owed, Self::digit(sum[0], 1));
                        next_multiple = add_low(ZERO, lowest, inverse);
                        carry = _mm512_srli_epi64::<52>(add(pin_wide(lowest), MASK));
                    }
                    let products = add_high(products, modulus[I % N], multiple);
                    let products = pin_wide(add_low(products, lowered[I % N], multiple));
                    sum[I % N] = add(Self::moved_down(&sum, I), products);
                }
            });
            (multiple, previous) = (next_multiple, digit);
        }
        for index in 0..N {
            let carried =
                _mm512_maskz_mov_epi64(if index == 0 { (1 << WAYS) - 1 } else { 0 }, carry);
            let products = add_high(
                add_high(carried, own[index], previous),
                modulus[index],
                multiple,
            );
            let products = pin_wide(add_low(products, lowered[index], multiple));
            sum[index] = add(Self::moved_down(&sum, index), products);
        }
        Self::normalise(&mut sum);
        vectors_mut(value)[0] = sum;
    }

    /// The first digit of `words`, in each lane of its number.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn everywhere(words: &[u64]) -> Vector {
        vector(from_fn(|lane| words[lane % WAYS]))
    }

    /// Digit `index` of `digits`, in each lane of its number.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn digit(digits: Vector, index: usize) -> Vector {
        let lanes = from_fn(|lane| (index * WAYS + lane % WAYS) as u64);
        _mm512_permutexvar_epi64(vector(lanes), digits)
    }

    /// Vector `index` of `sum`, once its lowest digit is dropped.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn moved_down(sum: &[Vector], index: usize) -> Vector {
        let [own, above] = [index, index + 1].map(|index| *sum.get(index).unwrap_or(&ZERO));
        match WAYS {
            1 => _mm512_alignr_epi64::<1>(above, own),
            _ => _mm512_alignr_epi64::<2>(above, own),
        }
    }

    /// Brings each digit back to 52 bits. One pass leaves carries of a bit, and how far those run
    /// is an addition of masks.
    #[inline]
    #[target_feature(enable = "avx512f,avx512dq")]
    fn normalise<const N: usize>(sum: &mut [Vector; N]) {
        let (mut below, mut over, mut full) = (ZERO, 0u128, 0u128);
        for (index, digits) in sum.iter_mut().enumerate() {
            let high = _mm512_srli_epi64::<52>(*digits);
            let carries = match WAYS {
                1 => _mm512_alignr_epi64::<7>(high, below),
                _ => _mm512_alignr_epi64::<6>(high, below),
            };
            (*digits, below) = (add(and(*digits, MASK), carries), high);
            over |= u128::from(_mm512_cmpgt_epu64_mask(*digits, MASK)) << (8 * index);
            full |= u128::from(_mm512_cmpeq_epu64_mask(*digits, MASK)) << (8 * index);
        }
        let mut receives = 0;
        for way in 0..WAYS {
            // The other number's lanes pass a carry on.
            let own = (u128::MAX / ((1 << WAYS) - 1)) << way;
            let passes = full | !own;
            receives |= (((over & own) << 1).wrapping_add(passes) ^ passes) & own;
        }
        for (index, digits) in sum.iter_mut().enumerate() {
            let lanes = (receives >> (8 * index)) as u8;
            *digits = and(_mm512_mask_sub_epi64(*digits, lanes, *digits, MASK), MASK);
        }
    }
}

/// Copies an entry of `table` to `out`, reading them all. Word `i` comes from entry `index[i % 8]`.
#[inline]
pub(super) fn select(_: Ifma, out: &mut [u64], table: &[u64], index: [u64; 8]) {
    // SAFETY: the token proves AVX-512.
    unsafe {
        match out.len() / 8 {
            3 => scan::<3>(out, table, index),
            8 | 16 => scan::<8>(out, table, index),
            _ => scan::<5>(out, table, index),
        }
    }
}

/// Passes over the table once for each `N` vectors of an entry. The mask is a vector, because a
/// load under a mask register may skip what it doesn't keep.
#[target_feature(enable = "avx512f,avx512dq")]
fn scan<const N: usize>(out: &mut [u64], table: &[u64], index: [u64; 8]) {
    let (out, table) = (vectors_mut::<Vector, N>(out), vectors::<Vector, N>(table));
    let parts = out.len();
    for (part, out) in out.iter_mut().enumerate() {
        let (mut kept, mut distance) = ([ZERO; N], vector(index));
        for entry in table[part..].iter().step_by(parts) {
            let wanted = pin_wide(_mm512_movm_epi64(_mm512_testn_epi64_mask(
                distance, distance,
            )));
            distance = add(distance, vector([!0; 8]));
            for (kept, &digits) in kept.iter_mut().zip(entry) {
                *kept = _mm512_or_si512(*kept, and(digits, wanted));
            }
        }
        *out = kept;
    }
}

#[inline(always)]
pub(super) const fn vector(words: [u64; 8]) -> Vector {
    // SAFETY: both types are 64 bytes, of any value.
    unsafe { core::mem::transmute(words) }
}
