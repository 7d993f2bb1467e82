//! Every clause of an instruction takes effect, and one that is left out is worked out.

use cyclesmith_lang::Diagnostic;
use cyclesmith_sim::Simulator;
use cyclesmith_target::Target;

use crate::rig::{assemble, machine, run_on};

/// Alpha with more instructions, on a machine that is a name and any number of `KEY=VALUE`.
fn load(machine: &str, instructions: &str) -> Result<Target, Diagnostic> {
    let words = Vec::from_iter(machine.split(' ').map(String::from));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.isa");
    std::fs::write(&path, instructions).unwrap();
    Target::load(
        &words[0],
        Some(&format!("alpha+{}", path.display())),
        &words[1..],
    )
}

fn cycles(target: &Target, text: &str) -> u64 {
    run_on(&mut Simulator::timed(target).unwrap(), text, &mut ())
        .unwrap()
        .cycles
}

fn with_x(machine: &str, clauses: &str, meaning: &str) -> Target {
    let text = format!("insn x(rd: out, a) {clauses} {{ {meaning} }}");
    load(machine, &text).unwrap_or_else(|error| panic!("{error}"))
}

fn charged(machine: &str, clauses: &str, meaning: &str) -> (String, u64) {
    measure(&with_x(machine, clauses, meaning))
}

/// The unit of `x(rd: out, a)`, and its latency by the clock: a chain keeps `$16` as it is.
fn measure(target: &Target) -> (String, u64) {
    let [few, more] = [10, 20].map(|count| cycles(target, &"x $16, $16;".repeat(count)));
    let last = target.costs().len() - 1;
    assert_eq!(
        more - few,
        10 * u64::from(target.charged_latency(last)),
        "{:?}",
        target.isa().instructions[last]
    );
    (target.unit(last).into(), (more - few) / 10)
}

const LOGIC: &str = "rd = a ^ a >> 63";
const LOAD: &str = "rd = load(u64, a)";
const TABLE: &str = "rd = table_load(u64, a, 0)";
const STORE: &str = "store(a + 8, a); rd = a";

#[test]
fn a_stated_latency_holds_on_every_unit() {
    for (unit, meaning) in [
        ("", LOGIC),
        ("on multiplier", LOGIC),
        ("on memory", LOGIC),
        ("", "rd = a * a"),
        ("", LOAD),
        ("", TABLE),
        ("on sbox", TABLE),
        ("", STORE),
    ] {
        for latency in [1, 2, 20] {
            let loaded = with_x("4w", &format!("{unit} latency {latency}"), meaning);
            for name in ["4w", "4w-plus", "u74"] {
                let target = loaded.with_machine(machine(name)).unwrap();
                assert_eq!(measure(&target).1, latency, "{name}: {unit} {meaning}");
            }
        }
    }
    let waits = load("4w", "insn wait() latency 9 {}").unwrap();
    assert_eq!(cycles(&waits, "wait"), 2 + 9);
}

#[test]
fn the_machine_overrides_a_default_latency_and_any_by_its_mnemonic() {
    assert_eq!(charged("4w", "default_latency 5", LOGIC).1, 5);
    assert_eq!(charged("4w", "on multiplier default_latency 5", LOGIC).1, 7);
    assert_eq!(charged("4w latencies.x=4", "latency 9", LOGIC).1, 4);
    assert_eq!(charged("4w-plus latencies.x=4", "on sbox", TABLE).1, 4);
}

#[test]
fn the_meaning_gives_the_unit_and_the_latency() {
    let arx = "let mut x = a; for i in 0..3 { x = (x + (x >> 3)) <<< 7 } rd = x";
    for (machine, clauses, meaning, unit, latency) in [
        ("u74", "", LOGIC, "alu", 1),
        ("u74", "", "rd = a + (a >> 1) + (a >> 2)", "alu", 1),
        ("u74", "", arx, "alu", 3),
        ("u74", "on alu", arx, "alu", 3),
        ("u74 logic_per_cycle=4", "", arx, "alu", 1),
        ("u74", "on multiplier", LOGIC, "multiplier", 3),
        ("u74", "", "rd = a * a", "multiplier", 3),
        ("u74", "on alu", "rd = a * a", "alu", 3),
        ("4w", "", "rd = a * a * a", "multiplier", 14),
        ("4w", "", "rd = (a.u32 * a.u32).word", "multiplier32", 4),
        ("u74", "", "rd = a % 3329", "divider", 66),
        ("u74", "", "rd = a / 1 % 0x100000", "alu", 1),
        ("u74", "", LOAD, "memory", 3),
        ("4w", "", LOAD, "memory", 3),
        ("u74", "on alu", LOAD, "alu", 3),
        ("u74", "", "rd = load(u64, a) ^ a >> 63", "memory", 4),
        ("u74", "", TABLE, "memory", 3),
        ("u74", "", STORE, "memory", 1),
    ] {
        assert_eq!(
            charged(machine, clauses, meaning),
            (unit.into(), latency),
            "{machine}: {meaning}"
        );
    }
    let chases = load("u74", "insn x(rd: out, a) { rd = load(u64, load(u64, a)) }").unwrap();
    assert_eq!(chases.latency(chases.costs().len() - 1), 2 * 3);
    let jumps = load("u74", "insn x(a) { jump(a) }").unwrap();
    assert_eq!(jumps.unit(jumps.costs().len() - 1), "branch");
}

