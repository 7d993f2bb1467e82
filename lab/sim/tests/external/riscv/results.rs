//! Random sequences of instructions, on the simulator and under QEMU.

use std::fmt::Write;

use cyclesmith_lang::isa::{Access, Effect, Op, OperandKind};
use cyclesmith_target::Target;
use fastrand::Rng;

use super::{FINISH, extensions, line, link, random_fields, simulated, target, under_qemu};

/// `gp` points to the results, `tp` to the operands, and `t6` is scratch.
const RESERVED: [u64; 3] = [3, 4, 31];

pub(super) fn awkward_integer(bits: u32, random: &mut Rng) -> u64 {
    let power = 1u64 << [bits / 2 - 1, bits / 2, bits - 1, random.u32(..bits)][random.usize(..4)];
    let any = random.u64(..) >> (64 - bits);
    let choices = [
        any,
        any,
        any >> random.u32(..bits),
        any % 70,
        power,
        power - 1,
        !power,
        power.wrapping_neg(),
        0,
        u64::MAX,
    ];
    choices[random.usize(..choices.len())]
}

/// Exponents at which results overflow, underflow or just fit an integer, with few or many bits set.
/// The precision is the last letter of a mnemonic.
pub(super) fn awkward_float(precision: char, random: &mut Rng) -> u64 {
    let (exponent_bits, fraction_bits) = match precision {
        'h' => (5, 10),
        's' => (8, 23),
        _ => (11, 52),
    };
    let (top, ones): (u64, u64) = ((1 << exponent_bits) - 1, (1 << fraction_bits) - 1);
    let bias = top / 2;
    let powers = [-1, 0, -(bias as i64) / 2, 15, 31, 63, -14, -24, -126, 127];
    let near = bias.saturating_add_signed(powers[random.usize(..powers.len())]);
    let exponents = [
        0,
        1,
        top - 1,
        top,
        bias - 1,
        bias,
        near,
        near + 1,
        bias + random.u64(..60),
        random.u64(..top),
    ];
    let any = random.u64(..=ones);
    let fractions = [
        0,
        0,
        1,
        ones,
        ones - 1,
        any,
        any,
        any << random.u32(..fraction_bits) & ones,
    ];
    let exponent = exponents[random.usize(..10)].min(top);
    let bits = (random.u64(..2) << exponent_bits | exponent) << fraction_bits
        | fractions[random.usize(..8)];
    if random.u8(..20) > 0 {
        bits | u64::MAX << (exponent_bits + fraction_bits) << 1
    } else {
        bits
    }
}

/// A program of steps, each of which sets up one instruction, runs it, and stores what it changed.
struct Generator {
    target: Target,
    random: Rng,
    text: String,
    operands: Vec<u64>,
    /// The step that stores each word of the output.
    results: Vec<String>,
}

impl Generator {
    /// The last letter of a whole register's load or store. Each value has eight bytes regardless.
    fn size(&self) -> char {
        if self.target.isa().word_bits == 32 {
            'w'
        } else {
            'd'
        }
    }

    fn set(&mut self, register: &str, float: bool, value: u64) {
        let load = format!("{}{}", if float { "fl" } else { "l" }, self.size());
        writeln!(self.text, "{load} {register}, 0(tp); addi tp, tp, 8").unwrap();
        self.operands.push(value);
    }

    fn keep(&mut self, register: &str, float: bool, step: &str) {
        let store = format!("{}{}", if float { "fs" } else { "s" }, self.size());
        writeln!(self.text, "{store} {register}, 0(gp); addi gp, gp, 8").unwrap();
        self.results.push(format!("{register} after {step}"));
    }

