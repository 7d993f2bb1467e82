//! The grammar of expressions and statements.

use std::rc::Rc;

use super::Span;
use super::ast::{
    Expr, ExprKind, For, Function, Operator, Parameter, Range, Statement, Type, TypeKind, Unroll,
};
use super::lexer::Token;
use super::parser::{Parsed, Parser};

const EITHER: u8 = 1;
const BOTH: u8 = 2;
const COMPARISON: u8 = 3;

/// An operator and how tightly it binds, which is as in Rust.
fn operator(mark: &str) -> Option<(Operator, u8)> {
    Some(match mark {
        "*" => (Operator::Mul, 9),
        "/" => (Operator::Div, 9),
        "%" => (Operator::Rem, 9),
        "+" => (Operator::Add, 8),
        "-" => (Operator::Sub, 8),
        "<<" => (Operator::Shl, 7),
        ">>" => (Operator::Shr, 7),
        "<<<" => (Operator::Rotl, 7),
        ">>>" => (Operator::Rotr, 7),
        "&" => (Operator::And, 6),
        "^" => (Operator::Xor, 5),
        "|" => (Operator::Or, 4),
        "==" => (Operator::Eq, COMPARISON),
        "!=" => (Operator::Ne, COMPARISON),
        "<" => (Operator::Lt, COMPARISON),
        "<=" => (Operator::Le, COMPARISON),
        ">" => (Operator::Gt, COMPARISON),
        ">=" => (Operator::Ge, COMPARISON),
        _ => return None,
    })
}

