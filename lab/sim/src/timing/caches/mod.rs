//! The memory hierarchy: TLBs, two cache levels, next-line prefetch and the bus to main memory.
//!
//! Contents change in program order. Each line remembers the cycle of its arrival, so an access
//! that finds a line still on its way waits for the rest of the miss.

mod array;
mod bus;
mod coherence;
mod hits;
mod side;

use std::ops::Range;

use cyclesmith_target::machine::MemorySystem;

use self::array::{Array, EMPTY, Line};
use self::bus::Bus;
use self::coherence::{GREATEST_SKEW, Neighbours};
use self::side::Side;
use crate::counters::Counters;
use crate::record::{Access, AccessKind};

/// What an access needs from the core.
pub(super) struct Shared<'a> {
    /// The cycle before which it will ask for nothing more.
    pub(super) floor: u64,
    pub(super) counters: &'a mut Counters,
}

pub(crate) struct Hierarchy {
    l1i: Side,
    l1d: Side,
    l2: Array,
    next_line_prefetch: bool,
    write_through: bool,
    eviction_penalty: u64,
    refetch_penalty: u64,
    l2_latency: u64,
    dram_latency: u64,
    bus: Bus,
    /// Its number among the cores.
    core: usize,
    /// Present while it runs, if there are other cores.
    neighbours: Option<Box<Neighbours>>,
    /// What turns its own cycles into those of the second level and the shared bus.
    lag: u64,
    transfer_penalty: u64,
}

impl Hierarchy {
    pub(super) fn new(config: &MemorySystem) -> Self {
        let has_l2 = config.l2.lines.finite() != Some(0);
        Hierarchy {
            l1i: Side::new(&config.l1i, &config.itlb),
            l1d: Side::new(&config.l1d, &config.dtlb),
            l2: Array::new(&config.l2),
            next_line_prefetch: config.next_line_prefetch,
            write_through: config.write_through,
            eviction_penalty: config.eviction_penalty.into(),
            refetch_penalty: config.refetch_penalty.into(),
            l2_latency: if has_l2 { config.l2_latency.into() } else { 0 },
            dram_latency: config.dram_latency.into(),
            bus: Bus::new(config.bus_cycles),
            core: 0,
            neighbours: None,
            lag: 0,
            transfer_penalty: config.transfer_penalty.into(),
        }
    }

    /// Fetches need only be checked when they move to another block of this many address bits.
    pub(super) fn fetch_line_bits(&self) -> u32 {
        let Side { cache, pages, .. } = &self.l1i;
        match cache.never_misses && pages.never_misses {
            true => 63,
            false => cache.line_bits.min(pages.line_bits),
        }
    }

    pub(super) fn preload(&mut self, range: Range<u64>, code: bool) {
        let side = if code { &mut self.l1i } else { &mut self.l1d };
        side.unlearn();
        for array in [&mut side.cache, &mut side.pages, &mut self.l2] {
            array.preload(range.clone());
        }
    }

    /// Whether a fetch is known to hit at once. If not, it is still to be made.
    #[inline(always)]
    pub(super) fn fetch_hits(&mut self, address: u64, now: u64) -> bool {
        self.l1i.hits(address, now, false)
    }

    /// The same for a load or a store within eight aligned bytes.
    #[inline(always)]
    pub(super) fn word_hits(&mut self, address: u64, write: bool, now: u64) -> bool {
        !(write && self.write_through) && self.l1d.hits(address, now, write)
    }

    /// The cycle from which the instruction at `address` is in the first-level cache.
    #[inline(always)]
    pub(super) fn instruction(&mut self, address: u64, now: u64, core: Shared) -> u64 {
        match self.fetch_hits(address, now) {
            true => now,
            false => self.instruction_line(address, now, core),
        }
    }

    #[inline(never)]
    fn instruction_line(&mut self, address: u64, now: u64, mut core: Shared) -> u64 {
        let now = self
            .l1i
            .translate(address, now, &mut core.counters.itlb_misses);
        if self.l1i.cache.never_misses || self.l1i.cache.touch(address).is_some() {
            self.l1i.learn(address);
            return now;
        }
        core.counters.l1i_misses += 1;
        self.l1i.fill(address, EMPTY);
        self.second_level(address, now, &mut core) + self.refetch_penalty
    }

