//! Gives the instructions that do several operations their sites, before anything is reordered.

mod chains;
mod cover;
mod find;
mod misses;
mod rewrite;
mod shape;

use std::cell::OnceCell;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::Target;
use rustc_hash::FxHashSet;

use crate::capabilities::abilities::Abilities;
use crate::capabilities::compounds::Compound;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::search::Subject;
use crate::ir::function::{Function, Usage};
use cover::Cover;
use find::Finder;
pub(crate) use misses::Miss;
use rewrite::Rewrite;
use shape::Shape;

/// What the target can do.
#[derive(Clone, Copy)]
pub(crate) struct Means<'a> {
    pub target: &'a Target,
    pub patterns: &'a Patterns,
    pub abilities: &'a Abilities,
}

pub(crate) fn fuse(mut function: Function, means: Means<'_>) -> Function {
    let usage = function.usage();
    let rewrite = search(
        &function,
        &usage,
        means,
        &|compound| !compound.is_simple,
        &mut |finder| {
            finder.choose(false);
            let bits = (std::mem::take(&mut finder.demand), &finder.needs[..]);
            Rewrite::new(
                (means.target, means.patterns),
                &function,
                &usage,
                &finder.cover,
                bits,
            )
        },
    );
    rewrite.apply(&mut function);
    function
}

/// The instruction at each site that those from number `first` have, whatever they cost, and their near misses.
pub(crate) fn sites(
    function: &Function,
    means: Means<'_>,
    first: usize,
) -> (Vec<usize>, Vec<Miss>) {
    let wanted = |compound: &Compound| compound.instruction >= first;
    search(function, &function.usage(), means, &wanted, &mut |finder| {
        finder.choose(true);
        let compounds = &means.patterns.compounds.list;
        let sites = finder
            .cover
            .in_use()
            .map(|each| compounds[each.compound].instruction);
        (sites.collect(), finder.misses(&wanted))
    })
}

fn search<T>(
    function: &Function,
    usage: &Usage,
    Means {
        target,
        patterns,
        abilities,
    }: Means<'_>,
    wanted: &dyn Fn(&Compound) -> bool,
    then: &mut dyn FnMut(&mut Finder<'_>) -> T,
) -> T {
    let (graph, shape) = (&function.graph, Shape::new(function, usage));
    // Of instructions that do the same in the same time, such as opposite rotates, one is enough.
    let mut seen = FxHashSet::default();
    let mut is_new = |compound: &Compound| {
        let described = &target.isa().instructions[compound.instruction];
        let mut operands = described.operands.iter().zip(&compound.fixed);
        let is_open = operands.any(|(operand, field)| {
            matches!(operand.kind, OperandKind::Immediate { .. }) && field.is_none()
        });
        let updates = Vec::from_iter(described.operands.iter().map(|operand| {
            matches!(
                operand.kind,
                OperandKind::Register {
                    access: Access::InOut,
                    ..
                }
            )
        }));
        let key = (
            compound.results.clone(),
            updates,
            target.latency(compound.instruction),
        );
        is_open || !described.excluded.is_empty() || seen.insert(key)
    };
    let compounds = patterns.compounds.list.iter().enumerate();
    let compounds = compounds.filter(|(_, compound)| wanted(compound) && is_new(compound));
    let candidates = find::candidates(patterns, compounds, Some(&shape.features));
    let subject = Subject {
        graph,
        uses: &usage.uses,
        reaches: &|id, root| shape.reaches(id, root),
    };
    let (sources, mut demand) = (function.sources(), usage.demand.clone());
    let heads = Vec::from_iter(graph.ids().map(|_| OnceCell::new()));
    loop {
        let mut finder = Finder {
            target,
            patterns,
            graph,
            subject: &subject,
            shape: &shape,
            heads: &heads,
            candidates: &candidates,
            cover: Cover::new(function, usage, &shape.is_address, abilities),
            demand: demand.clone(),
            needs: Vec::new(),
            is_operand: vec![false; graph.len()],
        };
        if !candidates.is_empty() {
            finder.run();
        }
        // A site may need more of a loop's variable than the pass before was searched for.
        let mut is_settled = true;
        for (parameter, sources) in sources.iter().filter(|(id, _)| usage.uses[id.index()] > 0) {
            for source in sources {
                let bits = finder.demand[parameter.index()];
                is_settled &= bits & !finder.demand[source.index()] == 0;
                demand[source.index()] |= bits;
            }
        }
        if is_settled {
            return then(&mut finder);
        }
    }
}
