//! An instruction as the text of an `.isa` file, and as a graph to draw.

use std::fmt::Write;

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::{UnaryOp, signed};

use crate::candidate::Meaning;
use crate::names;
use crate::term::{Kind, Term};

const REGISTERS: [&str; 4] = ["a", "b", "c", "d"];
const RESULTS: [&str; 4] = ["rd", "re", "rf", "rg"];
const IMMEDIATE: &str = "n";
/// A longer expression is given in steps.
const WIDEST: usize = 84;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub name: String,
    pub text: String,
    /// How many registers it reads, and how many it writes.
    pub reads: usize,
    pub writes: usize,
    /// Each comes after its operands.
    pub graph: Vec<Vertex>,
}

#[derive(Clone, Debug)]
pub struct Vertex {
    pub label: String,
    pub operands: Vec<usize>,
}

fn symbol(op: BinaryOp) -> Result<&'static str, &'static str> {
    match op {
        Add => Ok("+"),
        Sub => Ok("-"),
        Mul => Ok("*"),
        Div => Ok("/"),
        Rem => Ok("%"),
        And => Ok("&"),
        Or => Ok("|"),
        Xor => Ok("^"),
        Shl => Ok("<<"),
        Shr => Ok(">>"),
        Rotl => Ok("<<<"),
        Rotr => Ok(">>>"),
        Eq => Ok("=="),
        Ne => Ok("!="),
        Lt => Ok("<"),
        Le => Ok("<="),
        MulHigh => Err("mul_high"),
        CarrylessMul => Err("clmul"),
        CarrylessMulHigh => Err("clmul_high"),
        ShrSigned => Err("shr_signed"),
        LtSigned => Err("lt_signed"),
        LeSigned => Err("le_signed"),
    }
}

/// What the result of an operation is called.
fn noun(term: &Term) -> &'static str {
    match term.kind {
        _ if term.is_conversion() && term.width < term.operands[0].width => "low",
        _ if term.is_conversion() => noun(&term.operands[0]),
        Kind::Binary(Add) => "sum",
        Kind::Binary(Sub) => "difference",
        Kind::Binary(Mul | MulHigh | CarrylessMul | CarrylessMulHigh) => "product",
        Kind::Binary(Rotl | Rotr) | Kind::RotatePair => "rotated",
        Kind::Binary(Shl | Shr | ShrSigned) => "shifted",
        Kind::Binary(And | Or | Xor) => "mixed",
        Kind::Binary(_) => "holds",
        Kind::Load => "loaded",
        _ => "value",
    }
}

fn literal(value: u128, width: u32) -> String {
    match signed(value, width) {
        low @ -0x7fff..-0xff if width > 16 && low.unsigned_abs().is_power_of_two() => {
            format!("~{:#x}", !low)
        }
        small @ -0x7fff..0 if width > 16 => small.to_string(),
        _ if value < 10_000 && (value < 63 || !(value + 1).is_power_of_two()) => value.to_string(),
        _ => format!("{value:#x}"),
    }
}

struct Printer<'a> {
    meaning: &'a Meaning,
    /// The parts that have a `let`, and their names.
    named: Vec<(&'a Term, String)>,
    tables: Vec<(usize, u32)>,
    lets: String,
}

impl<'a> Printer<'a> {
    fn kind_of_word(&self, width: u32) -> String {
        match width == self.meaning.term.width {
            true => "word".into(),
            false => format!("u{width}"),
        }
    }

    /// With brackets, if it has an operator on top.
    fn operand(&mut self, term: &'a Term) -> String {
        match self.expression(term) {
            (text, true) => format!("({text})"),
            (text, false) => text,
        }
    }

    /// Beside an operator, which binds less tightly than `~` does.
    fn side(&mut self, term: &'a Term) -> String {
        match term.kind {
            Kind::Unary(UnaryOp::Not) => self.expression(term).0,
            _ => self.operand(term),
        }
    }

    fn arm(&mut self, term: &'a Term) -> String {
        match term.kind {
            Kind::Constant(_) => self.typed(term),
            _ => self.expression(term).0,
        }
    }

    /// For where a literal has no neighbour to take its width from.
    fn typed(&mut self, term: &'a Term) -> String {
        match term.kind {
            Kind::Constant(value) => format!("{value:#x}_u{}", term.width),
            _ => self.operand(term),
        }
    }

    fn amount(&mut self, term: &'a Term) -> String {
        match term.kind {
            Kind::Constant(value) => value.to_string(),
            Kind::Varying(_) if self.meaning.tables.is_empty() => IMMEDIATE.into(),
            _ => self.operand(term),
        }
    }

