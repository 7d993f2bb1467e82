//! Finds what a target can do in one instruction, by matching small graphs made for the purpose.

use cyclesmith_lang::ops::{BinaryOp, UnaryOp, mask};
use cyclesmith_target::Target;

use super::abilities::{ANY_REACH, Abilities, lookup};
use super::forms::other_forms;
use super::inputs::Bindings;
use super::matcher::matches;
use super::patterns::Patterns;
use crate::ir::graph::{Graph, Id, Narrow, Op, Upper};
use crate::ir::layout::TABLE_BYTES;
use crate::ir::selection::Binding;

/// A graph of plain inputs.
pub(crate) struct Probe<'a> {
    patterns: &'a Patterns,
    pub graph: Graph,
    pub inputs: [Id; 3],
    /// Whether to pass over instructions that a `where` clause restricts.
    any_operands: bool,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(patterns: &'a Patterns) -> Self {
        let mut graph = Graph::new(patterns.graph.width);
        let inputs = [(); 3].map(|()| graph.fresh_input(0));
        Self {
            patterns,
            graph,
            inputs,
            any_operands: false,
        }
    }

    /// For instructions that are added once the registers are chosen.
    pub(crate) fn unrestricted(patterns: &'a Patterns) -> Self {
        Self {
            any_operands: true,
            ..Self::new(patterns)
        }
    }

    /// The quickest instruction that computes the bits `demand` of `id` from nothing but inputs,
    /// zero and immediates.
    pub(crate) fn single(&mut self, id: Id, demand: u128) -> Option<(u32, Bindings)> {
        let forms = [id].into_iter().chain(other_forms(&mut self.graph, id));
        let found = forms.flat_map(|form| matches(self.patterns, &self.graph, &[], form, demand));
        let found = found.filter(|&(pattern, _)| {
            !(self.any_operands && self.patterns.list[pattern as usize].restricted)
        });
        let direct = found.filter(|(_, bindings)| {
            bindings.iter().all(|binding| match *binding {
                Binding::Value { id, .. } => matches!(
                    self.graph[id].op,
                    Op::Input(_) | Op::Base | Op::Table(_) | Op::Constant(0)
                ),
                _ => true,
            })
        });
        direct.min_by_key(|&(pattern, _)| self.patterns.list[pattern as usize].latency)
    }

    /// The bound on a load's displacement: a power of two, and at least a table's alignment.
    pub(crate) fn reach(&mut self) -> i64 {
        let load = Op::load(self.graph.width, Upper::Any);
        let reaches = |&distance: &i64| {
            let address = self
                .graph
                .with(BinaryOp::Add, Graph::BASE, -distance as u128);
            self.instruction(load, &[address], self.graph.ones())
                .is_some()
        };
        let mut distances = (TABLE_BYTES.ilog2()..31).rev().map(|bits| 1 << bits);
        distances.find(reaches).unwrap_or(ANY_REACH)
    }

    /// Whether one instruction shifts the low `width` bits by a register, modulo `width`.
    fn shifts(&mut self, op: BinaryOp, width: u32) -> bool {
        let [a, b, _] = self.inputs;
        let (a, amount) = (
            self.graph.low_bits(a, width),
            self.graph.low_bits(b, width.ilog2()),
        );
        self.instruction(Op::Binary(op), &[a, amount], mask(width))
            .is_some()
    }

    fn instruction(&mut self, op: Op, operands: &[Id], demand: u128) -> Option<usize> {
        let id = self.graph.raw(op, operands);
        self.single(id, demand)
            .map(|(pattern, _)| self.patterns.list[pattern as usize].instruction)
    }
}

pub(crate) fn abilities(patterns: &Patterns, target: &Target) -> Abilities {
    let mut probe = Probe::new(patterns);
    let ([a, b, c], all, register) = (probe.inputs, probe.graph.ones(), probe.graph.width);
    let table = probe.graph.raw(Op::Table(0), &[]);
    let zero = probe.graph.raw(Op::Binary(BinaryOp::Eq), &[c, Graph::ZERO]);
    let mut trials: Vec<(Op, Vec<Id>)> = vec![
        (Op::Select, vec![zero, a, b]),
        (lookup(true), vec![table, a]),
        (lookup(false), vec![table, a]),
    ];
    let rare = [
        BinaryOp::MulHigh,
        BinaryOp::CarrylessMul,
        BinaryOp::CarrylessMulHigh,
        BinaryOp::Div,
        BinaryOp::Rem,
    ];
    trials.extend(rare.map(|op| (Op::Binary(op), vec![a, b])));
    trials.extend(
        [
            UnaryOp::CountOnes,
            UnaryOp::LeadingZeros,
            UnaryOp::TrailingZeros,
        ]
        .map(|op| (Op::Count(op), vec![a])),
    );
    for width in [8, 16, 32, 64, 128]
        .into_iter()
        .filter(|&width| width <= register)
    {
        trials.extend([
            (Op::SignExtend(width), vec![a]),
            (Op::Store { width, access: 0 }, vec![a, b]),
        ]);
        trials.extend(
            [Upper::Any, Upper::Zeros, Upper::Signs].map(|upper| (Op::load(width, upper), vec![a])),
        );
        for clean in [false, true] {
            let kind = Narrow::SwapBytes;
            trials.push((Op::Narrow { kind, width, clean }, vec![a]));
            trials.extend(
                [Narrow::Rotl, Narrow::Rotr, Narrow::MulMod]
                    .map(|kind| (Op::Narrow { kind, width, clean }, vec![a, b])),
            );
        }
    }
    let ops = trials
        .into_iter()
        .filter(|(op, operands)| probe.instruction(*op, operands, all).is_some())
        .map(|(op, _)| op)
        .collect();
    let mut speed = |op, operands: &[Id], demand| {
        let step = target.costs()[probe.instruction(op, operands, demand)?];
        let slots = target.pools()[step.execute.pool].slots.finite();
        Some((
            step.latency(),
            slots.map_or(u32::MAX, |slots| slots / step.execute.slots),
        ))
    };
    let (load_latency, load_ports) = speed(
        Op::Load {
            width: 32,
            upper: Upper::Any,
            access: None,
        },
        &[a],
        all,
    )
    .unwrap_or((1, 1));
    let (lookup_latency, lookup_ports) =
        speed(lookup(true), &[table, a], all).unwrap_or((load_latency, load_ports));
    let caches = &target.machine().sbox_caches;
    let (lookup_latency, lookup_ports) = match caches.count.finite() {
        Some(0) => (lookup_latency, lookup_ports),
        count => (caches.latency, count.unwrap_or(u32::MAX)),
    };
    let (multiply_latency, _) =
        speed(Op::Binary(BinaryOp::Mul), &[a, b], mask(32)).unwrap_or((1, 1));
    let rotated = patterns
        .graph
        .ids()
        .filter_map(|id| match patterns.graph[id].op {
            Op::Narrow {
                kind: Narrow::Rotl | Narrow::Rotr,
                width,
                ..
            } => Some(width),
            _ => None,
        });
    Abilities {
        ops,
        rotated: rotated.collect(),
        shifted: [8, 16, 32, 64]
            .into_iter()
            .filter(|&width| {
                width < register
                    && probe.shifts(BinaryOp::Shl, width)
                    && probe.shifts(BinaryOp::Shr, width)
            })
            .collect(),
        reach: probe.reach(),
        load_latency,
        lookup_latency,
        multiply_latency,
        load_ports,
        lookup_ports,
    }
}
