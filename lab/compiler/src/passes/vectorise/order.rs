//! Gives each step a span, outside as many loops as it can be, and orders each span for the vector unit.

use std::collections::BTreeSet;

use cyclesmith_lang::isa::vector::REGISTERS;
use cyclesmith_lang::kernel::Statement;
use cyclesmith_lang::ops::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::Clock;
use super::code::{Argument, Line, Reach, Step, Variable};
use super::flow::Flow;
use super::nest::{Kind, Nest, operands, results};

/// No step passes one this far before it in the source.
const WINDOW: usize = 96;
/// Stands for the instruction set's state, among the regions.
const MACHINE_STATE: usize = usize::MAX;

/// The lines of each span, in order. With `is_crowded`, what is cheap to make again stays in its loop.
pub(super) fn order(flow: &Flow<'_>, is_crowded: bool) -> Vec<Vec<Line>> {
    let nest = flow.nest;
    let mut spans = vec![Vec::new(); nest.spans.len()];
    for (sequence, (span, statement)) in nest.statements().enumerate() {
        let is_scalar = |id: &NodeId| nest.kind(*id) != Kind::Vector || flow.kept.contains(id);
        let reach = match (statement, nest.access(statement)) {
            _ if !results(statement).iter().all(is_scalar)
                || flow.vector_stores.contains(&sequence) =>
            {
                continue;
            }
            (Statement::Instruction { .. }, _) => Some((MACHINE_STATE, true)),
            (_, access) => {
                access.map(|(access, _, writes)| (nest.around.aliases[access.region], writes))
            }
        };
        let reach = reach.map(|(alias, writes)| Reach {
            alias,
            writes,
            sequence,
        });
        spans[span].push(Line::Scalar(statement.clone(), reach));
    }
    let steps = in_dependence_order(flow.steps.clone());
    let homes = homes(flow, &steps, is_crowded);
    let mut uses = FxHashMap::<Variable, u32>::default();
    let placed = Vec::from_iter(
        steps
            .into_iter()
            .zip(homes)
            .filter_map(|(step, home)| Some((step, home?))),
    );
    let passed = flow.borders.iter().flat_map(|border| &border.exit);
    for variable in placed
        .iter()
        .map(|(step, _)| step)
        .chain(passed)
        .flat_map(Step::reads)
    {
        *uses.entry(variable).or_default() += 1;
    }
    for (step, home) in placed {
        spans[home].push(Line::Vector(step));
    }
    let spans = spans.into_iter().zip(&flow.borders).map(|(lines, border)| {
        let lines = Scheduler::new(flow, &lines, &border.entry, &uses)
            .run()
            .into_iter()
            .map(|place| lines[place].clone());
        let copies = |steps: &[Step]| Vec::from_iter(steps.iter().cloned().map(Line::Vector));
        copies(&border.entry)
            .into_iter()
            .chain(lines)
            .chain(copies(&border.exit))
            .collect()
    });
    spans.collect()
}

/// As the source has them, but each after the steps whose results it reads.
fn in_dependence_order(mut steps: Vec<Step>) -> Vec<Step> {
    steps.sort_by_key(|step| step.source.rank);
    let makers = steps
        .iter()
        .enumerate()
        .flat_map(|(place, step)| step.writes().map(move |variable| (variable, place)));
    let makers = FxHashMap::from_iter(makers);
    let inputs =
        Vec::from_iter(steps.iter().map(|step| {
            Vec::from_iter(step.reads().filter_map(|each| makers.get(&each).copied()))
        }));
    after_inputs(0..steps.len(), &inputs)
        .into_iter()
        .map(|place| steps[place].clone())
        .collect()
}

/// Each of `wanted` in turn, just after those of its inputs that have not come yet.
fn after_inputs(wanted: impl Iterator<Item = usize>, inputs: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; inputs.len()]);
    for first in wanted {
        let mut pending = vec![(first, false)];
        while let Some((place, is_expanded)) = pending.pop() {
            if is_expanded {
                order.push(place);
            } else if !std::mem::replace(&mut seen[place], true) {
                pending.push((place, true));
                pending.extend(inputs[place].iter().rev().map(|&input| (input, false)));
            }
        }
    }
    order
}

