//! The fields GF(2^163), GF(2^233) and GF(2^283), in a polynomial basis and in constant time.

use core::array::from_fn;

use super::kernel::{Kernel, Polynomial, Portable, Task, low_terms};
use crate::public_key::integer::{equal, reveal};
use crate::{Backend, cpu};

pub(super) const ONE: Polynomial = [1, 0, 0, 0, 0];

pub(super) fn add(a: &Polynomial, b: &Polynomial) -> Polynomial {
    from_fn(|i| a[i] ^ b[i])
}

/// Every result is fully reduced, except the ladder's.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) bits: usize,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pclmul: Option<cpu::Pclmul>,
}

impl Field {
    pub(super) fn new(bits: usize, backend: Backend) -> Self {
        let pclmul = cpu::Pclmul::get().filter(|_| backend != Backend::Scalar);
        Self { bits, pclmul }
    }

    pub(super) fn byte_len(self) -> usize {
        self.bits.div_ceil(8)
    }

    pub(super) fn run(self, task: Task<'_>) {
        match self.bits {
            163 => self.run_sized::<163, 3>(task),
            233 => self.run_sized::<233, 4>(task),
            _ => self.run_sized::<283, 5>(task),
        }
    }

    fn run_sized<const BITS: usize, const N: usize>(self, task: Task<'_>) {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = self.pclmul {
            return super::pclmul::run::<BITS, N>(token, task);
        }
        Kernel::<_, BITS, N>(Portable).run(task);
    }

    pub(super) fn multiply(self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        self.square_and_multiply(a, 0, b)
    }

    /// `value^(2^squarings) * factor`.
    fn square_and_multiply(
        self,
        value: &Polynomial,
        squarings: usize,
        factor: &Polynomial,
    ) -> Polynomial {
        let mut value = *value;
        self.run(Task::Multiply {
            value: &mut value,
            squarings,
            factor,
        });
        // The kernel leaves the spare bits of the top limb.
        let (top, used) = (self.bits / 64, self.bits % 64);
        let spare = value[top] >> used;
        value[top] ^= spare << used;
        let (mut terms, mut folded) = (low_terms(self.bits), 0);
        while terms != 0 {
            folded ^= u128::from(spare) << terms.trailing_zeros();
            terms &= terms - 1;
        }
        add(&value, &[folded as u64, (folded >> 64) as u64, 0, 0, 0])
    }

    /// `value^(2^bits - 2)`, which is 0 for 0, by Itoh and Tsujii's chain.
    pub(super) fn invert(self, value: &Polynomial) -> Polynomial {
        // `power` is `value^(2^ones - 1)`.
        let (mut power, mut ones, goal) = (*value, 1, self.bits - 1);
        for bit in (0..goal.ilog2()).rev() {
            power = self.square_and_multiply(&power, ones, &power);
            ones *= 2;
            if goal >> bit & 1 == 1 {
                power = self.square_and_multiply(&power, 1, value);
                ones += 1;
            }
        }
        self.multiply(&power, &power)
    }

    /// A root of `z^2 + z = value`, if there is one, which is revealed. It is the half-trace.
    pub(super) fn solve_quadratic(self, value: &Polynomial) -> Option<Polynomial> {
        let root = (0..self.bits / 2).fold(*value, |sum, _| {
            add(&self.square_and_multiply(&sum, 2, &ONE), value)
        });
        reveal(equal(&self.multiply(&root, &add(&root, &ONE)), value)).then_some(root)
    }
}
