//! Random sequences of vector instructions, on the simulator and under QEMU.

use std::collections::BTreeSet;
use std::fmt::Write;

use cyclesmith_lang::isa::vector::{Grouping, Placed, Placement};
use cyclesmith_lang::isa::{Access, Instruction, OperandKind};
use cyclesmith_target::Target;
use fastrand::Rng;

use super::{
    added, crowded_fields, is_access, is_beyond_qemu, link, seeds, target, under_qemu, valid_types,
};
use crate::riscv::results::{awkward_float, awkward_integer};
use crate::riscv::{FINISH, simulated};

/// `gp` points to the results, `tp` to a page that is not mapped, and `t6` is scratch.
const RESERVED: [u64; 3] = [3, 4, 31];
const POOL_BYTES: usize = 8192;
/// No access is further than this from its base.
const REACH: u64 = 1024;

const MAKE_A_HOLE: &str =
    "li a0, 0; li a1, 8192; li a2, 3; li a3, 0x22; li a4, -1; li a5, 0; li a7, 222; ecall
    li a1, 4096; add tp, a0, a1; mv a0, tp; li a7, 215; ecall
    vsetvli t6, zero, e8, m8, ta, ma; sub a0, tp, t6; vid.v v0; vse8.v v0, (a0)\n";

/// Elements of each kind and width, under labels such as `float32`.
fn pools(random: &mut Rng) -> String {
    let mut text = String::from(".data\n.align 12\n");
    let mut pool = |name: &str, bits: u32, element: &mut dyn FnMut() -> u64| {
        let bytes = std::iter::repeat_with(element)
            .flat_map(|value| value.to_le_bytes().into_iter().take(bits as usize / 8));
        let hex = String::from_iter(bytes.take(POOL_BYTES).map(|byte| format!("\\x{byte:x}")));
        writeln!(text, "{name}{bits}: .ascii \"{hex}\"").unwrap();
    };
    for (bits, precision) in [(8, 'h'), (16, 'h'), (32, 's'), (64, 'd')] {
        pool("any", bits, &mut || random.u64(..));
        pool("integer", bits, &mut || awkward_integer(bits, random));
        pool("float", bits, &mut || awkward_float(precision, random));
        pool("index", bits, &mut || {
            random.u64(..REACH - 64) >> random.u32(..8)
        });
    }
    text
}

/// A program of steps, each of which sets up one instruction, runs it, and stores what it may have changed.
struct Generator<'a> {
    target: &'a Target,
    length: u32,
    random: Rng,
    text: String,
    /// What each part of the output is, and where it ends.
    parts: Vec<(String, u64)>,
    /// Each instruction that ran on some elements, and each type that one ran under.
    drawn: BTreeSet<usize>,
    types: BTreeSet<u64>,
}

