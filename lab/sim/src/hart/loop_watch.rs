//! Notices a program that is back where it was with nothing changed, by Brent's cycle finding.

use crate::execute::State;

#[derive(Default)]
pub(super) struct LoopWatch {
    next_look: u64,
    pc: u64,
    /// Empty until the first look, so that nothing matches.
    registers: Vec<u64>,
}

impl LoopWatch {
    #[inline(always)]
    pub(super) fn repeats(&mut self, pc: u64, executed: u64, state: &mut State) -> bool {
        if pc == self.pc && !state.changed && state.all_registers() == self.registers {
            return true;
        }
        if executed >= self.next_look {
            self.next_look = 2 * executed + 1000;
            self.pc = pc;
            state.all_registers().clone_into(&mut self.registers);
            state.changed = false;
        }
        false
    }
}
