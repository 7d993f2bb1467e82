//! Reads a kernel file into a [`Program`].

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::{Entry, Length, Op, Parameter, Program, Region, RegionKind};
use crate::elaborate::modules::Role;
use crate::elaborate::sink::{EntrySink, Sink};
use crate::elaborate::value::{Scalar, Storage, Type, Value, View, Width};
use crate::elaborate::{Checked, Elaborator, Language, on_deep_stack};
use crate::isa::InstructionSet;
use crate::syntax::ast::{self, Expr, Pattern, TypeKind};
use crate::{Diagnostic, Resolver, Source, limits};

/// What a kernel is checked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Gives `word` its size, and decides the variants. With `None`, `word` has 64 bits and there
    /// are no instructions to call.
    pub isa: Option<&'a InstructionSet>,
    /// Values for `param` items, in any file, that their import does not set.
    pub parameters: &'a [(String, i128)],
}

/// Reads and checks a kernel.
///
/// # Errors
/// The first mistake in it or in a file that it imports.
pub fn load(
    source: &Arc<Source>,
    resolver: &dyn Resolver,
    options: Options<'_>,
) -> Result<Program, Diagnostic> {
    on_deep_stack(|| {
        let isa = options
            .isa
            .map_or_else(|| Cow::Owned(InstructionSet::empty(64)), Cow::Borrowed);
        let mut elaborator = Elaborator::new(Language::Kernel, resolver, isa);
        elaborator.overrides = options
            .parameters
            .iter()
            .map(|(name, value)| (name.clone(), *value, name == super::COMPACT))
            .collect();
        elaborator.program(source)
    })
}