impl Generator<'_> {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn written(&self) -> u64 {
        self.parts.last().map_or(0, |part| part.1)
    }

    fn advance(&mut self, bytes: u64, what: String) {
        self.line(&format!("li t6, {bytes}; add gp, gp, t6"));
        self.parts.push((what, self.written() + bytes));
    }

    fn keep_vectors(&mut self, first: u32, count: u32, step: &str) {
        self.line(&format!("vs{count}r.v v{first}, (gp)"));
        self.advance(
            (count * self.length / 8).into(),
            format!("v{first} on, after {step}"),
        );
    }

    fn keep_scalars(&mut self, registers: &[String], step: &str) {
        let size = if self.target.isa().word_bits == 32 {
            'w'
        } else {
            'd'
        };
        for (place, name) in registers.iter().enumerate() {
            self.line(&match name.as_bytes() {
                [b'f', b'0'..=b'9', ..] => format!("fsd {name}, {}(gp)", 8 * place),
                [b'x', ..] => format!("s{size} {name}, {}(gp)", 8 * place),
                // QEMU keeps bits that `vxrm` does not have.
                b"vcsr" => format!(
                    "csrr t6, vcsr; andi t6, t6, 7; s{size} t6, {}(gp)",
                    8 * place
                ),
                _ => format!("csrr t6, {name}; s{size} t6, {}(gp)", 8 * place),
            });
        }
        self.advance(
            8 * registers.len() as u64,
            format!("{registers:?} after {step}"),
        );
    }

    fn fill(&mut self, first: u32, count: u32, pool: &str) {
        let offset = 8 * self.random.usize(..(POOL_BYTES - REACH as usize) / 8);
        self.line(&format!(
            "lla t6, {pool} + {offset}; vl{count}re8.v v{first}, (t6)"
        ));
    }

    /// `None` if two general registers are the same, or one is reserved.
    fn fields(&mut self, index: usize) -> Option<Vec<u64>> {
        let fields = crowded_fields(self.target, index, &mut self.random);
        let operands = self.target.isa().instructions[index]
            .operands
            .iter()
            .zip(&fields);
        let mut general = operands
            .filter(|(operand, _)| matches!(operand.kind, OperandKind::Register { file: 0, .. }));
        let mut taken = BTreeSet::from(RESERVED);
        general
            .all(|(_, &field)| taken.insert(field))
            .then_some(fields)
    }

    /// A type with elements of this width, and operands that are legal under it.
    fn legal_use(&mut self, index: usize, bits: u32) -> Option<(u64, Vec<u64>, Vec<Placed>)> {
        let mut types = valid_types(self.length);
        self.random.shuffle(&mut types);
        let instruction = &self.target.isa().instructions[index];
        types
            .into_iter()
            .filter(|vtype| 8 << (vtype >> 3) == bits && !is_beyond_qemu(instruction, *vtype))
            .find_map(|vtype| {
                (0..200).find_map(|_| {
                    let (fields, grouping) =
                        (self.fields(index)?, Grouping::of(vtype, self.length)?);
                    let placed = match instruction.vector {
                        Some(_) => instruction.place(&fields, grouping).ok()?,
                        None => Vec::new(),
                    };
                    let lacks_base = is_access(instruction) && fields[1] == 0;
                    (!lacks_base).then_some((vtype, fields, placed))
                })
            })
    }

    fn fill_vectors(&mut self, instruction: &Instruction, placed: &[Placed], grouping: Grouping) {
        let mask = self.pick(&["any8", "any8", "integer64"]);
        self.fill(0, 1, mask);
        for Placed {
            operand,
            shape,
            registers,
            ..
        } in placed
        {
            let name = instruction.operands[*operand].name.as_str();
            let is_address = is_access(instruction) && name == "vs2";
            let kind = match self.random.u8(..8) {
                _ if is_address => "index",
                // Now and then an earlier result stays in place.
                0 => continue,
                1 => "any",
                _ if instruction.mnemonic.starts_with("vrgather") && name == "vs1" => "index",
                2 => "integer",
                _ if is_float(instruction) => "float",
                3 | 4 => "any",
                _ => "integer",
            };
            let bits = if shape.bits == 1 { 64 } else { shape.bits };
            let group = shape.group_registers(grouping);
            for first in registers.clone().step_by(group as usize) {
                self.fill(first, group, &format!("{kind}{bits}"));
            }
        }
    }

    /// Returns the names of those that it writes.
    fn set_scalars(
        &mut self,
        instruction: &Instruction,
        fields: &[u64],
        grouping: Grouping,
    ) -> Vec<String> {
        let (bits, most) = (
            self.target.isa().word_bits,
            u64::from(grouping.most_elements()),
        );
        let mut results = Vec::new();
        for (operand, &field) in instruction.operands.iter().zip(fields) {
            match operand.kind {
                OperandKind::Register { file, .. }
                    if Some(file) == self.target.isa().vector_file() => {}
                OperandKind::Register {
                    file,
                    access: Access::Out,
                    ..
                } => results.push(format!("{}{field}", ["x", "f"][file])),
                OperandKind::Register { file: 1, .. } => {
                    let value = awkward_float(
                        if grouping.element_bits == 32 {
                            's'
                        } else {
                            'd'
                        },
                        &mut self.random,
                    );
                    self.line(&format!("li t6, {value}; fmv.d.x f{field}, t6"));
                }
                OperandKind::Register { .. } => {
                    let choices = [
                        awkward_integer(bits, &mut self.random),
                        awkward_integer(grouping.element_bits, &mut self.random),
                        self.random.u64(..most + 2),
                        self.random.u64(..256),
                    ];
                    // QEMU widens a register with zeros for a slide and with its sign for `vclmul`. RVV does the opposite.
                    let lost_sign = bits < grouping.element_bits
                        && ["vslide1", "vclmul"]
                            .iter()
                            .any(|name| instruction.mnemonic.starts_with(name));
                    let value =
                        self.pick(&choices) & u64::MAX >> (64 - bits + u32::from(lost_sign));
                    self.line(&format!("li x{field}, {value}"));
                }
                OperandKind::Immediate { .. } => {}
            }
        }
        results
    }

    /// A store goes straight to the output. Returns the bytes that it may write.
    fn set_address(&mut self, instruction: &Instruction, fields: &[u64], elements: u64) -> u64 {
        let (base, mnemonic) = (fields[1], &instruction.mnemonic);
        let (mut offset, reach) = (
            self.pick(&[0, 0, 0, 1, 4, 7]),
            REACH.min(self.length.into()),
        );
        let is_strided = instruction
            .operands
            .iter()
            .any(|operand| operand.name == "rs2");
        if is_strided {
            let most = (reach / elements.max(1)) as i64;
            let stride = self.random.i64(-most..=most);
            offset += if stride < 0 { reach } else { 0 };
            self.line(&format!("li x{}, {stride}", fields[2]));
        }
        if mnemonic.starts_with("vs") {
            self.line(&format!("addi x{base}, gp, {offset}"));
            return 72 + if mnemonic.contains('x') { REACH } else { reach };
        }
        let room = self.random.u64(8..=128);
        // QEMU crashes if such a load has a segment or an element across two pages.
        let faults = mnemonic.ends_with("ff.v") && !mnemonic.contains("seg") && self.random.bool();
        self.line(&match faults {
            true => format!("addi x{base}, tp, -{}", room / 8 * 8),
            false => format!("lla x{base}, any8 + {}", offset + 8 * room),
        });
        0
    }

    fn step(&mut self, index: usize, bits: u32) {
        let Some((vtype, fields, placed)) = self.legal_use(index, bits) else {
            return;
        };
        let instruction = &self.target.isa().instructions[index];
        let grouping = Grouping::of(vtype, self.length).unwrap();
        let lane = (instruction.vector.as_ref()).and_then(|vector| vector.lane(bits));
        let (most, group) = (
            u64::from(grouping.most_elements()),
            lane.map_or(1, |lane| lane.group() as u64),
        );
        let some = self.random.u64(1..=most);
        let wanted = match self.drawn.contains(&index) {
            true => self.pick(&[
                0,
                1,
                some,
                some,
                some,
                most - 1,
                most,
                most,
                most + 1,
                3 * most,
            ]),
            false => some,
        }
        .next_multiple_of(group);
        let can_resume =
            self.drawn.contains(&index) && lane.is_none_or(|lane| lane.carry.is_none());
        let start =
            match can_resume && !instruction.mnemonic.ends_with("ff.v") && self.random.u8(..6) == 0
            {
                // QEMU crashes if this is past the end of a whole register.
                true if placed
                    .iter()
                    .any(|each| matches!(each.shape.placement, Placement::Whole(_))) =>
                {
                    self.random.u64(..u64::from(self.length / 64))
                }
                true => self.random.u64(..most) / group * group,
                false => 0,
            };
        self.drawn.insert(index);
        self.types.insert(vtype);

        self.fill_vectors(instruction, &placed, grouping);
        let mut kept = self.set_scalars(instruction, &fields, grouping);
        let stored = match is_access(instruction) {
            true => self.set_address(instruction, &fields, wanted.min(most)),
            false => 0,
        };
        let kind = type_text(vtype | self.random.u64(..4) << 6);
        let rounding = self.random.u8(..4) << 1 | u8::from(self.random.u8(..8) == 0);
        let mut setup =
            format!("li t6, {wanted}; vsetvli zero, t6, {kind}; csrwi vcsr, {rounding}");
        kept.extend(["vl", "vtype", "vstart", "vcsr"].map(String::from));
        if is_float(instruction) {
            write!(
                setup,
                "; li t6, {}; csrw fcsr, t6",
                self.random.u8(..5) << 5
            )
            .unwrap();
            kept.push("fcsr".into());
        }
        if start > 0 {
            write!(setup, "; li t6, {start}; csrw vstart, t6").unwrap();
        }
        let step = format!(
            "`{setup}; {}`",
            self.target.format_with_label(index, &fields, None)
        );
        self.line(&format!(
            "{setup}; .word {}",
            self.target.bits(index, &fields).unwrap()
        ));
        if stored > 0 {
            self.advance(stored, format!("memory after {step}"));
        }
        self.keep_scalars(&kept, &step);
        self.line("csrwi vstart, 0");
        for Placed {
            shape, registers, ..
        } in placed.iter().filter(|each| each.access != Access::In)
        {
            let group = shape.group_registers(grouping);
            for first in registers.clone().step_by(group as usize) {
                self.keep_vectors(first, group, &step);
            }
        }
        // No other register may change.
        let others = 8 * self.random.u32(..16);
        if others < 32 {
            self.keep_vectors(others, 8, &step);
        }
    }
}

