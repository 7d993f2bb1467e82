//! One more lane, on the scalar units, which have little else to do while short vectors are at work.

use cyclesmith_lang::kernel::{Access, Node, Op, Statement};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId};
use rustc_hash::FxHashMap;

use super::nest::{Nest, results};

/// A `lanes for` of straight code, whose body starts with a copy for the pass before the counter's; and that
/// pass's counter, which is the first of the copy's nodes.
pub(super) fn with_scalar_lane(
    nodes: &mut Vec<Node>,
    statements: &[Statement],
) -> Option<(Statement, NodeId)> {
    let [
        Statement::Loop {
            variables,
            body,
            repeat,
            in_lanes: true,
            origin,
        },
    ] = statements
    else {
        return None;
    };
    let is_straight = |each: &Statement| {
        matches!(
            each,
            Statement::Define(_) | Statement::Store { .. } | Statement::Check { .. }
        )
    };
    let (counter, true) = (variables[0], body.iter().all(is_straight)) else {
        return None;
    };
    let Op::Compute(next) = nodes[counter.next.index()].op else {
        return None;
    };
    let (step, own) = (
        next.operands().find(|&id| id != counter.node)?,
        NodeId(nodes.len() as u32),
    );
    nodes.push(Node {
        op: Op::Compute(Compute::Binary(BinaryOp::Sub, counter.node, step)),
        ..nodes[counter.node.index()].clone()
    });
    let (mut copies, mut copied) = (
        FxHashMap::from_iter([(counter.node, own)]),
        vec![Statement::Define(own)],
    );
    for statement in body {
        let copy = |id: NodeId| copies.get(&id).copied().unwrap_or(id);
        let moved = |access: Access| Access {
            index: access.index.map(copy),
            ..access
        };
        match *statement {
            Statement::Store {
                access,
                value,
                origin,
            } => copied.push(Statement::Store {
                access: moved(access),
                value: copy(value),
                origin,
            }),
            Statement::Define(id) => {
                let mut node = nodes[id.index()].clone();
                node.op = match node.op {
                    Op::Compute(compute) => Op::Compute(compute.map(copy)),
                    Op::Load(access) => Op::Load(moved(access)),
                    other => other,
                };
                let new = NodeId(nodes.len() as u32);
                nodes.push(node);
                copies.insert(id, new);
                copied.push(Statement::Define(new));
            }
            _ => {}
        }
    }
    let (variables, body) = (variables.clone(), [copied, body.clone()].concat());
    Some((
        Statement::Loop {
            variables,
            body,
            repeat: *repeat,
            in_lanes: true,
            origin: *origin,
        },
        own,
    ))
}

impl Nest<'_> {
    pub(super) fn is_in_scalar_lane(&self, statement: &Statement) -> bool {
        let own = match statement {
            Statement::Store { access, .. } => access.index,
            other => results(other).first().copied(),
        };
        self.scalar_lane.is_some_and(|first| own >= Some(first))
    }
}
