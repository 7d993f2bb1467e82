//! One small program for each mechanism of the real cores. A row gives a machine, a key that takes
//! the mechanism away, and the program's cycles with and without it.

use cyclesmith_sim::{FastPaths, Policy, Simulator};
use cyclesmith_target::Target;

use crate::rig::{assemble, run_on, target};

type Row = (&'static str, &'static str, &'static str, [u64; 2]);

/// Code that runs once. The first figure is the RTL's.
#[rustfmt::skip]
const STRAIGHT: &[Row] = &[
    ("cva6", "in_order.overwrite_waits_for=result", "add a0, a1, a2;", [2, 1]),
    ("cva6", "in_order.commit_delay=0", "add a0, a1, a2;", [2, 1]),
    ("cva6", "units.multiplier.shadow=0", "mul a0, a1, a2; add a3, a1, a2; add a4, a1, a2;", [4, 3]),
    ("cva6", "in_order.load_after_store=forward", "sd a1, 8(a6); ld a0, 8(a6); add a1, a0, a0;", [9, 5]),
    ("cva6", "in_order.effects_commit_first=false", "ld a0, 0(a6); sd a1, 8(a6); ld a2, 8(a6);", [9, 8]),
    ("cva6", "in_order.miss_blocks=nothing", "ld a0, 0(a7); ld a1, 16(a7); ld a2, 0(a6); addi a7, a7, 32;", [16, 9]),
    ("cva6", "branch.decode_penalty=0", "add a0, a1, a2; jal zero, 8; ebreak;", [3, 2]),
    ("cva6", "branch.untrained=taken", "bne a0, a0, 8; add a1, a2, a2;", [2, 7]),
    ("cva6", "units.divider.early_out=none", "addi a1, zero, 100; addi a2, zero, 7; divu a0, a1, a2;", [10, 70]),
    ("cva6", "branch.wrong_path=0", "jal ra, 24; addi t1, t1, 1; jal ra, 16; addi t1, t1, 1; jal ra, 8; jal zero, 20;
        andi t2, t1, 1; bne t2, zero, 8; jalr zero, 0(ra); jalr zero, 0(ra);", [31, 27]),
    ("cv32e40x", "in_order.target_delay=0", "auipc t0, 0; jalr zero, 8(t0);", [4, 3]),
    ("cv32e40x", "in_order.misaligned_penalty=0", "lw a0, 2(a6);", [2, 1]),
    ("cv32e40x", "in_order.overwrite_waits_for=result", "lw a0, 0(a6); add a0, a1, a1;", [2, 3]),
    ("cv32e40x", "units.divider.early_out=none", "addi a2, zero, 700; divu a0, a1, a2;", [26, 36]),
    ("ibex", "units.divider.early_out=none", "divu a0, a1, zero;", [2, 37]),
];

/// A loop's body, which two more instructions close. The first figure is the RTL's.
#[rustfmt::skip]
const LOOPED: &[Row] = &[
    ("cva6", "in_order.fetch_bytes=16", SPLIT_TARGET, [7, 5]),
    ("cva6", "in_order.fetch_queue=1", SPLIT_TARGET, [7, 8]),
    ("cva6", "l1d.write=back", "sd a1, 24(a7); ld a0, 0(a7); add a0, a0, a0; addi a7, a7, 16;", [14, 9]),
    ("rocket", "in_order.load_after_store=forward", "sd a1, 8(a6); ld a0, 8(a6);", [9, 4]),
    ("rocket", "in_order.replay_penalty=2", "sd a1, 8(a6); ld a0, 8(a6);", [9, 6]),
    ("rocket", "in_order.write_back=unlimited", "addi a1, zero, -1; mul a0, a1, a1; add a2, a2, a2; add a2, a2, a2;
        add a2, a2, a2; add a2, a2, a2; add a2, a2, a2; add a2, a2, a2; add a2, a2, a2; add a2, a2, a2; add a2, a2, a2;
        add a2, a2, a2; add a2, a2, a2; add a2, a2, a2; add a3, a0, a0;", [20, 17]),
    ("rocket", "units.multiplier.early_out=none", "addi a1, zero, 100; mul a0, a1, a1; add a2, a0, a0;", [8, 14]),
    ("rocket", "units.divider.early_out=none", "addi a1, zero, 100; addi a2, zero, 7; divu a0, a1, a2; add a2, a0, a0;", [14, 74]),
    ("rocket", "branch.targets=computed", "jal zero, 8; ebreak;", [3, 5]),
    ("rocket", "branch.counter_bits=3", "addi t0, zero, 12; addi t0, t0, -1; bne t0, zero, -4;", [33, 30]),
];
const SPLIT_TARGET: &str = "jal zero, 6; c.ebreak; add a0, a1, a2; c.li a3, 1;";

/// Code that runs once, with figures that follow from the manual's rules.
#[rustfmt::skip]
const DERIVED: &[Row] = &[
    ("u74", "units.alu.late=0", "ld t0, 0(a6); add t1, t1, t0; xor t2, t2, t1;", [2, 4]),
    ("u74", "units.rotator.takes=rol", "rori t0, a1, 3; rori t1, a1, 3;", [2, 1]),
    ("rocket l1d.size=64 l1d.ways=1", "l1d.eviction_penalty=0", "sd a1, 0(a6); ld a0, 64(a6);", [46, 30]),
];

/// Whether some row tries this key.
pub(crate) fn tries(key: &str) -> bool {
    let field = |key: &str| match key.split('.').collect::<Vec<_>>()[..] {
        ["units", _, field] => format!("units.{field}"),
        _ => key.into(),
    };
    let rows = [STRAIGHT, LOOPED, DERIVED, CUSTOM].into_iter().flatten();
    rows.map(|row| row.1).any(|set| {
        set.split_once('=')
            .is_some_and(|(tried, _)| field(tried) == field(key))
    })
}

/// What ten more of something add, over ten.
fn cycles_each(target: &Target, program: impl Fn(usize) -> String) -> u64 {
    let [few, many] = [20, 30].map(|times| {
        let mut simulator = Simulator::timed(target).unwrap();
        run_on(&mut simulator, &program(times), &mut ())
            .unwrap()
            .cycles
    });
    (many - few + 5) / 10
}

fn check(rows: &[Row], each: impl Fn(&str, &str) -> u64) {
    let wrong = rows.iter().filter_map(|&(machine, key, text, expected)| {
        let found = [each(machine, text), each(&format!("{machine} {key}"), text)];
        (found != expected).then(|| format!("{machine} {key}: {found:?}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

fn repeated(machine: &str, text: &str) -> u64 {
    cycles_each(&target(machine), |times| text.repeat(times))
}

#[test]
fn straight_code_takes_the_cycles_of_the_rtl() {
    check(STRAIGHT, repeated);
}

#[test]
fn loops_take_the_cycles_of_the_rtl() {
    check(LOOPED, |machine, text| {
        let target = target(machine);
        let back = assemble(&target, text).len() + 4;
        cycles_each(&target, |times| {
            format!("addi s1, zero, {times}; {text} addi s1, s1, -1; bne s1, zero, -{back}")
        })
    });
}

#[test]
fn other_mechanisms_follow_their_rules() {
    check(DERIVED, repeated);
}

const EXTENSION: &str = "state sum: word;
    insn fast(rd: out, a, b) latency 1 { rd = a ^ b }
    insn slow(rd: out, a, b) latency 4 { rd = a * b }
    insn three(rd: out, a, b, c) latency 1 { rd = a ^ b ^ c }
    insn both(x: inout, y: inout) latency 1 { (x, y) = (y, x + 1) }
    insn bump(rd: out, a) latency 1 { sum += a; rd = sum }
    insn gather(rd: out, a, b) latency 3 { sum += a * b; rd = sum }";

/// Code that runs once. The first figure is the RTL's, but for `both` and on `ibex`.
#[rustfmt::skip]
const CUSTOM: &[Row] = &[
    ("cv32e40x", "custom.attach=alu", "fast a0, a0, a1;", [2, 1]),
    ("cv32e40x", "custom.latency=3", "fast a0, a0, a1;", [2, 3]),
    ("cv32e40x", "custom.overtaking=unlimited", "slow t0, a1, a2; add t1, a1, a1; add t2, a1, a1; add t3, a1, a1;", [6, 4]),
    ("cv32e40x", "custom.reads=2", "three t0, a1, a2, a3;", [1, 2]),
    ("cv32e40x", "custom.writes=2", "both a0, a1; both a2, a3;", [4, 2]),
    ("cv32e40x", "custom.attach=alu", "bump t0, a1; bump t1, a1;", [2, 2]),
    ("ibex", "custom.latency=4", "fast t0, a1, a2; add t1, a1, a1;", [2, 5]),
    ("cva6", "custom.attach=alu", "gather t0, a1, a2; gather t1, a1, a2;", [6, 8]),
    ("cva6", "in_order.effects_commit_first=false", "bump t0, a1; bump t1, a1;", [4, 2]),
];

/// Loads `EXTENSION` on a machine that is named as for [`target`].
fn extended(machine: &str) -> Target {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.isa");
    std::fs::write(&file, EXTENSION).unwrap();
    let words = Vec::from_iter(machine.split(' ').map(String::from));
    Target::load(&words[0], file.to_str(), &words[1..]).unwrap()
}

#[test]
fn custom_instructions_pay_for_their_attachment() {
    check(CUSTOM, |machine, text| {
        cycles_each(&extended(machine), |times| text.repeat(times))
    });
}

/// A block is cut after 256 instructions, and the padding puts that cut after each instruction in turn.
#[test]
fn what_one_block_holds_up_in_the_next_is_memoised() {
    let plain = [STRAIGHT, DERIVED].into_iter().flatten();
    let plain = plain.map(|row| (row, target(row.0)));
    let rows = plain.chain(CUSTOM.iter().map(|row| (row, extended(row.0))));
    for (&(machine, key, text, _), target) in rows {
        for before_cut in 1..=text.matches(';').count().min(8) {
            let body = "add s2, s3, s4;".repeat(256 - before_cut) + &text.repeat(2);
            let back = assemble(&target, &body).len() + 4;
            let program = format!(
                "addi s1, zero, 12; jal zero, 4; {body} addi s1, s1, -1; bne s1, zero, -{back}"
            );
            let [expected, (counters, replayed)] = [Policy::Never, Policy::Always].map(|policy| {
                let paths = FastPaths {
                    memoisation: policy,
                    ..FastPaths::NONE
                };
                let mut simulator = Simulator::timed(&target).unwrap().with_fast_paths(paths);
                let counters = run_on(&mut simulator, &program, &mut ()).unwrap();
                (counters, simulator.savings().replayed)
            });
            assert_eq!(counters, expected.0, "{machine} {key}, {before_cut}");
            assert!(replayed > 0, "{machine} {key}, {before_cut}");
        }
    }
}