/// `None` for a step that nothing needs.
fn homes(flow: &Flow<'_>, steps: &[Step], is_crowded: bool) -> Vec<Option<usize>> {
    let (nest, borders) = (flow.nest, || flow.borders.iter().enumerate());
    let set = borders().flat_map(|(span, border)| {
        border
            .entry
            .iter()
            .flat_map(Step::writes)
            .map(move |each| (each, span))
    });
    let mut made = FxHashMap::from_iter(set);
    // All of a step's inputs dominate it, so the last of their spans is the earliest for it.
    let earliest = Vec::from_iter(steps.iter().map(|step| {
        let scalars = step
            .scalars_read()
            .into_iter()
            .filter_map(|id| nest.home(id));
        let span = step
            .span
            .or(step.reads().map(|each| made[&each]).chain(scalars).max())
            .unwrap_or(0);
        made.extend(step.writes().map(|each| (each, span)));
        span
    }));
    let mut needed = FxHashMap::default();
    let need = |needed: &mut FxHashMap<Variable, usize>, step: &Step, span: usize| {
        for variable in step.reads() {
            let latest = needed.entry(variable).or_insert(span);
            *latest = nest.common_dominator(*latest, span);
        }
    };
    for (span, border) in borders() {
        border
            .exit
            .iter()
            .for_each(|copy| need(&mut needed, copy, span));
    }
    let mut homes = vec![None; steps.len()];
    for (place, step) in steps.iter().enumerate().rev() {
        let latest = step
            .writes()
            .filter_map(|each| needed.get(&each).copied())
            .reduce(|a, b| nest.common_dominator(a, b));
        if latest.is_none() && !step.is_store() {
            continue;
        }
        let above = |&span: &usize| (span > earliest[place]).then(|| nest.spans[span].dominator);
        let outermost =
            std::iter::successors(latest, above).min_by_key(|&span| nest.spans[span].depth);
        let stays = is_crowded && flow.unit.is_recipe(step, nest);
        homes[place] = if stays {
            latest
        } else {
            step.span.or(outermost)
        };
        need(&mut needed, step, homes[place].unwrap_or(0));
    }
    homes
}

/// List scheduling of one span, within the registers that there are.
struct Scheduler<'s, 'a> {
    flow: &'s Flow<'a>,
    lines: &'s [Line],
    /// For each line, those that must come before it.
    inputs: Vec<Vec<usize>>,
    /// For each of the span's own variables, the uses still to come. One elsewhere never does.
    uses: FxHashMap<Variable, u32>,
    /// The steps still to come that read each variable.
    readers: FxHashMap<Variable, BTreeSet<usize>>,
    live: i64,
}

impl<'s, 'a> Scheduler<'s, 'a> {
    fn new(
        flow: &'s Flow<'a>,
        lines: &'s [Line],
        entry: &[Step],
        all_uses: &FxHashMap<Variable, u32>,
    ) -> Self {
        let steps = || {
            lines
                .iter()
                .enumerate()
                .filter_map(|(place, line)| Some((place, line.step()?)))
        };
        let mut readers = FxHashMap::<Variable, BTreeSet<usize>>::default();
        for (place, step) in steps() {
            step.reads()
                .for_each(|each| _ = readers.entry(each).or_default().insert(place));
        }
        let own = steps()
            .map(|(_, step)| step)
            .chain(entry)
            .flat_map(Step::writes);
        let uses =
            FxHashMap::from_iter(own.map(|each| (each, all_uses.get(&each).copied().unwrap_or(0))));
        let from_outside = readers
            .keys()
            .filter(|each| !uses.contains_key(each))
            .copied();
        let at_start =
            FxHashSet::from_iter(from_outside.chain(entry.iter().flat_map(Step::writes)));
        let mut scheduler = Scheduler {
            flow,
            lines,
            inputs: dependences(flow.nest, lines),
            uses,
            readers,
            live: 0,
        };
        scheduler.live = at_start.into_iter().map(|each| scheduler.size(each)).sum();
        scheduler
    }

    fn size(&self, variable: Variable) -> i64 {
        self.flow
            .unit
            .size(self.flow.storage.holder(variable))
            .into()
    }

    /// The registers that a step takes, less those that it frees.
    fn growth(&self, step: &Step) -> i64 {
        let freed = step.reads().filter(|each| self.uses.get(each) == Some(&1));
        step.writes().map(|each| self.size(each)).sum::<i64>()
            - freed.map(|each| self.size(each)).sum::<i64>()
    }

    /// Whether it fits the registers, and overwrites nothing that an earlier step has still to read.
    fn is_welcome(&self, place: usize, step: &Step) -> bool {
        let spare = self.flow.unit.registers;
        let overwrites = |argument: &Argument| matches!(argument, Argument::Update { from, .. } if self.readers[from].first() != Some(&place));
        let growth = self.growth(step);
        (growth <= 0 || self.live + growth <= (REGISTERS - spare).into())
            && !step.arguments.iter().any(overwrites)
    }

