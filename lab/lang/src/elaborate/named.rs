//! `instruction("name", ...)`, by which a kernel calls an instruction.

use super::sink::Sink;
use super::value::{Scalar, Value};
use super::{Checked, Elaborator};
use crate::isa::vector::ELEMENT_BITS;
use crate::isa::{self, Access, Effect, Instruction, OperandKind};
use crate::kernel::{self, Statement};
use crate::ops::{NodeId, mask};
use crate::syntax::Span;
use crate::syntax::ast::Expr;

impl Elaborator<'_> {
    pub(super) fn call_instruction(
        &mut self,
        mnemonic: &Expr,
        arguments: &[Expr],
        span: Span,
    ) -> Checked<Value> {
        let text = self.text(mnemonic)?;
        let all = &self.isa.instructions;
        let Some(first) = all.iter().position(|found| found.mnemonic == *text) else {
            return Err(self
                .error(
                    mnemonic.span,
                    format!("the instruction set has no `{text}`"),
                )
                .suggest(&text, all.iter().map(|found| found.mnemonic.as_str()))
                .help(format!("put this under `if has_instruction(\"{text}\")`")));
        };
        let is_named = |found: &Instruction| found.mnemonic == *text && found.vector.is_some();
        if let Some(index) = all.iter().position(is_named) {
            return self.call_on_elements(index, arguments, span);
        }
        let values: Vec<Scalar> = arguments
            .iter()
            .map(|argument| self.scalar(argument, None))
            .collect::<Checked<_>>()?;
        self.charge(self.isa.instructions.len() / 16, span)?;
        let instructions = &self.isa.instructions;
        let fitting = (instructions.iter().enumerate())
            .filter(|(_, found)| found.mnemonic == *text && accepts(found, &values));
        let immediates = |found: &Instruction| {
            inputs(found)
                .filter(|(_, kind)| matches!(kind, OperandKind::Immediate { .. }))
                .count()
        };
        let Some((index, found)) = fitting.max_by_key(|(_, found)| immediates(found)) else {
            return Err(self
                .error(span, format!("these arguments do not fit `{text}`"))
                .related(instructions[first].location.clone(), "defined here")
                .help("give each operand that is not `out`, in order, and each immediate as a constant that its width and any `where` clause allow"));
        };
        if !callable(found) {
            return Err(self
                .error(mnemonic.span, format!("`{text}` cannot be called by name"))
                .related(found.location.clone(), "defined here")
                .help("only an instruction that uses just general registers and `state` can be"));
        }
        let found = found.clone();
        let word_bits = self.word_bits(span)?;
        let mut words = Vec::new();
        for (((_, kind), value), argument) in inputs(&found).zip(values).zip(arguments) {
            words.push(match kind {
                OperandKind::Register { .. } => self.fit(value, word_bits, argument.span)?,
                OperandKind::Immediate { width, .. } => self.resize(value, width, span)?,
            });
        }
        if matches!(self.sink, Sink::Constant) {
            return self.evaluate_instruction(&found, &words, span);
        }
        let nodes =
            (words.into_iter().map(|word| self.node(word, span))).collect::<Checked<_>>()?;
        let outputs = (found.operands.iter()).filter(|operand| operand.kind.access() != Access::In);
        let results: Vec<NodeId> = outputs
            .map(|_| self.entry_node(kernel::Op::Variable, word_bits, span))
            .collect::<Checked<_>>()?;
        let value = results_as_value(
            results
                .iter()
                .map(|&result| Scalar::Dynamic(result, word_bits.into())),
        );
        let instruction =
            kernel::place_among_called(&mut self.program.instructions, &self.isa, index);
        self.emit(span, |origin| Statement::Instruction {
            instruction,
            arguments: nodes,
            results,
            origin,
        })?;
        Ok(value)
    }

    /// What an instruction gives at compile time, with a known word for each of its inputs.
    fn evaluate_instruction(
        &mut self,
        instruction: &Instruction,
        words: &[Scalar],
        span: Span,
    ) -> Checked<Value> {
        let meaning = &instruction.meaning;
        self.charge(meaning.nodes.len(), span)?;
        let uses_state = || {
            self.error(
                span,
                format!(
                    "`{}` uses the instruction set's state, so it cannot run at compile time",
                    instruction.mnemonic
                ),
            )
            .help("call it from an entry point")
        };
        let mut operands = vec![0; instruction.operands.len()];
        for ((operand, _), word) in inputs(instruction).zip(words) {
            let Scalar::Known(word, _) = *word else {
                return Err(self.not_constant(span));
            };
            operands[operand] = word;
        }
        let values = meaning.evaluate(|node, _| match node.op {
            isa::Op::Operand(operand) => Ok(operands[operand]),
            _ => Err(uses_state()),
        })?;
        let mut results = Vec::new();
        for effect in &meaning.effects {
            let &Effect::Write { operand, value } = effect else {
                return Err(uses_state());
            };
            results.push((operand, values[value.index()]));
        }
        results.sort_unstable();
        let width = self.isa.word_bits.into();
        Ok(results_as_value(
            results.iter().map(|&(_, word)| Scalar::Known(word, width)),
        ))
    }

    /// A vector instruction's work on one element, or on one group.
    fn call_on_elements(&mut self, index: usize, arguments: &[Expr], span: Span) -> Checked<Value> {
        self.entry_sink(span)?;
        let found = self.isa.instructions[index].clone();
        let refusal = |this: &Self, message: String, help: &str| {
            let error = this.error(span, message);
            error
                .related(found.location.clone(), "defined here")
                .help(help)
        };
        let values = arguments
            .iter()
            .map(|argument| self.evaluate(argument, None));
        let values: Vec<Value> = values.collect::<Checked<_>>()?;
        let misfit = refusal(
            self,
            format!("these arguments do not fit `{}`", found.mnemonic),
            "give each operand but the `out` ones and the mask, in order: for a vector, one element or group of a width that it takes",
        );
        let given = Vec::from_iter(found.given_operands().zip(&values));
        let is_vector = |operand: usize| self.is_vector(&found.operands[operand]);
        let mut vectors = given.iter().filter(|(operand, _)| is_vector(*operand));
        let width = vectors.find_map(|(_, value)| value.width());
        if (ELEMENT_BITS.into_iter()).all(|bits| found.elementwise(bits).is_none()) {
            return Err(refusal(
                self,
                format!("`{}` cannot be called by name", found.mnemonic),
                "a vector instruction can be if each result is a function of operands in the same lane, and all have one width",
            ));
        }
        let (Some(width), true) = (width, found.given_operands().count() == values.len()) else {
            return Err(misfit);
        };
        let Some(lane) = found.elementwise(width.bits) else {
            return Err(misfit);
        };
        let (word_bits, group) = (self.word_bits(span)?, lane.group());
        let mut words = Vec::new();
        for ((operand, value), argument) in given.into_iter().zip(arguments) {
            match (found.operands[operand].kind, lane.shapes[operand], value) {
                (_, Some(_), Value::Scalar(only)) if group == 1 => {
                    words.push(self.fit(*only, width, argument.span)?)
                }
                (_, Some(_), Value::Array(array)) if array.dimensions == [group] => {
                    for &item in &array.items {
                        words.push(self.fit(item, width, argument.span)?);
                    }
                }
                (OperandKind::Immediate { width, .. }, _, &Value::Scalar(value))
                    if takes(&found, operand, value) =>
                {
                    words.push(self.resize(value, width, span)?);
                }
                (OperandKind::Register { .. }, None, &Value::Scalar(value)) => {
                    words.push(self.fit(value, word_bits, argument.span)?);
                }
                _ => return Err(misfit),
            }
        }
        let arguments =
            (words.into_iter().map(|word| self.node(word, span))).collect::<Checked<_>>()?;
        let results = (0..group).map(|_| self.entry_node(kernel::Op::Variable, width.bits, span));
        let results: Vec<NodeId> = results.collect::<Checked<_>>()?;
        let items = Vec::from_iter(results.iter().map(|&id| Scalar::Dynamic(id, width)));
        let instruction =
            kernel::place_among_called(&mut self.program.instructions, &self.isa, index);
        self.emit(span, |origin| Statement::Elementwise {
            instruction,
            arguments,
            results,
            origin,
        })?;
        Ok(match items[..] {
            [only] => only.into(),
            _ => Value::array(Some(width), vec![group], items),
        })
    }
}

