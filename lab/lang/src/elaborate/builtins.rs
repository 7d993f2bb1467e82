//! The names and functions that every file has. A file's own names hide them.

use std::rc::Rc;

use super::methods::BINARY_METHODS;
use super::places::Place;
use super::sink::Sink;
use super::value::{Scalar, Type, Value, Width};
use super::{Checked, Elaborator, Language};
use crate::isa::{self, Effect};
use crate::ops::NodeId;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Name};

const SHARED: &[&str] = &[
    "word",
    "signed_word",
    "bool",
    "int",
    "word_bits",
    "base_name",
    "base_family",
    "base_tuning",
    "uint",
    "sint",
    "concat",
    "assert",
    "defines",
    "has_instruction",
    "load_be",
    "load_le",
    "store_be",
    "store_le",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
];
const FOR_KERNELS: &[&str] = &["has_operation", "instruction"];
const FOR_INSTRUCTIONS: &[&str] = &[
    "pc",
    "load",
    "store",
    "jump",
    "table_load",
    "table_sync",
    "system",
    "builtin",
    "ignored",
    "element",
    "signed_element",
    "element_bits",
    "element_index",
];

impl Elaborator<'_> {
    pub(super) fn builtin_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = if self.language == Language::Kernel {
            FOR_KERNELS
        } else {
            FOR_INSTRUCTIONS
        };
        SHARED.iter().chain(own).copied()
    }

    pub(super) fn builtin_value(&mut self, name: &Name) -> Checked<Value> {
        let ty = match &*name.text {
            "word" => Type::Word(self.word_bits(name.span)?.into()),
            "signed_word" => Type::Word(Width::signed(self.word_bits(name.span)?)),
            "bool" => Type::Word(Width::BOOL),
            "int" => Type::Int,
            "word_bits" => return Ok(Scalar::Int(self.word_bits(name.span)?.into()).into()),
            "base_name" => return Ok(Value::Text(self.isa.base.as_str().into())),
            "base_family" => return self.descriptor_text("family"),
            "base_tuning" => return self.descriptor_text("tuning"),
            "pc" if self.language == Language::Instructions => {
                let width = self.word_bits(name.span)?;
                return Ok(Scalar::Dynamic(
                    self.meaning_node(isa::Op::Pc, width, name.span)?,
                    width.into(),
                )
                .into());
            }
            text @ ("element" | "signed_element") if self.language == Language::Instructions => {
                Type::Word(Width {
                    bits: self.element_bits(name.span)?,
                    signed: text != "element",
                })
            }
            "element_bits" if self.language == Language::Instructions => {
                return Ok(Scalar::Int(self.element_bits(name.span)?.into()).into());
            }
            "element_index" if self.language == Language::Instructions => {
                return self.element_index(name.span).map(Value::from);
            }
            text => match Width::named(text) {
                Some(width @ Width { bits: 1..=128, .. }) => Type::Word(width),
                Some(_) => {
                    return Err(self
                        .error(name.span, format!("`{text}` is not a type"))
                        .help("words run from `u1` to `u128`, and from `i1` to `i128`"));
                }
                None => return Err(self.unknown_name(name)),
            },
        };
        Ok(Value::Type(Rc::new(ty)))
    }

    pub(super) fn builtin(
        &mut self,
        name: &Name,
        arguments: &[Expr],
        span: Span,
    ) -> Checked<Value> {
        match &*name.text {
            text @ ("uint" | "sint") => {
                let [width] = self.exactly(name, arguments, span)?;
                Ok(Value::Type(Rc::new(Type::Word(Width {
                    bits: self.integer_in(width, 1..=128)? as u32,
                    signed: text == "sint",
                }))))
            }
            "concat" => {
                let parts = arguments
                    .iter()
                    .map(|argument| match self.scalar(argument, None)? {
                        Scalar::Int(_) => Err(self.untyped(argument.span)),
                        part => Ok(part),
                    });
                let parts: Vec<Scalar> = parts.collect::<Checked<_>>()?;
                Ok(self.concatenate(&parts, span)?.into())
            }
            "assert" => {
                let (condition, message) = match arguments {
                    [condition] => (condition, "this assertion fails".into()),
                    [condition, message] => (condition, self.text(message)?),
                    _ => return Err(self.wrong_count(name, 2, arguments.len(), span)),
                };
                let holds = self.word(condition, 1)?;
                if holds.known().is_none() && matches!(self.sink, Sink::Meaning(_)) {
                    return Err(self.not_constant(condition.span));
                }
                self.require(holds, condition.span, &message)
                    .map(|()| Value::Nothing)
            }
            "defines" => {
                let [member] = self.exactly(name, arguments, span)?;
                if let ExprKind::Member(object, member) = &member.kind
                    && let Place::Value(Value::Module(module)) = self.place(object, None)?
                {
                    return Ok(Scalar::truth(self.owner(module, member).is_some()).into());
                }
                Err(self
                    .error(member.span, "expected a module's member")
                    .help("write `defines(cipher.name)`"))
            }
            text @ ("load_be" | "load_le") => {
                let [ty, bytes] = self.exactly(name, arguments, span)?;
                self.load_words(ty, bytes, text == "load_be", span)
            }
            text @ ("store_be" | "store_le") => {
                let [bytes, value] = self.exactly(name, arguments, span)?;
                self.store_words(bytes, value, text == "store_be", span)
                    .map(|()| Value::Nothing)
            }
            "has_instruction" => {
                let (mnemonic, bits) = match arguments {
                    [mnemonic, bits] => (mnemonic, Some(self.integer_in(bits, 1..=128)? as u32)),
                    _ => (&self.exactly::<1>(name, arguments, span)?[0], None),
                };
                let mnemonic = self.text(mnemonic)?;
                let takes = |found: &isa::Instruction, bits| {
                    (found.vector.as_ref()).is_some_and(|vector| vector.lane(bits).is_some())
                };
                let is_it = |found: &isa::Instruction| {
                    found.mnemonic == *mnemonic && bits.is_none_or(|bits| takes(found, bits))
                };
                Ok(Scalar::truth(self.isa.instructions.iter().any(is_it)).into())
            }
            _ if self.language == Language::Instructions => {
                self.machine_builtin(name, arguments, span)
            }
            "has_operation" => {
                let [method] = self.exactly(name, arguments, span)?;
                self.has_operation(method)
            }
            "instruction" => match arguments.split_first() {
                Some((mnemonic, arguments)) => self.call_instruction(mnemonic, arguments, span),
                None => Err(self
                    .error(span, "name the instruction")
                    .help("write `instruction(\"name\", ...)`")),
            },
            _ => self.not_a_function(name),
        }
    }

    /// Whether the meaning of any instruction uses the method that `method` names.
    fn has_operation(&mut self, method: &Expr) -> Checked<Value> {
        let text = self.text(method)?;
        let wanted = BINARY_METHODS.iter().find(|(name, _)| **name == *text);
        if wanted.is_none() && &*text != "and_not" {
            let names: Vec<&str> = BINARY_METHODS.iter().map(|&(name, _)| name).collect();
            return Err(self
                .error(method.span, format!("there is no operation `{text}`"))
                .help(format!("choose from and_not, {}", names.join(", "))));
        }
        let meaning = |index: usize| &self.isa.instructions[index].meaning;
        let found = Vec::from_iter((0..self.isa.instructions.len()).filter(
            |&index| match wanted {
                Some(&(_, wanted)) => meaning(index).operations().any(|op| op == wanted),
                None => meaning(index).has_and_not(),
            },
        ));
        if found
            .iter()
            .all(|&index| meaning(index).operations().count() > 1)
        {
            self.program.variant_causes.extend(&found);
        }
        Ok(Scalar::truth(!found.is_empty()).into())
    }

    fn not_a_function(&mut self, name: &Name) -> Checked<Value> {
        let value = self.builtin_value(name)?;
        let error = self.mismatch(name.span, "a function", &value);
        Err(if let Value::Type(_) = value {
            error.help(format!("convert with `x.{}`", name.text))
        } else {
            error
        })
    }

    /// The functions by which a meaning reaches the machine.
    fn machine_builtin(&mut self, name: &Name, arguments: &[Expr], span: Span) -> Checked<Value> {
        let (op, width) = match &*name.text {
            "load" => {
                let [ty, address] = self.exactly(name, arguments, span)?;
                self.unconditional(name, span)?;
                (
                    isa::Op::Load {
                        address: self.address(address)?,
                    },
                    self.access_width(ty)?,
                )
            }
            "table_load" => {
                let [ty, address, table] = self.exactly(name, arguments, span)?;
                self.unconditional(name, span)?;
                (
                    isa::Op::TableLoad {
                        address: self.address(address)?,
                        table: self.any_word(table)?,
                    },
                    self.access_width(ty)?,
                )
            }
            "ignored" => {
                let [width] = self.exactly(name, arguments, span)?;
                (
                    isa::Op::Builtin {
                        name: isa::IGNORED.into(),
                        arguments: Vec::new(),
                    },
                    Width::unsigned(self.integer_in(width, 1..=128)? as u32),
                )
            }
            "builtin" => {
                let [ty, label, rest @ ..] = arguments else {
                    return Err(self.wrong_count(name, 2, arguments.len(), span));
                };
                let Type::Word(width) = self.type_argument(ty)? else {
                    return Err(self.error(ty.span, "expected a word's type"));
                };
                let arguments = rest
                    .iter()
                    .map(|argument| self.any_word(argument))
                    .collect::<Checked<_>>()?;
                (
                    isa::Op::Builtin {
                        name: self.text(label)?.to_string(),
                        arguments,
                    },
                    width,
                )
            }
            _ => return self.machine_effect(name, arguments, span),
        };
        Ok(Scalar::Dynamic(self.meaning_node(op, width.bits, span)?, width).into())
    }

    fn machine_effect(&mut self, name: &Name, arguments: &[Expr], span: Span) -> Checked<Value> {
        match &*name.text {
            "store" => {
                let [address, stored] = self.exactly(name, arguments, span)?;
                let (address, value) = (self.address(address)?, self.scalar(stored, None)?);
                self.check_access_width(
                    value.width().ok_or_else(|| self.untyped(stored.span))?.bits,
                    stored.span,
                )?;
                let value = self.node(value, span)?;
                self.effect(span, |condition| Effect::Store {
                    condition,
                    address,
                    value,
                })?;
            }
            "jump" => {
                let [target] = self.exactly(name, arguments, span)?;
                let target = self.address(target)?;
                self.effect(span, |condition| Effect::Jump { condition, target })?;
            }
            "table_sync" => {
                let [table] = self.exactly(name, arguments, span)?;
                self.unconditional(name, span)?;
                let table = self.any_word(table)?;
                self.effect(span, |_| Effect::TableSync { table })?;
            }
            "system" => {
                let [label, rest @ ..] = arguments else {
                    return Err(self.wrong_count(name, 1, 0, span));
                };
                let name = self.text(label)?.to_string();
                let arguments = rest
                    .iter()
                    .map(|argument| self.any_word(argument))
                    .collect::<Checked<_>>()?;
                self.effect(span, |condition| Effect::System {
                    condition,
                    name,
                    arguments,
                })?;
            }
            _ => return self.not_a_function(name),
        }
        Ok(Value::Nothing)
    }

    fn unconditional(&mut self, name: &Name, span: Span) -> Checked<()> {
        if self.meaning_sink(span)?.guard.is_some() {
            return Err(self
                .error(
                    span,
                    format!("`{}` cannot depend on a run-time condition", name.text),
                )
                .help("move it before the `if`, or write two instructions"));
        }
        Ok(())
    }

    fn address(&mut self, expr: &Expr) -> Checked<NodeId> {
        let address = self.word(expr, self.word_bits(expr.span)?)?;
        self.node(address, expr.span)
    }

    fn any_word(&mut self, expr: &Expr) -> Checked<NodeId> {
        let value = self.scalar(expr, None)?;
        let value = self.fit(
            value,
            value.width().unwrap_or(self.word_bits(expr.span)?.into()),
            expr.span,
        )?;
        self.node(value, expr.span)
    }

    fn access_width(&mut self, ty: &Expr) -> Checked<Width> {
        let width = if let Type::Word(width) = self.type_argument(ty)? {
            width
        } else {
            Width::BOOL
        };
        self.check_access_width(width.bits, ty.span).map(|()| width)
    }

    fn check_access_width(&self, width: u32, span: Span) -> Checked<()> {
        if width < 8 || !width.is_power_of_two() {
            return Err(self.error(
                span,
                "memory is reached as `u8`, `u16`, `u32`, `u64` or `u128`",
            ));
        }
        Ok(())
    }
}
