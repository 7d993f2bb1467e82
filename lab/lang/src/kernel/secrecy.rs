//! Marks every value and region that may depend on a `secret`, across all entry points.

use super::{Access, Entry, Node, Op, Program, Region, Statement};
use crate::ops::NodeId;

pub(super) fn propagate(program: &mut Program) {
    let mut machine_state = false;
    loop {
        let mut changed = false;
        for Entry { nodes, body, .. } in &mut program.entries {
            let mut pass = Pass {
                nodes,
                regions: &mut program.regions,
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

struct Pass<'a> {
    nodes: &'a mut [Node],
    regions: &'a mut [Region],
    /// Whether an instruction that has no result, and so only sets state, was given a secret.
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
                    arguments, results, ..
                } => {
                    let secret = arguments.iter().any(|&argument| self.secret(argument));
                    raise(
                        &mut self.machine_state,
                        results.is_empty() && (secret || guarded),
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
