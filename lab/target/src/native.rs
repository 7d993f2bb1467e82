//! Which instructions a core has of its own, which it can be built with, and which are custom.

use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{Instruction, InstructionSet};

use crate::parts::Parts;
use crate::{Machine, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Own,
    Optional,
    Custom,
}

/// A mnemonic, with the fixed bits of its encoding.
type Signature = (String, Option<u128>);

/// What a machine's first file says that the core has.
pub(crate) type Native = Vec<(Signature, Standing)>;

fn signature(instruction: &Instruction) -> Signature {
    let bits = instruction.encoding.as_ref().map(|encoding| encoding.bits);
    (instruction.mnemonic.clone(), bits)
}

/// A compressed instruction counts as the core's own, since only a decoder would change.
pub(crate) fn standing(isa: &InstructionSet, machine: &Machine, index: usize) -> Standing {
    let instruction = &isa.instructions[index];
    let is_compressed = (instruction.encoding.as_ref()).is_some_and(|bits| bits.width < 32);
    let is_control = ["machine_mode", "zihpm"].contains(&instruction.extension.as_str());
    if is_compressed || index < isa.base_instructions || is_control {
        return Standing::Own;
    }
    let wanted = signature(instruction);
    let mut native = machine
        .native
        .get_or_init(|| native(machine).unwrap_or_default())
        .iter();
    (native.find(|(each, _)| *each == wanted)).map_or(Standing::Custom, |&(_, standing)| standing)
}

fn native(machine: &Machine) -> Option<Native> {
    let load = |parts: &Parts| parts.load(&files::Recorder::new(Kind::Isa)).ok();
    let (name, origin) = machine.named_isas.first()?;
    let mut parts = Parts::open(name.as_ref(), Some(origin)).ok()?;
    let own = load(&parts)?.instructions.len();
    if let Some(origin) = machine.origin("optional_extensions") {
        let optional = machine.optional_extensions.as_ref();
        parts = parts.with(&Parts::open(optional, Some(&origin.value)).ok()?);
    }
    let all = load(&parts)?.instructions;
    let standings =
        std::iter::repeat_n(Standing::Own, own).chain(std::iter::repeat(Standing::Optional));
    Some(all.iter().map(signature).zip(standings).collect())
}
