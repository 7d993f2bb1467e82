//! The syntax tree.

use std::rc::Rc;

use super::{Span, Symbol};
use crate::isa::vector::Placement;
use crate::isa::{Access, Latency};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub text: Rc<str>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    /// Its first word.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    Define(Name, Rc<Definition>),
    Include(Import),
    If(Expr, Vec<Item>, Vec<Item>),
    For(Pattern, Expr, Vec<Item>),
    Assert(Expr),
    Entry(Rc<Function>),
    Test(Rc<Test>),
    Base(Name),
    Extension(Name),
    Descriptor(Vec<(Name, Expr)>),
    Word(Expr),
    Registers(Box<Registers>),
    Instruction(Box<Instruction>),
}

/// What a file-level name stands for. Each is worked out when first used.
#[derive(Debug)]
pub(crate) enum Definition {
    Function(Rc<Function>),
    Constant(Option<Type>, Expr),
    Parameter(Option<Type>, Option<Expr>),
    Type(Type),
    State {
        secret: bool,
        ty: Type,
        initial: Option<Expr>,
    },
    Import(Import),
}

#[derive(Debug)]
pub(crate) struct Import {
    pub file: Name,
    pub arguments: Vec<(Name, Expr)>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Name,
    /// Declared with `routine`: called, and not inlined.
    pub routine: bool,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Expr,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub secret: bool,
    pub pattern: Pattern,
    pub ty: Type,
}

#[derive(Debug)]
pub(crate) struct Test {
    pub name: Name,
    pub calls: Vec<(Name, Vec<(Name, Expr)>)>,
}

#[derive(Debug)]
pub(crate) struct Registers {
    pub name: Name,
    pub ty: Type,
    pub zero: Option<Expr>,
    pub names: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub mnemonic: Name,
    pub operands: Vec<Operand>,
    pub unit: Option<Name>,
    pub latency: Option<Latency<Expr>>,
    pub encoding: Option<Expr>,
    pub excluded: Vec<(Name, Expr)>,
    pub syntax: Option<Name>,
    pub pair: Option<[Expr; 2]>,
    pub vector: VectorClauses,
    pub body: Expr,
}

#[derive(Debug, Default)]
pub(crate) struct VectorClauses {
    /// Where the first of them is.
    pub span: Option<Span>,
    pub elements: Option<Expr>,
    pub carry: Option<(Name, Expr)>,
    pub apart: bool,
    pub apart_from: Option<Name>,
    pub serial: bool,
    pub stops_at_fault: bool,
}

/// What an operand says of its elements.
#[derive(Debug, Default)]
pub(crate) struct Elements {
    pub placement: Option<Placement<Expr>>,
    pub ty: Option<Type>,
}

#[derive(Debug)]
pub(crate) struct Operand {
    pub name: Name,
    pub kind: OperandKind,
    pub elements: Elements,
    /// An immediate's text for each of its values.
    pub names: Option<Expr>,
}

#[derive(Debug)]
pub(crate) enum OperandKind {
    Register {
        access: Access,
        file: Option<Name>,
        range: Option<Expr>,
    },
    Immediate {
        width: u32,
        signed: bool,
    },
    /// An immediate that is just wide enough to number the bits of a word.
    Shift,
    /// A bit that is 0 if the first vector register masks the elements.
    Mask,
}

#[derive(Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Any,
    /// A name, a module's member or a call, such as `u32`, `cipher.Block` or `uint(12)`.
    Named(Box<Expr>),
    Array(Box<Type>, Option<Box<Expr>>),
    Reference {
        mutable: bool,
        to: Box<Type>,
    },
    Tuple(Vec<Type>),
}

#[derive(Debug)]
pub(crate) enum Pattern {
    Ignore,
    Bind {
        name: Name,
        mutable: bool,
    },
    /// Takes apart a tuple, a list or an array.
    Parts(Vec<Pattern>, Span),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Number {
        value: u128,
        width: Option<u32>,
        signed: bool,
    },
    Text(Rc<str>),
    Bytes(Vec<u8>),
    Name(Name),
    SelfModule,
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Comprehension {
        element: Box<Expr>,
        pattern: Pattern,
        over: Box<Expr>,
    },
    Closure(Rc<Function>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `&&` if `all`, else `||`.
    Lazy {
        all: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Cast(Box<Expr>, Type),
    Range(Box<Range>),
    Member(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Assign {
        operator: Option<Operator>,
        place: Box<Expr>,
        value: Box<Expr>,
    },
    /// Statements, and the expression that gives its value.
    Block(Vec<Statement>, Option<Box<Expr>>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    For(Box<For>),
    While(Box<Expr>, Box<Expr>),
}

#[derive(Debug)]
pub(crate) struct Range {
    pub start: Option<Expr>,
    pub end: Option<Expr>,
    pub inclusive: bool,
    pub step: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct For {
    pub unroll: Unroll,
    pub pattern: Pattern,
    pub over: Expr,
    pub body: Expr,
}

#[derive(Debug)]
pub(crate) enum Unroll {
    No,
    Fully,
    By(Expr),
    /// The passes are independent, so a vector unit may run them side by side.
    Lanes,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Let {
        constant: bool,
        pattern: Pattern,
        ty: Option<Type>,
        value: Expr,
    },
    Buffer(Name, Type),
    Expr(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Rotl,
    Rotr,
    And,
    Xor,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Pattern {
    /// What to call the value that it binds.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Bind { name, .. } => &name.text,
            Self::Ignore | Self::Parts(..) => "_",
        }
    }
}

impl Expr {
    /// Calls `visit` on this expression and every one inside it, types and closures aside.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        let mut each =
            |parts: &mut dyn Iterator<Item = &'a Expr>| parts.for_each(|part| part.walk(visit));
        match &self.kind {
            ExprKind::Number { .. }
            | ExprKind::Text(_)
            | ExprKind::Bytes(_)
            | ExprKind::Name(_)
            | ExprKind::SelfModule
            | ExprKind::Closure(_) => {}
            ExprKind::Tuple(parts) | ExprKind::Array(parts) => each(&mut parts.iter()),
            ExprKind::Negate(a)
            | ExprKind::Not(a)
            | ExprKind::Borrow { place: a, .. }
            | ExprKind::Cast(a, _)
            | ExprKind::Member(a, _) => a.walk(visit),
            ExprKind::Repeat(a, b)
            | ExprKind::Comprehension {
                element: a,
                over: b,
                ..
            }
            | ExprKind::Binary(_, a, b)
            | ExprKind::Lazy {
                left: a, right: b, ..
            }
            | ExprKind::Index(a, b)
            | ExprKind::Assign {
                place: a, value: b, ..
            }
            | ExprKind::While(a, b) => each(&mut [&**a, &**b].into_iter()),
            ExprKind::Range(range) => each(
                &mut [&range.start, &range.end, &range.step]
                    .into_iter()
                    .flatten(),
            ),
            ExprKind::Call(callee, arguments) => {
                each(&mut std::iter::once(&**callee).chain(arguments))
            }
            ExprKind::Block(statements, tail) => {
                let parts = statements.iter().filter_map(|statement| match statement {
                    Statement::Let { value, .. } | Statement::Expr(value) => Some(value),
                    Statement::Buffer(..) => None,
                });
                each(&mut parts.chain(tail.as_deref()));
            }
            ExprKind::If(condition, then, otherwise) => {
                each(
                    &mut [&**condition, &**then]
                        .into_iter()
                        .chain(otherwise.as_deref()),
                );
            }
            ExprKind::For(each_of) => each(&mut [&each_of.over, &each_of.body].into_iter()),
        }
    }
}
