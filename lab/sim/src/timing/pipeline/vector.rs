//! The vector unit. An instruction issues into a queue, and then holds a unit for some beats, in
//! which it reads and writes its registers one after another.

use std::collections::VecDeque;

use cyclesmith_lang::isa::Access as Direction;
use cyclesmith_lang::isa::vector::{Placed, Placement, REGISTERS};
use cyclesmith_target::machine::{AfterStore, MissBlocks, VectorUnit};

use super::memory::wait;
use super::{Event, NO_UNIT, Pipeline, Stage};
use crate::record::{Access, AccessKind, Cause, Extent, Pace, Timing, VectorWork};
use crate::timing::outline::MoreRegisters;

/// The cycles of a register's first and last elements, and the instruction behind them.
#[derive(Clone, Copy, Default)]
struct Passage {
    first: u64,
    last: u64,
    sequence: u64,
}

pub(super) struct VectorPipe {
    unit: VectorUnit,
    /// When each register's elements can be read.
    written: [Passage; REGISTERS as usize],
    /// When they were last read or written. Without renaming, a write has to follow that.
    used: [Passage; REGISTERS as usize],
    /// The starts of the latest instructions, as many as the queue holds.
    started: VecDeque<Event>,
    latest: Option<Event>,
    /// Scratch space.
    visits: Vec<Visit>,
}

/// A register of an instruction, with the cycles from the start in which it gets to it and leaves it.
#[derive(Clone, Copy)]
struct Visit {
    register: usize,
    from: u64,
    to: u64,
    writes: bool,
}

impl VectorPipe {
    pub(super) fn new(unit: VectorUnit) -> Self {
        VectorPipe {
            unit,
            written: Default::default(),
            used: Default::default(),
            started: VecDeque::new(),
            latest: None,
            visits: Vec::new(),
        }
    }

    /// The elements that it spends time on.
    fn timed_elements(&self, work: &VectorWork) -> u32 {
        match work.usage.extent {
            Extent::Length if !self.unit.follows_length => work.usage.grouping.most_elements(),
            _ => work.elements.max(1),
        }
    }

    /// The cycles for which an instruction holds its unit.
    fn occupancy(&self, work: &VectorWork, stage: Stage, accesses: &[Access]) -> u32 {
        let (usage, unit, elements) = (&work.usage, &self.unit, self.timed_elements(work));
        let streamed = usage
            .operands
            .iter()
            .map(|each| each.shape)
            .filter(|shape| shape.placement != Placement::First);
        let bits = streamed.map(|shape| shape.bits).max().unwrap_or(1);
        let beats = (elements * bits).div_ceil(unit.datapath);
        let width = unit.memory_width / 8;
        let one_at_a_time =
            |together| (elements * usage.bytes_moved.div_ceil(width)).div_ceil(together);
        let cycles = match usage.pace {
            Pace::Beats => beats,
            Pace::Reduction => {
                let halvings = (unit.datapath / bits)
                    .min(elements)
                    .next_power_of_two()
                    .ilog2();
                beats + halvings * stage.latency + unit.reduction_penalty
            }
            Pace::Serial => elements * stage.latency,
            Pace::Gather if unit.gathers_singly => elements,
            Pace::Gather => beats * (usage.grouping.most_elements() * bits).div_ceil(unit.datapath),
            Pace::Contiguous { fields } if fields <= unit.segment_fields => {
                // A mask hides where the first element is, and not how the others are aligned to it.
                let skew = accesses
                    .first()
                    .filter(|_| !usage.is_masked)
                    .map_or(0, |first| first.address % u64::from(width));
                (skew as u32 + elements * usage.bytes_moved)
                    .div_ceil(width)
                    .max(beats)
            }
            Pace::Contiguous { .. } => one_at_a_time(1),
            Pace::Scattered => one_at_a_time(unit.scattered).max(beats),
        };
        cycles * stage.interval
    }

    /// Every read, and then every write.
    fn list_visits(&self, work: &VectorWork, cycles: u64, visits: &mut Vec<Visit>) {
        let (usage, elements, end) = (&work.usage, self.timed_elements(work), cycles - 1);
        let has_tail =
            usage.extent == Extent::Length && work.elements < usage.grouping.most_elements();
        visits.clear();
        visits.extend(usage.is_masked.then_some(Visit {
            register: 0,
            from: 0,
            to: end,
            writes: false,
        }));
        for writes in [false, true] {
            for Placed {
                shape,
                access,
                registers,
                ..
            } in &usage.operands
            {
                // All of such an operand is needed at the start, and none of it is there until the end.
                let is_whole = matches!(shape.placement, Placement::First | Placement::Indexed);
                let is_kept = usage.keeps_masked || usage.keeps_tail && (has_tail || is_whole);
                if *access
                    == if writes {
                        Direction::In
                    } else {
                        Direction::Out
                    }
                    && (writes || !is_kept)
                {
                    continue;
                }
                let group = u64::from(shape.group_registers(usage.grouping));
                let used =
                    u64::from((elements * shape.bits).div_ceil(usage.grouping.register_bits))
                        .min(group);
                for (place, register) in (0..group).cycle().zip(registers.clone()) {
                    let (from, to) = match (is_whole, writes) {
                        (true, true) => (end, end),
                        (true, false) => (0, 0),
                        _ if place >= used => continue,
                        _ => (
                            cycles * place / used,
                            (cycles * (place + 1)).div_ceil(used) - 1,
                        ),
                    };
                    visits.push(Visit {
                        register: register as usize,
                        from,
                        to,
                        writes,
                    });
                }
            }
        }
    }