/// One result as itself, and several as a tuple.
fn results_as_value(mut results: impl ExactSizeIterator<Item = Scalar>) -> Value {
    if results.len() > 1 {
        Value::Tuple(results.map(Value::Scalar).collect())
    } else {
        results.next().map_or(Value::Nothing, Value::Scalar)
    }
}

/// Each operand that a kernel gives, with its place.
fn inputs(instruction: &Instruction) -> impl Iterator<Item = (usize, OperandKind)> {
    (instruction.given_operands()).map(|operand| (operand, instruction.operands[operand].kind))
}

fn accepts(instruction: &Instruction, values: &[Scalar]) -> bool {
    inputs(instruction).count() == values.len()
        && (inputs(instruction).zip(values))
            .all(|((operand, _), &value)| takes(instruction, operand, value))
}

fn takes(instruction: &Instruction, operand: usize, value: Scalar) -> bool {
    match instruction.operands[operand].kind {
        OperandKind::Register { .. } => true,
        OperandKind::Immediate { width, signed } => value.known().is_some_and(|value| {
            let lowest = if signed { -1 << (width - 1) } else { 0 };
            (lowest..=lowest + mask(width) as i128).contains(&value)
                && instruction.allows(operand, (value as u128 & mask(width)) as u64)
        }),
    }
}

fn callable(instruction: &Instruction) -> bool {
    let meaning = &instruction.meaning;
    instruction
        .operands
        .iter()
        .all(|operand| !matches!(operand.kind, OperandKind::Register { file: 1.., .. }))
        && meaning
            .effects
            .iter()
            .all(|effect| matches!(effect, Effect::Write { .. } | Effect::WriteState { .. }))
        && meaning.nodes.iter().all(|node| {
            matches!(
                node.op,
                isa::Op::Compute(_)
                    | isa::Op::Operand(_)
                    | isa::Op::State { .. }
                    | isa::Op::Lookup { .. }
            )
        })
}
