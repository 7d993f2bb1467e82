//! Most instructions compute a register from registers, or load one with no store in the way.
//! This is [`Pipeline::step`] for runs of those, in a loop small enough to live in the host's registers.

use std::cell::Cell;

use cyclesmith_target::machine::Overwrite;

use super::{Cursor, Event, LookBack, Past, Pipeline, Plan, Stage};
use crate::record::{Access, AccessKind, Timing};
use crate::timing::reservations::{Need, Ring};
use crate::timing::{NO_RESULT, NO_SOURCE, Outline, REGISTER_NUMBERS, Shape};

/// The most instructions that one run takes.
pub(super) const LONGEST_RUN: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    /// It may be the first in its line of the instruction cache.
    PlainAtLineStart,
    /// It has one access, which may be a load, or a lookup in the data cache.
    Access,
    Other,
}

/// A [`Shape`] with its plan worked in.
pub(super) struct Quick {
    /// With the issue slot.
    need: Need,
    latency: u32,
    late: u16,
    /// Whether the third source is only the register that it writes.
    interlocks: bool,
    sources: [u16; 3],
    result: u16,
    kind: Kind,
}

/// What a pipeline keeps with a block.
pub(crate) struct Prepared {
    /// No other block of this pipeline has had it.
    pub(super) number: u64,
    pub(super) quick: Box<[Quick]>,
}

