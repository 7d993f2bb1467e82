//! The lowered micro-operations against the meanings that they come from.

use cyclesmith_lang::Source;
use cyclesmith_lang::isa::{self, Effect, Op, OperandKind};
use cyclesmith_lang::ops::mask;
use cyclesmith_sim::{FastPaths, Permissions, Policy, Simulator};
use cyclesmith_target::{Machine, Target};

use crate::rig::{CODE, run_on, target};

fn own_target(isa: &str, machine: &str) -> Target {
    let no_includes = |_: &str, _: &Source| Err(String::new());
    let isa = isa::load(&[Source::new("test.isa", isa)], &no_includes)
        .unwrap_or_else(|error| panic!("{error}"));
    let machine = format!("{machine}\nunits.alu.count = 2");
    Target::new(isa, Machine::parse("test.toml", &machine, &[]).unwrap()).unwrap()
}

fn awkward(random: &mut fastrand::Rng) -> u128 {
    let power = 1u128 << random.u32(..128);
    [
        random.u128(..),
        random.u128(..),
        random.u128(..140),
        power,
        power - 1,
        !power,
        0,
        u128::MAX,
    ][random.usize(..8)]
}

/// Runs each register-to-register instruction on random operands, beside its evaluated meaning.
fn check_every_instruction(target: &Target) {
    for translation in [Policy::Never, Policy::Always] {
        let paths = FastPaths {
            translation,
            ..FastPaths::NONE
        };
        check_on(
            Simulator::functional(target)
                .unwrap()
                .with_fast_paths(paths),
        );
    }
}

fn check_on(mut simulator: Simulator) {
    const RUNS: u64 = 40;
    let mut random = fastrand::Rng::with_seed(1);
    let target = simulator.target();
    let file = &target.isa().register_files[0];
    let mut address = CODE;
    let mut checked = 0;
    for (index, instruction) in target.isa().instructions.iter().enumerate() {
        let meaning = &instruction.meaning;
        let [
            Effect::Write {
                operand: written,
                value,
            },
        ] = meaning.effects[..]
        else {
            continue;
        };
        let pure = meaning
            .nodes
            .iter()
            .all(|node| matches!(node.op, Op::Compute(_) | Op::Operand(_)));
        if !pure
            || instruction
                .operands
                .iter()
                .any(|operand| matches!(operand.kind, OperandKind::Register { file: 1.., .. }))
        {
            continue;
        }
        for _ in 0..RUNS {
            let field = |kind: OperandKind| match kind {
                OperandKind::Register { count, .. } => {
                    [0, 1, 2, u64::from(count) - 1][random.usize(..4)]
                }
                OperandKind::Immediate { width, .. } => (awkward(&mut random) & mask(width)) as u64,
            };
            let fields: Vec<u64> = instruction
                .operands
                .iter()
                .map(|operand| operand.kind)
                .map(field)
                .collect();
            (0..3).for_each(|register| simulator.set_register(register, awkward(&mut random)));
            let values = meaning.evaluate::<()>(|node, _| match node.op {
                Op::Operand(operand) => Ok(match instruction.operands[operand].kind {
                    OperandKind::Register { .. } => simulator.register(fields[operand] as u32),
                    OperandKind::Immediate { .. } => fields[operand].into(),
                }),
                _ => Err(()),
            });
            let destination = fields[written] as u32;
            let expected = if file.zero == Some(destination) {
                0
            } else {
                values.unwrap()[value.index()]
            };
            let mut code = Vec::new();
            target.encode(index, &fields, &mut code).unwrap();
            simulator
                .memory_mut()
                .map(address, &code, Permissions::CODE)
                .unwrap();
            let start = address;
            address += code.len() as u64;
            simulator.call(start, address, 10, &mut ()).unwrap();
            assert_eq!(
                simulator.register(destination),
                expected,
                "{} #{index}",
                target.format(index, &fields, 0)
            );
        }
        checked += 1;
    }
    assert!(checked > 100, "only {checked} instructions were checked");
}

#[test]
fn alpha_and_its_extensions() {
    check_every_instruction(&target("4w"));
}

