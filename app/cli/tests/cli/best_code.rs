//! The compiler's code is as short as the experts', and no instruction makes it slower.

use crate::support::Folder;

/// The instructions for one more piece of `bytes`.
fn instructions(kernel: &str, bytes: usize, isa: &str) -> u64 {
    let machine = if isa.starts_with("rv32") {
        "ibex"
    } else {
        "cva6"
    };
    let [one, two] = [bytes, 2 * bytes].map(|bytes| {
        let call =
            format!("sim {kernel} --machine {machine} --isa {isa} --bytes {bytes} --format json");
        Folder::new().run(&call).rows()[0]["instructions"]
            .as_u64()
            .unwrap()
    });
    two - one
}

/// The figures are those of Zhang and others, Stoffelen, and Cheng and others.
#[test]
fn keccak_ascon_and_the_ntt_are_within_a_twentieth_of_hand_written_code() {
    for (kernel, bytes, isa, best) in [
        ("keccak-f1600", 200, "rv64", 5049),
        ("keccak-f1600", 200, "rv64+zbb", 3405),
        ("keccak-f1600", 200, "rv32", 12740),
        ("keccak-f1600", 200, "rv32+zbb", 11554),
        ("ascon-hash256", 8, "rv64+zbb", 443),
        ("ascon-hash256", 8, "rv32+zbb", 1353),
        ("ntt-ml-kem", 512, "rv64", 6871),
        ("ntt-ml-kem", 512, "rv32", 6870),
    ] {
        let ours = instructions(kernel, bytes, isa);
        assert!(100 * ours <= 105 * best, "{kernel} on {isa} takes {ours}");
    }
}

/// The figures are those of the RISC-V crypto group's C, by Clang 22.
#[test]
fn aes_and_sha2_with_zkn_on_rv32_are_no_longer_than_clangs() {
    for (kernel, bytes, best) in [
        ("aes-128-ecb", 16, 242),
        ("sha256", 64, 1663),
        ("sha512", 128, 6206),
    ] {
        let ours = instructions(kernel, bytes, "rv32+zkn");
        assert!(ours <= best, "{kernel} takes {ours}");
    }
}

/// Each has sites, and would lose if it were used at them all.
#[test]
fn an_instruction_that_would_lose_is_held_back() {
    let folder = Folder::new();
    for (instruction, kernel, machine) in [
        // By the registers that it keeps in use.
        ("(rd: inout, a, b) { rd ^= a ^ b }", "sha3-256", "u74"),
        (
            "(rd: out, a, b, c) latency 1 { rd = a + b + c }",
            "chacha20",
            "ibex",
        ),
        // By its latency.
        (
            "(rd: inout, a, b) latency 2 { rd = rd & a ^ ~rd & b }",
            "md5",
            "p550",
        ),
        // In encryption, though decryption gains more.
        (
            "(rd: out, a, b, #n: u2) latency 4 { rd = b + 4 * a.byte(n).word }",
            "bf-cbc",
            "p550",
        ),
        // By the variant that the kernel takes for it.
        (
            "(rd: out, a, b, c) latency 4 { rd = a ^ ~b & c }",
            "sha3-256",
            "ibex",
        ),
    ] {
        folder.write("x.isa", format!("insn x{instruction}"));
        let call =
            format!("try x.isa {kernel} --machine {machine} --bytes 2KiB --no-gates --format json");
        let row = &folder.run(&call).rows()[0];
        assert!(row["speedup"].as_f64().unwrap() >= 1.0, "{row}");
        assert!(
            row["sites_matched"].as_u64().unwrap() < row["sites"].as_u64().unwrap()
                || row["sites"] == 0,
            "{row}"
        );
    }
}

#[test]
fn try_counts_sites_and_explains_a_near_miss() {
    let folder = Folder::new();
    let tried = |instruction: &str, format: &str| {
        folder.write("x.isa", instruction);
        folder.run(&format!(
            "try x.isa ascon-hash256 --machine u74 --bytes 64 --no-gates --format {format}"
        ))
    };
    let sigma = "insn sigma(rd: out, a, #m: u6, #n: u6) { rd = a ^ (a >>> m) ^ (a >>> n) }";
    let row = &tried(sigma, "json").rows()[0];
    assert!(row["sites"] == 60 && row["sites_matched"] == 60, "{row}");
    let table = tried(&sigma.replace("u6", "u5"), "table").text();
    assert!(
        table.contains("A near miss in ascon-hash256, for sigma at"),
        "{table}"
    );
}

#[test]
fn a_kernel_keeps_its_usual_variant_if_that_gains_more() {
    let folder = Folder::new();
    folder.write(
        "x.isa",
        "insn turn(low: inout, high: inout, #n: u6) {
            let x = concat(high, low) <<< n;
            (low, high) = (x.u32, (x >> 32).u32)
        }",
    );
    let cycles = |flags: &str| {
        let call = format!(
            "sim keccak-f1600 --machine ibex --isa x.isa --bytes 200 --format json {flags}"
        );
        folder.run(&call).rows()[0]["cycles"].as_u64().unwrap()
    };
    assert_eq!(cycles(""), cycles("--param interleaved=0"));
    assert!(cycles("") < cycles("--param interleaved=1"));
}

#[test]
fn try_says_what_kept_an_instruction_from_its_sites() {
    let folder = Folder::new();
    let tried = |instructions: &str, rest: &str| {
        folder.write("x.isa", instructions);
        folder.run(&format!("try x.isa --no-gates --bytes 100 {rest}"))
    };
    let xorrot = "insn xorrot(rd: out, a, b, #n: u5) { rd = (a ^ b) <<< n }";
    let idle = "insn idle(rd: out, a) { rd = a * a + 1 }";
    for (instructions, kernel, note) in [
        (
            xorrot.replace("u5", "u4"),
            "chacha20",
            "needs 16, which the immediate `n` can't give",
        ),
        (
            xorrot.replace('^', "+"),
            "chacha20",
            "has `^` where the meaning has `+`",
        ),
        (
            format!("{xorrot} {idle}"),
            "chacha20",
            "No kernel used idle.",
        ),
        (xorrot.into(), "ntt-ml-kem", "takes 512 bytes"),
    ] {
        let table = tried(&instructions, &format!("{kernel} --machine ibex")).text();
        assert!(table.contains(note), "{table}");
    }
    let chi = "insn chi(rd: out, a, b, c) { rd = a ^ ~b & c }";
    assert!(
        !tried(chi, "sha3-256 --machine ibex")
            .text()
            .contains("near miss")
    );
    tried(
        "insn low(rd: out, a) { rd = a.u32 + 1 }",
        "md5 --machine cva6",
    )
    .fails(1, "it suits `rv32`");
    tried(xorrot, "md5 --machine ibex --small --param compact=0").fails(2, "leave one out");
}
