//! One instruction that might be added, and where it could be used.

use crate::families::Site;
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
    /// If not the one that its operations imply.
    pub unit: Option<&'static str>,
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

impl Candidate {
    /// Leaves one for each result, the one that saves most.
    pub(crate) fn order_sites(&mut self, all: &[Site]) {
        self.sites.sort_unstable_by(|&a, &b| {
            let (a, b) = (&all[a], &all[b]);
            ((b.program, &b.roots).cmp(&(a.program, &a.roots))).then(b.worth.total_cmp(&a.worth))
        });
        (self.sites).dedup_by_key(|&mut site| (all[site].program, &all[site].roots));
    }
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

    /// The same, with its tables' rows in another order for each `spelling`. One table stays sorted.
    pub(crate) fn spelt(&self, spelling: usize) -> Meaning {
        let mut spelt = self.clone();
        if let [first, _, ..] = &self.tables[..] {
            let mut rows = Vec::from_iter(0..first.len());
            rows.dedup_by(|a, b| self.tables.iter().all(|table| table[*a] == table[*b]));
            let count = rows.len();
            rows.rotate_left(spelling % count);
            rows[..(spelling + spelling / count) % count + 1].reverse();
            rows.resize(first.len(), rows[count - 1]);
            let reordered = |table: &Vec<u128>| rows.iter().map(|&row| table[row]).collect();
            spelt.tables = self.tables.iter().map(reordered).collect();
        }
        spelt
    }

    /// The bits that its operands take in its encoding.
    pub(crate) fn operand_bits(&self) -> u32 {
        REGISTER_BITS * (self.reads() + self.writes()) as u32 + self.immediate_bits
    }
}
