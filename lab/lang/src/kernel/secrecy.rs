//! Marks every value and region that may depend on a `secret`, across all entry points.

use super::{Access, Entry, Node, Op, OriginId, Program, Region, Statement};
use crate::isa::{self, Effect, Instruction};
use crate::ops::{BinaryOp, Compute, NodeId};

pub(super) fn propagate(program: &mut Program) {
    let mut machine_state = false;
    loop {
        let mut changed = false;
        for Entry { nodes, body, .. } in &mut program.entries {
            let mut pass = Pass {
                nodes,
                regions: &mut program.regions,
                instructions: &program.instructions,
                machine_state,
                changed,
            };
            pass.block(body, false);
            (machine_state, changed) = (pass.machine_state, pass.changed);
        }
        if !changed {
            return;
        }
    }
}

/// Whether it divides by something other than a power of two, which would be a shift or a mask.
fn divides(compute: Compute, constant: impl Fn(NodeId) -> Option<u128>) -> bool {
    matches!(compute, Compute::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
        if !constant(divisor).is_some_and(u128::is_power_of_two))
}

fn instruction_divides(instruction: &Instruction) -> bool {
    let meaning = &instruction.meaning;
    (meaning.nodes.iter()).any(|node| {
        matches!(node.op, isa::Op::Compute(compute) if divides(compute, |id| meaning.constant(id)))
    })
}

impl Program {
    /// Where a value that may depend on a secret is divided, or divides another.
    pub fn secret_divisions(&self) -> Vec<OriginId> {
        let mut found = Vec::new();
        for entry in &self.entries {
            let constant = |id| match entry.node(id).op {
                Op::Compute(Compute::Constant(value)) => Some(value),
                _ => None,
            };
            let is_secret = |id: &NodeId| entry.node(*id).secret;
            let mut pending = Vec::from_iter(&entry.body);
            while let Some(statement) = pending.pop() {
                match statement {
                    Statement::Define(id) if is_secret(id) => {
                        let node = entry.node(*id);
                        let leaks =
                            matches!(node.op, Op::Compute(compute) if divides(compute, constant));
                        found.extend(leaks.then_some(node.origin));
                    }
                    Statement::Instruction {
                        instruction,
                        arguments,
                        results,
                        origin,
                    } if arguments.iter().chain(results).any(is_secret) => {
                        let leaks = instruction_divides(&self.instructions[*instruction].1);
                        found.extend(leaks.then_some(*origin));
                    }
                    Statement::If {
                        then, otherwise, ..
                    } => pending.extend(then.iter().chain(otherwise)),
                    Statement::Loop { body, .. } => pending.extend(body),
                    _ => {}
                }
            }
        }
        found
    }
}

struct Pass<'a> {
    nodes: &'a mut [Node],
    regions: &'a mut [Region],
    instructions: &'a [(usize, Instruction)],
    /// Whether an instruction that sets the instruction set's state was given a secret.
    machine_state: bool,
    changed: bool,
}

impl Pass<'_> {
    fn secret(&self, id: NodeId) -> bool {
        self.nodes[id.index()].secret
    }

    fn secret_index(&self, access: Access) -> bool {
        access.index.is_some_and(|index| self.secret(index))
    }

    fn mark(&mut self, id: NodeId, secret: bool) {
        raise(
            &mut self.nodes[id.index()].secret,
            secret,
            &mut self.changed,
        );
    }

    /// `guarded` says that whether the block runs depends on a secret.
    fn block(&mut self, block: &[Statement], guarded: bool) {
        for statement in block {
            match statement {
                Statement::Define(id) => {
                    let secret = match self.nodes[id.index()].op {
                        Op::Compute(compute) => {
                            compute.operands().any(|operand| self.secret(operand))
                        }
                        Op::Load(access) => {
                            self.regions[access.region].secret || self.secret_index(access)
                        }
                        Op::Length(_) | Op::Variable => false,
                    };
                    self.mark(*id, secret);
                }
                Statement::Store { access, value, .. } => {
                    let secret = guarded || self.secret(*value) || self.secret_index(*access);
                    raise(
                        &mut self.regions[access.region].secret,
                        secret,
                        &mut self.changed,
                    );
                }
                Statement::If {
                    condition,
                    then,
                    otherwise,
                    merges,
                    ..
                } => {
                    let chosen = self.secret(*condition);
                    self.block(then, guarded || chosen);
                    self.block(otherwise, guarded || chosen);
                    for merge in merges {
                        self.mark(
                            merge.node,
                            chosen || self.secret(merge.then) || self.secret(merge.otherwise),
                        );
                    }
                }
                Statement::Loop {
                    variables,
                    body,
                    repeat,
                    ..
                } => {
                    let counted = self.secret(*repeat);
                    for variable in variables {
                        self.mark(
                            variable.node,
                            counted || self.secret(variable.initial) || self.secret(variable.next),
                        );
                    }
                    self.block(body, guarded || counted);
                }
                Statement::Instruction {
                    instruction,
                    arguments,
                    results,
                    ..
                } => {
                    let effects = &self.instructions[*instruction].1.meaning.effects;
                    let sets_state = effects
                        .iter()
                        .any(|effect| matches!(effect, Effect::WriteState { .. }));
                    let secret = arguments.iter().any(|&argument| self.secret(argument));
                    raise(
                        &mut self.machine_state,
                        sets_state && (secret || guarded),
                        &mut self.changed,
                    );
                    for &result in results {
                        self.mark(result, secret || self.machine_state);
                    }
                }
                Statement::Check { .. } | Statement::Unset(_) => {}
            }
        }
    }
}

fn raise(flag: &mut bool, to: bool, changed: &mut bool) {
    *changed |= to && !*flag;
    *flag |= to;
}
