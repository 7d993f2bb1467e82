//! What follows a dot: conversions, methods and a module's members.

use std::rc::Rc;

use super::operators::Spans;
use super::places::Place;
use super::value::{Range, Scalar, Value, View, Width};
use super::{Checked, Elaborator};
use crate::ops::{BinaryOp, UnaryOp};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, Name};

pub(super) const BINARY_METHODS: &[(&str, BinaryOp)] = &[
    ("rotl", BinaryOp::Rotl),
    ("rotr", BinaryOp::Rotr),
    ("shr_signed", BinaryOp::ShrSigned),
    ("lt_signed", BinaryOp::LtSigned),
    ("le_signed", BinaryOp::LeSigned),
    ("mul_high", BinaryOp::MulHigh),
    ("clmul", BinaryOp::CarrylessMul),
    ("clmul_high", BinaryOp::CarrylessMulHigh),
];
const UNARY_METHODS: &[(&str, UnaryOp)] = &[
    ("swap_bytes", UnaryOp::SwapBytes),
    ("count_ones", UnaryOp::CountOnes),
    ("leading_zeros", UnaryOp::LeadingZeros),
    ("trailing_zeros", UnaryOp::TrailingZeros),
];
const OTHER_METHODS: &[&str] = &["byte", "bit", "bits", "sext", "len", "rev"];

fn method_names() -> impl Iterator<Item = &'static str> {
    let binary = BINARY_METHODS.iter().map(|&(name, _)| name);
    binary
        .chain(UNARY_METHODS.iter().map(|&(name, _)| name))
        .chain(OTHER_METHODS.iter().copied())
}

