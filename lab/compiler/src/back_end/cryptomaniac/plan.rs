//! Schedules a whole routine: pipelines its loops, packs every block and allocates registers.

use std::time::Instant;

use super::exact::Budget;
use super::pack::Hint;
use super::problem::{Problem, Rules, Schedule};
use super::routine::{Condition, Kind, Operation, Routine, ZERO};
use super::search::search;
use super::variables::Variables;
use super::{exact, pipeline, registers};
use crate::ir::class::Class;
use crate::ir::graph::Mark;

/// Schedules tried for a loop, for each way to pipeline it, and for any other block.
const LOOP_TRIALS: usize = 400;
const STAGE_TRIALS: usize = 40;
const BLOCK_TRIALS: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Multiplies the trials.
    pub factor: usize,
    pub pipelines: bool,
    /// When the exact search must stop, if there is to be one.
    pub deadline: Option<Instant>,
}

pub(super) struct Plan {
    pub routine: Routine,
    pub schedules: Vec<Schedule>,
    /// For each block that is a whole loop: its place, its cycles, and what the exact search said.
    pub loops: Vec<(usize, u32, Option<bool>)>,
}

/// How to find a loop's schedule again, and its cycles.
struct Best {
    hints: Vec<Hint>,
    below: u32,
    cycles: u32,
}

/// A search, and then a brief exact one for fewer cycles than `below`.
fn solve(routine: &Routine, rules: &Rules, index: usize, trials: usize, below: u32) -> Best {
    let mut routine = routine.clone();
    let variables = Variables::new(&mut routine);
    let mut solution = search(
        &Problem::new(&routine, &variables, index),
        rules,
        None,
        trials,
    );
    exact::shorten(&mut solution.schedule, rules, below, Budget::Brief);
    Best {
        cycles: solution.schedule.cycles(rules, true),
        hints: solution.hints,
        below,
    }
}

/// Pipelines a loop if that saves a cycle, and returns the way to its best schedule.
fn improve_loop(routine: &mut Routine, rules: &Rules, index: usize, effort: Effort) -> Best {
    let plain = routine.clone();
    let mut best = solve(&plain, rules, index, LOOP_TRIALS * effort.factor, u32::MAX);
    let mut stages = if effort.pipelines {
        pipeline::stages(&plain, index)
    } else {
        Vec::new()
    };
    // A smaller stage means less code before the loop.
    stages.sort_by_cached_key(|stage| stage.len());
    for stage in stages {
        let mut pipelined = plain.clone();
        pipeline::run_ahead(&mut pipelined, index, &stage);
        let solution = solve(
            &pipelined,
            rules,
            index,
            STAGE_TRIALS * effort.factor,
            best.cycles,
        );
        if solution.cycles < best.cycles {
            (*routine, best) = (pipelined, solution);
        }
    }
    best
}

/// `None` if the registers run out.
pub(super) fn plan(mut routine: Routine, rules: &Rules, effort: Effort) -> Option<Plan> {
    let count = routine.blocks.len();
    let best: Vec<Option<Best>> = (0..count)
        .map(|index| {
            routine
                .repeats(index)
                .then(|| improve_loop(&mut routine, rules, index, effort))
        })
        .collect();
    let variables = Variables::new(&mut routine);
    let mut schedules = vec![Schedule::default(); count];
    let mut loops = Vec::new();
    for index in (0..count).rev() {
        let block = &mut routine.blocks[index];
        let skipped = block
            .to
            .filter(|_| !block.falls_through)
            .map_or(&[][..], |to| &schedules[index + 1..to]);
        if skipped.iter().any(|schedule| !schedule.bundles.is_empty()) {
            let (kind, mark) = (
                Kind::Branch(Condition::Equal),
                Mark {
                    class: Class::Branch,
                    ..routine.mark
                },
            );
            block.operations.push(Operation {
                kind,
                operands: vec![ZERO; 2],
                result: routine.values,
                mark,
                secret_operand: false,
            });
        }
        let problem = Problem::new(&routine, &variables, index);
        let hints = best[index].as_ref().map(|best| &best.hints[..]);
        let trials = if problem.repeats {
            0
        } else {
            BLOCK_TRIALS * effort.factor
        };
        let mut schedule = search(&problem, rules, hints, trials).schedule;
        if let Some(best) = &best[index] {
            // Variables have been renumbered since, so the same steps are taken again.
            exact::shorten(&mut schedule, rules, best.below, Budget::Brief);
            let proven = effort.deadline.map(|deadline| {
                exact::shorten(&mut schedule, rules, u32::MAX, Budget::Until(deadline))
            });
            loops.insert(0, (index, schedule.cycles(rules, true), proven));
        }
        schedules[index] = schedule;
    }
    registers::allocate(&routine, &mut schedules)?;
    Some(Plan {
        routine,
        schedules,
        loops,
    })
}
