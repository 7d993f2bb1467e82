//! Text to tokens.

use std::ops::Range;
use std::sync::Arc;

use super::{Span, width_in_name};
use crate::{Diagnostic, Source};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name or a keyword.
    Word(&'a str),
    Number {
        value: u128,
        width: Option<u32>,
        signed: bool,
    },
    Text(&'a str),
    Bytes(Vec<u8>),
    Punctuation(&'static str),
    End,
}

/// Longer marks come before their prefixes.
const PUNCTUATION: &[&str] = &[
    "<<<=", ">>>=", "<<<", ">>>", "<<=", ">>=", "..=", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "->", "..", "(", ")", "[", "]", "{", "}",
    ",", ";", ":", ".", "#", "=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "!", "~",
];

struct Lexer<'a> {
    source: &'a Arc<Source>,
    position: usize,
}

pub(super) fn tokenize(
    source: &Arc<Source>,
    file: u32,
) -> Result<Vec<(Token<'_>, Span)>, Diagnostic> {
    let mut lexer = Lexer {
        source,
        position: 0,
    };
    let mut tokens = Vec::new();
    loop {
        lexer.skip_blanks()?;
        let start = lexer.position as u32;
        let token = lexer.token()?;
        let done = token == Token::End;
        tokens.push((
            token,
            Span {
                file,
                start,
                end: lexer.position as u32,
            },
        ));
        if done {
            return Ok(tokens);
        }
    }
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text()[self.position..]
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.source.at(range))
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) -> Result<(), Diagnostic> {
        loop {
            self.take_while(|c| c.is_whitespace() || c == '\u{feff}');
            if self.rest().starts_with("//") {
                self.take_while(|c| c != '\n');
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                let length = comment.find("*/").ok_or_else(|| {
                    self.error(self.position..self.position + 2, "this comment never ends")
                        .help("close it with `*/`")
                })?;
                self.position += length + 4;
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Token<'a>, Diagnostic> {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else {
            return Ok(Token::End);
        };
        if rest.starts_with("hex\"") {
            self.position += 3;
            self.bytes()
        } else if first == '"' {
            self.quoted(false).map(Token::Text)
        } else if first.is_ascii_digit() {
            self.number()
        } else if is_word_character(first) {
            Ok(Token::Word(self.take_while(is_word_character)))
        } else if let Some(mark) = PUNCTUATION.iter().find(|mark| rest.starts_with(**mark)) {
            self.position += mark.len();
            Ok(Token::Punctuation(mark))
        } else {
            let message = format!("unexpected character `{}`", first.escape_debug());
            let error = self.error(self.position..self.position + 1, message);
            Err(match first {
                '\'' | '“' | '”' => error.help("text goes in straight double quotes"),
                '?' => error.help("choose with `if condition { a } else { b }`"),
                _ => error,
            })
        }
    }

    fn quoted(&mut self, multiline: bool) -> Result<&'a str, Diagnostic> {
        let start = self.position;
        self.position += 1;
        let text = self.take_while(|c| c != '"' && (multiline || c != '\n'));
        if !self.rest().starts_with('"') {
            return Err(self
                .error(start..start + 1, "this quote is never closed")
                .help("close it with `\"`"));
        }
        self.position += 1;
        Ok(text)
    }

    fn bytes(&mut self) -> Result<Token<'a>, Diagnostic> {
        let start = self.position;
        let mut digits = Vec::new();
        for (offset, c) in self
            .quoted(true)?
            .char_indices()
            .filter(|(_, c)| !c.is_whitespace())
        {
            let at = start + 1 + offset;
            let digit = c.to_digit(16).ok_or_else(|| {
                self.error(
                    at..at + 1,
                    format!("`{}` is not a hexadecimal digit", c.escape_debug()),
                )
            })?;
            digits.push(digit as u8);
        }
        if digits.len() % 2 == 1 {
            return Err(self
                .error(
                    start..self.position,
                    format!("{} hexadecimal digits are not whole bytes", digits.len()),
                )
                .help("write two digits for each byte"));
        }
        Ok(Token::Bytes(
            digits
                .chunks(2)
                .map(|pair| pair[0] << 4 | pair[1])
                .collect(),
        ))
    }

    fn number(&mut self) -> Result<Token<'a>, Diagnostic> {
        let start = self.position;
        let text = self.take_while(is_word_character);
        let error = |message: String| self.error(start..self.position, message);
        let (body, suffix) = text.split_at(text.find(['u', 'i']).unwrap_or(text.len()));
        let (radix, digits) = match body.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, body),
        };
        let value = u128::from_str_radix(&digits.replace('_', ""), radix).map_err(|cause| {
            if *cause.kind() == std::num::IntErrorKind::PosOverflow {
                error("this number is wider than 128 bits".into())
                    .help("write it as bytes, `hex\"...\"`, and read words with `load_be`")
            } else {
                error(format!("`{text}` is not a number"))
                    .help("numbers look like `42`, `0xff`, `0b101` or `0x1f_u8`")
            }
        })?;
        let signed = suffix.starts_with('i');
        let width = match width_in_name(suffix, if signed { 'i' } else { 'u' }) {
            _ if suffix.is_empty() => None,
            Some(width @ 1..=128) if value <= crate::ops::mask(width) => Some(width),
            Some(1..=128) => return Err(error(format!("{body} does not fit in `{suffix}`"))),
            _ => {
                return Err(error(format!("`{suffix}` is not a type"))
                    .help("words run from `u1` to `u128`, and from `i1` to `i128`"));
            }
        };
        Ok(Token::Number {
            value,
            width,
            signed,
        })
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