    /// The cycle from which the data at `address` is in the first-level cache.
    #[inline(always)]
    pub(super) fn data(&mut self, access: &Access, now: u64, mut core: Shared) -> u64 {
        let Access {
            address,
            length,
            kind,
        } = *access;
        let write = kind == AccessKind::Store;
        if access.is_within_word() && self.word_hits(address, write, now) {
            return now;
        }
        let arrives = self.data_line(address, write, now, &mut core);
        let last = address + u64::from(length) - 1;
        if (address ^ last) >> self.l1d.cache.line_bits != 0 {
            return arrives.max(self.data_line(last, write, now, &mut core));
        }
        arrives
    }

    #[inline(never)]
    fn data_line(&mut self, address: u64, write: bool, now: u64, core: &mut Shared) -> u64 {
        let now = self
            .l1d
            .translate(address, now, &mut core.counters.dtlb_misses);
        if self.l1d.cache.never_misses {
            self.l1d.learn(address);
            return now;
        }
        if write && self.write_through {
            self.l1d.cache.touch(address);
            if self.neighbours.is_some() {
                self.snoop(address, true, now, core);
            }
            self.write_back(address, now, core);
            return now;
        }
        let Some(line) = self.l1d.cache.touch(address) else {
            core.counters.l1d_misses += 1;
            let arrives = self.fill_data(
                address,
                Line {
                    dirty: write,
                    ..EMPTY
                },
                now,
                core,
            );
            self.prefetch_after(address, now, core);
            return arrives;
        };
        let was_clean = write && !std::mem::replace(&mut line.dirty, true);
        let arrives = line.arrives.max(now);
        if std::mem::take(&mut line.prefetched) {
            self.prefetch_after(address, now, core);
        }
        if was_clean && self.neighbours.is_some() {
            return self.claim(address, arrives, core);
        }
        self.l1d.learn(address);
        arrives
    }

    #[cold]
    fn prefetch_after(&mut self, address: u64, now: u64, core: &mut Shared) {
        let next = address + (1 << self.l1d.cache.line_bits);
        if self.next_line_prefetch && self.l1d.cache.find(next).is_none() {
            self.fill_data(
                next,
                Line {
                    prefetched: true,
                    ..EMPTY
                },
                now,
                core,
            );
        }
    }

    #[cold]
    fn fill_data(&mut self, address: u64, line: Line, now: u64, core: &mut Shared) -> u64 {
        let fetched = self.second_level(address, now, core);
        let arrives = fetched + self.snoop(address, line.dirty, fetched, core);
        let Some(victim) = self.l1d.fill(address, Line { arrives, ..line }) else {
            return arrives;
        };
        self.write_back(victim, arrives, core);
        if let Some(line) = self.l1d.alter(address) {
            line.arrives += self.eviction_penalty;
        }
        arrives + self.eviction_penalty
    }

    #[cold]
    fn second_level(&mut self, address: u64, now: u64, core: &mut Shared) -> u64 {
        let looked_up = now + self.l2_latency;
        if self.l2.never_misses {
            return looked_up;
        }
        if let Some(line) = self.l2.touch(address) {
            return line.arrives.saturating_sub(self.lag).max(looked_up);
        }
        core.counters.l2_misses += 1;
        let arrives = self.use_bus(looked_up, core) + self.dram_latency;
        let line = Line {
            arrives: arrives + self.lag,
            ..EMPTY
        };
        if self.l2.fill(address, line).dirty {
            self.use_bus(arrives, core);
        }
        arrives
    }

    fn write_back(&mut self, address: u64, now: u64, core: &mut Shared) {
        if let Some(line) = self.l2.touch(address) {
            line.dirty = true;
        } else if !self.l2.never_misses {
            self.use_bus(now, core);
        }
    }

    fn use_bus(&mut self, now: u64, core: &mut Shared) -> u64 {
        let skew = self.neighbours.as_ref().map_or(0, |_| GREATEST_SKEW);
        let (now, floor) = (now + self.lag, (core.floor + self.lag).saturating_sub(skew));
        self.bus.take(now, floor) - self.lag
    }
}
