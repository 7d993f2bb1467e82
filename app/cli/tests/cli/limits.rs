//! Input past each limit of `docs/limits.md` is refused by name, within 1 GiB of address space and ten
//! seconds of processor time.

use std::fmt::Write;

use crate::support::{Folder, is_emulated};

#[track_caller]
fn refused(folder: &Folder, command: &str, message: &str) {
    // An emulator needs many times both.
    let caps = match is_emulated() {
        false => "ulimit -v 1048576; ulimit -t 10;",
        true => "",
    };
    let ran = folder.shell(&format!("{caps} exec cyclesmith {command}"));
    let errors = ran.errors();
    assert!(
        matches!(ran.0.status.code(), Some(1 | 2)),
        "{command}: {}",
        ran.0.status
    );
    assert!(errors.contains(message), "{command}: {errors:.400}");
}

fn repeated(count: usize, line: &str) -> String {
    (0..count).fold(String::new(), |mut text, number| {
        let line = line.replace("NEXT", &(number + 1).to_string());
        writeln!(text, "{}", line.replace("THIS", &number.to_string())).unwrap();
        text
    })
}

#[test]
fn a_file_that_never_ends() {
    for (command, message) in [
        ("sim /dev/zero --machine 4w", "over 4 MiB"),
        ("sim rc4 --machine /dev/zero", "over 4 MiB"),
        ("sim rc4 --machine 4w --isa alpha+/dev/zero", "over 4 MiB"),
        ("sweep /dev/zero -o out", "over 4 MiB"),
        ("run --machine 4w /dev/zero", "too large for a program"),
        (
            "sim rc4 --machine 4w --input /dev/zero",
            "too large for a simulation",
        ),
        ("hash --check /dev/zero", "too large for a checksum list"),
        ("encrypt --key /dev/zero", "too large for a key"),
        ("cipher rc4 --key /dev/zero", "too large for a key"),
        (
            "sign --key /dev/zero /dev/null -o out",
            "too large for a key",
        ),
        (
            "plan --trace /dev/zero --algorithm rc4 --processor 1GB/s",
            "no requests",
        ),
    ] {
        refused(&Folder::new(), command, message);
    }
}

#[test]
fn a_number_out_of_range() {
    for (command, message) in [
        ("keygen rsa65536 -o key", "1024 to 8192"),
        ("speed sha256 --bytes 100GiB", "at most 1 GiB"),
        ("speed sha256 --sessions 1000000000", "1 to 65536"),
        ("sim rc4 --machine 4w --bytes 1GiB", "at most 64 MiB"),
        (
            "sim rc4 --machine 4w --set window=4000000000",
            "a whole number from",
        ),
        ("sim rc4 --machine 4w --set l2.size=1024GiB", "to 1GiB"),
        (
            "plan --synthetic web --algorithm rc4 --processor 4w --count 1..1000000",
            "1 to 1024",
        ),
    ] {
        refused(&Folder::new(), command, message);
    }
}

#[test]
fn a_kernel_that_asks_too_much() {
    let folder = Folder::new();
    let nested = format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000));
    let tables = repeated(1000, "const ATHIS = [0u128; 1000000];");
    let uses = repeated(1000, "x ^= ATHIS[5].u32;") + "x";
    for (items, body, message) in [
        ("", &*nested, "more than 256 levels"),
        (
            "",
            "unroll for j in 0..1000000000 { x = x * x + 1 } x",
            "200000 operations",
        ),
        (
            "const A = { let mut n = 0; while true { n += 1 } n };",
            "x + A",
            "30 million steps",
        ),
        (&tables, &uses, "30 million steps"),
        ("fn f(x: u32) -> u32 { f(x) + 1 }", "f(x)", "1024 levels"),
        (
            "state s: [[u32; 1000000]; 1000000];",
            "s[x][x]",
            "1048576 elements",
        ),
        ("include \"k.kernel\";", "x", "includes itself"),
    ] {
        let entry = "entry encrypt(input: &[u8; 4], output: &mut [u8; 4])";
        let body =
            format!("let mut x = load_le(u32, input); x = {{ {body} }}; store_le(output, x)");
        folder.write("k.kernel", format!("{items}\n{entry} {{ {body} }}"));
        refused(&folder, "sim k.kernel --machine 4w", message);
    }
}

#[test]
fn any_other_file_that_asks_too_much() {
    let (machine, study) = ("sim rc4 --machine ./file", "sweep file -o out");
    let sweep = |keys: String| format!("algorithms = 'rc4'\nmachines = '4w'\n[set]\n{keys}");
    let instructions =
        "extension many; for n in 0..100000000 { insn \"a{n}\"(ra, rc: out) { rc = ra } }";
    for (text, command, message) in [
        (
            format!("a = {}", "[".repeat(1 << 20)),
            machine,
            "recursion depth",
        ),
        (
            format!("a = [{}]", "1,".repeat(2_000_000)),
            machine,
            "takes one number",
        ),
        (
            repeated(40_000, "units.uTHIS.shares = 'uNEXT'"),
            machine,
            "at most 4096 keys",
        ),
        ("extends = './file'".into(), machine, "extends itself"),
        (
            sweep(repeated(90_000, "kTHIS = 1")),
            study,
            "at most 256 keys",
        ),
        (
            sweep(repeated(100, "kTHIS = [1, 2]")),
            study,
            "more than 1000000 points",
        ),
        (
            instructions.into(),
            "sim rc4 --machine 4w --isa alpha+./file",
            "8192 instructions",
        ),
        (
            "x\n".repeat(20 << 20),
            "hash --check file",
            "gave up after 10000",
        ),
    ] {
        let folder = Folder::new();
        folder.write("file", text);
        refused(&folder, command, message);
    }
}

#[test]
fn a_program_that_asks_for_too_much_memory() {
    let folder = Folder::new();
    folder
        .run("compile rc4 --machine 4w --emit elf -o program")
        .succeeds();
    let mut program = folder.read("program");
    // The first segment's size in memory.
    let field = usize::from(program[32]) + 40;
    program[field..field + 8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    folder.write("program", program);
    refused(&folder, "run --machine 4w program", "256 GiB");
}
