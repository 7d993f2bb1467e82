//! The out-of-order core, which with the rules of [`in_order`] is the in-order core too.
//!
//! There is no loop over cycles. Instructions are visited once, in program order, and each stage
//! time is the latest of a few earlier times. That is exact for an oldest-first scheduler, since
//! an instruction takes its slots before any younger one asks.

mod in_order;
mod memory;
mod products;
mod quick;

use std::ops::Range;

use cyclesmith_target::machine::{Limit, LoadOrdering, Model};
use cyclesmith_target::{ProductHalf, Step, Target};

use self::products::OpenProduct;
use self::quick::LONGEST_RUN;
pub(crate) use self::quick::Quick;
use super::caches::{Hierarchy, Shared};
use super::predictor::BranchPredictor;
use super::reservations::{Lanes, Need, Reservations};
use super::sbox::SectorCache;
use super::stores::RecentStores;
use super::{REGISTER_NUMBERS, Shape};
use crate::record::{Access, Cause, Control, Counters, Timing, Wait};

/// A [`Step`] in the terms of the reservation table.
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

impl LookBack {
    fn new(limit: Limit) -> Self {
        match limit {
            Limit::Finite(distance) => LookBack {
                distance: distance.into(),
                keep: u64::MAX,
            },
            Limit::Unlimited => LookBack {
                distance: 1,
                keep: 0,
            },
        }
    }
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
    product: Option<OpenProduct>,
    plans: Vec<Plan>,
    issue_slot: Need,
    reservations: Reservations,
    ready: Box<[u64; REGISTER_NUMBERS]>,
    /// A ring, and after it the zeros that an unlimited look back finds.
    past: Vec<Past>,
    past_mask: usize,
    fetch_width: LookBack,
    commit_width: LookBack,
    window: LookBack,

    predictor: BranchPredictor,
    penalty: u64,
    fetch_blocks: u32,
    /// The latest cycle that fetched a taken branch, and how many it fetched.
    taken_in_cycle: (u64, u32),
    line_bits: u32,

    hierarchy: Hierarchy,
    /// The commits of the latest loads and stores, as a ring. Empty if the queue is unlimited.
    queue: Vec<Event>,
    queue_oldest: usize,
    stores: RecentStores,
    loads_wait_for_addresses: bool,
    store_addresses_known: Event,
    stores_done: Event,
    /// The SBox caches by table number; higher numbers use the data cache. `None` if unlimited.
    tables: Option<Vec<SectorCache>>,
    table_synced: Box<[Event; 256]>,

    counters: Counters,
    /// Kept only while tracing: who writes each register, and what last moved `cursor.fetch`.
    producers: Box<[u64; REGISTER_NUMBERS]>,
    redirect: Option<Wait>,
    previous_fetch: u64,
}

impl Pipeline {
    /// `None` if the machine has more limited resources than the reservation table can count.
    pub(crate) fn new(target: &Target) -> Option<Self> {
        let machine = target.machine();
        let mut lanes = Lanes::default();
        let issue_slot = lanes.add(machine.issue_width.finite())?;
        let bus = lanes.add((machine.memory.bus_cycles > 0).then_some(1))?;
        let tables = match machine.sbox_caches.count {
            Limit::Finite(count) => Some(
                (0..count)
                    .map(|_| SectorCache::new(&machine.sbox_caches, &mut lanes))
                    .collect::<Option<_>>()?,
            ),
            Limit::Unlimited => None,
        };
        let pools: Vec<Need> = target
            .pools()
            .iter()
            .map(|pool| lanes.add(pool.slots.finite()))
            .collect::<Option<_>>()?;
        let stage = |step: Step| Stage {
            need: pools[step.pool] * Need::from(step.slots),
            latency: step.latency,
            interval: step.interval,
        };
        let plans = target.costs().iter().map(|cost| Plan {
            execute: stage(cost.execute),
            address: cost.address.map(stage),
            table_latency: cost.table_latency,
            store_delay: cost.store_delay,
            half: cost.half,
        });
        let plans = [Plan {
            execute: NO_UNIT,
            address: None,
            table_latency: 1,
            store_delay: 0,
            half: None,
        }]
        .into_iter()
        .chain(plans)
        .collect();
        let [fetch_width, commit_width, window] =
            [machine.fetch_width, machine.commit_width, machine.window].map(LookBack::new);
        let history = fetch_width
            .distance
            .max(commit_width.distance)
            .max(window.distance);
        let ring = (history.next_power_of_two() as usize).max(2 * LONGEST_RUN);
        let hierarchy = Hierarchy::new(&machine.memory, bus);
        let queue_entries = machine.load_store_queue.finite();
        Some(Pipeline {
            cursor: Cursor {
                sequence: 0,
                fetch: 0,
                issue: 0,
                commit: 0,
                line: u64::MAX,
            },
            in_order: machine.model == Model::InOrder,
            product: None,
            plans,
            issue_slot,
            reservations: Reservations::new(&lanes),
            ready: Box::new([0; REGISTER_NUMBERS]),
            past: vec![Past::default(); ring + LONGEST_RUN],
            past_mask: ring - 1,
            fetch_width,
            commit_width,
            window,
            predictor: BranchPredictor::new(&machine.branch, target.alignment().ilog2()),
            penalty: machine.branch.penalty.into(),
            fetch_blocks: machine.fetch_blocks.finite().unwrap_or(u32::MAX),
            taken_in_cycle: (0, 0),
            line_bits: hierarchy.fetch_line_bits(),
            hierarchy,
            queue: vec![Event::default(); queue_entries.unwrap_or(0) as usize],
            queue_oldest: 0,
            stores: RecentStores::new(queue_entries),
            loads_wait_for_addresses: machine.load_ordering == LoadOrdering::AfterStoreAddresses,
            store_addresses_known: Event::default(),
            stores_done: Event::default(),
            tables,
            table_synced: Box::new([Event::default(); 256]),
            counters: Counters::default(),
            producers: Box::new([0; REGISTER_NUMBERS]),
            redirect: None,
            previous_fetch: 0,
        })
    }

