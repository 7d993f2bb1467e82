//! Binary-field products and the Montgomery ladder, written once over a carry-less multiplier.
//!
//! Inside a kernel an element is any polynomial of `N` limbs. Reducing only that far folds whole
//! limbs, each by one multiplication, and needs no shift.

use core::array::from_fn;

use crate::public_key::integer::{bits_at, mask};

/// A polynomial over GF(2), lowest limb first, with room for the largest field.
pub(super) type Polynomial = [u64; 5];

/// A way to multiply without carries. A value of the type is proof that the CPU has it.
pub(super) trait Multiplier: Copy {
    /// 128 bits. As a limb, only its low half counts.
    type Register: Copy;

    fn load(self, limb: u64) -> Self::Register;
    fn store(self, register: Self::Register) -> u64;
    /// The carry-less product of the low halves.
    fn times(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn xor(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// The high half as a limb.
    fn high(self, register: Self::Register) -> Self::Register;
}

/// What a kernel can be asked. Results are not fully reduced.
pub(super) enum Task<'a> {
    /// `value = value^(2^squarings) * factor`.
    Multiply {
        value: &'a mut Polynomial,
        squarings: usize,
        factor: &'a Polynomial,
    },
    /// The projective `[X, Z]` of `scalar P` and of `(scalar + 1) P`, from the `x` of `P`.
    Ladder {
        out: &'a mut [[Polynomial; 2]; 2],
        x: &'a Polynomial,
        b: &'a Polynomial,
        scalar: &'a [u64],
        bits: usize,
    },
}

/// `z^bits` modulo the field's polynomial.
pub(super) const fn low_terms(bits: usize) -> u128 {
    match bits {
        163 => 1 << 7 | 1 << 6 | 1 << 3 | 1,
        233 => 1 << 74 | 1,
        _ => 1 << 12 | 1 << 7 | 1 << 5 | 1,
    }
}

/// The arithmetic of the field of `BITS` bits, in `N` limbs.
#[derive(Clone, Copy)]
pub(super) struct Kernel<M, const BITS: usize, const N: usize>(pub(super) M);

/// Column `k` of a product is the sum of the 128-bit products whose limbs add up to `k`.
type Columns<M> = [<M as Multiplier>::Register; 10];

impl<M: Multiplier, const BITS: usize, const N: usize> Kernel<M, BITS, N> {
    /// `z^(64 N)` modulo the field's polynomial.
    const FOLD: u128 = low_terms(BITS) << (64 * N - BITS);

    #[inline(always)]
    pub(super) fn run(self, task: Task<'_>) {
        match task {
            Task::Multiply {
                value,
                squarings,
                factor,
            } => {
                let mut power = self.load(value);
                for _ in 0..squarings {
                    power = self.square(power);
                }
                *value = self.store(self.multiply(power, self.load(factor)));
            }
            Task::Ladder {
                out,
                x,
                b,
                scalar,
                bits,
            } => self.ladder(out, self.load(x), self.load(b), scalar, bits),
        }
    }

    /// López and Dahab's ladder. It starts from the point at infinity, which its formulas allow, so
    /// leading zeros of the scalar cost what other bits do.
    #[inline(always)]
    fn ladder(
        self,
        out: &mut [[Polynomial; 2]; 2],
        x: [M::Register; N],
        b: [M::Register; N],
        scalar: &[u64],
        bits: usize,
    ) {
        let (zero, one) = (self.load(&[0; 5]), self.load(&[1, 0, 0, 0, 0]));
        let (mut x1, mut z1, mut x2, mut z2) = (one, zero, x, one);
        let mut swapped = 0;
        for index in (0..bits).rev() {
            let bit = bits_at(scalar, index, 1);
            // Addition treats the two points alike, so only the one to double has to be picked.
            let other = self.0.load(mask(bit ^ swapped));
            swapped = bit;
            let (left, right) = (self.multiply(x1, z2), self.multiply(x2, z1));
            let xx = self.square(self.select(other, x1, x2));
            let zz = self.square(self.select(other, z1, z2));

            z2 = self.square(self.add(left, right));
            let zzzz = self.square(zz);
            z1 = self.multiply(xx, zz);
            x1 = self.reduce(self.add_product(self.square_columns(xx), b, zzzz));
            x2 = self.reduce(self.add_product(self.product(left, right), x, z2));
        }
        let other = self.0.load(mask(swapped));
        for (coordinate, (first, second)) in [(x1, x2), (z1, z2)].into_iter().enumerate() {
            out[0][coordinate] = self.store(self.select(other, first, second));
            out[1][coordinate] = self.store(self.select(other, second, first));
        }
    }