#[test]
fn every_operation_at_every_kind_of_width() {
    let binary = [
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "a % b",
        "a & b",
        "a | b",
        "a ^ b",
        "a << b",
        "a >> b",
        "a <<< b",
        "a >>> b",
        "a.mul_high(b)",
        "a.clmul(b)",
        "a.shr_signed(b)",
        "a == b",
        "a != b",
        "a < b",
        "a <= b",
        "a.lt_signed(b)",
        "a.le_signed(b)",
        "~a",
        "a.leading_zeros()",
        "(a << 3) + b",
        "(a >> 5) & b",
        "a * 8",
        "if a < b { a } else { b }",
    ];
    for word in [32, 128] {
        let mut text = format!("base test; word {word}; registers r: [word; 4] zero 3;\n");
        let mut opcode = 0;
        for width in [4, 7, 16, 32, 33, 64, 65, 128] {
            for (expression, finish) in binary
                .iter()
                .flat_map(|e| [(e, "word"), (e, "sext(128).word")])
            {
                for (operand, field) in [("rb", "rb, 0u6"), ("#rb: u8", "rb")] {
                    opcode += 1;
                    text += &format!(
                        "insn i{opcode}(ra, {operand}, rc: out) encoding concat({opcode}u20, ra, {field}, rc) {{
                            let a = ra.u{width}; let b = rb.u{width}; rc = ({expression}).{finish} }}\n"
                    );
                }
            }
        }
        check_every_instruction(&own_target(&text, ""));
    }
}

#[test]
fn the_crypto_instructions_give_the_papers_results() {
    let target = target("4w");
    let identity_reversed = (0..8).map(|j| (63 - j) << (6 * j)).sum();
    for (text, a, b, expected) in [
        ("mulmod $1, $2, $3", 0, 0, 1),
        ("mulmod $1, $2, $3", 0, 1, 0),
        ("mulmod $1, $2, $3", 0x7_0100, 0x100, 0),
        ("mulmod $1, $2, $3", 0xffff, 0xffff, 4),
        ("rol.l $1, $2, $3", 0xff_8000_0001, 33, 3),
        ("ror.q $1, $2, $3", 3, 1, 0x8000_0000_0000_0001),
        ("bis $2, $2, $3; rolx.l $1, 4, $3", 0xf000_0001, 0xff, 0xe0),
        (
            "xbox.2 $1, $2, $3",
            0xc100_0000_0000_0000,
            identity_reversed,
            0x83_0000,
        ),
        (
            "stl $2, 12($16); sboxsync.0; sbox.0.1 $16, $1, $3",
            0x0300,
            0xffff_ffff_8000_0000,
            0x8000_0000,
        ),
    ] {
        let mut simulator = Simulator::functional(&target).unwrap();
        simulator.set_register(1, a);
        simulator.set_register(2, b);
        run_on(&mut simulator, text, &mut ()).unwrap();
        assert_eq!(simulator.register(3), expected, "{text}");
    }
}

#[test]
fn a_bundle_reads_everything_before_it_writes() {
    let isa = "base test; word 128; registers r: [word; 32]; state table: [word; 4];
        insn mov(a, c: out) encoding concat(1u6, a, c) { c = a }
        insn get(a, c: out) encoding concat(2u6, a, c) { c = load(u128, a) }
        insn put(a, b) encoding concat(3u6, a, b) { store(a, b) }
        insn look(a, c: out) encoding concat(4u6, a, c) { c = table[a & 3] }
        insn fill(a, b) encoding concat(5u6, a, b) { table[a & 3] = b }";
    let target = own_target(isa, "model = \"vliw\"\nissue_width = 2");
    let mut simulator = Simulator::functional(&target).unwrap();
    simulator.set_register(1, 1 << 100);
    simulator.set_register(2, 2);
    let text = "mov r1, r2; mov r2, r1;  put r17, r2; get r17, r3;  fill r1, r2; look r1, r4;  get r17, r5; look r1, r6";
    run_on(&mut simulator, text, &mut ()).unwrap();
    assert_eq!(
        [1, 2, 3, 4, 5, 6].map(|n| simulator.register(n)),
        [2, 1 << 100, 0, 0, 1 << 100, 1 << 100]
    );
}
