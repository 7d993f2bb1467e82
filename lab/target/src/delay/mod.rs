//! Estimates how long a meaning's logic takes, with no synthesis tools. It lays the meaning out as
//! the gates that `synth` would start from, and adds up the longest path.

mod gates;
mod wiring;
mod words;

use std::sync::LazyLock;

use cyclesmith_lang::isa::{Effect, InstructionSet, Meaning, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId};

use self::gates::{Bit, Block, Gates, table_delay, whole_cycles};
pub use self::wiring::{MOST_WIRINGS, wired};
use self::words::{Word, adder_delay, constant, negated};

/// Past this, each further operation is taken to be as slow as an addition.
const MOST_GATES: usize = 500_000;
/// Additions in a row share one carry chain, up to this many terms.
const MOST_TERMS: usize = 16;

/// The cycles of a node that one of the machine's own units computes, in place of new logic.
#[derive(Clone, Copy)]
pub(crate) enum Service {
    /// The first of them may make the address.
    Access(u32),
    Arithmetic(u32),
}

fn word_adder(isa: &InstructionSet) -> f64 {
    static DELAYS: LazyLock<[f64; 3]> = LazyLock::new(|| [32, 64, 128].map(adder_delay));
    DELAYS[(isa.word_bits / 32).ilog2() as usize]
}

/// The delay of the circuit that `synth` makes, where memory and state are ports, in adders of one word.
pub fn in_adders(isa: &InstructionSet, meaning: &Meaning) -> f64 {
    let meaning = &*wired(meaning);
    let mut circuit = Circuit::new(meaning);
    let mut outputs = Vec::new();
    for node in &meaning.nodes {
        let word = circuit.logic(&node.op, node.width).unwrap_or_else(|| {
            outputs.extend(circuit.inputs(&node.op));
            circuit.gates.input(node.width)
        });
        circuit.words.push(word);
    }
    outputs.extend(circuit.bits(meaning.effects.iter().flat_map(Effect::operands)));
    circuit.gates.longest_path(&outputs) / word_adder(isa)
}

/// The cycles that a meaning takes where `adders` of logic fit in one, and `service` says what the
/// machine's units do.
pub(crate) fn cycles(
    isa: &InstructionSet,
    meaning: &Meaning,
    adders: f64,
    service: impl Fn(&Meaning, &Op) -> Option<Service>,
) -> u32 {
    let (meaning, cycle) = (&*wired(meaning), adders * word_adder(isa));
    let mut circuit = Circuit::new(meaning);
    for node in &meaning.nodes {
        let block = match (service(meaning, &node.op), &node.op) {
            (Some(Service::Access(cycles)), _) => Some(Block::Access { cycles, cycle }),
            (Some(Service::Arithmetic(cycles)), _) => Some(Block::Delay(f64::from(cycles) * cycle)),
            (None, &Op::State { state, index }) => {
                let entries = circuit.reach(index, isa.states[state].length);
                (entries > 1).then(|| Block::Delay(table_delay(entries, node.width)))
            }
            (None, Op::TableLoad { .. }) => Some(Block::Delay(table_delay(256, node.width))),
            (None, _) => None,
        };
        let logic = block.is_none().then(|| circuit.logic(&node.op, node.width));
        let word = logic.flatten().unwrap_or_else(|| {
            let (block, inputs) = (block.unwrap_or(Block::Delay(0.0)), circuit.inputs(&node.op));
            circuit.gates.block(block, &inputs, node.width)
        });
        circuit.words.push(word);
    }
    // Nothing waits for a trap, which is taken in a later stage.
    let awaited =
        (meaning.effects.iter()).filter(|effect| !matches!(effect, Effect::System { .. }));
    let outputs = circuit.bits(awaited.flat_map(Effect::operands));
    whole_cycles(circuit.gates.longest_path(&outputs), cycle)
}

struct Circuit<'a> {
    meaning: &'a Meaning,
    gates: Gates,
    /// For each node so far.
    words: Vec<Word>,
}

impl<'a> Circuit<'a> {
    fn new(meaning: &'a Meaning) -> Self {
        Circuit {
            meaning,
            gates: Gates::new(),
            words: Vec::new(),
        }
    }

    fn bits(&self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<Bit> {
        let words = nodes.into_iter().map(|id| &self.words[id.index()]);
        words.flatten().copied().collect()
    }

    fn inputs(&self, op: &Op) -> Vec<Bit> {
        self.bits(op.operands())
    }

    /// How many of a table's entries an index can pick.
    fn reach(&self, index: NodeId, entries: usize) -> usize {
        let bits = words::unknown_bits(&self.words[index.index()]);
        entries.min(1 << bits.min(30))
    }

    /// The rows that add up to a node, through the additions that make it.
    fn terms(&self, id: NodeId, room: usize) -> Vec<Word> {
        match self.meaning.node(id).op {
            Op::Compute(Compute::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b))
                if room > 1 =>
            {
                self.terms_of(op, a, b, room)
            }
            _ => vec![self.words[id.index()].clone()],
        }
    }

    fn terms_of(&self, op: BinaryOp, a: NodeId, b: NodeId, room: usize) -> Vec<Word> {
        let right = match op {
            BinaryOp::Sub => negated(&self.words[b.index()]).into(),
            _ => self.terms(b, room / 2),
        };
        [self.terms(a, room.saturating_sub(right.len())), right].concat()
    }

    /// `None` for what comes from the machine.
    fn logic(&mut self, op: &Op, width: u32) -> Option<Word> {
        let compute = match *op {
            Op::Compute(compute) => compute,
            Op::Lookup { ref table, index } => {
                let delay = table_delay(self.reach(index, table.len()).max(1), width);
                return Some((self.gates).block(
                    Block::Delay(delay),
                    &self.words[index.index()],
                    width,
                ));
            }
            _ => return None,
        };
        let word = |id: NodeId| &self.words[id.index()];
        Some(match compute {
            Compute::Constant(value) => constant(value, width as usize),
            _ if self.gates.count() > MOST_GATES => {
                let (delay, inputs) = (adder_delay(width as usize), self.inputs(op));
                let all = self.gates.block(Block::Delay(delay), &inputs, 1);
                all.repeat(width as usize)
            }
            Compute::Unary(op, a) => self.gates.unary(op, word(a), width as usize),
            Compute::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                let rows = self.terms_of(op, a, b, MOST_TERMS);
                self.gates.sum(rows, width as usize)
            }
            Compute::Binary(op, a, b) => self.gates.binary(op, word(a), word(b)),
            Compute::Select(condition, a, b) => {
                self.gates.select(word(condition)[0], word(a), word(b))
            }
        })
    }
}
