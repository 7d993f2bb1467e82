//! The memory hierarchy: TLBs, two cache levels, next-line prefetch and the bus to main memory.
//!
//! Contents change in program order. Each line remembers the cycle of its arrival, so an access
//! that finds a line still on its way waits for the rest of the miss.

mod coherence;

use std::ops::Range;

use cyclesmith_target::machine::{Geometry, MemorySystem, Replacement};

use self::coherence::{GREATEST_SKEW, Neighbours};
use super::reservations::{Lanes, Need, Reservations};
use crate::counters::Counters;

#[derive(Clone, Copy)]
struct Line {
    number: u64,
    arrives: u64,
    /// The array's count of uses when it was last used.
    used: u64,
    dirty: bool,
    /// Prefetched and not used since, so its first use prefetches the next.
    prefetched: bool,
}

const EMPTY: Line = Line {
    number: u64::MAX,
    arrives: 0,
    used: 0,
    dirty: false,
    prefetched: false,
};

const HINTS: usize = 1024;

/// Sets of lines.
struct Array {
    lines: Vec<Line>,
    /// By a line's number, where it was last found, which spares most look-ups the search.
    hints: Box<[u32; HINTS]>,
    uses: u64,
    ways: usize,
    set_mask: u64,
    line_bits: u32,
    never_misses: bool,
    replacement: Replacement,
    random: fastrand::Rng,
}

impl Array {
    fn new(geometry: &Geometry) -> Self {
        let lines = geometry.lines.finite().unwrap_or(0);
        let ways = geometry.ways.min(lines);
        Array {
            lines: vec![EMPTY; lines as usize],
            hints: Box::new([0; HINTS]),
            uses: 0,
            ways: ways as usize,
            set_mask: u64::from(lines.checked_div(ways).unwrap_or(1) - 1),
            line_bits: geometry.line_bytes.ilog2(),
            never_misses: geometry.lines.finite().is_none(),
            replacement: geometry.replacement,
            random: fastrand::Rng::with_seed(1),
        }
    }

    fn set(&self, number: u64) -> Range<usize> {
        let start = (number & self.set_mask) as usize * self.ways;
        start..start + self.ways
    }

    #[cold]
    fn search(&mut self, number: u64) -> Option<usize> {
        let place = self
            .set(number)
            .find(|&place| self.lines[place].number == number)?;
        self.hints[number as usize % HINTS] = place as u32;
        Some(place)
    }

    #[inline(always)]
    fn find(&mut self, address: u64) -> Option<usize> {
        let number = address >> self.line_bits;
        let hint = self.hints[number as usize % HINTS] as usize;
        match self.lines.get(hint) {
            Some(line) if line.number == number => Some(hint),
            _ => self.search(number),
        }
    }

    #[inline(always)]
    fn touch(&mut self, address: u64) -> Option<&mut Line> {
        let place = self.find(address)?;
        let line = self.lines.get_mut(place)?;
        self.uses += 1;
        line.used = self.uses;
        Some(line)
    }

    /// Touches the line, and says whether it is there by `now` with nothing more to be done.
    #[inline(always)]
    fn hits(&mut self, address: u64, now: u64) -> bool {
        self.never_misses
            || self
                .touch(address)
                .is_some_and(|line| line.arrives <= now && !line.prefetched)
    }

    /// Adds the line of `address`, and returns the address of a dirty line that had to go.
    fn fill(&mut self, address: u64, line: Line) -> Option<u64> {
        let number = address >> self.line_bits;
        self.uses += 1;
        let line = Line {
            number,
            used: self.uses,
            ..line
        };
        let set = self.set(number);
        let oldest = set.clone().min_by_key(|&place| self.lines[place].used);
        let place = oldest.map(|oldest| match self.replacement {
            Replacement::LeastRecent => oldest,
            Replacement::RandomWhenFull if self.lines[oldest].used == 0 => oldest,
            _ => set.start + self.random.u32(..self.ways as u32) as usize,
        });
        let victim = match place {
            Some(place) => std::mem::replace(&mut self.lines[place], line),
            None => line,
        };
        victim.dirty.then_some(victim.number << self.line_bits)
    }

    fn preload(&mut self, range: Range<u64>) {
        let first = range.start >> self.line_bits << self.line_bits;
        let addresses = (first..range.end)
            .step_by(1 << self.line_bits)
            .take(self.lines.len());
        for address in addresses {
            if self.touch(address).is_none() {
                self.fill(address, EMPTY);
            }
        }
    }
}

struct Tlb {
    pages: Array,
    penalty: u64,
}

impl Tlb {
    #[inline(always)]
    fn translate(&mut self, address: u64, now: u64, misses: &mut u64) -> u64 {
        if self.pages.never_misses {
            return now;
        }
        if let Some(page) = self.pages.touch(address) {
            // A younger access that runs first would have started the walk itself.
            return page.arrives.clamp(now, now + self.penalty);
        }
        *misses += 1;
        self.pages.fill(
            address,
            Line {
                arrives: now + self.penalty,
                ..EMPTY
            },
        );
        now + self.penalty
    }
}

/// What an access needs from the core.
pub(super) struct Shared<'a> {
    /// The cycle before which it will ask for nothing more.
    pub(super) floor: u64,
    pub(super) counters: &'a mut Counters,
}

