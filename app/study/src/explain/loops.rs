//! Finds the loop that takes the most cycles from the jumps of a run, so it needs no source.
//!
//! A pass ends with a jump back to an instruction that the same call of the same routine has run.
//! That leaves out calls, returns and tail calls, which may go backwards too.

use std::collections::BTreeMap;

use cyclesmith_sim::Retired;

use super::trace::Position;

/// No instruction is longer, so a jump that keeps an address this near its own is a call.
const LONGEST_INSTRUCTION: u128 = 8;

#[derive(Clone, Copy, Debug)]
pub struct HotLoop {
    /// Its first instruction and its last jump back, as indices into [`Sites::all`](super::Sites::all).
    pub head: usize,
    pub latch: usize,
    /// Of the run's cycles, with the routines that it calls but without the loops inside it.
    pub share: f64,
    /// One whose cycles are the median.
    pub pass: Pass,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub start: Position,
    pub instructions: usize,
    pub cycles: u64,
}

/// An instruction's latest execution.
#[derive(Clone, Copy)]
struct Visit {
    frame: u64,
    position: Position,
    /// The finder's two counts, before it.
    cycles: u64,
    claimed: u64,
    /// How many passes led straight up to it.
    passes_before: usize,
}

#[derive(Default)]
struct Loop {
    latch: usize,
    own_cycles: u64,
    count: usize,
    /// For each number of cycles, how many passes took it.
    passes: BTreeMap<u64, Alike>,
}

struct Alike {
    count: usize,
    example: Pass,
    /// Examples with a greater one are better.
    merit: [usize; 3],
}

/// A call of a routine.
struct Frame {
    number: u64,
    returns_to: u128,
}

#[derive(Default)]
pub(super) struct LoopFinder {
    visits: Vec<Option<Visit>>,
    /// By their heads.
    loops: BTreeMap<usize, Loop>,
    /// For each instruction, the head that it has jumped back to.
    heads: Vec<Option<usize>>,
    stack: Vec<Frame>,
    frames: u64,
    cycles: u64,
    /// The cycles that belong to some loop.
    claimed: u64,
    /// The previous instruction, if it jumped and was no call.
    jumped: Option<usize>,
}

impl LoopFinder {
    /// The passes that fill the pipeline, after which one counts as steady.
    const WARMING: usize = 2;

    pub(super) fn new(sites: usize) -> Self {
        Self {
            visits: vec![None; sites],
            heads: vec![None; sites],
            ..Self::default()
        }
    }

    pub(super) fn retire(
        &mut self,
        site: usize,
        record: &Retired,
        position: Position,
        cycles: u64,
    ) {
        let address = u128::from(record.address);
        let mut passes_before = 0;
        if position.instruction == 0 {
            (self.stack, self.jumped) = (Vec::new(), None);
            self.enter(u128::MAX);
        }
        if let Some(latch) = self.jumped.take() {
            let returned = self.stack.pop_if(|frame| frame.returns_to == address);
            if returned.is_none() && site <= latch {
                passes_before = self.go_round(site, latch, position);
            }
        }
        self.visits[site] = Some(Visit {
            frame: self.frame(),
            position,
            cycles: self.cycles,
            claimed: self.claimed,
            passes_before,
        });
        self.cycles += cycles;

        let next = address + 1..=address + LONGEST_INSTRUCTION;
        let link = || (record.results.iter()).find(|result| next.contains(&result.value));
        match (record.taken, self.heads[site]) {
            (Some(true), _) => match link() {
                Some(link) => self.enter(link.value),
                None => self.jumped = Some(site),
            },
            // The last pass falls out of the loop.
            (Some(false), Some(head)) if self.loops[&head].latch == site => {
                self.claim(head);
            }
            _ => {}
        }
    }

    fn frame(&self) -> u64 {
        self.stack.last().map_or(0, |frame| frame.number)
    }

    fn enter(&mut self, returns_to: u128) {
        self.frames += 1;
        let number = self.frames;
        self.stack.push(Frame { number, returns_to });
    }