    /// The number of the byte that a shift brings down.
    fn byte_number(&self, shift: &Term) -> Option<String> {
        let is_bytes = |all: &Vec<u128>| (0..).step_by(8).zip(all).all(|(low, &each)| low == each);
        match (shift.kind, shift.operands.last()?.kind) {
            (Kind::Binary(Shr), Kind::Constant(by)) if by % 8 == 0 => Some((by / 8).to_string()),
            (Kind::Binary(Shr), Kind::Varying(table))
                if is_bytes(self.meaning.tables.get(table)?) =>
            {
                Some(IMMEDIATE.into())
            }
            _ => None,
        }
    }

    /// Its text, and whether that has an operator on top.
    fn expression(&mut self, term: &'a Term) -> (String, bool) {
        if let Some((_, name)) = self.named.iter().find(|(other, _)| *other == term) {
            return (name.clone(), false);
        }
        let (text, has_operator) = self.spelt_out(term);
        let all = self.meaning.term.parts();
        let mut readers =
            Vec::from_iter(all.into_iter().filter(|each| each.operands.contains(term)));
        readers.sort_unstable();
        readers.dedup();
        let uses = readers
            .iter()
            .flat_map(|each| &each.operands)
            .filter(|each| *each == term)
            .count();
        let is_work = term
            .parts()
            .into_iter()
            .any(|each| names::word(each).is_some());
        let is_result = readers
            .iter()
            .all(|each| each.kind == Kind::Results || each.is_conversion());
        // A load is not allowed within an `if`.
        let selects = || {
            self.meaning
                .term
                .parts()
                .iter()
                .any(|each| each.kind == Kind::Select)
        };
        let is_first = term.kind == Kind::Load && selects();
        if !is_work || !is_first && uses == 1 && (is_result || text.len() < WIDEST / 2) {
            return (text, has_operator);
        }
        let noun = noun(term);
        let name = match self
            .named
            .iter()
            .filter(|(_, name)| name.starts_with(noun))
            .count()
        {
            0 => noun.to_owned(),
            earlier => format!("{noun}{}", earlier + 1),
        };
        let _ = writeln!(self.lets, "    let {name} = {text};");
        self.named.push((term, name.clone()));
        (name, false)
    }

    fn spelt_out(&mut self, term: &'a Term) -> (String, bool) {
        let kind = self.kind_of_word(term.width);
        let text = match (term.kind, &term.operands[..]) {
            (Kind::Register(number), _) => REGISTERS[number].into(),
            (Kind::Constant(value), _) => literal(value, term.width),
            (Kind::Varying(_), _) if self.meaning.tables.is_empty() => {
                format!("{IMMEDIATE}.{kind}")
            }
            (Kind::Varying(table), _) => {
                if !self.tables.contains(&(table, term.width)) {
                    self.tables.push((table, term.width));
                }
                let place = self.tables.iter().position(|each| each.0 == table);
                format!("{}[{IMMEDIATE}]", table_name(place.unwrap_or(0)))
            }
            (Kind::Unary(op), [inner]) => {
                match (op, self.byte_number(inner).filter(|_| term.width == 8)) {
                    (UnaryOp::Resize, Some(byte)) => {
                        format!("{}.byte({byte})", self.typed(&inner.operands[0]))
                    }
                    (UnaryOp::Resize, _) => format!("{}.{kind}", self.typed(inner)),
                    (UnaryOp::SignExtend, _) => {
                        format!("{}.sext({})", self.typed(inner), term.width)
                    }
                    (UnaryOp::Not, _) => return (format!("~{}", self.typed(inner)), true),
                    (UnaryOp::SwapBytes, _) => format!("{}.swap_bytes()", self.typed(inner)),
                    (UnaryOp::CountOnes, _) => format!("{}.count_ones()", self.typed(inner)),
                    (UnaryOp::LeadingZeros, _) => format!("{}.leading_zeros()", self.typed(inner)),
                    (UnaryOp::TrailingZeros, _) => {
                        format!("{}.trailing_zeros()", self.typed(inner))
                    }
                }
            }
            (Kind::Binary(op), [first, rest @ ..]) => {
                let is_literal_alone = op.is_shift() || symbol(op).is_err();
                let mut text = if is_literal_alone {
                    self.typed(first)
                } else {
                    self.side(first)
                };
                for each in rest {
                    let next = if op.is_shift() {
                        self.amount(each)
                    } else {
                        self.side(each)
                    };
                    let _ = match (symbol(op), next.strip_prefix('-')) {
                        (Ok("+"), Some(size)) => write!(text, " - {size}"),
                        (Ok(symbol), _) => write!(text, " {symbol} {next}"),
                        (Err(method), _) => write!(text, ".{method}({next})"),
                    };
                }
                return (text, symbol(op).is_ok());
            }
            (Kind::RotatePair, [low, high, amount]) => {
                let [high, low] = [high, low].map(|each| self.expression(each).0);
                format!("(concat({high}, {low}) >>> {}).{kind}", self.amount(amount))
            }
            (Kind::Select, [condition, a, b]) => {
                let (condition, a, b) = (self.expression(condition).0, self.arm(a), self.arm(b));
                return (format!("if {condition} {{ {a} }} else {{ {b} }}"), true);
            }
            (Kind::Load, [address]) => format!("load({kind}, {})", self.expression(address).0),
            _ => unreachable!("{term:?} is not a value"),
        };
        (text, false)
    }
}