impl Parser<'_> {
    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr {
            kind,
            span: start.to(self.last_span()),
        }
    }

    fn mark(&self) -> &'static str {
        if let Token::Punctuation(mark) = self.peek() {
            mark
        } else {
            ""
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(Self::range)
    }

    fn assignment(&mut self) -> Parsed<Expr> {
        let place = self.expression()?;
        let operator = match self.mark().strip_suffix('=') {
            Some("") => None,
            mark => match mark.and_then(operator) {
                Some((operator, _)) => Some(operator),
                None => return Ok(place),
            },
        };
        self.advance();
        let value = Box::new(self.expression()?);
        Ok(self.finish(
            place.span,
            ExprKind::Assign {
                operator,
                place: Box::new(place),
                value,
            },
        ))
    }

    fn range(&mut self) -> Parsed<Expr> {
        let first = self.span();
        let start = if self.at("..") || self.at("..=") {
            None
        } else {
            Some(self.binary(EITHER)?)
        };
        let inclusive = self.eat("..=");
        let start = match start {
            Some(start) if !inclusive && !self.at("..") => return Ok(start),
            start => start,
        };
        if !inclusive {
            self.advance();
        }
        // `step` is the keyword unless it is the whole end, as in `a[0..step]`.
        let steps = self.at("step")
            && matches!(
                self.peek_ahead(1),
                Token::Word(_) | Token::Number { .. } | Token::Punctuation("(")
            );
        let open = !inclusive && (steps || matches!(self.mark(), "]" | ")" | "," | ";"));
        let end = if open {
            None
        } else {
            Some(self.binary(EITHER)?)
        };
        let step = self.after("step", |parser| parser.binary(EITHER))?;
        Ok(self.finish(
            first,
            ExprKind::Range(Box::new(Range {
                start,
                end,
                inclusive,
                step,
            })),
        ))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let depth = self.depth;
        let mut left = self.cast()?;
        let mut compared = false;
        loop {
            let (operator, binding) = match self.mark() {
                "||" => (None, EITHER),
                "&&" => (None, BOTH),
                mark => operator(mark)
                    .map_or((None, 0), |(operator, binding)| (Some(operator), binding)),
            };
            if binding < loosest {
                self.depth = depth;
                return Ok(left);
            }
            if compared && binding == COMPARISON {
                return Err(self
                    .error(self.span(), "comparisons cannot be chained")
                    .help("write `a < b && b < c`"));
            }
            compared = binding == COMPARISON;
            self.advance();
            self.deepen()?;
            let (start, first, second) = (
                left.span,
                Box::new(left),
                Box::new(self.binary(binding + 1)?),
            );
            let kind = match operator {
                Some(operator) => ExprKind::Binary(operator, first, second),
                None => ExprKind::Lazy {
                    all: binding == BOTH,
                    left: first,
                    right: second,
                },
            };
            left = self.finish(start, kind);
        }
    }

    fn cast(&mut self) -> Parsed<Expr> {
        let mut value = self.unary()?;
        while self.eat("as") {
            self.deepen()?;
            let ty = self.ty()?;
            value = self.finish(value.span, ExprKind::Cast(Box::new(value), ty));
        }
        Ok(value)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let mark = self.mark();
        if !matches!(mark, "-" | "!" | "~" | "&") {
            return self.postfix();
        }
        let start = self.advance();
        let mutable = mark == "&" && self.eat("mut");
        let operand = Box::new(self.nested(Self::unary)?);
        let kind = match mark {
            "-" => ExprKind::Negate(operand),
            "&" => ExprKind::Borrow {
                mutable,
                place: operand,
            },
            _ => ExprKind::Not(operand),
        };
        Ok(self.finish(start, kind))
    }

    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let depth = self.depth;
        let mut value = self.primary()?;
        loop {
            let start = value.span;
            let kind = if self.eat(".") {
                ExprKind::Member(Box::new(value), self.name()?)
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                ExprKind::Index(Box::new(value), Box::new(index))
            } else if self.at("(") {
                ExprKind::Call(Box::new(value), self.parenthesised(Self::expression)?)
            } else {
                self.depth = depth;
                return Ok(value);
            };
            self.deepen()?;
            value = self.finish(start, kind);
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.peek().clone() {
            Token::Number {
                value,
                width,
                signed,
            } => ExprKind::Number {
                value,
                width,
                signed,
            },
            Token::Text(text) => ExprKind::Text(text.into()),
            Token::Bytes(bytes) => ExprKind::Bytes(bytes),
            Token::Word(word @ ("true" | "false")) => ExprKind::Number {
                value: (word == "true").into(),
                width: Some(1),
                signed: false,
            },
            Token::Word("self") => ExprKind::SelfModule,
            _ if self.at_block_like() => return self.block_like(),
            Token::Word("return") => {
                return Err(self.error(start, "there is no `return`").help(
                    "a function's value is its last expression; choose it with `if ... else`",
                ));
            }
            Token::Word(word @ ("break" | "continue" | "loop")) => {
                return Err(self
                    .error(start, format!("there is no `{word}`"))
                    .help("use `while`, with the reason to go on as its condition"));
            }
            Token::Word(_) => {
                let name = self.name()?;
                return Ok(self.finish(start, ExprKind::Name(name)));
            }
            Token::Punctuation("(") => return self.tuple(),
            Token::Punctuation("[") => return self.array(),
            Token::Punctuation("|" | "||") => return self.closure(),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(self.finish(start, kind))
    }

    fn tuple(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut parts = self.parenthesised(Self::expression)?;
        let kind = if parts.len() == 1 {
            parts.remove(0).kind
        } else {
            ExprKind::Tuple(parts)
        };
        Ok(self.finish(start, kind))
    }

    fn array(&mut self) -> Parsed<Expr> {
        let open = self.advance();
        if self.eat("]") {
            return Ok(self.finish(open, ExprKind::Array(Vec::new())));
        }
        let first = self.expression()?;
        let kind = if self.eat(";") {
            ExprKind::Repeat(Box::new(first), Box::new(self.expression()?))
        } else if self.eat("for") {
            let pattern = self.pattern()?;
            self.expect("in")?;
            ExprKind::Comprehension {
                element: Box::new(first),
                pattern,
                over: Box::new(self.expression()?),
            }
        } else {
            if !self.eat(",") && !self.at("]") {
                return Err(self.unexpected("`,` or `]`"));
            }
            let mut elements = self.list(open, "]", Self::expression)?;
            elements.insert(0, first);
            return Ok(self.finish(open, ExprKind::Array(elements)));
        };
        self.expect("]")?;
        Ok(self.finish(open, kind))
    }

    fn closure(&mut self) -> Parsed<Expr> {
        let open = self.span();
        let any = || Type {
            kind: TypeKind::Any,
            span: open,
        };
        let parameters = if self.eat("||") {
            Vec::new()
        } else {
            self.advance();
            self.list(open, "|", |parser| {
                let pattern = parser.pattern()?;
                let ty = parser.after(":", Self::ty)?.unwrap_or_else(any);
                Ok(Parameter {
                    secret: false,
                    pattern,
                    ty,
                })
            })?
        };
        let name = self.files.name("closure", open);
        let function = Function {
            name,
            routine: false,
            parameters,
            result: Some(any()),
            body: self.expression()?,
        };
        Ok(self.finish(open, ExprKind::Closure(Rc::new(function))))
    }

    fn at_block_like(&self) -> bool {
        ["{", "if", "for", "unroll", "while"]
            .iter()
            .any(|word| self.at(word))
            || self.at("lanes") && matches!(self.peek_ahead(1), Token::Word("for"))
    }

    /// An expression that ends in `}`, and needs no `;` as a statement.
    fn block_like(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = if self.at("{") {
            return self.block();
        } else if self.eat("if") {
            let (condition, then) = (self.condition()?, self.block()?);
            let otherwise = self.after("else", |parser| {
                if parser.at("if") {
                    parser.nested(Self::block_like)
                } else {
                    parser.block()
                }
            })?;
            ExprKind::If(Box::new(condition), Box::new(then), otherwise.map(Box::new))
        } else if self.eat("while") {
            ExprKind::While(Box::new(self.condition()?), Box::new(self.block()?))
        } else {
            let unroll = self.after("unroll", |parser| {
                Ok(if parser.at("(") {
                    Unroll::By(parser.tuple()?)
                } else {
                    Unroll::Fully
                })
            })?;
            let unroll = unroll.or_else(|| self.eat("lanes").then_some(Unroll::Lanes));
            self.expect("for")?;
            let pattern = self.pattern()?;
            self.expect("in")?;
            let (over, body) = (self.expression()?, self.block()?);
            ExprKind::For(Box::new(For {
                unroll: unroll.unwrap_or(Unroll::No),
                pattern,
                over,
                body,
            }))
        };
        Ok(self.finish(start, kind))
    }

    pub(super) fn condition(&mut self) -> Parsed<Expr> {
        let condition = self.expression()?;
        if self.at("=") {
            return Err(self.unexpected("`{`").help("to compare, write `==`"));
        }
        Ok(condition)
    }

    pub(super) fn block(&mut self) -> Parsed<Expr> {
        let open = self.expect("{")?;
        let kind = self.nested(|parser| parser.block_contents(open))?;
        Ok(self.finish(open, kind))
    }

    fn block_contents(&mut self, open: Span) -> Parsed<ExprKind> {
        let mut statements = Vec::new();
        while !self.closes(open)? {
            if self.eat(";") {
                continue;
            }
            if self.at("fn") {
                return Err(self
                    .error(self.span(), "a function cannot be defined inside a block")
                    .related(self.files.locate(open), "is this `{` missing its `}`?"));
            }
            if let Some(declaration) = self.declaration()? {
                self.expect(";")?;
                statements.push(declaration);
                continue;
            }
            let block_like = self.at_block_like();
            let value = if block_like {
                self.block_like()?
            } else {
                self.assignment()?
            };
            if self.closes(open)? {
                return Ok(ExprKind::Block(statements, Some(Box::new(value))));
            }
            if !block_like {
                self.expect(";")?;
            }
            statements.push(Statement::Expr(value));
        }
        Ok(ExprKind::Block(statements, None))
    }

    fn declaration(&mut self) -> Parsed<Option<Statement>> {
        if self.eat_modifier("buffer") {
            let name = self.name()?;
            self.expect(":")?;
            return Ok(Some(Statement::Buffer(name, self.ty()?)));
        }
        let constant = self.eat("const");
        if !constant && !self.eat("let") {
            return Ok(None);
        }
        let (pattern, ty) = (self.pattern()?, self.after(":", Self::ty)?);
        if self.at(";") {
            return Err(self
                .unexpected("`=`")
                .help("give it a first value, or declare an array in memory with `buffer`"));
        }
        self.expect("=")?;
        Ok(Some(Statement::Let {
            constant,
            pattern,
            ty,
            value: self.expression()?,
        }))
    }
}
