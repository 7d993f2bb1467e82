//! The out-of-order core, which with the rules of [`in_order`] is the in-order core too.
//!
//! There is no loop over cycles. Instructions are visited once, in program order, and each stage
//! time is the latest of a few earlier times. That is exact for an oldest-first scheduler, since
//! an instruction takes its slots before any younger one asks.

mod blocking;
mod coprocessor;
mod fetch_queue;
mod front_end;
mod in_order;
mod memo;
mod memory;
mod products;
mod quick;
mod setup;
mod store_hazards;
mod surroundings;
mod tables;
mod vector;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use cyclesmith_target::machine::InOrder;
use cyclesmith_target::{ProductHalf, Varying};

use self::fetch_queue::FetchQueue;
use self::in_order::Holds;
pub(super) use self::memo::Inheritance;
use self::memo::{Memo, Tape};
use self::products::OpenProduct;
pub(super) use self::quick::Prepared;
use self::surroundings::{Answer, Surroundings};
use self::vector::VectorPipe;
use super::caches::Hierarchy;
use super::reservations::{Need, Reservations};
use super::{Outline, REGISTER_NUMBERS, Shape, TimingModel};
use crate::counters::Counters;
use crate::fast_paths::Policy;
use crate::fault::BlockFault;
use crate::record::{Access, Cause, Log, Timing, VectorWork, Wait};

/// A [`Step`](cyclesmith_target::Step) in the terms of the reservation table.
#[derive(Clone, Copy)]
struct Stage {
    need: Need,
    latency: u32,
    interval: u32,
}

const NO_UNIT: Stage = Stage {
    need: 0,
    latency: 1,
    interval: 1,
};

#[derive(Clone, Copy)]
struct Plan {
    execute: Stage,
    address: Option<Stage>,
    table_latency: u32,
    store_delay: u32,
    half: Option<ProductHalf>,
    varying: Option<Varying>,
    /// The rest is for an in-order core.
    late: u32,
    shadow: u32,
    /// How many instructions can issue before its result, if not all.
    overtaking: Option<u32>,
    port_cycles: u32,
    /// The part of the latency that an interface adds after the logic.
    way_back: u32,
    writes_late: bool,
    commits_first: bool,
}

/// A cycle, and the instruction that is the reason for it.
#[derive(Clone, Copy, Default)]
struct Event {
    cycle: u64,
    sequence: u64,
}

/// Looks a fixed number of instructions back, or nowhere if the limit is unlimited.
#[derive(Clone, Copy)]
struct LookBack {
    distance: u64,
    keep: u64,
}

/// The cycles after an instruction's fetch and commit, so that zero constrains nothing.
#[derive(Clone, Copy, Default)]
struct Past {
    after_fetch: u64,
    after_commit: u64,
}

/// The values that every instruction reads and writes, kept apart so that they stay in registers.
#[derive(Clone, Copy)]
struct Cursor {
    sequence: u64,
    /// No later instruction is fetched before this.
    fetch: u64,
    /// When the previous instruction issued.
    issue: u64,
    commit: u64,
    line: u64,
}

pub(crate) struct Pipeline {
    cursor: Cursor,
    in_order: bool,
    rules: InOrder,
    /// Whether the rules have anything that only [`step`](Self::step) knows of.
    needs_every_step: bool,
    holds: Holds,
    /// When the latest writer of each register commits.
    committed: Box<[u64; REGISTER_NUMBERS]>,
    fetch_queue: Option<FetchQueue>,
    /// No load starts before this, when a miss blocks them.
    loads_go_on: u64,
    /// The cycles by which the next instruction ends early, if its time varies.
    saving: u32,
    product: OpenProduct,
    /// Shared, so that a step can borrow one while it changes the rest.
    plans: Rc<[Plan]>,
    issue_slot: Need,
    reservations: Reservations,
    ready: Box<[u64; REGISTER_NUMBERS]>,
    /// How many of those numbers are in use.
    registers: usize,
    /// A ring, and after it the zeros that an unlimited look back finds.
    past: Vec<Past>,
    past_mask: usize,
    fetch_width: LookBack,
    commit_width: LookBack,
    window: LookBack,

    penalty: u64,
    jump_penalty: u64,
    split_penalty: u64,
    decode_penalty: u64,
    barrier_penalty: u64,
    /// Whether the last instruction sent fetch elsewhere, if a split target costs time.
    jumped: bool,
    fetch_blocks: u32,
    /// The latest cycle that fetched a taken branch, and how many it fetched.
    taken_in_cycle: (u64, u32),
    line_bits: u32,

