//! The exact search: whether a loop's instructions fit in fewer cycles, as a question for a SAT
//! solver. It keeps their dependence graph, their variables and the placement of tables.

use std::cell::Cell;
use std::time::Instant;

use batsat::{BasicCallbacks, BasicSolver, Lit, SolverInterface, SolverOpts, lbool};

use super::problem::{Instruction, Rules, Schedule};
use super::routine::{Unit, ZERO};

/// A brief search is for loops of up to this many instructions, and takes up to this many steps.
const SMALL_LOOP: usize = 40;
const BRIEF_STEPS: u32 = 1500;
/// Instructions times the square of the cycles, which the count of clauses follows.
const LARGEST_PROBLEM: usize = 2_000_000;

/// How long the solver may work.
#[derive(Clone, Copy)]
pub(super) enum Budget {
    /// Counted in steps, so that the code never depends on the speed of the host.
    Brief,
    Until(Instant),
}

/// `to` issues at least `distance` cycles after `from`, counting a whole pass if it `wraps`.
struct Dependence {
    from: usize,
    to: usize,
    distance: u32,
    wraps: bool,
    /// Whether a value passes along it, through the bypass network.
    flows: bool,
}

fn dependences(schedule: &Schedule, rules: &Rules) -> Vec<Dependence> {
    let timed = schedule
        .bundles
        .iter()
        .enumerate()
        .flat_map(|(bundle, all)| all.iter().map(move |one| (bundle, one)));
    let timed: Vec<(usize, &Instruction)> = timed.collect();
    let mut found = Vec::new();
    for (from, &(first, a)) in timed.iter().enumerate() {
        for (to, &(second, b)) in timed.iter().enumerate() {
            let mut add = |from, to, distance, wraps, flows| {
                found.push(Dependence {
                    from,
                    to,
                    distance,
                    wraps,
                    flows,
                })
            };
            // A block writes each variable once, so a read sees either that or the pass before.
            if a.result != ZERO && b.operands.contains(&a.result) {
                add(from, to, rules.latency(a.first), first >= second, true);
                if first >= second {
                    add(to, from, 0, false, false);
                }
            }
            let base = a.operands[0];
            let same_base = base == b.operands[0]
                && !timed.iter().any(|(at, other)| {
                    base != ZERO && other.result == base && (first..second).contains(at)
                });
            let is_earlier = first < second || first == second && a.first.has_result();
            if let Some(distance) = b.first.follows(a.first, same_base).filter(|_| is_earlier) {
                add(from, to, distance, false, false);
            }
        }
    }
    found
}

fn at_most(solver: &mut BasicSolver, literals: &[Lit], most: usize) {
    // A sequential counter: `counts[k]` holds if more than `k` of the literals so far do.
    let mut counts: Vec<Lit> = Vec::new();
    for &literal in literals {
        if counts.len() == most {
            solver.add_clause_reuse(&mut vec![!literal, !counts[most - 1]]);
        }
        let next: Vec<Lit> = (0..most.min(counts.len() + 1))
            .map(|_| Lit::new(solver.new_var_default(), true))
            .collect();
        solver.add_clause_reuse(&mut vec![!literal, next[0]]);
        for (place, &count) in counts.iter().enumerate() {
            solver.add_clause_reuse(&mut vec![!count, next[place]]);
            if let Some(&more) = next.get(place + 1) {
                solver.add_clause_reuse(&mut vec![!count, !literal, more]);
            }
        }
        counts = next;
    }
}

enum Answer {
    Fits(Schedule),
    Impossible,
    OutOfTime,
}

