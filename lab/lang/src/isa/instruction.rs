//! Checks one `insn`: its operands, assembly text and meaning.

use super::{Access, Effect, Instruction, Latency, Meaning, Op, Operand, OperandKind, SyntaxPiece};
use crate::elaborate::modules::Role;
use crate::elaborate::registers::UpdatedRegister;
use crate::elaborate::sink::{MeaningSink, Sink};
use crate::elaborate::value::{Scalar, Value};
use crate::elaborate::{Checked, Elaborator};
use crate::limits;
use crate::ops::mask;
use crate::syntax::ast::{self, Expr, ExprKind, Name};

const MOST_OPERANDS: usize = 8;
const MOST_LATENCY: usize = 10_000;
const MOST_TEXT: usize = 256;

impl Elaborator<'_> {
    pub(crate) fn add_instruction(&mut self, written: &ast::Instruction) -> Checked<()> {
        let span = written.mnemonic.span;
        if self.modules[self.scope.module].role == Role::Imported {
            return Err(self
                .error(span, "an imported file cannot add instructions")
                .help("bring it in with `include`"));
        }
        if self.isa.instructions.len() == limits::INSTRUCTIONS {
            return Err(self.error(
                span,
                format!(
                    "an instruction set has at most {} instructions",
                    limits::INSTRUCTIONS
                ),
            ));
        }
        let mut operands: Vec<Operand> = Vec::new();
        for operand in &written.operands {
            let name = &operand.name;
            if operands.iter().any(|earlier| earlier.name == *name.text) {
                return Err(self.error(
                    name.span,
                    format!("there are two operands called `{}`", name.text),
                ));
            }
            if operands.len() == MOST_OPERANDS {
                return Err(self.error(
                    name.span,
                    format!("an instruction has at most {MOST_OPERANDS} operands"),
                ));
            }
            operands.push(Operand {
                name: name.text.to_string(),
                kind: self.operand_kind(operand)?,
            });
        }
        let mnemonic = self.plain_text(&written.mnemonic)?;
        let syntax = match &written.syntax {
            Some(template) => self.template(template, &operands)?,
            None => default_syntax(&mnemonic, operands.len()),
        };
        let pair = match &written.pair {
            Some([first, second]) => Some([
                self.text(first)?.to_string(),
                self.text(second)?.to_string(),
            ]),
            None => None,
        };
        let latency = match &written.latency {
            Some(Latency::Stated(cycles)) => Some(Latency::Stated(self.cycles(cycles)?)),
            Some(Latency::Default(cycles)) => Some(Latency::Default(self.cycles(cycles)?)),
            None => None,
        };
        let excluded = self.exclusions(written, &operands)?;
        let instruction = Instruction {
            extension: self.modules[self.scope.module].extension.clone(),
            location: self.files.locate(span),
            unit: (written.unit.as_ref())
                .map(|unit| self.plain_text(unit))
                .transpose()?,
            meaning: self.meaning(written, &operands)?,
            encoding: self.encoding(written, &operands, &excluded)?,
            latency,
            excluded,
            mnemonic,
            operands,
            pair,
            syntax,
        };
        self.isa.to_mut().instructions.push(instruction);
        Ok(())
    }

    fn cycles(&mut self, written: &Expr) -> Checked<u32> {
        Ok(self.integer_in(written, 1..=MOST_LATENCY)? as u32)
    }

    /// The `where` clauses, as operands and fields.
    fn exclusions(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
    ) -> Checked<Vec<(usize, u64)>> {
        let names = || operands.iter().map(|operand| operand.name.as_str());
        let mut excluded = Vec::new();
        for (name, value) in &written.excluded {
            let operand = names().position(|known| *known == *name.text);
            let operand = operand.ok_or_else(|| {
                self.error(name.span, format!("there is no operand `{}`", name.text))
                    .suggest(&name.text, names())
            })?;
            let kind = operands[operand].kind;
            let most = mask(kind.field_bits()) as i128;
            let least = match kind {
                OperandKind::Immediate { signed: true, .. } => !(most >> 1),
                _ => 0,
            };
            let number = self.integer(value)?;
            if !(least..=most).contains(&number) {
                return Err(self
                    .error(value.span, format!("{number} is out of range"))
                    .label(format!("expected {least} to {most}")));
            }
            excluded.push((operand, (number & most) as u64));
        }
        Ok(excluded)
    }

    fn operand_kind(&mut self, operand: &ast::Operand) -> Checked<OperandKind> {
        let (access, file, range) = match &operand.kind {
            &ast::OperandKind::Immediate { width, signed } => {
                return Ok(OperandKind::Immediate { width, signed });
            }
            ast::OperandKind::Shift => {
                return Ok(OperandKind::Immediate {
                    width: self.word_bits(operand.name.span)?.ilog2(),
                    signed: false,
                });
            }
            ast::OperandKind::Register {
                access,
                file,
                range,
            } => (*access, file, range),
        };
        let files = &self.isa.register_files;
        let file = match file {
            Some(name) => files
                .iter()
                .position(|file| file.name == *name.text)
                .ok_or_else(|| {
                    self.error(
                        name.span,
                        format!("there are no registers called `{}`", name.text),
                    )
                    .suggest(&name.text, files.iter().map(|file| file.name.as_str()))
                })?,
            None if files.is_empty() => {
                return Err(self
                    .error(operand.name.span, "no registers are declared yet")
                    .help("put `registers r: [word; 32];` first"));
            }
            None => 0,
        };
        let total = files[file].names.len() as i128;
        let (first, end) = match range {
            Some(range) => {
                let bounds = match self.evaluate(range, None)? {
                    Value::Range(range) if range.step == 1 => range
                        .start
                        .known()
                        .zip(range.end.map_or(Some(total), Scalar::known)),
                    Value::Scalar(only) => only.known().map(|only| (only, only.saturating_add(1))),
                    _ => None,
                };
                let bounds =
                    bounds.filter(|&(first, end)| 0 <= first && first < end && end <= total);
                bounds.ok_or_else(|| {
                    self.error(
                        range.span,
                        format!("expected a register or a range of them within `0..{total}`"),
                    )
                })?
            }
            None => (0, total),
        };
        Ok(OperandKind::Register {
            file,
            access,
            first: first as u32,
            count: (end - first) as u32,
        })
    }

    /// A mnemonic or a unit's name, with each `{name}` filled in.
    fn plain_text(&mut self, template: &Name) -> Checked<String> {
        match &self.template(template, &[])?[..] {
            [SyntaxPiece::Text(text)]
                if !text.contains(|c: char| c.is_whitespace() || c.is_control()) =>
            {
                Ok(text.clone())
            }
            _ => Err(self.error(template.span, "expected a name with no spaces")),
        }
    }

    /// Text in which `{name}` stands for an operand, or for a compile-time text or number.
    fn template(&mut self, template: &Name, operands: &[Operand]) -> Checked<Vec<SyntaxPiece>> {
        let span = template.span;
        let mut pieces = Vec::new();
        let (mut text, mut rest) = (String::new(), &*template.text);
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after
                .split_once('}')
                .ok_or_else(|| self.error(span, "a `{` in this text is never closed"))?;
            (text, rest) = (text + before, after);
            if let Some(operand) = operands.iter().position(|operand| operand.name == name) {
                pieces.extend([
                    SyntaxPiece::Text(std::mem::take(&mut text)),
                    SyntaxPiece::Operand(operand),
                ]);
                continue;
            }
            let name = Expr {
                kind: ExprKind::Name(self.files.name(name, span)),
                span,
            };
            match self.evaluate(&name, None)? {
                Value::Text(value) => text += &value,
                Value::Scalar(number) => text += &number.known().unwrap_or(0).to_string(),
                other => return Err(self.mismatch(span, "text or a number in the braces", &other)),
            }
            if text.len() > MOST_TEXT {
                return Err(self.error(span, format!("this text grows past {MOST_TEXT} bytes")));
            }
        }
        pieces.push(SyntaxPiece::Text(text + rest));
        pieces.retain(|piece| *piece != SyntaxPiece::Text(String::new()));
        Ok(pieces)
    }

    /// Runs `work`, and returns the graph that it built.
    pub(super) fn in_graph<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Meaning)> {
        let (result, sink) = self.with_sink(Sink::Meaning(MeaningSink::default()), |this| {
            this.scoped(work)
        })?;
        Ok((
            result,
            if let Sink::Meaning(sink) = sink {
                sink.meaning
            } else {
                Meaning::default()
            },
        ))
    }

    fn meaning(&mut self, written: &ast::Instruction, operands: &[Operand]) -> Checked<Meaning> {
        let ((), meaning) = self.in_graph(|this| {
            let mut results = Vec::new();
            for (index, (operand, ast::Operand { name, .. })) in
                operands.iter().zip(&written.operands).enumerate()
            {
                let (width, access) = match operand.kind {
                    OperandKind::Register { file, access, .. } => {
                        (this.isa.register_files[file].width, access)
                    }
                    OperandKind::Immediate { width, .. } => (width, Access::In),
                };
                let mut value = Scalar::Dynamic(
                    this.meaning_node(Op::Operand(index), width, name.span)?,
                    width.into(),
                );
                if let OperandKind::Immediate { signed: true, .. } = operand.kind {
                    value = this.sign_extend(value, this.word_bits(name.span)?, name.span)?;
                }
                if access != Access::In {
                    results.push((index, this.slots.len(), name));
                }
                if access == Access::InOut {
                    let register = UpdatedRegister {
                        slot: this.slots.len(),
                        old: value,
                        late_read: None,
                    };
                    this.meaning_sink(name.span)?.updated.push(register);
                }
                this.declare(
                    name,
                    if access == Access::Out {
                        Value::Unset(width.into())
                    } else {
                        value.into()
                    },
                    access != Access::In,
                );
            }
            this.perform(&written.body)?;
            for (operand, slot, name) in results {
                let Value::Scalar(value) = this.slots[slot].value else {
                    return Err(this
                        .error(name.span, format!("`{}` is not always assigned", name.text))
                        .help(
                            "assign it on every path, or declare it `inout` to keep its old value",
                        ));
                };
                let value = this.node(value, name.span)?;
                this.effect(name.span, |_| Effect::Write { operand, value })?;
            }
            Ok(())
        })?;
        Ok(meaning.pruned())
    }
}

fn default_syntax(mnemonic: &str, operands: usize) -> Vec<SyntaxPiece> {
    if operands == 0 {
        return vec![SyntaxPiece::Text(mnemonic.into())];
    }
    let before = |operand| {
        if operand == 0 {
            format!("{mnemonic} ")
        } else {
            ", ".into()
        }
    };
    (0..operands)
        .flat_map(|operand| {
            [
                SyntaxPiece::Text(before(operand)),
                SyntaxPiece::Operand(operand),
            ]
        })
        .collect()
}
