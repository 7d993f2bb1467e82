//! Estimates the gates of a set of instructions. The figures are two-input NAND gates for each bit,
//! and are rough: they only steer the search, and synthesis corrects them.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::UnaryOp;
use cyclesmith_target::delay::MOST_WIRINGS;

use crate::Limits;
use crate::candidate::Candidate;
use crate::term::{Kind, Term};

const XOR: f64 = 2.5;
const AND: f64 = 1.2;
/// One input of a wide multiplexer.
const ARM: f64 = 1.5;
const MULTIPLEXER: f64 = 2.5;
const ADDER: f64 = 14.0;
/// A further row for an adder or a multiplier.
const ROW: f64 = 8.0;
const COMPARATOR: f64 = 7.0;
const FLIP_FLOP: f64 = 7.0;
/// For a whole instruction.
const DECODER: f64 = 25.0;
/// The control of CV-X-IF, beside its registers for operands and a result.
const HANDSHAKE: f64 = 200.0;

/// What instructions can take turns at: an operator, its width, and any constant operand.
type Operator = (BinaryOp, u32, Option<u128>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    own: f64,
    /// The gates of each copy that it needs.
    shared: BTreeMap<Operator, Vec<f64>>,
    /// What it takes of the free encodings.
    pub operand_bits: u32,
    /// Each bitwise chain: its gates for one more operand, and its operands.
    chains: Vec<(Kind, f64, Vec<u64>)>,
    reads: usize,
    writes: usize,
    stages: u32,
}

/// How many low bits can differ from the one below or from zero.
fn significant(term: &Term) -> u32 {
    match (term.kind, &term.operands[..]) {
        (Kind::Constant(value), _) => 128 - value.leading_zeros(),
        (Kind::Unary(UnaryOp::Resize), [inner]) => significant(inner).min(term.width),
        (Kind::Binary(Mul), [a, b]) => (significant(a) + significant(b)).min(term.width),
        (
            Kind::Binary(Shl),
            [
                inner,
                Term {
                    kind: Kind::Constant(by),
                    ..
                },
            ],
        ) => (significant(inner) + *by as u32).min(term.width),
        _ => term.width,
    }
}

fn constant(term: &Term) -> Option<u128> {
    term.operands.iter().find_map(|each| match each.kind {
        Kind::Constant(value) => Some(value),
        _ => None,
    })
}

/// Each distinct part, and how many of its low bits are needed.
fn needs(term: &Term) -> BTreeMap<&Term, u32> {
    let (mut needs, mut pending) = (BTreeMap::new(), vec![(term, term.width)]);
    while let Some((term, bits)) = pending.pop() {
        let bits = bits.min(term.width);
        let known = needs.entry(term).or_insert(0);
        *known = bits.max(*known);
        let is_low = term.is_conversion()
            || matches!(term.kind, Kind::Binary(Add | Sub | Mul | And | Or | Xor));
        pending.extend(
            term.operands
                .iter()
                .map(|each| (each, if is_low { bits } else { each.width })),
        );
    }
    needs
}

/// The partial products of `term` that reach its low `bits`.
fn partial_products(term: &Term, bits: u32) -> f64 {
    let [a, b] = [0, 1].map(|place| significant(&term.operands[place]));
    let is_row = |row: &u32| constant(term).is_none_or(|factor| factor >> row & 1 == 1);
    let rows = (0..b).filter(is_row).skip(1);
    rows.map(|row| f64::from(a.min(bits.saturating_sub(row))))
        .sum()
}

impl Area {
    pub(crate) fn of(
        Candidate {
            meaning, stages, ..
        }: &Candidate,
    ) -> Self {
        let mut area = Area {
            operand_bits: meaning.operand_bits(),
            reads: meaning.reads(),
            // An address leaves as a result does, and a load's cycles pass in the core.
            writes: meaning.writes() + usize::from(meaning.loads()),
            stages: if meaning.loads() { 1 } else { *stages },
            ..Area::default()
        };
        for (term, bits) in needs(&meaning.term) {
            area.add(term, bits, &meaning.tables);
        }
        let results = meaning.term.operands.iter().map(significant);
        let address = u32::from(meaning.loads()) * meaning.term.width;
        area.own += DECODER + ARM * f64::from(results.sum::<u32>() + address);
        area
    }

