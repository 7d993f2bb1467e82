//! A load from a table that is aligned, so that its address takes no adder. No cut shows it, since the
//! compiler aligns its tables only for a target that has such an instruction.

use cyclesmith_lang::ops::BinaryOp::{self, Add, And, Or, Shl, Shr};
use cyclesmith_lang::ops::mask;

use crate::Limits;
use crate::candidate::{Candidate, Meaning};
use crate::families::Families;
use crate::term::{Kind, Term};

/// The compiler's tables have 256 entries of 32 bits.
const INDEX_BITS: u32 = 8;
const ENTRY_BITS: u32 = 32;

fn meaning(limits: &Limits) -> Meaning {
    let word = limits.word_bits;
    let register = |number| Term::leaf(Kind::Register(number), word);
    let with = |op: BinaryOp, a, b| Term::new(Kind::Binary(op), word, vec![a, b]);
    let scale = (ENTRY_BITS / 8).ilog2();
    let byte = with(Shr, register(1), Term::leaf(Kind::Varying(0), 8)).converted(INDEX_BITS, false);
    let offset = with(
        Shl,
        byte.converted(word, false),
        Term::leaf(Kind::Constant(scale.into()), 8),
    );
    let kept = Term::leaf(Kind::Constant(mask(word) ^ mask(INDEX_BITS + scale)), word);
    let address = with(Or, with(And, register(0), kept), offset);
    let entry = Term::new(Kind::Load, ENTRY_BITS, vec![address]).converted(word, false);
    Meaning {
        term: Term::new(Kind::Results, word, vec![entry]),
        immediate_bits: 2,
        tables: vec![vec![0, 8, 16, 24]],
        unit: limits.lookup_unit,
    }
}

/// Whether it only loads from one register plus a short field of another.
fn is_lookup(meaning: &Meaning) -> bool {
    let is_part = |term: &&Term| {
        term.is_conversion()
            || term.operands.is_empty()
            || matches!(term.kind, Kind::Binary(Shl | Shr))
    };
    let (all, others): (Vec<_>, Vec<_>) = meaning.term.parts().into_iter().partition(is_part);
    let has_field = (all.iter()).any(|term| {
        term.is_conversion() && term.width <= INDEX_BITS && term.width < term.operands[0].width
    });
    let kinds = Vec::from_iter(others.iter().map(|term| term.kind));
    has_field && meaning.reads() == 2 && kinds == [Kind::Binary(Add), Kind::Load, Kind::Results]
}

/// It has the sites of every lookup among the `others`.
pub(crate) fn aligned_lookup(
    others: &[Candidate],
    families: &Families<'_>,
    limits: &Limits,
) -> Option<Candidate> {
    let lookups = others.iter().filter(|each| is_lookup(&each.meaning));
    let mut candidate = Candidate {
        meaning: meaning(limits),
        family: families.list.len(),
        sites: lookups
            .flat_map(|each| each.sites.iter().copied())
            .collect(),
        cycles: 1.0,
        stages: 1,
    };
    candidate.order_sites(&families.sites);
    (!candidate.sites.is_empty()).then_some(candidate)
}
