//! A long instruction that is jumped to costs a small core a cycle if it lies across two words. A
//! new block keeps the old one's luck in that, so that it counts neither for an extension nor against it.

use crate::ir::code::{Instruction, Operand};

pub(super) const WORD_BYTES: u64 = 4;

/// An instruction, and its short form if it has that.
pub(super) type Forms<'a> = (&'a Instruction, Option<Instruction>);

/// Makes the first instruction long, or else starts with the first short one that may go there.
pub(super) fn start_with(code: &mut [Forms<'_>], is_short: bool) {
    if !is_short {
        code.first_mut().map(|(_, short)| short.take());
        return;
    }
    let is_apart = |a: &Instruction, b: &Instruction| {
        let is_shared =
            |operand| matches!(operand, &Operand::Register(_)) && b.operands.contains(operand);
        !a.ordering.conflicts(&b.ordering) && !a.operands.iter().any(is_shared)
    };
    let may_lead = |&place: &usize| {
        code[place].1.is_some()
            && code[..place]
                .iter()
                .all(|(earlier, _)| is_apart(earlier, code[place].0))
    };
    if let Some(place) = (0..code.len()).find(may_lead) {
        code[..=place].rotate_right(1);
    }
}

/// Adds half a word, by giving the last short instruction but the first its long form.
pub(super) fn lengthen(code: &mut [Forms<'_>]) {
    (code.iter_mut().skip(1).rev()).find_map(|(_, short)| short.take());
}
