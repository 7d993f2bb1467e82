//! All of a hart's state that belongs to the thread on it.

use super::state::State;

/// What a switch of threads must keep.
pub(crate) struct Context {
    registers: Vec<u64>,
    states: Vec<Vec<u128>>,
    vectors: Vec<u8>,
    fcsr: u8,
}

impl State {
    pub(crate) fn save(&mut self) -> Context {
        Context {
            registers: self.all_registers().to_vec(),
            states: Vec::from_iter(self.states.iter().map(|(_, words)| words.clone())),
            vectors: self.vector_registers().to_vec(),
            fcsr: self.fcsr,
        }
    }

    /// A reservation does not last across this.
    pub(crate) fn restore(&mut self, context: &Context) {
        self.slots[..context.registers.len()].copy_from_slice(&context.registers);
        for ((_, words), saved) in self.states.iter_mut().zip(&context.states) {
            words.clone_from(saved);
        }
        self.vector_registers().copy_from_slice(&context.vectors);
        self.fcsr = context.fcsr;
        self.lose_reservation();
    }

    pub(crate) fn vector_registers(&mut self) -> &mut [u8] {
        self.vectors.registers()
    }

    /// The floating-point flags and rounding mode, which a signal's handler can read and change.
    pub(crate) fn float_control(&mut self) -> &mut u8 {
        &mut self.fcsr
    }
}
