//! Tries a nest at each width of element and each LMUL, and keeps the code that an estimate says is fastest.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::Instruction;
use cyclesmith_lang::kernel::{Op, Statement};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp};
use rustc_hash::FxHashSet;

use super::allocate::{Allocation, PASSES, allocate};
use super::clock::Clock;
use super::code::{Line, Storage};
use super::flow::Flow;
use super::nest::Nest;
use super::order::order;
use super::places::Places;
use super::select::select;
use super::unit::Unit;

/// How many passes a `lanes for` is taken to have, where that is not known.
const USUAL_LANES: u32 = 256;
/// The cycles that each strip of lanes costs besides its steps.
const STRIP_CYCLES: f64 = 4.0;
/// Beyond this many variables in memory, a smaller LMUL is surely better.
const MOST_EVICTIONS: usize = 12;
/// The share of a core's issue slots that scalar and vector code together can fill.
const FILLED_SLOTS: f64 = 0.85;

pub(super) struct Plan<'a> {
    pub unit: Unit<'a>,
    pub nest: &'a Nest<'a>,
    pub spans: Vec<Vec<Line>>,
    pub storage: Storage,
    pub allocation: Allocation,
    /// As in [`Flow`].
    pub kept: FxHashSet<NodeId>,
    pub cycles: f64,
}

/// Narrows the elements for as long as that pays. If no width serves, the outcome is the narrowest's.
pub(super) fn fastest_at_any_width<'a>(
    widest_first: impl Iterator<Item = Unit<'a>>,
    nest: (&'a Nest<'a>, &'a Places),
    called: &[(usize, Instruction)],
    exported: &[NodeId],
) -> Result<Option<Plan<'a>>, Diagnostic> {
    let mut best = Ok(None::<Plan<'a>>);
    for unit in widest_first {
        match (&best, fastest(unit, nest, called, exported)) {
            (Ok(Some(wider)), Ok(Some(plan))) if plan.cycles < wider.cycles => {
                best = Ok(Some(plan))
            }
            (Ok(Some(_)), _) => break,
            (_, outcome) => best = outcome,
        }
    }
    best
}

/// Doubles LMUL for as long as that pays. It is `None` if no choice has registers enough.
pub(super) fn fastest<'a>(
    unit: Unit<'a>,
    (nest, places): (&'a Nest<'a>, &'a Places),
    called: &[(usize, Instruction)],
    exported: &[NodeId],
) -> Result<Option<Plan<'a>>, Diagnostic> {
    let (known, fewest) = (nest.known_passes(), unit.eighths(unit.format(true)) / 8);
    let mut best: Option<Plan<'a>> = None;
    for registers in [1, 2, 4, 8]
        .into_iter()
        .filter(|&registers| registers >= fewest)
    {
        let elements = unit.machine.length * registers / unit.bits;
        // An element has to be able to hold its own number.
        if elements.ilog2() > unit.bits {
            break;
        }
        let lanes = (elements / unit.group as u32).min(known.unwrap_or(u32::MAX));
        let mut flow = match Flow::new(
            Unit {
                registers,
                lanes,
                ..unit
            },
            (nest, places),
            called,
            exported,
        ) {
            Err(_) if best.is_some() => break,
            flow => flow?,
        };
        select(&mut flow)?;
        let patience = if best.is_some() {
            MOST_EVICTIONS
        } else {
            usize::MAX
        };
        let Some(first) = plan(&flow, false, patience)? else {
            break;
        };
        let second = if first.allocation.is_complete {
            None
        } else {
            plan(&flow, true, MOST_EVICTIONS)?
        };
        let better = second
            .filter(|second| second.cycles < first.cycles)
            .unwrap_or(first);
        if best
            .as_ref()
            .is_some_and(|best| best.cycles <= better.cycles)
        {
            break;
        }
        best = Some(better);
        if Some(lanes) == known {
            break;
        }
    }
    Ok(best)
}

fn plan<'a>(
    flow: &Flow<'a>,
    is_crowded: bool,
    patience: usize,
) -> Result<Option<Plan<'a>>, Diagnostic> {
    let (unit, nest, mut storage) = (flow.unit, flow.nest, flow.storage.clone());
    let mut spans = order(flow, is_crowded);
    let allocation = allocate(unit, nest, &mut storage, &mut spans, patience)?;
    let cycles = estimate(unit, nest, &spans);
    Ok(allocation.map(|allocation| Plan {
        unit,
        nest,
        spans,
        storage,
        allocation,
        kept: flow.kept.clone(),
        cycles,
    }))
}

fn estimate(unit: Unit<'_>, nest: &Nest<'_>, spans: &[Vec<Line>]) -> f64 {
    let lanes = unit.lanes + u32::from(nest.scalar_lane.is_some());
    let strips = match nest.known_passes() {
        Some(passes) => f64::from(passes.div_ceil(lanes)),
        None => f64::from(USUAL_LANES) / f64::from(lanes),
    };
    let each = spans.iter().zip(&nest.spans).map(|(lines, span)| {
        let runs = (span.depth.checked_sub(1))
            .map_or(1.0, |inner| strips * f64::from(PASSES).powi(inner as i32));
        runs * span_cycles(unit, nest, lines)
    });
    each.sum::<f64>() + STRIP_CYCLES * strips
}

fn span_cycles(unit: Unit<'_>, nest: &Nest<'_>, lines: &[Line]) -> f64 {
    let (mut clock, mut instructions, mut accesses) = (Clock::new(unit), 0, 0);
    for line in lines {
        instructions += match line {
            Line::Vector(step) => {
                clock.issue(step);
                1
            }
            Line::Scalar(statement, reach) if nest.is_in_scalar_lane(statement) => {
                accesses += u32::from(reach.is_some());
                scalar_instructions(unit, nest, statement)
            }
            Line::Scalar(..) => 0,
        };
    }
    let slots = unit
        .target
        .issue_width()
        .finite()
        .map_or(f64::INFINITY, f64::from);
    let issue = if nest.scalar_lane.is_some() {
        f64::from(instructions) / (slots * FILLED_SLOTS)
    } else {
        0.0
    };
    // The scalar lane's loads and stores may take the port that the vectors' need.
    f64::from(clock.end() + accesses).max(issue)
}

fn scalar_instructions(unit: Unit<'_>, nest: &Nest<'_>, statement: &Statement) -> u32 {
    let Statement::Define(id) = *statement else {
        return 1;
    };
    match nest.node(id).op {
        Op::Compute(Compute::Unary(UnaryOp::Resize, _)) => 0,
        Op::Compute(Compute::Binary(BinaryOp::Rotl | BinaryOp::Rotr, ..))
            if !unit.scalar.rotates(nest.node(id).width) =>
        {
            3
        }
        Op::Compute(Compute::Select(..) | Compute::Unary(..)) => 4,
        _ => 1,
    }
}
