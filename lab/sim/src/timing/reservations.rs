//! Which issue slots, units, ports and buses are taken in each cycle.
//!
//! A cycle is one integer with a lane of bits for every limited resource. A lane starts so close
//! to its top that asking for more than the resource has carries into the lane's guard bit, so one
//! addition and one mask test every resource that an instruction needs.

use std::collections::HashMap;
use std::ops::Range;

use super::keeper::{Keeper, MOST_WORDS};

/// Amounts of several resources, lane by lane. Zero needs nothing.
pub(super) type Need = u64;

/// No instruction is placed further than this behind the latest one. Only an unlimited window
/// gets so far ahead.
pub(super) const MAX_HORIZON: usize = 1 << 22;

const FIRST_LENGTH: usize = 1024;

/// Long searches remember their result at every multiple of this many cycles.
const SKIP_STRIDE: u64 = 64;

/// Bounds the memory that remembered searches take.
const MOST_SKIPS: usize = 1 << 20;

/// Lays resources out in lanes.
#[derive(Default)]
pub(super) struct Lanes {
    used_bits: u32,
    idle: u64,
    guards: u64,
}

impl Lanes {
    /// Adds a resource and returns the need for one of it, or `None` if the lanes are used up.
    pub(super) fn add(&mut self, capacity: Option<u32>) -> Option<Need> {
        let Some(capacity) = capacity else {
            return Some(0);
        };
        let bits = u32::BITS - capacity.leading_zeros();
        let shift = self.used_bits;
        self.used_bits += bits + 1;
        if self.used_bits > u64::BITS {
            return None;
        }
        self.idle |= ((1 << bits) - 1 - u64::from(capacity)) << shift;
        self.guards |= 1 << bits << shift;
        Some(1 << shift)
    }
}

pub(super) struct Reservations {
    /// A ring that holds the cycles from `first` on.
    cycles: Vec<u64>,
    first: u64,
    /// No [`hold`](Self::hold) reaches this cycle.
    held_until: u64,
    idle: u64,
    guards: u64,
    /// For a need and a cycle, a later cycle before which that need never fits.
    skips: HashMap<(Need, u64), u64>,
    /// The same for the gaps that proved too short for a [`hold`](Self::hold).
    short_gaps: HashMap<(Need, Need, u32, u64), u64>,
}

/// The common case of [`Reservations::take`], borrowed so that a loop can keep it in registers.
pub(super) struct Ring<'a> {
    cycles: &'a mut [u64],
    first: u64,
    guards: u64,
}

impl Ring<'_> {
    /// Whether `need` could still be taken in a cycle that the ring holds.
    #[inline(always)]
    pub(super) fn has_room(&self, need: Need, cycle: u64) -> bool {
        (self.cycles[cycle as usize & (self.cycles.len() - 1)] + need) & self.guards == 0
    }

    /// Undoes a [`take`](Self::take).
    pub(super) fn give_back(&mut self, need: Need, cycle: u64) {
        self.cycles[cycle as usize & (self.cycles.len() - 1)] -= need;
    }

    /// `None`, with nothing taken, if the answer is far off or outside the ring.
    #[inline(always)]
    pub(super) fn take(&mut self, need: Need, earliest: u64) -> Option<u64> {
        let length = self.cycles.len();
        if earliest.wrapping_sub(self.first) >= length as u64 - SKIP_STRIDE {
            return (need == 0).then_some(earliest);
        }
        let mut cycle = earliest;
        while !self.has_room(need, cycle) {
            cycle += 1;
            if cycle - earliest == SKIP_STRIDE {
                return None;
            }
        }
        self.cycles[cycle as usize & (length - 1)] += need;
        Some(cycle)
    }
}

impl Reservations {
    pub(super) fn new(lanes: &Lanes) -> Self {
        Reservations {
            cycles: vec![lanes.idle; FIRST_LENGTH],
            first: 0,
            held_until: 0,
            idle: lanes.idle,
            guards: lanes.guards,
            skips: HashMap::new(),
            short_gaps: HashMap::new(),
        }
    }

    /// Takes `need` in the first cycle from `earliest` on that has room, and returns that cycle.
    /// Nothing will be asked for before `floor` again.
    #[inline(always)]
    pub(super) fn take(&mut self, need: Need, earliest: u64, floor: u64) -> u64 {
        self.ring()
            .take(need, earliest)
            .unwrap_or_else(|| self.take_far(need, earliest, floor))
    }