    pub(crate) fn counters(&self) -> Counters {
        Counters {
            instructions: self.cursor.sequence,
            cycles: self.cursor.commit,
            ..self.counters
        }
    }

    pub(crate) fn cycles(&self) -> u64 {
        self.cursor.commit
    }

    pub(crate) fn preload(&mut self, range: Range<u64>, code: bool) {
        self.hierarchy.preload(range, code);
    }

    /// Holds the next fetch until everything so far has committed.
    pub(crate) fn drain(&mut self) {
        self.cursor.fetch = self.cursor.fetch.max(self.cursor.commit);
        self.redirect = None;
        self.previous_fetch = self.cursor.fetch;
    }

    /// Times a run of instructions of which only the last can jump, and which went on at `next`.
    pub(crate) fn time_block(
        &mut self,
        shapes: &[Shape],
        quick: &[Quick],
        mut accesses: &[Access],
        next: u64,
    ) {
        let mut cursor = self.cursor;
        let mut done = 0;
        while done < shapes.len() {
            done += self.time_quickly(&mut cursor, &quick[done..], &shapes[done..], &mut accesses);
            let Some(shape) = shapes.get(done) else {
                break;
            };
            let timing = self.step::<false>(&mut cursor, shape, &mut accesses);
            done += 1;
            if done == shapes.len() {
                self.cursor = cursor;
                return self.follow(shape, &timing, next);
            }
        }
        self.cursor = cursor;
    }

    /// Times one instruction and says what held it back.
    pub(crate) fn trace(&mut self, shape: &Shape, mut accesses: &[Access], next: u64) -> Timing {
        let mut cursor = self.cursor;
        let timing = self.step::<true>(&mut cursor, shape, &mut accesses);
        self.cursor = cursor;
        self.follow(shape, &timing, next);
        timing
    }

