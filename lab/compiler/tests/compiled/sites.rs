//! Instructions that do several operations are found however the code around them is written.

use cyclesmith_compiler::{Sites, sites};
use cyclesmith_target::Target;

use crate::rig::{build, checked, compare, count, custom, in_loop, passes, per_block};

const SIGMA: &str = "insn sigma(rd: out, a, #m: u6, #n: u6) { rd = a ^ (a >>> m) ^ (a >>> n) }";
const FQMUL: &str = "fn fqmul(a: i16, b: i16) -> i16 {
    let p = a.i32 * b.i32;
    ((p - (p.i16 * -3327).i32 * 3329) >> 16).i16
}";

fn riscv(base: &str, extension: &str) -> Target {
    custom(&format!("base own; include {base};"), extension, "u74")
}

/// Compiles and checks `body`, which sets `y` from `x`, and gives how often each mnemonic is in it.
#[track_caller]
fn uses<const N: usize>(
    target: &Target,
    items: &str,
    body: &str,
    mnemonics: [&str; N],
) -> [usize; N] {
    let compiled = checked(&per_block(items, body), target);
    println!("{}", compiled.assembly(target));
    mnemonics.map(|mnemonic| count(&in_loop(&compiled, target), target, mnemonic))
}

/// The sites of the instruction `first` and of those after it.
fn sites_of(target: &Target, kernel: &str, first: &str) -> Sites {
    let (program, compiled) = build(kernel, target);
    let input = Vec::from_iter((0..80_u8).map(|byte| byte.wrapping_mul(167)));
    compare(&program, &compiled, target, &[("run", vec![input])]).unwrap();
    let first = target
        .isa()
        .instructions
        .iter()
        .position(|each| each.mnemonic == first);
    passes(sites(&program, target, &compiled, "run", first.unwrap())).unwrap()
}

const ASCON: &str = "import ascon_permutation as ascon;
entry run(input: &[u8; 80], output: &mut [u8; 40]) {
    let [s, k] = load_le([[u64; 5]; 2], input);
    store_le(output, ascon.permute(s ^ k, 12) ^ k);
}";

#[test]
fn ascon_has_sigma_at_all_sixty_sites() {
    let by_table =
        "const R = [[19u6, 28], [61, 39], [1, 6], [10, 17], [7, 41], [0, 0], [0, 0], [0, 0]];
        insn sigma(rd: out, a, #i: u3) { rd = a ^ (a >>> R[i][0]) ^ (a >>> R[i][1]) }";
    for extension in [SIGMA, by_table] {
        for beneath in ["", "include zbb;"] {
            let found = sites_of(
                &riscv("rv64", &format!("{beneath} {extension}")),
                ASCON,
                "sigma",
            );
            assert_eq!(
                (found.found, found.matched),
                (60, 60),
                "{beneath} {extension}"
            );
        }
    }
}

#[test]
fn ascon_has_sigma_by_halves_on_rv32() {
    let sigma = "fn sigma(low: word, high: word, i: u3) -> u64 {
        const R = [[19u6, 28], [61, 39], [1, 6], [10, 17], [7, 41], [0, 0], [0, 0], [0, 0]];
        let x = concat(high, low);
        x ^ (x >>> R[i][0]) ^ (x >>> R[i][1])
    }";
    let apart = "insn sigma(rd: out, a, b, #i: u3) { rd = sigma(a, b, i).u32 }
        insn sigma_high(rd: out, a, b, #i: u3) { rd = (sigma(a, b, i) >> 32).u32 }";
    let together = "insn sigma(a: inout, b: inout, #i: u3) { let x = sigma(a, b, i); a = x.u32; b = (x >> 32).u32 }";
    for (instructions, expected) in [(apart, 120), (together, 60)] {
        let found = sites_of(
            &riscv("rv32", &format!("{sigma} {instructions}")),
            ASCON,
            "sigma",
        );
        assert_eq!(
            (found.found, found.matched),
            (expected, expected),
            "{instructions}"
        );
    }
}

#[test]
fn an_operand_may_be_any_constant() {
    let extension = format!(
        "{FQMUL} insn fqmul(rd: out, a, b) on multiplier latency 3 {{ rd = fqmul(a.i16, b.i16).word }}"
    );
    let body = "y = [fqmul(x[0].i16, 758).u32, fqmul(x[1].i16, -758).u32, fqmul(512, x[2].i16).u32, fqmul(x[3].i16, x[0].i16).u32]";
    for base in ["rv32", "rv64"] {
        assert_eq!(
            uses(&riscv(base, &extension), FQMUL, body, ["fqmul", "mul"]),
            [4, 0],
            "{base}"
        );
    }
}

#[test]
fn a_packed_result_feeds_the_next_instruction() {
    let padd = "fn high(x: u64) -> u32 { (x >> 32).u32 }
        fn padd(a: u64, b: u64) -> u64 { concat(high(a) + high(b), a.u32 + b.u32) }";
    let target = riscv(
        "rv64",
        &format!("{padd} insn padd(rd: out, a, b) {{ rd = padd(a, b) }}"),
    );
    let kernel = format!(
        "{padd} entry run(input: &[u8; 80], output: &mut [u8; 8]) {{
            let x = load_le([u64; 10], input);
            let mut sum = x[0];
            unroll for i in 1..10 {{ sum = padd(sum, x[i]) }}
            store_le(output, sum);
        }}"
    );
    assert_eq!(sites_of(&target, &kernel, "padd").matched, 9);
}

