//! What the passes keep, and what they do under strain.

use cyclesmith_compiler::Class;

use crate::rig::{alpha, build, checked, compare, count, in_loop, per_block, vliw, wide};

#[test]
fn each_instruction_keeps_its_line_function_and_class() {
    let items = "const T = [i.u32 * 3 for i in 0..256];
fn substitute(x: u32) -> u32 { T[x.byte(1)] }
fn turn(x: u32) -> u32 { x <<< 13 }
fn scale(x: u32) -> u32 { x * x }
fn reverse(x: u32) -> u32 { let mut y: u32 = 0; unroll for j in 0..8 { y |= x.bit(j).u32 << 7 - j } y }";
    let target = alpha("alpha");
    let compiled = checked(
        &per_block(
            items,
            "y = [substitute(x[0]), turn(x[1]), scale(x[2]), reverse(x[3])]",
        ),
        &target,
    );
    let code = in_loop(&compiled, &target);
    for (function, line, class, least) in [
        ("substitute", 2, Class::Substitution, 3),
        ("turn", 3, Class::Rotate, 4),
        ("scale", 4, Class::Multiply, 1),
        ("reverse", 5, Class::Permutation, 16),
    ] {
        let own: Vec<_> = code
            .iter()
            .filter(|placed| &*compiled.origin(placed.origin).function == function)
            .collect();
        assert!(own.len() >= least, "{function}");
        for placed in own {
            let origin = compiled.origin(placed.origin);
            assert_eq!(
                (origin.location.line(), placed.class),
                (line, class),
                "{function}"
            );
            assert_eq!(&*compiled.origin(origin.caller.unwrap()).function, "run");
        }
    }
    assert_eq!(code.last().unwrap().class, Class::Branch);
}

#[test]
fn an_index_cut_from_a_rotate_is_no_permutation_and_doubling_no_multiply() {
    let target = alpha("alpha");
    let body = "y[0] = 2 * T[(x[0] <<< 1 <<< 2).byte(1)]";
    let compiled = checked(
        &per_block("const T = [i.u32 * 3 for i in 0..256];", body),
        &target,
    );
    let classes: Vec<Class> = compiled
        .instructions
        .iter()
        .map(|placed| placed.class)
        .collect();
    assert!(
        !classes.contains(&Class::Permutation) && !classes.contains(&Class::Multiply),
        "{classes:?}"
    );
}

#[test]
fn secret_addresses_and_branches_are_flagged_and_no_others() {
    let items = "state t: [u32; 256];";
    for isa in ["alpha", "alpha+burke"] {
        for (body, addresses, branches) in [
            ("y[0] = t[x[0].u8]", 1, 0),
            ("y[0] = t[i & 255] + (x[0] <<< x[1])", 0, 0),
            ("y[0] = if x[0] < x[1] { x[2] } else { x[3] }", 0, 0),
            ("if x[0] < x[1] { t[0] = 1 }", 0, 1),
        ] {
            let code = checked(&per_block(items, body), &alpha(isa)).instructions;
            let flagged = (
                code.iter().filter(|placed| placed.secret_address).count(),
                code.iter().filter(|placed| placed.secret_branch).count(),
            );
            assert_eq!(flagged, (addresses, branches), "{body}");
        }
    }
}

#[test]
fn keys_stay_in_registers_while_there_is_room() {
    let target = alpha("alpha");
    for (keys, loads) in [(8, 4..5), (64, 40..60)] {
        let items = format!("state k: [u32; {keys}];");
        let compiled = checked(
            &per_block(
                &items,
                &format!("unroll for j in 0..{keys} {{ y[0] = y[0] * y[0] + k[j] }}"),
            ),
            &target,
        );
        let code = in_loop(&compiled, &target);
        assert!(
            loads.contains(&count(&code, &target, "ldl")),
            "{}",
            compiled.assembly(&target)
        );
        assert_eq!(count(&code, &target, "stq"), 0);
    }
}

