//! What a core that issues in program order adds to the pipeline's rules.
//!
//! A stalled instruction holds up the fetch of those behind it. That alone keeps issue in order, and
//! charges each stall to the one instruction that caused it.

use std::collections::VecDeque;

use cyclesmith_target::machine::Overwrite;

use super::{Cursor, Event, Pipeline, Plan};
use crate::record::{Cause, Timing, Wait};
use crate::timing::keeper::Keeper;
use crate::timing::{NO_RESULT, REGISTER_NUMBERS, Shape};

/// Registers of the first file are numbered below this, and share one port for their results.
const GENERAL_REGISTERS: u16 = 32;

/// What the instructions so far hold up, besides their registers and units.
#[derive(Default)]
pub(super) struct Holds {
    /// Before this, only an instruction with a shadow of its own can issue.
    shadow: Event,
    /// In order: an instruction's number, and the event before which it can't issue.
    pub(super) stalls: VecDeque<(u64, Event)>,
    /// A result that waits for a cycle in which the pipeline writes none.
    late_write: (u16, Event),
}

impl Holds {
    pub(super) fn keep(&mut self, keeper: &mut impl Keeper, sequence: u64) {
        let (register, written) = &mut self.late_write;
        keeper.cycles([&mut self.shadow.cycle, &mut written.cycle]);
        *register = keeper.number((*register).into()) as u16;
        let stalls = keeper.number(self.stalls.len() as u64);
        self.stalls.resize(stalls as usize, Default::default());
        for (from, until) in &mut self.stalls {
            *from = sequence + keeper.number(from.saturating_sub(sequence));
            keeper.cycles([&mut until.cycle]);
        }
    }
}

impl Pipeline {
    /// The fetch that would reach the next free issue slot.
    #[inline(always)]
    pub(super) fn fetch_in_turn(&mut self, cursor: &Cursor, shape: &Shape) -> u64 {
        let joins = self
            .reservations
            .ring()
            .has_room(self.issue_slot, cursor.issue)
            || self.completes_product(cursor, shape);
        (cursor.issue + u64::from(!joins)).saturating_sub(Timing::FRONT_END)
    }

    /// With no renaming and no queue, a store needs its data to issue, and a register's earlier
    /// result may have to arrive before another is started.
    #[inline(always)]
    pub(super) fn await_in_order<const TRACE: bool>(
        &mut self,
        shape: &Shape,
        plan: &Plan,
        timing: &mut Timing,
    ) {
        let is_computed_jump = shape.control.is_some_and(|control| control.computed);
        let (late, early) = match is_computed_jump {
            true => (0, self.rules.target_delay.into()),
            false if shape.accesses > 0 => (0, 0),
            false => (plan.late.into(), 0),
        };
        let mut await_register =
            |register: u16, cycles: &[u64; REGISTER_NUMBERS], early: u64, late: u64| {
                let register = usize::from(register) % REGISTER_NUMBERS;
                let cycle = (cycles[register] + early).saturating_sub(late);
                let sequence = if TRACE { self.producers[register] } else { 0 };
                wait::<TRACE>(Event { cycle, sequence }, Cause::Operand, timing);
            };
        for source in shape.sources {
            await_register(source, &self.ready, early, late);
        }
        await_register(shape.store_data, &self.ready, 0, plan.late.into());
        let more = shape.more.iter().flat_map(|more| &more.results);
        for &result in [shape.result]
            .iter()
            .filter(|&&result| result != NO_RESULT)
            .chain(more)
        {
            match self.rules.overwrite {
                Overwrite::Nothing => {}
                Overwrite::Result => await_register(result, &self.ready, 0, plan.late.into()),
                Overwrite::Commit => await_register(result, &self.committed, 0, 0),
            }
        }
        let Holds {
            shadow, late_write, ..
        } = self.holds;
        if plan.shadow == 0 {
            wait::<TRACE>(shadow, Cause::Unit, timing);
        }
        while let Some(&(_, until)) = self
            .holds
            .stalls
            .front()
            .filter(|stall| stall.0 <= timing.sequence)
        {
            wait::<TRACE>(until, Cause::Unit, timing);
            self.holds.stalls.pop_front();
        }
        if plan.writes_late {
            wait::<TRACE>(late_write.1, Cause::Unit, timing);
        }
    }

    /// The cycles that an instruction adds to its latency, if it ran late for want of an operand.
    #[inline(always)]
    pub(super) fn lateness(&self, shape: &Shape, plan: &Plan, issue: u64) -> u64 {
        let is_missing = |&source: &u16| self.ready[usize::from(source) % REGISTER_NUMBERS] > issue;
        match plan.late > 0 && shape.sources.iter().any(is_missing) {
            true => plan.late.into(),
            false => 0,
        }
    }

    /// Takes note of an instruction that has issued.
    #[inline(always)]
    pub(super) fn hold_others(&mut self, shape: &Shape, plan: &Plan, timing: &Timing) {
        let event = |cycle| Event {
            cycle,
            sequence: timing.sequence,
        };
        self.committed[usize::from(shape.result) % REGISTER_NUMBERS] = timing.commit;
        for &result in shape.more.iter().flat_map(|more| &more.results) {
            self.committed[usize::from(result) % REGISTER_NUMBERS] = timing.commit;
        }
        if plan.shadow > 0 {
            self.holds.shadow = event(timing.issue + 1 + u64::from(plan.shadow));
        }
        if let Some(overtaking) = plan.overtaking {
            let from = timing.sequence + 1 + u64::from(overtaking);
            self.holds.stalls.push_back((from, event(timing.complete)));
        }
        if plan.port_cycles > 0 {
            let free = event(timing.issue + 1 + u64::from(plan.port_cycles));
            self.holds.stalls.push_front((timing.sequence + 1, free));
        }
        let Some(write_back) = self.rules.write_back.finite() else {
            return;
        };
        let writes = shape.result < GENERAL_REGISTERS
            || shape.control.is_some_and(|control| !control.conditional);
        let (register, written) = &mut self.holds.late_write;
        if writes && written.cycle == timing.issue + u64::from(write_back) {
            written.cycle += 1;
            self.ready[usize::from(*register) % REGISTER_NUMBERS] = written.cycle;
        }
        if plan.writes_late && writes {
            self.holds.late_write = (shape.result, event(timing.complete));
        }
    }
}

#[inline(always)]
fn wait<const TRACE: bool>(event: Event, cause: Cause, timing: &mut Timing) {
    if TRACE && event.cycle > timing.ready {
        timing.input_wait = Some(Wait {
            cause,
            on: event.sequence,
        });
    }
    timing.ready = timing.ready.max(event.cycle);
}
