//! What `try` charges for a user's instruction, and where the compiler may use one.

use crate::support::{Folder, XORROT};

fn with_clauses(clauses: &str) -> String {
    XORROT.replace(") {", &format!(") {clauses} {{"))
}

/// The speedup and the latency that `try` reports.
fn tried(instruction: &str, algorithm: &str) -> (f64, u64) {
    let folder = Folder::new();
    folder.write("x.isa", instruction);
    let call = format!("try x.isa {algorithm} --machine u74 --bytes 256 --no-gates --format json");
    let row = &folder.run(&call).rows()[0];
    (
        row["speedup"].as_f64().unwrap(),
        row["latency"].as_u64().unwrap(),
    )
}

#[test]
fn a_slow_instruction_gains_nothing_and_a_load_is_timed_as_one() {
    assert_eq!(
        tried(&with_clauses("on multiplier latency 15"), "chacha20"),
        (1.0, 15)
    );
    assert_eq!(
        tried("insn times(rd: out, a, b) { rd = b * a }", "idea-cbc"),
        (1.0, 3)
    );
    let lookup = |clauses| {
        let meaning = "rd = load(u32, table + 4 * x.byte(i).word).word";
        tried(
            &format!("insn get(rd: out, table, x, #i: u2) {clauses} {{ {meaning} }}"),
            "bf-cbc",
        )
    };
    assert_eq!(lookup(""), lookup("on memory latency 3"));
    assert!((1.1..lookup("on alu latency 1").0).contains(&lookup("").0));
}

#[test]
fn the_table_shows_each_latency_and_where_it_came_from() {
    let folder = Folder::new();
    folder.write(
        "x.isa",
        with_clauses("latency 2") + "insn ones(rd: out, a) { rd = a.count_ones() }",
    );
    let table = folder
        .run("try x.isa rc4 --machine u74 --bytes 16 --no-gates")
        .text();
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("xorrot alu 2 its clause") && words.contains("ones alu 2 its meaning"),
        "{table}"
    );
}

/// The operands of each use in ChaCha20, whose result `sim` checks.
fn uses(clauses: &str) -> Vec<Vec<String>> {
    let folder = Folder::new();
    folder.write("x.isa", with_clauses(clauses));
    folder
        .run("sim chacha20 --machine u74 --isa x.isa --bytes 64")
        .succeeds();
    let listing = folder
        .run("compile chacha20 --machine u74 --isa x.isa")
        .text();
    let lines = listing
        .lines()
        .filter_map(|line| line.trim().strip_prefix("xorrot "));
    let operands = |line: &str| {
        line.split([',', ' ', '\t'])
            .filter(|word| !word.is_empty())
            .take(4)
            .map(String::from)
            .collect()
    };
    lines.map(operands).collect()
}

#[test]
fn selection_keeps_to_where_with_or_without_an_encoding() {
    let all = uses("");
    for encoding in ["", "encoding concat(n, 0u2, b, a, 0u3, rd, 0x5bu7)"] {
        let some = uses(&format!("{encoding} where n != 12"));
        assert!(some.iter().all(|operands| operands[3] != "12"));
        assert_eq!(4 * some.len(), 3 * all.len());
    }
    let names = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
    let number = |name: &str| names.split(' ').position(|each| each == name).unwrap();
    let bar = |(operand, name): (&str, &String)| format!(" where {operand} != {}", number(name));
    let barred = &all[..2];
    let clauses = barred
        .iter()
        .flat_map(|each| ["rd", "a", "b"].into_iter().zip(each).map(bar));
    let moved = uses(&String::from_iter(clauses));
    for operands in &moved {
        assert!(
            barred
                .iter()
                .all(|each| (0..3).all(|place| each[place] != operands[place]))
        );
    }
    assert_eq!(moved.len(), all.len());
}

#[test]
fn a_call_by_name_keeps_to_where() {
    let folder = Folder::new();
    folder.write(
        "x.isa",
        "insn x(rd: inout, a, #n: u2) where n != 2 where a != 0 where rd != 5 { rd += a + n.word }",
    );
    let run = |call: &str| {
        let body = format!("output[0] = instruction(\"x\", input[0].word, {call}).u8");
        folder.write(
            "k.kernel",
            format!("entry f(input: &[u8; 1], output: &mut [u8; 1]) {{ {body} }}"),
        );
        folder.pipe(
            "sim k.kernel --machine u74 --isa x.isa --input - -o -",
            [40],
        )
    };
    assert_eq!(run("0.word, 3").bytes(), [43]);
    run("1.word, 2").fails(1, "any `where` clause");
}

#[test]
fn a_study_may_give_its_machine_a_unit_for_one_of_its_sets() {
    let folder = Folder::new();
    folder.write("x.isa", with_clauses("on mixer"));
    let study = |isas| {
        let text = format!(
            "algorithms = 'rc4'\nmachines = 'u74'\nbytes = 16\nisas = {isas}\nset.units.mixer.count = 1"
        );
        folder.write("s.toml", text);
        folder.run("sweep s.toml -o out --format json")
    };
    assert_eq!(study("['rv64', 'rv64+x.isa']").rows().len(), 2);
    assert!(
        String::from_utf8(study("['rv64', 'rv64+zbb']").fails(1, ""))
            .unwrap()
            .contains("no effect")
    );
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let folder = Folder::new();
    folder.write("x.isa", XORROT);
    for (call, message) in [
        (
            "compile rc4 --machine u74 --decrypt",
            "are for `--emit elf`",
        ),
        (
            "compile x.isa --emit header --key-bytes 5",
            "are for `--emit elf`",
        ),
        (
            "compile x.isa --emit header --param n=3",
            "a header has none",
        ),
        (
            "compile x.isa --emit header --set window=3",
            "needs a `--machine`",
        ),
        ("explain rc4 --machine u74 --trace-instructions 9", "--html"),
    ] {
        folder.run(call).fails(2, message);
    }
}
