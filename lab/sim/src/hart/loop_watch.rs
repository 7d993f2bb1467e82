//! Notices a program that is back where it was with nothing changed, by Brent's cycle finding.

use crate::execute::State;

/// The instructions before the second look.
const FIRST_GAP: u64 = 1000;
/// After a look it watches for one part in this many of the run so far, and then lets the code go.
const WATCHED_PART: u64 = 32;

pub(super) struct LoopWatch {
    next_look: u64,
    watches_until: u64,
    pc: u64,
    /// Empty until the first look, so that nothing matches.
    registers: Vec<u64>,
}

impl LoopWatch {
    /// A short turn isn't worth a copy of the registers.
    pub(super) fn for_turn(budget: u64) -> Self {
        LoopWatch {
            next_look: if budget < FIRST_GAP { u64::MAX } else { 0 },
            watches_until: 0,
            pc: u64::MAX,
            registers: Vec::new(),
        }
    }

    #[inline(always)]
    fn is_watching(&self, executed: u64, state: &State) -> bool {
        !state.changed && executed < self.watches_until
    }

    /// The instructions that can run before it has to see another block.
    #[inline(always)]
    pub(super) fn leeway(&self, executed: u64, state: &State) -> u64 {
        match self.is_watching(executed, state) {
            true => 0,
            false => self.next_look - executed,
        }
    }

    #[inline(always)]
    pub(super) fn repeats(&mut self, pc: u64, executed: u64, state: &mut State) -> bool {
        if pc == self.pc
            && self.is_watching(executed, state)
            && state.all_registers() == self.registers
        {
            return true;
        }
        if executed >= self.next_look {
            self.next_look = 2 * executed + FIRST_GAP;
            self.watches_until = executed + FIRST_GAP + executed / WATCHED_PART;
            self.pc = pc;
            state.all_registers().clone_into(&mut self.registers);
            state.changed = false;
        }
        false
    }
}
