//! Part VI: modular products, exponentiation, and RSA.

mod exponent;
mod modulus;
mod product;
mod rsa;
mod table;

use cyclesmith_crypto::public_key::KeyKind;
use cyclesmith_crypto::{Backend, hazmat, internals};
use fastrand::Rng;
use num_bigint::BigUint;

use self::exponent::{Method, Power, Recipe};
use self::modulus::{Limbs, limbs, number};
use self::table::Layout;
use super::{bytes, instructions};
use crate::experiment::{Experiment, Unit};

const CYCLES: Unit = Unit::Cycles("cycles", 1);

const METHODS: [(&str, Method); 6] = [
    ("Montgomery, interleaved, any size", Method::AnySize),
    ("Montgomery, interleaved", Method::Interleaved),
    ("Montgomery, separate", Method::Separate),
    ("almost-Montgomery", Method::Almost),
    ("two-step folding", Method::Folding),
    ("almost-Montgomery, ADX", Method::Adx),
];

const LAYOUTS: [(&str, Layout); 5] = [
    ("byte scatter (unsafe)", Layout::Bytes),
    ("word scatter (unsafe)", Layout::Words),
    ("dword scatter (unsafe)", Layout::Dwords),
    ("masked scan of 16", Layout::Scan4),
    ("masked scan of 32", Layout::Scan5),
];

/// From OpenSSL 1.0.0's form to RSAZ's a change at a time, and then on to today's.
const RECIPES: [(&str, Method, bool, Layout); 12] = [
    ("plain (unsafe)", Method::AnySize, false, Layout::Bytes),
    (
        "+ one size (unsafe)",
        Method::Interleaved,
        false,
        Layout::Bytes,
    ),
    ("+ square (unsafe)", Method::Separate, false, Layout::Bytes),
    ("+ almost (unsafe)", Method::Almost, false, Layout::Bytes),
    ("+ savings (unsafe)", Method::Almost, true, Layout::Bytes),
    ("+ words (unsafe)", Method::Almost, true, Layout::Words),
    ("RSAZ (unsafe)", Method::Almost, true, Layout::Dwords),
    ("RSAX (unsafe)", Method::Folding, true, Layout::Words),
    ("scan, window 4", Method::Almost, true, Layout::Scan4),
    ("scan, window 5", Method::Almost, true, Layout::Scan5),
    ("ADX, window 4", Method::Adx, true, Layout::Scan4),
    ("ADX, window 5", Method::Adx, true, Layout::Scan5),
];

fn recipes() -> [(&'static str, Recipe); RECIPES.len()] {
    RECIPES.map(|(name, method, savings, layout)| {
        (
            name,
            Recipe {
                method,
                savings,
                layout,
            },
        )
    })
}

pub(super) fn experiments(random: &mut Rng) -> Vec<Experiment> {
    let mut experiments = vec![instructions::integer_latencies(random)];
    experiments.extend(sized::<8>(random));
    experiments.extend(sized::<16>(random));
    experiments
}

fn sized<const N: usize>(random: &mut Rng) -> [Experiment; 5] {
    let mut modulus = any::<N>(random);
    modulus[0] |= 1;
    modulus[N - 1] |= 1 << 63;
    let modulus = number(&modulus);
    let [a, b] = [(); 2].map(|()| limbs::<N>(&(number(&any::<N>(random)) % &modulus)));
    [
        products(&modulus, a, Some(b)),
        products(&modulus, a, None),
        reads::<N>(random),
        powers(&modulus, a, any(random)),
        signatures::<N>(random),
    ]
}

fn any<const N: usize>(random: &mut Rng) -> Limbs<N> {
    std::array::from_fn(|_| random.u64(..))
}

fn output<const N: usize>(value: &Limbs<N>) -> Vec<u8> {
    number(value).to_bytes_le()
}

/// Each product waits for the last, as in an exponentiation.
fn products<const N: usize>(modulus: &BigUint, a: Limbs<N>, b: Option<Limbs<N>>) -> Experiment {
    let job = if b.is_some() { "product" } else { "square" };
    let mut experiment = Experiment::new(format!("{}-bit {job}", 64 * N), CYCLES);
    experiment.expected = (number(&a) * number(&b.unwrap_or(a)) % modulus).to_bytes_le();
    for (name, method) in METHODS {
        let step = (method.multiplier(modulus))
            .map(|mut multiplier| move |value: &mut _| multiplier.run(value, b.as_ref()));
        let times_r = |value: &Limbs<N>| number(value) << (64 * method.r_limbs(N));
        experiment.add(name, a, step, |value| {
            (times_r(value) % modulus).to_bytes_le()
        });
    }
    experiment
}

fn reads<const N: usize>(random: &mut Rng) -> Experiment {
    let mut experiment = Experiment::new(format!("{}-bit table read", 64 * N), CYCLES);
    let (entries, index) = ([(); 32].map(|()| any::<N>(random)), random.usize(..16));
    experiment.expected = output(&entries[index]);
    for (name, layout) in LAYOUTS {
        let step = layout.table().map(|mut table| {
            (0..1 << layout.window()).for_each(|index| table.store(index, &entries[index]));
            move |entry: &mut _| table.load(index, entry)
        });
        let form = experiment.add(name, [0; N], step, output);
        if layout.leaks() {
            form.unfit();
        }
    }
    experiment
}

fn powers<const N: usize>(modulus: &BigUint, base: Limbs<N>, exponent: Limbs<N>) -> Experiment {
    let mut experiment = Experiment::new(format!("{}-bit power", 64 * N), CYCLES);
    experiment.expected = (number(&base).modpow(&number(&exponent), modulus)).to_bytes_le();
    for (name, recipe) in recipes() {
        let step = Power::new(recipe, modulus)
            .map(|mut power| move |value: &mut _| power.raise(value, &exponent));
        let form = experiment.add(name, base, step, output);
        if recipe.layout.leaks() {
            form.unfit();
        }
    }
    // The AVX2 backend has no kernel for one exponentiation alone.
    let mut available = KeyKind::Rsa.backends();
    available.retain(|&backend| backend != Backend::Avx2);
    experiment.library(&available, &[Backend::Adx], |experiment, name, backend| {
        let step = backend.map(|backend| {
            let power = internals::power(&limbs::<N>(modulus), backend);
            move |value: &mut Limbs<N>| power(value, &exponent)
        });
        experiment.add(name, base, step, output)
    });
    experiment
}

/// The library also blinds each signature and checks it, so no rival here could take its place.
fn signatures<const N: usize>(random: &mut Rng) -> Experiment {
    let (key, mut input) = (rsa::Key::<N>::new(random), bytes(random, 16 * N));
    input[0] = 0;
    let (name, unit) = (
        format!("RSA-{}", 128 * N),
        Unit::CallsASecond("signatures/s"),
    );
    let mut experiment = Experiment::like(name, unit, input, |data| {
        rsa::write(&BigUint::from_bytes_be(data).modpow(&key.d, &key.n), data)
    });
    for (name, recipe) in recipes() {
        experiment.in_place(name, key.signer(recipe)).unfit();
    }
    let (key, available) = (key.for_library(), KeyKind::Rsa.backends());
    experiment.library(&available, &[Backend::Adx], |experiment, name, backend| {
        let step = backend.map(|backend| {
            let key = key.clone().with_backend(backend).expect("it is available");
            move |data: &mut [u8]| {
                let signature = hazmat::rsa_private(&key, data).expect("the input is a residue");
                data.copy_from_slice(&signature);
            }
        });
        experiment.in_place(name, step)
    });
    experiment
}
