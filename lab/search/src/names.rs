//! Mnemonics that say what their instructions do.

use cyclesmith_lang::ops::BinaryOp::*;
use cyclesmith_lang::ops::UnaryOp;

use crate::candidate::Meaning;
use crate::term::{Kind, Term, is_chain};

const MOST_WORDS: usize = 4;
const WIRES: [&str; 5] = ["shl", "shr", "sar", "not", "swap"];

/// What an operation is called, if it is more than a conversion.
pub(crate) fn word(term: &Term) -> Option<&'static str> {
    Some(match term.kind {
        Kind::Binary(op) => match op {
            Add => "add",
            Sub => "sub",
            Mul => "mul",
            MulHigh => "mulh",
            CarrylessMul => "clmul",
            CarrylessMulHigh => "clmulh",
            Div => "div",
            Rem => "rem",
            And => "and",
            Or => "or",
            Xor => "xor",
            Shl => "shl",
            Shr => "shr",
            ShrSigned => "sar",
            Rotl => "rol",
            Rotr => "ror",
            Eq | Ne => "eq",
            Lt | Le | LtSigned | LeSigned => "less",
        },
        Kind::Unary(op) => match op {
            UnaryOp::Resize | UnaryOp::SignExtend => return None,
            UnaryOp::Not => "not",
            UnaryOp::SwapBytes => "swap",
            UnaryOp::CountOnes => "cpop",
            UnaryOp::LeadingZeros => "clz",
            UnaryOp::TrailingZeros => "ctz",
        },
        Kind::RotatePair => "rorpair",
        Kind::Select => "select",
        Kind::Load => "load",
        _ => return None,
    })
}

/// Its operations in the order done, as in `xor_rol`.
fn stem(meaning: &Meaning) -> String {
    let mut words = Vec::<String>::new();
    let parts = meaning.term.parts();
    let is_address = |term: &Term| {
        let load = parts.iter().find(|each| each.kind == Kind::Load);
        load.is_some_and(|load| {
            load.operands[0]
                .parts()
                .iter()
                .any(|&each| std::ptr::eq(each, term))
        })
    };
    let is_joined = parts.iter().all(|term| term.kind != Kind::Binary(Add));
    for term in &parts {
        let is_field =
            term.is_conversion() && term.width < 16 && term.width < term.operands[0].width;
        let word = match (word(term), term.kind) {
            (None, _) if is_field && is_address(term) => {
                if term.width == 8 { "byte" } else { "field" }.into()
            }
            (Some(_), Kind::Binary(Or)) if is_address(term) && is_joined => {
                words.retain(|other| other != "indexed");
                "aligned".into()
            }
            (Some(_), _) if is_address(term) => "indexed".into(),
            (Some(word), Kind::Binary(op)) if is_chain(op) && term.operands.len() > 2 => {
                format!("{word}{}", term.operands.len())
            }
            (Some(word), _) => word.into(),
            (None, _) => continue,
        };
        if word == "byte" || word == "field" {
            words.clear();
        }
        words.retain(|other| *other != word);
        words.push(word);
    }
    // What is only wires says least of its cost.
    while words.len() > MOST_WORDS
        && let Some(place) = words.iter().position(|word| WIRES.contains(&word.as_str()))
    {
        words.remove(place);
    }
    if words.len() > MOST_WORDS {
        words.drain(MOST_WORDS / 2..words.len() - MOST_WORDS / 2);
    }
    if words.is_empty() {
        words.push("extend".into());
    }
    words.join("_") + if meaning.writes() > 1 { "_pair" } else { "" }
}

/// A name for each, unlike the others and those `taken`. Like ones are told apart by an immediate, a constant or a width.
pub(crate) fn names(meanings: &[&Meaning], taken: &[String]) -> Vec<String> {
    let stems = Vec::from_iter(meanings.iter().map(|meaning| stem(meaning)));
    let mut names = Vec::<String>::new();
    for (meaning, stem) in meanings.iter().zip(&stems) {
        let has_immediate = meaning.immediate_bits > 0;
        let alike = || {
            meanings
                .iter()
                .zip(&stems)
                .filter(|(_, other)| *other == stem)
        };
        let is_alone = alike()
            .filter(|(other, _)| (other.immediate_bits > 0) == has_immediate)
            .count()
            == 1;
        let is_first = is_alone && (!has_immediate || alike().count() == 1);
        let least = meaning
            .term
            .shape()
            .1
            .into_iter()
            .min()
            .filter(|&value| value < 1 << 16);
        let narrowest = meaning
            .term
            .parts()
            .into_iter()
            .filter(|each| each.is_conversion())
            .map(|each| each.width)
            .min();
        let marks = [
            is_first.then(String::new),
            (is_alone && has_immediate).then(|| "_imm".into()),
            least.map(|value| format!("_{value}")),
            narrowest.map(|width| format!("_u{width}")),
        ];
        let lettered = ('a'..).map(|letter| format!("_{letter}"));
        let mut all =
            (marks.into_iter().flatten().chain(lettered)).map(|mark| format!("{stem}{mark}"));
        names.extend(all.find(|name| !taken.contains(name) && !names.contains(name)));
    }
    names
}