    /// The commits of the latest loads and stores, as a ring. Empty if the queue is unlimited.
    queue: Vec<Event>,
    queue_oldest: usize,
    loads_wait_for_addresses: bool,
    store_addresses_known: Event,
    stores_done: Event,
    /// Those of the SBox caches by table number; higher numbers use the data cache. `None` if unlimited.
    table_ports: Option<Vec<Need>>,
    vector: Option<Box<VectorPipe>>,

    surroundings: Surroundings,
    memo: Memo,
    tape: Tape,
    /// How many blocks it has prepared.
    blocks: Cell<u64>,

    /// Kept only while tracing: who writes each register, and what last moved `cursor.fetch`.
    producers: Box<[u64; REGISTER_NUMBERS]>,
    redirect: Option<Wait>,
    previous_fetch: u64,
}

impl TimingModel for Pipeline {
    fn counters(&self) -> Counters {
        Counters {
            instructions: self.cursor.sequence,
            cycles: self.cursor.commit,
            ..self.surroundings.counters
        }
    }

    fn needs_single_bundles(&self) -> bool {
        false
    }

    fn preload(&mut self, range: Range<u64>, is_code: bool) {
        self.surroundings.hierarchy.preload(range, is_code);
    }

    fn caches(&mut self) -> Option<&mut Hierarchy> {
        Some(&mut self.surroundings.hierarchy)
    }

    fn memoise(&mut self, policy: Policy) {
        self.leave_memo();
        self.memo = Memo::new(policy);
    }

    fn replayed(&self) -> u64 {
        self.memo.replayed
    }

    /// Holds the next fetch until everything so far has committed.
    fn restart(&mut self, _: u64) {
        self.leave_memo();
        self.send_fetch(self.cursor.fetch.max(self.cursor.commit));
        (self.redirect, self.jumped) = (None, false);
        self.previous_fetch = self.cursor.fetch;
    }

    fn tell_operands(&mut self, first: &Shape, operands: [u64; 2]) {
        let varying = self.plans[first.plan as usize].varying;
        self.saving = varying.map_or(0, |varying| varying.saving(operands));
    }

    fn time(&mut self, block: &Outline, log: &Log, next: u64) -> Result<(), BlockFault> {
        if log.vectors.is_empty() {
            self.time_scalars(block, &log.accesses, next);
        } else {
            self.pass_memo_by();
            self.time_plainly(block, &log.accesses, &log.vectors, next);
        }
        Ok(())
    }

    fn trace(
        &mut self,
        block: &Outline,
        log: &Log,
        next: u64,
        timings: &mut Vec<Timing>,
    ) -> Result<(), BlockFault> {
        // A scalar machine's bundle is one instruction.
        let shape = &block.shapes[0];
        self.leave_memo();
        self.refill(shape);
        let mut cursor = self.cursor;
        let timing = self.step::<true>(
            &mut cursor,
            &self.plans.clone(),
            shape,
            &mut &log.accesses[..],
            &mut &log.vectors[..],
        );
        self.cursor = cursor;
        self.follow(shape, &timing, next);
        timings.push(timing);
        Ok(())
    }
}

impl Pipeline {
    #[inline(always)]
    pub(super) fn time_scalars(&mut self, block: &Outline, accesses: &[Access], next: u64) {
        if !self.memo.takes(block.shapes.len()) {
            return self.time_plainly(block, accesses, &[], next);
        }
        let saving = block.varies_with.map_or(0, |_| self.saving);
        let name = Answer::of(self.prepared(block).number, saving.into());
        self.time_by_memo(name, block, accesses, next);
    }

    #[inline(never)]
    fn time_plainly(
        &mut self,
        block: &Outline,
        mut accesses: &[Access],
        mut work: &[VectorWork],
        next: u64,
    ) {
        let (shapes, quick) = (block.shapes.as_slice(), &*self.prepared(block).quick);
        self.refill(&shapes[0]);
        let mut cursor = self.cursor;
        let (plans, mut done) = (self.plans.clone(), 0);
        while done < shapes.len() {
            done += self.time_quickly(&mut cursor, &quick[done..], &shapes[done..], &mut accesses);
            let Some(shape) = shapes.get(done) else {
                break;
            };
            let timing = self.step::<false>(&mut cursor, &plans, shape, &mut accesses, &mut work);
            done += 1;
            if done == shapes.len() {
                self.cursor = cursor;
                return self.follow(shape, &timing, next);
            }
        }
        self.cursor = cursor;
    }

