//! An instruction's meaning as a combinational circuit.

mod check;
pub(crate) mod operators;

use std::fmt::Write;

use cyclesmith_lang::isa::vector::{
    CARRY_PORT, INDEX_PORT, MOST_PARTS, READ_ELEMENT, WRITE_ELEMENT,
};
use cyclesmith_lang::isa::{Effect, Instruction, Meaning, Node, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId};

pub(crate) use self::check::awkward;
use crate::Error;
use crate::synthesis::Circuit;

/// Its inputs are the operands and whatever the meaning reads, and its outputs are the results and
/// the addresses. Registers, memory, state and decoding are left out.
pub struct Datapath {
    name: String,
    meaning: Meaning,
    /// Each port's name, and its node.
    inputs: Vec<(String, NodeId)>,
    outputs: Vec<(String, NodeId)>,
}

/// An operand's own name, with a number for each part of a group of elements.
fn port_name(instruction: &Instruction, place: usize) -> String {
    let Some(vector) = &instruction.vector else {
        return instruction.operands[place].name.clone();
    };
    let (operand, part) = (place / MOST_PARTS, place % MOST_PARTS);
    match (place, vector.widest().shapes.get(operand)) {
        (INDEX_PORT, _) => "element_index".into(),
        (CARRY_PORT, _) => "element_carry".into(),
        (_, Some(Some(shape))) if shape.parts > 1 => {
            format!("{}_part{part}", instruction.operands[operand].name)
        }
        _ => instruction.operands[operand].name.clone(),
    }
}

impl Datapath {
    /// The module `name`, or `None` for an instruction that computes nothing. A vector instruction
    /// gives one lane, for its widest elements.
    pub fn of(instruction: &Instruction, name: &str) -> Option<Self> {
        let meaning = cyclesmith_target::delay::wired(instruction.logic()).into_owned();
        let operand = |place: usize| port_name(instruction, place);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (number, node) in (0..).zip(&meaning.nodes) {
            let (port, asked) = match node.op {
                Op::Compute(_) | Op::Lookup { .. } => continue,
                Op::Operand(place) => {
                    inputs.push((format!("{}_i", operand(place)), NodeId(number)));
                    continue;
                }
                Op::Pc => ("pc", Vec::new()),
                Op::Load { address } | Op::TableLoad { address, .. } => ("load", vec![address]),
                Op::State { index, .. } => ("state", vec![index]),
                Op::Builtin {
                    ref name,
                    ref arguments,
                } if name == READ_ELEMENT => ("element", arguments[1..].to_vec()),
                Op::Builtin { ref arguments, .. } => ("builtin", arguments.clone()),
            };
            inputs.push((format!("{port}_in{number}"), NodeId(number)));
            outputs.extend(asked.into_iter().map(|id| (port, id)));
        }
        let mut results = Vec::new();
        for effect in &meaning.effects {
            let (port, condition, values) = match *effect {
                Effect::Write {
                    operand: place,
                    value,
                } => {
                    results.push((format!("{}_o", operand(place)), value));
                    continue;
                }
                Effect::Store {
                    condition,
                    address,
                    value,
                } => ("store", condition, vec![address, value]),
                Effect::WriteState {
                    condition,
                    index,
                    value,
                    ..
                } => ("state", condition, vec![index, value]),
                Effect::Jump { condition, target } => ("jump", condition, vec![target]),
                Effect::System {
                    condition,
                    ref name,
                    ref arguments,
                } if name == WRITE_ELEMENT => ("element", condition, arguments[1..].to_vec()),
                Effect::System { condition, .. } => ("system", condition, Vec::new()),
                Effect::TableSync { .. } => continue,
            };
            outputs.extend(condition.into_iter().chain(values).map(|id| (port, id)));
        }
        let numbered = outputs.into_iter().enumerate();
        results.extend(numbered.map(|(number, (port, id))| (format!("{port}_out{number}"), id)));
        (!results.is_empty()).then(|| Self {
            name: name.into(),
            meaning,
            inputs,
            outputs: results,
        })
    }

    /// The sum of two words, to measure others against.
    pub fn adder(width: u32) -> Self {
        let [a, b, sum] = [0, 1, 2].map(NodeId);
        let ops = [
            Op::Operand(0),
            Op::Operand(1),
            Op::Compute(Compute::Binary(BinaryOp::Add, a, b)),
        ];
        Self {
            name: "adder".into(),
            meaning: Meaning {
                nodes: ops.map(|op| Node { op, width }).into(),
                effects: vec![Effect::Write {
                    operand: 2,
                    value: sum,
                }],
            },
            inputs: vec![("a_i".into(), a), ("b_i".into(), b)],
            outputs: vec![("sum_o".into(), sum)],
        }
    }

    pub fn meaning(&self) -> &Meaning {
        &self.meaning
    }

    /// One SystemVerilog module, with a wire for each operation.
    pub fn verilog(&self) -> Result<String, Error> {
        let range = |id: NodeId| format!("[{}:0]", self.meaning.node(id).width - 1);
        let directions = [("input ", &self.inputs), ("output", &self.outputs)];
        let ports = directions.into_iter().flat_map(|(direction, ports)| {
            ports
                .iter()
                .map(move |(name, id)| format!("    {direction} wire {} {name}", range(*id)))
        });
        let mut text = format!(
            "module {} (\n{}\n);\n",
            self.name,
            ports.collect::<Vec<_>>().join(",\n")
        );
        for id in (0..self.meaning.nodes.len() as u32).map(NodeId) {
            let value = match self.inputs.iter().find(|(_, input)| *input == id) {
                Some((port, _)) => port.clone(),
                None => operators::expression(&self.meaning, id, &mut text)?,
            };
            let _ = writeln!(text, "  wire {} n{} = {value};", range(id), id.0);
        }
        for (port, id) in &self.outputs {
            let _ = writeln!(text, "  assign {port} = n{};", id.0);
        }
        Ok(text + "endmodule\n")
    }

    /// What to synthesise, once Yosys has found that it computes what the meaning does.
    pub fn circuit(&self) -> Result<Circuit, Error> {
        let verilog = self.verilog()?;
        check::agrees(self, &verilog)?;
        Ok(Circuit {
            sources: vec![("datapath.sv".into(), verilog)],
            top: self.name.clone(),
            ..Circuit::default()
        })
    }
}
