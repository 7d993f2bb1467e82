//! Builds the function again, with the cover's instructions in place of their operations.

use cyclesmith_lang::ops::BinaryOp::Sub;
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::cover::{Application, Cover};
use crate::capabilities::patterns::Patterns;
use crate::capabilities::search::Value;
use crate::ir::function::{Function, Usage};
use crate::ir::graph::{Fusion, Graph, Id, MOST_INPUTS, Op};

/// What a cover has chosen, apart from the function.
pub(super) struct Rewrite {
    usage: Usage,
    choices: FxHashMap<Id, Value>,
    applications: FxHashMap<usize, (Application, Fusion)>,
}

impl Rewrite {
    pub(super) fn new(
        (target, patterns): (&Target, &Patterns),
        function: &Function,
        usage: &Usage,
        cover: &Cover<'_>,
        (demand, needs): (Vec<u128>, &[[u128; MOST_INPUTS]]),
    ) -> Self {
        let graph = &function.graph;
        let mut rewrite = Self {
            usage: Usage {
                uses: vec![0; graph.len()],
                demand,
            },
            choices: FxHashMap::default(),
            applications: FxHashMap::default(),
        };
        let mut pending = Vec::from_iter(function.kept(usage).into_iter().map(Value::Node));
        while let Some(value) = pending.pop() {
            match value {
                Value::Node(id)
                    if std::mem::replace(&mut rewrite.usage.uses[id.index()], 1) == 0 =>
                {
                    match cover.choice(id) {
                        Some(choice) => {
                            rewrite.choices.insert(id, choice.clone());
                            pending.push(choice.clone());
                        }
                        None => {
                            pending.extend(graph[id].operands().iter().copied().map(Value::Node))
                        }
                    }
                }
                Value::Chain(_, terms) => pending.extend(terms.into_iter().map(|(term, _)| term)),
                Value::Result(number, _) if !rewrite.applications.contains_key(&number) => {
                    let application = cover.application(number).clone();
                    let compound = &patterns.compounds.list[application.compound];
                    let known = |&id: &Id| (patterns.graph[id].zeros, patterns.graph[id].signs);
                    let fusion = Fusion {
                        instruction: compound.instruction,
                        fields: application.fields.clone(),
                        needs: needs[number],
                        results: compound.results.iter().map(known).collect(),
                        latency: target.latency(compound.instruction),
                        secret_address: (application.load)
                            .is_some_and(|load| graph[graph[load].operands()[0]].mark.secret),
                    };
                    pending.extend_from_slice(&application.values);
                    rewrite.applications.insert(number, (application, fusion));
                }
                _ => {}
            }
        }
        // A result is as the node was, on the bits that it was matched for.
        for (id, choice) in &rewrite.choices {
            if let Value::Result(number, result) = *choice
                && let Some((_, fusion)) = rewrite.applications.get_mut(&number)
            {
                fusion.results[usize::from(result)].0 |=
                    graph[*id].zeros & rewrite.usage.demand[id.index()];
            }
        }
        rewrite
    }

    pub(super) fn apply(&self, function: &mut Function) {
        let mut built = FxHashMap::default();
        function.rebuild(&self.usage, &mut |old, id, graph, became| {
            Some(self.build(self.choices.get(&id)?, (old, became), graph, &mut built))
        });
    }

    fn build(
        &self,
        value: &Value,
        before @ (old, became): (&Graph, &[Id]),
        graph: &mut Graph,
        built: &mut FxHashMap<usize, Id>,
    ) -> Id {
        match value {
            Value::Node(id) => became[id.index()],
            Value::Constant(value) => graph.constant(*value),
            Value::Chain(op, terms) => {
                let (added, subtracted) = (
                    terms.iter().filter(|term| !term.1),
                    terms.iter().filter(|term| term.1),
                );
                let mut sum = None;
                for (term, negative) in added.chain(subtracted) {
                    let term = self.build(term, before, graph, built);
                    sum = Some(match (sum, negative) {
                        (None, false) => term,
                        (Some(sum), false) => graph.binary(*op, sum, term),
                        (sum, true) => graph.binary(Sub, sum.unwrap_or(Graph::ZERO), term),
                    });
                }
                sum.unwrap_or(Graph::ZERO)
            }
            Value::Result(number, result) => {
                if !built.contains_key(number) {
                    let (application, fusion) = &self.applications[number];
                    let operands = application
                        .values
                        .iter()
                        .map(|value| self.build(value, before, graph, built));
                    let operands = Vec::from_iter(operands);
                    let load = application.load.map(|load| &old[load]);
                    let access = load.and_then(|load| match load.op {
                        Op::Load { access, .. } => access,
                        _ => None,
                    });
                    graph.context.mark.secret = load.is_some_and(|load| load.mark.secret);
                    built.insert(*number, graph.fuse(fusion.clone(), access, &operands));
                }
                graph.result(built[number], *result)
            }
        }
    }
}
