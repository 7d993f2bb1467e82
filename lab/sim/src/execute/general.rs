//! Runs the micro-operations that are too rare or too wide for the interpreter's loop.

use cyclesmith_lang::ops::mask;

use super::micro::{Action, General};
use super::slots::Slot;
use super::state::{State, SystemAction};
use crate::fault::Reason;
use crate::memory::Memory;
use crate::record::{Access, AccessKind};

impl State {
    #[inline(never)]
    pub(super) fn general(
        &mut self,
        general: &General,
        to: Slot,
        memory: &mut Memory,
        logging: bool,
    ) -> Result<(), Reason> {
        let mut inputs = [0; 3];
        for (input, &pair) in inputs.iter_mut().zip(&general.inputs) {
            *input = self.pair(pair);
        }
        let [first, second, third] = inputs;
        let length = (general.width / 8) as u8;
        let mut log = |kind, address: u128| {
            if logging {
                self.log.accesses.push(Access {
                    kind,
                    address: address as u64,
                    length,
                });
            }
            address as u64
        };
        let load = |memory: &mut Memory, address| {
            memory
                .load(address, length.into())
                .ok_or(Reason::BadLoad { address, length })
        };
        let result = match &general.action {
            Action::Compute(compute, widths) => {
                compute.evaluate(general.width, |id| (inputs[id.index()], widths[id.index()]))
            }
            Action::Lookup(table) => usize::try_from(first)
                .ok()
                .and_then(|index| table.get(index))
                .copied()
                .unwrap_or(0),
            Action::Load => load(memory, log(AccessKind::Load, first))?,
            Action::TableLoad => {
                let table = second as u8;
                let address = log(AccessKind::TableLoad(table), first);
                let value = load(memory, address)?;
                if memory.is_stale(address, length.into(), table) {
                    return Err(Reason::StaleTable { table, address });
                }
                value
            }
            Action::ReadState(state) => *self.state_word(*state, first)?,
            Action::Builtin(name) => self.builtin(name)?,
            Action::Float(operation) => {
                let slots = &self.slots;
                let input = |input| {
                    general
                        .inputs
                        .get(input)
                        .map_or(0, |&[low, _]: &[Slot; 2]| slots[usize::from(low)])
                };
                let result = operation.apply(std::array::from_fn(input), &mut self.fcsr);
                result.ok_or(Reason::ReservedRoundingMode)?.into()
            }
            Action::Store if first == 0 => log(AccessKind::Skipped, 0).into(),
            Action::WriteState(_) | Action::System(_) | Action::WriteElement(_) if first == 0 => 0,
            Action::Vector(call) if logging => {
                self.run_vector::<true>(call, inputs, memory)?.into()
            }
            Action::Vector(call) => self.run_vector::<false>(call, inputs, memory)?.into(),
            Action::ReadElement(operand) => self.vectors.element(*operand, first as u64).into(),
            Action::WriteElement(operand) => {
                self.vectors
                    .set_element(*operand, second as u64, third as u64);
                0
            }
            Action::Store => {
                let address = log(AccessKind::Store, second);
                self.changed = true;
                memory
                    .store(address, length.into(), third)
                    .ok_or(Reason::BadStore { address, length })?;
                0
            }
            Action::WriteState(state) => {
                self.changed = true;
                std::mem::replace(self.state_word(*state, second)?, third)
            }
            Action::TableSync => {
                memory.sync_table(second as u8);
                log(AccessKind::TableSync(second as u8), 0).into()
            }
            Action::System(name) => {
                match SystemAction::named(name).ok_or_else(|| Reason::Trap(name.clone()))? {
                    SystemAction::SetFloatControl => self.fcsr = second as u8,
                    request => self.request = Some(request),
                }
                0
            }
        };
        self.set_pair(to, result & mask(general.width));
        Ok(())
    }

    fn state_word(&mut self, state: usize, index: u128) -> Result<&mut u128, Reason> {
        let (name, words) = &mut self.states[state];
        let word = usize::try_from(index)
            .ok()
            .and_then(|index| words.get_mut(index));
        word.ok_or_else(|| Reason::StateIndex {
            state: name.clone(),
            index,
        })
    }

    fn builtin(&mut self, name: &str) -> Result<u128, Reason> {
        self.changed = true;
        match name {
            "cycle" => Ok(self.clock.cycles.into()),
            "instructions" => Ok(self.clock.instructions.into()),
            "nanoseconds" => Ok(self.clock.nanoseconds().into()),
            "fcsr" => Ok(self.fcsr.into()),
            _ => Err(Reason::UnknownBuiltin(name.to_owned())),
        }
    }
}
