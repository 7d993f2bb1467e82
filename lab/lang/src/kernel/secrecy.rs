//! Marks every value and region that may depend on a `secret`, across all entry points.
//!
//! A routine is followed afresh for each pattern of secret arguments, so that what one caller gives
//! it does not taint what another gets back. Its own values are secret if they are in any call.

use std::collections::HashMap;

use super::{Access, Call, Entry, Op, OriginId, Program, Reference, RegionKind, Statement};
use crate::isa::{self, Effect, Instruction};
use crate::ops::{BinaryOp, Compute, NodeId};

pub(super) fn propagate(program: &mut Program) {
    let mut found = Findings {
        nodes: program
            .bodies()
            .map(|body| vec![false; body.nodes.len()])
            .collect(),
        regions: program.regions.iter().map(|region| region.secret).collect(),
        machine_state: false,
        calls: HashMap::new(),
        state_changed: true,
    };
    while std::mem::take(&mut found.state_changed) {
        found.calls.clear();
        for (place, entry) in program.entries.iter().enumerate() {
            Pass::new(program, &mut found, entry, &[]).settle(place, false);
        }
    }
    for (region, secret) in program.regions.iter_mut().zip(found.regions) {
        region.secret = secret;
    }
    let routines = program.routines.iter_mut().map(|routine| &mut routine.code);
    for (body, secrets) in program.entries.iter_mut().chain(routines).zip(found.nodes) {
        for (node, secret) in body.nodes.iter_mut().zip(secrets) {
            node.secret = secret;
        }
    }
}

/// Whether it is one of `ops`, and not by a power of two, which would be a shift or a mask.
fn applies(ops: &[BinaryOp], compute: Compute, constant: impl Fn(NodeId) -> Option<u128>) -> bool {
    matches!(compute, Compute::Binary(op, _, by)
        if ops.contains(&op) && !constant(by).is_some_and(u128::is_power_of_two))
}

fn instruction_applies(ops: &[BinaryOp], instruction: &Instruction) -> bool {
    let meaning = instruction.logic();
    (meaning.nodes.iter()).any(|node| {
        matches!(node.op, isa::Op::Compute(compute) if applies(ops, compute, |id| meaning.constant(id)))
    })
}

impl Program {
    /// Where a value that may depend on a secret is divided, or divides another.
    pub fn secret_divisions(&self) -> Vec<OriginId> {
        self.secret_uses(&[BinaryOp::Div, BinaryOp::Rem])
    }

    /// Where one is a factor of a product of integers.
    pub fn secret_products(&self) -> Vec<OriginId> {
        self.secret_uses(&[BinaryOp::Mul, BinaryOp::MulHigh])
    }

    fn secret_uses(&self, ops: &[BinaryOp]) -> Vec<OriginId> {
        let mut found = Vec::new();
        for entry in self.bodies() {
            let constant = |id| match entry.node(id).op {
                Op::Compute(Compute::Constant(value)) => Some(value),
                _ => None,
            };
            let is_secret = |id: &NodeId| entry.node(*id).secret;
            for statement in entry.statements() {
                match statement {
                    Statement::Define(id) if is_secret(id) => {
                        let node = entry.node(*id);
                        let leaks = matches!(node.op, Op::Compute(compute) if applies(ops, compute, constant));
                        found.extend(leaks.then_some(node.origin));
                    }
                    Statement::Instruction {
                        instruction,
                        arguments,
                        results,
                        origin,
                    }
                    | Statement::Elementwise {
                        instruction,
                        arguments,
                        results,
                        origin,
                    } if arguments.iter().chain(results).any(is_secret) => {
                        let leaks = instruction_applies(ops, &self.instructions[*instruction].1);
                        found.extend(leaks.then_some(*origin));
                    }
                    _ => {}
                }
            }
        }
        found
    }
}

/// What is secret in any call.
struct Findings {
    /// In the order of [`Program::bodies`].
    nodes: Vec<Vec<bool>>,
    regions: Vec<bool>,
    /// Whether an instruction that sets the instruction set's state was given a secret.
    machine_state: bool,
    /// What each routine makes of what it is given, while the state stays as it is.
    calls: HashMap<Given, Left>,
    state_changed: bool,
}

/// What is secret as a routine starts.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Given {
    routine: usize,
    guarded: bool,
    inputs: Vec<bool>,
    contents: Vec<bool>,
    addresses: Vec<bool>,
}

/// What is secret as it ends.
#[derive(Clone)]
struct Left {
    results: Vec<bool>,
    /// For each reference, whether a secret was stored through it.
    stored: Vec<bool>,
}

/// One call of an entry point or a routine.
struct Pass<'a> {
    program: &'a Program,
    found: &'a mut Findings,
    code: &'a Entry,
    references: &'a [Reference],
    nodes: Vec<bool>,
    /// For buffers and parameters, which are this call's own.
    regions: Vec<bool>,
    stored: Vec<bool>,
    changed: bool,
}

