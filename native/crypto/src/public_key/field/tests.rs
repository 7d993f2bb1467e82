//! Every field against `num-bigint`, on numbers that force long carries and on limbs at their bounds.

extern crate std;

use alloc::vec::Vec;

use num_bigint::BigUint;

use super::{Element, Field, Halving, Modulus, Number, Portable, Words, in_field, invert_all};
use crate::public_key::curve25519::{Order, Prime};
use crate::public_key::nist::{Order256, Order384, Prime256, Prime384};

fn big(words: impl AsRef<[u64]>) -> BigUint {
    words
        .as_ref()
        .iter()
        .rev()
        .fold(BigUint::ZERO, |high, &word| {
            high << 64 | BigUint::from(word)
        })
}

fn words<W: Words>(number: &BigUint) -> W {
    let mut words = W::ZERO;
    words
        .as_mut()
        .iter_mut()
        .zip(number.iter_u64_digits())
        .for_each(|(word, digit)| *word = digit);
    words
}

/// Numbers whose own form has long runs of ones and zeros, or lies at an end of the range.
fn awkward<M: Modulus>(count: usize) -> Vec<Number<M>> {
    let (prime, mut random) = (big(M::PRIME), fastrand::Rng::with_seed(1));
    let mut runs = || {
        let edges = (0..random.usize(1..7))
            .map(|_| (BigUint::from(1u8) << random.usize(..=8 * M::BYTES)) - 1u8);
        edges.fold(BigUint::ZERO, |runs, ones| runs ^ ones) % &prime
    };
    let forms = (0..count).map(|index| match index % 8 {
        0 => BigUint::from(index / 8 % 3),
        1 => &prime - 1u8 - index / 8 % 5,
        2 => (&prime - runs()) % &prime,
        3 => (runs() * runs() + index).pow(3) % &prime,
        _ => runs(),
    });
    let mut numbers =
        Vec::from_iter(forms.map(|form| Number::load(Portable, words::<M::Words>(&form).as_ref())));
    fastrand::Rng::with_seed(2).shuffle(&mut numbers);
    numbers
}

/// Checks `ours` on `a` and `b`, whose values `theirs` is given with the prime.
fn check_on<F: Field>(
    cpu: F::Cpu,
    [a, b]: [F; 2],
    ours: impl Fn(F, F) -> F::Loose,
    theirs: impl Fn(&BigUint, &BigUint, &BigUint) -> BigUint,
) {
    let prime = big(F::Modulus::PRIME);
    let [a, b, results] = in_field!(
        cpu,
        [a, b, F::tight(ours(a, b))].map(|value| value.scatter(F::LANES))
    );
    for lane in 0..F::LANES {
        let (a, b) = (big(a[lane].words()), big(b[lane].words()));
        assert_eq!(
            big(results[lane].words()),
            theirs(&a, &b, &prime) % &prime,
            "{a:x}, {b:x}"
        );
    }
}

fn check_operations<F: Field>(cpu: F::Cpu, pair: [F; 2]) {
    check_on(cpu, pair, |a, b| a.mul(b), |a, b, _| a * b);
    check_on(cpu, pair, |a, _| a.square(), |a, _, _| a * a);
    check_on(cpu, pair, |a, b| a.loose() + b.loose(), |a, b, _| a + b);
    check_on(cpu, pair, |a, b| a.loose() - b.loose(), |a, b, p| a + p - b);
    let eight = |a: F, b| (1..8).fold(a.mul(b), |sum, _| sum + a.mul(b));
    check_on(cpu, pair, eight, |a, b, _| a * b * 8u8);
    check_on(
        cpu,
        pair,
        |a, b| F::zero(cpu).loose() - eight(a, b),
        |a, b, p| (p - a) * b * 8u8,
    );
    check_on(
        cpu,
        pair,
        |a, b| F::tight(eight(a, b)).square(),
        |a, b, _| (a * b * 8u8).pow(2),
    );
}