impl Pipeline {
    #[inline(always)]
    pub(super) fn prepared<'a>(&self, block: &'a Outline) -> &'a Prepared {
        block.prepared.get_or_init(|| Prepared {
            number: self.blocks.replace(self.blocks.get() + 1),
            quick: self.prepare(&block.shapes),
        })
    }

    /// Blocks are numbered from zero, as it first sees them.
    pub(crate) fn number(&self, block: &Outline) -> usize {
        self.prepared(block).number as usize
    }

    #[cold]
    fn prepare(&self, shapes: &[Shape]) -> Box<[Quick]> {
        let mut line = None;
        let quick = |shape: &Shape| {
            let Plan {
                execute,
                address,
                half,
                varying,
                late,
                overtaking,
                port_cycles,
                ..
            } = self.plans[shape.plan as usize];
            let its_line = shape.address >> self.line_bits;
            let starts_line = line.replace(its_line) != Some(its_line);
            let mut sources = shape.sources;
            let interlocks = self.in_order
                && self.rules.overwrite == Overwrite::Result
                && shape.result != NO_RESULT
                && !sources.contains(&shape.result);
            let overflows =
                interlocks && std::mem::replace(&mut sources[2], shape.result) != NO_SOURCE;
            let unusual = overflows
                || self.needs_every_step
                || varying.is_some()
                || port_cycles > 0
                || overtaking.is_some()
                || shape.control.is_some()
                || shape.barrier
                || shape.more.is_some()
                || shape.store_data != NO_SOURCE
                || half.is_some()
                || execute.interval != 1
                || address.is_some_and(|stage| stage.interval != 1);
            Quick {
                need: self.issue_slot + execute.need,
                latency: execute.latency,
                late: late as u16,
                interlocks,
                sources,
                result: shape.result,
                kind: match shape.accesses {
                    _ if unusual => Kind::Other,
                    0 if starts_line => Kind::PlainAtLineStart,
                    0 => Kind::Plain,
                    1 => Kind::Access,
                    _ => Kind::Other,
                },
            }
        };
        shapes.iter().map(quick).collect()
    }

    /// Times instructions up to the first that needs anything more, and returns how many.
    #[inline(always)]
    pub(super) fn time_quickly(
        &mut self,
        cursor: &mut Cursor,
        quick: &[Quick],
        shapes: &[Shape],
        accesses: &mut &[Access],
    ) -> usize {
        match (quick[0].kind, self.in_order) {
            (Kind::Other, _) => 0,
            _ if !self.holds.stalls.is_empty() || self.tape.is_recording => 0,
            (_, true) => self.time_run::<true>(cursor, quick, shapes, accesses),
            (_, false) => self.time_run::<false>(cursor, quick, shapes, accesses),
        }
    }

    #[inline(never)]
    fn time_run<const IN_ORDER: bool>(
        &mut self,
        cursor: &mut Cursor,
        quick: &[Quick],
        shapes: &[Shape],
        accesses: &mut &[Access],
    ) -> usize {
        // The run ends before any of its places in the ring of the past would wrap round.
        let past = Cell::from_mut(self.past.as_mut_slice()).as_slice_of_cells();
        let (past, zeros) = past.split_at(self.past_mask + 1);
        let from = |distance: u64| {
            &past[cursor.sequence.wrapping_sub(distance) as usize & self.past_mask..]
        };
        let behind = |back: LookBack| {
            if back.keep == 0 {
                zeros
            } else {
                from(back.distance)
            }
        };
        let places = [
            from(0),
            behind(self.fetch_width),
            behind(self.window),
            behind(self.commit_width),
        ];
        let length = places
            .iter()
            .fold(quick.len(), |length, places| length.min(places.len()));
        let [own, fetch_width_ago, window_ago, commit_width_ago] =
            places.map(|places| &places[..length]);
        let mut run = Run::<IN_ORDER> {
            quick: &quick[..length],
            own,
            fetch_width_ago,
            window_ago,
            commit_width_ago,
            ready: &mut self.ready,
            ring: self.reservations.ring(),
            issue_slot: self.issue_slot,
            done: 0,
            fetch: cursor.fetch,
            issue: cursor.issue,
            commit: cursor.commit,
        };
        let around = &mut self.surroundings;
        'run: while let Some(one) = run.quick.get(run.done) {
            if one.kind == Kind::Other {
                break;
            }
            let shape = &shapes[run.done];
            let mut fetched = run.fetched();
            let oldest = self
                .queue
                .get_mut(self.queue_oldest)
                .filter(|_| one.kind == Kind::Access);
            if let Some(oldest) = &oldest {
                fetched = fetched.max(oldest.cycle.saturating_sub(1));
            }
            let line = shape.address >> self.line_bits;
            if line != cursor.line {
                if !around.hierarchy.fetch_hits(shape.address, fetched) {
                    break;
                }
                cursor.line = line;
            }
            if one.kind == Kind::Access {
                let [access, later @ ..] = *accesses else {
                    break;
                };
                let Access {
                    address,
                    length,
                    kind,
                } = *access;
                let earliest = match (kind, &self.table_ports) {
                    (AccessKind::Load, _) => self.store_addresses_known.cycle,
                    (AccessKind::TableLoad(table), Some(ports))
                        if usize::from(table) >= ports.len() =>
                    {
                        around.table_synced[usize::from(table)].cycle
                    }
                    _ => break,
                };
                let is_queued = kind == AccessKind::Load;
                if self.rules.misaligned_penalty > 0 && !address.is_multiple_of(length.into()) {
                    break;
                }
                let adder = self.plans[shape.plan as usize].address;
                let sequence = cursor.sequence + run.done as u64;
                let is_clear = |now| !(is_queued && around.stores.may_supply(access, now));
                let Some([issued, started]) = run.load(one, fetched, adder, earliest, is_clear)
                else {
                    break;
                };
                let arrives = around.data(access, started, fetched);
                run.finish(one, fetched, issued, arrives);
                *accesses = later;
                if let Some(entry) = oldest.filter(|_| is_queued) {
                    *entry = Event {
                        cycle: run.commit,
                        sequence,
                    };
                    self.queue_oldest += 1;
                    if self.queue_oldest == self.queue.len() {
                        self.queue_oldest = 0;
                    }
                }
            } else if run.compute(one, fetched).is_none() {
                break;
            }
            while let Some(one) = run
                .quick
                .get(run.done)
                .filter(|one| one.kind == Kind::Plain)
            {
                if run.compute(one, run.fetched()).is_none() {
                    break 'run;
                }
            }
        }
        cursor.sequence += run.done as u64;
        (cursor.fetch, cursor.issue, cursor.commit) = (run.fetch, run.issue, run.commit);
        run.done
    }
}

