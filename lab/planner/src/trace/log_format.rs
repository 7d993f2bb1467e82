//! nginx's `log_format` and Apache's `LogFormat`, as the format string or as the whole directive.

use std::str::FromStr;

use chrono::format::{Item, StrftimeItems};

use super::pattern::{Field, Pattern, Shape};
use super::shown;

/// Matching goes a call deeper for each.
const MOST_FIELDS: usize = 200;

const COMMON_TIME: &str = "[%d/%b/%Y:%H:%M:%S %z]";

/// The layout of a log's lines.
#[derive(Clone, Debug)]
pub struct LogFormat(pub(super) Pattern);

impl FromStr for LogFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = unquoted(text.trim())?;
        let mut pattern = Pattern::default();
        let is_variable =
            |(at, _)| text[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '{');
        match text.match_indices('$').any(is_variable) {
            true => nginx(text.trim(), &mut pattern)?,
            false => apache(text.trim(), &mut pattern)?,
        }
        for field in &pattern.fields {
            if let Shape::Formatted(format) = &field.shape
                && StrftimeItems::new(format).any(|item| item == Item::Error)
            {
                return Err(format!("`{}` is not a format of strftime", shown(format)));
            }
        }
        match pattern.fields.len() {
            0 => Err("it has no fields; give nginx's variables, as in '$remote_addr [$time_local] $body_bytes_sent', \
                      or Apache's, as in '%h %t %b', in single quotes so that the shell leaves them alone"
                .into()),
            1..=MOST_FIELDS => Ok(Self(pattern)),
            _ => Err(format!("it has over {MOST_FIELDS} fields")),
        }
    }
}

/// The format that a directive's quoted strings make, or a bare format without its backslashes.
fn unquoted(text: &str) -> Result<String, String> {
    let first = text.split_whitespace().next().unwrap_or("");
    let is_directive = ["log_format", "LogFormat", "CustomLog"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(first));
    let (mut quoted, mut outside, mut bare) = (String::new(), String::new(), String::new());
    let (mut characters, mut quote) = (text.chars(), None);
    while let Some(written) = characters.next() {
        let meant = match written {
            '\\' => match characters.next() {
                Some('t') => '\t',
                Some('n' | '\n' | '\r') | None => continue,
                Some(other) => other,
            },
            _ => written,
        };
        bare.push(meant);
        match quote {
            Some(mark) if written == mark => quote = None,
            Some(_) => quoted.push(meant),
            None if matches!(written, '"' | '\'') => quote = Some(written),
            None => outside.push(meant),
        }
    }
    // A bare format may have every field in quotation marks, but then has several pairs of the double ones.
    let is_one_string = text.starts_with('"') && bare.len() == quoted.len() + outside.len() + 2;
    let is_wrapped = (is_one_string || text.starts_with('\'')) && !outside.contains(['$', '%']);
    match quote {
        Some(mark) if is_directive => Err(format!("a {mark} opens a string and isn't closed")),
        None if is_directive || is_wrapped => Ok(quoted),
        _ => Ok(bare),
    }
}

impl Pattern {
    fn text(&mut self, text: &str) {
        self.fields
            .last_mut()
            .map_or(&mut self.lead, |last| &mut last.then)
            .push_str(text);
    }

    fn variable(&mut self, name: &str) {
        let is_quoted = self
            .fields
            .last()
            .map_or(&self.lead, |last| &last.then)
            .ends_with('"');
        let shape = match name {
            "time_local" => Shape::Time(2),
            "time_iso8601" | "msec" => Shape::Time(1),
            "status" | "body_bytes_sent" | "bytes_sent" | "request_length" | "request_time"
            | "remote_port" | "connection" => Shape::Number,
            _ if is_quoted => Shape::Text,
            "remote_addr" | "http_x_forwarded_for" => Shape::Address,
            "request" | "remote_user" | "http_user_agent" => Shape::Text,
            _ => Shape::Word,
        };
        self.field(name, shape);
    }

    fn field(&mut self, name: &str, shape: Shape) {
        self.fields.push(Field {
            name: name.into(),
            shape,
            then: String::new(),
        });
    }

    /// Apache's `%{format}t`. One time is often written in several pieces.
    fn time(&mut self, format: &str) {
        let (name, format) = match format.strip_prefix("end:") {
            Some(format) => ("date", format),
            None => ("time", format.strip_prefix("begin:").unwrap_or(format)),
        };
        let format = match format {
            "msec" | "usec" => return self.variable("msec"),
            "" | "begin" | "end" => COMMON_TIME,
            "sec" => "%s",
            "msec_frac" => "%3f",
            "usec_frac" => "%6f",
            format => format,
        };
        match self.fields.last_mut() {
            Some(Field {
                name: last,
                shape: Shape::Formatted(start),
                then,
            }) if last == name => {
                *start += &(std::mem::take(then).replace('%', "%%") + format);
            }
            _ => self.field(name, Shape::Formatted(format.into())),
        }
    }
}

fn nginx(text: &str, pattern: &mut Pattern) -> Result<(), String> {
    let mut pieces = text.split('$');
    pattern.text(pieces.next().unwrap_or(""));
    for piece in pieces {
        let (name, rest) = match piece.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("a `${` isn't closed")?,
            None => piece.split_at(
                piece
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(piece.len()),
            ),
        };
        if name.is_empty() {
            return Err("a `$` has no variable's name after it".into());
        }
        pattern.variable(&name.to_lowercase());
        pattern.text(rest);
    }
    Ok(())
}

fn apache(mut text: &str, pattern: &mut Pattern) -> Result<(), String> {
    while let Some((before, after)) = text.split_once('%') {
        pattern.text(before);
        let skip_conditions = |text| {
            str::trim_start_matches(text, |c: char| c.is_ascii_digit() || "!,<>".contains(c))
        };
        let (argument, rest) = match skip_conditions(after).strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("a `%{` isn't closed")?,
            None => ("", after),
        };
        let rest = skip_conditions(rest);
        let letters;
        (letters, text) = rest
            .split_at_checked(if rest.starts_with('^') { 3 } else { 1 })
            .unwrap_or_default();
        let header = argument.to_lowercase().replace('-', "_");
        match letters {
            "%" => pattern.text("%"),
            "t" => pattern.time(argument),
            "a" | "h" => pattern.variable("remote_addr"),
            "b" | "B" => pattern.variable("body_bytes_sent"),
            "O" => pattern.variable("bytes_sent"),
            "s" => pattern.variable("status"),
            "r" => pattern.variable("request"),
            "u" => pattern.variable("remote_user"),
            "p" if argument == "remote" => pattern.variable("remote_port"),
            "i" => pattern.variable(&format!("http_{header}")),
            "o" => pattern.variable(&format!("sent_http_{header}")),
            _ if letters.len() == 3
                || (letters.len() == 1 && "ACcDefHIkLlmnPpqRSTUvVXx".contains(letters)) =>
            {
                pattern.variable(&format!("%{argument}{letters}"));
            }
            _ => {
                return Err(format!(
                    "`%{}` is not one of Apache's fields",
                    shown(after.split(' ').next().unwrap_or(""))
                ));
            }
        }
    }
    pattern.text(text);
    Ok(())
}
