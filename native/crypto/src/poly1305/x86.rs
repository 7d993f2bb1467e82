//! Poly1305 with one block in each 64-bit lane. Every lane is multiplied by the same power of `r`
//! at each step, and at the end by the power that its place calls for.

use super::{BLOCK, Polynomial};
use crate::Backend;
use crate::cpu::{Avx2, Ifma};
use crate::simd::{Vector, Wide, Ymm, Zmm, each, enabled};

/// Under this many bytes, the powers of `r` cost more than the lanes save.
pub(crate) const FEWEST: usize = 384;

/// Takes in as much of `data` as is worth it, and returns the rest.
pub(super) fn absorb<'a>(
    backend: Backend,
    polynomial: &mut Polynomial,
    data: &'a [u8],
) -> Option<&'a [u8]> {
    match backend {
        _ if data.len() < FEWEST => None,
        Backend::Ifma => {
            let cpu = Ifma::get()?;
            Some(Zmm::enable_ifma(
                cpu,
                #[inline(always)]
                || absorb_in(cpu, polynomial, data),
            ))
        }
        Backend::Avx2 => {
            let cpu = Avx2::get()?;
            Some(enabled!(Ymm, cpu, absorb_in(cpu, polynomial, data)))
        }
        _ => None,
    }
}

#[inline(always)]
fn absorb_in<'a, R: Radix<L>, const L: usize>(
    cpu: R,
    polynomial: &mut Polynomial,
    data: &'a [u8],
) -> &'a [u8] {
    let mut lanes = Lanes::new(cpu, polynomial);
    let mut steps = data.chunks_exact(R::STEP);
    for step in &mut steps {
        lanes.step(step);
    }
    lanes.finish(polynomial);
    steps.remainder()
}

/// A CPU's way to hold numbers in `L` limbs.
pub(crate) trait Radix<const L: usize>: Copy {
    type Vector: Vector;
    const BITS: u32;
    /// The bytes in one block for each lane.
    const STEP: usize = 2 * size_of::<Self::Vector>();

    fn cpu(self) -> <Self::Vector as Vector>::Cpu;
    /// Each limb of `a` may be the sum of two that this returned.
    fn multiply(self, a: [Self::Vector; L], b: [Self::Vector; L]) -> [Self::Vector; L];

    #[inline(always)]
    fn splat(self, word: u64) -> Self::Vector {
        Self::Vector::splat::<64>(self.cpu(), word)
    }

