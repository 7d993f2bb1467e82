//! RISC-V's extensions and a user's own, through QEMU, GCC and Yosys.

use crate::support::{Folder, XORROT, bytes};

const QEMU: &str = "qemu-riscv64 -cpu rv64,zkn=true";
const ALL: &str = "rv64+zba+zbb+zbc+zbs+zkn";

/// `sim` holds its own result to the native library, so QEMU's is held to that.
#[test]
fn compiled_kernels_give_the_right_bytes_under_qemu() {
    let folder = Folder::new();
    let data = bytes(1, 1008);
    folder.write("data", &data);
    let others = [
        ("aes-192-ctr", 24, 16),
        ("aes-256-gcm", 32, 12),
        ("chacha20", 32, 16),
        ("md5", 0, 0),
        ("sha1", 0, 0),
        ("sha256", 0, 0),
        ("sha512", 0, 0),
    ];
    for (name, key_len, iv_len) in crate::support::BURKE_CIPHERS.into_iter().chain(others) {
        let (key, iv) = (bytes(2, key_len), bytes(3, iv_len));
        folder.write("all", [&key[..], &iv, &data].concat());
        let flags = [("--key-hex", key), ("--iv", iv)].into_iter();
        let given = flags.filter(|(_, bytes)| !bytes.is_empty());
        let keyed: String = given
            .map(|(flag, bytes)| format!("{flag} {} ", hex::encode(bytes)))
            .collect();
        let directions = if name.starts_with("aes") {
            &["", "--decrypt"][..]
        } else {
            &[""]
        };
        for (isa, direction) in ["rv64", ALL]
            .iter()
            .flat_map(|isa| directions.iter().map(move |each| (isa, each)))
        {
            let subject = format!("{name} {direction} --machine p550 --isa {isa}");
            let expected = folder
                .run(&format!("sim {subject} {keyed} --input data -o -"))
                .bytes();
            folder
                .run(&format!("compile {subject} --emit elf -o program"))
                .succeeds();
            assert!(
                folder.shell(&format!("{QEMU} ./program < all")).bytes() == expected,
                "{subject}"
            );
        }
    }
}

#[test]
fn chacha20_is_openssls() {
    let folder = Folder::new();
    folder.write("data", bytes(1, 1000));
    let (key, iv) = (
        hex::encode(bytes(2, 32)),
        format!("fdffffff{}", hex::encode(bytes(3, 12))),
    );
    let sim = format!("sim chacha20 --machine p550 --key-hex {key} --iv {iv} --input data -o -");
    let theirs = folder.shell(&format!("openssl enc -chacha20 -K {key} -iv {iv} -in data"));
    assert!(folder.run(&sim).bytes() == theirs.bytes());
}