    #[inline(always)]
    fn step<const TRACE: bool>(
        &mut self,
        cursor: &mut Cursor,
        shape: &Shape,
        accesses: &mut &[Access],
    ) -> Timing {
        let mut timing = Timing {
            sequence: cursor.sequence,
            ..Timing::default()
        };
        self.fetch::<TRACE>(cursor, shape, &mut timing);
        timing.ready = timing.fetch + Timing::FRONT_END;
        for source in shape.sources {
            self.await_register::<TRACE>(source, &mut timing);
        }
        if self.in_order {
            self.await_interlocks::<TRACE>(shape, &mut timing);
        }
        let plan = &self.plans[shape.plan as usize];
        if shape.plain {
            let execute = plan.execute;
            if self.completes_product(cursor, shape) && timing.ready <= cursor.issue {
                timing.issue = cursor.issue;
            } else {
                timing.issue =
                    self.start::<TRACE>(self.issue_slot, execute, timing.ready, &mut timing);
                self.open_product(cursor, shape);
            }
            timing.complete = timing.issue + u64::from(execute.latency);
            timing.commit = self.commit_slot(cursor, timing.complete);
        } else {
            let plan = *plan;
            let own;
            (own, *accesses) = accesses.split_at(shape.accesses.into());
            self.execute_general::<TRACE>(cursor, shape, plan, own, &mut timing);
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
    fn fetch<const TRACE: bool>(
        &mut self,
        cursor: &mut Cursor,
        shape: &Shape,
        timing: &mut Timing,
    ) {
        let previous = cursor.sequence.wrapping_sub(1);
        if TRACE {
            let in_order = (cursor.sequence > 0).then_some(Wait {
                cause: Cause::FetchWidth,
                on: previous,
            });
            timing.fetch_wait = self.redirect.take().or(in_order);
        }
        let mut fetch = cursor.fetch;
        if self.in_order {
            let in_turn = self.fetch_in_turn(cursor, shape);
            // Keeping step with the instruction before is no fault of the front end's.
            if let Some(wait) = timing
                .fetch_wait
                .as_mut()
                .filter(|_| TRACE && in_turn >= fetch)
            {
                (wait.cause, wait.on) = (Cause::IssueWidth, previous);
            }
            fetch = fetch.max(in_turn);
        }
        let mut hold = |fetch: &mut u64, until: u64, cause: Cause, on: u64| {
            if TRACE && until > *fetch {
                timing.fetch_wait = Some(Wait { cause, on });
            }
            *fetch = until.max(*fetch);
        };
        hold(
            &mut fetch,
            self.look_back(cursor, self.fetch_width).after_fetch,
            Cause::FetchWidth,
            previous,
        );
        // An entry that a commit frees can be filled in the same cycle, one after the fetch.
        let window_has_room = self
            .look_back(cursor, self.window)
            .after_commit
            .saturating_sub(2);
        hold(
            &mut fetch,
            window_has_room,
            Cause::Window,
            cursor.sequence.wrapping_sub(self.window.distance),
        );
        if shape.accesses > 0
            && let Some(oldest) = self.queue.get(self.queue_oldest)
        {
            hold(
                &mut fetch,
                oldest.cycle.saturating_sub(1),
                Cause::LoadStoreQueue,
                oldest.sequence,
            );
        }
        let line = shape.address >> self.line_bits;
        if line != cursor.line {
            cursor.line = line;
            let core = Shared {
                reservations: &mut self.reservations,
                floor: fetch,
                counters: &mut self.counters,
            };
            let arrives = self.hierarchy.instruction(shape.address, fetch, core);
            hold(&mut fetch, arrives, Cause::InstructionMiss, previous);
        }
        (cursor.fetch, timing.fetch) = (fetch, fetch);
        if TRACE {
            timing.fetch_gap = fetch - std::mem::replace(&mut self.previous_fetch, fetch);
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
    fn commit_slot(&self, cursor: &Cursor, complete: u64) -> u64 {
        complete
            .max(cursor.commit)
            .max(self.look_back(cursor, self.commit_width).after_commit)
    }

    /// Sends fetch after a jump, or past a branch that was not taken.
    #[inline(always)]
    fn follow(&mut self, shape: &Shape, timing: &Timing, next: u64) {
        if let Some(control) = shape.control {
            self.branch(control, shape, timing, next);
        }
        if shape.barrier {
            self.cursor.fetch = timing.complete;
            self.redirect = Some(Wait {
                cause: Cause::Barrier,
                on: timing.sequence,
            });
        }
    }

    fn branch(&mut self, control: Control, shape: &Shape, timing: &Timing, next: u64) {
        let fall_through = shape.address + u64::from(shape.length);
        self.counters.branches += 1;
        if !self
            .predictor
            .predict(control, shape.address, fall_through, next)
        {
            self.counters.mispredictions += 1;
            self.cursor.fetch = timing.complete + self.penalty - Timing::FRONT_END;
            self.redirect = Some(Wait {
                cause: Cause::Misprediction,
                on: timing.sequence,
            });
        } else if next != fall_through {
            let (cycle, taken) = self.taken_in_cycle;
            let taken = if cycle == timing.fetch {
                taken.saturating_add(1)
            } else {
                1
            };
            self.taken_in_cycle = (timing.fetch, taken);
            if taken == self.fetch_blocks {
                self.cursor.fetch = timing.fetch + 1;
            }
        }
    }
}