fn pairs<F: Field>(cpu: F::Cpu) -> Vec<[F; 2]> {
    let numbers = awkward::<F::Modulus>(4096);
    let pair = |numbers: &[_]| {
        let pair = [
            F::gather(cpu, numbers),
            F::gather(cpu, &numbers[F::LANES..]),
        ];
        let back = pair[0].scatter(F::LANES);
        assert!((0..F::LANES).all(|lane| (back[lane] - numbers[lane]).is_zero() != 0));
        pair
    };
    numbers.chunks(2 * F::LANES).map(pair).collect()
}

fn check_halving<F: Halving>(cpu: F::Cpu) {
    for pair in pairs::<F>(cpu) {
        check_operations(cpu, pair);
        check_on(
            cpu,
            pair,
            |a, b| F::half(a.loose() - b.square()),
            |a, b, p| (a + (p - b) * b) * ((p + 1u8) / 2u8),
        );
    }
}

fn check_words<M: Modulus>() {
    check_halving::<Element<M, Portable>>(Portable);
    #[cfg(target_arch = "x86_64")]
    if let Some(cpu) = crate::cpu::Adx::get() {
        check_halving::<Element<M, _>>(cpu);
    }
    let (prime, numbers) = (big(M::PRIME), awkward::<M>(2048));
    let mut inverses = numbers.clone();
    invert_all(&mut inverses);
    for (number, together) in numbers.into_iter().zip(inverses) {
        // Its own form, as a value, checks the conversions against the other crate.
        assert_eq!(
            big(Number::<M>::new(number.form()).words()),
            big(number.form())
        );
        assert_eq!(big(number.words()) * big(M::R) % &prime, big(number.form()));
        let is_one = big(number.words()) * big(together.words()) % &prime == BigUint::from(1u8);
        assert!(is_one || number.is_zero() & together.is_zero() != 0);
        assert_eq!(big(number.inverse().words()), big(together.words()));
    }
}

#[test]
fn whole_words_agree_with_num_bigint() {
    check_words::<Prime>();
    check_words::<Order>();
    check_words::<Prime256>();
    check_words::<Order256>();
    check_words::<Prime384>();
    check_words::<Order384>();
}

/// Each limb is zero or its word of `greatest`, in every pattern that the seed reaches, and all at once.
#[cfg(target_arch = "x86_64")]
fn check_bounds<F: Field>(cpu: F::Cpu, greatest: &[u64]) {
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..200 {
        let mut limbs = || {
            let words = (0..F::WORDS * F::LANES)
                .map(|at| greatest[at / F::LANES] * u64::from(round == 0 || random.u8(..4) > 0));
            F::load(cpu, &Vec::from_iter(words))
        };
        check_operations(cpu, [limbs(), limbs()]);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn lanes_agree_with_num_bigint() {
    use super::x86::{Lanes, Radix25, Radix51, Radix52};

    fn check_25519<F: Field>(cpu: F::Cpu, greatest: u64) {
        for pair in pairs::<F>(cpu) {
            check_operations(cpu, pair);
            check_on(
                cpu,
                pair,
                |a, _| a.mul_small((1 << 20) - 1),
                |a, _, _| a * ((1u32 << 20) - 1),
            );
        }
        check_bounds::<F>(cpu, &[greatest; 5]);
    }

    match crate::cpu::Avx2::get() {
        Some(cpu) => {
            check_25519::<Lanes<Radix25, 10>>(cpu, ((1 << 25) + (1 << 17)) << 32 | 1 << 26)
        }
        None => std::println!("this CPU can't run avx2"),
    }
    let Some(cpu) = crate::cpu::Ifma::get() else {
        return std::println!("this CPU can't run ifma");
    };
    const FULL: u64 = (1 << 52) - 1;
    check_25519::<Lanes<Radix51, 5>>(cpu, (1 << 51) + (1 << 17));
    check_halving::<Lanes<Radix52<Prime256>, 5>>(cpu);
    check_halving::<Lanes<Radix52<Prime384>, 8>>(cpu);
    check_bounds::<Lanes<Radix52<Prime256>, 5>>(
        cpu,
        &[FULL, FULL, FULL, FULL, (1 << 49) + (1 << 24)],
    );
    check_bounds::<Lanes<Radix52<Prime384>, 8>>(
        cpu,
        &[
            FULL,
            FULL,
            FULL,
            FULL,
            FULL,
            FULL,
            FULL,
            (1 << 21) + (1 << 11),
        ],
    );
}
