use cyclesmith_lang::kernel::Interpreter;
use cyclesmith_lang::{Diagnostic, Source};

use crate::{TOY, load_for, load_isa, passes, resolve};

fn in_entry(body: &str) -> String {
    format!("entry run(input: &[u8], output: &mut [u8; 1]) {{ let x = input[0]; {body} }}")
}

/// Checks what the carets stand under, and that the report says `says`.
#[track_caller]
fn check(error: &Diagnostic, under: &str, says: &str) {
    let location = error
        .location()
        .unwrap_or_else(|| panic!("no place: {error}"));
    assert!(error.to_string().contains(says), "{error}");
    assert!(
        under == "*" || location.source().text()[location.range()] == *under,
        "{error}"
    );
}

#[test]
fn a_report_has_the_line_a_caret_the_cause_and_the_mend() {
    let text = "fn f(a: u32, b: u8) -> u32 {\n    a + b\n}\nconst C = f(1, 2);\n";
    let expected = "\
error: mismatched widths: `u32` and `u8`
 --> test.kernel:2:9
  |
2 |     a + b
  |     -   ^ this is `u8`
  |     |
  |     this is `u32`
3 | }
4 | const C = f(1, 2);
  |           ------- in this call
  |
  = help: convert one of them, as with `.u32`";
    assert_eq!(load_for(text, None).unwrap_err().to_string(), expected);
}

#[test]
fn mistakes_in_kernels_are_pointed_at() {
    for (body, under, says) in [
        ("output[0] = inptu[0]", "inptu", "did you mean `input`?"),
        ("output[1] = x", "1", "out of range for 1 elements"),
        ("x = 1", "x", "declare it `mut x`"),
        ("input[0] = 1", "input[0]", "take it as `&mut`"),
        ("output[0] = x + 256", "256", "does not fit in `u8`"),
        (
            "let mut n = 0; for i in 0..x { n += 1 }",
            "0..x",
            "let mut n: u32",
        ),
        (
            "let a = [x, x]; output[0] = a[x]",
            "a[x]",
            "use `unroll for`",
        ),
        ("unroll for i in 0..x {}", "0..x", "cannot be unrolled"),
        ("if x { }", "x", "as in `x != 0`"),
        ("x ^ 1;", "x ^ 1", "never used"),
        ("let y = x.rotll(1);", "rotll", "did you mean `rotl`?"),
        (
            "let y = input;\n let z = 1\n let w = 2;",
            "",
            "add `;` here",
        ),
        ("let y = x / 0;", "0", "division by zero"),
        (
            "let y = { let mut a = [x]; &a }; output[0] = y[0]",
            "y[0]",
            "no longer exists",
        ),
        (
            "let y = instruction(\"ptlu\");",
            "\"ptlu\"",
            "if has_instruction",
        ),
        ("return", "return", "last expression"),
    ] {
        check(&load_for(&in_entry(body), None).unwrap_err(), under, says);
    }
    for (text, under, says) in [
        (
            "fn unused(key: u8) -> u8 { if false { kye } else { key } }",
            "kye",
            "did you mean `key`?",
        ),
        ("const A = B; const B = A;", "A", "in terms of itself"),
        (
            "include \"chaining.kernel\";",
            "\"chaining.kernel\"",
            "`cipher` needs a value",
        ),
        (
            "import \"xtea.kernel\"(round = 1) as c;",
            "round",
            "did you mean `rounds`?",
        ),
        ("import missing;", "missing", "there is no `missing`"),
        ("cosnt A = 1;", "cosnt", "did you mean `const`?"),
        ("entry e(out: &mut [u8]) {}", "&mut [u8]", "needs a length"),
        ("insn nop() {}", "insn", "belongs in an instruction set"),
        ("", "", "no entry point"),
    ] {
        check(&load_for(text, None).unwrap_err(), under, says);
    }
}

