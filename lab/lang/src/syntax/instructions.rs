//! The grammar of an `insn`: its operands and clauses.

use super::ast::{Elements, Instruction, Operand, OperandKind, VectorClauses};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::width_in_name;
use crate::isa::vector::Placement;
use crate::isa::{Access, Latency};

const CLAUSE_WORDS: &[&str] = &[
    "on",
    "latency",
    "default_latency",
    "encoding",
    "where",
    "syntax",
    "pair",
    "elements",
    "carry",
    "apart",
    "apart_from",
    "serial",
    "stops_at_fault",
];

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Parsed<Instruction> {
        let mnemonic = self.name_or_text()?;
        let operands = self.parenthesised(Self::operand)?;
        let (mut unit, mut latency, mut encoding, mut syntax, mut pair) =
            (None, None, None, None, None);
        let (mut excluded, mut vector) = (Vec::new(), VectorClauses::default());
        while !self.at("{") {
            let clause = self.span();
            let repeated = if self.eat("on") {
                unit.replace(self.name_or_text()?).is_some()
            } else if self.eat("latency") {
                latency
                    .replace(Latency::Stated(self.expression()?))
                    .is_some()
            } else if self.eat("default_latency") {
                latency
                    .replace(Latency::Default(self.expression()?))
                    .is_some()
            } else if self.eat("encoding") {
                encoding.replace(self.expression()?).is_some()
            } else if self.eat("syntax") {
                syntax.replace(self.name_or_text()?).is_some()
            } else if self.eat("where") {
                let operand = self.name()?;
                self.expect("!=")?;
                excluded.push((operand, self.expression()?));
                false
            } else if self.eat("pair") {
                let names = self
                    .parenthesised(Self::expression)?
                    .try_into()
                    .map_err(|_| {
                        self.error(clause, "a pair has two operations")
                            .help("write `pair(\"add\", \"xor\")`")
                    })?;
                pair.replace(names).is_some()
            } else if let Some(repeated) = self.vector_clause(&mut vector)? {
                vector.span.get_or_insert(clause);
                repeated
            } else {
                let error = self.unexpected("a clause or `{`");
                let word = if let Token::Word(word) = self.peek() {
                    word
                } else {
                    ""
                };
                return Err(error
                    .suggest(word, CLAUSE_WORDS.iter().copied())
                    .help(format!("the clauses are `{}`", CLAUSE_WORDS.join("`, `"))));
            };
            if repeated {
                return Err(self
                    .error(clause, "this clause is given twice")
                    .help("remove one"));
            }
        }
        Ok(Instruction {
            mnemonic,
            operands,
            unit,
            latency,
            encoding,
            excluded,
            syntax,
            pair,
            vector,
            body: self.block()?,
        })
    }

    /// Whether the clause was given before, if one of a vector instruction comes next.
    fn vector_clause(&mut self, clauses: &mut VectorClauses) -> Parsed<Option<bool>> {
        if self.eat("elements") {
            return Ok(Some(clauses.elements.replace(self.expression()?).is_some()));
        }
        if self.eat("carry") {
            let name = self.name()?;
            self.expect("=")?;
            let start = self.expression()?;
            return Ok(Some(clauses.carry.replace((name, start)).is_some()));
        }
        if self.eat("apart_from") {
            let name = self.name()?;
            return Ok(Some(clauses.apart_from.replace(name).is_some()));
        }
        let flags = [
            ("apart", &mut clauses.apart),
            ("serial", &mut clauses.serial),
            ("stops_at_fault", &mut clauses.stops_at_fault),
        ];
        let flag = flags.into_iter().find(|(word, _)| self.eat(word));
        Ok(flag.map(|(_, flag)| std::mem::replace(flag, true)))
    }

    fn elements(&mut self) -> Parsed<Elements> {
        let placement = if self.eat("first") {
            Some(Placement::First)
        } else if self.eat("fields") {
            Some(Placement::Fields)
        } else if self.eat("packed") {
            Some(Placement::Packed)
        } else {
            self.after("whole", Self::expression)?.map(Placement::Whole)
        };
        let ty = self.after("of", Self::ty)?;
        Ok(Elements { placement, ty })
    }

    fn operand(&mut self) -> Parsed<Operand> {
        let immediate = self.eat("#");
        let name = self.name()?;
        if immediate {
            self.expect(":")?;
        }
        let kind = if immediate && self.eat("shift") {
            OperandKind::Shift
        } else if immediate && self.eat("mask") {
            OperandKind::Mask
        } else if immediate {
            let word = if let Token::Word(word) = self.peek() {
                word
            } else {
                ""
            };
            let signed = word.starts_with('s');
            let Some(width @ 1..=64) = width_in_name(word, if signed { 's' } else { 'u' }) else {
                return Err(self.unexpected("an immediate's type").help(
                    "write `u1` to `u64`, `s1` to `s64` for a signed one, `shift` or `mask`",
                ));
            };
            self.advance();
            OperandKind::Immediate { width, signed }
        } else if self.eat(":") {
            let accesses = [
                ("in", Access::In),
                ("out", Access::Out),
                ("inout", Access::InOut),
            ];
            let Some((_, access)) = accesses.into_iter().find(|(word, _)| self.eat(word)) else {
                return Err(self
                    .unexpected("`in`, `out` or `inout`")
                    .help(format!("an immediate is written `#{}: u8`", name.text)));
            };
            let file = if matches!(self.peek(), Token::Word(_)) {
                Some(self.name()?)
            } else {
                None
            };
            let range = self.after("[", |parser| {
                let range = parser.expression()?;
                parser.expect("]")?;
                Ok(range)
            })?;
            OperandKind::Register {
                access,
                file,
                range,
            }
        } else {
            OperandKind::Register {
                access: Access::In,
                file: None,
                range: None,
            }
        };
        let (elements, names) = match immediate {
            true => (Elements::default(), self.after("names", Self::expression)?),
            false => (self.elements()?, None),
        };
        Ok(Operand {
            name,
            kind,
            elements,
            names,
        })
    }
}