    /// The limbs of three words.
    #[inline(always)]
    fn split(self, words: [Self::Vector; 3]) -> [Self::Vector; L] {
        each!(L, |index| {
            let word = index * Self::BITS as usize / 64;
            let shift = index as u32 * Self::BITS % 64;
            let mut limb = words[word].shift_right::<64>(shift);
            if shift + Self::BITS > 64 {
                limb = limb.or(words[word + 1].shift_left::<64>(64 - shift));
            }
            if index < L - 1 {
                limb.and(self.splat((1 << Self::BITS) - 1))
            } else {
                limb
            }
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lanes<R: Radix<L>, const L: usize> {
    cpu: R,
    /// Not yet multiplied for the last step.
    sums: [R::Vector; L],
    is_begun: bool,
    stride: [R::Vector; L],
    last: [R::Vector; L],
}

impl<R: Radix<L>, const L: usize> Lanes<R, L> {
    const COUNT: usize = R::STEP / BLOCK;

    /// Ones in each lane whose block's number passes `test`. A step's two halves are interleaved.
    #[inline(always)]
    fn mask(cpu: R, test: impl Fn(usize) -> bool) -> R::Vector {
        let lanes = each!(8, |lane| u64::from(test(
            lane / 2 + lane % 2 * Self::COUNT / 2
        ))
        .wrapping_neg());
        R::Vector::load(cpu.cpu(), &lanes)
    }

    #[inline(always)]
    pub(crate) fn new(cpu: R, Polynomial { sum, r, .. }: &Polynomial) -> Self {
        let (zero, is_first) = (cpu.splat(0), Self::mask(cpu, |block| block == 0));
        let one = cpu.split([cpu.splat(1), zero, zero]);
        let mut stride = cpu.split([cpu.splat(r[0]), cpu.splat(r[1]), zero]);
        let mut last = stride;
        for bit in 0..Self::COUNT.ilog2() {
            let needs = Self::mask(cpu, |block| block >> bit & 1 == 0);
            let squared = cpu.multiply(stride, stride);
            let (with, without) = if bit == 0 {
                (squared, stride)
            } else {
                (stride, one)
            };
            let factor = each!(L, |index| needs
                .and(with[index])
                .or(needs.and_not(without[index])));
            last = if bit == 0 {
                factor
            } else {
                cpu.multiply(last, factor)
            };
            stride = squared;
        }
        let sums = cpu.split(each!(3, |index| cpu.splat(sum[index]).and(is_first)));
        Self {
            cpu,
            sums,
            is_begun: false,
            stride,
            last,
        }
    }

    /// Takes in [`Radix::STEP`] bytes.
    #[inline(always)]
    pub(crate) fn step(&mut self, data: &[u8]) {
        let cpu = self.cpu;
        let second = R::Vector::load(cpu.cpu(), &data[R::STEP / 2..]);
        let [low, high] = R::Vector::load(cpu.cpu(), data).interleave::<64>(second);
        let blocks = cpu.split([low, high, cpu.splat(1)]);
        if core::mem::replace(&mut self.is_begun, true) {
            self.sums = cpu.multiply(self.sums, self.stride);
        }
        self.sums = each!(L, |index| self.sums[index].add::<64>(blocks[index]));
    }

    /// Gives `polynomial` the sum.
    #[inline(always)]
    pub(crate) fn finish(self, polynomial: &mut Polynomial) {
        if !self.is_begun {
            return;
        }
        let limbs = stored(self.cpu.multiply(self.sums, self.last));
        set_limbs(
            polynomial,
            R::BITS,
            each!(L, |index| limbs[index].iter().sum()),
        );
    }
}

/// Each polynomial takes in the whole blocks of its message, in a lane of its own. The longest comes first.
#[inline(always)]
pub(crate) fn absorb_across<R: Radix<L>, const L: usize>(
    cpu: R,
    polynomials: &mut [Polynomial],
    messages: &[&[u8]],
) {
    let mut words = [[0u64; 8]; 5];
    for (lane, Polynomial { sum, r, .. }) in polynomials.iter().enumerate() {
        for (word, value) in words.iter_mut().zip([sum[0], sum[1], sum[2], r[0], r[1]]) {
            word[lane] = value;
        }
    }
    let [low, high, top, r0, r1] = each!(5, |index| R::Vector::load(cpu.cpu(), &words[index]));
    let (mut sums, r) = (
        cpu.split([low, high, top]),
        cpu.split([r0, r1, cpu.splat(0)]),
    );
    let (mut offset, mut limbs) = (0, stored(sums));
    for last in (0..messages.len()).rev() {
        let end = super::whole(messages[last].len());
        if offset < end {
            // A lane whose message has ended repeats the shortest of the others.
            let pieces = each!(8, |lane| &messages[lane.min(last)][offset..end]
                .as_chunks::<BLOCK>()
                .0[..(end - offset) / BLOCK]);
            #[allow(clippy::needless_range_loop, reason = "it reads every piece")]
            for step in 0..(end - offset) / BLOCK {
                let even = R::Vector::join(cpu.cpu(), |part| &pieces[2 * part][step][..]);
                let odd = R::Vector::join(cpu.cpu(), |part| &pieces[2 * part + 1][step][..]);
                let [low, high] = even.interleave::<64>(odd);
                let blocks = cpu.split([low, high, cpu.splat(1)]);
                sums = cpu.multiply(each!(L, |index| sums[index].add::<64>(blocks[index])), r);
            }
            (offset, limbs) = (end, stored(sums));
        }
        set_limbs(
            &mut polynomials[last],
            R::BITS,
            each!(L, |index| limbs[index][last]),
        );
    }
}

#[inline(always)]
fn stored<V: Vector, const L: usize>(limbs: [V; L]) -> [[u64; 8]; L] {
    let mut lanes = [[0; 8]; L];
    for (limb, lanes) in limbs.iter().zip(&mut lanes) {
        limb.store(lanes);
    }
    lanes
}

/// Makes the sum that of `limbs`, which lie `bits` apart.
#[inline(always)]
fn set_limbs<const L: usize>(polynomial: &mut Polynomial, bits: u32, limbs: [u64; L]) {
    let (mut low, mut high) = (0u128, 0);
    for (index, limb) in (0..).zip(limbs) {
        let (limb, shift) = (u128::from(limb), index * bits);
        let carry;
        (low, carry) = low.overflowing_add(limb << shift);
        high += u64::from(carry) + (limb >> 1 >> (127 - shift)) as u64;
    }
    polynomial.set(low, high);
}

#[inline(always)]
fn times_five<V: Vector>(limb: V) -> V {
    limb.shift_left::<64>(2).pin().add::<64>(limb)
}

impl Radix<3> for Ifma {
    type Vector = Zmm;
    const BITS: u32 = 44;

    #[inline(always)]
    fn cpu(self) -> crate::cpu::Avx512 {
        self.narrow()
    }

    #[inline(always)]
    fn multiply(self, a: [Zmm; 3], b: [Zmm; 3]) -> [Zmm; 3] {
        const WIDTHS: [u32; 3] = [44, 44, 42];
        // Three limbs are 132 bits, and 2^132 is 20.
        let wrapped = each!(3, |index| times_five(b[index]).shift_left::<64>(2));
        let (mut low, mut high) = ([self.splat(0); 3], [self.splat(0); 3]);
        for i in 0..3 {
            for k in 0..3 {
                let factor = if k >= i { b[k - i] } else { wrapped[k + 3 - i] };
                low[k] = low[k].add_low_product(self, a[i], factor);
                high[k] = high[k].add_high_product(self, a[i], factor);
            }
        }
        for is_first in [true, false] {
            let carries = each!(
                3,
                |k| match (is_first, low[k].shift_right::<64>(WIDTHS[k])) {
                    (true, carry) => carry.add::<64>(high[k].shift_left::<64>(52 - WIDTHS[k])),
                    (false, carry) => carry,
                }
            );
            let carries = [times_five(carries[2]), carries[0], carries[1]];
            low = each!(3, |k| low[k]
                .and(self.splat((1 << WIDTHS[k]) - 1))
                .add::<64>(carries[k]));
        }
        low
    }
}

impl Radix<5> for Avx2 {
    type Vector = Ymm;
    const BITS: u32 = 26;

    #[inline(always)]
    fn cpu(self) -> Avx2 {
        self
    }

    #[inline(always)]
    fn multiply(self, a: [Ymm; 5], b: [Ymm; 5]) -> [Ymm; 5] {
        let (a, b) = (each!(5, |index| a[index].pin()), each!(5, |index| b[index]));
        let wrapped = each!(5, |index| b[index].shift_left::<64>(2).add::<64>(b[index]));
        let mut sums = [self.splat(0); 5];
        crate::unroll!(I in [0, 1, 2, 3, 4] {
            for k in 0..5 {
                let factor = if k + 5 - I >= 5 { b[(k + 5 - I) % 5] } else { wrapped[k + 5 - I] };
                sums[k] = sums[k].add::<64>(a[I].multiply_even_unsigned(factor)).pin();
            }
        });
        // Two chains of carries, side by side.
        crate::unroll!(FROM in [3, 0, 4, 1, 2, 0, 3] {
            let (carry, to) = (sums[FROM].shift_right::<64>(26), (FROM + 1) % 5);
            sums[FROM] = sums[FROM].and(self.splat((1 << 26) - 1));
            sums[to] = sums[to].add::<64>(if to == 0 { times_five(carry) } else { carry });
        });
        sums
    }
}
