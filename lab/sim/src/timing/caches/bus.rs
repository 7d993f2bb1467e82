//! The bus to main memory, which carries one line at a time.

use std::collections::VecDeque;
use std::ops::Range;

use crate::timing::reservations::MAX_HORIZON;

pub(super) struct Bus {
    /// Those of one transfer.
    cycles: u64,
    /// In order, with room for a transfer between any two.
    busy: VecDeque<Range<u64>>,
}

impl Bus {
    pub(super) fn new(cycles: u32) -> Self {
        Bus {
            cycles: cycles.into(),
            busy: VecDeque::new(),
        }
    }

    /// Takes the first free stretch from `earliest` on, and gives its start. Nothing will be asked
    /// for before `floor` again.
    pub(super) fn take(&mut self, earliest: u64, floor: u64) -> u64 {
        let (cycles, busy) = (self.cycles, &mut self.busy);
        if cycles == 0 {
            return earliest;
        }
        let horizon = (busy.back()).map_or(0, |last| last.end.saturating_sub(MAX_HORIZON as u64));
        while (busy.pop_front_if(|first| first.end <= floor.max(horizon))).is_some() {}
        let earliest = earliest.max(horizon);
        // The stretches before this place begin too soon to leave room before them.
        let place = busy.partition_point(|each| each.start < earliest + cycles);
        let before = place
            .checked_sub(1)
            .map(|before| (before, busy[before].end));
        let start = before.map_or(earliest, |(_, end)| end.max(earliest));
        let place = match before {
            Some((before, end)) if start < end + cycles => before,
            _ => {
                busy.insert(place, start..start);
                place
            }
        };
        busy[place].end = start + cycles;
        if let Some(next) = busy
            .get(place + 1)
            .filter(|next| next.start < start + 2 * cycles)
        {
            busy[place].end = next.end;
            busy.remove(place + 1);
        }
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_flag_for_every_cycle() {
        for (cycles, pace) in [(1, 2), (3, 4), (8, 20), (8, 0)] {
            let mut random = fastrand::Rng::with_seed(pace);
            let (mut bus, mut taken) = (Bus::new(cycles as u32), vec![false; 50_000]);
            for step in 0..2000 {
                let floor = step * pace;
                let earliest = floor + random.u64(..300);
                let is_free = |start: &usize| !taken[*start..][..cycles].contains(&true);
                let expected = (earliest as usize..).find(is_free).unwrap();
                taken[expected..][..cycles].fill(true);
                assert_eq!(bus.take(earliest, floor), expected as u64, "step {step}");
            }
        }
    }
}
