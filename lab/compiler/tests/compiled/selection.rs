//! Instructions are found from plain source, by their meaning alone.

use cyclesmith_target::Target;

use crate::rig::{alpha, checked, count, custom, in_loop, per_block};

/// Checks how often each mnemonic stands in the loop, and how many instructions there are beyond
/// those of a loop that only copies.
#[track_caller]
fn selects(target: &Target, items: &str, body: &str, expected: &[(&str, usize)], extra: usize) {
    let copying = in_loop(&checked(&per_block("", "()"), target), target).len();
    let compiled = checked(&per_block(items, body), target);
    let code = in_loop(&compiled, target);
    let found: Vec<_> = expected
        .iter()
        .map(|&(mnemonic, _)| (mnemonic, count(&code, target, mnemonic)))
        .collect();
    assert_eq!(
        (&found[..], code.len() - copying),
        (expected, extra),
        "{body}\n{}",
        compiled.assembly(target)
    );
}

fn table(ty: &str, length: usize) -> String {
    format!("const T = [(i * 2654435761 >> 5).{ty} for i in 0..{length}];")
}

#[test]
fn a_lookup_is_three_instructions_on_alpha_and_one_with_sbox() {
    let lookup = "y[0] = T[x[0].byte(2)].u32";
    selects(
        &alpha("alpha"),
        &table("u32", 256),
        lookup,
        &[("extbl", 1), ("s4addq", 1)],
        3,
    );
    let burke = alpha("alpha+burke");
    selects(&burke, &table("u32", 256), lookup, &[("sbox", 1)], 1);
    selects(
        &burke,
        &table("u32", 256),
        "y[0] = T[x[0] >> 24]; y[1] = T[(x[1] >> 8) % 256]",
        &[("sbox", 2)],
        2,
    );
}

#[test]
fn tables_are_widened_replicated_and_striped_for_sbox() {
    let burke = alpha("alpha+burke");
    selects(
        &burke,
        &table("u8", 256),
        "y[0] = T[x[0].byte(1)].u32",
        &[("sbox", 1)],
        1,
    );
    selects(
        &burke,
        &table("u32", 64),
        "y[0] = T[(x[0] >> 10) & 63]",
        &[("sbox", 1)],
        1,
    );
    selects(
        &burke,
        &table("u16", 16),
        "y[0] = T[x[0] >> 28].u32",
        &[("sbox", 1)],
        1,
    );
    selects(
        &burke,
        &table("u32", 512),
        "y[0] = T[x[0] & 511]",
        &[("sbox", 2)],
        4,
    );
    selects(
        &burke,
        &table("u32", 1024),
        "y[0] = T[x[0] & 1023]",
        &[("sbox", 0)],
        3,
    );
}

#[test]
fn a_table_is_synchronised_where_it_is_written_and_aliased_while_it_is() {
    let burke = alpha("alpha+burke");
    let keyed = "state s: [u8; 256]; entry setup(key: &[u8; 16]) { for i in 0..256 { s[i] = key[i & 15] + i.u8 } }";
    // The simulator faults on a stale entry, so a missing sync would not pass.
    selects(&burke, keyed, "y[0] = s[x[0].u8].u32", &[("sbox", 1)], 1);
    selects(
        &burke,
        keyed,
        "s[7] = x[1].u8; y[0] = s[x[0].u8].u32",
        &[("sbox", 0), ("sbox.aliased", 1)],
        3,
    );
}

#[test]
fn an_index_that_is_always_zero_still_compiles() {
    let keyed = "state s: [[u32; 256]; 2] = [[i + 9 for i in 0..256]; 2];";
    for write in ["()", "s[1][0] = x[2]"] {
        let body = format!("{write}; y[0] = s[x[1].u1][(x[0].u64 >> 61) & 255] ");
        checked(&per_block(keyed, &body), &alpha("alpha+burke"));
    }
}

#[test]
fn rotates_fuse_with_exclusive_or() {
    let body = "y[0] ^= x[1] <<< 5; y[2] = (x[3] >>> 9) ^ x[2]";
    selects(&alpha("alpha"), "", "y[0] <<<= 13", &[], 4);
    selects(&alpha("alpha+rotate"), "", body, &[("rol.l", 2)], 4);
    selects(&alpha("alpha+burke"), "", body, &[("rolx.l", 2)], 2);
    selects(
        &alpha("alpha+burke"),
        "",
        "y[0] >>>= x[1]",
        &[("ror.l", 1)],
        1,
    );
}

#[test]
fn a_rotate_written_as_shifts_is_a_rotate() {
    let rotate = alpha("alpha+rotate");
    selects(
        &rotate,
        "",
        "y[0] = x[0] << 7 | x[0] >> 25",
        &[("rol.l", 1)],
        1,
    );
    selects(
        &rotate,
        "",
        "y[0] = x[0] >> 3 ^ x[0] << 29 ^ x[1]",
        &[("rol.l", 1)],
        2,
    );
    selects(
        &rotate,
        "",
        "y[0] = x[0] << (x[1] & 31) | x[0] >> (32 - (x[1] & 31))",
        &[("rol.l", 1)],
        1,
    );
    selects(
        &rotate,
        "",
        "y[0] = x[0] << 7 | x[0] >> 24",
        &[("rol.l", 0)],
        3,
    );
}

