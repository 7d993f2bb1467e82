//! Matches a line against a log's format: text, and fields of known shapes.

use std::ops::Range;

use super::access_log::is_escaped;
use super::client;
use super::stamp::Stamp;

/// A line is given up once so many times its length has been searched.
const EFFORT: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// With any sign and fraction, or `-`.
    Number,
    /// An address or a list of them, or `-`.
    Address,
    /// No spaces, except between the items of a list.
    Word,
    /// So many words, starting with a digit.
    Time(usize),
    /// A time in this format of `strftime`.
    Formatted(String),
    Text,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    /// As nginx would call it.
    pub(super) name: String,
    pub(super) shape: Shape,
    /// The text that follows it.
    pub(super) then: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pattern {
    /// The text before the first field.
    pub(super) lead: String,
    pub(super) fields: Vec<Field>,
}

/// One attempt on one line.
#[derive(Default)]
pub(super) struct Match {
    /// Where each field lies.
    pub(super) spans: Vec<Range<usize>>,
    /// The most fields that fitted.
    pub(super) furthest: usize,
    effort: usize,
    /// A client may be a name, and a word may have spaces.
    is_lax: bool,
}

impl Shape {
    /// `None` if nothing that starts with `value` fits either.
    fn fits(&self, value: &str, is_lax: bool) -> Option<bool> {
        let is_word = || {
            let mut words = value.split([' ', '\t']);
            words.next_back();
            // nginx separates the servers that it tried with commas and colons.
            words.all(|word| word.ends_with(',')) || value.contains(" : ")
        };
        match self {
            Self::Number => {
                let digits = value.strip_prefix(['-', '+']).unwrap_or(value);
                digits
                    .bytes()
                    .all(|byte| matches!(byte, b'0'..=b'9' | b'.'))
                    .then_some(!value.is_empty())
            }
            Self::Address if is_lax => is_word().then_some(!value.ends_with(',')),
            Self::Address => is_word().then(|| {
                value == "-" || (!value.ends_with(',') && client::address(value).is_some())
            }),
            Self::Word if !is_lax => is_word().then_some(!value.ends_with(',')),
            Self::Time(words) => {
                let count = value.split(' ').count();
                (count <= *words && value.starts_with(|c: char| c.is_ascii_digit())).then(|| {
                    count == *words && (value.contains(':') || Stamp::unix(value).is_some())
                })
            }
            Self::Formatted(format) => (value.len() <= 16 * format.len())
                .then(|| Stamp::formatted(value, format).is_some()),
            Self::Word | Self::Text => Some(true),
        }
    }
}

impl Pattern {
    /// Whether the end of `line` fits, which leaves room for a prefix.
    pub(super) fn matches(&self, line: &str, found: &mut Match) -> bool {
        found.furthest = 0;
        [false, true].into_iter().any(|is_lax| {
            (found.is_lax, found.effort) = (is_lax, EFFORT * line.len());
            let after_marks = line.match_indices([' ', '\t', '>']).map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_marks).any(|start| {
                found.spans.clear();
                line[start..].starts_with(&self.lead)
                    && self.rest_matches(line, start + self.lead.len(), found)
            })
        })
    }

    /// Tries the next field at `start`, shortest first.
    fn rest_matches(&self, line: &str, start: usize, found: &mut Match) -> bool {
        let place = found.spans.len();
        found.furthest = found.furthest.max(place);
        let Some(Field { shape, then, .. }) = self.fields.get(place) else {
            return start == line.len();
        };
        let mut from = start;
        loop {
            let end = match then.chars().next() {
                _ if place + 1 == self.fields.len() => line
                    .strip_suffix(then)
                    .map(str::len)
                    .filter(|&end| end >= from),
                Some(first) => line
                    .get(from..)
                    .and_then(|rest| rest.find(first))
                    .map(|offset| from + offset),
                None => Some(from).filter(|&end| end == start),
            };
            let cost = end.unwrap_or(line.len()) - start + 1;
            found.effort = found.effort.saturating_sub(cost);
            let Some(end) = end.filter(|_| found.effort > 0) else {
                return false;
            };
            let is_end = line[end..].starts_with(then)
                && !(then.starts_with('"') && is_escaped(&line[start..end]));
            match shape.fits(&line[start..end], found.is_lax) {
                None => return false,
                // Of two fields with nothing between them, the second takes the text.
                Some(fits) if is_end && (fits || (then.is_empty() && end < line.len())) => {
                    found.spans.push(start..end);
                    if self.rest_matches(line, end + then.len(), found) {
                        return true;
                    }
                    found.spans.truncate(place);
                }
                Some(_) => {}
            }
            from = end + line[end..].chars().next().map_or(1, char::len_utf8);
        }
    }
}