    fn step(&mut self, index: usize) {
        let instruction = self.target.isa().instructions[index].clone();
        let fields = random_fields(&self.target, index, &mut self.random);
        let mut registers = Vec::new();
        let mut offset = 0;
        for (operand, &field) in instruction.operands.iter().zip(&fields) {
            match operand.kind {
                OperandKind::Register {
                    file,
                    first,
                    access,
                    ..
                } => {
                    let number = u64::from(first) + field;
                    let name = format!("{}{number}", ["x", "f"][file]);
                    registers.push((name, file == 1, access, number));
                }
                OperandKind::Immediate { width, signed } => {
                    offset = field as i64
                        - (i64::from(signed) & field as i64 >> (width - 1)) * (1 << width);
                }
            }
        }
        let mnemonic = instruction.mnemonic.as_str();
        let precision = mnemonic.chars().last().unwrap();
        let on_block = mnemonic.starts_with("cbo.");
        let in_memory = on_block || instruction.unit.as_deref() == Some("memory");
        let computed_jump = ["jalr", "c.jr", "c.jalr"].contains(&mnemonic);
        let base = registers
            .last()
            .filter(|_| in_memory || computed_jump)
            .map(|(name, ..)| name.clone());
        let reserved = registers
            .iter()
            .any(|(_, float, _, number)| !float && RESERVED.contains(number));
        if reserved || base.as_deref() == Some("x0") {
            return self.step(index);
        }

        let first_operand = self.operands.len();
        for (name, float, access, _) in &registers {
            // Now and then an earlier result stays in place.
            if *access != Access::Out && self.random.u8(..8) > 0 {
                let value = match (float, self.operands.last()) {
                    (_, Some(&last)) if self.random.u8(..10) == 0 => {
                        last ^ self.random.u64(..2) << 63
                    }
                    (true, _) => awkward_float(precision, &mut self.random),
                    (false, _) => awkward_integer(self.target.isa().word_bits, &mut self.random),
                };
                self.set(name, *float, value);
            }
        }
        let place = self.random.u64(..16) * 8;
        let watched = if on_block { 0..136 } else { place..place + 16 };
        let words = watched.step_by(self.target.isa().word_bits as usize / 8);
        for word in words.clone().filter(|_| on_block) {
            writeln!(self.text, "s{} tp, scratch + {word}, t6", self.size()).unwrap();
        }
        if let Some(base) = &base {
            let atomic = instruction.extension == "rva";
            let address = match in_memory {
                true => format!(
                    "scratch + {}",
                    place + if atomic { 0 } else { self.random.u64(..8) }
                ),
                false => format!("1f + {}", self.random.u8(..2)),
            };
            writeln!(self.text, "lla {base}, {address} - ({offset})").unwrap();
            if let Some(size) = mnemonic.strip_prefix("sc.") {
                let before = [
                    format!("lr.{size} t6, ({base})"),
                    format!("addi t6, {base}, 8; lr.{size} t6, (t6)"),
                    format!("lr.{size} t6, ({base}); sc.{size} t6, t6, ({base})"),
                ];
                writeln!(self.text, "{}", before[self.random.usize(..3)]).unwrap();
            }
        }
        let uses_fcsr = ["rv64fd", "zfa", "zfhmin"].contains(&instruction.extension.as_str());
        let flags = if mnemonic.starts_with("csr") {
            self.random.u8(..32)
        } else {
            0
        };
        let fcsr = self.random.u8(..5) << 5 | flags;
        if uses_fcsr {
            writeln!(self.text, "li t6, {fcsr}; csrw fcsr, t6").unwrap();
        }
        let line = line(&self.target, index, &fields, "1f");
        let step = format!(
            "{line} with fcsr {fcsr:#x} on {:x?}",
            &self.operands[first_operand..]
        );
        if instruction.unit.as_deref() == Some("branch") {
            writeln!(self.text, "li t6, 1\n{line}li t6, 0\n1:").unwrap();
            self.keep("t6", false, &step);
        } else {
            self.text += &line;
        }
        for (name, float, ..) in registers
            .iter()
            .filter(|(_, _, access, _)| *access != Access::In)
        {
            self.keep(name, *float, &step);
        }
        if uses_fcsr {
            self.text += "csrr t6, fcsr\n";
            self.keep("t6", false, &step);
        }
        for word in words.filter(|_| in_memory) {
            writeln!(self.text, "l{} t6, scratch + {word}", self.size()).unwrap();
            self.keep("t6", false, &step);
        }
    }
}

#[test]
fn random_rv32_instructions_leave_what_qemu_leaves() {
    compare_with_qemu(32);
}

#[test]
fn random_rv64_instructions_leave_what_qemu_leaves() {
    compare_with_qemu(64);
}

fn compare_with_qemu(bits: u32) {
    const STEPS_EACH: usize = 60;
    let mut generator = Generator {
        target: target(bits),
        random: Rng::with_seed(7),
        text: "lla gp, results; lla tp, operands\n".into(),
        operands: Vec::new(),
        results: Vec::new(),
    };
    let instructions = generator.target.isa().instructions.iter().enumerate();
    let usable = instructions.filter(|(_, instruction)| {
        let meaning = &instruction.meaning;
        let counter = instruction.extension == generator.target.isa().base
            && meaning.nodes.iter().any(|node| matches!(node.op, Op::Builtin { .. }));
        let leaves = |effect: &Effect| {
            matches!(effect, Effect::System { name, .. } if ["syscall", "breakpoint"].contains(&name.as_str()))
        };
        // QEMU gives a user program no event counters.
        !counter && instruction.extension != "zihpm" && !meaning.effects.iter().any(leaves)
    });
    let mut steps: Vec<usize> = usable.flat_map(|(index, _)| [index; STEPS_EACH]).collect();
    generator.random.shuffle(&mut steps);
    let numbers = (1..32).filter(|number| !RESERVED.contains(number));
    let registers: Vec<_> = (numbers.map(|number| (format!("x{number}"), false)))
        .chain(
            (0..32)
                .filter(|_| bits == 64)
                .map(|number| (format!("f{number}"), true)),
        )
        .collect();
    for (name, float) in &registers {
        generator.set(name, *float, 0);
    }
    steps.into_iter().for_each(|index| generator.step(index));
    for (name, float) in &registers {
        generator.keep(name, *float, "the end");
    }

    let Generator {
        target,
        mut text,
        operands,
        results,
        ..
    } = generator;
    text += FINISH;
    writeln!(
        text,
        ".comm results, {}, 8\n.data\n.align 6\nscratch: .zero 256\noperands:",
        8 * results.len()
    )
    .unwrap();
    operands
        .iter()
        .for_each(|value| writeln!(text, ".quad {value}").unwrap());
    let folder = tempfile::tempdir().unwrap();
    link(folder.path(), bits, &text);
    let program = folder.path().join("p");
    let theirs = under_qemu(&program, bits, &extensions(bits));
    let ours = simulated(&program, &target);
    assert_eq!([ours.len(), theirs.len()], [results.len(); 2]);
    let pairs = ours.into_iter().zip(theirs);
    let differing = pairs
        .zip(results)
        .filter(|((ours, theirs), _)| ours != theirs);
    let differing: Vec<String> = differing
        .take(10)
        .map(|((ours, theirs), step)| format!("{ours:#x}, not {theirs:#x}: {step}"))
        .collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}
