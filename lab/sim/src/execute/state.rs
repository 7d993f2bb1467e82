//! A hart's registers and other state.

use cyclesmith_target::Target;

use super::clock::Clock;
use super::emit::low_bits;
use super::slots::{Numbering, Slot, Slots, register_slot};
use super::vector::Vectors;
use crate::record::Log;

/// An instruction set keeps a reservation in the state of this name: the address plus one, or zero.
const RESERVATION: &str = "reservation";

/// What `system("...")` can ask of the simulator. Any other name is a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SystemAction {
    SystemCall,
    Barrier,
    /// Makes earlier stores visible to instruction fetch.
    SyncInstructions,
    SetFloatControl,
}

impl SystemAction {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "syscall" => Some(Self::SystemCall),
            "barrier" => Some(Self::Barrier),
            "sync_instructions" => Some(Self::SyncInstructions),
            "set_fcsr" => Some(Self::SetFloatControl),
            _ => None,
        }
    }
}

pub(crate) struct State {
    pub(super) slots: Box<Slots>,
    pub(super) numbering: Numbering,
    pub(super) states: Vec<(String, Vec<u128>)>,
    /// Which of `states` is the reservation.
    reservation: Option<usize>,
    pub(super) address_mask: u64,
    pub(super) vectors: Vectors,
    /// Of the last block, if it was run with logging.
    pub(crate) log: Log,
    /// What the last block asked for.
    pub(crate) request: Option<SystemAction>,
    pub(crate) clock: Clock,
    /// The floating-point flags and rounding mode.
    pub(super) fcsr: u8,
    /// Set by anything but a register write that can change what the program does next.
    pub(crate) changed: bool,
}

impl State {
    /// `None` if the instruction set has too many registers.
    pub(crate) fn new(target: &Target) -> Option<Self> {
        let isa = target.isa();
        let mut state = State {
            slots: vec![0; 1 << 16].try_into().ok()?,
            numbering: Numbering::new(isa)?,
            reservation: isa
                .states
                .iter()
                .position(|state| state.name == RESERVATION && state.length == 1),
            states: isa
                .states
                .iter()
                .map(|state| (state.name.clone(), vec![0; state.length]))
                .collect(),
            address_mask: low_bits(isa.word_bits),
            vectors: Vectors::new(target),
            log: Log::default(),
            request: None,
            clock: Clock::default(),
            fcsr: 0,
            changed: false,
        };
        state.reset_vector_type();
        Some(state)
    }

    pub(super) fn pair(&self, [low, high]: [Slot; 2]) -> u128 {
        u128::from(self.slots[usize::from(high)]) << 64 | u128::from(self.slots[usize::from(low)])
    }

    pub(super) fn set_pair(&mut self, low: Slot, value: u128) {
        self.slots[usize::from(low)..][..2].copy_from_slice(&[value as u64, (value >> 64) as u64]);
    }

    /// A register by its number. A state has a number too, and reads as zero.
    pub(crate) fn register(&self, register: u16) -> u128 {
        self.pair([register_slot(register), register_slot(register) + 1])
    }

    pub(crate) fn set_register(&mut self, register: u16, value: u128) {
        self.set_pair(register_slot(register), value);
    }

    pub(crate) fn all_registers(&self) -> &[u64] {
        &self.slots[..usize::from(register_slot(self.numbering.registers))]
    }

    /// The first word of the state with this name.
    pub(crate) fn named(&mut self, name: &str) -> Option<&mut u128> {
        let (_, words) = self.states.iter_mut().rfind(|(own, _)| own == name)?;
        words.first_mut()
    }

    /// The address that the hart has reserved for a conditional store.
    pub(crate) fn reservation(&self) -> Option<u64> {
        let (_, words) = &self.states[self.reservation?];
        (words[0] as u64).checked_sub(1)
    }

    pub(crate) fn lose_reservation(&mut self) {
        if let Some(state) = self.reservation {
            self.states[state].1[0] = 0;
        }
    }
}
