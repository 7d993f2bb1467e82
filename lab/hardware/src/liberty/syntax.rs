//! Liberty's grammar, read as loosely as kits write it and written back in its strictest form.

use std::fmt::{self, Write};
use std::io::{BufRead, Bytes};

const MOST_DEPTH: usize = 32;
const MOST_VALUE_BYTES: usize = 1 << 20;

/// The starts of the names of current-source, noise and variation models. They are most of a modern
/// file, and none of the tools reads them.
const UNUSED_MODELS: [&str; 9] = [
    "output_current_",
    "receiver_capacitance",
    "compact_ccs",
    "ccsn_",
    "input_ccb",
    "output_ccb",
    "dynamic_current",
    "ecsm_",
    "ocv_",
];

/// What is wrong, and on which line.
pub(super) struct Mistake(pub usize, pub String);

pub(super) struct Statement {
    pub name: String,
    pub line: usize,
    pub values: Vec<String>,
    pub form: Form,
}

pub(super) enum Form {
    /// `name : value;`
    Simple,
    /// `name (values);`
    Complex,
    /// `name (values) { statements }`
    Group(Vec<Statement>),
}

impl Statement {
    /// Its first value, which for a group is its own name.
    pub(super) fn value(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    pub(super) fn body(&self) -> &[Statement] {
        match &self.form {
            Form::Group(body) => body,
            _ => &[],
        }
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &Statement> {
        self.body().iter().filter(move |each| each.name == name)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Statement> {
        self.all(name).next()
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.get(name).map(Statement::value)
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        (self.text(name)).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The numbers in all its values.
    pub(super) fn numbers(&self) -> Result<Vec<f64>, Mistake> {
        let words = self
            .values
            .iter()
            .flat_map(|list| list.split([',', ' ', '\t']));
        let number = |word: &str| {
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            number
                .ok_or_else(|| self.mistake(format!("`{word}` in `{}` is not a number", self.name)))
        };
        words.filter(|word| !word.is_empty()).map(number).collect()
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<f64>, Mistake> {
        let Some(attribute) = self.get(name) else {
            return Ok(None);
        };
        match attribute.numbers()?[..] {
            [number] => Ok(Some(number)),
            _ => Err(attribute.mistake(format!("`{name}` takes one number"))),
        }
    }

    pub(super) fn mistake(&self, what: impl Into<String>) -> Mistake {
        Mistake(self.line, what.into())
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_simple = matches!(self.form, Form::Simple);
        write!(f, "{}{}", self.name, if is_simple { " : " } else { " (" })?;
        // A table's row stays text even if it has one number.
        let is_table = self.name == "values" || self.name.starts_with("index_");
        for (place, value) in self.values.iter().enumerate() {
            f.write_str(if place == 0 { "" } else { ", " })?;
            match value.parse::<f64>() {
                Ok(number)
                    if number.is_finite() && !is_table && !self.name.contains("function") =>
                {
                    write!(f, "{number}")?
                }
                _ => write!(f, "\"{value}\"")?,
            }
        }
        match &self.form {
            Form::Simple => f.write_char(';')?,
            Form::Complex => f.write_str(");")?,
            Form::Group(body) => {
                f.write_str(") {\n")?;
                body.iter().try_for_each(|each| each.fmt(f))?;
                f.write_char('}')?;
            }
        }
        f.write_char('\n')
    }
}

/// The statements of a file.
pub(super) fn parse(input: impl BufRead) -> Result<Vec<Statement>, Mistake> {
    let mut parser = Parser {
        input: input.bytes(),
        ahead: [Some(b' '); 2],
        line: 1,
    };
    parser.skip_blanks()?;
    let statements = parser.statements(0)?;
    match parser.ahead[0] {
        None => Ok(statements),
        Some(_) => Err(parser.mistake("this `}` has no matching `{`")),
    }
}

struct Parser<R> {
    input: Bytes<R>,
    ahead: [Option<u8>; 2],
    line: usize,
}

fn is_operator(byte: u8) -> bool {
    b"*+-/&|^!".contains(&byte)
}

impl<R: BufRead> Parser<R> {
    fn mistake(&self, what: impl Into<String>) -> Mistake {
        Mistake(self.line, what.into())
    }

    fn advance(&mut self) -> Result<(), Mistake> {
        self.line += usize::from(self.ahead[0] == Some(b'\n'));
        let next = self.input.next().transpose();
        match next.map_err(|error| self.mistake(format!("the rest can't be read: {error}")))? {
            Some(0) => Err(self.mistake("this is not text, so it is not a Liberty file")),
            next => {
                self.ahead = [self.ahead[1], next];
                Ok(())
            }
        }
    }

    fn eat(&mut self, byte: u8) -> Result<bool, Mistake> {
        let found = self.ahead[0] == Some(byte);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn at_comment(&self) -> bool {
        matches!(self.ahead, [Some(b'/'), Some(b'*' | b'/')])
    }

    /// Comments too, and the backslash that continues a line.
    fn skip_blanks(&mut self) -> Result<(), Mistake> {
        loop {
            match self.ahead {
                [Some(b'/'), Some(b'*')] => {
                    let unclosed = self.mistake("this comment is never closed");
                    self.advance()?;
                    self.advance()?;
                    while self.ahead != [Some(b'*'), Some(b'/')] {
                        if self.ahead[0].is_none() {
                            return Err(unclosed);
                        }
                        self.advance()?;
                    }
                    self.advance()?;
                }
                [Some(b'/'), Some(b'/')] => {
                    while self.ahead[1].is_some_and(|byte| byte != b'\n') {
                        self.advance()?;
                    }
                }
                [Some(byte), _] if byte.is_ascii_whitespace() || byte == b'\\' => {}
                _ => return Ok(()),
            }
            self.advance()?;
        }
    }

    /// Moves one byte onto `text`.
    fn keep(&mut self, text: &mut Vec<u8>) -> Result<(), Mistake> {
        if text.len() == MOST_VALUE_BYTES {
            return Err(self.mistake("this name or value is longer than the limit of 1 MiB"));
        }
        text.extend(self.ahead[0]);
        self.advance()
    }

    /// Up to a blank, a comment or one of `ends`.
    fn word(&mut self, ends: &[u8], text: &mut Vec<u8>) -> Result<(), Mistake> {
        let is_inside = |byte: u8| {
            !byte.is_ascii_whitespace() && !b"{};\"\\".contains(&byte) && !ends.contains(&byte)
        };
        while self.ahead[0].is_some_and(is_inside) && !self.at_comment() {
            self.keep(text)?;
        }
        Ok(())
    }

    /// What follows an opening quote, on one line.
    fn quoted(&mut self, text: &mut Vec<u8>) -> Result<(), Mistake> {
        let line = self.line;
        while !self.eat(b'"')? {
            match self.ahead {
                [None, _] => return Err(Mistake(line, "this quote is never closed".into())),
                [Some(b'\\'), Some(b'"')] => {
                    self.advance()?;
                    self.advance()?;
                }
                [Some(b'\\' | b'\r' | b'\n'), _] => self.advance()?,
                _ => self.keep(text)?,
            }
        }
        Ok(())
    }

    /// What follows a colon: one word, or several that operators join. So it needs no semicolon.
    fn simple_value(&mut self) -> Result<String, Mistake> {
        let mut text = Vec::new();
        self.skip_blanks()?;
        if self.eat(b'"')? {
            self.quoted(&mut text)?;
        } else {
            loop {
                let before = text.len();
                self.word(b"", &mut text)?;
                if text.len() == before {
                    return Err(self.mistake("expected a value"));
                }
                self.skip_blanks()?;
                if ![text.last().copied(), self.ahead[0]]
                    .into_iter()
                    .flatten()
                    .any(is_operator)
                {
                    break;
                }
            }
        }
        Ok(String::from_utf8_lossy(&text).trim().into())
    }

    /// What follows an opening bracket.
    fn list(&mut self) -> Result<Vec<String>, Mistake> {
        let mut values = Vec::new();
        loop {
            self.skip_blanks()?;
            if self.eat(b')')? {
                return Ok(values);
            }
            let mut text = Vec::new();
            if self.eat(b',')? {
                continue;
            } else if self.eat(b'"')? {
                self.quoted(&mut text)?;
            } else {
                self.word(b",)", &mut text)?;
                if text.is_empty() {
                    return Err(self.mistake("expected `)`"));
                }
            }
            values.push(String::from_utf8_lossy(&text).trim().into());
        }
    }

    /// Up to a closing brace or the end.
    fn statements(&mut self, depth: usize) -> Result<Vec<Statement>, Mistake> {
        let mut statements = Vec::new();
        loop {
            self.skip_blanks()?;
            if matches!(self.ahead[0], None | Some(b'}')) {
                statements.shrink_to_fit();
                return Ok(statements);
            }
            if !self.eat(b';')? {
                let statement = self.statement(depth)?;
                if !UNUSED_MODELS
                    .iter()
                    .any(|start| statement.name.starts_with(start))
                {
                    statements.push(statement);
                }
            }
        }
    }

    fn statement(&mut self, depth: usize) -> Result<Statement, Mistake> {
        let (line, mut name) = (self.line, Vec::new());
        self.word(b":(),", &mut name)?;
        let name = String::from_utf8_lossy(&name).into_owned();
        self.skip_blanks()?;
        let (values, form) = if name == "include_file" {
            return Err(self.mistake(
                "`include_file` is not supported; replace it with the text of that file",
            ));
        } else if depth == 0 && name != "library" {
            return Err(Mistake(
                line,
                "expected `library (NAME) {`, as a Liberty file has".into(),
            ));
        } else if self.eat(b':')? {
            (vec![self.simple_value()?], Form::Simple)
        } else if self.eat(b'(')? {
            (self.list()?, self.group(depth, &name, line)?)
        } else {
            return Err(Mistake(
                line,
                format!("expected `:` or `(` after `{name:.40}`"),
            ));
        };
        Ok(Statement {
            name,
            line,
            values,
            form,
        })
    }

    /// The braces after a list, if it has any.
    fn group(&mut self, depth: usize, name: &str, line: usize) -> Result<Form, Mistake> {
        self.skip_blanks()?;
        if !self.eat(b'{')? {
            return Ok(Form::Complex);
        }
        if depth == MOST_DEPTH {
            return Err(self.mistake(format!("groups are nested more than {MOST_DEPTH} deep")));
        }
        let body = self.statements(depth + 1)?;
        match self.eat(b'}')? {
            true => Ok(Form::Group(body)),
            false => Err(Mistake(
                line,
                format!("the file ends inside this `{name}`; is it cut short?"),
            )),
        }
    }
}
