//! Reading and writing through views: in variables, in memory and in an instruction set's state.

use std::rc::Rc;

use super::sink::{Sink, stored_width};
use super::value::{Array, Scalar, Storage, Type, Value, View, Width};
use super::{Checked, Elaborator};
use crate::isa;
use crate::kernel::{self, Access, Statement};
use crate::ops::{BinaryOp, NodeId};
use crate::syntax::Span;
use crate::syntax::ast::Expr;

impl Elaborator<'_> {
    /// The dimensions of a view that is to be read or written whole.
    fn dimensions(&mut self, view: &View, span: Span) -> Checked<Vec<usize>> {
        let Some(length) = view.length else {
            return Ok(Vec::new());
        };
        let Some(length) = length.known() else {
            return Err(self
                .error(
                    span,
                    "this array's length is not known at compile time, so it cannot be copied",
                )
                .help(
                    "borrow it with `&`, or take a slice of a fixed length, as in `a[i..i + 16]`",
                ));
        };
        let dimensions = [&[length as usize], &view.inner[..]].concat();
        let total = self.check_dimensions(&dimensions, span)?;
        self.charge(total * 2, span)?;
        Ok(dimensions)
    }

    pub(crate) fn read(&mut self, view: &View, span: Span) -> Checked<Value> {
        if view.length.is_none() {
            return Ok(self.read_number(view, 0, span)?.into());
        }
        if let Some(array) = self.backing(view, span)?
            && (view.offset, view.index) == (0, None)
            && view.length == Some(Scalar::count(array.dimensions[0]))
            && view.inner == array.dimensions[1..]
        {
            return Ok(Value::Array(Rc::clone(array)));
        }
        let dimensions = self.dimensions(view, span)?;
        let items =
            (0..dimensions.iter().product()).map(|place| self.read_number(view, place, span));
        Ok(Value::array(
            view.width,
            dimensions,
            items.collect::<Checked<_>>()?,
        ))
    }

    /// Each element or row of a view.
    pub(super) fn rows(&mut self, view: &View, span: Span) -> Checked<Vec<Value>> {
        let length = self.dimensions(view, span)?.first().copied().unwrap_or(0);
        let rows = (0..length).map(|row| {
            let row = self.element(view.clone(), Scalar::count(row), span)?;
            self.read(&row, span)
        });
        rows.collect()
    }

    /// The array behind a view of a value or a variable.
    pub(super) fn backing<'s>(
        &'s self,
        view: &'s View,
        span: Span,
    ) -> Checked<Option<&'s Rc<Array>>> {
        match &view.storage {
            Storage::Value(array) => Ok(Some(array)),
            Storage::Variable { slot, serial } => match self.slots.get(*slot) {
                Some(super::Slot {
                    value: Value::Array(array),
                    serial: current,
                    ..
                }) if current == serial => Ok(Some(array)),
                _ => Err(self
                    .error(span, "this refers to a variable that no longer exists")
                    .help("return the array itself, not a reference to it")),
            },
            Storage::Region(_) | Storage::Machine(_) | Storage::Vector(_) => Ok(None),
        }
    }

    fn read_number(&mut self, view: &View, place: usize, span: Span) -> Checked<Scalar> {
        let offset = view.offset + place;
        let width = view.width.unwrap_or(Width::BYTE);
        let region = match (self.backing(view, span)?, &view.storage) {
            (Some(array), _) if view.index.is_none() => {
                return array
                    .items
                    .get(offset)
                    .copied()
                    .ok_or_else(|| self.error(span, "this is past the end of the array"));
            }
            (Some(array), _) if matches!(self.sink, Sink::Meaning(_)) => {
                let table = self.table_words(&Rc::clone(array), span)?;
                let index = self.flat_index(view, offset, span)?;
                return Ok(Scalar::Dynamic(
                    self.meaning_node(isa::Op::Lookup { table, index }, width.bits, span)?,
                    width,
                ));
            }
            (Some(array), _) => self.table_region(&Rc::clone(array), span)?,
            (None, &Storage::Region(region)) => region,
            (None, &Storage::Machine(state)) => {
                let index = self.flat_index(view, offset, span)?;
                return Ok(Scalar::Dynamic(
                    self.meaning_node(isa::Op::State { state, index }, width.bits, span)?,
                    width,
                ));
            }
            (None, &Storage::Vector(operand)) => {
                let (name, arguments) = (
                    isa::vector::READ_ELEMENT.into(),
                    self.element_place(view, operand, offset, span)?,
                );
                let element =
                    self.meaning_node(isa::Op::Builtin { name, arguments }, width.bits, span)?;
                return Ok(Scalar::Dynamic(element, width));
            }
            (None, _) => return Err(self.not_constant(span)),
        };
        let access = Access {
            region,
            offset,
            index: view.index,
            big_endian: false,
        };
        let stored = self.define(kernel::Op::Load(access), stored_width(width.bits), span)?;
        self.resize(stored, width, span)
    }

    fn element_place(
        &mut self,
        view: &View,
        operand: usize,
        offset: usize,
        span: Span,
    ) -> Checked<Vec<NodeId>> {
        let operand = self.node(Scalar::Known(operand as u128, Width::BYTE), span)?;
        Ok(vec![operand, self.flat_index(view, offset, span)?])
    }

    fn flat_index(&mut self, view: &View, offset: usize, span: Span) -> Checked<NodeId> {
        let word = self.word_bits(span)?.into();
        let index = view
            .index
            .map_or(Scalar::Known(0, word), |index| Scalar::Dynamic(index, word));
        let index = self.binary(BinaryOp::Add, index, Scalar::count(offset), span)?;
        self.node(index, span)
    }

    pub(super) fn write(
        &mut self,
        view: &View,
        value: Value,
        place: Span,
        span: Span,
    ) -> Checked<()> {
        if let (Storage::Variable { slot, .. }, None, Some(_)) =
            (&view.storage, view.width, value.width())
        {
            self.backing(view, place)?;
            return Err(self.untyped_variable(*slot, span));
        }
        let dimensions = self.dimensions(view, place)?;
        match self.coerce(value, &Type::of_array(view.width, &dimensions), span)? {
            Value::Array(array) => array
                .items
                .iter()
                .enumerate()
                .try_for_each(|(position, &item)| self.write_number(view, position, item, place)),
            Value::Scalar(number) => self.write_number(view, 0, number, place),
            other => Err(self.mismatch(span, "a number", &other)),
        }
    }

    fn write_number(
        &mut self,
        view: &View,
        place: usize,
        number: Scalar,
        span: Span,
    ) -> Checked<()> {
        let offset = view.offset + place;
        match view.storage {
            Storage::Variable { .. } if view.index.is_some() => Err(self.held_in_registers(span)),
            Storage::Variable { slot, .. } => {
                let shared = self
                    .backing(view, span)?
                    .filter(|array| Rc::strong_count(array) > 1);
                self.charge(shared.map_or(0, |array| array.items.len()), span)?;
                self.check_assignable(slot, span)?;
                if let Value::Array(array) = &mut self.slots[slot].value
                    && let Some(item) = Rc::make_mut(array).items.get_mut(offset)
                {
                    *item = number;
                }
                Ok(())
            }
            Storage::Region(region) => {
                let stored = self.resize(number, self.program.regions[region].width, span)?;
                self.store(
                    Access {
                        region,
                        offset,
                        index: view.index,
                        big_endian: false,
                    },
                    stored,
                    span,
                )
            }
            Storage::Machine(state) => {
                let (index, value) = (
                    self.flat_index(view, offset, span)?,
                    self.node(number, span)?,
                );
                self.effect(span, |condition| isa::Effect::WriteState {
                    condition,
                    state,
                    index,
                    value,
                })
            }
            Storage::Vector(operand) => {
                let mut arguments = self.element_place(view, operand, offset, span)?;
                arguments.push(self.node(number, span)?);
                let name = isa::vector::WRITE_ELEMENT.into();
                self.effect(span, |condition| isa::Effect::System {
                    condition,
                    name,
                    arguments,
                })
            }
            Storage::Value(_) => Err(self.error(span, "this cannot be assigned")),
        }
    }

    fn store(&mut self, access: Access, value: Scalar, span: Span) -> Checked<()> {
        let value = self.node(value, span)?;
        self.emit(span, |origin| Statement::Store {
            access,
            value,
            origin,
        })
    }

    /// An array of bytes, checked to hold `count` words of `width` bits.
    fn byte_view(&mut self, bytes: &Expr, width: Width, count: usize, span: Span) -> Checked<View> {
        let (mut view, length) = self.view(bytes)?;
        if view.width != Some(Width::BYTE) || !view.inner.is_empty() {
            view.writable = false;
            return Err(self.mismatch(
                bytes.span,
                "an array of `u8`",
                &Value::Reference(Rc::new(view)),
            ));
        }
        if !width.bits.is_multiple_of(8) {
            return Err(self.error(
                span,
                format!("`{}` is not a whole number of bytes", Type::Word(width)),
            ));
        }
        let needed = count * width.bits as usize / 8;
        self.charge(needed, span)?;
        self.require_order(
            Scalar::count(needed),
            length,
            bytes.span,
            &format!("this has fewer than the {needed} bytes needed"),
        )?;
        Ok(view)
    }

    /// `load_be` and `load_le`.
    pub(super) fn load_words(
        &mut self,
        ty: &Expr,
        bytes: &Expr,
        big_endian: bool,
        span: Span,
    ) -> Checked<Value> {
        let wanted = self.type_argument(ty)?;
        let (width, dimensions) = wanted
            .layout()
            .ok_or_else(|| self.error(ty.span, format!("`{wanted}` has no fixed size")))?;
        let count = dimensions.iter().product();
        let view = self.byte_view(bytes, width, count, ty.span)?;
        let size = width.bits as usize / 8;
        let mut words = Vec::new();
        for start in (0..count).map(|word| word * size) {
            let word = match view.storage {
                Storage::Region(region) if size.is_power_of_two() => {
                    let access = Access {
                        region,
                        offset: view.offset + start,
                        index: view.index,
                        big_endian,
                    };
                    self.define(kernel::Op::Load(access), width.bits, span)?
                }
                _ => {
                    let places = (0..size)
                        .map(|byte| start + if big_endian { byte } else { size - 1 - byte });
                    let parts: Vec<Scalar> = places
                        .map(|place| self.read_number(&view, place, span))
                        .collect::<Checked<_>>()?;
                    self.concatenate(&parts, span)?
                }
            };
            words.push(word.with_sign(width.signed));
        }
        Ok(if dimensions.is_empty() {
            words[0].into()
        } else {
            Value::array(Some(width), dimensions, words)
        })
    }

    /// `store_be` and `store_le`.
    pub(super) fn store_words(
        &mut self,
        bytes: &Expr,
        value: &Expr,
        big_endian: bool,
        span: Span,
    ) -> Checked<()> {
        let (words, width) = match self.operand(value, None)? {
            Value::Scalar(word) => (vec![word], word.width()),
            Value::Array(array) => (array.items.clone(), array.width),
            other => return Err(self.mismatch(value.span, "a word or an array of words", &other)),
        };
        let width = width.ok_or_else(|| self.untyped(value.span))?;
        let view = self.byte_view(bytes, width, words.len(), value.span)?;
        if !view.writable {
            return Err(self.read_only(bytes));
        }
        let size = width.bits as usize / 8;
        for (start, word) in (0..).step_by(size).zip(words) {
            match view.storage {
                Storage::Region(region) if size.is_power_of_two() => {
                    self.store(
                        Access {
                            region,
                            offset: view.offset + start,
                            index: view.index,
                            big_endian,
                        },
                        word,
                        span,
                    )?;
                }
                _ => {
                    for byte in 0..size {
                        let shifted =
                            self.binary(BinaryOp::Shr, word, Scalar::count(8 * byte), span)?;
                        let part = self.resize(shifted, 8, span)?;
                        self.write_number(
                            &view,
                            start + if big_endian { size - 1 - byte } else { byte },
                            part,
                            span,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}
