//! RISC-V's extensions, and a user's own.

use crate::support::{Folder, XORROT};

#[test]
fn zkn_takes_no_more_instructions_than_the_risc_v_crypto_groups_code() {
    let folder = Folder::new();
    for (subject, block, most) in [
        ("aes-128-ecb", 16.0, 75.0),
        ("aes-128-cbc", 16.0, 75.0),
        ("aes-128-cbc --decrypt", 16.0, 75.0),
        ("sha256", 64.0, 2082.0),
    ] {
        let sim = format!("sim {subject} --machine p550 --isa rv64+zkn --format json");
        let instructions = folder.run(&sim).rows()[0]["instructions"].as_f64().unwrap();
        assert!(
            instructions * block / 4096.0 <= most,
            "{subject}: {instructions}"
        );
    }
}

/// `sim` holds each to the native library.
#[test]
fn aes_is_right_with_either_half_of_zkn_alone() {
    for extension in ["zkne", "zknd"] {
        for subject in [
            "aes-192-cbc",
            "aes-256-ctr --bytes 37",
            "aes-128-gcm --bytes 37 --decrypt",
        ] {
            let sim = format!("sim {subject} --machine p550 --isa rv64+{extension}");
            Folder::new().run(&sim).succeeds();
        }
    }
}

#[test]
fn gcm_is_right_at_every_kind_of_ending() {
    for (isa, bytes) in [
        ("rv64", 0),
        ("rv64", 15),
        ("rv64", 32),
        ("rv64+zkn", 0),
        ("rv64+zkn", 1),
        ("rv64+zkn", 48),
    ] {
        let sim = format!("sim aes-256-gcm --machine p550 --isa {isa} --bytes {bytes}");
        Folder::new().run(&sim).succeeds();
    }
}

#[test]
fn a_fused_xor_rotate_speeds_chacha20_up_with_no_edit_to_it() {
    let folder = Folder::new();
    folder.write("xorrot.isa", XORROT);
    let command = "try xorrot.isa chacha20 rc4 --machine p550 --bytes 1KiB --no-gates";
    let rows = folder.run(&format!("{command} --format json")).rows();
    let speedups: Vec<f64> = rows
        .iter()
        .map(|row| row["speedup"].as_f64().unwrap())
        .collect();
    assert!(speedups[0] > 1.15 && speedups[1] == 1.0, "{speedups:?}");
    assert!((speedups[2] - speedups[0].sqrt()).abs() < 1e-9);
    // Sixteen blocks of 80 quarter rounds, each with four.
    assert_eq!([&rows[0]["uses"], &rows[1]["uses"]], [16 * 80 * 4, 0]);
    let table = folder.run(command).text();
    assert!(
        table.contains("xorrot at chacha20.kernel:") && table.contains("geometric mean"),
        "{table}"
    );
    let per_byte = rows[0]["cycles"].as_f64().unwrap() / 1024.0;
    assert!(table.contains(&format!(" {per_byte:.2} ")), "{table}");
}

#[test]
fn sha256s_functions_are_found_as_the_standard_writes_them() {
    let folder = Folder::new();
    for last in [">>>", ">>"] {
        let meaning = format!("(a.u32 >>> p) ^ (a.u32 >>> q) ^ (a.u32 {last} r)");
        let insn =
            format!("insn mix(rd: out, a, #p: u5, #q: u5, #r: u5) {{ rd = ({meaning}).word }}");
        folder.write("mix.isa", insn);
        for base in ["rv64", "rv64+zbb"] {
            let call =
                format!("try mix.isa sha256 --machine u74 --isa {base} --bytes 1 --no-gates");
            let rows = folder.run(&format!("{call} --format json")).rows();
            // Two in each of 64 rounds, or in each of the schedule's 48 steps.
            let expected = if last == ">>>" { 128 } else { 96 };
            assert_eq!(rows[0]["uses"], expected, "{last} on {base}");
        }
    }
}

#[test]
fn an_extension_with_no_base_lies_over_the_machines_own() {
    let folder = Folder::new();
    folder.write("xorrot.isa", XORROT);
    let sim = |isa: &str| {
        let call = format!("sim chacha20 --machine u74 --bytes 64 --isa {isa} --format json");
        folder.run(&call).rows()
    };
    let whole = sim("rv64+zba+zbb+xorrot.isa");
    assert_eq!(sim("xorrot.isa"), whole);
    assert_eq!(sim("+xorrot.isa"), whole);

    let tried = |file: &str, isa: &str| {
        let call = format!("try {file} chacha20 --machine u74 --bytes 64 --isa {isa} --no-gates");
        folder.run(&format!("{call} --format json")).rows()
    };
    let whole = tried("xorrot.isa", "rv64+zba+zbb+zbs");
    assert_eq!(tried("xorrot.isa", "zbs"), whole);
    assert_eq!(tried("+xorrot.isa", "+zbs"), whole);
}

#[test]
fn try_gives_its_table_without_the_synthesis_tools() {
    let folder = Folder::new();
    folder.write("xorrot.isa", XORROT.replace(") {", ") on crypto {"));
    let command = "PATH= $CYCLESMITH try xorrot.isa chacha20 --machine p550 --bytes 64";
    folder.shell(command).fails(1, "--set units.crypto.count=1");
    let table = folder
        .shell(&format!("{command} --set units.crypto.count=1"))
        .text();
    assert!(
        table.contains("xorrot at") && table.contains("apt-get install yosys"),
        "{table}"
    );
}

#[test]
fn an_extension_that_cannot_be_laid_is_refused() {
    let folder = Folder::new();
    let full = "for i in 0..5 { insn \"wide{i}\"(rd: out, a, #n: u15) { rd = a + n.word } }";
    for (text, status, message) in [
        ("", 2, "adds no instruction to `rv64"),
        (
            "insn big(rd: out, a, b, #n: u11) { rd = a + b + n.word }",
            1,
            "room for 25 bits",
        ),
        (
            full,
            1,
            "`wide4` gets no encoding: the custom opcodes are full",
        ),
        (
            "insn mine(rd: out, a, b) encoding r_type(OP, 0, 0, rd, a, b) { rd = a }",
            1,
            "`mine` and `add` clash",
        ),
    ] {
        folder.write("mine.isa", text);
        folder
            .run("try mine.isa --machine p550")
            .fails(status, message);
    }
    folder
        .run("compile --emit header")
        .fails(2, "name an extension");
    folder
        .run("compile --emit header --isa alpha+burke")
        .fails(2, "use the base `rv64`");
    folder.run("compile bf-cbc").fails(2, "and a machine");
    folder
        .run("sim rc4 --machine 4w --isa alpha+zba")
        .fails(1, "for a RISC-V base");
}
