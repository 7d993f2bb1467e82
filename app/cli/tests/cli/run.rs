//! `run`, on programs that need no outside compiler.

use crate::support::{Folder, bytes};

#[test]
fn wider_risc_v_machines_take_fewer_cycles_for_the_same_bytes() {
    let folder = Folder::new();
    let input = bytes(1, 32 + 4096);
    folder.write("data", &input[32..]);
    let (key, iv) = (hex::encode(&input[..16]), hex::encode(&input[16..32]));
    let expected = folder
        .run(&format!(
            "cipher aes-128-cbc --no-pad --key-hex {key} --iv {iv} data"
        ))
        .bytes();
    folder
        .run("compile aes-128-cbc --machine cva6 --emit elf -o program")
        .succeeds();
    let cycles = ["cva6", "u74", "boom-large", "p550"].map(|machine| {
        let arguments = format!("run --machine {machine} --stats stats.json program");
        assert!(
            folder.pipe(&arguments, &*input).bytes() == expected,
            "{machine}"
        );
        let rows: serde_json::Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
        rows[0]["cycles"].as_u64().unwrap()
    });
    assert!(
        cycles[0] > cycles[1] && cycles[1] > cycles[2].max(cycles[3]),
        "{cycles:?}"
    );
    folder
        .run("run --machine p550 --isa alpha program")
        .fails(1, "pass `--isa rv64`");
    folder
        .run("run --machine cm-4wc program")
        .fails(2, "is a VLIW");
    for isa in ["", "--isa zbb", "--isa rv64"] {
        folder
            .run(&format!("run --machine ibex {isa} program"))
            .fails(
                2,
                "program is a 64-bit program, and `ibex` is a 32-bit core",
            );
    }
    folder
        .run("explain program --machine u74 --bytes 16")
        .fails(2, "takes no message");
    folder
        .run("explain rc4 --machine u74 --function main")
        .fails(2, "are for an ELF file");
}

#[test]
fn a_renamed_base_runs_the_same_programs_in_the_same_cycles() {
    let folder = Folder::new();
    let base = folder.run("show rv64").text();
    folder.write("mine.isa", base.replace("base rv64;", "base mine;"));
    folder.write(
        "mine.toml",
        "extends = \"u74\"\nisa = \"./mine.isa+zba+zbb\"",
    );
    folder
        .run("compile rc4 --machine mine.toml --emit elf -o program")
        .succeeds();
    let [copy, original] = ["mine.toml", "u74"].map(|machine| {
        let arguments = format!("run --machine {machine} --stats stats.json program");
        let ran = folder.pipe(&arguments, bytes(1, 80));
        assert!(!ran.errors().contains("lacks"), "{}", ran.errors());
        let output = ran.bytes();
        let rows: serde_json::Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
        (output, rows[0]["cycles"].as_u64().unwrap())
    });
    assert_eq!(copy, original);
}

/// As `show zkne` printed it when there was only `rv64`.
const EARLIER_ZKNE: &str =
    "// RISC-V's AES encryption: half a round in an instruction, and the key schedule.
extension zkne;
include zkn_common;

insn aes64es(rd: out, rs1, rs2) encoding r_type(OP, 0, 0x19, rd, rs1, rs2) {
    rd = substituted(rs1, rs2, 1, S)
}
insn aes64esm(rd: out, rs1, rs2) encoding r_type(OP, 0, 0x1b, rd, rs1, rs2) {
    rd = mixed(substituted(rs1, rs2, 1, S))
}
";

#[test]
fn an_earlier_copy_of_an_extension_is_that_extension_until_it_is_edited() {
    let folder = Folder::new();
    let sim = |isa| folder.run(&format!("sim rc4 --bytes 16 --machine u74 --isa {isa}"));
    folder.write("copy.isa", EARLIER_ZKNE);
    sim("zkn+copy.isa").succeeds();
    sim("copy.isa+zkn").succeeds();
    folder.write("copy.isa", EARLIER_ZKNE.replace("0x19", "0x18"));
    sim("zkn+copy.isa").fails(1, "is already called `zkne`");
}

#[test]
fn a_c_file_is_to_be_compiled_first() {
    let folder = Folder::new();
    folder.write("p.c", "int main(void) { return 0; }");
    for command in ["try zknh", "discover -o x.isa", "explain"] {
        folder
            .run(&format!("{command} p.c --machine u74"))
            .fails(2, "`p.c` is a program's source, not a kernel: compile it");
    }
}