    /// Gives a loop the cycles since its head ran that no inner loop has.
    fn claim(&mut self, head: usize) -> Option<Visit> {
        let frame = self.frame();
        let visit = self.visits[head].take_if(|visit| visit.frame == frame)?;
        let own = (self.cycles - visit.cycles).saturating_sub(self.claimed - visit.claimed);
        self.claimed += own;
        self.loops.entry(head).or_default().own_cycles += own;
        Some(visit)
    }

    /// Returns how many passes in a row the loop has now made.
    fn go_round(&mut self, head: usize, latch: usize, now: Position) -> usize {
        let Some(visit) = self.claim(head) else {
            return 0;
        };
        self.heads[latch] = Some(head);
        let found = self.loops.entry(head).or_default();
        found.latch = found.latch.max(latch);
        let example = Pass {
            start: visit.position,
            instructions: now.instruction - visit.position.instruction,
            cycles: self.cycles - visit.cycles,
        };
        // The last call is the one whose critical path the report gives.
        let warmth = [visit.passes_before, found.count].map(|passes| passes.min(Self::WARMING));
        let merit = [warmth[0], warmth[1], now.call];
        found.count += 1;
        let first = Alike {
            count: 0,
            example,
            merit,
        };
        let alike = found.passes.entry(example.cycles).or_insert(first);
        alike.count += 1;
        if merit > alike.merit {
            (alike.example, alike.merit) = (example, merit);
        }
        visit.passes_before + 1
    }

    pub(super) fn hottest(&self) -> Option<HotLoop> {
        let (&head, hot) = (self.loops.iter()).max_by_key(|(_, each)| each.own_cycles)?;
        let mut faster = 0;
        let median = hot.passes.values().find(|alike| {
            faster += alike.count;
            2 * faster >= hot.count
        })?;
        Some(HotLoop {
            head,
            latch: hot.latch,
            share: hot.own_cycles as f64 / self.cycles.max(1) as f64,
            pass: median.example,
        })
    }
}

#[cfg(test)]
mod tests {
    use cyclesmith_sim::RegisterValue;

    use super::*;

    /// Runs the sites in order, at a cycle each. Those in `calls` call, and those in `branches` can
    /// fall through.
    fn hottest(run: &[usize], calls: &[usize], branches: &[usize]) -> Option<HotLoop> {
        let mut finder = LoopFinder::new(100);
        for (instruction, &site) in run.iter().enumerate() {
            let jumps = (run.get(instruction + 1)).is_some_and(|&next| next != site + 1);
            let link = [RegisterValue {
                register: 1,
                value: 4 * site as u128 + 4,
            }];
            let record = Retired {
                address: 4 * site as u64,
                instruction: 0,
                operands: &[],
                results: &link[..usize::from(calls.contains(&site))],
                accesses: &[],
                taken: (jumps || branches.contains(&site)).then_some(jumps),
            };
            finder.retire(
                site,
                &record,
                Position {
                    call: 0,
                    instruction,
                },
                1,
            );
        }
        finder.hottest()
    }

    #[test]
    fn calls_returns_and_tail_calls_are_no_loops() {
        // A routine behind its caller, one ahead of it, and one that ends by jumping to the first.
        let run = [
            10, 0, 1, 11, 0, 1, 12, 20, 21, 13, 30, 0, 1, 14, 30, 0, 1, 15,
        ];
        assert!(hottest(&run, &[10, 11, 12, 13, 14], &[]).is_none());
    }

    #[test]
    fn a_loop_has_its_routines_cycles_but_not_its_inner_loops() {
        let inner = [&[0][..], &[1, 2, 3].repeat(5), &[4]].concat().repeat(4);
        let hot = hottest(&inner, &[], &[3, 4]).unwrap();
        assert_eq!((hot.head, hot.latch, hot.share), (1, 3, 60.0 / 68.0));
        assert_eq!((hot.pass.start.instruction, hot.pass.instructions), (7, 3));

        let routine = Vec::from_iter(50..90);
        let outer = [&[0][..], &routine, &[1, 2, 3].repeat(5), &[4]].concat();
        let hot = hottest(&outer.repeat(4), &[0], &[3, 4]).unwrap();
        assert_eq!((hot.head, hot.latch, hot.pass.cycles), (0, 4, 57));
    }
}