    #[inline(always)]
    fn load(self, value: &Polynomial) -> [M::Register; N] {
        from_fn(|i| self.0.load(value[i]))
    }

    #[inline(always)]
    fn store(self, value: [M::Register; N]) -> Polynomial {
        from_fn(|i| if i < N { self.0.store(value[i]) } else { 0 })
    }

    #[inline(always)]
    fn add(self, mut a: [M::Register; N], b: [M::Register; N]) -> [M::Register; N] {
        for i in 0..N {
            a[i] = self.0.xor(a[i], b[i]);
        }
        a
    }

    /// `b` where `mask` is set, or else `a`.
    #[inline(always)]
    fn select(
        self,
        mask: M::Register,
        a: [M::Register; N],
        b: [M::Register; N],
    ) -> [M::Register; N] {
        let mut change = self.add(a, b);
        for limb in &mut change {
            *limb = self.0.and(*limb, mask);
        }
        self.add(a, change)
    }

    #[inline(always)]
    fn multiply(self, a: [M::Register; N], b: [M::Register; N]) -> [M::Register; N] {
        self.reduce(self.product(a, b))
    }

    #[inline(always)]
    fn square(self, a: [M::Register; N]) -> [M::Register; N] {
        self.reduce(self.square_columns(a))
    }

    #[inline(always)]
    fn product(self, a: [M::Register; N], b: [M::Register; N]) -> Columns<M> {
        self.add_product([self.0.load(0); 10], a, b)
    }

    /// Karatsuba's identity on each pair of limbs: `N (N + 1) / 2` multiplications for `N^2`.
    #[inline(always)]
    fn add_product(
        self,
        mut sum: Columns<M>,
        a: [M::Register; N],
        b: [M::Register; N],
    ) -> Columns<M> {
        let m = self.0;
        for i in 0..N {
            let diagonal = m.times(a[i], b[i]);
            for j in 0..N {
                sum[i + j] = m.xor(sum[i + j], diagonal);
                if j < i {
                    let cross = m.times(m.xor(a[i], a[j]), m.xor(b[i], b[j]));
                    sum[i + j] = m.xor(sum[i + j], cross);
                }
            }
        }
        sum
    }

    #[inline(always)]
    fn square_columns(self, a: [M::Register; N]) -> Columns<M> {
        let mut columns = [self.0.load(0); 10];
        for i in 0..N {
            columns[2 * i] = self.0.times(a[i], a[i]);
        }
        columns
    }

    /// Folds each high limb down, from the top, since a fold can reach a lower high limb.
    #[inline(always)]
    fn reduce(self, mut columns: Columns<M>) -> [M::Register; N] {
        let m = self.0;
        let (low, high) = (Self::FOLD as u64, (Self::FOLD >> 64) as u64);
        for i in (0..N).rev() {
            let limb = m.xor(columns[N + i], m.high(columns[N + i - 1]));
            columns[i] = m.xor(columns[i], m.times(limb, m.load(low)));
            if high != 0 {
                columns[i + 1] = m.xor(columns[i + 1], m.times(limb, m.load(high)));
            }
        }
        let mut limbs = [columns[0]; N];
        for i in 1..N {
            limbs[i] = m.xor(columns[i], m.high(columns[i - 1]));
        }
        limbs
    }
}

/// For any CPU.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Multiplier for Portable {
    type Register = u128;

    fn load(self, limb: u64) -> u128 {
        limb.into()
    }

    fn store(self, register: u128) -> u64 {
        register as u64
    }

    fn times(self, a: u128, b: u128) -> u128 {
        crate::carryless::multiply(a as u64, b as u64)
    }

    fn xor(self, a: u128, b: u128) -> u128 {
        a ^ b
    }

    fn and(self, a: u128, b: u128) -> u128 {
        a & b
    }

    fn high(self, register: u128) -> u128 {
        register >> 64
    }
}
