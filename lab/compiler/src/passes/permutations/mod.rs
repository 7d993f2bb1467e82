//! Finds networks that only move bits, however they are written. It classes them as
//! permutations, and gives them to an instruction that gathers bits where that is shorter.

mod linear;

use std::collections::BTreeSet;

use cyclesmith_lang::ops::{BinaryOp, mask};
use rustc_hash::FxHashMap;

use crate::capabilities::patterns::{Gather, Patterns};
use crate::ir::class::Class;
use crate::ir::function::Function;
use crate::ir::graph::{Graph, Id, Op};

/// Fewer operations than this are a rotate or a field, not a network.
const SMALLEST: usize = 8;
/// Bits that move by fewer distances than this are a rotate, a field or an address.
const FEWEST_DISTANCES: usize = 4;
/// Operations followed for each bit of a register, which allows for moving them one at a time.
const LARGEST_PER_BIT: usize = 5;
/// Cuts tried for one node, the deepest first.
const CUTS: usize = 3;
/// Nodes that may be traced in one function.
const EFFORT: usize = 400_000;

struct Network {
    sources: Vec<Id>,
    cone: Vec<Id>,
    /// Each result bit's place, and its source bit.
    moves: Vec<(u32, u32)>,
}

/// The gathers that replace a network.
struct Replacement {
    sources: Vec<Id>,
    gathers: Vec<(Gather, u128)>,
    kept: u128,
}

pub(crate) fn permutations(mut function: Function, patterns: &Patterns) -> Function {
    let usage = function.usage();
    let outside: Vec<Id> = function
        .roots()
        .chain(function.sources().into_values().flatten())
        .collect();
    let graph = &mut function.graph;
    let mut replacements = FxHashMap::default();
    // A node is searched only if something outside the networks found so far uses it.
    let mut wanted = vec![false; graph.len()];
    for id in outside {
        wanted[id.index()] = true;
    }
    let mut effort = EFFORT;
    for id in graph.ids().rev() {
        if !wanted[id.index()] || usage.uses[id.index()] == 0 {
            continue;
        }
        let ends_network = !matches!(
            graph[id].op,
            Op::Binary(BinaryOp::And | BinaryOp::Shl | BinaryOp::Shr)
        );
        let network = ends_network
            .then(|| find(graph, id, usage.demand[id.index()], &mut effort))
            .flatten();
        for used in network
            .as_ref()
            .map_or(graph[id].operands(), |network| &network.sources)
        {
            wanted[used.index()] = true;
        }
        let Some(network) = network else { continue };
        for &member in &network.cone {
            if graph[member].mark.class != Class::LoadStore {
                graph.set_class(member, Class::Permutation);
            }
        }
        replacements.extend(replace(graph, network, patterns).map(|replacement| (id, replacement)));
    }
    // Building it again forgets how it was written, which the next pass wants to know.
    if !replacements.is_empty() {
        function.rebuild(&usage, &mut |_, id, graph, became| {
            Some(build(graph, replacements.get(&id)?, became))
        });
    }
    function
}

/// Walks down from `root`, and notes each time that all paths pass through one or two nodes.
fn find(graph: &Graph, root: Id, demand: u128, effort: &mut usize) -> Option<Network> {
    let most_sources = if graph.width <= 64 { 2 } else { 1 };
    let (mut frontier, mut stuck) = (BTreeSet::from([root]), Vec::new());
    let (mut cone, mut cuts) = (Vec::new(), Vec::new());
    while let Some(id) = frontier.pop_last()
        && stuck.len() <= most_sources
        && cone.len() < LARGEST_PER_BIT * graph.width as usize
    {
        *effort = effort.checked_sub(1)?;
        let Some(inputs) = linear::inputs(graph, id) else {
            stuck.push(id);
            continue;
        };
        frontier.extend(inputs);
        cone.push(id);
        if cone.len() >= SMALLEST && frontier.len() + stuck.len() <= most_sources {
            cuts.push((
                cone.len(),
                frontier.iter().chain(&stuck).copied().collect::<Vec<Id>>(),
            ));
        }
    }
    cuts.into_iter()
        .rev()
        .take(CUTS)
        .find_map(|(length, sources)| {
            *effort = effort.checked_sub(length)?;
            let cone: Vec<Id> = cone[..length].iter().rev().copied().collect();
            let moves = linear::as_permutation(&linear::trace(graph, &sources, &cone)?, demand)?;
            let distances: BTreeSet<u32> = moves
                .iter()
                .map(|&(place, from)| from.wrapping_sub(place))
                .collect();
            (distances.len() >= FEWEST_DISTANCES).then_some(Network {
                sources,
                cone,
                moves,
            })
        })
}