impl Elaborator<'_> {
    pub(super) fn member(&mut self, object: &Expr, name: &Name, span: Span) -> Checked<Place> {
        let value = match self.place(object, None)? {
            Place::Value(Value::Module(module)) => {
                return self.module_member(module, name).map(Place::opened);
            }
            Place::Value(Value::Type(ty)) if &*name.text == "bytes" => {
                let (width, dimensions) = ty
                    .layout()
                    .ok_or_else(|| self.error(span, format!("`{ty}` has no fixed size")))?;
                let bytes = dimensions.iter().product::<usize>() * width.bits.div_ceil(8) as usize;
                return Ok(Place::Value(Scalar::count(bytes).into()));
            }
            _ if method_names().any(|method| method == &*name.text) => {
                return Err(self
                    .error(name.span, format!("`{}` is a method", name.text))
                    .help("call it with `(...)`"));
            }
            place => self.fetch(place, object.span)?,
        };
        let width = match Width::named(&name.text) {
            Some(width @ Width { bits: 1..=128, .. }) => width,
            _ if &*name.text == "word" => self.word_bits(name.span)?.into(),
            _ if &*name.text == "element" => self.element_bits(name.span)?.into(),
            _ if &*name.text == "signed_element" => Width::signed(self.element_bits(name.span)?),
            _ if &*name.text == "signed_word" => Width::signed(self.word_bits(name.span)?),
            _ => {
                return Err(self
                    .error(
                        name.span,
                        format!("{} has no member `{}`", value.describe(), name.text),
                    )
                    .help("a number converts with `.u1` to `.u128`, `.i1` to `.i128`, `.word` or `.signed_word`"));
            }
        };
        self.each_number(value, object.span, |this, number| {
            this.resize(number, width, span)
        })
        .map(Place::from)
    }

    pub(super) fn method(
        &mut self,
        receiver: Place,
        place: Span,
        name: &Name,
        arguments: &[Expr],
        span: Span,
    ) -> Checked<Value> {
        match (&*name.text, &receiver) {
            (
                "len",
                Place::View(View {
                    length: Some(length),
                    ..
                }),
            ) => {
                return self
                    .exactly::<0>(name, arguments, span)
                    .map(|_| (*length).into());
            }
            ("len", Place::Value(Value::List(parts) | Value::Tuple(parts))) => {
                return self
                    .exactly::<0>(name, arguments, span)
                    .map(|_| Scalar::count(parts.len()).into());
            }
            ("rev", Place::Value(Value::Range(range))) => {
                self.exactly::<0>(name, arguments, span)?;
                return Ok(Value::Range(Rc::new(Range {
                    reversed: !range.reversed,
                    ..**range
                })));
            }
            _ => {}
        }
        let value = self.fetch(receiver, place)?;
        if let Some(&(_, op)) = UNARY_METHODS
            .iter()
            .find(|(method, _)| *method == &*name.text)
        {
            self.exactly::<0>(name, arguments, span)?;
            return self.each_number(value, place, |this, number| {
                let width = number.width().ok_or_else(|| this.untyped(place))?;
                if op == UnaryOp::SwapBytes && !width.bits.is_multiple_of(8) {
                    return Err(
                        this.error(place, format!("`{width}` is not a whole number of bytes"))
                    );
                }
                this.unary(op, number, width, span)
            });
        }
        let binary = BINARY_METHODS
            .iter()
            .find(|(method, _)| *method == &*name.text);
        let result = match (&*name.text, &value, binary) {
            (_, &Value::Scalar(a), Some(&(_, op))) => {
                let [other] = self.exactly(name, arguments, span)?;
                let b = self.scalar(other, a.width().filter(|_| !op.is_shift()))?;
                self.binary(
                    op,
                    a,
                    b,
                    Spans {
                        whole: span,
                        left: place,
                        right: other.span,
                    },
                )
            }
            ("byte" | "bit", &Value::Scalar(word), _) => {
                let [position] = self.exactly(name, arguments, span)?;
                let size = if &*name.text == "byte" { 8 } else { 1 };
                self.field(word, position, size, size, span)
            }
            ("bits", &Value::Scalar(word), _) => {
                let [low, count] = self.exactly(name, arguments, span)?;
                let count = self.integer_in(count, 1..=128)? as u32;
                self.field(word, low, 1, count, span)
            }
            ("sext", &Value::Scalar(word), _) => {
                let [to] = self.exactly(name, arguments, span)?;
                let to = self.integer_in(to, word.bits().max(1) as usize..=128)?;
                self.sign_extend(word, to as u32, span)
            }
            _ => {
                let error = self.error(
                    name.span,
                    format!("{} has no method `{}`", value.describe(), name.text),
                );
                Err(match &*name.text {
                    "rotate_left" | "rol" => error.help("use `<<<` or `rotl`"),
                    "rotate_right" | "ror" => error.help("use `>>>` or `rotr`"),
                    text if text.starts_with("wrapping_") => {
                        error.help("use the operator: arithmetic always wraps")
                    }
                    text => error.suggest(text, method_names()),
                })
            }
        };
        result.map(Value::Scalar)
    }

    /// `count` bits of `word`, from bit `position * scale`.
    fn field(
        &mut self,
        word: Scalar,
        position: &Expr,
        scale: u32,
        count: u32,
        span: Span,
    ) -> Checked<Scalar> {
        let mut low = self.scalar(position, None)?;
        let width = word.width().unwrap_or(Width::unsigned(128));
        match low.known() {
            Some(known) if known < 0 || known >= width.bits.div_ceil(scale).into() => {
                let unit = if scale == 8 { "byte" } else { "bit" };
                return Err(self
                    .error(position.span, format!("`{width}` has no {unit} {known}"))
                    .help(format!("{unit} 0 is the least significant")));
            }
            Some(known) => low = Scalar::Int(known * i128::from(scale)),
            None => {
                let wide = (low.bits() + scale.ilog2()).min(128);
                let wide = self.resize(low, wide, span)?;
                low = self.binary(BinaryOp::Shl, wide, Scalar::Int(scale.ilog2().into()), span)?;
            }
        }
        let word = self.resize(word, width.bits, span)?;
        let shifted = self.binary(BinaryOp::Shr, word, low, span)?;
        self.resize(shifted, count, span)
    }
}