pub(crate) struct Hierarchy {
    itlb: Tlb,
    dtlb: Tlb,
    l1i: Array,
    l1d: Array,
    l2: Array,
    next_line_prefetch: bool,
    write_through: bool,
    eviction_penalty: u64,
    refetch_penalty: u64,
    l2_latency: u64,
    dram_latency: u64,
    bus: Reservations,
    bus_slot: Need,
    bus_cycles: u32,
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
        let mut lanes = Lanes::default();
        let tlb = |tlb: &cyclesmith_target::machine::Tlb| Tlb {
            pages: Array::new(&tlb.geometry),
            penalty: tlb.penalty.into(),
        };
        let has_l2 = config.l2.lines.finite() != Some(0);
        Hierarchy {
            itlb: tlb(&config.itlb),
            dtlb: tlb(&config.dtlb),
            l1i: Array::new(&config.l1i),
            l1d: Array::new(&config.l1d),
            l2: Array::new(&config.l2),
            next_line_prefetch: config.next_line_prefetch,
            write_through: config.write_through,
            eviction_penalty: config.eviction_penalty.into(),
            refetch_penalty: config.refetch_penalty.into(),
            l2_latency: if has_l2 { config.l2_latency.into() } else { 0 },
            dram_latency: config.dram_latency.into(),
            bus_slot: lanes.add((config.bus_cycles > 0).then_some(1)).unwrap_or(0),
            bus: Reservations::new(&lanes),
            bus_cycles: config.bus_cycles,
            core: 0,
            neighbours: None,
            lag: 0,
            transfer_penalty: config.transfer_penalty.into(),
        }
    }

    /// Fetches need only be checked when they move to another block of this many address bits.
    pub(super) fn fetch_line_bits(&self) -> u32 {
        match (self.l1i.never_misses, self.itlb.pages.never_misses) {
            (true, true) => 63,
            _ => self.l1i.line_bits.min(self.itlb.pages.line_bits),
        }
    }

    pub(super) fn preload(&mut self, range: Range<u64>, code: bool) {
        let (first_level, tlb) = match code {
            true => (&mut self.l1i, &mut self.itlb),
            false => (&mut self.l1d, &mut self.dtlb),
        };
        for array in [first_level, &mut tlb.pages, &mut self.l2] {
            array.preload(range.clone());
        }
    }

    /// Whether a fetch hits at once. If not, it is still to be made.
    #[inline(always)]
    pub(super) fn fetch_hits(&mut self, address: u64, now: u64) -> bool {
        self.itlb.pages.hits(address, now) && self.l1i.hits(address, now)
    }

    /// The same for a load.
    #[inline(always)]
    pub(super) fn load_hits(&mut self, address: u64, length: u8, now: u64) -> bool {
        let straddles = (address ^ (address + u64::from(length) - 1)) >> self.l1d.line_bits != 0;
        !straddles && self.dtlb.pages.hits(address, now) && self.l1d.hits(address, now)
    }

    /// The cycle from which the instruction at `address` is in the first-level cache.
    #[inline(always)]
    pub(super) fn instruction(&mut self, address: u64, now: u64, mut core: Shared) -> u64 {
        let now = self
            .itlb
            .translate(address, now, &mut core.counters.itlb_misses);
        if self.l1i.never_misses || self.l1i.touch(address).is_some() {
            return now;
        }
        core.counters.l1i_misses += 1;
        self.l1i.fill(address, EMPTY);
        self.second_level(address, now, &mut core) + self.refetch_penalty
    }

    /// The cycle from which the data at `address` is in the first-level cache.
    #[inline(always)]
    pub(super) fn data(
        &mut self,
        address: u64,
        length: u8,
        write: bool,
        now: u64,
        mut core: Shared,
    ) -> u64 {
        let arrives = self.data_line(address, write, now, &mut core);
        let last = address + u64::from(length) - 1;
        if (address ^ last) >> self.l1d.line_bits != 0 {
            return arrives.max(self.straddled_line(last, write, now, &mut core));
        }
        arrives
    }

    #[cold]
    fn straddled_line(&mut self, address: u64, write: bool, now: u64, core: &mut Shared) -> u64 {
        self.data_line(address, write, now, core)
    }

    #[inline(always)]
    fn data_line(&mut self, address: u64, write: bool, now: u64, core: &mut Shared) -> u64 {
        let now = self
            .dtlb
            .translate(address, now, &mut core.counters.dtlb_misses);
        if self.l1d.never_misses {
            return now;
        }
        if write && self.write_through {
            self.l1d.touch(address);
            if self.neighbours.is_some() {
                self.snoop(address, true, now, core);
            }
            self.write_back(address, now, core);
            return now;
        }
        let Some(line) = self.l1d.touch(address) else {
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
        arrives
    }

    #[cold]
    fn prefetch_after(&mut self, address: u64, now: u64, core: &mut Shared) {
        let next = address + (1 << self.l1d.line_bits);
        if self.next_line_prefetch && self.l1d.find(next).is_none() {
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
        if let Some(place) = self.l1d.find(address) {
            self.l1d.lines[place].arrives += self.eviction_penalty;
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
        if self.l2.fill(address, line).is_some() {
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
        (self.bus).hold(0, self.bus_slot, self.bus_cycles, now, floor) - self.lag
    }
}
