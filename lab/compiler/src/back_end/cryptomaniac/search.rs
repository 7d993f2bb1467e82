//! A seeded local search over the hints that steer list scheduling.

use fastrand::Rng;

use super::pack::{Hint, pack};
use super::problem::{Problem, Rules, Schedule};
use super::routine::{Kind, Unit};

/// A cycle's worth of priority.
const CYCLE: i32 = 8;
/// A block larger than this gets fewer trials, so that it takes no longer.
const TYPICAL_OPERATIONS: usize = 64;
/// Trials without a gain after which the search starts afresh.
const PATIENCE: usize = 150;

#[derive(Clone)]
pub(super) struct Solution {
    pub schedule: Schedule,
    pub cycles: u32,
    pub hints: Vec<Hint>,
}

impl Solution {
    fn new(problem: &Problem, rules: &Rules, hints: Vec<Hint>) -> Self {
        let schedule = pack(problem, rules, &hints);
        Solution {
            cycles: schedule.cycles(rules, problem.repeats),
            schedule,
            hints,
        }
    }

    /// Fewer instructions, and fewer of them in the last bundle, are steps towards a cycle less.
    fn cost(&self) -> (u32, usize, usize) {
        let last = self.schedule.bundles.last().map_or(0, Vec::len);
        (
            self.cycles,
            self.schedule.bundles.len(),
            self.schedule.instructions().count() + last,
        )
    }
}

/// Each node's priority is the longest path from it to the end of the block.
fn first_hints(problem: &Problem, rules: &Rules) -> Vec<Hint> {
    let mut hints = vec![
        Hint {
            repeats: true,
            ..Hint::default()
        };
        problem.nodes.len()
    ];
    for (place, node) in problem.nodes.iter().enumerate().rev() {
        let Some(kind) = node.kind else { continue };
        hints[place].priority +=
            CYCLE * (rules.latency(kind) + node.arity().max(2).ilog2() - 1) as i32;
        let priority = hints[place].priority;
        for earlier in node
            .operands()
            .chain(problem.after[place].iter().map(|&(earlier, _)| earlier))
        {
            hints[earlier].priority = hints[earlier].priority.max(priority);
        }
    }
    hints
}

/// Expects each result of a loop's previous pass to have been under way for `head_start` cycles.
fn expect_arrivals(problem: &Problem, rules: &Rules, hints: &mut [Hint], head_start: u32) {
    for node in problem.nodes.iter().filter(|_| problem.repeats) {
        if let (Some(kind), Some(old)) = (node.kind, node.overwrites) {
            hints[old].arrives = rules.latency(kind).saturating_sub(head_start + 1);
        }
    }
}

fn vary(problem: &Problem, rules: &Rules, hints: &mut [Hint], rng: &mut Rng) {
    let place = rng.usize(..hints.len());
    let node = &problem.nodes[place];
    let Some(kind) = node.kind else { return };
    // Like operations often want the same treatment.
    let alike = |other: Option<Kind>| {
        other.as_ref().map(std::mem::discriminant) == Some(std::mem::discriminant(&kind))
    };
    let (widely, choice, change, model) = (
        rng.u8(..6) == 0,
        rng.u8(..10),
        rng.i32(-3 * CYCLE..=3 * CYCLE),
        hints[place],
    );
    if rules.latency(kind) > 1 && choice < 5 {
        return expect_arrivals(problem, rules, hints, rng.u32(..rules.latency(kind)));
    }
    for (index, hint) in hints.iter_mut().enumerate() {
        if index == place || widely && alike(problem.nodes[index].kind) {
            match choice {
                0 | 1 => hint.hurries = !model.hurries,
                2 | 3 => hint.waits = !model.waits,
                4 => hint.repeats = !model.repeats,
                _ => hint.priority += change,
            }
        }
    }
}

/// The cycles that the block's use of the memory port and of the slots comes to, at best.
fn least_cycles(problem: &Problem, rules: &Rules) -> u32 {
    let kinds = || problem.nodes.iter().filter_map(|node| node.kind);
    let accesses = kinds().filter(|kind| kind.unit() == Unit::Memory).count();
    let unpaired = kinds()
        .filter(|kind| !rules.machine.vliw.combining || !kind.pairs_with(Kind::Add))
        .count();
    accesses
        .div_ceil(rules.count(Unit::Memory))
        .max(unpaired.div_ceil(rules.width)) as u32
}

/// The best of `trials` schedules, starting from `hints` if they are for this problem.
pub(super) fn search(
    problem: &Problem,
    rules: &Rules,
    hints: Option<&[Hint]>,
    trials: usize,
) -> Solution {
    let first = first_hints(problem, rules);
    let start = hints
        .filter(|hints| hints.len() == first.len())
        .unwrap_or(&first);
    let mut best = Solution::new(problem, rules, start.to_vec());
    let (mut current, mut idle) = (best.clone(), 0);
    let mut rng = Rng::with_seed(trials as u64);
    let (operations, least) = (problem.operations(), least_cycles(problem, rules));
    let trials = trials * TYPICAL_OPERATIONS.pow(2) / operations.max(TYPICAL_OPERATIONS).pow(2);
    for _ in 0..trials.min(4 * operations.pow(3)) {
        if best.cycles <= least {
            break;
        }
        let restarts = idle == PATIENCE;
        let mut hints = if restarts {
            first.clone()
        } else {
            current.hints.clone()
        };
        for _ in 0..if restarts {
            operations
        } else {
            rng.usize(1..6)
        } {
            vary(problem, rules, &mut hints, &mut rng);
        }
        let trial = Solution::new(problem, rules, hints);
        idle = if restarts || trial.cost() < current.cost() {
            0
        } else {
            idle + 1
        };
        if trial.cost() < best.cost() {
            best = trial.clone();
        }
        if restarts || trial.cost() <= current.cost() {
            current = trial;
        }
    }
    best
}
