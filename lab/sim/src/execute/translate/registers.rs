//! Which slots are in the host's registers, in the course of one block.
//!
//! `rbx` points to the slots, `r14` to the windows and `r15` to the frames. The context's address is
//! on top of the stack. `rax`, `rcx` and `rdx` are scratch.

use super::fates::{Fate, Uses};
use super::writer::Writer;
use crate::execute::slots::{NEXT_PC, Slot, is_constant};

pub(super) const RAX: u8 = 0;
pub(super) const RCX: u8 = 1;
pub(super) const RDX: u8 = 2;
/// `rbp`, `rsi`, `rdi`, and `r8` to `r13`.
const FOR_SLOTS: std::ops::Range<u8> = 5..14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Register(u8),
    /// At this offset from `rbx`.
    Memory(i32),
    Constant(u64),
}

#[derive(Clone, Copy)]
struct Tenant {
    slot: Slot,
    fate: Fate,
    /// Whether the slot itself is out of date.
    is_dirty: bool,
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    tenants: [Option<Tenant>; FOR_SLOTS.end as usize],
    /// A bit for each that the operation at hand reads.
    busy: u16,
    /// Until then the next address is the block's end.
    has_jumped: bool,
}

pub(super) fn offset(slot: Slot) -> i32 {
    8 * i32::from(slot)
}

/// What an instruction can hold of a constant, which the processor extends by its sign.
pub(super) fn immediate(constant: u64) -> Option<i32> {
    i32::try_from(constant as i64).ok()
}

impl Registers {
    fn held(&self) -> impl Iterator<Item = (u8, Tenant)> {
        FOR_SLOTS.filter_map(|register| Some((register, self.tenants[usize::from(register)]?)))
    }

    fn find(&self, slot: Slot) -> Option<u8> {
        let mut held = self.held();
        held.find_map(|(register, tenant)| (tenant.slot == slot).then_some(register))
    }

    /// Whether the operation at hand may overwrite it.
    pub(super) fn is_spent(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Register(register)
            if self.tenants[usize::from(register)].is_some_and(|tenant| tenant.fate == Fate::Dead))
    }

    pub(super) fn forget_all(&mut self) {
        self.tenants.fill(None);
    }
}

impl Writer<'_> {
    pub(super) fn locate(&self, slot: Slot) -> Operand {
        match self.registers.find(slot) {
            Some(register) => Operand::Register(register),
            None if is_constant(slot) => Operand::Constant(self.slots[usize::from(slot)]),
            None if slot == NEXT_PC && !self.registers.has_jumped => {
                Operand::Constant(self.block.outline.end)
            }
            None => Operand::Memory(offset(slot)),
        }
    }

    /// Begins an operation. An input that will be read again comes into a register.
    pub(super) fn inputs(&mut self, uses: &Uses) -> [Operand; 3] {
        let found = (uses.reads.iter()).filter_map(|&(slot, _)| self.registers.find(slot));
        self.registers.busy = found.fold(0, |busy, register| busy | 1 << register);
        let mut inputs = [Operand::Constant(0); 3];
        for (input, &(slot, fate)) in inputs.iter_mut().zip(&uses.reads) {
            *input = self.locate(slot);
            if let (Operand::Memory(_), Fate::Read(_)) = (*input, fate) {
                let register = self.vacate();
                self.copy(register, *input);
                *input = Operand::Register(register);
            }
            if let Operand::Register(register) = *input {
                let place = &mut self.registers.tenants[usize::from(register)];
                *place = Some(Tenant {
                    slot,
                    fate,
                    is_dirty: place.is_some_and(|tenant| tenant.is_dirty),
                });
            }
        }
        inputs
    }

    /// Frees the register whose value is needed last.
    pub(super) fn vacate(&mut self) -> u8 {
        let Registers { tenants, busy, .. } = &mut self.registers;
        let idle = FOR_SLOTS.filter(|register| *busy >> register & 1 == 0);
        let spareness = |register: &u8| {
            tenants[usize::from(*register)].map_or((Fate::Dead, true), |it| (it.fate, !it.is_dirty))
        };
        let register = (idle.max_by_key(spareness)).expect("an operation needs at most four");
        *busy |= 1 << register;
        if let Some(tenant) = tenants[usize::from(register)].take_if(|tenant| tenant.is_dirty) {
            x64!(self.code; mov [rbx + offset(tenant.slot)], Rq(register));
        }
        tenants[usize::from(register)] = None;
        register
    }

    /// A register for a result: that of `input`, if nothing else needs it.
    pub(super) fn reuse(&mut self, input: Operand) -> u8 {
        match input {
            Operand::Register(register) if self.registers.is_spent(input) => register,
            _ => self.vacate(),
        }
    }

    /// Ends an operation, whose result if any is in this register.
    pub(super) fn settle(&mut self, uses: &Uses, result: Option<u8>) {
        let registers = &mut self.registers;
        if let Some(((slot, fate), register)) = uses.result.zip(result) {
            if let Some(old) = registers.find(slot) {
                registers.tenants[usize::from(old)] = None;
            }
            registers.tenants[usize::from(register)] = Some(Tenant {
                slot,
                fate,
                is_dirty: true,
            });
            registers.has_jumped |= slot == NEXT_PC;
        }
        for tenant in &mut registers.tenants {
            tenant.take_if(|tenant| tenant.fate == Fate::Dead);
        }
    }

    /// Brings the slots up to date from registers that hold this.
    pub(super) fn write_back(&mut self, registers: &Registers) {
        for (register, tenant) in registers.held().filter(|(_, tenant)| tenant.is_dirty) {
            x64!(self.code; mov [rbx + offset(tenant.slot)], Rq(register));
        }
    }

    pub(super) fn reload(&mut self, registers: &Registers) {
        for (register, tenant) in registers.held() {
            x64!(self.code; mov Rq(register), [rbx + offset(tenant.slot)]);
        }
    }

    /// Leaves the flags alone.
    pub(super) fn copy(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Register(from) if from == to => {}
            Operand::Register(from) => x64!(self.code; mov Rq(to), Rq(from)),
            Operand::Memory(offset) => x64!(self.code; mov Rq(to), [rbx + offset]),
            Operand::Constant(value @ ..=0xffff_ffff) => {
                x64!(self.code; mov Rd(to), DWORD value as i32);
            }
            Operand::Constant(value) => x64!(self.code; mov Rq(to), QWORD value as i64),
        }
    }

    /// The operand's own register, or else `scratch` with its value.
    pub(super) fn in_register(&mut self, operand: Operand, scratch: u8) -> u8 {
        let Operand::Register(register) = operand else {
            self.copy(scratch, operand);
            return scratch;
        };
        register
    }
}
