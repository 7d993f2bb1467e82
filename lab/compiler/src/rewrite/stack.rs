//! How an instruction uses the stack pointer.

use cyclesmith_lang::isa::{self, Effect};
use cyclesmith_target::Target;

use super::step::{STACK_POINTER, Step};

/// Any value will do that leaves room for the offsets.
const SOME_POINTER: u128 = 1 << 30;

/// Offsets are from the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stack {
    Unused,
    Load {
        offset: u32,
        bytes: u32,
    },
    Store {
        offset: u32,
        bytes: u32,
    },
    /// It makes a pointer, through which anything from this offset up may be read.
    Exposes(u32),
    /// It moves the stack pointer, by this much if that is known.
    Moves(Option<i64>),
}

impl Stack {
    pub(super) fn of(target: &Target, step: &Step) -> Self {
        let pointer = 1 << STACK_POINTER;
        if (step.reads | step.writes) & pointer == 0 {
            return Self::Unused;
        }
        let meaning = &target.isa().instructions[step.index].meaning;
        let Ok(values) = meaning.evaluate(|node, _| {
            Ok::<_, std::convert::Infallible>(match node.op {
                isa::Op::Operand(place) => match step.register(target, place) {
                    Some(register) => u128::from(register == STACK_POINTER) * SOME_POINTER,
                    None => step.fields[place].into(),
                },
                _ => 0,
            })
        });
        let offset =
            |id: cyclesmith_lang::ops::NodeId| values[id.index()] as i64 - SOME_POINTER as i64;
        let above = |id| u32::try_from(offset(id)).ok();
        let load = meaning.nodes.iter().find_map(|node| match node.op {
            isa::Op::Load { address } => Some((address, node.width / 8)),
            _ => None,
        });
        let is_alone = step.reads & !1 == pointer;
        let found = match (load, &meaning.effects[..]) {
            (None, &[Effect::Write { value, .. }]) if step.writes == pointer && is_alone => {
                Some(Self::Moves(Some(offset(value))))
            }
            _ if step.writes & pointer != 0 => Some(Self::Moves(None)),
            (Some((address, bytes)), [Effect::Write { .. }]) if is_alone => {
                above(address).map(|offset| Self::Load { offset, bytes })
            }
            (None, &[Effect::Store { address, value, .. }]) if offset(value) != 0 => {
                let bytes = meaning.node(value).width / 8;
                above(address).map(|offset| Self::Store { offset, bytes })
            }
            (None, &[Effect::Write { value, .. }]) if is_alone => above(value).map(Self::Exposes),
            _ => None,
        };
        found.unwrap_or(Self::Exposes(0))
    }
}