impl<'a> Pass<'a> {
    fn new(
        program: &'a Program,
        found: &'a mut Findings,
        code: &'a Entry,
        references: &'a [Reference],
    ) -> Self {
        Self {
            program,
            found,
            code,
            references,
            nodes: vec![false; code.nodes.len()],
            regions: program.regions.iter().map(|region| region.secret).collect(),
            stored: vec![false; program.regions.len()],
            changed: true,
        }
    }

    /// Goes over the code until nothing more is secret, and adds that to the findings for `body`.
    fn settle(&mut self, body: usize, guarded: bool) {
        while std::mem::take(&mut self.changed) {
            self.block(&self.code.body, guarded);
        }
        let nodes = self.found.nodes[body].iter_mut().zip(&self.nodes);
        for (ever, now) in nodes.chain(self.found.regions.iter_mut().zip(&self.regions)) {
            *ever |= now;
        }
    }

    fn secret(&self, id: NodeId) -> bool {
        self.nodes[id.index()]
    }

    fn is_state(&self, region: usize) -> bool {
        matches!(self.program.regions[region].kind, RegionKind::State(_))
    }

    fn holds_secret(&self, region: usize) -> bool {
        self.regions[region] || self.is_state(region) && self.found.regions[region]
    }

    fn secret_address(&self, access: Access) -> bool {
        let reference =
            (self.references.iter()).find(|reference| reference.region == access.region);
        let mut parts = access
            .index
            .into_iter()
            .chain(reference.map(|reference| reference.address));
        parts.any(|part| self.secret(part))
    }

    fn mark(&mut self, id: NodeId, secret: bool) {
        raise(&mut self.nodes[id.index()], secret, &mut self.changed);
    }

    fn store(&mut self, region: usize, secret: bool) {
        self.stored[region] |= secret;
        raise(&mut self.regions[region], secret, &mut self.changed);
        if self.is_state(region) {
            raise(
                &mut self.found.regions[region],
                secret,
                &mut self.found.state_changed,
            );
        }
    }

    fn call(&mut self, call: &Call, guarded: bool) {
        let references = || call.references.iter();
        let given = Given {
            routine: call.routine,
            guarded,
            inputs: call.arguments.iter().map(|&id| self.secret(id)).collect(),
            contents: references()
                .map(|access| self.holds_secret(access.region))
                .collect(),
            addresses: references()
                .map(|&access| self.secret_address(access))
                .collect(),
        };
        let left = self.found.calls.get(&given).cloned();
        let left = left.unwrap_or_else(|| self.follow(given));
        for (&result, secret) in call.results.iter().zip(left.results) {
            self.mark(result, secret);
        }
        for (access, secret) in references().zip(left.stored) {
            self.store(access.region, secret);
        }
    }

    fn follow(&mut self, given: Given) -> Left {
        let routine = &self.program.routines[given.routine];
        let mut pass = Pass::new(self.program, self.found, &routine.code, &routine.references);
        for (&input, &secret) in routine.inputs.iter().zip(&given.inputs) {
            pass.mark(input, secret);
        }
        for (place, reference) in routine.references.iter().enumerate() {
            pass.regions[reference.region] = given.contents[place];
            pass.mark(reference.address, given.addresses[place]);
        }
        pass.settle(self.program.entries.len() + given.routine, given.guarded);
        let left = Left {
            results: routine.results.iter().map(|&id| pass.secret(id)).collect(),
            stored: (routine.references.iter())
                .map(|reference| pass.stored[reference.region])
                .collect(),
        };
        self.found.calls.insert(given, left.clone());
        left
    }

    /// `guarded` says that whether the block runs depends on a secret.
    fn block(&mut self, block: &[Statement], guarded: bool) {
        for statement in block {
            match statement {
                Statement::Define(id) => {
                    let secret = match self.code.node(*id).op {
                        Op::Compute(compute) => {
                            compute.operands().any(|operand| self.secret(operand))
                        }
                        Op::Load(access) => {
                            self.holds_secret(access.region) || self.secret_address(access)
                        }
                        Op::Length(_) | Op::Variable | Op::Address { .. } => false,
                    };
                    self.mark(*id, secret);
                }
                Statement::Store { access, value, .. } => {
                    let secret = guarded || self.secret(*value) || self.secret_address(*access);
                    self.store(access.region, secret);
                }
                Statement::Call(call) => self.call(call, guarded),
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
                }
                | Statement::Elementwise {
                    instruction,
                    arguments,
                    results,
                    ..
                } => {
                    let effects = &self.program.instructions[*instruction].1.meaning.effects;
                    let sets_state = effects
                        .iter()
                        .any(|effect| matches!(effect, Effect::WriteState { .. }));
                    let secret = arguments.iter().any(|&argument| self.secret(argument));
                    raise(
                        &mut self.found.machine_state,
                        sets_state && (secret || guarded),
                        &mut self.found.state_changed,
                    );
                    for &result in results {
                        self.mark(result, secret || self.found.machine_state);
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