#[test]
fn multiplication_modulo_65537_is_found_however_zero_is_raised() {
    let body = "y[0] = (lift(x[0].u16) * lift(x[1].u16) % 65537).u16.u32";
    for lift in [
        "if a == 0 { 65536 } else { a.u64 }",
        "(a - 1).u64 + 1",
        "a.u64 | (a < 1).u64 << 16",
    ] {
        let items = format!("fn lift(a: u16) -> u64 {{ {lift} }}");
        selects(&alpha("alpha+burke"), &items, body, &[("mulmod", 1)], 1);
        selects(
            &alpha("alpha"),
            &items,
            body,
            &[("mull", 1), ("umulh", 0)],
            12,
        );
    }
    // Without the raising, a zero operand gives another result.
    let burke = alpha("alpha+burke");
    let compiled = checked(&per_block("fn lift(a: u16) -> u64 { a.u64 }", body), &burke);
    assert_eq!(count(&in_loop(&compiled, &burke), &burke, "mulmod"), 0);
}

#[test]
fn permutations_are_found_bit_by_bit_or_as_exchanges() {
    let burke = alpha("alpha+burke");
    let each_bit =
        "y[0] = 0; unroll for j in 0..32 { y[0] |= x[0].bit((j * 13 + 5) % 32).u32 << j }";
    selects(&burke, "", each_bit, &[("xbox", 4)], 7);
    let exchanges = "for (n, m) in [(4, 0x0f0f0f0f), (16, 0xffff), (2, 0x33333333), (8, 0xff00ff), (1, 0x55555555)] {
        let t = (y[0] >> n ^ y[1]) & m; y[1] ^= t; y[0] ^= t << n }";
    selects(&burke, "", exchanges, &[("xbox", 8)], 17);
}

#[test]
fn a_new_instruction_is_used_with_no_other_change() {
    let mine = "
        insn xr(a, b, #n: u5, rd: out) encoding concat(0x04u6, a, b, 0u6, n, rd) { rd = ((a.u32 ^ b.u32) <<< n).word }
        insn maj(a, b, c, rd: out) encoding concat(0x05u6, a, b, 0u6, c, rd) { rd = a & b ^ a & c ^ b & c }";
    let target = custom("base alpha; include alpha;", mine, "4w");
    selects(&target, "", "y[0] = (x[0] ^ x[1]) <<< 7", &[("xr", 1)], 1);
    selects(&target, "", "y[0] = x[0] <<< 7", &[("xr", 1)], 1);
    for majority in [
        "x[1] & x[2] ^ x[0] & x[1] ^ x[2] & x[0]",
        "x[0] & x[1] | x[2] & (x[0] | x[1])",
    ] {
        selects(&target, "", &format!("y[0] = {majority}"), &[("maj", 1)], 1);
    }
}

/// Each has too many bits of immediates for every value to be tried, or one that steers nothing.
#[test]
fn open_immediates_match_what_constants_are_simplified_to() {
    let insn = |meaning: &str| {
        let mine = format!(
            "insn mine(a, #p: u5, #q: u5, #r: u5, rd: out) encoding concat(0x04u6, a, 0u1, p, q, r, rd) {{
                let x = a.u32; rd = ({meaning}).word
            }}"
        );
        custom("base alpha; include alpha;", &mine, "4w")
    };
    let uses = |target: &Target, value: &str| {
        let body = format!("let v = x[0] + x[1]; y[0] = {value}");
        let compiled = checked(&per_block("", &body), target);
        count(&in_loop(&compiled, target), target, "mine")
    };
    for meaning in [
        "(x <<< p) ^ (x <<< q) ^ (x <<< r)",
        "(x >>> p) ^ (x >>> q) ^ (x >>> r)",
        "(x >>> p) ^ (x <<< q) ^ (x >> r)",
        "(x >> p) + (x << q) + (x >> r)",
        "((x >>> p) ^ (x >>> q)) >>> r",
        "(x - p.u32) ^ (x >>> q)",
    ] {
        let value = (meaning.replace('x', "v").replace("p.u32", "p"))
            .replace('p', "7")
            .replace('q', "18")
            .replace('r', "3");
        assert_eq!(uses(&insn(meaning), &value), 1, "{meaning}");
    }
    // It would let through bits that these mask, and `checked` would see them.
    let sigma = insn("(x >>> p) ^ (x >>> q) ^ (x >> r)");
    for mask in ["0xffff", "0x0fffffff", "0x1ffffffe"] {
        uses(
            &sigma,
            &format!("(v >>> 7) ^ (v >>> 18) ^ (v >> 3 & {mask})"),
        );
    }
}

#[test]
fn narrow_words_are_masked_only_where_it_matters() {
    let base = alpha("alpha");
    selects(
        &base,
        "",
        "y[0] = ((x[0] + x[1]) * x[2] ^ x[3]) << 3",
        &[("mull", 1)],
        4,
    );
    selects(&base, "", "y[0] = (x[0] + x[1]) >> 3", &[], 3);
    selects(
        &base,
        "const C: u32 = 6 * 7;",
        "y[0] = x[0] * 2 + C - 40; y[1] = x[0] * 2 + 2",
        &[],
        1,
    );
}

#[test]
fn an_instruction_called_by_name_needs_no_mask_on_bits_that_it_ignores_or_clears() {
    let target = Target::load("pax", Some("pax64+ptlu"), &[]).unwrap();
    let body = "y[0] = instruction(\"ptlu.1\", (x[0] + x[1]).word, 0, 2, 0).u8.u32";
    selects(&target, "", body, &[("ptlu.1", 1)], 2);
}
