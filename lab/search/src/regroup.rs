//! Orders the terms of each long sum or bitwise chain so that those which belong together are joined
//! first. The compiler matches any grouping, but a cut sees only one.

use cyclesmith_compiler::{Dataflow, Operand, Operation, Step};

use crate::term::is_chain;

/// For each step, whether its only use is in a longer chain of its own operation.
fn links(flow: &Dataflow) -> Vec<bool> {
    let mut uses = Vec::from_iter(flow.steps.iter().map(|step| u32::from(step.is_kept)));
    let mut is_link = vec![false; uses.len()];
    for step in &flow.steps {
        for operand in &step.operands {
            let inner = &flow.steps[operand.step];
            uses[operand.step] += 1;
            is_link[operand.step] = uses[operand.step] == 1
                && matches!(step.operation, Operation::Binary(op) if is_chain(op))
                && (inner.operation, inner.block) == (step.operation, step.block)
                && inner.is_invariant == step.is_invariant
                && inner.result.bits == step.result.bits
                && operand.cut.is_none_or(|cut| cut.bits >= step.result.bits);
        }
    }
    is_link
}

/// The words whose bits a step only moves.
fn sources(steps: &[Step], place: usize) -> Vec<usize> {
    let step = &steps[place];
    let moved = match (step.operation, &step.operands[..]) {
        (Operation::Binary(op), [value, amount])
            if op.is_shift() && steps[amount.step].is_invariant =>
        {
            vec![value]
        }
        (Operation::RotatePair, [low, high, _]) => vec![low, high],
        (Operation::Unary(_), [value]) => vec![value],
        _ => return vec![place],
    };
    (moved.into_iter().flat_map(|each| sources(steps, each.step))).collect()
}

/// The terms in groups that have a source in common, each group where its first term was.
fn related(steps: &[Step], terms: Vec<Operand>) -> Vec<Vec<Operand>> {
    let mut groups: Vec<(Vec<usize>, Vec<Operand>)> = Vec::new();
    for term in terms {
        let own = sources(steps, term.step);
        match (groups.iter_mut()).find(|(all, _)| own.iter().any(|each| all.contains(each))) {
            Some((all, members)) => {
                all.extend(own);
                members.push(term);
            }
            None => groups.push((own, vec![term])),
        }
    }
    groups.into_iter().map(|(_, members)| members).collect()
}

fn push(steps: &mut Vec<Step>, step: Step) -> Operand {
    steps.push(step);
    let (step, cut) = (steps.len() - 1, None);
    Operand { step, cut }
}

/// Joins the terms as `top` does, in `cycles` all told.
fn chain(steps: &mut Vec<Step>, top: &Step, mut terms: Vec<Operand>, cycles: f64) {
    let inner = Step {
        is_kept: false,
        known_bits: top.known_bits.map(|bits| bits.max(top.result.bits)),
        ..top.clone()
    };
    let fixed = |term: &Operand| steps[term.step].is_invariant;
    // All that a loop leaves alone is joined before it.
    if (2..terms.len()).contains(&terms.iter().filter(|term| fixed(term)).count()) {
        terms.retain(|term| !fixed(term));
        let joined = Step {
            operation: Operation::Given,
            is_invariant: true,
            operands: Vec::new(),
            cycles: 0.0,
            ..inner
        };
        terms.push(push(steps, joined));
    }
    let cycles = cycles / (terms.len() - 1) as f64;
    let groups = related(steps, terms);
    let mut join = |a, b| {
        let operands = vec![a, b];
        push(
            steps,
            Step {
                operands,
                cycles,
                ..inner
            },
        )
    };
    let parts = groups
        .into_iter()
        .filter_map(|group| group.into_iter().reduce(&mut join));
    Vec::from_iter(parts).into_iter().reduce(join);
    if let Some(last) = steps.last_mut() {
        (last.is_kept, last.known_bits) = (top.is_kept, top.known_bits);
    }
}

pub(crate) fn regrouped(flow: &Dataflow) -> Dataflow {
    let is_link = links(flow);
    let (mut steps, mut places) = (Vec::new(), vec![0; flow.steps.len()]);
    for (place, step) in flow
        .steps
        .iter()
        .enumerate()
        .filter(|each| !is_link[each.0])
    {
        let (mut terms, mut cycles) = (Vec::new(), step.cycles);
        let mut pending = Vec::from_iter(step.operands.iter().rev());
        while let Some(&operand) = pending.pop() {
            if is_link[operand.step] {
                cycles += flow.steps[operand.step].cycles;
                pending.extend(flow.steps[operand.step].operands.iter().rev());
            } else {
                let step = places[operand.step];
                terms.push(Operand { step, ..operand });
            }
        }
        if terms.len() > step.operands.len() {
            chain(&mut steps, step, terms, cycles);
        } else {
            let operands = terms;
            steps.push(Step { operands, ..*step });
        }
        places[place] = steps.len() - 1;
    }
    let blocks = flow.blocks.clone();
    Dataflow { steps, blocks }
}
