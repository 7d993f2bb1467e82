//! Which instructions may be slower than the operations that they replace, so that only a run can tell.

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_lang::ops::BinaryOp::*;
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::abilities::Abilities;
use super::inputs::immediate_width;
use super::patterns::Patterns;
use crate::ir::graph::{Graph, Id, Narrow, Op};

/// What the compiler holds back from. Timing each result tells which is best.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Restraint {
    /// The instructions that it does not choose, by their place in the instruction set.
    pub unused: Vec<usize>,
    /// Whether a site must save an instruction by itself. Those that only save together, or only
    /// save time, keep more values in registers.
    pub is_cautious: bool,
}

/// At least how many cycles an operation takes on a target that has no instruction for it.
/// A rotate that is not alone may be another instruction's work.
fn least_cycles(graph: &Graph, id: Id, is_alone: bool, abilities: &Abilities) -> u32 {
    match graph[id].op {
        _ if graph[id].operands().is_empty() || graph.unwrapped(id).is_some() => 0,
        Op::Binary(CarrylessMul | CarrylessMulHigh | Div | Rem) => graph.width,
        Op::Count(_)
        | Op::Narrow {
            kind: Narrow::SwapBytes,
            ..
        } => graph.width.ilog2(),
        Op::Narrow {
            kind: Narrow::MulMod,
            ..
        } => abilities.multiply_latency + 4,
        Op::Binary(Mul | MulHigh) if graph.value(graph[id].operands()[1]).is_none() => {
            abilities.multiply_latency
        }
        Op::Load { .. } | Op::TableLoad { .. } => abilities.load_latency,
        Op::Narrow {
            kind: Narrow::Rotl | Narrow::Rotr,
            ..
        } if is_alone => 2,
        _ => 1,
    }
}

/// Whether an instruction may lose: by its latency from some operand, by the unit that it occupies,
/// or by the registers that it needs at once.
pub(crate) fn is_doubtful(
    target: &Target,
    patterns: &Patterns,
    abilities: &Abilities,
    instruction: usize,
) -> bool {
    let graph = &patterns.graph;
    let mut compounds = patterns
        .compounds
        .list
        .iter()
        .filter(|each| each.instruction == instruction);
    let simple = patterns
        .list
        .iter()
        .filter(|each| each.instruction == instruction);
    let roots = compounds
        .clone()
        .flat_map(|each| each.results.iter().copied())
        .chain(simple.map(|each| each.root));
    let Some(root) = roots.max_by_key(|&root| graph.cone(root).len()) else {
        return false;
    };
    let is_alone = compounds.all(|each| each.is_simple);
    let (mut after, mut work, mut shortest) = (FxHashMap::from_iter([(root, 0)]), 0, u32::MAX);
    for id in graph.cone(root).into_iter().rev() {
        let (own, above) = (least_cycles(graph, id, is_alone, abilities), after[&id]);
        work += own;
        if matches!(graph[id].op, Op::Input(number) if immediate_width(number) == 0) {
            shortest = shortest.min(above);
        }
        for &operand in graph[id].operands() {
            let longest = after.entry(operand).or_insert(0);
            *longest = (above + own).max(*longest);
        }
    }
    let step = target.costs()[instruction].execute;
    let width = target.issue_width().finite().unwrap_or(1);
    let units = target.pools()[step.pool]
        .slots
        .finite()
        .map_or(u32::MAX, |slots| slots / step.slots);
    let registers = |besides| {
        let operands = target.isa().instructions[instruction].operands.iter();
        operands.filter(|each| matches!(each.kind, OperandKind::Register { access, .. } if access != besides)).count()
    };
    registers(Access::Out) > 2
        || registers(Access::In) > 1
        || target.latency(instruction) > shortest.max(1)
        || step.interval * width > work.max(1).saturating_mul(units)
}
