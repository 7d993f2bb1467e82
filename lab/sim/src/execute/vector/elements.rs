//! The loop over a vector instruction's elements. Those that are masked or in the tail keep their values.

use std::ops::Range;

use cyclesmith_lang::isa::vector::{CARRY_PORT, Grouping, INDEX_PORT};

use super::call::VectorCall;
use super::plan::Plan;
use super::registers::Elements;
use crate::execute::slots::port_slots;
use crate::execute::state::State;
use crate::fault::Reason;
use crate::memory::Memory;
use crate::record::{Access, AccessKind, Extent, Pace, VectorWork};

/// The places in `Vectors::states`.
const LENGTH: usize = 0;
const TYPE: usize = 1;
const START: usize = 2;
const REGISTER_BYTES: usize = 3;

const LAST_ROUNDING_MODE: u8 = 4;

/// The most that memory and the log take at once.
const PIECE: usize = 16;

impl State {
    fn vector_state(&mut self, which: usize) -> &mut u128 {
        &mut self.states[self.vectors.states[which]].1[0]
    }

    /// As at reset: no vector instruction runs until `vtype` is set.
    pub(in crate::execute) fn reset_vector_type(&mut self) {
        if self.vectors.register_bits > 0 {
            *self.vector_state(TYPE) = (self.address_mask / 2 + 1).into();
            *self.vector_state(REGISTER_BYTES) = (self.vectors.register_bits / 8).into();
        }
    }

    /// Takes values that a program has had the chance to change, and keeps them within the registers.
    pub(crate) fn set_vector_type(&mut self, vtype: u64, length: u64, start: u64) {
        let bits = self.vectors.register_bits;
        if bits == 0 {
            return;
        }
        let grouping = Grouping::of(vtype, bits);
        let most = grouping.map_or(0, |grouping| grouping.most_elements().into());
        *self.vector_state(TYPE) = vtype.into();
        *self.vector_state(LENGTH) = length.min(most).into();
        *self.vector_state(START) = (start % u64::from(bits)).into();
        if grouping.is_none() {
            self.reset_vector_type();
        }
    }

    /// Returns what it writes to another file of registers, if anything.
    pub(in crate::execute) fn run_vector<const LOG: bool>(
        &mut self,
        call: &VectorCall,
        scalars: [u128; 3],
        memory: &mut Memory,
    ) -> Result<u64, Reason> {
        let [length, vtype, start] =
            [LENGTH, TYPE, START].map(|which| *self.vector_state(which) as u64);
        let plan = call.plan(vtype, self.vectors.register_bits)?;
        // A meaning may have assigned `vl` anything.
        let length = length.min(plan.usage.grouping.most_elements().into()) as usize;
        let (start, end) = match plan.usage.extent {
            Extent::Length => (start as usize, length),
            Extent::Fixed(elements) => (start as usize, elements as usize),
            Extent::MaskBytes => (start as usize, length.div_ceil(8)),
            Extent::First => (
                0,
                usize::from(plan.lasts.is_empty() || length as u64 > start),
            ),
        };
        if (start | end) % plan.group != 0 {
            return Err(Reason::IllegalVectorUse(
                "`vl` or `vstart` is no whole number of groups",
            ));
        }
        if start > 0 && plan.code.start.is_some() {
            return Err(Reason::IllegalVectorUse("`vstart` is not zero"));
        }
        if call.instruction.is_vector_float() && self.fcsr >> 5 > LAST_ROUNDING_MODE {
            return Err(Reason::ReservedRoundingMode);
        }
        self.changed = true;
        let logged = self.log.accesses.len();
        let indices = start / plan.group..end / plan.group;
        let is_done = (plan.transfer).is_some_and(|elements| {
            self.transfer::<LOG>(&plan, elements, scalars[0] as u64, &indices, memory)
        });
        if !is_done {
            self.log.accesses.truncate(logged);
            for (&slot, value) in plan.scalars.iter().zip(scalars) {
                self.slots[usize::from(slot)] = value as u64;
            }
            match self.each_element::<LOG>(&plan, indices, memory) {
                Err((index @ 1.., Reason::BadLoad { .. })) if call.vector.stops_at_fault => {
                    *self.vector_state(LENGTH) = (index * plan.group) as u128;
                }
                Err((index, reason)) => {
                    *self.vector_state(START) = (index * plan.group) as u128;
                    return Err(reason);
                }
                Ok(()) => {}
            }
        }
        *self.vector_state(START) = 0;
        if LOG {
            self.log.vectors.push(VectorWork {
                usage: plan.usage.clone(),
                elements: end as u32,
                accesses: self.log.accesses.len() - logged,
            });
        }
        Ok(self.slots[usize::from(plan.result)])
    }