    fn run(mut self) -> Vec<usize> {
        let (lines, mut clock) = (self.lines, Clock::new(self.flow.unit));
        let mut waiters = vec![Vec::new(); lines.len()];
        for (later, inputs) in self.inputs.iter().enumerate() {
            inputs
                .iter()
                .for_each(|&earlier| waiters[earlier].push(later));
        }
        let mut heights = vec![0; lines.len()];
        for place in after_inputs(0..lines.len(), &self.inputs).into_iter().rev() {
            let own = lines[place].step().map_or(0, |step| clock.delay(step));
            heights[place] = own
                + waiters[place]
                    .iter()
                    .map(|&later| heights[later])
                    .max()
                    .unwrap_or(0);
        }
        let mut blockers = Vec::from_iter(self.inputs.iter().map(Vec::len));
        let mut free = BTreeSet::from_iter((0..lines.len()).filter(|&place| blockers[place] == 0));
        let mut order = Vec::new();
        // Scalar lines are numbered first, and cost the vector unit nothing.
        while let Some(&oldest) = free.first() {
            let near = free
                .range(..oldest + WINDOW)
                .filter_map(|&place| Some((place, lines[place].step()?)));
            let welcome = near.filter(|&(place, step)| {
                lines[oldest].step().is_some() && self.is_welcome(place, step)
            });
            let best = welcome.min_by_key(|&(place, step)| {
                (clock.start(step), std::cmp::Reverse(heights[place]))
            });
            let place = best.map_or(oldest, |(place, _)| place);
            if let Some(step) = lines[place].step() {
                clock.issue(step);
                self.issue(place, step);
                order.push(place);
            }
            free.remove(&place);
            for &later in &waiters[place] {
                blockers[later] -= 1;
                free.extend((blockers[later] == 0).then_some(later));
            }
        }
        let order = self.with_scalar_lane(order);
        // A scalar that is made no sooner than it is needed holds its register for the least time.
        after_inputs(order.into_iter().chain(0..lines.len()), &self.inputs)
    }

    /// Spreads its lines evenly among the steps before the first store, which has to wait for its own.
    fn with_scalar_lane(&self, order: Vec<usize>) -> Vec<usize> {
        let is_own = |&place: &usize| matches!(&self.lines[place], Line::Scalar(statement, _) if self.flow.nest.is_in_scalar_lane(statement));
        let own = Vec::from_iter((0..self.lines.len()).filter(is_own));
        let room = order
            .iter()
            .take_while(|&&place| !self.lines[place].step().is_some_and(Step::is_store))
            .count()
            .max(1);
        let share = |steps: usize| own.len() * steps.min(room) / room;
        let each = (0..).zip(order).flat_map(|(done, place)| {
            own[share(done)..share(done + 1)]
                .iter()
                .copied()
                .chain([place])
        });
        each.collect()
    }

    fn issue(&mut self, place: usize, step: &Step) {
        self.live += step
            .writes()
            .filter(|each| self.uses[each] > 0)
            .map(|each| self.size(each))
            .sum::<i64>();
        for variable in step.reads() {
            self.readers.entry(variable).or_default().remove(&place);
            if let Some(uses) = self.uses.get_mut(&variable) {
                *uses -= 1;
                self.live -= if *uses == 0 { self.size(variable) } else { 0 };
            }
        }
    }
}

fn dependences(nest: &Nest<'_>, lines: &[Line]) -> Vec<Vec<usize>> {
    let (mut vectors, mut scalars, mut reaches) =
        (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for (place, line) in lines.iter().enumerate() {
        let reach = match line {
            Line::Scalar(statement, reach) => {
                scalars.extend(results(statement).iter().map(|&id| (id, place)));
                reach
            }
            Line::Vector(step) => {
                vectors.extend(step.writes().map(|each| (each, place)));
                scalars.extend(step.scalars_written().map(|id| (id, place)));
                &step.reach
            }
        };
        reaches.extend(reach.map(|reach| (reach, place)));
    }
    let mut inputs = Vec::from_iter(lines.iter().map(|line| {
        let (variables, nodes) = match line {
            Line::Scalar(statement, _) => (Vec::new(), operands(nest.around.nodes, statement)),
            Line::Vector(step) => (step.reads().collect(), step.scalars_read()),
        };
        let makers = variables.iter().filter_map(|each| vectors.get(each));
        Vec::from_iter(
            makers
                .chain(nodes.iter().filter_map(|id| scalars.get(id)))
                .copied(),
        )
    }));
    reaches.sort_by_key(|(reach, _)| reach.sequence);
    // For each alias, the last store and the loads since.
    let mut latest = FxHashMap::<usize, (Option<usize>, Vec<usize>)>::default();
    for (reach, place) in reaches {
        let (store, loads) = latest.entry(reach.alias).or_default();
        inputs[place].extend(*store);
        if reach.writes {
            inputs[place].append(loads);
            *store = Some(place);
        } else {
            loads.push(place);
        }
    }
    inputs
}