#[test]
fn a_loop_may_carry_more_values_than_there_are_registers() {
    let body = "let mut v = [x[j % 4] + j for j in 0..48];
        for _ in 0..x[0] & 7 { v = [v[(j * 5 + 1) % 48] for j in 0..48]; v[0] += v[47] }
        unroll for j in 0..48 { y[j % 4] = y[j % 4] * 3 + v[j] }";
    for target in [alpha("alpha"), vliw(), wide()] {
        checked(&per_block("", body), &target);
    }
}

#[test]
fn a_branch_that_cannot_reach_goes_through_a_jump() {
    let target = vliw();
    let compiled = checked(
        &per_block(
            "",
            "unroll for _ in 0..200 { y[0] = y[0] * y[1] ^ y[0] >> 3 }",
        ),
        &target,
    );
    assert!(compiled.code.len() > 4096);
    assert!(
        count(
            &compiled.instructions.iter().collect::<Vec<_>>(),
            &target,
            "jump"
        ) >= 2
    );
}

/// A hash and a multi-precision product, each written once for every word size.
const PORTABLE: &str = r#"
    const LIMBS = 512 / word_bits;
    entry multiply(a: &[u8; 64], b: &[u8; 64], product: &mut [u8; 128]) {
        buffer t: [word; 2 * LIMBS];
        for i in 0..LIMBS { t[i] = 0 }
        for i in 0..LIMBS {
            let (x, mut carry) = (load_le(word, a[i * word.bytes..]), 0.word);
            unroll(2) for j in 0..LIMBS {
                let y = load_le(word, b[j * word.bytes..]);
                let low = x * y + carry;
                let sum = low + t[i + j];
                (t[i + j], carry) = (sum, x.mul_high(y) + (low < carry).word + (sum < low).word);
            }
            t[i + LIMBS] = carry;
        }
        for i in 0..2 * LIMBS { store_le(product[i * word.bytes..], t[i]) }
    }
    test "(2^512 - 1)^2" {
        multiply(a = [255; 64], b = [255; 64],
            product = [if i == 0 { 1 } else if i < 64 { 0 } else if i == 64 { 254 } else { 255 } for i in 0..128]);
    }

    fn compress(h: [u32; 5], block: &[u8]) -> [u32; 5] {
        let mut w = load_be([u32; 16], block);
        let [mut a, mut b, mut c, mut d, mut e] = h;
        unroll for t in 0..80 {
            if t >= 16 { w[t % 16] = (w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ w[t % 16]) <<< 1 }
            let f = [b & c | !b & d, b ^ c ^ d, b & c | b & d | c & d, b ^ c ^ d][t / 20];
            let k = [0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6][t / 20];
            (a, b, c, d, e) = ((a <<< 5) + f + e + k + w[t % 16], a, b <<< 30, c, d);
        }
        h + [a, b, c, d, e]
    }
    entry sha1(input: &[u8], digest: &mut [u8; 20]) {
        let mut h: [u32; 5] = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
        let whole = input.len() & !63;
        for i in 0..whole step 64 { h = compress(h, input[i..]) }
        buffer tail: [u8; 128];
        let left = input.len() - whole;
        let end: word = if left < 56 { 64 } else { 128 };
        for i in 0..end { tail[i] = if i < left { input[whole + i] } else if i == left { 0x80 } else { 0 } }
        store_be(tail[end - 8..], input.len().u64 * 8);
        for i in 0..end step 64 { h = compress(h, tail[i..]) }
        store_be(digest, h);
    }
    test "FIPS 180" { sha1(input = "abc", digest = hex"a9993e36 4706816a ba3e2571 7850c26c 9cd0d89d") }
"#;

#[test]
fn hashes_and_multi_precision_arithmetic_run_on_every_word_size() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut bytes = |count| (0..count).map(|_| random.u8(..)).collect::<Vec<u8>>();
    let calls = [
        ("multiply", vec![bytes(64), bytes(64)]),
        ("sha1", vec![bytes(0)]),
        ("sha1", vec![bytes(190)]),
    ];
    for target in [alpha("alpha"), vliw(), wide()] {
        let (program, compiled) = build(PORTABLE, &target);
        crate::rig::vectors_hold(&program, &compiled, &target);
        compare(&program, &compiled, &target, &calls).unwrap();
    }
}
