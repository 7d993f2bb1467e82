//! `run` and `explain` on RISC-V programs that use the C library.

use serde_json::Value;

use crate::support::Folder;

const GCC: &str = "riscv64-linux-gnu-gcc";
const CLANG: &str = "clang --target=riscv64-linux-gnu";
const QEMU: &str = "qemu-riscv64 -cpu rv64,zkn=true";

/// Builds one of the C files beside this one, as `p`.
fn build(compiler: &str, name: &str) -> Folder {
    let folder = Folder::new();
    let source = format!(
        "{}/tests/external/linux/{name}.c",
        env!("CARGO_MANIFEST_DIR")
    );
    let libraries = if compiler.contains("-nostdlib") {
        ""
    } else {
        "-lm"
    };
    folder
        .shell(&format!(
            "{compiler} -O2 -frounding-math -static '{source}' {libraries} -o p"
        ))
        .succeeds();
    folder
}

fn statistics(folder: &Folder, arguments: &str) -> Vec<Value> {
    folder
        .run(&format!("run --stats s.json {arguments}"))
        .succeeds();
    serde_json::from_slice(&folder.read("s.json")).unwrap()
}

#[test]
fn giving_a_core_what_it_lacks_is_said() {
    let folder = Folder::new();
    folder.write("p.c", "int main(void) { return 0; }");
    let compile = format!("{GCC} -static -march=rv64gc_zbb_zbkc_zknh p.c -o p");
    folder.shell(&compile).succeeds();
    let said = |machine: &str| {
        let ran = folder.run(&format!("run --machine {machine} --stats s.json p"));
        assert!(ran.0.status.success(), "{}", ran.errors());
        ran.errors()
    };
    assert!(said("u74").contains("`u74` lacks `zbkc`, `zknh`,"));
    assert!(said("cva6").contains("`cva6` lacks `zbb`, `zbkc`, `zknh`,"));
    assert!(said("4w").contains("`4w` lacks `rv64`,"));
    assert_eq!(said("u74 --isa zbkc+zknh"), "");
    assert_eq!(said("u74 --set isa=rv64+zbb+zkn"), "");
}

#[test]
fn streams_heap_and_floating_point_are_as_under_qemu() {
    for (compiler, modes) in [
        (GCC, ["p550", "cva6", "4w --isa rv64"]),
        (CLANG, ["u74", "boom-large", "u74 --functional"]),
    ] {
        let folder = build(compiler, "library");
        let under = |runner: &str| {
            folder
                .shell(&format!(
                    "echo pi 3.14159 tiny 1e-310 | {runner} p one '' --three"
                ))
                .0
        };
        let expected = under(QEMU);
        assert_eq!(
            (expected.status.code(), &*expected.stderr),
            (Some(42), &b"farewell\n"[..])
        );
        for mode in modes {
            assert_eq!(
                under(&format!("$CYCLESMITH run --stats s.json --machine {mode}")),
                expected,
                "{mode}"
            );
        }
    }
}

#[test]
fn files_are_as_under_qemu() {
    let folder = build(GCC, "files");
    folder.write("input", "first line\nsecond line\n");
    folder.shell("mkdir out; ln -s input link").succeeds();
    let under = |runner: &str| {
        folder
            .shell(&format!("{runner} p && cat out/* && rm out/copy"))
            .text()
    };
    let expected = under(QEMU);
    assert!(expected.ends_with(" 23 second line\n"));
    assert_eq!(
        under("$CYCLESMITH run --machine u74 --allow-write out"),
        expected
    );
}

#[test]
fn a_32_bit_program_gets_what_qemu_gives_it() {
    let folder = build(
        &format!("{GCC} -march=rv32imac -mabi=ilp32 -nostdlib -mno-relax"),
        "narrow",
    );
    let under = |runner: &str| folder.shell(&format!("rm -f out; {runner} p one two")).0;
    let expected = under("qemu-riscv32");
    assert_eq!(expected.status.code(), Some(42));
    assert!(expected.stdout.starts_with(b"one,two"));
    let ours = "$CYCLESMITH run --stats s.json --machine ibex --allow-write out";
    assert_eq!(under(ours), expected);
    let wrong = folder.run("run --machine u74 --isa rv64 p");
    wrong.fails(1, "pass `--isa rv32`");
}

#[test]
fn crypto_instructions_run_because_the_file_declares_them() {
    for compiler in [GCC, CLANG] {
        let folder = build(&format!("{compiler} -march=rv64gc_zbb_zkn"), "crypto");
        let expected = folder.shell(&format!("{QEMU} p")).text();
        assert!(expected.starts_with("69c4e0d86a7b0430d8cdb78070b4c55a\n"));
        assert_eq!(folder.run("run --machine cva6 p").text(), expected);
        assert_eq!(
            statistics(&folder, "--machine p550 p")[0]["isa"],
            "rv64+zbb+zkn"
        );
        let plain = folder.run("run --machine cva6 --isa rv64+zbb p");
        assert!(plain.errors().contains("in main+0x"));
        plain.fails(1, "of the extension `zkn");
    }
}