#[test]
fn every_instruction_of_a_base_fits_the_cycle_of_its_machines() {
    for (machine, isa) in [
        ("4w", "alpha"),
        ("u74", "rv64"),
        ("pax", "pax32"),
        ("pax", "pax64"),
        ("pax", "pax128"),
        ("cm-4wc", "cryptomaniac"),
    ] {
        let target = Target::load(machine, Some(isa), &[]).unwrap();
        for (index, instruction) in target.isa().instructions.iter().enumerate() {
            if instruction.latency.is_none() {
                assert_eq!(
                    target.charged_latency(index),
                    1,
                    "{isa}: {}",
                    instruction.mnemonic
                );
            }
        }
    }
}

#[test]
fn where_bars_a_field_with_or_without_an_encoding() {
    for encoding in ["", "encoding concat(4u6, a, n, 0u11, rd)"] {
        let text =
            |clauses| format!("insn x(rd: out, a, #n: s5) {encoding} {clauses} {{ rd = a + n }}");
        let free = load("4w", &text("")).unwrap();
        let bound = load("4w", &text("where n != -3 where a != 7")).unwrap();
        for (line, allowed) in [
            ("x $7, $1, 3", true),
            ("x $1, $1, -3", false),
            ("x $1, $7, 3", false),
        ] {
            assert_eq!(
                bound.decode(&assemble(&free, line)).is_some(),
                allowed,
                "{line}"
            );
        }
    }
}

#[test]
fn encoding_and_syntax_are_as_written_and_a_pair_needs_a_vliw() {
    let text =
        "insn x(rd: out, a) encoding concat(4u6, a, 0u16, rd) syntax \"x {a} to {rd}\" { rd = a }";
    let target = load("4w", text).unwrap();
    assert_eq!(
        assemble(&target, "x $1 to $2"),
        0x1020_0002_u32.to_le_bytes()
    );
    let error = load("4w", "insn x(rd: out, a) pair(\"p\", \"q\") { rd = a }").unwrap_err();
    assert!(error.message().contains("only a VLIW pairs"), "{error}");
}

#[test]
fn every_clause_is_tried() {
    let error = load("4w", "insn x() unheard_of {}")
        .unwrap_err()
        .to_string();
    let here = "`on`, `latency`, `default_latency`, `encoding`, `where`, `syntax`, `pair`";
    let on_vectors = "`elements`, `carry`, `apart`, `apart_from`, `serial`, `stops_at_fault`";
    let tried = format!("the clauses are {here}, {on_vectors}\n");
    assert!(format!("{error}\n").contains(&tried), "{error}");
}

#[test]
fn a_meaning_reads_the_registers_as_they_were() {
    for (meaning, expected) in [
        ("x = y; y = x", [20, 1]),
        ("x += y; y ^= x", [21, 21]),
        ("x = 7; let old = || x; y = old()", [7, 1]),
        ("if y != 0 { x = 7 } y = x", [7, 1]),
        ("for i in 0..3 { x += y }", [61, 20]),
    ] {
        let target = load("4w", &format!("insn f(x: inout, y: inout) {{ {meaning} }}"));
        let target = target.unwrap_or_else(|error| panic!("{error}"));
        let mut simulator = Simulator::timed(&target).unwrap();
        run_on(
            &mut simulator,
            "lda $1, 1($31); lda $2, 20($31); f $1, $2",
            &mut (),
        )
        .unwrap();
        assert_eq!(
            [1, 2].map(|register| simulator.register(register)),
            expected,
            "{meaning}"
        );
    }
    for meaning in ["x = x ^ y; x = x <<< 7", "x += y; let t = x; x ^= t >> 3"] {
        let error = load("4w", &format!("insn f(x: inout, y) {{ {meaning} }}")).unwrap_err();
        assert!(
            error.message().contains("reads the old value of `x`"),
            "{error}"
        );
    }
}
