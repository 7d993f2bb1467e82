//! Other groupings of the sums and exclusive ors in a pattern, since a kernel's own are reordered.

use cyclesmith_lang::ops::BinaryOp::{Add, Xor};
use rustc_hash::FxHashMap;

use crate::ir::graph::{Graph, Id};

/// A larger pattern is unlikely to match in any grouping.
const LARGEST: usize = 24;

/// `root`, and what it is with `(a op b) op c` regrouped in any one place.
pub(super) fn groupings(graph: &mut Graph, root: Id) -> Vec<Id> {
    let mut roots = vec![root];
    let cone = Some(graph.cone(root))
        .filter(|cone| cone.len() <= LARGEST)
        .unwrap_or_default();
    for &id in &cone {
        let Some((op @ (Add | Xor), left, right)) = graph.as_binary(id) else {
            continue;
        };
        for (inner, c) in [(left, right), (right, left)] {
            let Some((_, a, b)) = graph.as_binary(inner).filter(|&(other, ..)| other == op) else {
                continue;
            };
            for (first, last) in [(a, b), (b, a)] {
                let pair = graph.binary(op, first, c);
                let regrouped = graph.binary(op, pair, last);
                roots.push(replaced(graph, &cone, id, regrouped));
            }
        }
    }
    roots
}

/// The last node of `cone`, with `new` in place of `old`.
fn replaced(graph: &mut Graph, cone: &[Id], old: Id, new: Id) -> Id {
    let mut became = FxHashMap::from_iter([(old, new)]);
    let mut last = new;
    for &id in cone.iter().filter(|&&id| id > old) {
        let (op, operands) = (graph[id].op, graph[id].operands().iter());
        let operands: Vec<Id> = operands
            .map(|each| *became.get(each).unwrap_or(each))
            .collect();
        last = graph.raw(op, &operands);
        became.insert(id, last);
    }
    last
}
