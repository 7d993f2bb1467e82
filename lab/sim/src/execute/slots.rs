//! How the 64-bit slots are shared out among registers, temporaries and constants.

use std::collections::HashMap;

use cyclesmith_lang::isa::InstructionSet;
use cyclesmith_lang::isa::vector::PORTS;

use crate::timing::REGISTER_NUMBERS;

/// Every `u16` is a slot, so indexing needs no check.
pub(super) type Slot = u16;
pub(super) type Slots = [u64; 1 << 16];

/// Register `n` has slots `2n` and, for its bits beyond 64, `2n + 1`.
pub(super) fn register_slot(register: u16) -> Slot {
    2 * register
}

/// The address of the next block.
pub(super) const NEXT_PC: Slot = 2 * REGISTER_NUMBERS as Slot;
/// What a vector instruction's lane reads from a port, and what it writes there.
pub(super) const fn port_slots(port: usize) -> (Slot, Slot) {
    let read = NEXT_PC + 2 + 2 * port as Slot;
    (read, read + 1)
}
/// Pairs of slots for the values inside one bundle.
pub(super) const FIRST_TEMPORARY: Slot = port_slots(PORTS).0;
pub(super) const TEMPORARIES: usize = 8192;
const FIRST_CONSTANT: usize = FIRST_TEMPORARY as usize + 2 * TEMPORARIES;

pub(super) fn is_constant(slot: Slot) -> bool {
    usize::from(slot) >= FIRST_CONSTANT
}

/// Numbers the registers of every file, and then each state, in one sequence.
pub(super) struct Numbering {
    file_starts: Vec<u16>,
    pub(super) registers: u16,
}

impl Numbering {
    /// `None` if there are more than the timing model can follow.
    pub(super) fn new(isa: &InstructionSet) -> Option<Self> {
        let mut file_starts = Vec::new();
        let mut registers = 0;
        for file in &isa.register_files {
            file_starts.push(registers as u16);
            registers += file.names.len();
        }
        (registers + isa.states.len() <= REGISTER_NUMBERS - 2).then_some(Numbering {
            file_starts,
            registers: registers as u16,
        })
    }

    pub(super) fn register(&self, file: usize, index: u32) -> u16 {
        self.file_starts[file] + index as u16
    }

    pub(super) fn state(&self, state: usize) -> u16 {
        self.registers + state as u16
    }
}

/// Constants live in slots too, so that no micro-operation needs an immediate form.
#[derive(Default)]
pub(super) struct Constants(HashMap<u64, Slot>);

impl Constants {
    /// Whether one more bundle might not fit: each temporary can have three constant inputs.
    pub(super) fn nearly_full(&self) -> bool {
        FIRST_CONSTANT + self.0.len() + 3 * TEMPORARIES > usize::from(Slot::MAX)
    }

    pub(super) fn slot(&mut self, value: u64, slots: &mut Slots) -> Option<Slot> {
        if let Some(&slot) = self.0.get(&value) {
            return Some(slot);
        }
        let slot = Slot::try_from(FIRST_CONSTANT + self.0.len()).ok()?;
        slots[usize::from(slot)] = value;
        self.0.insert(value, slot);
        Some(slot)
    }
}
