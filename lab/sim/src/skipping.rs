//! Runs the start of a program without timing it.

use crate::execute::LONGEST_BLOCK;
use crate::fault::Fault;
use crate::hart::{Hart, Pause};
use crate::observer::Observer;
use crate::simulator::Simulator;

/// Where timing starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// After this many, on all cores together.
    Instructions(u64),
    /// When a thread first comes to one of these addresses, each of which begins a symbol.
    Until(Vec<u64>),
}

/// What went before timing started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    pub instructions: u64,
    /// Those of the program's clock, which took one for each instruction.
    pub(crate) cycles: u64,
}

/// A skip that is under way.
pub(crate) struct Skipping {
    instructions: u64,
    /// Those of the function that is to be measured afterwards.
    entries: Vec<u64>,
}

impl Simulator<'_> {
    /// For a simulator that has run nothing yet.
    pub(crate) fn skip(&mut self, skip: Skip) {
        let (instructions, until) = match skip {
            Skip::Instructions(count) => (count, Vec::new()),
            Skip::Until(addresses) => (u64::MAX, addresses),
        };
        let mut entries = Vec::new();
        for hart in self.harts_mut() {
            entries = hart.stop_timing(until.clone());
        }
        self.skipping = Some(Skipping {
            instructions,
            entries,
        });
    }

    /// Takes as much of a turn as is not timed. `None` if the rest of `budget` is still to be run.
    pub(crate) fn skip_in_turn(
        &mut self,
        budget: &mut u64,
        observer: &mut dyn Observer,
    ) -> Result<Option<Pause>, Fault> {
        while let Some(skipping) = &self.skipping {
            let before = self.instructions();
            let left = skipping.instructions.saturating_sub(before);
            if left == 0 || self.hart().has_arrived() {
                self.start_timing();
                break;
            }
            // The last stretch goes a bundle at a time, so that it ends exactly.
            let before_last = left.saturating_sub(LONGEST_BLOCK.into());
            self.hart_mut().takes_small_steps = before_last == 0;
            let part = if before_last > 0 { before_last } else { left };
            let pause = self.run_hart(None, part.min(*budget), observer)?;
            *budget = budget.saturating_sub(self.instructions() - before);
            if pause != Pause::Budget || *budget == 0 {
                return Ok(Some(pause));
            }
        }
        Ok(None)
    }

    fn start_timing(&mut self) {
        let entries = self.skipping.take().map(|skipping| skipping.entries);
        let cycles = self.hart().clock().cycles;
        for hart in self.harts_mut() {
            hart.start_timing(entries.clone().unwrap_or_default(), cycles);
        }
        self.skipped = Some(Skipped {
            instructions: self.instructions(),
            cycles,
        });
    }

    /// `None` unless a skip has come to its end.
    pub fn skipped(&self) -> Option<Skipped> {
        self.skipped
    }

    /// All that its harts have run, timed or not.
    pub fn instructions(&self) -> u64 {
        self.harts().iter().map(Hart::instructions).sum()
    }
}
