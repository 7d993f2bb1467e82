//! One instruction that might be added, and where it could be used.

use crate::term::{Kind, Term};

const REGISTER_BITS: u32 = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Meaning {
    /// Its results.
    pub term: Term,
    /// Zero if it has no immediate.
    pub immediate_bits: u32,
    /// Each has an entry for every value of the immediate. With none, the immediate is used as it is.
    pub tables: Vec<Vec<u128>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub meaning: Meaning,
    pub family: usize,
    /// By their places among all sites, with each program's together and the last in the code first.
    pub sites: Vec<usize>,
    /// What a use adds to straight code.
    pub cycles: f64,
    /// Of its logic.
    pub stages: u32,
}

impl Meaning {
    pub(crate) fn reads(&self) -> usize {
        let number = |term: &Term| match term.kind {
            Kind::Register(number) => number + 1,
            _ => 0,
        };
        self.term.parts().into_iter().map(number).max().unwrap_or(0)
    }

    pub(crate) fn writes(&self) -> usize {
        self.term.operands.len()
    }

    pub(crate) fn loads(&self) -> bool {
        self.term.parts().iter().any(|term| term.kind == Kind::Load)
    }

    /// The bits that its operands take in its encoding.
    pub(crate) fn operand_bits(&self) -> u32 {
        REGISTER_BITS * (self.reads() + self.writes()) as u32 + self.immediate_bits
    }
}