    /// A fault comes with its index.
    fn each_element<const LOG: bool>(
        &mut self,
        plan: &Plan,
        indices: Range<usize>,
        memory: &mut Memory,
    ) -> Result<(), (usize, Reason)> {
        let most = plan.usage.grouping.most_elements().into();
        for (operand, elements, copied) in &plan.indexed {
            copied
                .iter()
                .for_each(|registers| self.vectors.copy(registers));
            self.vectors.indexed[*operand] = (*elements, most);
        }
        for &(slot, elements) in &plan.firsts {
            self.slots[usize::from(slot)] = self.vectors.get(elements, 0);
        }
        if let Some(start) = &plan.code.start {
            self.run_code::<false>(start, memory)
                .map_err(|(_, reason)| (0, reason))?;
        }
        let (carry, next_carry) = port_slots(CARRY_PORT);
        let joins = matches!(plan.usage.pace, Pace::Contiguous { .. });
        let first_logged = self.log.accesses.len();
        for index in indices.clone() {
            if plan.usage.is_masked && !self.vectors.is_active(index) {
                continue;
            }
            self.slots[usize::from(port_slots(INDEX_PORT).0)] = index as u64;
            self.slots[usize::from(carry)] = self.slots[usize::from(next_carry)];
            for &(slot, elements) in &plan.reads {
                self.slots[usize::from(slot)] = self.vectors.get(elements, index);
            }
            let logged = self.log.accesses.len();
            if let Err((_, reason)) = self.run_code::<LOG>(&plan.code.body, memory) {
                self.log.accesses.truncate(logged);
                return Err((index, reason));
            }
            if LOG && self.log.accesses.len() > logged {
                let from = if joins {
                    logged.saturating_sub(1).max(first_logged)
                } else {
                    logged
                };
                join(&mut self.log.accesses, from);
            }
            for &(slot, elements) in &plan.writes {
                self.vectors
                    .set(elements, index, self.slots[usize::from(slot)]);
            }
        }
        for &(slot, elements) in plan.lasts.iter().filter(|_| !indices.is_empty()) {
            self.vectors.set(elements, 0, self.slots[usize::from(slot)]);
        }
        Ok(())
    }

    /// Moves many elements at a time. It gives up before a piece that faults, for the plain loop to find where.
    fn transfer<const LOG: bool>(
        &mut self,
        plan: &Plan,
        elements: Elements,
        base: u64,
        indices: &Range<usize>,
        memory: &mut Memory,
    ) -> bool {
        let (size, loads) = (elements.stride / 8, plan.reads.is_empty());
        let (mut offset, end) = (indices.start * size, indices.end * size);
        while offset < end {
            let length = 1 << (end - offset).min(PIECE).ilog2();
            let address = base.wrapping_add(offset as u64) & self.address_mask;
            let bytes = &mut self.vectors.bytes[elements.first_bit / 8 + offset..][..length];
            let mut piece = [0; PIECE];
            let moved = if loads {
                memory
                    .load(address, length)
                    .map(|value| bytes.copy_from_slice(&value.to_le_bytes()[..length]))
            } else {
                piece[..length].copy_from_slice(bytes);
                memory.store(address, length, u128::from_le_bytes(piece))
            };
            if moved.is_none() {
                return false;
            }
            if LOG {
                let kind = if loads {
                    AccessKind::Load
                } else {
                    AccessKind::Store
                };
                self.log.accesses.push(Access {
                    kind,
                    address,
                    length: length as u8,
                });
            }
            offset += length;
        }
        true
    }
}

/// Makes one of the accesses after `from` that follow each other, up to a piece at a time.
fn join(accesses: &mut Vec<Access>, from: usize) {
    let mut last = from;
    for next in from + 1..accesses.len() {
        let (access, before) = (accesses[next], &mut accesses[last]);
        let follows = before.kind == access.kind
            && before.address.wrapping_add(before.length.into()) == access.address;
        if follows && usize::from(before.length + access.length) <= PIECE {
            before.length += access.length;
        } else {
            last += 1;
            accesses[last] = access;
        }
    }
    accesses.truncate(last + 1);
}
