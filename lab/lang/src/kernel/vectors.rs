//! Reads a kernel's `test` items.

use super::{Entry, Expected, Test, TestCall, TestInput};
use crate::elaborate::value::{Type, Value, Width};
use crate::elaborate::{Checked, Elaborator};
use crate::syntax::ast::{self, Expr, ExprKind, Name};

/// An output of one of the test's calls so far.
struct Output<'a> {
    entry: &'a Entry,
    name: &'a str,
    length: usize,
}

impl Elaborator<'_> {
    pub(super) fn test(&mut self, test: &ast::Test, entries: &[Entry]) -> Checked<Test> {
        let mut earlier = Vec::new();
        let calls = test
            .calls
            .iter()
            .map(|(name, arguments)| self.test_call(name, arguments, entries, &mut earlier));
        Ok(Test {
            name: test.name.text.to_string(),
            calls: calls.collect::<Checked<_>>()?,
        })
    }

    fn test_call<'a>(
        &mut self,
        name: &Name,
        arguments: &[(Name, Expr)],
        entries: &'a [Entry],
        earlier: &mut Vec<Output<'a>>,
    ) -> Checked<TestCall> {
        let entry = entries
            .iter()
            .find(|entry| entry.name == *name.text)
            .ok_or_else(|| {
                self.error(
                    name.span,
                    format!("there is no entry point `{}`", name.text),
                )
                .suggest(&name.text, entries.iter().map(|entry| entry.name.as_str()))
            })?;
        let names = || {
            entry
                .parameters
                .iter()
                .map(|parameter| parameter.name.as_str())
        };
        for (place, (given, _)) in arguments.iter().enumerate() {
            if !names().any(|known| known == &*given.text) {
                let message = format!("`{}` has no parameter `{}`", name.text, given.text);
                return Err(self
                    .error(given.span, message)
                    .suggest(&given.text, names()));
            }
            if arguments[..place]
                .iter()
                .any(|(other, _)| other.symbol == given.symbol)
            {
                return Err(self.error(given.span, format!("`{}` is given twice", given.text)));
            }
        }
        let mut call = TestCall {
            entry: entry.name.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        for parameter in &entry.parameters {
            let Some((_, value)) = arguments
                .iter()
                .find(|(given, _)| *given.text == parameter.name)
            else {
                if super::roles::is_associated_data(entry, parameter) {
                    call.inputs.push(TestInput::Bytes(Vec::new()));
                    continue;
                }
                return Err(self
                    .error(
                        name.span,
                        format!("this call does not give `{}`", parameter.name),
                    )
                    .related(parameter.location.clone(), "declared here")
                    .help("give every input, and the expected value of every output"));
            };
            if parameter.output {
                call.outputs.push(self.expected(value)?);
            } else {
                call.inputs.push(self.test_input(value, earlier)?);
            }
        }
        let blanks = Vec::from_iter(call.inputs.iter().map(|input| match input {
            TestInput::Bytes(bytes) => vec![0; bytes.len()],
            TestInput::Output(place) => vec![0; earlier[*place].length],
        }));
        let lengths = entry
            .lengths(&Vec::from_iter(blanks.iter().map(Vec::as_slice)))
            .map_err(|message| self.error(name.span, message))?;
        let outputs =
            (entry.parameters.iter().zip(lengths)).filter(|(parameter, _)| parameter.output);
        earlier.extend(outputs.map(|(parameter, length)| Output {
            entry,
            name: &parameter.name,
            length,
        }));
        Ok(call)
    }

    /// `entry.output` is from that entry point's latest call, unless a module of that name has such a constant.
    fn test_input(&mut self, value: &Expr, earlier: &[Output<'_>]) -> Checked<TestInput> {
        let as_bytes = self.byte_string(value).map(TestInput::Bytes);
        let (Err(_), ExprKind::Member(owner, name)) = (&as_bytes, &value.kind) else {
            return as_bytes;
        };
        let ExprKind::Name(entry) = &owner.kind else {
            return as_bytes;
        };
        let is_own = |output: &Output<'_>| output.entry.name == *entry.text;
        if !earlier.iter().any(is_own) {
            return as_bytes;
        }
        let place =
            (earlier.iter()).rposition(|output| is_own(output) && *output.name == *name.text);
        place.map(TestInput::Output).ok_or_else(|| {
            let known = earlier.iter().filter(|output| is_own(output));
            let message = format!("`{}` has no output `{}`", entry.text, name.text);
            self.error(name.span, message)
                .suggest(&name.text, known.map(|output| output.name))
        })
    }

    /// `bytes..` is only the start of an output.
    fn expected(&mut self, value: &Expr) -> Checked<Expected> {
        let start = match &value.kind {
            ExprKind::Range(range) if range.end.is_none() && range.step.is_none() => {
                range.start.as_ref()
            }
            _ => None,
        };
        Ok(Expected {
            bytes: self.byte_string(start.unwrap_or(value))?,
            is_start: start.is_some(),
            location: self.files.locate(value.span),
        })
    }

    fn byte_string(&mut self, value: &Expr) -> Checked<Vec<u8>> {
        if let ExprKind::Bytes(bytes) = &value.kind {
            return Ok(bytes.clone());
        }
        match self.typed(value, &Type::array(Type::Word(Width::BYTE), None))? {
            Value::Array(array) => Ok(self
                .table_words(&array, value.span)?
                .iter()
                .map(|&byte| byte as u8)
                .collect()),
            other => Err(self.mismatch(value.span, "bytes", &other)),
        }
    }
}
