//! Text to syntax trees. Kernel and instruction files share one grammar.

pub(crate) mod ast;
mod expressions;
mod instructions;
mod items;
mod lexer;
mod parser;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::{Diagnostic, Location, Source, limits};

/// A [`Location`] that is cheap to copy, and needs [`Files`] to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    file: u32,
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn to(self, last: Self) -> Self {
        Self {
            end: last.end.max(self.end),
            ..self
        }
    }
}

/// An interned name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

/// The files read so far, and the names in them.
#[derive(Default)]
pub(crate) struct Files {
    sources: Vec<Arc<Source>>,
    symbols: HashMap<Rc<str>, Symbol>,
}

impl Files {
    pub(crate) fn parse(&mut self, source: &Arc<Source>) -> Result<Vec<ast::Item>, Diagnostic> {
        if source.text().len() > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES >> 20;
            return Err(
                Diagnostic::new(format!("`{}` is over {limit} MiB", source.name()))
                    .help("compute large tables with a `const`, or split the file"),
            );
        }
        let file = self.sources.len() as u32;
        self.sources.push(Arc::clone(source));
        let tokens = lexer::tokenize(source, file)?;
        parser::Parser::new(self, source, tokens).file()
    }

    pub(crate) fn source(&self, span: Span) -> &Arc<Source> {
        &self.sources[span.file as usize]
    }

    pub(crate) fn locate(&self, span: Span) -> Location {
        self.source(span).at(span.start as usize..span.end as usize)
    }

    pub(crate) fn name(&mut self, text: &str, span: Span) -> ast::Name {
        if let Some((text, &symbol)) = self.symbols.get_key_value(text) {
            return ast::Name {
                symbol,
                text: Rc::clone(text),
                span,
            };
        }
        let (text, symbol) = (Rc::<str>::from(text), Symbol(self.symbols.len() as u32));
        self.symbols.insert(Rc::clone(&text), symbol);
        ast::Name { symbol, text, span }
    }
}

/// The width that a type name such as `u32` stands for, whether or not it is in range.
pub(crate) fn width_in_name(name: &str, prefix: char) -> Option<u32> {
    let digits = name.strip_prefix(prefix)?;
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| digits.parse().ok())?
}
