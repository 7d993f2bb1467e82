//! The values and types that the elaborator computes with.

use std::fmt;
use std::rc::Rc;

use crate::ops::{NodeId, signed};
use crate::syntax::ast::{Function, Name};
use crate::syntax::width_in_name;

/// A word's size, and whether it has a sign. Only the elaborator knows of signs: it picks the
/// operation that each calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width {
    pub bits: u32,
    pub signed: bool,
}

impl Width {
    pub(crate) const BOOL: Self = Self::unsigned(1);
    pub(crate) const BYTE: Self = Self::unsigned(8);

    pub(crate) const fn unsigned(bits: u32) -> Self {
        Self {
            bits,
            signed: false,
        }
    }

    pub(crate) const fn signed(bits: u32) -> Self {
        Self { bits, signed: true }
    }

    /// The type that a name such as `u32` or `i16` stands for, whether or not it is in range.
    pub(crate) fn named(name: &str) -> Option<Self> {
        (width_in_name(name, 'u').map(Self::unsigned))
            .or_else(|| width_in_name(name, 'i').map(Self::signed))
    }
}

impl From<u32> for Width {
    fn from(bits: u32) -> Self {
        Self::unsigned(bits)
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

/// A number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// A compile-time integer, which takes the width of whatever it meets.
    Int(i128),
    Known(u128, Width),
    Dynamic(NodeId, Width),
}

impl Scalar {
    pub(crate) fn truth(value: bool) -> Self {
        Self::Known(value.into(), Width::BOOL)
    }

    pub(crate) fn count(value: usize) -> Self {
        Self::Int(value as i128)
    }

    pub(crate) fn width(self) -> Option<Width> {
        match self {
            Self::Int(_) => None,
            Self::Known(_, width) | Self::Dynamic(_, width) => Some(width),
        }
    }

    /// Its size, or 0 for an `int`.
    pub(crate) fn bits(self) -> u32 {
        self.width().map_or(0, |width| width.bits)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.width().is_some_and(|width| width.signed)
    }

    /// The same bits, with a sign or without.
    pub(crate) fn with_sign(self, signed: bool) -> Self {
        match self {
            Self::Int(_) => self,
            Self::Known(value, width) => Self::Known(value, Width { signed, ..width }),
            Self::Dynamic(id, width) => Self::Dynamic(id, Width { signed, ..width }),
        }
    }

    /// Its value, if that is known. One too large for an `int` reads as the largest.
    pub(crate) fn known(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Known(value, width) if width.signed => Some(signed(value, width.bits)),
            Self::Known(value, _) => Some(value.try_into().unwrap_or(i128::MAX)),
            Self::Dynamic(..) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Scalar(Scalar),
    Array(Rc<Array>),
    Reference(Rc<View>),
    Tuple(Rc<[Value]>),
    /// A compile-time sequence of things that are not numbers.
    List(Rc<[Value]>),
    Range(Rc<Range>),
    Text(Rc<str>),
    Function(Rc<Closure>),
    Module(usize),
    Type(Rc<Type>),
    /// An instruction's `out` operand of this width, before it is assigned.
    Unset(Width),
    /// The value of a statement.
    Nothing,
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// Numbers of one type, flattened row by row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    pub dimensions: Vec<usize>,
    pub width: Option<Width>,
    pub items: Vec<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub start: Scalar,
    /// Exclusive.
    pub end: Option<Scalar>,
    pub step: i128,
    pub reversed: bool,
}

#[derive(Debug)]
pub(crate) struct Closure {
    pub function: Rc<Function>,
    pub module: usize,
    pub captured: Vec<(Name, Value)>,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        let same = |((a, left), (b, right)): (&(Name, Value), &(Name, Value))| {
            a.symbol == b.symbol && left == right
        };
        Rc::ptr_eq(&self.function, &other.function)
            && self.module == other.module
            && self.captured.len() == other.captured.len()
            && self.captured.iter().zip(&other.captured).all(same)
    }
}

/// Part of an array, wherever that is kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View {
    pub storage: Storage,
    pub width: Option<Width>,
    /// It starts at element `offset + index`.
    pub offset: usize,
    pub index: Option<NodeId>,
    /// Its first dimension, or `None` for one number.
    pub length: Option<Scalar>,
    pub inner: Vec<usize>,
    pub writable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    Value(Rc<Array>),
    Variable {
        slot: usize,
        serial: u64,
    },
    Region(usize),
    /// An instruction set's state.
    Machine(usize),
    /// The elements of a vector instruction's operand.
    Vector(usize),
}

impl View {
    pub(crate) fn whole(
        storage: Storage,
        width: Option<Width>,
        dimensions: &[usize],
        writable: bool,
    ) -> Self {
        let length = dimensions.first().map(|&length| Scalar::count(length));
        let inner = dimensions.get(1..).unwrap_or_default().to_vec();
        Self {
            storage,
            width,
            offset: 0,
            index: None,
            length,
            inner,
            writable,
        }
    }

    pub(crate) fn of(array: Rc<Array>) -> Self {
        Self::whole(
            Storage::Value(Rc::clone(&array)),
            array.width,
            &array.dimensions,
            false,
        )
    }

    /// The elements in one step of its first dimension.
    pub(crate) fn stride(&self) -> usize {
        self.inner.iter().product()
    }