impl Elaborator<'_> {
    fn program(mut self, source: &Arc<Source>) -> Checked<Program> {
        let root = self.load_root(source, Role::Root)?;
        if let Some((name, ..)) = self.overrides.iter().find(|(.., used)| !used) {
            return Err(Diagnostic::new(format!(
                "`{}` has no parameter `{name}` to set",
                source.name()
            ))
            .suggest(name, self.parameter_names()));
        }
        let mut entries: Vec<Entry> = Vec::new();
        for (module, function) in self.modules[root].entries.clone() {
            let name = &function.name;
            if let Some(earlier) = entries.iter().find(|entry| entry.name == *name.text) {
                return Err(self
                    .error(
                        name.span,
                        format!("there are two entry points called `{}`", name.text),
                    )
                    .related(
                        self.program.origins[earlier.origin.0 as usize]
                            .location
                            .clone(),
                        "the other",
                    ));
            }
            if entries.len() == limits::ENTRIES {
                return Err(self.error(
                    name.span,
                    format!("a kernel has at most {} entry points", limits::ENTRIES),
                ));
            }
            entries.push(self.in_module(module, |this| {
                this.in_function(name, name.span, |this| this.entry(&function))
            })?);
        }
        if entries.is_empty() {
            return Err(Diagnostic::new("this kernel has no entry point")
                .at(source.at(0..0))
                .help("add an `entry`, or give a block cipher a mode with `include cbc(cipher = self);`"));
        }
        let tests = self.modules[root].tests.clone().into_iter();
        let tests = tests
            .map(|(module, test)| self.in_module(module, |this| this.test(&test, &entries)))
            .collect::<Checked<_>>()?;
        let mut program = Program {
            word_bits: self.isa.word_bits,
            compact: (self.overrides.iter())
                .any(|(name, value, _)| name == super::COMPACT && *value != 0),
            entries,
            tests,
            routines: self.program.routines,
            variant_causes: self.program.variant_causes,
            regions: self.program.regions,
            origins: self.program.origins,
            instructions: self.program.instructions,
            states: self.isa.states.clone(),
        };
        super::secrecy::propagate(&mut program);
        Ok(program)
    }

    fn entry(&mut self, function: &ast::Function) -> Checked<Entry> {
        if let Some(result) = &function.result {
            return Err(self
                .error(result.span, "an entry point returns nothing")
                .help("give results in a `&mut [u8]` parameter"));
        }
        let origin = self.origin(function.name.span);
        let (parameters, sink) = self.with_sink(Sink::Entry(EntrySink::default()), |this| {
            let mut parameters = Vec::new();
            for parameter in &function.parameters {
                parameters.push(this.entry_parameter(parameter, &parameters)?);
            }
            this.perform(&function.body)?;
            Ok(parameters)
        })?;
        let sink = if let Sink::Entry(sink) = sink {
            sink
        } else {
            EntrySink::default()
        };
        Ok(Entry {
            name: function.name.text.to_string(),
            origin,
            parameters,
            nodes: sink.nodes,
            body: sink.block,
        })
    }

    fn entry_parameter(
        &mut self,
        parameter: &ast::Parameter,
        earlier: &[Parameter],
    ) -> Checked<Parameter> {
        let span = parameter.ty.span;
        let wrong = self
            .error(
                span,
                "an entry point's parameters are named references to bytes",
            )
            .help("write `key: &[u8; 16]`, `input: &[u8]` or `output: &mut [u8; input.len()]`");
        let (Pattern::Bind { name, .. }, TypeKind::Reference { mutable, to }) =
            (&parameter.pattern, &parameter.ty.kind)
        else {
            return Err(wrong);
        };
        let length = match &to.kind {
            TypeKind::Array(element, length) if self.ty(element)? == Type::Word(Width::BYTE) => {
                self.length(length.as_deref(), earlier)?
            }
            _ => return Err(wrong),
        };
        if earlier.iter().any(|other| other.name == *name.text) {
            return Err(self.error(
                name.span,
                format!("there are two parameters called `{}`", name.text),
            ));
        }
        if *mutable && matches!(length, Length::Range { .. }) {
            return Err(self
                .error(span, "an output needs a length")
                .help("give a number, or an input's, as in `&mut [u8; input.len()]`"));
        }
        let count = match length {
            Length::Fixed(count) => Scalar::count(count),
            Length::SameAs(other) => self.length_of(other, span)?,
            Length::Range { .. } => self.length_of(earlier.len(), span)?,
        };
        let region = Region {
            name: name.text.to_string(),
            width: 8,
            kind: RegionKind::Parameter,
            secret: parameter.secret,
        };
        let region = self.add_region(region, span)?;
        let view = View {
            length: Some(count),
            ..View::whole(Storage::Region(region), Some(Width::BYTE), &[], *mutable)
        };
        self.declare(name, Value::Reference(Rc::new(view)), false);
        Ok(Parameter {
            name: name.text.to_string(),
            location: self.files.locate(name.span),
            region,
            output: *mutable,
            length,
        })
    }

    fn length_of(&mut self, parameter: usize, span: crate::syntax::Span) -> Checked<Scalar> {
        let width = self.isa.word_bits;
        Ok(Scalar::Dynamic(
            self.entry_node(Op::Length(parameter), width, span)?,
            width.into(),
        ))
    }

    fn length(&mut self, length: Option<&Expr>, earlier: &[Parameter]) -> Checked<Length> {
        let Some(length) = length else {
            return Ok(Length::Range {
                min: 0,
                max: None,
                step: 1,
            });
        };
        let size = |bound: Scalar| {
            bound
                .known()
                .filter(|bound| (0..=1 << 30).contains(bound))
                .map(|bound| bound as usize)
        };
        let found = match self.evaluate(length, None)? {
            Value::Scalar(Scalar::Dynamic(id, _)) => {
                match self.entry_sink(length.span)?.nodes[id.index()].op {
                    Op::Length(other) if other < earlier.len() => Some(Length::SameAs(other)),
                    _ => None,
                }
            }
            Value::Scalar(count) => size(count)
                .filter(|&count| count <= limits::MEMORY_BYTES)
                .map(Length::Fixed),
            Value::Range(range) => size(range.start).and_then(|min| {
                let max = match range.end {
                    Some(end) => Some(size(end).filter(|&end| end > min)? - 1),
                    None => None,
                };
                Some(Length::Range {
                    min,
                    max,
                    step: range.step as usize,
                })
            }),
            _ => None,
        };
        found.ok_or_else(|| {
            self.error(length.span, "this is not a length that a parameter can have")
                .help("give a number, a range such as `1..=56` or `0.. step 8`, or `input.len()` for an earlier `input`")
        })
    }
}
