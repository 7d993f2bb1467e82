//! A first-level cache with its TLB.

use cyclesmith_target::machine::{Geometry, Tlb};

use super::array::{Array, EMPTY, Line};
use super::hits::Hits;

pub(super) struct Side {
    pub(super) cache: Array,
    pub(super) pages: Array,
    walk_penalty: u64,
    hits: Hits,
}

impl Side {
    pub(super) fn new(cache: &Geometry, tlb: &Tlb) -> Self {
        let cache = Array::new(cache);
        Side {
            hits: Hits::new(&cache),
            cache,
            pages: Array::new(&tlb.geometry),
            walk_penalty: tlb.penalty.into(),
        }
    }

    #[inline(always)]
    pub(super) fn hits(&mut self, address: u64, now: u64, write: bool) -> bool {
        (self.hits).take([&mut self.cache, &mut self.pages], address, now, write)
    }

    pub(super) fn learn(&mut self, address: u64) {
        (self.hits).learn([&mut self.cache, &mut self.pages], address);
    }

    /// Brings the order of use in both arrays up to date.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        self.hits.tell([&mut self.cache, &mut self.pages]);
    }

    /// Comes with a change to the arrays that `hits` does not hear of.
    pub(super) fn unlearn(&mut self) {
        self.settle();
        self.hits.forget_all();
    }

    /// Begins any access that [`hits`](Self::hits) has not taken.
    #[inline(always)]
    pub(super) fn translate(&mut self, address: u64, now: u64, misses: &mut u64) -> u64 {
        self.settle();
        if self.pages.never_misses {
            return now;
        }
        let arrives = now + self.walk_penalty;
        if let Some(page) = self.pages.touch(address) {
            // A younger access that runs first would have started the walk itself.
            return page.arrives.clamp(now, arrives);
        }
        *misses += 1;
        self.pages.fill(address, Line { arrives, ..EMPTY });
        self.hits.forget_all();
        arrives
    }

    /// Returns the address of a dirty line that had to go.
    pub(super) fn fill(&mut self, address: u64, line: Line) -> Option<u64> {
        let victim = self.cache.fill(address, line);
        self.hits.forget(victim.number);
        (victim.dirty).then_some(victim.number << self.cache.line_bits)
    }

    /// A line that is to change in more than its use.
    pub(super) fn alter(&mut self, address: u64) -> Option<&mut Line> {
        let place = self.cache.find(address)?;
        let line = &mut self.cache.lines[place];
        self.hits.forget(line.number);
        Some(line)
    }
}
