//! The arithmetic under the public-key kernels, on operands at the edges that published vectors almost never reach.

use cyclesmith_catalog::Kind;
use cyclesmith_lang::kernel::{self, Interpreter, Options, Program};
use cyclesmith_lang::{Source, isa};
use num_bigint::BigUint;

/// `text` at each word size.
fn programs(text: &str) -> [Program; 3] {
    let resolver = |name: &str, _: &Source| {
        let file = cyclesmith_catalog::find(Kind::Kernel, name).ok_or("no such kernel")?;
        Ok(Source::new(file.path, file.text))
    };
    [32, 64, 128].map(|bits| {
        let base = format!("base plain; word {bits}; registers r: [word; 32] zero 0;");
        let isa = isa::load(&[Source::new("plain.isa", base)], &resolver).unwrap();
        let options = Options {
            isa: Some(&isa),
            parameters: &[],
        };
        kernel::load(&Source::new("test.kernel", text), &resolver, options)
            .unwrap_or_else(|error| panic!("{error}"))
    })
}

fn power(bits: u32) -> BigUint {
    BigUint::from(1u8) << bits
}

/// A number under `bound`, most of whose limbs make or just miss a carry.
fn awkward(random: &mut fastrand::Rng, bound: &BigUint) -> BigUint {
    let fill = [0, !0][random.usize(..2)];
    let limbs = (0..8).map(|_| match random.u8(..8) {
        0 => random.u32(..),
        1 => random.u32(..40),
        2 => !random.u32(..40),
        3 => (1 << 31) - 2 + random.u32(..4),
        4 => !fill,
        _ => fill,
    });
    let number = BigUint::new(limbs.collect()) % bound;
    match random.bool() {
        true => number,
        false => bound - 1u8 - number,
    }
}

/// Runs `body` on pairs under `bound`. It sets `out[i]` from `a` and `b`, and `check` gets those numbers.
fn on_pairs<const N: usize>(
    imports: &str,
    body: &str,
    (bound, pairs): (&BigUint, usize),
    check: impl Fn(&BigUint, &BigUint, [BigUint; N]),
) {
    let text = format!(
        "import numbers256 as numbers; {imports}
        entry run(first: &[u8; 32], second: &[u8; 32], output: &mut [u8; 32 * {N}]) {{
            buffer a: numbers.Number;
            buffer b: numbers.Number;
            buffer out: [numbers.Number; {N}];
            (a, b) = (load_le(numbers.Number, first), load_le(numbers.Number, second));
            {body}
            for i in 0..{N} {{ store_le(output[32 * i..], out[i]) }}
        }}"
    );
    for program in programs(&text) {
        let (mut interpreter, mut random) =
            (Interpreter::new(&program), fastrand::Rng::with_seed(1));
        for _ in 0..pairs {
            let pair = [(); 2].map(|()| awkward(&mut random, bound));
            let [first, second] = pair.each_ref().map(|number| {
                let mut bytes = number.to_bytes_le();
                bytes.resize(32, 0);
                bytes
            });
            let output = interpreter
                .call("run", &[&first, &second])
                .unwrap()
                .concat();
            let results = std::array::from_fn(|i| BigUint::from_bytes_le(&output[32 * i..][..32]));
            check(&pair[0], &pair[1], results);
        }
    }
}

#[test]
fn the_field_of_curve25519_keeps_its_bound() {
    let (p, bound) = (power(255) - 19u8, power(255) + power(244));
    let body = "field.add_and_subtract(out[0], out[1], a, b);
        field.multiply(out[2], a, b);
        field.square(out[3], a);
        out[4] = field.plus_multiple(a, b, 121665);";
    on_pairs(
        "import field25519 as field;",
        body,
        (&bound, 3000),
        |a, b, results: [_; 5]| {
            let expected = [a + b, a + 2u8 * &p - b, a * b, a * a, a + 121_665u32 * b];
            for (result, expected) in results.into_iter().zip(expected) {
                assert!(
                    result < bound && result % &p == expected % &p,
                    "{a:x} {b:x}"
                );
            }
        },
    );
}

const P256: &str = "import safegcd;
    import p256_field(safegcd = safegcd) as field;
    import p256_order(safegcd = safegcd) as order;";

#[test]
fn the_field_of_p256_gives_numbers_under_its_prime() {
    let p = power(256) - power(224) + power(192) + power(96) - 1u8;
    let body = "field.add(out[0], a, b);
        field.subtract(out[1], a, b);
        field.multiply(out[2], a, b);
        field.square(out[3], a);
        out[4] = a;
        field.halve(out[4]);";
    let (unscale, half) = (power(256).modinv(&p).unwrap(), (&p + 1u8) / 2u8);
    on_pairs(P256, body, (&p, 3000), |a, b, results| {
        let expected = [
            a + b,
            a + &p - b,
            a * b * &unscale,
            a * a * &unscale,
            a * &half,
        ];
        assert_eq!(results, expected.map(|number| number % &p), "{a:x} {b:x}");
    });
}

#[test]
fn scalars_multiply_and_divide() {
    let n = b"ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";
    let n = BigUint::parse_bytes(n, 16).unwrap();
    let body = "order.multiply(out[0], a, b); order.divide(out[1], a, b);";
    let unscale = power(256).modinv(&n).unwrap();
    on_pairs(P256, body, (&n, 100), |a, b, results| {
        let expected = [a * b * &unscale, a * b.modinv(&n).unwrap_or_default()];
        assert_eq!(results, expected.map(|number| number % &n), "{a:x} {b:x}");
    });
}

/// Every sum in an inverse transform is greatest when all its terms are, with one pattern of signs.
#[test]
fn the_inverse_transforms_take_their_largest_coefficients() {
    // Each with the type of a coefficient, the least and greatest, and what is left to undo.
    for (ring, coefficient, range, undo) in [
        ("ml_kem_ring", "i16", "[0, 2 * ring.Q - 1]", "x"),
        (
            "ml_dsa_ring",
            "i32",
            "[1 - ring.Q, ring.Q - 1]",
            "ring.product(x, 1)",
        ),
    ] {
        let text = format!(
            "import lattice; import {ring}(lattice = lattice) as ring;
            const RANGE: [{coefficient}; 2] = {range};
            entry run(pattern: &[u8; 1], same: &mut [u8; 1]) {{
                buffer p: ring.Polynomial;
                let given = |i| RANGE[(i.u8 & pattern[0]).count_ones() & 1 ^ 1];
                for i in 0..256 {{ p[i] = given(i) }}
                ring.inverse(p);
                ring.forward(p);
                same[0] = 1;
                for i in 0..256 {{
                    let x = p[i] as signed_word;
                    same[0] &= (({undo} - given(i) as signed_word) % ring.Q == 0).u8;
                }}
            }}"
        );
        for program in programs(&text) {
            for pattern in [0, 1, 2, 4, 8, 16, 32, 64, 128, 255] {
                let same = Interpreter::new(&program)
                    .call("run", &[&[pattern]])
                    .unwrap();
                assert_eq!(same, [[1]], "{ring} {} {pattern}", program.word_bits);
            }
        }
    }
}