    /// Takes note of an instruction that reads from `start`, and whose first beat ends in `result`.
    fn note(&mut self, visits: &[Visit], start: u64, result: u64, interval: u32, timing: &Timing) {
        let sequence = timing.sequence;
        for visit in visits {
            let (first, last) = match (visit.writes, self.unit.chaining) {
                (false, _) => (start + visit.from, start + visit.to),
                (true, true) => (
                    (visit.from + u64::from(interval) - 1).min(visit.to) + result,
                    visit.to + result,
                ),
                (true, false) => (timing.complete, timing.complete),
            };
            if visit.writes {
                self.written[visit.register] = Passage {
                    first,
                    last,
                    sequence,
                };
            }
            let used = &mut self.used[visit.register];
            *used = Passage {
                first: first.max(used.first),
                last: last.max(used.last),
                sequence,
            };
        }
        let started = Event {
            cycle: start,
            sequence,
        };
        self.latest = Some(started);
        if self.unit.queue.finite().is_some() {
            self.started.push_back(started);
        }
    }
}

impl Passage {
    /// The first start from which a visit, `delay` later, stays behind it all the way.
    fn allows(self, visit: Visit, delay: u64) -> Event {
        let cycle = (self.first.saturating_sub(visit.from)).max(self.last.saturating_sub(visit.to));
        Event {
            cycle: cycle.saturating_sub(delay),
            sequence: self.sequence,
        }
    }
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
        let mut now = timing.ready;
        if pipe.unit.queue.finite() == Some(pipe.started.len() as u32)
            && let Some(oldest) = pipe.started.pop_front()
        {
            now = wait::<TRACE>(now, oldest, Cause::VectorQueue, timing);
        }
        timing.issue = self.start::<TRACE>(self.issue_slot, NO_UNIT, now, timing);
        timing.is_vector = true;

        let cycles = pipe.occupancy(work, stage, accesses);
        let mut visits = std::mem::take(&mut pipe.visits);
        pipe.list_visits(work, cycles.into(), &mut visits);
        let latency = u64::from(stage.latency);
        now = timing.issue;
        if let Some(latest) = pipe.latest.filter(|_| self.in_order) {
            now = wait::<TRACE>(
                now,
                Event {
                    cycle: latest.cycle + 1,
                    ..latest
                },
                Cause::VectorQueue,
                timing,
            );
        }
        for &visit in &visits {
            if !visit.writes {
                now = wait::<TRACE>(
                    now,
                    pipe.written[visit.register].allows(visit, 0),
                    Cause::Operand,
                    timing,
                );
            } else if self.in_order {
                now = wait::<TRACE>(
                    now,
                    pipe.used[visit.register].allows(visit, latency - 1),
                    Cause::Operand,
                    timing,
                );
            }
        }
        let when = |index: usize| u64::from(cycles) * index as u64 / accesses.len() as u64;
        for (index, access) in accesses
            .iter()
            .enumerate()
            .filter(|(_, access)| access.kind == AccessKind::Load)
        {
            if self.stores.may_supply(access.address, access.length, now) {
                let supply = self.stores.supply(access.address, access.length, now);
                let data = Event {
                    cycle: supply.ready.saturating_sub(when(index)),
                    sequence: supply.sequence,
                };
                now = wait::<TRACE>(now, data, Cause::StoreData, timing);
            }
            now = wait::<TRACE>(now, self.store_addresses_known, Cause::Alias, timing);
        }
        let start = self.start::<TRACE>(
            0,
            Stage {
                interval: cycles,
                ..stage
            },
            now,
            timing,
        );

        let mut missed = 0;
        for (index, access) in accesses.iter().enumerate() {
            let asked = start + when(index);
            match access.kind {
                AccessKind::Load => {
                    missed = missed.max(self.data_cache(access, asked, timing.fetch) - asked)
                }
                AccessKind::Store => self.store_element(access, asked + latency, timing),
                _ => {}
            }
        }
        timing.miss_delay = missed;
        timing.complete = start + missed + u64::from(cycles) - 1 + latency;
        pipe.note(
            &visits,
            start,
            start + missed + latency,
            stage.interval,
            timing,
        );
        pipe.visits = visits;
        if work
            .usage
            .operands
            .iter()
            .all(|each| each.access == Direction::In)
            && work.usage.bytes_moved == 0
        {
            timing.complete += u64::from(pipe.unit.scalar_penalty);
        }
        for &state in more.vector.iter().flatten() {
            let ready = &mut self.ready[usize::from(state)];
            *ready = timing.complete.max(*ready);
        }
        self.vector = Some(pipe);
    }

    /// A miss holds up nothing but loads of that line.
    fn store_element(&mut self, access: &Access, done: u64, timing: &Timing) {
        let sequence = timing.sequence;
        self.data_cache(access, done, timing.fetch);
        self.stores
            .add(access.address, access.length, done, sequence);
        if done > self.stores_done.cycle {
            self.stores_done = Event {
                cycle: done,
                sequence,
            };
        }
        // Such a core compares no load's address with those in the vector unit.
        if self.rules.after_store != AfterStore::Forward
            || self.rules.miss_blocks != MissBlocks::Nothing
        {
            self.loads_go_on = self.loads_go_on.max(done);
        }
    }
}