#[test]
fn a_program_reaches_only_what_is_allowed() {
    let folder = build(GCC, "probe");
    folder.shell("mkdir work work/out data; echo kept | tee work/in data/table key; cd work; ln -s ../key escape; ln -s ../in out/back").succeeds();
    let run = |rest: &str| {
        folder.shell(&format!(
            "cd work; $CYCLESMITH run --machine cva6 --functional {rest}"
        ))
    };
    let paths = "in ../work/in ../key escape $PWD/../key ../data/table";
    assert_eq!(run(&format!("../p read {paths}")).text(), "++----");
    assert_eq!(
        run(&format!("--allow-read ../data ../p read {paths}")).text(),
        "++---+"
    );
    let paths = "in out/new out/../in out/back escape log";
    assert_eq!(run(&format!("../p write {paths}")).text(), "------");
    assert_eq!(
        run(&format!(
            "--allow-write out --allow-write log ../p write {paths}"
        ))
        .text(),
        "-+---+"
    );
    for change in ["move in out/in", "move out/new in", "remove in"] {
        run(&format!("--allow-write out ../p {change}"))
            .fails(1, "may not write \"in\"; `--allow-write PATH`");
    }
    assert_eq!([folder.read("work/in"), folder.read("key")], [b"kept\n"; 2]);
    run("--allow-read absent ../p read").fails(2, "`--allow-read absent`");
}

#[test]
fn clocks_are_simulated_and_limits_are_told() {
    let folder = build(GCC, "probe");
    let clocks = || folder.run("run --machine u74 p clocks").0;
    let first = clocks();
    assert_eq!(first, clocks());
    let numbers: Vec<u64> = str::from_utf8(&first.stdout)
        .unwrap()
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect();
    assert!(
        matches!(
            numbers[..],
            [3, 3000..3100, 100, 4000..1_000_000, 1..=u64::MAX]
        ),
        "{numbers:?}"
    );

    let unknown = folder.run("run --machine u74 p unknown");
    assert_eq!(unknown.errors().matches("warning").count(), 1);
    unknown.fails(2, "system call 999 is not simulated");
    folder
        .run("run --machine u74 p abort")
        .fails(134, "aborted");
    folder.run("run --machine u74 p hoard").fails(10, "1 GiB");
}

#[test]
fn one_function_is_measured_with_its_callees() {
    let folder = build(GCC, "probe");
    let count = |row: &Value, column: &str| row[column].as_u64().unwrap();
    let chain = statistics(&folder, "--machine u74 --function chain p descend");
    assert_eq!(
        (
            chain.len(),
            count(&chain[0], "calls"),
            count(&chain[0], "instructions")
        ),
        (1, 5, 5 * 1001)
    );

    let rows = statistics(
        &folder,
        "--machine p550 --function descend --by-symbol p descend",
    );
    let symbols: Vec<_> = rows.iter().map(|row| row["symbol"].as_str()).collect();
    assert_eq!(symbols, [None, Some("chain"), Some("descend")]);
    assert_eq!(
        (count(&rows[0], "calls"), count(&rows[1], "instructions")),
        (2, 5 * 1001)
    );

    let whole = statistics(&folder, "--machine p550 --by-symbol p descend");
    for column in ["instructions", "cycles", "l1d_misses"] {
        assert_eq!(
            whole[1..].iter().map(|row| count(row, column)).sum::<u64>(),
            count(&whole[0], column)
        );
    }
    folder
        .run("run --machine u74 --function decsend p descend")
        .fails(2, "did you mean `descend`?");
    folder
        .run("run --machine u74 --function chain p read")
        .fails(0, "`chain` was never called");

    let explained = folder
        .run("explain p --machine p550 --function descend --html p.html --format json -- descend")
        .rows();
    let total = |section: &str| {
        let rows = explained.iter().filter(|row| row["section"] == section);
        rows.map(|row| row["value"].as_f64().unwrap() as u64)
            .sum::<u64>()
    };
    assert_eq!(
        [total("line_cycles"), total("function_own_cycles")],
        [count(&rows[0], "cycles"); 2]
    );
    let dearest = explained
        .iter()
        .find(|row| row["section"] == "critical_path")
        .unwrap();
    assert_eq!(dearest["item"], "multiply latency");
    assert!(
        folder
            .run("explain p --machine cva6 -- read")
            .text()
            .contains("SYMBOLS")
    );
}

#[test]
fn bad_files_and_encodings_are_refused_with_the_mend() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }");
    for (make, message) in [
        (
            format!("{GCC} main.c -o p"),
            "p is dynamically linked: link it with `-static`",
        ),
        (format!("{GCC} -c main.c -o p"), "p is not a linked program"),
        (
            format!("{GCC} -static main.c -o q; head -c 9000 q > p"),
            "p is cut short",
        ),
        ("head -c -100 q > p".into(), "p is cut short"),
        ("cp main.c p".into(), "p is not an ELF file"),
    ] {
        folder.shell(&make).succeeds();
        folder.run("run --machine p550 p").fails(1, message);
    }
    for (code, message) in [
        (
            "sh1add a0, a0, a0",
            "`sh1add a0, a0, a0` of the extension `zba`: pass `--isa rv64+zba`",
        ),
        (
            "csrr a0, mhartid",
            "the privileged architecture: pass `--system bare-metal`",
        ),
        (
            ".insn r CUSTOM_3, 7, 127, a0, a0, a0",
            "its opcode is a custom one",
        ),
        (
            "nop; .2byte 0x6101; nop",
            "at 0x20002: 0x00006101 is not an instruction",
        ),
        (
            ".4byte 0x02005053",
            "at 0x20000: 0x02005053 is not an instruction",
        ),
        ("fsrmi 5; fadd.d f0, f0, f0", "reserved rounding mode"),
        (
            "addi a0, sp, 2; amoadd.w a0, a0, (a0)",
            "misaligned atomic access",
        ),
    ] {
        folder.write("p.s", format!(".globl _start\n_start: {code}; ecall\n"));
        folder.shell(&format!("{GCC} -march=rv64gcv_zba -static -nostdlib -Wl,-Ttext=0x20000,--build-id=none p.s -o p")).succeeds();
        folder
            .run("run --machine p550 --isa rv64 p")
            .fails(1, message);
    }
}
