//! Finds for each operand one value that serves wherever the meaning uses it.

use cyclesmith_lang::isa::OperandKind;

use super::constants::{self, Equation};
use super::tree::{Tree, identity, link_at, term_demand};
use super::{Difference, Match, Search, Then, Value};
use crate::capabilities::inputs::operand_of;
use crate::ir::graph::{Id, Op};

impl<'a> Search<'a> {
    pub(super) fn bind(
        &mut self,
        operand: usize,
        value: Value,
        demand: u128,
        then: Then<'_, 'a>,
    ) -> bool {
        self.bound.push((operand, value, demand));
        let done = self.value_of(operand).is_some() && then(self);
        let value = self.bound.pop().map(|(_, value, _)| value);
        match value {
            Some(Value::Node(_))
                if !done && self.is_tolerant && self.value_of(operand).is_some() =>
            {
                self.despite(self.root, Difference::Operand(operand), then)
            }
            _ => done,
        }
    }

    /// The nodes that would do for an operand, the deepest first. It is `None` if it has met none.
    pub(super) fn nodes_for(&self, operand: usize) -> Option<Vec<Id>> {
        let mut common: Option<Vec<Id>> = None;
        for (_, value, demand) in self.bound.iter().filter(|each| each.0 == operand) {
            let Value::Node(id) = value else { continue };
            let aliases = self.subject.aliases(*id, *demand);
            match &mut common {
                Some(common) => common.retain(|id| aliases.contains(id)),
                None => common = Some(aliases),
            }
        }
        let mut nodes = common?;
        nodes.retain(|&id| (self.subject.reaches)(id, self.root));
        nodes.sort_unstable();
        Some(nodes)
    }

    fn value_of(&self, operand: usize) -> Option<Value> {
        let own = self.bound.iter().filter(|each| each.0 == operand);
        let mut chains = own.filter(|each| !matches!(each.1, Value::Node(_)));
        let Some(nodes) = self.nodes_for(operand) else {
            let (_, first, _) = chains.next()?;
            let fits = self.subject.is_within_reach(first, self.root)
                && chains.all(|(_, other, _)| other == first);
            return fits.then(|| first.clone());
        };
        let fits = |&id: &Id| {
            chains
                .clone()
                .all(|(_, chain, demand)| self.is_chain(id, chain, *demand))
        };
        let is_unused = |id: &Id| self.subject.uses[id.index()] == 0;
        nodes
            .into_iter()
            .filter(fits)
            .min_by_key(is_unused)
            .map(Value::Node)
    }

    /// Whether `id` joins just the terms of `chain`.
    fn is_chain(&self, id: Id, chain: &Value, demand: u128) -> bool {
        let (graph, Value::Chain(op, terms)) = (self.graph, chain) else {
            return false;
        };
        let demand = term_demand(*op, demand);
        let Some(own) = link_at(graph, *op, id, demand) else {
            return false;
        };
        let tree = Tree::new(graph, self.subject.uses, *op, &own, demand);
        let taken =
            terms.iter().try_fold(
                tree.untouched(graph),
                |taken, (term, negative)| match *term {
                    Value::Node(id) => tree.take(graph, (id, *negative), &taken, 0),
                    Value::Constant(value) => tree.take_constant(graph, value, *negative, &taken),
                    _ => None,
                },
            );
        let rest = taken.and_then(|taken| tree.remainder(graph, &taken, false));
        matches!(rest, Some(Value::Constant(left)) if (left ^ identity(graph, *op)) & demand == 0)
    }

    /// The match, once all of the meaning has been met.
    pub(super) fn finish(&self) -> Option<Match> {
        let compound = self.sought.compound;
        let mut found = Match {
            values: Default::default(),
            needs: Default::default(),
            fields: compound.fixed.clone(),
            load: self.load,
            difference: self.difference,
        };
        let mut differ = |difference| {
            let is_first = found.difference.replace((self.root, difference)).is_none();
            (self.is_tolerant && is_first).then_some(())
        };
        let (solution, failed) = constants::solve(self.meaning, &self.equations);
        let operands = &self.target.isa().instructions[compound.instruction].operands;
        let is_immediate =
            |operand: usize| matches!(operands[operand].kind, OperandKind::Immediate { .. });
        if let Some(Equation {
            pattern,
            value,
            demand,
        }) = failed
        {
            let operand =
                constants::operands(self.meaning, pattern).find(|&each| is_immediate(each))?;
            differ(Difference::Immediate(operand, Some(value & demand)))?;
        }
        for operand in 0..operands.len() {
            let own = self.bound.iter().filter(|each| each.0 == operand);
            let need = own.map(|each| each.2).reduce(|a, b| a | b);
            match (need, solution.holds[operand]) {
                (Some(_), true) => return None,
                (Some(need), false) => {
                    (found.values[operand], found.needs[operand]) =
                        (Some(self.value_of(operand)?), need);
                }
                (None, true) if is_immediate(operand) => {
                    let field = solution.values[operand];
                    found.fields[operand] = Some(field as u64);
                    if !self.target.isa().instructions[compound.instruction]
                        .allows(operand, field as u64)
                    {
                        differ(Difference::Immediate(operand, Some(field)))?;
                    }
                }
                (None, true) => {
                    found.values[operand] = Some(Value::Constant(solution.values[operand]));
                    found.needs[operand] = self.constant_need(operand);
                }
                (None, false) => {}
            }
        }
        let fields = Vec::from_iter(found.fields.iter().map(|field| field.unwrap_or(0)));
        (self.is_tolerant || self.target.holds_immediates(compound.instruction, &fields))
            .then_some(found)
    }

    /// The bits of a constant operand that the equations depend on.
    fn constant_need(&self, operand: usize) -> u128 {
        let mut need = 0;
        for equation in &self.equations {
            let mut demands =
                rustc_hash::FxHashMap::from_iter([(equation.pattern, equation.demand)]);
            for id in self.meaning.cone(equation.pattern).into_iter().rev() {
                let (node, demand) = (&self.meaning[id], demands[&id]);
                for (&each, bits) in node
                    .operands()
                    .iter()
                    .zip(self.meaning.operand_demands(id, demand))
                {
                    *demands.entry(each).or_default() |= bits;
                }
                if matches!(node.op, Op::Input(number) if operand_of(number) == operand) {
                    need |= demand;
                }
            }
        }
        need
    }
}
