//! The sets of a cache or a TLB.

use std::ops::Range;

use cyclesmith_target::machine::{Geometry, Replacement};

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) number: u64,
    pub(super) arrives: u64,
    /// The array's count of uses when it was last used.
    pub(super) used: u64,
    pub(super) dirty: bool,
    /// Prefetched and not used since, so its first use prefetches the next.
    pub(super) prefetched: bool,
}

pub(super) const EMPTY: Line = Line {
    number: u64::MAX,
    arrives: 0,
    used: 0,
    dirty: false,
    prefetched: false,
};

const HINTS: usize = 1024;

/// Sets of lines.
pub(super) struct Array {
    pub(super) lines: Vec<Line>,
    /// By a line's number, where it was last found, which spares most look-ups the search.
    hints: Box<[u32; HINTS]>,
    uses: u64,
    ways: usize,
    set_mask: u64,
    pub(super) line_bits: u32,
    pub(super) never_misses: bool,
    replacement: Replacement,
    random: fastrand::Rng,
}

impl Array {
    pub(super) fn new(geometry: &Geometry) -> Self {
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

    #[inline(never)]
    fn search(&mut self, number: u64) -> Option<usize> {
        let place = self
            .set(number)
            .find(|&place| self.lines[place].number == number)?;
        self.hints[number as usize % HINTS] = place as u32;
        Some(place)
    }

    #[inline(always)]
    pub(super) fn find(&mut self, address: u64) -> Option<usize> {
        let number = address >> self.line_bits;
        let hint = self.hints[number as usize % HINTS] as usize;
        match self.lines.get(hint) {
            Some(line) if line.number == number => Some(hint),
            _ => self.search(number),
        }
    }

    #[inline(always)]
    pub(super) fn touch(&mut self, address: u64) -> Option<&mut Line> {
        let place = self.find(address)?;
        let line = self.lines.get_mut(place)?;
        self.uses += 1;
        line.used = self.uses;
        Some(line)
    }

    /// Uses the lines in these places, in order. A place that the array doesn't have is passed over.
    #[inline(always)]
    pub(super) fn stamp<const N: usize>(&mut self, places: [u32; N]) {
        let lines = &mut self.lines[..];
        for (used, place) in (self.uses + 1..).zip(places) {
            if let Some(line) = lines.get_mut(place as usize) {
                line.used = used;
            }
        }
        self.uses += N as u64;
    }

    /// Adds the line of `address`, and returns the line that had to go.
    pub(super) fn fill(&mut self, address: u64, line: Line) -> Line {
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
        match place {
            Some(place) => std::mem::replace(&mut self.lines[place], line),
            None => line,
        }
    }

    pub(super) fn preload(&mut self, range: Range<u64>) {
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
