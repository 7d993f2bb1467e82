//! A stretch of a run, instruction by instruction.

use std::ops::Range;

use cyclesmith_sim::{Link, Timing, critical_path};

/// A trace, and so the critical path, covers at most this many instructions.
pub const MAX_TRACE: usize = 1_000_000;

/// One executed instruction.
#[derive(Clone, Copy, Debug)]
pub struct Traced {
    /// An index into [`Sites::all`](super::Sites::all).
    pub site: usize,
    pub timing: Timing,
    pub critical: bool,
}

/// An instruction's place in a run. There is one call, unless one function of a program is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub call: usize,
    /// From the start of that call.
    pub instruction: usize,
}

/// A trace has to be unbroken, so it comes from a single call.
pub(super) struct Recorder {
    /// The last, if none is named.
    call: Option<usize>,
    instructions: Range<usize>,
    pub(super) next: Position,
    has_left: bool,
    sites: Vec<usize>,
    timings: Vec<Timing>,
}

impl Recorder {
    pub(super) fn new(call: Option<usize>, instructions: Range<usize>) -> Self {
        Self {
            call,
            instructions,
            next: Position::default(),
            has_left: false,
            sites: Vec::new(),
            timings: Vec::new(),
        }
    }

    /// Returns the instruction's position, whether or not it is kept.
    pub(super) fn record(&mut self, site: usize, timing: &Timing) -> Position {
        if std::mem::take(&mut self.has_left) {
            self.next = Position {
                call: self.next.call + 1,
                instruction: 0,
            };
            if self.call.is_none() {
                self.sites.clear();
                self.timings.clear();
            }
        }
        let position = self.next;
        self.next.instruction += 1;
        if self.call.is_none_or(|call| call == position.call)
            && self.instructions.contains(&position.instruction)
        {
            self.sites.push(site);
            self.timings.push(*timing);
        }
        position
    }

    /// For each instruction outside the function that is measured.
    pub(super) fn leave(&mut self) {
        self.has_left = self.next.instruction > 0;
    }

    /// The trace, and the critical path through it.
    pub(super) fn finish(self) -> (Vec<Traced>, Vec<Link>) {
        let links = critical_path(&self.timings);
        let traced = |(site, timing)| Traced {
            site,
            timing,
            critical: false,
        };
        let mut trace = Vec::from_iter(self.sites.into_iter().zip(self.timings).map(traced));
        for link in &links {
            trace[link.index].critical = true;
        }
        (trace, links)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_is_of_the_call_that_is_named_or_else_the_last() {
        for (call, expected) in [(Some(0), [1, 2]), (Some(1), [11, 12]), (None, [21, 22])] {
            let mut recorder = Recorder::new(call, 1..3);
            for first in [0, 10, 20] {
                recorder.leave();
                for site in first..first + 4 {
                    recorder.record(site, &Timing::default());
                }
                recorder.leave();
            }
            assert_eq!(recorder.sites, expected);
        }
    }
}
