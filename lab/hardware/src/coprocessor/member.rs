//! The custom instructions of a target, each checked to need only registers and state.

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{
    Access, Effect, Encoding, Instruction, InstructionSet, Op, OperandKind,
};
use cyclesmith_target::{Target, identifiers};

use crate::Error;
use crate::datapath::operators::LARGEST_TABLE;

/// In words. Anything larger would be a RAM, not flip-flops.
const LARGEST_STATE: usize = 1024;

#[derive(Clone)]
pub(super) struct Member {
    /// Its place in the instruction set.
    pub(super) index: usize,
    pub(super) instruction: Instruction,
    /// As in the C header. It is the only form of the mnemonic that is written out.
    pub(super) name: String,
    pub(super) encoding: Encoding,
    pub(super) latency: u32,
    /// For each operand that is a register to read, its port.
    pub(super) sources: Vec<Option<usize>>,
}

/// Where an instruction holds one bit of an operand's field.
pub(super) fn positions(
    encoding: &Encoding,
    operand: usize,
    bit: u32,
) -> impl Iterator<Item = u32> {
    let own = (encoding.fields.iter()).filter(move |field| field.operand == operand);
    own.filter_map(move |field| {
        let offset = bit.checked_sub(field.operand_bit)?;
        (offset < field.width).then_some(field.position + offset)
    })
}

pub(super) fn refusal(instruction: &Instruction, cause: &str, fix: &str) -> Diagnostic {
    let mnemonic = &instruction.mnemonic;
    Diagnostic::new(format!("`{mnemonic}` can't go in a coprocessor: {cause}"))
        .at(instruction.location.clone())
        .help(fix)
}

/// The custom ones among the instructions at these places.
pub(super) fn custom(
    target: &Target,
    places: Range<usize>,
) -> impl Iterator<Item = (usize, &Instruction)> {
    let custom = places.filter(|&index| target.is_custom(index));
    custom.map(|index| (index, &target.isa().instructions[index]))
}

/// Their sources have ports in the order written.
pub(super) fn members(
    target: &Target,
    custom: Vec<(usize, &Instruction)>,
) -> Result<Vec<Member>, Error> {
    let isa = target.isa();
    if custom.is_empty() {
        return Err(Error::Unsupported(format!(
            "`{}` already has every instruction of `{}`, so there is nothing for a coprocessor to do",
            target.machine().name,
            target.isa_name()
        )));
    }
    if let Some((_, instruction)) = custom.iter().find(|each| each.1.vector.is_some()) {
        return Err(Error::Unsupported(format!(
            "`{}` is a vector instruction, and there is no RTL for a vector unit, only for one lane of each instruction",
            instruction.mnemonic
        )));
    }
    let names = identifiers(custom.iter().map(|each| each.1));
    let member = |((index, instruction), name): ((usize, &Instruction), String)| {
        if let Some((cause, fix)) = obstacle(isa, instruction) {
            return Err(refusal(instruction, &cause, fix).into());
        }
        let Some(encoding) = (instruction.encoding.clone()).filter(|bits| bits.width == 32) else {
            let fix = "give it an `encoding` of 32 bits, or none";
            return Err(refusal(instruction, "it is not 32 bits long", fix).into());
        };
        let mut ports = 0..;
        let sources = instruction
            .operands
            .iter()
            .map(|operand| match operand.kind {
                OperandKind::Register { access, .. } if access != Access::Out => ports.next(),
                _ => None,
            });
        Ok(Member {
            index,
            instruction: instruction.clone(),
            name,
            encoding,
            latency: target.logic_cycles(index).max(1),
            sources: sources.collect(),
        })
    };
    custom.into_iter().zip(names).map(member).collect()
}

/// A cause, and its fix.
fn obstacle(isa: &InstructionSet, instruction: &Instruction) -> Option<(String, &'static str)> {
    const MEMORY: &str = "load and store with the core's own instructions, or keep the table in a `const` or in `state`";
    const CORE: &str = "leave that to the core's own instructions, and pass values in registers";
    let state = |state: usize| {
        let state = &isa.states[state];
        (state.length > LARGEST_STATE).then(|| {
            let (name, length) = (&state.name, state.length);
            let cause =
                format!("`{name}` has {length} words, and flip-flops suit at most {LARGEST_STATE}");
            (cause, "make the state smaller")
        })
    };
    let meaning = &instruction.meaning;
    let by_effect = meaning.effects.iter().filter_map(|effect| match effect {
        Effect::Write { .. } => None,
        Effect::WriteState { state: which, .. } => state(*which),
        Effect::Store { .. } => Some(("it writes memory".into(), MEMORY)),
        Effect::TableSync { .. } => Some(("it controls a cache of tables".into(), MEMORY)),
        Effect::Jump { .. } => Some((
            "it jumps".into(),
            "give the condition as a result, and branch on that",
        )),
        Effect::System { name, .. } => Some((format!("it asks the core for {name:?}"), CORE)),
    });
    let by_node = meaning.nodes.iter().filter_map(|node| match &node.op {
        Op::Lookup { table, .. } if table.len() > LARGEST_TABLE => Some((
            format!(
                "it has a table of {} entries, and gates suit at most {LARGEST_TABLE}",
                table.len()
            ),
            "split the table, or compute its entries",
        )),
        Op::Compute(_) | Op::Operand(_) | Op::Lookup { .. } => None,
        Op::State { state: which, .. } => state(*which),
        Op::Load { .. } | Op::TableLoad { .. } => Some(("it reads memory".into(), MEMORY)),
        Op::Pc => Some(("it reads `pc`".into(), "pass the address in a register")),
        Op::Builtin { name, .. } => Some((format!("it asks the core for {name:?}"), CORE)),
    });
    let by_operand = instruction.operands.iter().filter_map(|operand| {
        let cause = format!("`{}` is not a general register", operand.name);
        matches!(operand.kind, OperandKind::Register { file: 1.., .. }).then_some((
            cause,
            "use a general register, or keep the value in `state`",
        ))
    });
    by_effect.chain(by_node).chain(by_operand).next()
}

impl Member {
    /// How many registers it writes.
    pub(super) fn results(&self) -> usize {
        let effects = self.instruction.meaning.effects.iter();
        effects
            .filter(|effect| matches!(effect, Effect::Write { .. }))
            .count()
    }

    /// It must not happen unless the program really gets to it.
    pub(super) fn is_ordered(&self) -> bool {
        self.results() == 0 || self.instruction.meaning.effects.len() > self.results()
    }
}
