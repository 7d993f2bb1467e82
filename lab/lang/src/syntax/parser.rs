//! The parser's cursor, and the small parts of the grammar: names, lists, types and patterns.

use std::sync::Arc;

use super::ast::{Name, Pattern, Type, TypeKind};
use super::lexer::Token;
use super::{Files, Span};
use crate::{Diagnostic, Source, limits};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Words that are never names. The rest of the grammar's words are names anywhere else.
const KEYWORDS: &[&str] = &[
    "as", "break", "const", "continue", "else", "false", "fn", "for", "if", "in", "let", "loop",
    "match", "mut", "return", "self", "true", "unroll", "while",
];

pub(super) struct Parser<'a> {
    pub files: &'a mut Files,
    source: &'a Arc<Source>,
    tokens: Vec<(Token<'a>, Span)>,
    position: usize,
    pub depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(
        files: &'a mut Files,
        source: &'a Arc<Source>,
        tokens: Vec<(Token<'a>, Span)>,
    ) -> Self {
        Self {
            files,
            source,
            tokens,
            position: 0,
            depth: 0,
        }
    }

    pub(super) fn peek(&self) -> &Token<'a> {
        self.peek_ahead(0)
    }

    pub(super) fn peek_ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)].0
    }

    pub(super) fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    pub(super) fn last_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].1
    }

    pub(super) fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    /// Whether the next token is the word or mark `text`.
    pub(super) fn at(&self, text: &str) -> bool {
        matches!(self.peek(), Token::Word(found) | Token::Punctuation(found) if *found == text)
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Eats `word` if a name follows it, so that `word` can be a name too.
    pub(super) fn eat_modifier(&mut self, word: &str) -> bool {
        matches!(self.peek_ahead(1), Token::Word(next) if *next == "mut" || !KEYWORDS.contains(next))
            && self.eat(word)
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.at(text) {
            return Ok(self.advance());
        }
        let last = self.last_span();
        let gap = self
            .source
            .text()
            .get(last.end as usize..self.span().start as usize);
        if text == ";" && gap.is_some_and(|gap| gap.contains('\n')) {
            let end = Span {
                start: last.end,
                ..last
            };
            return Err(self
                .error(end, format!("expected `;`, found {}", self.found()))
                .label("add `;` here"));
        }
        Err(self.unexpected(&format!("`{text}`")))
    }

    /// Parses with `parse` if the word or mark `text` comes next.
    pub(super) fn after<T>(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if self.eat(text) {
            parse(self).map(Some)
        } else {
            Ok(None)
        }
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.files.locate(span))
    }

    fn found(&self) -> String {
        match self.peek() {
            Token::Word(text) | Token::Punctuation(text) => format!("`{text}`"),
            Token::Number { .. } => "a number".into(),
            Token::Text(_) | Token::Bytes(_) => "quoted text".into(),
            Token::End => "the end of the file".into(),
        }
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Diagnostic {
        self.error(
            self.span(),
            format!("expected {wanted}, found {}", self.found()),
        )
        .label(format!("expected {wanted}"))
    }

    /// Goes one level deeper. The caller restores `depth`.
    pub(super) fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(self
                .error(
                    self.span(),
                    format!("this nests more than {} levels deep", limits::NESTING),
                )
                .help("name its parts with `let`, or move them into functions"));
        }
        Ok(())
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        match *self.peek() {
            Token::Word(text) if KEYWORDS.contains(&text) => Err(self
                .unexpected("a name")
                .help(format!("`{text}` is a keyword"))),
            Token::Word(text) => {
                let span = self.advance();
                Ok(self.files.name(text, span))
            }
            _ => Err(self.unexpected("a name")),
        }
    }

    pub(super) fn name_or_text(&mut self) -> Parsed<Name> {
        let Token::Text(text) = *self.peek() else {
            return self.name();
        };
        let span = self.advance();
        Ok(self.files.name(text, span))
    }

    /// Elements parted by commas, up to and including `close`, which matches the mark at `open`.
    pub(super) fn list<T>(
        &mut self,
        open: Span,
        close: &str,
        mut element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(close) {
            elements.push(element(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self
                    .unexpected(&format!("`,` or `{close}`"))
                    .related(self.files.locate(open), "opened here"));
            }
        }
        Ok(elements)
    }

    pub(super) fn parenthesised<T>(
        &mut self,
        element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let open = self.expect("(")?;
        self.list(open, ")", element)
    }

    /// Eats the `}` that matches `open`, if it is next.
    pub(super) fn closes(&mut self, open: Span) -> Parsed<bool> {
        if *self.peek() == Token::End {
            return Err(self
                .error(open, "this `{` is never closed")
                .help("add the matching `}`"));
        }
        Ok(self.eat("}"))
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = self.nested(Self::type_kind)?;
        Ok(Type {
            kind,
            span: start.to(self.last_span()),
        })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        Ok(if self.eat("_") {
            TypeKind::Any
        } else if self.eat("&") {
            TypeKind::Reference {
                mutable: self.eat("mut"),
                to: Box::new(self.ty()?),
            }
        } else if self.eat("[") {
            let element = Box::new(self.ty()?);
            let length = self.after(";", Self::expression)?;
            self.expect("]")?;
            TypeKind::Array(element, length.map(Box::new))
        } else if self.at("(") {
            TypeKind::Tuple(self.parenthesised(Self::ty)?)
        } else if matches!(self.peek(), Token::Word(_)) {
            TypeKind::Named(Box::new(self.postfix()?))
        } else {
            return Err(self
                .unexpected("a type")
                .help("types look like `u32`, `word` or `[u8; 16]`"));
        })
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let open = self.span();
        for (opening, close) in [("(", ")"), ("[", "]")] {
            if self.eat(opening) {
                let parts = self.nested(|parser| parser.list(open, close, Self::pattern))?;
                return Ok(Pattern::Parts(parts, open.to(self.last_span())));
            }
        }
        if self.eat("_") {
            return Ok(Pattern::Ignore);
        }
        Ok(Pattern::Bind {
            mutable: self.eat("mut"),
            name: self.name()?,
        })
    }
}