fn fit(schedule: &Schedule, rules: &Rules, cycles: usize, budget: Budget) -> Answer {
    let instructions: Vec<&Instruction> = schedule.instructions().collect();
    // Counting is what a solver is worst at.
    let on = |unit| {
        instructions
            .iter()
            .filter(|one| one.first.unit() == unit && !one.first.ends_block())
            .count()
    };
    let crowded = |slots: u8| {
        instructions
            .iter()
            .filter(|one| one.slots(rules) & !slots == 0)
            .count()
            > cycles * slots.count_ones() as usize
    };
    if (1..=u8::MAX).any(crowded)
        || [Unit::Slot, Unit::Memory]
            .into_iter()
            .any(|unit| on(unit) > cycles * rules.count(unit))
    {
        return Answer::Impossible;
    }
    let mut callbacks = BasicCallbacks::new();
    let steps = Cell::new(0);
    match budget {
        Budget::Brief if instructions.len() > SMALL_LOOP => return Answer::OutOfTime,
        Budget::Brief => callbacks.set_stop(move || steps.replace(steps.get() + 1) > BRIEF_STEPS),
        Budget::Until(deadline)
            if instructions.len() * cycles * cycles > LARGEST_PROBLEM
                || Instant::now() >= deadline =>
        {
            return Answer::OutOfTime;
        }
        Budget::Until(deadline) => callbacks.set_stop(move || Instant::now() >= deadline),
    }
    let mut solver = BasicSolver::new(SolverOpts::default(), callbacks);
    let mut literals = |count: usize| -> Vec<Vec<Lit>> {
        instructions
            .iter()
            .map(|_| {
                (0..count)
                    .map(|_| Lit::new(solver.new_var_default(), true))
                    .collect()
            })
            .collect()
    };
    let (when, seats) = (literals(cycles), literals(cycles * rules.width));
    let seat = |one: usize, cycle: usize, slot: usize| seats[one][cycle * rules.width + slot];
    let mut clause = |mut literals: Vec<Lit>| solver.add_clause_reuse(&mut literals);

    for (one, instruction) in instructions.iter().enumerate() {
        let first = if instruction.first.ends_block() {
            cycles - 1
        } else {
            0
        };
        clause((first..cycles).map(|cycle| when[one][cycle]).collect());
        for cycle in 0..cycles {
            let slots = (0..rules.width).filter(|slot| instruction.slots(rules) >> slot & 1 == 1);
            clause(
                slots
                    .map(|slot| seat(one, cycle, slot))
                    .chain([!when[one][cycle]])
                    .collect(),
            );
            for earlier in 0..cycle {
                clause(vec![!when[one][earlier], !when[one][cycle]]);
            }
        }
    }
    let pairs = |count: usize| (0..count).flat_map(move |a| (0..count).map(move |b| (a, b)));
    for Dependence {
        from,
        to,
        distance,
        wraps,
        flows,
    } in dependences(schedule, rules)
    {
        for (first, second) in pairs(cycles) {
            let (arrives, needed) = (
                first + distance as usize,
                second + usize::from(wraps) * cycles,
            );
            if needed < arrives {
                clause(vec![!when[from][first], !when[to][second]]);
            } else if needed == arrives && flows {
                for (a, b) in
                    pairs(rules.width).filter(|&(a, b)| rules.machine.bypass_delay(a, b) > 0)
                {
                    clause(vec![!seat(from, first, a), !seat(to, second, b)]);
                }
            }
        }
    }
    let issues = |one: usize, cycle: usize| when[one][cycle];
    for cycle in 0..cycles {
        let all = || 0..instructions.len();
        for slot in 0..rules.width {
            at_most(
                &mut solver,
                &all().map(|one| seat(one, cycle, slot)).collect::<Vec<_>>(),
                1,
            );
        }
        at_most(
            &mut solver,
            &all().map(|one| issues(one, cycle)).collect::<Vec<_>>(),
            rules.width,
        );
        for unit in [Unit::Slot, Unit::Memory] {
            let users = all().filter(|&one| {
                instructions[one].first.unit() == unit && !instructions[one].first.ends_block()
            });
            at_most(
                &mut solver,
                &users.map(|one| issues(one, cycle)).collect::<Vec<_>>(),
                rules.count(unit),
            );
        }
    }

    match solver.solve_limited(&[]) {
        answer if answer == lbool::FALSE => return Answer::Impossible,
        answer if answer != lbool::TRUE => return Answer::OutOfTime,
        _ => {}
    }
    let holds = |literal| solver.value_lit(literal) == lbool::TRUE;
    let bundle = |cycle: usize| -> Vec<Instruction> {
        let issued = instructions
            .iter()
            .enumerate()
            .filter(|&(one, _)| holds(when[one][cycle]));
        let seated = issued.filter_map(|(one, &&instruction)| {
            let slot = (0..rules.width).find(|&slot| {
                instruction.slots(rules) >> slot & 1 == 1 && holds(seat(one, cycle, slot))
            })?;
            Some(Instruction {
                slot,
                ..instruction
            })
        });
        seated.collect()
    };
    Answer::Fits(Schedule {
        bundles: (0..cycles)
            .map(bundle)
            .filter(|bundle| !bundle.is_empty())
            .collect(),
    })
}

/// Shortens a loop to fewer cycles than `below` and than it has, until that is impossible. Says
/// whether it got so far within the budget.
pub(super) fn shorten(schedule: &mut Schedule, rules: &Rules, below: u32, budget: Budget) -> bool {
    for cycles in (1..schedule.cycles(rules, true).min(below) as usize).rev() {
        match fit(schedule, rules, cycles, budget) {
            Answer::Fits(shorter) => *schedule = shorter,
            Answer::Impossible => break,
            Answer::OutOfTime => return false,
        }
    }
    true
}
