//! Routines: each is checked once for each distinct set of compile-time arguments, and then called.

use std::rc::Rc;

use super::sink::{EntrySink, Sink, stored_width};
use super::spelling::names_used;
use super::value::{Closure, Scalar, Storage, Type, Value, View, Width};
use super::{Checked, Elaborator};
use crate::isa::SettingValue;
use crate::kernel::{self, Access, Entry, Reference, Region, RegionKind, Routine, Statement};
use crate::ops::NodeId;
use crate::syntax::Span;

/// What is known at compile time of a value that goes into a routine or comes out.
#[derive(Clone, PartialEq)]
enum Shape {
    Fixed(Value),
    Word(Width),
    Array(Width, Vec<usize>),
    Reference {
        width: Width,
        /// `None` if it is passed at run time.
        length: Option<usize>,
        inner: Vec<usize>,
        writable: bool,
    },
    Tuple(Vec<Shape>),
}

/// One copy of a routine.
pub(crate) struct Instance {
    closure: Rc<Closure>,
    arguments: Vec<Shape>,
    /// Its place in the program and what it gives, once it has been checked.
    checked: Option<(usize, Shape)>,
}

/// The run-time parts of some values, in order.
#[derive(Default)]
struct Parts {
    words: Vec<NodeId>,
    views: Vec<Rc<View>>,
}

/// An array from registers, which lies in a buffer for as long as a call borrows it.
struct Loan {
    array: View,
    buffer: View,
    written: bool,
}