fn table_name(place: usize) -> String {
    ["K", "L", "M", "N", "P", "Q"]
        .get(place)
        .map_or(format!("K{place}"), |&name| name.into())
}

pub(crate) fn instruction(meaning: &Meaning, name: String) -> Instruction {
    let mut printer = Printer {
        meaning,
        named: Vec::new(),
        tables: Vec::new(),
        lets: String::new(),
    };
    let results = RESULTS.iter().zip(&meaning.term.operands);
    let writes = Vec::from_iter(
        results.map(|(result, term)| format!("{result} = {}", printer.expression(term).0)),
    );
    let outs = RESULTS[..meaning.writes()]
        .iter()
        .map(|result| format!("{result}: out"));
    let ins = REGISTERS[..meaning.reads()]
        .iter()
        .map(|&register| register.into());
    let immediate =
        (meaning.immediate_bits > 0).then(|| format!("#{IMMEDIATE}: u{}", meaning.immediate_bits));
    let clause = meaning
        .unit
        .map_or(String::new(), |unit| format!(" on {unit}"));
    let head = format!(
        "insn {name}({}){clause}",
        Vec::from_iter(outs.chain(ins).chain(immediate)).join(", ")
    );
    let tables = printer
        .tables
        .iter()
        .enumerate()
        .map(|(place, &(table, width))| {
            let entries = Vec::from_iter(meaning.tables[table].iter().map(|&each| match width {
                8 => each.to_string(),
                _ => literal(each, width),
            }));
            let kind = format!("[{}; {}]", printer.kind_of_word(width), entries.len());
            format!(
                "    const {}: {kind} = [{}];\n",
                table_name(place),
                entries.join(", ")
            )
        });
    let before = String::from_iter(tables) + &printer.lets;
    let text = match &writes[..] {
        [only] if before.is_empty() && head.len() + only.len() < WIDEST + 16 => {
            format!("{head} {{ {only} }}\n")
        }
        _ => format!("{head} {{\n{before}    {}\n}}\n", writes.join(";\n    ")),
    };
    let graph = graph(meaning, &printer);
    Instruction {
        name,
        text,
        reads: meaning.reads(),
        writes: meaning.writes(),
        graph,
    }
}

/// Conversions that only extend are left out, and constants are in their operations' labels.
fn graph(meaning: &Meaning, printer: &Printer<'_>) -> Vec<Vertex> {
    let (mut vertices, mut places) = (
        Vec::new(),
        std::collections::BTreeMap::<&Term, usize>::new(),
    );
    let fixed = |term: &Term| match term.kind {
        Kind::Constant(value) => Some(literal(value, term.width)),
        Kind::Varying(table) => Some(
            match printer.tables.iter().position(|each| each.0 == table) {
                Some(place) => format!("{}[{IMMEDIATE}]", table_name(place)),
                None if meaning.tables.is_empty() => IMMEDIATE.into(),
                None => format!("8 {IMMEDIATE}"),
            },
        ),
        _ => None,
    };
    for term in meaning.term.operands.iter().flat_map(Term::parts) {
        let operands = Vec::from_iter(
            term.operands
                .iter()
                .filter_map(|each| places.get(each).copied()),
        );
        let label = match term.kind {
            _ if fixed(term).is_some() || places.contains_key(term) => continue,
            Kind::Register(number) => REGISTERS[number].into(),
            Kind::Unary(UnaryOp::SignExtend) => "extend sign".into(),
            Kind::Unary(UnaryOp::Resize) if term.width < term.operands[0].width => {
                format!("low {} bits", term.width)
            }
            Kind::Unary(UnaryOp::Resize) => {
                places.extend(operands.first().map(|&place| (term, place)));
                continue;
            }
            _ => {
                let words = names::word(term).map(String::from).into_iter();
                Vec::from_iter(words.chain(term.operands.iter().filter_map(fixed))).join(" ")
            }
        };
        places.insert(term, vertices.len());
        vertices.push(Vertex { label, operands });
    }
    let results = RESULTS
        .iter()
        .zip(&meaning.term.operands)
        .map(|(&label, term)| Vertex {
            label: label.into(),
            operands: Vec::from_iter(places.get(term).copied()),
        });
    vertices.extend(results);
    vertices
}