#[test]
fn mistakes_in_instruction_sets_are_pointed_at() {
    for (text, under, says) in [
        (
            "insn f(rd: out, ra) { if ra == 0 { rd = 1 } }",
            "rd",
            "not always assigned",
        ),
        ("insn f(rd: out) { rd += 1 }", "rd", "declare it `inout`"),
        ("insn f(rd: out, ra) { rd = ra.u8 }", "ra.u8", "`.word`"),
        ("insn f(ra) encoding 0u16 {}", "0u16", "leaves out `ra`"),
        ("insn f(ra) encoding ra {}", "ra", "not whole bytes"),
        (
            "insn f(ra) encoding ra.u8 + 1 {}",
            "ra.u8 + 1",
            "neither fixed nor a copy",
        ),
        (
            "insn f(ra) latncy 2 {}",
            "latncy",
            "did you mean `latency`?",
        ),
        (
            "insn f(rd: inout) { if rd == 0 { rd = load(u32, rd) } }",
            "load(u32, rd)",
            "two instructions",
        ),
        ("base other;", "other", "is a base"),
    ] {
        check(&load_isa(&[TOY, text]).unwrap_err(), under, says);
    }
}

#[test]
fn the_interpreter_stops_at_faults() {
    for (body, under, says) in [
        (
            "output[0] = input[x]",
            "x",
            "index 5 is out of range for 2 elements",
        ),
        (
            "output[0] = load_be(u32, input).u8",
            "input",
            "fewer than the 4 bytes",
        ),
        (
            "buffer b: [u8; 2]; output[0] = b[1]",
            "b[1]",
            "read before it is written",
        ),
        ("output[0] = 1 / input[1]", "input[1]", "division by zero"),
        ("assert(x == 0, \"odd\")", "x == 0", "odd"),
        ("while x != 0 {}", "x != 0", "still running"),
        ("", "output", "never writes byte 0"),
    ] {
        let program = passes(load_for(&in_entry(body), None));
        check(
            &Interpreter::new(&program)
                .with_step_limit(1000)
                .call("run", &[&[5, 0]])
                .unwrap_err(),
            under,
            says,
        );
    }
}

#[test]
fn runaway_files_meet_a_limit() {
    for (text, says) in [
        (
            format!("const A = {}1;", "(".repeat(100_000)),
            "levels deep",
        ),
        (
            format!("const A = 1{};", "+1".repeat(100_000)),
            "levels deep",
        ),
        (
            format!("fn f() {{ {} }}", "if true {} else ".repeat(100_000)),
            "levels deep",
        ),
        ("fn f() { f() } const A = f();".into(), "recursion must end"),
        ("const A = { while true {} };".into(), "million steps"),
        ("const A = [[0; 9999]; 9999];".into(), "at most"),
        (
            format!(
                "const A = {{ let t = 0; {} }};",
                "let t = (t, t);".repeat(99)
            ),
            "at most",
        ),
        (
            in_entry("let mut y = x; unroll for i in 0..999999 { y += x }"),
            "grows past",
        ),
        (
            in_entry(&format!(
                "{}{}",
                "for i in 0..x {".repeat(20),
                "}".repeat(20)
            )),
            "nest over",
        ),
    ] {
        check(&load_for(&text, None).unwrap_err(), "*", says);
    }
}

#[test]
fn damaged_files_give_errors_and_never_panic() {
    let example = resolve("xtea.kernel", &Source::new("", "")).unwrap();
    let mode = resolve("chaining.kernel", &example).unwrap();
    let whole = example
        .text()
        .replace("include \"chaining.kernel\"(cipher = self);", "")
        + &mode
            .text()
            .replace("param cipher;", "const cipher = self;")
            .replace("type Block = cipher.Block;", "");
    passes(load_for(&whole, None));
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for round in 0..3000 {
        let original = if round % 2 == 0 { &whole } else { TOY };
        let mut pieces: Vec<&str> = original
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .collect();
        let (from, to) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        pieces[to] = [pieces[from], pieces[from], "", "é", "0 "][random.usize(..5)];
        let text = pieces.concat();
        let result = if round % 2 == 0 {
            load_for(&text, None).and_then(|program| program.run_tests())
        } else {
            load_isa(&[&text]).map(drop)
        };
        refused += usize::from(result.is_err_and(|error| error.to_string().starts_with("error: ")));
    }
    assert!(refused > 2000, "{refused}");
}