fn type_text(vtype: u64) -> String {
    let grouping = ["m1", "m2", "m4", "m8", "", "mf8", "mf4", "mf2"][vtype as usize & 7];
    let (tail, masked) = (
        ["tu", "ta"][vtype as usize >> 6 & 1],
        ["mu", "ma"][vtype as usize >> 7],
    );
    format!("e{}, {grouping}, {tail}, {masked}", 8 << (vtype >> 3 & 7))
}

fn is_float(instruction: &Instruction) -> bool {
    let mnemonic = &instruction.mnemonic;
    (mnemonic.starts_with("vf") || mnemonic.starts_with("vmf")) && mnemonic != "vfirst.m"
}

fn compare_with_qemu(bits: u32, length: u32, seed: u64) {
    let target = target(bits, length);
    let mut generator = Generator {
        target: &target,
        length,
        random: Rng::with_seed(seed << 16 | u64::from(bits + length)),
        text: format!("lla gp, results\n{MAKE_A_HOLE}"),
        parts: Vec::new(),
        drawn: BTreeSet::new(),
        types: BTreeSet::new(),
    };
    let mut steps =
        Vec::from_iter(added(&target).flat_map(|index| [8, 16, 32, 64].map(|bits| (index, bits))));
    generator.random.shuffle(&mut steps);
    steps
        .into_iter()
        .for_each(|(index, bits)| generator.step(index, bits));
    let missed = added(&target).find(|index| !generator.drawn.contains(index));
    assert_eq!(
        missed.map(|index| &target.isa().instructions[index].mnemonic),
        None
    );
    assert_eq!(Vec::from_iter(generator.types.clone()), valid_types(length));

    let (bytes, pools) = (generator.written(), pools(&mut generator.random));
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        bits,
        &format!(
            "{}{FINISH}.comm results, {bytes}, 64\n{pools}",
            generator.text
        ),
    );
    let program = folder.path().join("p");
    let (ours, theirs) = (
        simulated(&program, &target),
        under_qemu(&program, bits, length),
    );
    assert_eq!([ours.len(), theirs.len()], [bytes as usize / 8; 2]);
    let mut start = 0;
    let faults = generator.parts.iter().filter_map(|(what, end)| {
        let words = std::mem::replace(&mut start, *end as usize / 8)..start;
        let word = words.clone().find(|&word| ours[word] != theirs[word])?;
        let (place, ours, theirs) = (word - words.start, ours[word], theirs[word]);
        Some(format!(
            "word {place} of {what} is {ours:#018x}, not {theirs:#018x}\n"
        ))
    });
    let faults = String::from_iter(faults.take(20));
    assert!(
        faults.is_empty(),
        "RV{bits}, VLEN {length}, seed {seed}:\n{faults}"
    );
}

fn at_each_length(bits: u32) {
    for seed in seeds() {
        [128, 256, 1024]
            .into_iter()
            .for_each(|length| compare_with_qemu(bits, length, seed));
    }
}

#[test]
fn random_rv32_instructions_leave_what_qemu_leaves() {
    at_each_length(32);
}

#[test]
fn random_rv64_instructions_leave_what_qemu_leaves() {
    at_each_length(64);
}
