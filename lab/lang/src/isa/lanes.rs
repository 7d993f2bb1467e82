//! Checks the meaning of a vector instruction, once for each width of element.

use std::rc::Rc;
use std::sync::Arc;

use super::vector::{
    self, CARRY_PORT, ELEMENT_BITS, INDEX_PORT, Lane, MOST_PARTS, Placement, Shape, Vector, port,
};
use super::{Access, Effect, Meaning, Op, Operand, OperandKind};
use crate::elaborate::sink::Sink;
use crate::elaborate::value::{Scalar, Storage, Type, Value, View, Width};
use crate::elaborate::{Checked, Elaborator};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name};

/// An index may be any number: those past the last element read as zero, and are not written.
const INDEXED_LENGTH: usize = 1 << 20;

/// A vector operand as its meaning sees it.
#[derive(Clone, Copy)]
struct Seen {
    shape: Shape,
    width: Width,
    is_array: bool,
}

impl Elaborator<'_> {
    pub(crate) fn is_vector(&self, operand: &Operand) -> bool {
        matches!(operand.kind, OperandKind::Register { file, .. } if self.isa.register_files[file].holds_vectors())
    }

    /// `None` if no operand is a vector register.
    pub(super) fn vector(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
    ) -> Checked<Option<Vector>> {
        let (clauses, span) = (&written.vector, written.mnemonic.span);
        let mask =
            (written.operands.iter()).position(|each| matches!(each.kind, ast::OperandKind::Mask));
        for (operand, ast::Operand { name, elements, .. }) in operands.iter().zip(&written.operands)
        {
            if !self.is_vector(operand) && (elements.placement.is_some() || elements.ty.is_some()) {
                return Err(self.error(name.span, "only a vector register has elements"));
            }
        }
        if !operands.iter().any(|operand| self.is_vector(operand)) {
            return match clauses
                .span
                .or(mask.map(|mask| written.operands[mask].name.span))
            {
                Some(span) => Err(self
                    .error(span, "this is for an instruction on vector registers")
                    .help("give it an operand such as `vd: out v`, after `include v;`")),
                None => Ok(None),
            };
        }
        if let Some(missing) = vector::STATES
            .iter()
            .find(|name| self.isa.state(name).is_none())
        {
            return Err(self
                .error(
                    span,
                    format!("a vector instruction needs the state `{missing}`"),
                )
                .help("put `include v;` first"));
        }
        let wanted = clauses
            .elements
            .as_ref()
            .map(|list| self.element_widths(list))
            .transpose()?;
        let mut lanes: [Option<Arc<Lane>>; 4] = Default::default();
        let mut for_any_width = None;
        for (lane, bits) in lanes.iter_mut().zip(ELEMENT_BITS) {
            if wanted
                .as_ref()
                .is_some_and(|wanted| !wanted.contains(&bits))
            {
                continue;
            }
            if for_any_width.is_some() {
                lane.clone_from(&for_any_width);
                continue;
            }
            self.element_was_read = false;
            *lane = self.lane(written, operands, bits)?.map(Arc::new);
            if lane.is_none() && wanted.is_some() {
                return Err(self
                    .error(
                        span,
                        format!("its operands don't suit elements of {bits} bits"),
                    )
                    .help(SUITABLE));
            }
            for_any_width = lane.clone().filter(|_| !self.element_was_read);
        }
        if lanes.iter().all(Option::is_none) {
            return Err(self
                .error(span, "its operands suit no width of element")
                .help(SUITABLE));
        }
        let source = |name: &Name| {
            let is_it = |each: &Operand| {
                each.name == *name.text && self.is_vector(each) && each.kind.access() == Access::In
            };
            operands
                .iter()
                .position(is_it)
                .ok_or_else(|| self.error(name.span, "expected one of its vector sources"))
        };
        Ok(Some(Vector {
            lanes,
            mask,
            apart: clauses.apart,
            apart_from: clauses.apart_from.as_ref().map(source).transpose()?,
            serial: clauses.serial,
            stops_at_fault: clauses.stops_at_fault,
        }))
    }

    fn element_widths(&mut self, list: &ast::Expr) -> Checked<Vec<u32>> {
        let items = match self.evaluate(list, None)? {
            Value::Array(array) => array.items.clone(),
            Value::Scalar(only) => vec![only],
            _ => Vec::new(),
        };
        let widths = items.iter().map(|item| {
            ELEMENT_BITS
                .into_iter()
                .find(|&bits| item.known() == Some(bits.into()))
        });
        let widths: Option<Vec<u32>> = widths.collect();
        widths.filter(|widths| !widths.is_empty()).ok_or_else(|| {
            self.error(list.span, "expected widths of elements")
                .help("choose from `[8, 16, 32, 64]`")
        })
    }

    /// The width that `element` has in the meaning being checked.
    pub(crate) fn element_bits(&mut self, span: Span) -> Checked<u32> {
        self.element_was_read = true;
        match self.sink {
            Sink::Meaning(ref sink) => sink.element_bits,
            _ => None,
        }
        .ok_or_else(|| {
            self.error(
                span,
                "only a vector instruction's operands and meaning have elements",
            )
        })
    }

    pub(crate) fn element_index(&mut self, span: Span) -> Checked<Scalar> {
        let was_read = self.element_was_read;
        self.element_bits(span)?;
        self.element_was_read = was_read;
        self.port_value(INDEX_PORT, self.word_bits(span)?.into(), span)
    }

    fn in_lane<T>(
        &mut self,
        bits: u32,
        span: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Meaning)> {
        let (result, meaning) = self.in_graph(|this| {
            this.meaning_sink(span)?.element_bits = Some(bits);
            work(this)
        })?;
        Ok((result, meaning.pruned()))
    }

    /// `None` if some operand can't have such elements.
    fn lane(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
        bits: u32,
    ) -> Checked<Option<Lane>> {
        let span = written.mnemonic.span;
        let (seen, _) = self.in_lane(bits, span, |this| {
            let each = operands.iter().zip(&written.operands);
            each.map(|(operand, own)| this.is_vector(operand).then(|| this.seen(own)).transpose())
                .collect::<Checked<Vec<_>>>()
        })?;
        let is_group = |shape: Shape| shape.parts > 1 && shape.placement != Placement::Fields;
        let suits = |Seen { shape, .. }: &Seen| match is_group(*shape) {
            true => shape.bits == bits && shape.parts.is_power_of_two(),
            false => shape.bits == 1 || ELEMENT_BITS.contains(&shape.bits),
        };
        self.element_was_read |= seen.iter().flatten().any(|each| is_group(each.shape));
        if !seen.iter().flatten().all(suits) {
            return Ok(None);
        }
        let (mut carry, mut carried) = (None, None);
        if let Some((name, start)) = &written.vector.carry {
            let result = operands
                .iter()
                .position(|operand| operand.name == *name.text);
            let (width, meaning) = self.in_lane(bits, span, |this| {
                let values = this.declare_ports(written, operands, &seen, None)?;
                let width = result.and_then(|result| values[result].width());
                let value = this.scalar(start, width)?;
                let width = width
                    .or(value.width())
                    .ok_or_else(|| this.untyped(start.span))?;
                let value = this.node(this.fit(value, width, start.span)?, start.span)?;
                this.effect(span, |_| Effect::Write {
                    operand: CARRY_PORT,
                    value,
                })?;
                Ok(width)
            })?;
            (carry, carried) = (Some((meaning, result)), Some((name, width)));
        }
        let ((), meaning) = self.in_lane(bits, span, |this| {
            this.lane_body(written, operands, &seen, carried)
        })?;
        let lane = Lane {
            shapes: seen
                .iter()
                .map(|each| each.map(|each| each.shape))
                .collect(),
            meaning,
            carry,
        };
        self.check_lane(written, operands, &lane)?;
        Ok(Some(lane))
    }

    fn seen(&mut self, operand: &ast::Operand) -> Checked<Seen> {
        let span = operand.name.span;
        let ty = match &operand.elements.ty {
            Some(ty) => self.ty(ty)?,
            None => Type::Word(self.element_bits(span)?.into()),
        };
        let placement = match &operand.elements.placement {
            None | Some(Placement::Each | Placement::Indexed) => Placement::Each,
            Some(Placement::First) => Placement::First,
            Some(Placement::Fields) => Placement::Fields,
            Some(Placement::Packed) => Placement::Packed,
            Some(Placement::Whole(count)) => match self.integer_in(count, 1..=8)? {
                registers @ (1 | 2 | 4 | 8) => Placement::Whole(registers as u32),
                _ => return Err(self.error(count.span, "a group has 1, 2, 4 or 8 registers")),
            },
        };
        let has_parts = matches!(
            placement,
            Placement::Each | Placement::First | Placement::Fields
        );
        let (part, parts, placement) = match &ty {
            Type::Array(part, None) if placement == Placement::Each => {
                (&**part, None, Placement::Indexed)
            }
            Type::Array(part, Some(parts @ 1..=MOST_PARTS)) if has_parts => {
                (&**part, Some(*parts), placement)
            }
            whole => (whole, None, placement),
        };
        let &Type::Word(width) = part else {
            return Err(self
                .error(span, format!("this operand can't hold `{ty}`"))
                .help(format!(
                    "give a word, `[T; n]` for up to {MOST_PARTS} of them, or `[T]` to index it"
                )));
        };
        Ok(Seen {
            shape: Shape {
                bits: width.bits,
                parts: parts.unwrap_or(1),
                placement,
            },
            width,
            is_array: parts.is_some(),
        })
    }

    fn port_value(&mut self, port: usize, width: Width, span: Span) -> Checked<Scalar> {
        Ok(Scalar::Dynamic(
            self.meaning_node(Op::Operand(port), width.bits, span)?,
            width,
        ))
    }

    /// Gives each operand but the carry a variable, and returns what each reads as.
    fn declare_ports(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
        seen: &[Option<Seen>],
        carry: Option<&Name>,
    ) -> Checked<Vec<Value>> {
        let mut values = Vec::new();
        for (index, (operand, ast::Operand { name, .. })) in
            operands.iter().zip(&written.operands).enumerate()
        {
            let (access, span) = (operand.kind.access(), name.span);
            let value = match seen[index] {
                None => self.scalar_operand(operand, port(index, 0), span)?.into(),
                Some(Seen { shape, width, .. }) if shape.placement == Placement::Indexed => {
                    let view = View::whole(
                        Storage::Vector(index),
                        Some(width),
                        &[INDEXED_LENGTH],
                        access != Access::In,
                    );
                    Value::Reference(Rc::new(view))
                }
                Some(Seen {
                    shape,
                    width,
                    is_array,
                }) => {
                    let parts = (0..shape.parts)
                        .map(|part| self.port_value(port(index, part), width, span));
                    let parts: Vec<Scalar> = parts.collect::<Checked<_>>()?;
                    match is_array {
                        true => Value::array(Some(width), vec![shape.parts], parts),
                        false => parts[0].into(),
                    }
                }
            };
            values.push(value.clone());
            let is_carry = carry.is_some_and(|carry| carry.text == name.text);
            self.declare_operand(name, value, if is_carry { Access::In } else { access })?;
        }
        Ok(values)
    }

    fn lane_body(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
        seen: &[Option<Seen>],
        carried: Option<(&Name, Width)>,
    ) -> Checked<()> {
        let first_slot = self.slots.len();
        self.declare_ports(written, operands, seen, carried.map(|(name, _)| name))?;
        let mut results = Vec::new();
        for (index, (operand, ast::Operand { name, .. })) in
            operands.iter().zip(&written.operands).enumerate()
        {
            let is_carry = carried.is_some_and(|(carry, _)| carry.text == name.text);
            if operand.kind.access() != Access::In && !is_carry {
                results.push((port(index, 0), first_slot + index, name));
            }
        }
        if let Some((name, width)) = carried {
            results.push((CARRY_PORT, self.slots.len(), name));
            let so_far = self.port_value(CARRY_PORT, width, name.span)?;
            self.declare(name, so_far.into(), true);
        }
        self.perform(&written.body)?;
        for (first_port, slot, name) in results {
            let parts = match &self.slots[slot].value {
                Value::Scalar(only) => vec![*only],
                Value::Array(array) => array.items.clone(),
                Value::Reference(_) => Vec::new(),
                _ => return Err(self.not_always_assigned(name)),
            };
            for (operand, part) in (first_port..).zip(parts) {
                let value = self.node(part, name.span)?;
                self.effect(name.span, |_| Effect::Write { operand, value })?;
            }
        }
        Ok(())
    }

    fn check_lane(
        &self,
        written: &ast::Instruction,
        operands: &[Operand],
        lane: &Lane,
    ) -> Checked<()> {
        let (meaning, span) = (&lane.meaning, written.mnemonic.span);
        let reads = |meaning: &Meaning, operand: usize| {
            (meaning.nodes.iter())
                .any(|node| matches!(node.op, Op::Operand(port) if port / MOST_PARTS == operand))
        };
        let result = lane.carry.as_ref().and_then(|(_, result)| *result);
        for (index, (operand, ast::Operand { name, .. })) in
            operands.iter().zip(&written.operands).enumerate()
        {
            let (access, shape) = (operand.kind.access(), lane.shapes[index]);
            let is_single =
                shape.is_none_or(|shape| (shape.placement, shape.parts) == (Placement::First, 1));
            let refusal = if access == Access::Out && reads(meaning, index) {
                return Err(self.not_always_assigned(name));
            } else if result == Some(index) && (access == Access::In || !is_single) {
                "a carry ends in an `out` operand that is no vector, or is `first`"
            } else if access != Access::In
                && is_single
                && result != Some(index)
                && !lane.runs_once()
            {
                "this has one value for all the elements, so it needs a `carry` clause"
            } else if !is_single
                && lane
                    .carry
                    .as_ref()
                    .is_some_and(|(start, _)| reads(start, index))
            {
                "a carry starts before the first element, so it can read only a `first` operand"
            } else if shape.is_some_and(|shape| {
                shape.placement == Placement::Each && shape.parts != lane.group()
            }) {
                "every operand's group must have the same number of elements"
            } else {
                continue;
            };
            return Err(self.error(name.span, refusal));
        }
        let others = operands.iter().filter(|each| {
            matches!(each.kind, OperandKind::Register { .. }) && !self.is_vector(each)
        });
        let count = |unused| {
            others
                .clone()
                .filter(|each| each.kind.access() != unused)
                .count()
        };
        let reads_core = meaning.nodes.iter().any(|node| match &node.op {
            Op::Builtin { arguments, .. } => arguments.is_empty(),
            op => matches!(op, Op::Pc | Op::TableLoad { .. }),
        });
        let steers_core = meaning.effects.iter().any(|effect| match effect {
            Effect::System { name, .. } => name != vector::WRITE_ELEMENT,
            effect => matches!(effect, Effect::Jump { .. } | Effect::TableSync { .. }),
        });
        if reads_core || steers_core {
            return Err(self.error(span, "a vector instruction can't use `pc`, `jump`, `system`, a counter or the SBox caches"));
        }
        if count(Access::Out) > 3 || count(Access::In) > 1 {
            return Err(self.error(
                span,
                "beside its vectors, an instruction reads at most three registers and writes one",
            ));
        }
        Ok(())
    }

    /// What a vector instruction does to the other registers, for code that knows nothing of vectors.
    pub(super) fn outward_meaning(&mut self, operands: &[Operand], span: Span) -> Checked<Meaning> {
        let ((), meaning) = self.in_graph(|this| {
            let (mut arguments, mut results) = (Vec::new(), Vec::new());
            for (index, operand) in operands.iter().enumerate() {
                let OperandKind::Register { file, access, .. } = operand.kind else {
                    continue;
                };
                let width = this.isa.register_files[file].width;
                if width > 0 && access != Access::Out {
                    arguments.push(this.meaning_node(Op::Operand(index), width, span)?);
                }
                results.extend((width > 0 && access != Access::In).then_some((index, width)));
            }
            let name = String::from(vector::WORK);
            for (operand, width) in results {
                let (name, arguments) = (name.clone(), arguments.clone());
                let value = this.meaning_node(Op::Builtin { name, arguments }, width, span)?;
                this.effect(span, |_| Effect::Write { operand, value })?;
            }
            this.effect(span, |condition| Effect::System {
                condition,
                name,
                arguments,
            })
        })?;
        Ok(meaning)
    }
}

const SUITABLE: &str = "an element has 1, 8, 16, 32 or 64 bits, and a group has 2, 4 or 8 of the width that `vtype` sets";
