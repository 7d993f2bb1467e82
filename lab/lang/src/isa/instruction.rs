//! Checks one `insn`: its operands, assembly text and meaning.

use std::sync::Arc;

use super::vector::MOST_OPERANDS;
use super::{Access, Effect, Instruction, Latency, Meaning, Op, Operand, OperandKind, SyntaxPiece};
use crate::elaborate::modules::Role;
use crate::elaborate::registers::UpdatedRegister;
use crate::elaborate::sink::{MeaningSink, Sink};
use crate::elaborate::value::{Scalar, Value};
use crate::elaborate::{Checked, Elaborator};
use crate::ops::mask;
use crate::syntax::Span;
use crate::syntax::ast::{self, Expr, ExprKind, Name};
use crate::{Diagnostic, limits};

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
            None => default_syntax(&mnemonic, &written.operands),
        };
        let syntax = (syntax.into_iter())
            .map(|piece| self.with_names(piece, written, &operands))
            .collect::<Checked<_>>()?;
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
        let vector = self.vector(written, &operands)?.map(Arc::new);
        let instruction = Instruction {
            extension: self.modules[self.scope.module].extension.clone(),
            location: self.files.locate(span),
            unit: (written.unit.as_ref())
                .map(|unit| self.plain_text(unit))
                .transpose()?,
            meaning: match vector {
                Some(_) => self.outward_meaning(&operands, span)?,
                None => self.meaning(written, &operands)?,
            },
            vector,
            encoding: self.encoding(written, &operands, &excluded)?,
            latency,
            excluded,
            mnemonic,
            operands,
            pair,
            syntax,
        };
        let instructions = &mut self.isa.to_mut().instructions;
        let mut earlier = instructions
            .iter_mut()
            .filter(|_| instruction.vector.is_some());
        if !earlier.any(|earlier| earlier.take_widths(&instruction)) {
            instructions.push(instruction);
        }
        Ok(())
    }

    /// An immediate that has names is written as one of them.
    fn with_names(
        &mut self,
        piece: SyntaxPiece,
        written: &ast::Instruction,
        operands: &[Operand],
    ) -> Checked<SyntaxPiece> {
        let SyntaxPiece::Operand(operand) = piece else {
            return Ok(piece);
        };
        let names = match &written.operands[operand] {
            ast::Operand {
                names: Some(names), ..
            } => self.names(
                names,
                1 << operands[operand].kind.field_bits().min(16),
                "values",
            )?,
            ast::Operand {
                kind: ast::OperandKind::Mask,
                ..
            } => vec![", v0.t".into(), String::new()],
            _ => return Ok(piece),
        };
        Ok(SyntaxPiece::Named(operand, names.into()))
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
            ast::OperandKind::Mask => {
                return Ok(OperandKind::Immediate {
                    width: 1,
                    signed: false,
                });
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
                    let message = format!("there are no registers called `{}`", name.text);
                    let error = self.error(name.span, message);
                    match &*name.text {
                        "v" => error.help("for RISC-V's vector registers, put `include v;` first"),
                        text => error.suggest(text, files.iter().map(|file| file.name.as_str())),
                    }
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

    /// The value of an immediate, or of a register that is no vector, which is number `index`.
    pub(super) fn scalar_operand(
        &mut self,
        operand: &Operand,
        index: usize,
        span: Span,
    ) -> Checked<Scalar> {
        let width = match operand.kind {
            OperandKind::Register { file, .. } => self.isa.register_files[file].width,
            OperandKind::Immediate { width, .. } => width,
        };
        let value = Scalar::Dynamic(
            self.meaning_node(Op::Operand(index), width, span)?,
            width.into(),
        );
        match operand.kind {
            OperandKind::Immediate { signed: true, .. } => {
                self.sign_extend(value, self.word_bits(span)?, span)
            }
            _ => Ok(value),
        }
    }

    pub(super) fn declare_operand(
        &mut self,
        name: &Name,
        value: Value,
        access: Access,
    ) -> Checked<()> {
        let value = match (&value, access, value.width()) {
            (Value::Scalar(_), Access::Out, Some(width)) => Value::Unset(width),
            (&Value::Scalar(old), Access::InOut, _) => {
                let register = UpdatedRegister {
                    slot: self.slots.len(),
                    old,
                    late_read: None,
                };
                self.meaning_sink(name.span)?.updated.push(register);
                value
            }
            _ => value,
        };
        self.declare(name, value, access != Access::In);
        Ok(())
    }

    pub(super) fn not_always_assigned(&self, name: &Name) -> Diagnostic {
        self.error(name.span, format!("`{}` is not always assigned", name.text))
            .help("assign it on every path, or declare it `inout` to keep its old value")
    }

    fn meaning(&mut self, written: &ast::Instruction, operands: &[Operand]) -> Checked<Meaning> {
        let ((), meaning) = self.in_graph(|this| {
            let mut results = Vec::new();
            for (index, (operand, ast::Operand { name, .. })) in
                operands.iter().zip(&written.operands).enumerate()
            {
                let (value, access) = (
                    this.scalar_operand(operand, index, name.span)?,
                    operand.kind.access(),
                );
                if access != Access::In {
                    results.push((index, this.slots.len(), name));
                }
                this.declare_operand(name, value.into(), access)?;
            }
            this.perform(&written.body)?;
            for (operand, slot, name) in results {
                let Value::Scalar(value) = this.slots[slot].value else {
                    return Err(this.not_always_assigned(name));
                };
                let value = this.node(value, name.span)?;
                this.effect(name.span, |_| Effect::Write { operand, value })?;
            }
            Ok(())
        })?;
        Ok(meaning.pruned())
    }
}

fn default_syntax(mnemonic: &str, operands: &[ast::Operand]) -> Vec<SyntaxPiece> {
    let (mut pieces, mut before) = (Vec::new(), format!("{mnemonic} "));
    for (index, operand) in operands.iter().enumerate() {
        // A mask brings its own comma.
        if !matches!(operand.kind, ast::OperandKind::Mask) {
            pieces.push(SyntaxPiece::Text(std::mem::replace(
                &mut before,
                ", ".into(),
            )));
        }
        pieces.push(SyntaxPiece::Operand(index));
    }
    if pieces.is_empty() {
        pieces.push(SyntaxPiece::Text(mnemonic.into()));
    }
    pieces
}