#[test]
fn a_signed_load_needs_no_extension() {
    let body =
        "y[0] = load_le(i16, input[i + 2..]).u32; y[1] = load_le(u8, input[i + 5..]).sext(32)";
    for base in ["rv32", "rv64"] {
        assert_eq!(
            uses(&riscv(base, ""), "", body, ["lh", "lb", "slli", "srai"]),
            [1, 1, 0, 0]
        );
    }
}

#[test]
fn a_long_chain_takes_as_many_instructions_as_it_can() {
    let target = riscv(
        "rv32",
        "insn xor3(rd: out, a, b, c) { rd = a ^ b ^ c } insn mac(rd: out, a, b, c) { rd = a * b + c }",
    );
    let body = "y[0] = (x[0] ^ x[1]) ^ (x[2] ^ x[3]) ^ x[0] * x[1]; y[1] = (x[0] * x[2] + x[1] * x[3]) + (x[2] * x[3] + x[1])";
    assert_eq!(uses(&target, "", body, ["xor3", "xor", "mac"]), [2, 0, 3]);
    // The two share a term, which neither saves alone.
    let body = "let t = x[0] ^ x[1]; y[0] = t ^ x[2]; y[1] = t ^ x[3]";
    assert_eq!(uses(&target, "", body, ["xor3", "xor"]), [2, 0]);
}

#[test]
fn instructions_with_two_results_are_selected() {
    let butterfly = format!(
        "{FQMUL} insn two(a: inout, b: inout, z) on multiplier latency 3 {{
            let t = fqmul(b.i16, z.i16);
            (a, b) = ((a.i16 + t).word, (a.i16 - t).word)
        }}"
    );
    let body = "for (j, k, z) in [(0, 2, 758), (1, 3, 758), (0, 1, -359), (2, 3, 1493)] {
        let t = fqmul(y[k].i16, z);
        (y[j], y[k]) = ((y[j].i16 + t).u32, (y[j].i16 - t).u32);
    }";
    let product =
        "insn two(low: out, high: out, a, b) on multiplier { low = a * b; high = a.mul_high(b) }";
    let wide = "y[0] = x[0] * x[1]; y[1] = x[1].mul_high(x[0])";
    let half_round =
        "insn two(a: inout, d: inout, b, #n: u5) { let sum = a + b; a = sum; d = (d ^ sum) <<< n }";
    let quarter = "for (a, b, d, n) in [(0, 1, 3, 16), (2, 3, 1, 12), (0, 1, 3, 8), (2, 3, 1, 7)] { y[a] += y[b]; y[d] = (y[d] ^ y[a]) <<< n }";
    for (extension, body, expected) in [
        (&butterfly[..], body, 4),
        (product, wide, 1),
        (half_round, quarter, 4),
    ] {
        let found = uses(
            &riscv("rv32", extension),
            FQMUL,
            body,
            ["two", "mul", "add", "xor"],
        );
        assert_eq!(
            [found[0], found[1], found[3]],
            [expected, 0, 0],
            "{extension}"
        );
    }
}

#[test]
fn an_instruction_may_do_a_load_unless_a_store_comes_between() {
    let target = riscv(
        "rv32",
        "insn xorl(rd: out, a, base, i) { rd = a ^ load(u32, base + (i.u8.word << 2)) }",
    );
    let table = "state t: [u32; 256] = [(i * 2654435761 >> 5).u32 for i in 0..256];";
    assert_eq!(
        uses(
            &target,
            table,
            "y[0] = t[x[0].u8] ^ t[x[1].u8] ^ x[2]",
            ["xorl"]
        ),
        [2]
    );
    let stale = "let old = t[x[0].u8]; t[x[1].u8] = x[3]; y[0] = old ^ x[2]";
    assert_eq!(uses(&target, table, stale, ["xorl"]), [0]);
}

#[test]
fn a_near_miss_says_where_the_kernel_differs() {
    let fixed = "insn sigma(rd: out, a) { rd = a ^ (a >>> 19) ^ (a >>> 28) }";
    let narrow = "insn sigma(rd: out, a, #m: u5, #n: u5) { rd = a ^ (a >>> m) ^ (a >>> n) }";
    for (extension, value, expected) in [
        (
            SIGMA,
            "(a ^ (a >>> 19)) + (a >>> 28)",
            "the kernel has `+` where the meaning has `^`",
        ),
        (
            SIGMA,
            "a ^ (a >>> 19) ^ (b >>> 28)",
            "two different values where the meaning has `a` twice",
        ),
        (
            SIGMA,
            "a ^ (a >>> 19) ^ (a >> 28)",
            "the kernel has `>>` where the meaning has a rotate of 64 bits",
        ),
        (
            SIGMA,
            "a ^ (a >>> 19) ^ (a >>> b)",
            "a variable where the meaning has the immediate",
        ),
        (
            fixed,
            "a ^ (a >>> 19) ^ (a >>> 27)",
            "(right by 27) where the meaning rotates left by 36 (right by 28)",
        ),
        (
            narrow,
            "a ^ (a >>> 19) ^ (a >>> 41)",
            "the kernel needs 41, which the immediate",
        ),
    ] {
        let kernel = format!(
            "entry run(input: &[u8; 80], output: &mut [u8; 8]) {{
                let [a, b] = load_le([u64; 2], input);
                store_le(output, {value});
            }}"
        );
        let found = sites_of(
            &riscv("rv64", &format!("include zbb; {extension}")),
            &kernel,
            "sigma",
        );
        let misses = Vec::from_iter(
            found
                .near_misses
                .iter()
                .map(|miss| (miss.location.line(), &miss.difference)),
        );
        assert!(
            matches!(misses[..], [(3, text)] if text.contains(expected)),
            "{value}: {misses:?}"
        );
    }
}
