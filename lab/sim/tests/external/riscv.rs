//! Every instruction of `rv64` and its standard extensions.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use cyclesmith_lang::isa::{Access, Effect, Op, OperandKind};
use cyclesmith_sim::{Process, Simulator, Streams};
use cyclesmith_target::Target;
use fastrand::Rng;

use crate::tools::succeed;

const EXTENSIONS: [&str; 5] = ["zba", "zbb", "zbc", "zbs", "zkn"];

/// `gp` points to the results, `tp` to the operands, and `t6` is scratch.
const RESERVED: [u64; 3] = [3, 4, 31];

fn target() -> Target {
    Target::load("p550", Some(&format!("rv64+{}", EXTENSIONS.join("+"))), &[]).unwrap()
}

fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(format!("riscv64-linux-gnu-{name}"));
    command.current_dir(folder);
    command
}

fn link(folder: &Path, text: &str) {
    fs::write(
        folder.join("p.s"),
        format!(".option norelax\n.option norvc\n.globl _start\n_start:\n{text}"),
    )
    .unwrap();
    let march = format!("-march=rv64gc_{}", EXTENSIONS.join("_"));
    succeed(tool("gcc", folder).args([&march, "-static", "-nostdlib", "p.s", "-o", "p"]));
}

/// Any that the encoding can hold.
fn random_fields(target: &Target, index: usize, random: &mut Rng) -> Vec<u64> {
    loop {
        let operands = target.isa().instructions[index].operands.iter();
        let fields: Vec<u64> = operands
            .map(|operand| random.u64(..1 << operand.kind.field_bits()))
            .collect();
        if target.bits(index, &fields).is_some() {
            return fields;
        }
    }
}

fn line(target: &Target, index: usize, fields: &[u64], label: &str) -> String {
    let text = target.format_with_label(index, fields, Some(label));
    // The assembler has no text for a rounding mode on an exact conversion, or a short shift by 0.
    let unspellable = match text.split_once(' ') {
        Some(("fcvt.d.s" | "fcvt.d.w" | "fcvt.d.wu", operands)) => {
            operands.matches(',').count() == 2
        }
        Some(("c.slli" | "c.srli" | "c.srai", operands)) => operands.ends_with(" 0"),
        _ => false,
    };
    match target.length(index) {
        bytes if unspellable => format!(".{bytes}byte {}\n", target.bits(index, fields).unwrap()),
        2 => format!(".option rvc; {text}; .option norvc\n"),
        _ => text + "\n",
    }
}