const SHAPES: &str = "
insn choose(rd: out, a, b, c) { rd = a & b | ~a & c }
insn accumulate(rd: inout, a, #by: s9) { rd += a * by }
insn split(low: out, high: out, a) { low = a.u32.word; high = a >> 32 }
insn \"store.swapped\"(address, int) on memory { store(address, int.swap_bytes()) }
insn seven(rd: out) { rd = 7 }
for n in [10] {
    insn picky(rd: inout, a, #by: u2) where by != 1 where rd != n where rd != n + 1 where rd != n + 5
        where a != 5 where a != n where a != n + 4 where a != n + 5 { rd += a << by }
}";

const CALLER: &str = r#"
#include <stdio.h>
#include "mine.h"

int main(void) {
    uint64_t high, cell = 0, low = insn_split(&high, 0x100000002);
    insn_store_swapped(&cell, 0xab);
    printf("%lx %lx ", insn_xorrot(0x80000001, 0x10, 4), insn_xorrot(insn_xorrot(1, 0, 31), 0, 2));
    printf("%lx %ld ", insn_choose(0xf0, 0xaa, 0x55), (long)insn_accumulate(5, 3, -200));
    printf("%lx ", insn_picky(insn_picky(1, 1, 0), insn_picky(2, 3, 2), 3));
    printf("%lx %lx %lx %lx", low, high, cell, insn_seven());
}"#;

#[test]
fn stock_gcc_calls_each_shape_of_instruction_through_the_header() {
    let folder = Folder::new();
    folder.write("mine.isa", format!("{XORROT}{SHAPES}"));
    folder.write("main.c", CALLER);
    folder
        .run("compile mine.isa --emit header -o mine.h")
        .succeeds();
    let gcc = "riscv64-linux-gnu-gcc -static -Wall -Wextra -Werror main.c -o main";
    for level in ["-O0", "-O2"] {
        folder.shell(&format!("{gcc} {level}")).succeeds();
        let printed = folder
            .run("run --machine p550 --isa rv64+mine.isa main")
            .text();
        assert_eq!(printed, "118 2 a5 -595 72 2 1 ab00000000000000 7");
    }
    folder.write("main.c", CALLER.replace("0x10, 4", "0x10, 32"));
    folder.shell(gcc).fails(1, "n is out of range");
    folder.write("main.c", CALLER.replace("1, 1, 0", "1, 1, 1"));
    folder.shell(gcc).fails(1, "by is out of range");
}

const NARROW_CALLER: &str = r#"
#include "mine.h"

__attribute__((used)) static int check(void) {
    uint32_t high, cell = 0, low = insn_split(&high, 0x10002);
    insn_store_swapped(&cell, 0xab);
    return (insn_xorrot(0x80000001, 0x10, 4) != 0x118) + (insn_accumulate(5, 3, -200) != -595u)
        + (insn_picky(insn_picky(1, 1, 0), insn_picky(2, 3, 2), 3) != 0x72)
        + (low != 2) + (high != 1) + (cell != 0xab000000) + (insn_rol_l(0x80000001, 1) != 3);
}

__asm__(".globl _start\n_start: call check; addi a0, a0, 40; li a7, 93; ecall");
"#;

#[test]
fn gcc_and_clang_call_through_a_header_on_rv32() {
    let folder = Folder::new();
    let shapes = SHAPES
        .replace("a.u32.word", "a.u16.word")
        .replace(">> 32", ">> 16");
    folder.write("mine.isa", format!("include burke;\n{XORROT}{shapes}"));
    folder.write("main.c", NARROW_CALLER);
    folder
        .run("compile mine.isa --machine ibex --emit header -o mine.h")
        .succeeds();
    let flags = "-ffreestanding -fno-pic -mno-relax -Wall -Wextra -Werror -c main.c";
    for compiler in [
        "riscv64-linux-gnu-gcc -O2",
        "clang --target=riscv32 -O0",
        "clang --target=riscv32 -O2",
    ] {
        let build = format!(
            "{compiler} -march=rv32imc -mabi=ilp32 {flags} && riscv64-linux-gnu-ld -melf32lriscv main.o -o main"
        );
        folder.shell(&build).succeeds();
        folder
            .run("run --machine ibex --isa mine.isa main")
            .fails(40, "");
    }
    (folder.shell(&format!("riscv64-linux-gnu-gcc {flags}"))).fails(1, "are for RV32");
}

/// QEMU decodes these, so it shows that a wrapper puts each field in its place.
#[test]
fn the_header_for_a_standard_extension_runs_under_qemu() {
    let folder = Folder::new();
    folder
        .run("compile --isa rv64+zkn --emit header -o zkn.h")
        .succeeds();
    let main =
        "#include \"zkn.h\"\nint main(void) { return insn_rori(insn_rev8(insn_packh(3, 5)), 53); }";
    folder.write("main.c", main);
    folder
        .shell("riscv64-linux-gnu-gcc -static -O2 main.c -o main")
        .succeeds();
    folder
        .shell(&format!("{QEMU} ./main"))
        .fails(0x0305 >> 5, "");
}

/// `synth` has Yosys evaluate each module, and fails unless that gives the meaning's values.
#[test]
fn every_operator_becomes_verilog_that_agrees_with_its_meaning() {
    let folder = Folder::new();
    let every = "
        const TABLE: [u8; 11] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 255];
        fn all(a: _, b: _) -> word {
            let results = [
                a + b, a - b, a * b, a.mul_high(b), a.clmul(b), a.clmul_high(b), a / b, a % b, a & b, a | b, ~a,
                a << b, a >> b, a.shr_signed(b), a <<< b, a >>> b, a <<< 1, a >>> 3, a.count_ones(),
                a.leading_zeros(), b.trailing_zeros(), if a < b { a } else { b },
            ];
            let mut sum = concat(a == b, a != b, a <= b, a.lt_signed(b), a.le_signed(b)).word ^ a.sext(64);
            for i in 0..results.len() { sum ^= results[i].word << 2 * i + 5 }
            sum
        }
        insn even(rd: out, a, b) { rd = all(a.u4, b.u4) }
        insn odd(rd: out, a, b) { rd = all(a.u5, b.u5) ^ TABLE[b.u5].word }
        insn wires(rd: out, a) { rd = a.u32.swap_bytes().word }
        insn fetch(rd: out, a) on memory { rd = load(u8, a & ~0x3ff | (a ^ a >> 8).u8.word << 2).word }
        insn nothing() {}";
    folder.write("every.isa", format!("{XORROT}{every}"));
    let command =
        "CYCLESMITH_CACHE=cache $CYCLESMITH synth --isa every.isa --verilog every.sv --format json";
    let rows = folder.shell(command).rows();
    let designs: Vec<&str> = rows
        .iter()
        .map(|row| row["design"].as_str().unwrap())
        .collect();
    assert_eq!(
        designs,
        ["xorrot", "even", "odd", "wires", "fetch", "64-bit adder"]
    );
    let area = |row: usize| rows[row]["area_in_adders"].as_f64().unwrap();
    assert!(
        (0.2..2.0).contains(&area(0)) && area(3) == 0.0 && area(5) == 1.0,
        "{rows:?}"
    );
    assert!((0.3..2.0).contains(&rows[0]["delay_in_adders"].as_f64().unwrap()));
    folder
        .shell("verilator --lint-only -Wno-MULTITOP every.sv")
        .succeeds();
}

/// One of each kind of logic that is quick to synthesise.
#[test]
fn the_estimate_of_delay_is_within_a_quarter_of_synthesis() {
    let command = "$CYCLESMITH synth --isa zba+zbb+zbkx+zknh --format json";
    let rows = Folder::new().shell(command).rows();
    let misses = Vec::from_iter(rows.iter().filter(|row| {
        let [real, estimate] = ["delay_in_adders", "estimated_delay_in_adders"]
            .map(|column| row[column].as_f64().unwrap());
        (estimate - real).abs() > real / 4.0
    }));
    assert!(
        rows.len() > 40 && 10 * misses.len() <= rows.len(),
        "{misses:#?}"
    );
}