    fn add(&mut self, term: &Term, needed: u32, tables: &[Vec<u128>]) {
        let variable = term
            .operands
            .iter()
            .filter(|each| !matches!(each.kind, Kind::Constant(_)));
        let mut widths = Vec::from_iter(variable.map(|each| significant(each).min(needed)));
        widths.sort_unstable();
        let widest = f64::from(widths.pop().unwrap_or(0));
        // The bits at which a further operand meets the widest.
        let (joins, bits) = (f64::from(widths.iter().sum::<u32>()), f64::from(needed));
        let mut share = |op, gates| {
            let copies = self.shared.entry((op, term.width, constant(term)));
            copies.or_default().push(gates);
            0.0
        };
        self.own += match term.kind {
            _ if term.has_amount() => {
                let amount = &term.operands[term.operands.len() - 1];
                let entries = match amount.kind {
                    Kind::Constant(_) => return,
                    Kind::Varying(table) => {
                        tables.get(table).map(|all| BTreeSet::from_iter(all).len())
                    }
                    _ => None,
                };
                let levels = f64::from(term.width.ilog2());
                match (entries, term.kind) {
                    (Some(count @ ..=MOST_WIRINGS), _) => ARM * bits * count as f64,
                    (_, Kind::Binary(op)) => share(op, MULTIPLEXER * bits * levels),
                    _ => MULTIPLEXER * bits * (levels + 3.0),
                }
            }
            Kind::Binary(op @ (Xor | And | Or)) => {
                let gates = joins * if op == Xor { XOR } else { AND };
                // An immediate has other bits of the instruction, or picks other wires.
                let is_fixed = |each: &&Term| {
                    each.parts()
                        .iter()
                        .all(|part| !matches!(part.kind, Kind::Varying(_)))
                };
                let operands = term.operands.iter().filter(is_fixed).map(Term::digest);
                self.chains.push((
                    term.kind,
                    gates / (term.operands.len() - 1) as f64,
                    operands.collect(),
                ));
                gates
            }
            Kind::Binary(op @ (Add | Sub)) if widths.is_empty() => share(op, ADDER / 2.5 * widest),
            Kind::Binary(op @ (Add | Sub)) => {
                let rows = widths
                    .iter()
                    .map(|&short| (f64::from(short) * 0.6 + widest * 0.4) * ADDER);
                rows.map(|gates| share(op, gates)).sum()
            }
            Kind::Binary(Mul) => share(Mul, ROW * partial_products(term, needed) + ADDER * bits),
            Kind::Binary(MulHigh) => {
                let all = 2 * term.width;
                share(
                    MulHigh,
                    ROW * partial_products(term, all) + ADDER * bits * 1.5,
                )
            }
            Kind::Binary(op @ (CarrylessMul | CarrylessMulHigh)) => {
                share(op, (XOR + AND) * partial_products(term, needed))
            }
            Kind::Binary(op) => {
                let bits = term.operands.iter().map(significant).max().unwrap_or(0);
                f64::from(bits)
                    * if matches!(op, Eq | Ne) {
                        XOR + AND
                    } else {
                        COMPARATOR
                    }
            }
            Kind::Select => MULTIPLEXER * bits,
            Kind::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) => {
                ROW * f64::from(term.width)
            }
            Kind::Varying(table) => tables
                .get(table)
                .map_or(0.0, |all| 0.2 * bits * all.len() as f64),
            _ => 0.0,
        };
    }
}

/// A unit's logic, its registers and its way into the core.
pub(crate) fn gates<'a>(areas: impl Iterator<Item = &'a Area> + Clone, limits: &Limits) -> f64 {
    let (word, mut total) = (f64::from(limits.word_bits), 0.0);
    let mut copies = BTreeMap::<&Operator, usize>::new();
    let mut chains = Vec::<&(Kind, f64, Vec<u64>)>::new();
    for area in areas.clone() {
        total += area.own;
        for (kind, join, operands) in &area.chains {
            let alike = chains.iter().filter(|other| other.0 == *kind);
            let common = alike.map(|other| {
                operands
                    .iter()
                    .filter(|each| other.2.contains(each))
                    .count()
            });
            total -= join * common.max().unwrap_or(0).saturating_sub(1) as f64;
        }
        chains.extend(&area.chains);
        for (operator, own) in &area.shared {
            let built = copies.entry(operator).or_default();
            let turns = 2.0 * ARM * f64::from(operator.1);
            let cost = |(copy, &gates): (usize, &f64)| {
                if copy < *built {
                    gates.min(turns)
                } else {
                    gates
                }
            };
            total += own.iter().enumerate().map(cost).sum::<f64>();
            *built = own.len().max(*built);
        }
    }
    let most = |of: fn(&Area) -> usize| areas.clone().map(of).max().unwrap_or(0) as f64;
    let (reads, writes) = (most(|area| area.reads), most(|area| area.writes));
    // Each later stage holds about two words, and its result needs a way out.
    let later = (most(|area| area.stages as usize) - 1.0).max(0.0);
    total += later * word * (2.0 * FLIP_FLOP + MULTIPLEXER) + writes * word * MULTIPLEXER;
    if limits.is_coprocessor && writes > 0.0 {
        total += HANDSHAKE + FLIP_FLOP * word * (reads + writes);
    }
    total
}
