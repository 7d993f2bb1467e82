//! A circuit of two-input gates, evaluated on all its inputs at once.

use std::fmt::Write;

/// A function of up to six bits: bit `x` is its value at input `x`.
pub(crate) type Table = u64;

/// Wires are numbered: the six inputs, a constant one, then each gate's output.
pub(crate) type Wire = usize;
pub(crate) const ONE: Wire = 6;
pub(crate) const FIRST_GATE: Wire = 7;

const SOURCES: [Table; FIRST_GATE] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
    Table::MAX,
];

/// What AVX2 does in one instruction.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    And,
    AndNot,
    Or,
    Xor,
}

#[derive(Clone, Copy)]
pub(crate) struct Gate(pub(crate) Operation, pub(crate) Wire, pub(crate) Wire);

impl Gate {
    pub(crate) fn evaluate(self, tables: &[Table]) -> Table {
        let (a, b) = (tables[self.1], tables[self.2]);
        [a & b, a & !b, a | b, a ^ b][self.0 as usize]
    }
}

#[derive(Clone)]
pub(crate) struct Circuit {
    pub(crate) inputs: usize,
    pub(crate) gates: Vec<Gate>,
    /// What each wire computes.
    pub(crate) tables: Vec<Table>,
    pub(crate) outputs: [Wire; 4],
}

impl Circuit {
    pub(crate) fn new(inputs: usize) -> Self {
        let mut tables = Vec::with_capacity(128);
        tables.extend(SOURCES);
        Self {
            inputs,
            gates: Vec::with_capacity(120),
            tables,
            outputs: [ONE; 4],
        }
    }

    pub(crate) fn push(&mut self, gate: Gate) -> Wire {
        self.tables.push(gate.evaluate(&self.tables));
        self.gates.push(gate);
        self.tables.len() - 1
    }

    pub(crate) fn truncate(&mut self, wires: usize) {
        self.tables.truncate(wires);
        self.gates.truncate(wires - FIRST_GATE);
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = Wire> + use<> {
        (0..self.inputs).chain([ONE])
    }

    /// The circuit with `new` in place of `old`, and without the gates that no output needs.
    pub(crate) fn rewired(&self, old: Wire, new: Wire) -> Self {
        let mut copy = Self::new(self.inputs);
        let mut copied = vec![None; self.tables.len()];
        copy.outputs =
            (self.outputs).map(|wire| self.copy(wire, (old, new), &mut copied, &mut copy));
        copy
    }

    fn copy(
        &self,
        wire: Wire,
        (old, new): (Wire, Wire),
        copied: &mut [Option<Wire>],
        into: &mut Self,
    ) -> Wire {
        let wire = if wire == old { new } else { wire };
        if wire < FIRST_GATE {
            return wire;
        }
        copied[wire].unwrap_or_else(|| {
            let Gate(operation, a, b) = self.gates[wire - FIRST_GATE];
            let a = self.copy(a, (old, new), copied, into);
            let b = self.copy(b, (old, new), copied, into);
            *copied[wire].insert(into.push(Gate(operation, a, b)))
        })
    }

    /// When the last output is ready, if each gate takes one step and the inputs arrive as given.
    pub(crate) fn delay(&self, Timing { arrivals, tails }: Timing) -> usize {
        let mut ready = vec![0; self.tables.len()];
        ready[..4].copy_from_slice(&arrivals);
        for (index, &Gate(_, a, b)) in self.gates.iter().enumerate() {
            ready[FIRST_GATE + index] = 1 + ready[a].max(ready[b]);
        }
        (0..4).fold(0, |last, bit| {
            last.max(ready[self.outputs[bit]] + tails[bit])
        })
    }

    /// A Rust function from the input bits to the output bits, both least significant first.
    pub(crate) fn to_rust(&self, function: &str) -> String {
        let name = |wire: Wire| match wire.checked_sub(FIRST_GATE) {
            Some(gate) => format!("t{gate}"),
            None => format!("x{wire}"),
        };
        let statements: Vec<_> = (self.gates.iter().enumerate())
            .map(|(index, &Gate(operation, a, b))| {
                let value = match (operation, a, b) {
                    (Operation::Xor, ONE, other)
                    | (Operation::Xor, other, ONE)
                    | (Operation::AndNot, ONE, other) => format!("!{}", name(other)),
                    _ => {
                        let symbol = ["& ", "& !", "| ", "^ "][operation as usize];
                        format!("{} {symbol}{}", name(a), name(b))
                    }
                };
                format!("let t{index} = {value};")
            })
            .collect();
        let inputs: Vec<_> = (0..self.inputs).map(name).collect();
        let mut text = format!(
            "/// {} gates.\n#[rustfmt::skip]\n#[inline(always)]\n\
             pub(crate) fn {function}<W: Bits>([{}]: [W; {}]) -> [W; 4] {{\n",
            self.gates.len(),
            inputs.join(", "),
            self.inputs
        );
        for line in statements.chunks(4) {
            _ = writeln!(text, "    {}", line.join(" "));
        }
        text + &format!("    [{}]\n}}\n", self.outputs.map(name).join(", "))
    }
}

/// The steps around a four-bit circuit: when each input arrives, and how many follow each output.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) arrivals: [usize; 4],
    pub(crate) tails: [usize; 4],
}