fn replace(graph: &Graph, network: Network, patterns: &Patterns) -> Option<Replacement> {
    let (
        width,
        Network {
            mut sources,
            cone,
            mut moves,
        },
    ) = (graph.width, network);
    if moves.iter().all(|&(_, from)| from >= width) {
        sources.reverse();
        moves.iter_mut().for_each(|(_, from)| *from -= width);
    }
    if moves.iter().all(|&(_, from)| from < width) {
        sources.truncate(1);
    } else {
        // Two sources share one register, half each.
        for (_, from) in &mut moves {
            *from =
                Some(*from).filter(|from| from % width < width / 2)? - *from / width * (width / 2);
        }
    }
    let kept = moves.iter().fold(0, |kept, &(place, _)| kept | 1 << place);
    let mut missing: u128 = kept;
    let mut gathers = Vec::new();
    while missing != 0 {
        let fresh = |gather: &&Gather| {
            gather.produces & missing != 0 && gather.produces & kept & !missing == 0
        };
        let gather = *patterns
            .gathers
            .iter()
            .filter(fresh)
            .max_by_key(|gather| (gather.produces & missing).count_ones())?;
        gathers.push((gather, control(patterns, gather, &moves)?));
        missing &= !gather.produces;
    }
    (2 * (gathers.len() + sources.len()) <= cone.len()).then_some(Replacement {
        sources,
        gathers,
        kept,
    })
}

/// The constant that makes `gather` do its part of `moves`, proved by tracing its meaning.
fn control(patterns: &Patterns, gather: Gather, moves: &[(u32, u32)]) -> Option<u128> {
    let meaning = &patterns.graph;
    let wanted: Vec<(u32, u32)> = moves
        .iter()
        .copied()
        .filter(|&(place, _)| gather.produces >> place & 1 == 1)
        .collect();
    let control = wanted.iter().fold(0, |control, &(place, from)| {
        control
            | u128::from(from)
                .unbounded_shl(meaning.width.ilog2() * (gather.produces & mask(place)).count_ones())
    });

    let mut graph = Graph::new(meaning.width);
    let (data, constant) = (graph.fresh_input(0), graph.constant(control));
    let mut became = FxHashMap::from_iter([(gather.data, data), (gather.control, constant)]);
    let root = patterns.list[gather.pattern as usize].root;
    for id in meaning
        .cone(root)
        .into_iter()
        .filter(|&id| id != gather.data && id != gather.control)
    {
        let operands: Vec<Id> = meaning[id]
            .operands()
            .iter()
            .map(|operand| became[operand])
            .collect();
        became.insert(id, graph.build(meaning[id].op, &operands));
    }
    let cone: Vec<Id> = graph
        .cone(became[&root])
        .into_iter()
        .filter(|&id| id != data && graph.value(id).is_none())
        .collect();
    let places = wanted
        .iter()
        .fold(!gather.produces, |places, &(place, _)| places | 1 << place);
    (linear::as_permutation(&linear::trace(&graph, &[data], &cone)?, places)? == wanted)
        .then_some(control)
}

fn build(graph: &mut Graph, replacement: &Replacement, became: &[Id]) -> Id {
    let mut data = became[replacement.sources[0].index()];
    if let Some(second) = replacement.sources.get(1) {
        let half = graph.width / 2;
        let (low, high) = (
            graph.low_bits(data, half),
            graph.with(BinaryOp::Shl, became[second.index()], half),
        );
        data = graph.binary(BinaryOp::Or, low, high);
    }
    let joined = replacement.gathers.iter().fold(
        Graph::ZERO,
        |joined,
         &(
            Gather {
                pattern, produces, ..
            },
            control,
        )| {
            let control = graph.constant(control);
            let part = graph.raw(Op::Gather { pattern, produces }, &[data, control]);
            graph.binary(BinaryOp::Or, joined, part)
        },
    );
    graph.with(BinaryOp::And, joined, replacement.kept)
}
