//! The loop that runs a hart's blocks, and times them or shows them to an observer.

use super::Hart;
use super::loop_watch::LoopWatch;
use super::meter::Moment;
use super::records::Records;
use crate::execute::{Ran, Reach, SystemAction};
use crate::fault::{Fault, Reason};
use crate::memory::Memory;
use crate::observer::Observer;

/// Why a hart's turn ended. It can run on after any of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// It reached the address to stop at.
    Stop,
    SystemCall,
    /// It has used its budget of instructions, or has come to the end of a skip.
    Budget,
    /// It is in a loop that changes nothing, which only another hart's store could end.
    Spinning,
    /// It has stored to a device, and has since come to a jump or a branch.
    Device,
}

impl Hart<'_> {
    /// Takes one turn. Blocks run whole, so it can pass `budget` instructions by the rest of a block.
    pub fn run(
        &mut self,
        memory: &mut Memory,
        stop: Option<u64>,
        budget: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        if std::mem::replace(&mut self.code_version, memory.code_version()) != self.code_version {
            self.blocks.flush();
        }
        if self.left_reservation && !memory.release_reservation(self.number) {
            self.state.lose_reservation();
        }
        let outcome = self.run_blocks(memory, stop, budget, Records::wanted_by(observer));
        let reservation = self.state.reservation().filter(|_| memory.is_shared());
        self.left_reservation = reservation.is_some();
        if let Some(address) = reservation {
            memory.hold_reservation(self.number, address);
        }
        outcome.map_err(|(address, reason)| Fault::at(address, reason, self.target, memory))
    }

    /// A fault comes with its instruction's address.
    fn run_blocks(
        &mut self,
        memory: &mut Memory,
        stop: Option<u64>,
        budget: u64,
        mut records: Option<Records>,
    ) -> Result<Pause, (u64, Reason)> {
        let timing = self.timing.as_ref();
        let single_bundles = timing.is_some_and(|timing| timing.needs_single_bundles());
        self.blocks.end_blocks(
            stop,
            single_bundles || records.is_some() || self.takes_small_steps,
        );
        let mut watch = LoopWatch::for_turn(budget);
        let started = self.instructions;
        while Some(self.pc) != stop {
            let executed = self.instructions - started;
            if executed >= budget {
                return Ok(Pause::Budget);
            }
            if watch.repeats(self.pc, executed, &mut self.state) {
                return Ok(Pause::Spinning);
            }
            if !self.meter.is_calm(self.pc) {
                self.update_meter();
                if self.has_arrived() {
                    return Ok(Pause::Budget);
                }
            }
            let (block, translator) =
                match self
                    .blocks
                    .at(self.pc, self.target, &mut self.state, memory)
                {
                    Ok(found) => found,
                    Err(Reason::NoCode { .. }) => {
                        let from = self.came_from;
                        return Err((self.pc, Reason::NoCode { from }));
                    }
                    Err(reason) => return Err((self.pc, reason)),
                };
            let (state, outline) = (&mut self.state, &block.outline);
            if block.reads_clock {
                state.clock = state.clock.at(self.instructions, self.timing.as_deref());
            }
            if let Some((registers, timing)) = outline.varies_with.zip(self.timing.as_mut()) {
                let operands = registers.map(|register| state.register(register) as u64);
                timing.tell_operands(&outline.shapes[0], operands);
            }
            let ran = match (&mut records, self.timing.as_deref_mut()) {
                (None, None) => {
                    let reach = Reach {
                        instructions: match memory.has_device_stores() {
                            true => 0,
                            false => watch.leeway(executed, state).min(budget - executed),
                        },
                        addresses: self.meter.calm.clone(),
                    };
                    translator.run::<false>(block, state, memory, reach)
                }
                (None, Some(timing)) => {
                    let mut ran = translator.run::<true>(block, state, memory, Reach::default());
                    if let Ok(next) = ran.outcome
                        && let Err(fault) = timing.time(outline, &state.log, next)
                    {
                        ran.outcome = Err(fault);
                    }
                    ran
                }
                (Some(records), timing) => Ran {
                    last: block,
                    instructions_before_last: 0,
                    outcome: records.run(block, state, memory, timing, self.meter.is_measuring()),
                },
            };
            let outline = &ran.last.outline;
            let located = |(place, reason): (usize, _)| (outline.shapes[place].address, reason);
            self.instructions += ran.instructions_before_last;
            self.pc = match ran.outcome {
                Ok(next) => next,
                Err((place, reason)) => {
                    // A trap handler may take over, so what ran before the fault must count.
                    let address = outline.shapes[place].address;
                    self.pc = outline.start;
                    if place > 0 && !single_bundles {
                        self.instructions += place as u64;
                        if let Some(timing) = &mut self.timing {
                            (timing.time(&outline.beginning(place), &state.log, address))
                                .map_err(located)?;
                        }
                    }
                    return Err((address, reason));
                }
            };
            self.instructions += outline.shapes.len() as u64;
            self.came_from = Some(outline.last);
            if self.pc == outline.last || memory.has_device_stores() {
                // Only a jump can end a block in the same place whether or not it is observed.
                match outline.shapes.last().and_then(|shape| shape.control) {
                    Some(_) if memory.has_device_stores() => return Ok(Pause::Device),
                    Some(jump) if !jump.conditional && !jump.computed && !single_bundles => {
                        return Ok(Pause::Spinning);
                    }
                    _ => {}
                }
            }
            match state.request.take() {
                Some(SystemAction::SystemCall) => return Ok(Pause::SystemCall),
                Some(SystemAction::SyncInstructions) => self.blocks.flush(),
                _ => {}
            }
        }
        Ok(Pause::Stop)
    }

    #[inline(never)]
    fn update_meter(&mut self) {
        let abi = self.target.descriptor().abi;
        let register =
            |number: Option<u32>| number.map_or(0, |number| self.register(number) as u64);
        let now = Moment {
            pc: self.pc,
            stack_pointer: register(abi.map(|abi| abi.stack_pointer)),
            return_address: register(abi.map(|abi| abi.link_registers[0].into())),
            counters: self.counters(),
        };
        self.meter.look(&now);
    }
}