impl Elaborator<'_> {
    /// Whether a routine is called here. At compile time it just runs, and neither a CryptoManiac nor a
    /// vector's lane has calls.
    pub(super) fn makes_calls(&self) -> bool {
        let cannot_call = (self.isa.descriptor.iter()).any(|setting| {
            setting.key == "back_end"
                && matches!(&setting.value, SettingValue::Text(name) if name == "cryptomaniac")
        });
        let in_vector = self.lanes_depth().is_some() && self.isa.vector_file().is_some();
        matches!(self.sink, Sink::Entry(_)) && !cannot_call && !in_vector
    }

    /// `arguments` has each value, the type that its parameter declares, and its place.
    pub(super) fn call_routine(
        &mut self,
        closure: &Rc<Closure>,
        arguments: Vec<(Value, Type, Span)>,
        span: Span,
    ) -> Checked<Value> {
        let mut passed = Parts::default();
        let shapes = (arguments.into_iter())
            .map(|(value, ty, span)| self.take_apart(value, &ty, &mut passed, span));
        let shapes = shapes.collect::<Checked<_>>()?;
        let (routine, result) = self.instance(closure, shapes, span)?;

        let mut loans = Vec::new();
        let references = passed
            .views
            .iter()
            .map(|view| self.address_of(view, &mut loans, span));
        let references = references.collect::<Checked<_>>()?;
        let mut results = Vec::new();
        let value = self.put_together(&result, "", &mut results, &mut Vec::new(), span)?;
        self.emit(span, |origin| {
            Statement::Call(kernel::Call {
                routine,
                arguments: passed.words,
                references,
                results,
                origin,
            })
        })?;
        for loan in loans.iter().filter(|loan| loan.written) {
            let returned = self.read(&loan.buffer, span)?;
            self.write(&loan.array, returned, span, span)?;
        }
        Ok(value)
    }

    fn instance(
        &mut self,
        closure: &Rc<Closure>,
        arguments: Vec<Shape>,
        span: Span,
    ) -> Checked<(usize, Shape)> {
        self.charge(self.instances.len(), span)?;
        let known = (self.instances.iter())
            .find(|each| each.closure == *closure && each.arguments == arguments);
        if let Some(known) = known {
            return known.checked.clone().ok_or_else(|| {
                self.error(
                    span,
                    format!("`{}` calls itself", closure.function.name.text),
                )
                .help("a routine cannot be recursive: use a loop")
            });
        }
        let place = self.instances.len();
        self.instances.push(Instance {
            closure: Rc::clone(closure),
            arguments: arguments.clone(),
            checked: None,
        });
        // Its code belongs to no one caller.
        let callers = std::mem::take(&mut self.calls);
        let name = &closure.function.name;
        let checked = self.in_function(name, name.span, |this| this.routine(closure, &arguments));
        self.calls = callers;
        let (routine, result) = checked.map_err(|error| self.in_this_call(error, span))?;
        self.program.routines.push(routine);
        let checked = (self.program.routines.len() - 1, result);
        self.instances[place].checked = Some(checked.clone());
        Ok(checked)
    }

    fn routine(&mut self, closure: &Closure, arguments: &[Shape]) -> Checked<(Routine, Shape)> {
        let name = &closure.function.name;
        let (mut inputs, mut references, mut given) = (Vec::new(), Vec::new(), Parts::default());
        let (result, sink) = self.with_sink(Sink::Entry(EntrySink::default()), |this| {
            let values =
                (arguments.iter().zip(&closure.function.parameters)).map(|(shape, parameter)| {
                    this.put_together(
                        shape,
                        parameter.pattern.name(),
                        &mut inputs,
                        &mut references,
                        name.span,
                    )
                });
            let values = values.collect::<Checked<_>>()?;
            let result = this.run_body(closure, values, None, name.span)?;
            this.take_apart(result, &Type::Any, &mut given, name.span)
        })?;
        if !given.views.is_empty() {
            return Err(self
                .error(
                    name.span,
                    format!("the routine `{}` gives a reference", name.text),
                )
                .help("give an index or a copy, or make it an `fn`"));
        }
        let Sink::Entry(sink) = sink else {
            unreachable!("a sink comes back as the kind that it was");
        };
        let code = Entry {
            name: name.text.to_string(),
            origin: self.origin(name.span),
            parameters: Vec::new(),
            nodes: sink.nodes,
            body: sink.block,
        };
        let routine = Routine {
            code,
            inputs,
            references,
            results: given.words,
        };
        Ok((routine, result))
    }

    /// The shape of a value that was declared as `ty`. Its run-time parts go to `parts`.
    fn take_apart(
        &mut self,
        value: Value,
        ty: &Type,
        parts: &mut Parts,
        span: Span,
    ) -> Checked<Shape> {
        Ok(match (&value, value.width()) {
            (&Value::Scalar(word), Some(width)) => {
                parts.words.push(self.node(word, span)?);
                Shape::Word(width)
            }
            (Value::Array(array), Some(width)) => {
                self.charge(array.items.len(), span)?;
                for &word in &array.items {
                    parts.words.push(self.node(word, span)?);
                }
                Shape::Array(width, array.dimensions.clone())
            }
            (Value::Reference(view), _) => {
                let (Some(width), Some(length)) = (view.width, view.length) else {
                    return Err(self.untyped(span));
                };
                let takes_any_length = matches!(ty, Type::Reference { to, .. } if matches!(**to, Type::Array(_, None)));
                let known = length.known().filter(|_| !takes_any_length);
                if known.is_none() {
                    let length = self.resize(length, self.isa.word_bits, span)?;
                    parts.words.push(self.node(length, span)?);
                }
                parts.views.push(Rc::clone(view));
                Shape::Reference {
                    width,
                    length: known.map(|length| length as usize),
                    inner: view.inner.clone(),
                    writable: view.writable,
                }
            }
            (Value::Tuple(values), _) => {
                let shapes = values.iter().enumerate().map(|(place, value)| {
                    let ty = if let Type::Tuple(types) = ty {
                        &types[place]
                    } else {
                        ty
                    };
                    self.take_apart(value.clone(), ty, parts, span)
                });
                Shape::Tuple(shapes.collect::<Checked<_>>()?)
            }
            _ => Shape::Fixed(self.fixed(&value, span)?),
        })
    }

    /// A compile-time value, with each function in it holding only the variables that it names.
    fn fixed(&mut self, value: &Value, span: Span) -> Checked<Value> {
        self.charge(1, span)?;
        let mut all = |values: &[Value]| {
            values
                .iter()
                .map(|value| self.fixed(value, span))
                .collect::<Checked<_>>()
        };
        let is_known = match value {
            Value::List(values) => return Ok(Value::List(all(values)?)),
            Value::Tuple(values) => return Ok(Value::Tuple(all(values)?)),
            Value::Function(closure) => {
                let named = names_used(&closure.function);
                let captured = (closure.captured.iter())
                    .filter(|(name, _)| named.contains(&name.symbol))
                    .map(|(name, value)| Ok((name.clone(), self.fixed(value, span)?)));
                return Ok(Value::Function(Rc::new(Closure {
                    function: Rc::clone(&closure.function),
                    module: closure.module,
                    captured: captured.collect::<Checked<_>>()?,
                })));
            }
            Value::Range(range) => {
                (range.end.iter().chain([&range.start])).all(|bound| bound.known().is_some())
            }
            Value::Reference(_) => false,
            _ => value.is_known(),
        };
        if is_known {
            return Ok(value.clone());
        }
        Err(self
            .error(span, "a function, list or range that goes into a routine or out of it cannot hold a run-time value")
            .help("pass that value as an argument of its own, or make the routine an `fn`"))
    }

    /// A value of this shape, made of fresh variables and regions. `name` is for messages.
    fn put_together(
        &mut self,
        shape: &Shape,
        name: &str,
        words: &mut Vec<NodeId>,
        references: &mut Vec<Reference>,
        span: Span,
    ) -> Checked<Value> {
        let word_bits = self.isa.word_bits;
        let mut word = |width: Width| {
            let node = self.entry_node(kernel::Op::Variable, width.bits, span)?;
            words.push(node);
            Ok(Scalar::Dynamic(node, width))
        };
        Ok(match shape {
            Shape::Fixed(value) => value.clone(),
            Shape::Word(width) => word(*width)?.into(),
            Shape::Array(width, dimensions) => {
                let items = (0..dimensions.iter().product()).map(|_: usize| word(*width));
                Value::array(
                    Some(*width),
                    dimensions.clone(),
                    items.collect::<Checked<_>>()?,
                )
            }
            Shape::Reference {
                width,
                length,
                inner,
                writable,
            } => {
                let length = length.map_or_else(
                    || word(word_bits.into()),
                    |length| Ok(Scalar::count(length)),
                )?;
                let region = Region {
                    name: name.into(),
                    width: stored_width(width.bits),
                    kind: RegionKind::Parameter,
                    secret: false,
                };
                let region = self.add_region(region, span)?;
                let address = self.entry_node(kernel::Op::Variable, word_bits, span)?;
                references.push(Reference { region, address });
                Value::Reference(Rc::new(View {
                    length: Some(length),
                    inner: inner.clone(),
                    ..View::whole(Storage::Region(region), Some(*width), &[], *writable)
                }))
            }
            Shape::Tuple(shapes) => {
                let values = (shapes.iter())
                    .map(|shape| self.put_together(shape, name, words, references, span));
                Value::Tuple(values.collect::<Checked<_>>()?)
            }
        })
    }

    /// Where a view starts in memory. An array that is in registers is copied there, once for the call.
    fn address_of(&mut self, view: &View, loans: &mut Vec<Loan>, span: Span) -> Checked<Access> {
        let region = match (&view.storage, self.backing(view, span)?.cloned()) {
            (&Storage::Region(region), _) => region,
            (Storage::Value(_), Some(array))
                if array.items.iter().all(|item| item.known().is_some()) =>
            {
                self.table_region(&array, span)?
            }
            (storage, Some(array)) => {
                if !loans.iter().any(|loan| loan.array.storage == *storage) {
                    let width = array.width.ok_or_else(|| self.untyped(span))?;
                    let buffer = self.new_buffer("argument", width, &array.dimensions, span)?;
                    loans.push(Loan {
                        array: View::whole(storage.clone(), array.width, &array.dimensions, true),
                        buffer: buffer.clone(),
                        written: false,
                    });
                    self.write(&buffer, Value::Array(array), span, span)?;
                }
                let loan = loans.iter_mut().find(|loan| loan.array.storage == *storage);
                let loan = loan.expect("it has just been lent");
                loan.written |= view.writable;
                let buffer = View {
                    storage: loan.buffer.storage.clone(),
                    ..view.clone()
                };
                return self.address_of(&buffer, loans, span);
            }
            (_, None) => return Err(self.not_constant(span)),
        };
        Ok(Access {
            region,
            offset: view.offset,
            index: view.index,
            big_endian: false,
        })
    }
}
