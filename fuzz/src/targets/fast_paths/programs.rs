//! Random machine code for any instruction set, with loops, and accesses that mostly succeed.

use cyclesmith_lang::isa::{Access, Effect, Instruction, Op, OperandKind};
use cyclesmith_lang::ops::mask;
use cyclesmith_target::Target;

use super::{CODE, Choices};

/// The general registers that hold addresses. Few instructions write them.
pub(super) const POINTERS: [u32; 3] = [2, 8, 9];

pub(super) struct Program {
    pub(super) code: Vec<u8>,
    /// The address of each instruction.
    pub(super) starts: Vec<u64>,
}

/// The operands from which an instruction makes the address of an access.
fn address_operands(instruction: &Instruction) -> Vec<usize> {
    let meaning = &instruction.meaning;
    let loads = meaning.nodes.iter().filter_map(|node| match node.op {
        Op::Load { address } | Op::TableLoad { address, .. } => Some(address),
        _ => None,
    });
    let stores = meaning.effects.iter().filter_map(|effect| match *effect {
        Effect::Store { address, .. } => Some(address),
        _ => None,
    });
    (loads
        .chain(stores)
        .flat_map(|address| meaning.operands_behind(address)))
    .collect()
}

/// Whether it has a condition, if it jumps.
fn jump(instruction: &Instruction) -> Option<bool> {
    let mut effects = instruction.meaning.effects.iter();
    effects.find_map(|effect| match effect {
        Effect::Jump { condition, .. } => Some(condition.is_some()),
        _ => None,
    })
}

fn fields(instruction: &Instruction, registers: usize, choices: &mut Choices) -> Vec<u64> {
    let for_address = address_operands(instruction);
    let mut has_pointer = false;
    let operands = instruction.operands.iter().enumerate();
    Vec::from_iter(operands.map(|(place, operand)| match operand.kind {
        OperandKind::Register {
            first,
            count,
            access,
            ..
        } => {
            let is_base =
                for_address.contains(&place) && !std::mem::replace(&mut has_pointer, true);
            let number = match is_base {
                true => choices.of(&POINTERS),
                false => first + choices.below(registers.min(count as usize)) as u32,
            };
            let spares_pointer =
                access != Access::In && POINTERS.contains(&number) && !choices.one_in(16);
            u64::from((number + 2 * u32::from(spares_pointer)).saturating_sub(first) % count)
        }
        OperandKind::Immediate { width, .. } if for_address.contains(&place) => {
            let spread = choices.of(&[1, 4, 8, 8, 260]);
            (choices.below(6) as u64 * spread) & mask(width) as u64
        }
        OperandKind::Immediate { width, .. } => (choices.awkward() & mask(width)) as u64,
    }))
}

/// Changes a jump's offset so that it lands on `wanted`, if it spells its target out and can reach.
fn aim(target: &Target, index: usize, fields: &mut [u64], [from, wanted]: [u64; 2]) {
    let operands = target.isa().instructions[index].operands.iter().enumerate();
    let offset = operands
        .rev()
        .find_map(|(place, operand)| match operand.kind {
            OperandKind::Immediate { width, .. } => Some((place, mask(width) as u64)),
            OperandKind::Register { .. } => None,
        });
    let Some((place, all)) = offset else {
        return;
    };
    let (kept, distance) = (fields[place], wanted.wrapping_sub(from) as i64);
    for (shift, bias) in (0..4).flat_map(|shift| [(shift, 0), (shift, 1)]) {
        fields[place] = ((distance >> shift) - bias) as u64 & all;
        if target.jump_target(index, fields, from) == Some(wanted)
            && target.bits(index, fields).is_some()
        {
            return;
        }
    }
    fields[place] = kept;
}

/// An instruction, and the place of the line that it is to jump to if it can.
struct Line {
    index: usize,
    fields: Vec<u64>,
    goal: usize,
}

/// The instructions to choose from, by kind.
struct Menu<'a> {
    target: &'a Target,
    accesses: Vec<usize>,
    branches: Vec<usize>,
    jumps: Vec<usize>,
    /// Barriers, syncs and the like.
    rare: Vec<usize>,
    others: Vec<usize>,
    length: usize,
    registers: usize,
    /// One line in this many can jump.
    control: usize,
}

impl<'a> Menu<'a> {
    fn new(target: &'a Target, choices: &mut Choices) -> Self {
        let all = &target.isa().instructions;
        let those = |test: &dyn Fn(&Instruction) -> bool| {
            Vec::from_iter((0..all.len()).filter(|&index| test(&all[index])))
        };
        let is_rare =
            |effect: &Effect| matches!(effect, Effect::System { .. } | Effect::TableSync { .. });
        Menu {
            target,
            accesses: those(&|each| !address_operands(each).is_empty()),
            branches: those(&|each| jump(each) == Some(true)),
            jumps: those(&|each| jump(each) == Some(false)),
            rare: those(&|each| each.vector.is_none() && each.meaning.effects.iter().any(is_rare)),
            others: those(&|each| jump(each).is_none()),
            length: choices.of(&[6, 20, 60, 300]),
            registers: choices.of(&[5, 12, 32]),
            control: choices.of(&[6, 20, 100]),
        }
    }

    /// The last one jumps back to the start.
    fn line(&self, place: usize, choices: &mut Choices) -> Line {
        let is_last = place + 1 == self.length;
        let kind = match choices.below(self.control) {
            _ if is_last => &self.jumps,
            0 => choices.of(&[&self.branches, &self.branches, &self.branches, &self.jumps]),
            1 if !self.rare.is_empty() && choices.one_in(4) => &self.rare,
            _ => choices.of(&[&self.accesses, &self.others, &self.others]),
        };
        let index = choices.of(kind);
        let fields = fields(
            &self.target.isa().instructions[index],
            self.registers,
            choices,
        );
        let near = (place + choices.below(12)).saturating_sub(2);
        let goal = if is_last || near >= self.length {
            0
        } else {
            near
        };
        match self.target.bits(index, &fields) {
            Some(_) => Line {
                index,
                fields,
                goal,
            },
            None => self.line(place, choices),
        }
    }
}

impl Program {
    /// `trial` gives the address at which a program soon goes wrong, if it does. That line is drawn again.
    pub(super) fn random(
        target: &Target,
        choices: &mut Choices,
        trial: &dyn Fn(&Program) -> Option<u64>,
    ) -> Self {
        let menu = Menu::new(target, choices);
        let mut lines = Vec::from_iter((0..menu.length).map(|place| menu.line(place, choices)));
        let mut program = Program::of(target, &mut lines);
        for _ in 0..choices.of(&[0, 10, 30, 30]) {
            let Some(Ok(place)) = trial(&program).map(|at| program.starts.binary_search(&at))
            else {
                break;
            };
            lines[place] = menu.line(place, choices);
            program = Program::of(target, &mut lines);
        }
        program
    }

    fn of(target: &Target, lines: &mut [Line]) -> Self {
        let encode = |line: &Line, code: &mut Vec<u8>| {
            let start = CODE + code.len() as u64;
            (target.encode(line.index, &line.fields, code)).expect("it was checked");
            start
        };
        let mut code = Vec::new();
        let starts = Vec::from_iter(lines.iter().map(|line| encode(line, &mut code)));
        code.clear();
        for (line, &from) in lines.iter_mut().zip(&starts) {
            if jump(&target.isa().instructions[line.index]).is_some() {
                aim(
                    target,
                    line.index,
                    &mut line.fields,
                    [from, starts[line.goal]],
                );
            }
            encode(line, &mut code);
        }
        Program { code, starts }
    }
}
