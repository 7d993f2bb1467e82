//! The operations on words that kernels and instructions share, and their one definition.
//!
//! A word is unsigned, 1 to 128 bits wide, and held in the low bits of a `u128` whose other bits
//! are zero. A truth value is a word of one bit.

/// The place of a node in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A word whose low `width` bits are ones.
#[inline]
pub const fn mask(width: u32) -> u128 {
    if width >= 128 {
        u128::MAX
    } else {
        (1 << width) - 1
    }
}

/// How many bits it takes to write `value`.
pub const fn bit_length(value: u128) -> u32 {
    128 - value.leading_zeros()
}

/// The low `width` bits of `value`, read as two's complement.
#[inline]
pub const fn signed(value: u128, width: u32) -> i128 {
    (value << (128 - width)) as i128 >> (128 - width)
}

/// A node that depends on nothing but other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compute {
    Constant(u128),
    Unary(UnaryOp, NodeId),
    Binary(BinaryOp, NodeId, NodeId),
    /// A one-bit condition, the value if it is 1, and the value if it is 0.
    Select(NodeId, NodeId, NodeId),
}

impl Compute {
    pub fn operands(self) -> impl Iterator<Item = NodeId> {
        let operands = match self {
            Self::Constant(_) => [None, None, None],
            Self::Unary(_, a) => [Some(a), None, None],
            Self::Binary(_, a, b) => [Some(a), Some(b), None],
            Self::Select(condition, a, b) => [Some(condition), Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }

    /// The same operation on other operands.
    #[must_use]
    pub fn map(self, mut f: impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::Constant(_) => self,
            Self::Unary(op, a) => Self::Unary(op, f(a)),
            Self::Binary(op, a, b) => Self::Binary(op, f(a), f(b)),
            Self::Select(condition, a, b) => Self::Select(f(condition), f(a), f(b)),
        }
    }

    /// The value of a node of `width` bits, given each operand's value and width.
    #[inline]
    pub fn evaluate(self, width: u32, operand: impl Fn(NodeId) -> (u128, u32)) -> u128 {
        match self {
            Self::Constant(value) => value,
            Self::Unary(op, a) => {
                let (a, from) = operand(a);
                op.apply(a, from, width)
            }
            Self::Binary(op, a, b) => {
                let (a, width) = operand(a);
                op.apply(a, operand(b).0, width)
            }
            Self::Select(condition, a, b) => {
                operand(if operand(condition).0 == 1 { a } else { b }).0
            }
        }
    }
}

/// An operation on one word. Only the first two change its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UnaryOp {
    /// Truncates, or extends with zeros.
    Resize,
    /// Extends with copies of the top bit.
    SignExtend,
    Not,
    /// Reverses the bytes of a word made of whole bytes.
    SwapBytes,
    CountOnes,
    /// The width, for zero.
    LeadingZeros,
    /// The width, for zero.
    TrailingZeros,
}

impl UnaryOp {
    /// Applies it to a word of `from` bits, giving one of `to` bits.
    #[inline]
    pub fn apply(self, a: u128, from: u32, to: u32) -> u128 {
        let result = match self {
            Self::Resize => a,
            Self::SignExtend => signed(a, from) as u128,
            Self::Not => !a,
            Self::SwapBytes => a.swap_bytes() >> (128 - from),
            Self::CountOnes => a.count_ones().into(),
            Self::LeadingZeros => (a.leading_zeros() - (128 - from)).into(),
            Self::TrailingZeros => a.trailing_zeros().min(from).into(),
        };
        result & mask(to)
    }
}

/// An operation on two words of one width, except that the amount of a shift or rotate may have
/// any width. A comparison gives one bit, and the others wrap to the first operand's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the unsigned double-width product.
    MulHigh,
    /// The lower half of the product of two polynomials over GF(2).
    CarrylessMul,
    CarrylessMulHigh,
    /// Unsigned. Dividing by zero gives all ones.
    Div,
    /// Unsigned. Dividing by zero leaves the dividend.
    Rem,
    And,
    Or,
    Xor,
    /// Zero, for an amount of the width or more.
    Shl,
    /// Zero, for an amount of the width or more.
    Shr,
    /// Shifts in copies of the top bit, by any amount.
    ShrSigned,
    /// By the amount modulo the width.
    Rotl,
    /// By the amount modulo the width.
    Rotr,
    Eq,
    Ne,
    Lt,
    Le,
    LtSigned,
    LeSigned,
}

impl BinaryOp {
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Mul | MulHigh | CarrylessMul | CarrylessMulHigh | And | Or | Xor | Eq | Ne
        )
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::LtSigned | Self::LeSigned
        )
    }

    /// Whether the second operand is an amount, of any width.
    pub fn is_shift(self) -> bool {
        matches!(
            self,
            Self::Shl | Self::Shr | Self::ShrSigned | Self::Rotl | Self::Rotr
        )
    }

    /// Applies it, where `a` has `width` bits.
    #[inline]
    pub fn apply(self, a: u128, b: u128, width: u32) -> u128 {
        let bits = u128::from(width);
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh => upper_half(wide_product(a, b), width),
            Self::CarrylessMul => carryless_product(a, b).0,
            Self::CarrylessMulHigh => upper_half(carryless_product(a, b), width),
            Self::Div => a.checked_div(b).unwrap_or(u128::MAX),
            Self::Rem => a.checked_rem(b).unwrap_or(a),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl | Self::Shr if b >= bits => 0,
            Self::Shl => a << b,
            Self::Shr => a >> b,
            Self::ShrSigned => (signed(a, width) >> b.min(127)) as u128,
            Self::Rotl => rotate_left(a, modulo(b, width), width),
            Self::Rotr => rotate_left(a, width - modulo(b, width), width),
            Self::Eq => (a == b).into(),
            Self::Ne => (a != b).into(),
            Self::Lt => (a < b).into(),
            Self::Le => (a <= b).into(),
            Self::LtSigned => (signed(a, width) < signed(b, width)).into(),
            Self::LeSigned => (signed(a, width) <= signed(b, width)).into(),
        };
        result & mask(width)
    }
}

#[inline]
fn modulo(amount: u128, width: u32) -> u32 {
    if width.is_power_of_two() {
        amount as u32 & (width - 1)
    } else {
        (amount % u128::from(width)) as u32
    }
}

#[inline]
fn rotate_left(a: u128, amount: u32, width: u32) -> u128 {
    a.unbounded_shl(amount) | a.unbounded_shr(width - amount)
}

fn upper_half((low, high): (u128, u128), width: u32) -> u128 {
    low.unbounded_shr(width) | high << (128 - width)
}

/// The low and high 128 bits of the product.
fn wide_product(a: u128, b: u128) -> (u128, u128) {
    a.carrying_mul(b, 0)
}

fn carryless_product(a: u128, mut b: u128) -> (u128, u128) {
    let (mut low, mut high) = (0, 0);
    while b != 0 {
        let bit = b.trailing_zeros();
        low ^= a << bit;
        high ^= a.unbounded_shr(128 - bit);
        b &= b - 1;
    }
    (low, high)
}
