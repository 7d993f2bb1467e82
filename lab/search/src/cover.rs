//! Estimates what a set of instructions leaves of one program's cycles.
//!
//! Each step counts its users, so a step that something else still needs is not saved, and two
//! instructions never both save the same one.

use cyclesmith_compiler::Dataflow;
use rustc_hash::FxHashMap;

use crate::candidate::Candidate;
use crate::families::Site;

/// Whole numbers make each change exactly reversible.
const PER_CYCLE: f64 = 64.0;

/// What every cover of a program refers to.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub program: usize,
    pub flow: &'a Dataflow,
    pub sites: &'a [Site],
    pub candidates: &'a [Candidate],
}

impl Ground<'_> {
    pub(crate) fn sites_of(&self, candidate: usize) -> &[usize] {
        let all = &self.candidates[candidate].sites;
        let after = |program| all.partition_point(|&site| self.sites[site].program >= program);
        &all[after(self.program + 1)..after(self.program)]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    candidate: u32,
    site: u32,
}

#[derive(Clone)]
pub(crate) struct Cover<'a> {
    ground: Ground<'a>,
    users: Vec<u32>,
    /// For each step, the instruction that gives it in place of its own operation.
    uses: Vec<Option<Use>>,
    /// For an instruction with several results, how many of them are in use.
    takers: FxHashMap<Use, u32>,
    total: i64,
    /// Each change of `uses`, with what it was before.
    journal: Vec<(usize, Option<Use>)>,
    pending: Vec<usize>,
}

impl<'a> Cover<'a> {
    pub(crate) fn new(ground: Ground<'a>, design: &[usize]) -> Self {
        let steps = &ground.flow.steps;
        let mut cover = Cover {
            ground,
            users: vec![0; steps.len()],
            uses: vec![None; steps.len()],
            takers: FxHashMap::default(),
            total: 0,
            journal: Vec::new(),
            pending: Vec::from_iter((0..steps.len()).filter(|&step| steps[step].is_kept)),
        };
        cover.count(true);
        // The second round gives back what a later instruction took and did no better with.
        for &candidate in design.iter().chain(design.iter().rev().skip(1)) {
            cover.add(candidate);
        }
        cover.journal.clear();
        cover
    }

    pub(crate) fn cycles(&self) -> f64 {
        self.total as f64 / PER_CYCLE
    }

    /// The cycles that one more instruction would save.
    pub(crate) fn gain(&mut self, candidate: usize) -> f64 {
        let before = self.total;
        self.add(candidate);
        let gain = (before - self.total) as f64 / PER_CYCLE;
        self.undo_to(0);
        gain
    }

    fn undo_to(&mut self, length: usize) {
        for (step, old) in self.journal.split_off(length).into_iter().rev() {
            self.exchange(step, old);
        }
    }

    /// Takes every site and then gives up those that lose, since some pay only together.
    fn add(&mut self, candidate: usize) {
        let (ground, start, before) = (self.ground, self.journal.len(), self.total);
        for &site in ground.sites_of(candidate) {
            let (candidate, site) = (candidate as u32, site as u32);
            for &root in &ground.sites[site as usize].roots {
                self.change(root, Some(Use { candidate, site }));
            }
        }
        let mut place = start;
        for &site in ground.sites_of(candidate) {
            let (taken, total) = (self.journal.len(), self.total);
            for _ in &ground.sites[site].roots {
                let (root, old) = self.journal[place];
                self.change(root, old);
                place += 1;
            }
            if self.total >= total {
                self.undo_to(taken);
            }
        }
        if self.total > before {
            self.undo_to(start);
        }
    }

    fn change(&mut self, step: usize, way: Option<Use>) {
        self.journal.push((step, self.uses[step]));
        self.exchange(step, way);
    }

    fn exchange(&mut self, step: usize, way: Option<Use>) {
        let old = self.uses[step];
        if self.users[step] > 0 && old != way {
            for (way, adds) in [(way, true), (old, false)] {
                self.charge(step, way, adds);
                self.count(adds);
            }
        }
        self.uses[step] = way;
    }

    /// Adds or removes the cost of one way to give a step, and notes what that way needs.
    fn charge(&mut self, place: usize, way: Option<Use>, adds: bool) {
        let (ground, step) = (self.ground, &self.ground.flow.steps[place]);
        let cycles = match way {
            Some(own @ Use { candidate, site }) => {
                let site = &ground.sites[site as usize];
                if site.roots.len() > 1 {
                    let takers = self.takers.entry(own).or_default();
                    *takers = if adds { *takers + 1 } else { *takers - 1 };
                    if *takers != u32::from(adds) {
                        return;
                    }
                }
                self.pending.extend(&site.leaves);
                ground.candidates[candidate as usize].cycles
            }
            None => {
                self.pending
                    .extend(step.operands.iter().map(|each| each.step));
                step.cycles
            }
        };
        let cost = (cycles * PER_CYCLE) as i64 * ground.flow.blocks[step.block] as i64;
        self.total += if adds { cost } else { -cost };
    }

    /// Adds or removes a use of each pending step, and so of all that only it needs.
    fn count(&mut self, adds: bool) {
        while let Some(step) = self.pending.pop() {
            self.users[step] = if adds {
                self.users[step] + 1
            } else {
                self.users[step] - 1
            };
            if self.users[step] == u32::from(adds) {
                self.charge(step, self.uses[step], adds);
            }
        }
    }
}