/// The slices have an entry for each instruction. A method that gives `None` has changed nothing.
struct Run<'a, const IN_ORDER: bool> {
    quick: &'a [Quick],
    own: &'a [Cell<Past>],
    fetch_width_ago: &'a [Cell<Past>],
    window_ago: &'a [Cell<Past>],
    commit_width_ago: &'a [Cell<Past>],
    ready: &'a mut [u64; REGISTER_NUMBERS],
    ring: Ring<'a>,
    issue_slot: Need,
    done: usize,
    fetch: u64,
    issue: u64,
    commit: u64,
}

impl<const IN_ORDER: bool> Run<'_, IN_ORDER> {
    #[inline(always)]
    fn fetched(&self) -> u64 {
        let mut room = self.window_ago[self.done].get().after_commit;
        if IN_ORDER {
            room =
                room.max(self.issue + u64::from(!self.ring.has_room(self.issue_slot, self.issue)));
        }
        // The window and the issue slot both lie this far after the fetch.
        let free = self
            .fetch
            .max(self.fetch_width_ago[self.done].get().after_fetch);
        (free + Timing::FRONT_END).max(room) - Timing::FRONT_END
    }

    /// When its operands are there, and when the register that it writes is free.
    #[inline(always)]
    fn arrivals(&self, one: &Quick) -> [u64; 2] {
        let [a, b, c] = one
            .sources
            .map(|source| self.ready[usize::from(source) % REGISTER_NUMBERS]);
        match IN_ORDER && one.interlocks {
            true => [a.max(b), c],
            false => [a.max(b).max(c), 0],
        }
    }

    #[inline(always)]
    fn finish(&mut self, one: &Quick, fetched: u64, issued: u64, started: u64) {
        let complete = started + u64::from(one.latency);
        self.ready[usize::from(one.result) % REGISTER_NUMBERS] = complete;
        let in_turn = self
            .commit
            .max(self.commit_width_ago[self.done].get().after_commit);
        (self.fetch, self.issue, self.commit) = (fetched, issued, in_turn.max(complete));
        self.own[self.done].set(Past {
            after_fetch: self.fetch + 1,
            after_commit: self.commit + 1,
        });
        self.done += 1;
    }

    #[inline(always)]
    fn compute(&mut self, one: &Quick, fetched: u64) -> Option<()> {
        let [operands, free] = self.arrivals(one);
        let late = if IN_ORDER { one.late.into() } else { 0 };
        let earliest = operands.max(free).max(fetched + Timing::FRONT_END + late) - late;
        let issued = self.ring.take(one.need, earliest)?;
        let started = if IN_ORDER && operands > issued {
            issued + late
        } else {
            issued
        };
        self.finish(one, fetched, issued, started);
        Some(())
    }

    /// When it issues, and when it has the cache's port. `is_clear` is told when the address is known.
    #[inline(always)]
    fn load(
        &mut self,
        one: &Quick,
        fetched: u64,
        adder: Option<Stage>,
        earliest_start: u64,
        is_clear: impl FnOnce(u64) -> bool,
    ) -> Option<[u64; 2]> {
        let [operands, free] = self.arrivals(one);
        let earliest = operands.max(free.saturating_sub(one.late.into()));
        let (mut now, mut port, mut added) =
            (earliest.max(fetched + Timing::FRONT_END), one.need, None);
        if let Some(adder) = adder {
            let need = self.issue_slot + adder.need;
            let issued = self.ring.take(need, now)?;
            (now, port, added) = (
                issued + u64::from(adder.latency),
                port - self.issue_slot,
                Some((need, issued)),
            );
        }
        if is_clear(now)
            && let Some(started) = self.ring.take(port, now.max(earliest_start))
        {
            return Some([added.map_or(started, |(_, issued)| issued), started]);
        }
        if let Some((need, issued)) = added {
            self.ring.give_back(need, issued);
        }
        None
    }
}
