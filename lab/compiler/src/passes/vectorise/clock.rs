//! About when a vector unit that works in order starts each step.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::code::{Format, Step, Variable};
use super::unit::Unit;

/// More copies of a unit than this count as this many.
const MOST_COPIES: u32 = 8;
/// What a `vsetvli` between two steps costs.
const SWITCH_CYCLES: u32 = 3;

pub(super) struct Clock<'a> {
    unit: Unit<'a>,
    /// The first cycle in which another step can start.
    next: u32,
    format: Option<Format>,
    /// For each pool, when each of its copies comes free.
    pools: Vec<Vec<u32>>,
    ready: FxHashMap<Variable, u32>,
    occupancies: RefCell<FxHashMap<(usize, Format), u32>>,
}

impl<'a> Clock<'a> {
    pub(super) fn new(unit: Unit<'a>) -> Self {
        let copies = |slots: Option<u32>| {
            vec![0; slots.unwrap_or(MOST_COPIES).clamp(1, MOST_COPIES) as usize]
        };
        Clock {
            unit,
            next: 0,
            format: None,
            pools: unit
                .target
                .pools()
                .iter()
                .map(|pool| copies(pool.slots.finite()))
                .collect(),
            ready: FxHashMap::default(),
            occupancies: RefCell::default(),
        }
    }

    fn occupancy(&self, step: &Step) -> u32 {
        let mut known = self.occupancies.borrow_mut();
        *known
            .entry((step.instruction, step.format))
            .or_insert_with(|| self.unit.occupancy(step))
    }

    fn pool(&self, step: &Step) -> usize {
        self.unit.target.costs()[step.instruction].execute.pool
    }

    /// The cycles from its start to that of a step that needs its result.
    pub(super) fn delay(&self, step: &Step) -> u32 {
        let waits = !self.unit.machine.chaining || step.reach.is_some();
        self.unit.target.latency(step.instruction)
            + if waits { self.occupancy(step) - 1 } else { 0 }
    }

    pub(super) fn start(&self, step: &Step) -> u32 {
        let operands = step.reads().filter_map(|each| self.ready.get(&each));
        let free = self.pools[self.pool(step)].iter().min();
        let switch = if self.format.is_some_and(|format| format != step.format) {
            SWITCH_CYCLES
        } else {
            0
        };
        operands.chain(free).copied().fold(self.next, u32::max) + switch
    }

    pub(super) fn issue(&mut self, step: &Step) {
        let (start, pool) = (self.start(step), self.pool(step));
        let (end, ready) = (start + self.occupancy(step), start + self.delay(step));
        if let Some(copy) = self.pools[pool].iter_mut().min() {
            *copy = end;
        }
        self.ready.extend(step.writes().map(|each| (each, ready)));
        (self.next, self.format) = (start + 1, Some(step.format));
    }

    /// When every unit is free.
    pub(super) fn end(&self) -> u32 {
        self.pools
            .iter()
            .flatten()
            .copied()
            .fold(self.next, u32::max)
    }
}
