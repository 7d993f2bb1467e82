//! A circuit of single gates, with constants folded away, and its longest path.
//!
//! The delays are nanoseconds on the OSU 0.18 um cells, from `synth` on single operations: gates,
//! multiplexers, adders and comparisons. Only their ratios matter, since results are given in adders.

use std::ops::Not;

const AND_NS: f64 = 0.07;
const XOR_NS: f64 = 0.10;
const MUX_NS: f64 = 0.09;
/// The load that a gate drives in that time, and what buffers add each time it doubles from there.
const USUAL_LOAD: f64 = 1.5;
const DOUBLING_NS: f64 = 0.05;

/// A gate's output or its complement, which costs nothing since cells come in both polarities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bit(u32);

pub(super) const ZERO: Bit = Bit(0);
pub(super) const ONE: Bit = Bit(1);

impl Bit {
    fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn is_constant(self) -> bool {
        self.gate() == 0
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        Bit(self.0 ^ 1)
    }
}

/// A part whose inside is not drawn.
#[derive(Clone, Copy)]
pub(super) enum Block {
    Delay(f64),
    /// A memory access of `cycles`, each `cycle` long. The first is the one that makes its address.
    Access {
        cycles: u32,
        cycle: f64,
    },
}

#[derive(Clone, Copy)]
enum Kind {
    And,
    Xor,
    Mux,
    Block(Block),
}

impl Kind {
    /// The load on each input, where that of a simple gate is 1.
    fn loads(self) -> [u32; 3] {
        match self {
            Kind::And => [1, 1, 1],
            Kind::Xor => [2, 2, 0],
            Kind::Mux => [2, 1, 1],
            Kind::Block(_) => [0; 3],
        }
    }

    fn finish(self, start: f64) -> f64 {
        match self {
            Kind::And => start + AND_NS,
            Kind::Xor => start + XOR_NS,
            Kind::Mux => start + MUX_NS,
            Kind::Block(Block::Delay(delay)) => start + delay,
            Kind::Block(Block::Access { cycles, cycle }) => {
                ((start / cycle + SLACK).floor() + f64::from(cycles)) * cycle
            }
        }
    }
}

/// In cycles. A path that ends on a clock edge must not be rounded to either side of it.
const SLACK: f64 = 1e-6;

/// At least one.
pub(super) fn whole_cycles(delay: f64, cycle: f64) -> u32 {
    ((delay / cycle - SLACK).ceil() as u32).max(1)
}

/// The delay of picking one of `entries` words of `width` bits.
pub(super) fn table_delay(entries: usize, width: u32) -> f64 {
    let levels = (entries as f64).log2();
    levels * MUX_NS + (levels + f64::from(width).log2()) * DOUBLING_NS
}

pub(super) struct Gates(Vec<(Kind, [Bit; 3])>);

const WIRE: Kind = Kind::Block(Block::Delay(0.0));

impl Gates {
    pub(super) fn new() -> Self {
        Gates(vec![(WIRE, [ZERO; 3])])
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    fn add(&mut self, kind: Kind, inputs: [Bit; 3]) -> Bit {
        self.0.push((kind, inputs));
        Bit(2 * (self.0.len() as u32 - 1))
    }

    pub(super) fn input(&mut self, width: u32) -> Vec<Bit> {
        (0..width).map(|_| self.add(WIRE, [ZERO; 3])).collect()
    }

    /// `width` bits that each wait for all of `inputs`.
    pub(super) fn block(&mut self, block: Block, inputs: &[Bit], width: u32) -> Vec<Bit> {
        let all = (inputs.iter()).fold(ZERO, |all, &bit| self.add(WIRE, [all, bit, ZERO]));
        (0..width)
            .map(|_| self.add(Kind::Block(block), [all, ZERO, ZERO]))
            .collect()
    }

    pub(super) fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a, b) {
            (ZERO, _) | (_, ZERO) => ZERO,
            (ONE, other) | (other, ONE) => other,
            _ if a == b => a,
            _ if a == !b => ZERO,
            _ => self.add(Kind::And, [a, b, ZERO]),
        }
    }

    pub(super) fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub(super) fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        match (a, b) {
            (ZERO, other) | (other, ZERO) => other,
            (ONE, other) | (other, ONE) => !other,
            _ if a == b => ZERO,
            _ if a == !b => ONE,
            _ => self.add(Kind::Xor, [a, b, ZERO]),
        }
    }

    pub(super) fn mux(&mut self, select: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (select, then, otherwise) {
            (ONE, ..) => then,
            (ZERO, ..) => otherwise,
            _ if then == otherwise => then,
            (_, ZERO, _) => self.and(!select, otherwise),
            (_, ONE, _) => self.or(select, otherwise),
            (_, _, ZERO) => self.and(select, then),
            (_, _, ONE) => self.or(!select, then),
            _ => self.add(Kind::Mux, [select, then, otherwise]),
        }
    }

    /// `a | b & c`, which is one cell.
    pub(super) fn or_and(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        if [a, b, c].into_iter().any(Bit::is_constant) {
            let both = self.and(b, c);
            return self.or(a, both);
        }
        self.add(Kind::And, [a, b, c])
    }

    /// When the last of `outputs` settles. Gates that feed none of them load nothing.
    pub(super) fn longest_path(&self, outputs: &[Bit]) -> f64 {
        let mut loads: Vec<Option<u32>> = vec![None; self.0.len()];
        outputs.iter().for_each(|bit| loads[bit.gate()] = Some(0));
        for (gate, (kind, inputs)) in self.0.iter().enumerate().rev() {
            if loads[gate].is_some() {
                for (input, load) in inputs.iter().zip(kind.loads()) {
                    *loads[input.gate()].get_or_insert(0) += load;
                }
            }
        }
        let mut settled = vec![0.0_f64; self.0.len()];
        for (gate, (kind, inputs)) in self.0.iter().enumerate().skip(1) {
            let Some(load) = loads[gate] else {
                continue;
            };
            let start = (inputs.iter()).fold(0.0, |start, bit| settled[bit.gate()].max(start));
            settled[gate] =
                kind.finish(start) + DOUBLING_NS * (f64::from(load) / USUAL_LOAD).max(1.0).log2();
        }
        (outputs.iter()).fold(0.0, |last, bit| settled[bit.gate()].max(last))
    }
}
