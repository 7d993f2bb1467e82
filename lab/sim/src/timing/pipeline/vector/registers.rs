//! When the elements of each vector register are written and read, which is what chaining rests on.

use cyclesmith_lang::isa::Access as Direction;
use cyclesmith_lang::isa::vector::{Placed, Placement, REGISTERS};

use super::occupancy::Occupancy;
use crate::record::{Extent, VectorWork};
use crate::timing::pipeline::Event;

/// The cycles of a register's first and last elements, and the instruction behind them.
#[derive(Clone, Copy, Default)]
struct Passage {
    first: u64,
    last: u64,
    sequence: u64,
}

/// A register of an instruction, with the cycles from the start in which it gets to it and leaves it.
#[derive(Clone, Copy)]
struct Visit {
    register: usize,
    from: u64,
    to: u64,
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

    fn extend(&mut self, later: Passage) {
        *self = Passage {
            first: self.first.max(later.first),
            last: self.last.max(later.last),
            ..later
        };
    }
}

#[derive(Default)]
pub(super) struct Registers {
    /// When each one's elements can be read.
    written: [Passage; REGISTERS as usize],
    /// When they were last read or written. Without renaming, a write has to follow that.
    used: [Passage; REGISTERS as usize],
    /// Those of the instruction at hand.
    reads: Vec<Visit>,
    writes: Vec<Visit>,
}

impl Registers {
    /// Turns to the next instruction.
    pub(super) fn visit(&mut self, work: &VectorWork, occupancy: Occupancy) {
        let usage = &*work.usage;
        let (end, grain) = (u64::from(occupancy.cycles) - 1, u64::from(occupancy.grain));
        let has_tail =
            usage.extent == Extent::Length && work.elements < usage.grouping.most_elements();
        self.reads.clear();
        self.writes.clear();
        self.reads.extend(usage.is_masked.then_some(Visit {
            register: 0,
            from: 0,
            to: end,
        }));
        for operand in &usage.operands {
            // All of such an operand is needed at the start, and none of it is there until the end.
            let is_whole = matches!(
                operand.shape.placement,
                Placement::First | Placement::Indexed
            );
            let is_kept = usage.keeps_masked || usage.keeps_tail && (has_tail || is_whole);
            let finished = |cycle: u64| {
                if is_whole {
                    end
                } else {
                    ((cycle + 1).next_multiple_of(grain) - 1).min(end)
                }
            };
            for visit in visits(operand, is_whole, work, occupancy) {
                if operand.access != Direction::Out || is_kept {
                    self.reads.push(visit);
                }
                if operand.access != Direction::In {
                    self.writes.push(Visit {
                        from: finished(visit.from),
                        to: finished(visit.to),
                        ..visit
                    });
                }
            }
        }
    }

    /// The first start that has each element in time.
    pub(super) fn operands_ready(&self) -> Event {
        latest(
            self.reads
                .iter()
                .map(|&visit| self.written[visit.register].allows(visit, 0)),
        )
    }

    /// The first start that overwrites nothing too soon.
    pub(super) fn results_allowed(&self, latency: u64) -> Event {
        latest(
            self.writes
                .iter()
                .map(|&visit| self.used[visit.register].allows(visit, latency - 1)),
        )
    }

    /// `result` gives the cycle in which the work of some cycle from the start can be read.
    pub(super) fn note(&mut self, start: Event, result: impl Fn(u64) -> u64) {
        let passage = |first, last| Passage {
            first,
            last,
            sequence: start.sequence,
        };
        for visit in &self.reads {
            self.used[visit.register]
                .extend(passage(start.cycle + visit.from, start.cycle + visit.to));
        }
        for visit in &self.writes {
            let written = passage(result(visit.from), result(visit.to));
            self.written[visit.register] = written;
            self.used[visit.register].extend(written);
        }
    }
}

fn latest(events: impl Iterator<Item = Event>) -> Event {
    events.max_by_key(|event| event.cycle).unwrap_or_default()
}

/// The registers that hold some of its elements share its cycles evenly.
fn visits(
    operand: &Placed,
    is_whole: bool,
    work: &VectorWork,
    occupancy: Occupancy,
) -> impl Iterator<Item = Visit> {
    let (shape, grouping) = (operand.shape, work.usage.grouping);
    let group = u64::from(shape.group_registers(grouping));
    let used =
        u64::from((occupancy.elements * shape.bits).div_ceil(grouping.register_bits)).min(group);
    let cycles = u64::from(occupancy.cycles);
    let places = (0..group).cycle().zip(operand.registers.clone());
    places.filter_map(move |(place, register)| {
        let (from, to) = match is_whole {
            true => (0, 0),
            false if place >= used => return None,
            false => (
                cycles * place / used,
                (cycles * (place + 1)).div_ceil(used) - 1,
            ),
        };
        Some(Visit {
            register: register as usize,
            from,
            to,
        })
    })
}