    pub(crate) fn ty(&self) -> Type {
        let row = Type::of_array(self.width, &self.inner);
        match self.length {
            Some(length) => Type::array(row, length.known().map(|length| length as usize)),
            None => row,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Any,
    Int,
    Word(Width),
    Array(Rc<Type>, Option<usize>),
    Reference { mutable: bool, to: Rc<Type> },
    Tuple(Rc<[Type]>),
}

impl Type {
    pub(crate) fn array(element: Self, length: Option<usize>) -> Self {
        Self::Array(Rc::new(element), length)
    }

    /// With no dimensions, the type of one number.
    pub(crate) fn of_array(width: Option<Width>, dimensions: &[usize]) -> Self {
        let element = width.map_or(Self::Int, Self::Word);
        dimensions.iter().rfold(element, |element, &length| {
            Self::array(element, Some(length))
        })
    }

    /// The width of the words in it, which is a hint for untyped numbers.
    pub(crate) fn width(&self) -> Option<Width> {
        match self {
            Self::Word(width) => Some(*width),
            Self::Array(element, _) => element.width(),
            _ => None,
        }
    }

    /// The width and dimensions of a word, or of an array of words whose lengths are all given.
    pub(crate) fn layout(&self) -> Option<(Width, Vec<usize>)> {
        match self {
            Self::Word(width) => Some((*width, Vec::new())),
            Self::Array(element, length) => {
                let (width, mut dimensions) = element.layout()?;
                dimensions.insert(0, (*length)?);
                Some((width, dimensions))
            }
            _ => None,
        }
    }

    /// How many types it is made of, itself included.
    pub(crate) fn parts(&self) -> usize {
        1 + match self {
            Self::Array(part, _) | Self::Reference { to: part, .. } => part.parts(),
            Self::Tuple(parts) => parts.iter().map(Self::parts).sum(),
            _ => 0,
        }
    }

    /// Whether `other` is this type, but for what this leaves open.
    pub(crate) fn admits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Array(element, length), Self::Array(other_element, other_length)) => {
                element.admits(other_element) && (length.is_none() || length == other_length)
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(f, "_"),
            Self::Int => write!(f, "int"),
            Self::Word(Width::BOOL) => write!(f, "bool"),
            Self::Word(width) => write!(f, "{width}"),
            Self::Array(element, Some(length)) => write!(f, "[{element}; {length}]"),
            Self::Array(element, None) => write!(f, "[{element}]"),
            Self::Reference { mutable, to } => {
                write!(f, "&{}{to}", if *mutable { "mut " } else { "" })
            }
            Self::Tuple(parts) => {
                write!(
                    f,
                    "({})",
                    parts
                        .iter()
                        .map(Self::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}

impl Value {
    pub(crate) fn array(width: Option<Width>, dimensions: Vec<usize>, items: Vec<Scalar>) -> Self {
        Self::Array(Rc::new(Array {
            dimensions,
            width,
            items,
        }))
    }

    pub(crate) fn bytes(bytes: &[u8]) -> Self {
        Self::array(
            Some(Width::BYTE),
            vec![bytes.len()],
            bytes
                .iter()
                .map(|&byte| Scalar::Known(byte.into(), Width::BYTE))
                .collect(),
        )
    }

    /// Its type, if it is data.
    pub(crate) fn ty(&self) -> Option<Type> {
        Some(match self {
            Self::Scalar(scalar) => scalar.width().map_or(Type::Int, Type::Word),
            Self::Unset(width) => Type::Word(*width),
            Self::Array(array) => Type::of_array(array.width, &array.dimensions),
            Self::Reference(view) => Type::Reference {
                mutable: view.writable,
                to: Rc::new(view.ty()),
            },
            Self::Tuple(parts) => Type::Tuple(parts.iter().map(Self::ty).collect::<Option<_>>()?),
            _ => return None,
        })
    }

    pub(crate) fn width(&self) -> Option<Width> {
        match self {
            Self::Scalar(scalar) => scalar.width(),
            Self::Array(array) => array.width,
            Self::Unset(width) => Some(*width),
            _ => None,
        }
    }

    /// How many values it is made of, an array counting as one.
    pub(crate) fn parts(&self) -> usize {
        match self {
            Self::Tuple(parts) | Self::List(parts) => {
                1 + parts.iter().map(Self::parts).sum::<usize>()
            }
            _ => 1,
        }
    }

    /// Whether no number in it waits for run time.
    pub(crate) fn is_known(&self) -> bool {
        match self {
            Self::Scalar(scalar) => scalar.known().is_some(),
            Self::Array(array) => array.items.iter().all(|item| item.known().is_some()),
            Self::Tuple(parts) | Self::List(parts) => parts.iter().all(Self::is_known),
            _ => true,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match (self, self.ty()) {
            (_, Some(ty)) => format!("`{ty}`"),
            (Self::Type(ty), _) => format!("the type `{ty}`"),
            (Self::Tuple(_), _) => "a tuple".into(),
            (Self::List(_), _) => "a list".into(),
            (Self::Range(_), _) => "a range".into(),
            (Self::Text(_), _) => "text".into(),
            (Self::Function(_), _) => "a function".into(),
            (Self::Module(_), _) => "a module".into(),
            _ => "no value".into(),
        }
    }
}