    #[inline(always)]
    pub(super) fn ring(&mut self) -> Ring<'_> {
        // Saying so lets the compiler drop every later check of an index.
        assert!(!self.cycles.is_empty());
        Ring {
            cycles: &mut self.cycles,
            first: self.first,
            guards: self.guards,
        }
    }

    #[cold]
    fn take_far(&mut self, need: Need, earliest: u64, floor: u64) -> u64 {
        if need == 0 {
            return earliest;
        }
        let cycle = self.search(need, earliest, floor);
        *self.cell(cycle, floor) += need;
        cycle
    }

    /// Like [`take`](Self::take), for `once` in one cycle and `held` in `cycles` cycles from it.
    pub(super) fn hold(
        &mut self,
        once: Need,
        held: Need,
        cycles: u32,
        earliest: u64,
        floor: u64,
    ) -> u64 {
        if held == 0 {
            return self.take(once, earliest, floor);
        }
        let mut start = earliest;
        let mut passed = Vec::new();
        loop {
            start = self.search(once + held, start, floor);
            let span = start..start + u64::from(cycles);
            match span.clone().find(|&cycle| !self.fits(held, cycle, floor)) {
                Some(busy) => {
                    let gap = (once, held, cycles, start);
                    passed.push(gap);
                    start = self.short_gaps.get(&gap).copied().unwrap_or(busy + 1);
                }
                // Looking ahead may have pushed the start over the horizon.
                None if start < self.first => {}
                None => {
                    *self.cell(start, floor) += once;
                    self.held_until = self.held_until.max(span.end);
                    span.for_each(|cycle| *self.cell(cycle, floor) += held);
                    if self.short_gaps.len() > MOST_SKIPS {
                        self.short_gaps.clear();
                    }
                    self.short_gaps
                        .extend(passed.into_iter().map(|gap| (gap, start)));
                    return start;
                }
            }
        }
    }

    /// Nothing will be asked for before `cycles`, and nothing has started after them.
    pub(super) fn keep<K: Keeper>(&mut self, keeper: &mut K, cycles: Range<u64>) {
        let (start, idle) = (cycles.start, self.idle);
        let mut end = (cycles.end.max(self.held_until)).min(self.first + self.cycles.len() as u64);
        let mut mask = self.cycles.len() - 1;
        // Too many to save, which the saver finds out from the words that follow.
        let is_vast = end > start + MOST_WORDS as u64;
        while !K::LOADS && !is_vast && end > start && self.cycles[(end - 1) as usize & mask] == idle
        {
            end -= 1;
        }
        let length = keeper.number(end.saturating_sub(start).min(MOST_WORDS as u64));
        if K::LOADS {
            mask = (2 * (length + SKIP_STRIDE) as usize)
                .next_power_of_two()
                .max(FIRST_LENGTH)
                - 1;
            self.cycles.clear();
            self.cycles.resize(mask + 1, idle);
            (self.first, self.held_until) = (start, start + length);
        }
        let bits = (u64::BITS - self.guards.leading_zeros()).max(1);
        for cycle in start..start + length {
            let cell = &mut self.cycles[cycle as usize & mask];
            *cell = keeper.bits(*cell, bits);
        }
    }

    fn fits(&mut self, need: Need, cycle: u64, floor: u64) -> bool {
        (*self.cell(cycle, floor) + need) & self.guards == 0
    }

    #[cold]
    fn search(&mut self, need: Need, earliest: u64, floor: u64) -> u64 {
        let mut cycle = earliest.max(self.first);
        let mut passed = Vec::new();
        while !self.fits(need, cycle, floor) {
            let mut next = cycle + 1;
            if cycle.is_multiple_of(SKIP_STRIDE) {
                passed.push(cycle);
                next = self.skips.get(&(need, cycle)).copied().unwrap_or(next);
            }
            cycle = next;
        }
        if self.skips.len() > MOST_SKIPS {
            self.skips.clear();
        }
        if cycle - earliest > SKIP_STRIDE {
            self.skips
                .extend(passed.into_iter().map(|from| ((need, from), cycle)));
        }
        cycle
    }

    fn cell(&mut self, cycle: u64, floor: u64) -> &mut u64 {
        if cycle - self.first >= self.cycles.len() as u64 - SKIP_STRIDE {
            self.make_room(cycle, floor);
        }
        let mask = self.cycles.len() - 1;
        &mut self.cycles[cycle as usize & mask]
    }

    /// Recycles the cycles before `floor`, and grows the ring until `cycle` is in its first half.
    fn make_room(&mut self, cycle: u64, floor: u64) {
        let first = floor
            .max(cycle.saturating_sub(MAX_HORIZON as u64))
            .max(self.first);
        let old_length = self.cycles.len();
        for stale in (self.first..first).take(old_length) {
            self.cycles[stale as usize & (old_length - 1)] = self.idle;
        }
        self.first = first;
        let length = (2 * (cycle - first + SKIP_STRIDE) as usize).next_power_of_two();
        if length > old_length {
            let mut grown = vec![self.idle; length];
            for kept in (first as usize..).take(old_length) {
                grown[kept & (length - 1)] = self.cycles[kept & (old_length - 1)];
            }
            self.cycles = grown;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The packed ring, with its recycling, growth and skips, against plain counters.
    #[test]
    fn agrees_with_a_counter_for_every_cycle() {
        let capacities = [4, 3, 1];
        for floor_step in [0, 1] {
            let mut random = fastrand::Rng::with_seed(floor_step);
            let mut lanes = Lanes::default();
            let ones = capacities.map(|capacity| lanes.add(Some(capacity)).unwrap());
            let mut table = Reservations::new(&lanes);
            let mut used = vec![[0; 3]; 50_000];
            for step in 0..6000 {
                let floor = step * floor_step / 2;
                let reach = if random.u8(..) == 0 { 3000 } else { 20 };
                let earliest = floor + random.u64(..reach);
                let (unit, cycles) = (random.usize(1..3), random.usize(1..4));
                let expected = (earliest as usize..)
                    .find(|&start| {
                        used[start][0] < capacities[0]
                            && used[start..start + cycles]
                                .iter()
                                .all(|c| c[unit] < capacities[unit])
                    })
                    .unwrap();
                used[expected][0] += 1;
                used[expected..expected + cycles]
                    .iter_mut()
                    .for_each(|c| c[unit] += 1);
                let got = match cycles {
                    1 => table.take(ones[0] + ones[unit], earliest, floor),
                    _ => table.hold(ones[0], ones[unit], cycles as u32, earliest, floor),
                };
                assert_eq!(got, expected as u64, "step {step}");
            }
        }
    }
}