    #[inline(always)]
    fn step<const TRACE: bool>(
        &mut self,
        cursor: &mut Cursor,
        plans: &[Plan],
        shape: &Shape,
        accesses: &mut &[Access],
        work: &mut &[VectorWork],
    ) -> Timing {
        let mut timing = Timing {
            sequence: cursor.sequence,
            ..Timing::default()
        };
        self.fetch::<TRACE>(cursor, shape, &mut timing);
        timing.ready = timing.fetch + Timing::FRONT_END;
        let plan = &plans[shape.plan as usize];
        if self.in_order {
            self.await_in_order::<TRACE>(shape, plan, &mut timing);
        } else {
            for source in shape.sources {
                self.await_register::<TRACE>(source, &mut timing);
            }
        }
        if shape.plain {
            let mut execute = plan.execute;
            if plan.varying.is_some() {
                let saving = self.saving;
                execute.latency = execute.latency.saturating_sub(saving).max(1);
                execute.interval = execute.interval.saturating_sub(saving).max(1);
            }
            if self.completes_product(cursor, shape) && timing.ready <= cursor.issue {
                timing.issue = cursor.issue;
            } else {
                timing.issue =
                    self.start::<TRACE>(self.issue_slot, execute, timing.ready, &mut timing);
                self.open_product(cursor, shape);
            }
            let late = self.lateness(shape, plan, timing.issue);
            timing.complete = timing.issue + late + u64::from(execute.latency);
            timing.commit = self.commit_slot(cursor, timing.complete, plan.commits_first);
        } else if let Some(more) = shape.more.as_deref().filter(|more| more.vector.is_some())
            && let Some(work) = work.split_off_first()
        {
            let own;
            (own, *accesses) = accesses.split_at(work.accesses);
            self.execute_vector::<TRACE>(more, plan.execute, work, own, &mut timing);
            timing.commit = self.commit_slot(cursor, timing.complete, false);
            self.surroundings.stores.commit(timing.commit);
        } else {
            let own;
            (own, *accesses) = accesses.split_at(shape.accesses.into());
            self.execute_general::<TRACE>(cursor, shape, plan, own, &mut timing);
        }
        if self.in_order {
            self.hold_others(shape, plan, &timing);
        }
        self.write_register::<TRACE>(shape.result, &timing);
        let slot = cursor.sequence as usize & self.past_mask;
        self.past[slot] = Past {
            after_fetch: timing.fetch + 1,
            after_commit: timing.commit + 1,
        };
        (cursor.issue, cursor.commit) = (timing.issue, timing.commit);
        cursor.sequence += 1;
        timing
    }

    #[inline(always)]
    fn look_back(&self, cursor: &Cursor, back: LookBack) -> Past {
        let past = self.past[cursor.sequence.wrapping_sub(back.distance) as usize & self.past_mask];
        Past {
            after_fetch: past.after_fetch & back.keep,
            after_commit: past.after_commit & back.keep,
        }
    }

    #[inline(always)]
    fn await_register<const TRACE: bool>(&self, register: u16, timing: &mut Timing) {
        let register = usize::from(register) % REGISTER_NUMBERS;
        if TRACE && self.ready[register] > timing.ready {
            timing.input_wait = Some(Wait {
                cause: Cause::Operand,
                on: self.producers[register],
            });
        }
        timing.ready = timing.ready.max(self.ready[register]);
    }

    #[inline(always)]
    fn write_register<const TRACE: bool>(&mut self, register: u16, timing: &Timing) {
        let register = usize::from(register) % REGISTER_NUMBERS;
        self.ready[register] = timing.complete;
        if TRACE {
            self.producers[register] = timing.sequence;
        }
    }

    /// Starts a stage, with an issue slot if `slot` is one, and returns the cycle that it got.
    #[inline(always)]
    fn start<const TRACE: bool>(
        &mut self,
        slot: Need,
        stage: Stage,
        earliest: u64,
        timing: &mut Timing,
    ) -> u64 {
        let start = match stage.interval {
            1 => self
                .reservations
                .take(slot + stage.need, earliest, timing.fetch),
            held => self
                .reservations
                .hold(slot, stage.need, held, earliest, timing.fetch),
        };
        if TRACE && start > earliest {
            // The cycle just before the start shows which of the two was the last to come free.
            match self.reservations.ring().has_room(slot, start - 1) {
                true => timing.unit_delay += start - earliest,
                false => timing.issue_delay += start - earliest,
            }
        }
        start
    }

    #[inline(always)]
    fn commit_slot(&self, cursor: &Cursor, complete: u64, first: bool) -> u64 {
        (complete + u64::from(self.rules.commit_delay))
            .max(cursor.commit + u64::from(first))
            .max(self.look_back(cursor, self.commit_width).after_commit)
    }
}
