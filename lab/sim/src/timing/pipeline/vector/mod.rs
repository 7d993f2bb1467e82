//! The vector unit. An instruction issues into a queue, and then holds a unit for some beats, in
//! which it reads and writes its registers one after another.

mod occupancy;
mod registers;

use std::collections::VecDeque;

use cyclesmith_lang::isa::Access as Direction;
use cyclesmith_target::machine::VectorUnit;

use self::occupancy::Occupancy;
use self::registers::Registers;
use super::memory::wait;
use super::{Event, NO_UNIT, Pipeline, Stage};
use crate::record::{Access, AccessKind, Cause, Pace, Timing, VectorWork};
use crate::timing::outline::MoreRegisters;

pub(super) struct VectorPipe {
    unit: VectorUnit,
    registers: Registers,
    /// The starts of the latest instructions, as many as the queue holds.
    started: VecDeque<Event>,
    /// The first cycle in which the next can start, if they start in order.
    next_turn: Event,
}

impl VectorPipe {
    pub(super) fn new(unit: VectorUnit) -> Self {
        VectorPipe {
            unit,
            registers: Registers::default(),
            started: VecDeque::new(),
            next_turn: Event::default(),
        }
    }

    /// When the queue has room for one more.
    fn admit(&mut self) -> Event {
        let is_full = self.unit.queue.finite() == Some(self.started.len() as u32);
        self.started.pop_front_if(|_| is_full).unwrap_or_default()
    }

    fn leave_queue(&mut self, start: Event) {
        self.next_turn = Event {
            cycle: start.cycle + 1,
            ..start
        };
        self.started.extend(self.unit.queue.finite().map(|_| start));
    }
}

/// Each access, with the cycle from the start in which it is made.
fn spread(accesses: &[Access], occupancy: Occupancy) -> impl Iterator<Item = (u64, &Access)> {
    let when = move |index| u64::from(occupancy.cycles) * index / accesses.len() as u64;
    (0..)
        .zip(accesses)
        .map(move |(index, access)| (when(index), access))
}

impl Pipeline {
    #[inline(never)]
    pub(super) fn execute_vector<const TRACE: bool>(
        &mut self,
        more: &MoreRegisters,
        stage: Stage,
        work: &VectorWork,
        accesses: &[Access],
        timing: &mut Timing,
    ) {
        let Some(mut pipe) = self.vector.take() else {
            return;
        };
        for &source in &more.sources {
            self.await_register::<TRACE>(source, timing);
        }
        let admitted = wait::<TRACE>(timing.ready, pipe.admit(), Cause::VectorQueue, timing);
        timing.issue = self.start::<TRACE>(self.issue_slot, NO_UNIT, admitted, timing);
        timing.entry_wait = timing.input_wait;

        let occupancy = Occupancy::of(&pipe.unit, work, stage, accesses);
        let (last, latency) = (
            u64::from(occupancy.cycles) - 1,
            u64::from(occupancy.latency),
        );
        timing.vector_cycles = occupancy.cycles + pipe.unit.dead_time;
        pipe.registers.visit(work, occupancy);
        let mut now = wait::<TRACE>(
            timing.issue,
            pipe.registers.operands_ready(),
            Cause::Operand,
            timing,
        );
        if self.in_order {
            now = wait::<TRACE>(
                now,
                pipe.registers.results_allowed(latency),
                Cause::Operand,
                timing,
            );
            now = wait::<TRACE>(now, pipe.next_turn, Cause::VectorQueue, timing);
        }
        now = self.await_stores::<TRACE>(accesses, occupancy, now, timing);
        let held = Stage {
            interval: timing.vector_cycles,
            ..stage
        };
        let start = Event {
            cycle: self.start::<TRACE>(0, held, now, timing),
            sequence: timing.sequence,
        };
        pipe.leave_queue(start);

        timing.miss_delay = self.make_accesses(accesses, occupancy, start, timing.fetch);
        let first_result = start.cycle + timing.miss_delay + latency;
        let chaining = pipe.unit.chaining;
        pipe.registers.note(start, |cycle| {
            first_result + if chaining { cycle } else { last }
        });
        timing.complete = first_result + last;

        let usage = &*work.usage;
        let only_reads = usage
            .operands
            .iter()
            .all(|each| each.access == Direction::In);
        if only_reads && usage.bytes_moved == 0 {
            timing.complete += u64::from(pipe.unit.scalar_penalty);
        } else if only_reads && self.loads_wait_for_addresses {
            let cycle = 1 + if usage.pace == Pace::Scattered {
                start.cycle + last
            } else {
                timing.issue
            };
            if cycle > self.store_addresses_known.cycle {
                self.store_addresses_known = Event { cycle, ..start };
            }
        }
        for &state in more.vector.iter().flatten() {
            let state = usize::from(state);
            if timing.complete > self.ready[state] {
                (self.ready[state], self.producers[state]) = (timing.complete, timing.sequence);
            }
        }
        self.vector = Some(pipe);
    }

    /// The first start from which no load passes a store that it has to follow.
    fn await_stores<const TRACE: bool>(
        &self,
        accesses: &[Access],
        occupancy: Occupancy,
        mut now: u64,
        timing: &mut Timing,
    ) -> u64 {
        let stores = &self.surroundings.stores;
        for (delay, access) in
            spread(accesses, occupancy).filter(|each| each.1.kind == AccessKind::Load)
        {
            if stores.may_supply(access, now) {
                let supply = stores.supply(access.address, access.length, now);
                let data = Event {
                    cycle: supply.ready.saturating_sub(delay),
                    sequence: supply.sequence,
                };
                now = wait::<TRACE>(now, data, Cause::StoreData, timing);
            }
            now = wait::<TRACE>(now, self.store_addresses_known, Cause::Alias, timing);
        }
        now
    }

    /// Returns the cycles of its loads' longest miss. A store's miss holds up nothing but loads of that line.
    fn make_accesses(
        &mut self,
        accesses: &[Access],
        occupancy: Occupancy,
        start: Event,
        fetch: u64,
    ) -> u64 {
        let mut missed = 0;
        for (delay, access) in spread(accesses, occupancy) {
            let asked = start.cycle + delay;
            match access.kind {
                AccessKind::Load => {
                    missed = missed.max(self.surroundings.data(access, asked, fetch) - asked)
                }
                AccessKind::Store => {
                    let cycle = asked + u64::from(occupancy.latency);
                    self.surroundings.data(access, cycle, fetch);
                    self.note_store(access, Event { cycle, ..start });
                    // Such a core compares no load's address with those in the vector unit.
                    if self.may_block_loads() {
                        self.loads_go_on = self.loads_go_on.max(cycle);
                    }
                }
                _ => {}
            }
        }
        missed
    }
}