#[test]
fn the_assembler_gives_our_bits_for_our_text() {
    let (target, mut random) = (target(), Rng::with_seed(1));
    let mut cases = Vec::new();
    for index in 0..target.isa().instructions.len() {
        for _ in 0..30 {
            let fields = random_fields(&target, index, &mut random);
            let to = target.jump_target(index, &fields, 0).unwrap_or(0) as i64;
            let line = line(&target, index, &fields, &format!(".{to:+}"));
            cases.push((line, index, fields));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        &cases
            .iter()
            .map(|(line, ..)| line.as_str())
            .collect::<String>(),
    );
    succeed(tool("objcopy", folder.path()).args(["-Obinary", "-j.text", "p", "p.bin"]));
    let theirs = fs::read(folder.path().join("p.bin")).unwrap();
    let mut rest = &theirs[..];
    for (line, index, fields) in cases {
        let decoded = target.decode(rest).expect(&line);
        assert_eq!(
            (decoded.instruction, &decoded.fields),
            (index, &fields),
            "{line}"
        );
        let bits = target.bits(index, &fields).unwrap().to_le_bytes();
        // We write no sets in a fence.
        assert!(
            line == "fence\n" || bits[..decoded.length] == rest[..decoded.length],
            "{line}"
        );
        rest = &rest[decoded.length..];
    }
}

#[test]
fn every_compressed_encoding_that_the_disassembler_knows_is_known() {
    let target = target();
    let all: Vec<u16> = (0..=u16::MAX).filter(|bits| bits & 3 != 3).collect();
    let folder = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = all.iter().flat_map(|bits| bits.to_le_bytes()).collect();
    fs::write(folder.path().join("all"), bytes).unwrap();
    let flags = ["-Dz", "-bbinary", "-mriscv:rv64", "-Mno-aliases", "all"];
    let listing = String::from_utf8(succeed(tool("objdump", folder.path()).args(flags))).unwrap();
    let theirs: Vec<&str> = listing
        .lines()
        .filter_map(|line| line.split('\t').nth(2))
        .collect();
    assert_eq!(theirs.len(), all.len());
    for (bits, theirs) in all.into_iter().zip(theirs) {
        let ours = target.decode(&bits.to_le_bytes());
        let ours = ours.map(|decoded| {
            target.isa().instructions[decoded.instruction]
                .mnemonic
                .as_str()
        });
        // The disassembler lets through `c.addi16sp sp, 0`, which is reserved.
        let reserved = theirs.starts_with('.') || theirs == "c.unimp" || bits == 0x6101;
        assert_eq!(
            ours,
            (!reserved).then_some(theirs.trim_end_matches("64")),
            "{bits:#06x}"
        );
    }
}

fn awkward_integer(random: &mut Rng) -> u64 {
    let power = 1u64 << [31, 32, 63, random.u32(..64)][random.usize(..4)];
    let any = random.u64(..);
    let choices = [
        any,
        any,
        any >> random.u32(..64),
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
fn awkward_float(single: bool, random: &mut Rng) -> u64 {
    let (exponent_bits, fraction_bits) = if single { (8, 23) } else { (11, 52) };
    let (top, ones): (u64, u64) = ((1 << exponent_bits) - 1, (1 << fraction_bits) - 1);
    let bias = top / 2;
    let near = [
        bias - 1,
        bias,
        bias / 2,
        bias + 31,
        bias + 63,
        bias - 126,
        bias + 127,
    ][random.usize(..7)];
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
    let bits = (random.u64(..2) << exponent_bits | exponents[random.usize(..10)]) << fraction_bits
        | fractions[random.usize(..8)];
    if single && random.u8(..20) > 0 {
        bits | 0xffff_ffff << 32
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
    fn set(&mut self, register: &str, float: bool, value: u64) {
        let load = if float { "fld" } else { "ld" };
        writeln!(self.text, "{load} {register}, 0(tp); addi tp, tp, 8").unwrap();
        self.operands.push(value);
    }

    fn keep(&mut self, register: &str, float: bool, step: &str) {
        let store = if float { "fsd" } else { "sd" };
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
        let in_memory = instruction.unit.as_deref() == Some("memory");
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
                    (true, _) => awkward_float(mnemonic.ends_with(".s"), &mut self.random),
                    (false, _) => awkward_integer(&mut self.random),
                };
                self.set(name, *float, value);
            }
        }
        let place = self.random.u64(..16) * 8;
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
        // QEMU 7.2 goes on counting in the upper half, where the specification stops at 32.
        if let ("ctzw", [_, (source, ..)]) = (mnemonic, &registers[..]) {
            writeln!(self.text, "zext.w {source}, {source}").unwrap();
        }
        let uses_fcsr = instruction.extension == "rv64fd";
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
        for word in [place, place + 8].into_iter().filter(|_| in_memory) {
            writeln!(self.text, "ld t6, scratch + {word}").unwrap();
            self.keep("t6", false, &step);
        }
    }
}

#[test]
fn random_instructions_leave_what_qemu_leaves() {
    const STEPS_EACH: usize = 60;
    let mut generator = Generator {
        target: target(),
        random: Rng::with_seed(7),
        text: "lla gp, results; lla tp, operands\n".into(),
        operands: Vec::new(),
        results: Vec::new(),
    };
    let instructions = generator.target.isa().instructions.iter().enumerate();
    let usable = instructions.filter(|(_, instruction)| {
        let meaning = &instruction.meaning;
        let counter = instruction.extension == "rv64"
            && meaning.nodes.iter().any(|node| matches!(node.op, Op::Builtin { .. }));
        let leaves = |effect: &Effect| {
            matches!(effect, Effect::System { name, .. } if ["syscall", "breakpoint"].contains(&name.as_str()))
        };
        !counter && !meaning.effects.iter().any(leaves)
    });
    let mut steps: Vec<usize> = usable.flat_map(|(index, _)| [index; STEPS_EACH]).collect();
    generator.random.shuffle(&mut steps);
    let numbers = (1..32).filter(|number| !RESERVED.contains(number));
    let registers: Vec<_> = (numbers.map(|number| (format!("x{number}"), false)))
        .chain((0..32).map(|number| (format!("f{number}"), true)))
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
    text +=
        "li a0, 1; lla a1, results; sub a2, gp, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall\n";
    writeln!(
        text,
        ".comm results, {}, 8\n.data\n.align 3\nscratch: .zero 256\noperands:",
        8 * results.len()
    )
    .unwrap();
    operands
        .iter()
        .for_each(|value| writeln!(text, ".quad {value}").unwrap());
    let folder = tempfile::tempdir().unwrap();
    link(folder.path(), &text);
    let program = folder.path().join("p");
    let cpu = format!("rv64,{}=true", EXTENSIONS.join("=true,"));
    let theirs = succeed(
        Command::new("qemu-riscv64")
            .args(["-cpu", &cpu])
            .arg(&program),
    );

    let simulator = Simulator::timed(&target).unwrap();
    let mut process = Process::load(simulator, &fs::read(program).unwrap(), &[]).unwrap();
    let mut ours = Vec::new();
    let streams = Streams {
        input: &mut std::io::empty(),
        output: &mut ours,
        errors: &mut std::io::sink(),
    };
    process
        .run(streams, 10_000_000, &mut ())
        .unwrap_or_else(|fault| panic!("{fault}"));
    assert_eq!([ours.len(), theirs.len()], [8 * results.len(); 2]);
    let words = |bytes: &[u8]| {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect::<Vec<_>>()
    };
    let pairs = words(&ours).into_iter().zip(words(&theirs));
    let differing = pairs
        .zip(results)
        .filter(|((ours, theirs), _)| ours != theirs);
    let differing: Vec<String> = differing
        .take(10)
        .map(|((ours, theirs), step)| format!("{ours:#x}, not {theirs:#x}: {step}"))
        .collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}
