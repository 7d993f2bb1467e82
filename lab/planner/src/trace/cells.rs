//! The cells of one row of CSV.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

/// Splits rows one at a time, since a trace's lines are counted, decoded and judged before that.
pub(super) struct Splitter {
    reader: Reader,
    separator: u8,
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub(super) struct Row<'a> {
    text: &'a str,
    ends: &'a [usize],
    /// The line ends inside a quoted cell, which is not among the cells.
    pub(super) is_open: bool,
}

impl Splitter {
    pub(super) fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            separator,
            text: Vec::new(),
            ends: Vec::new(),
        }
    }

    pub(super) fn separator(&self) -> u8 {
        self.separator
    }

    /// `line` has no line end.
    pub(super) fn split(&mut self, line: &str) -> Row<'_> {
        self.reader.reset();
        self.ends.clear();
        if self.text.len() <= line.len() {
            self.text.resize(line.len() + 1, 0);
        }
        let (mut rest, mut end) = (line.as_bytes(), 0);
        let is_open = loop {
            // People type a space after a comma, and spreadsheets write ="..." to keep digits as text.
            while let [b' ', ..] | [b'=', b'"', ..] = rest {
                rest = &rest[1..];
            }
            if !rest.is_empty() {
                let (found, read, written) = self.reader.read_field(rest, &mut self.text[end..]);
                (rest, end) = (&rest[read..], end + written);
                if found != ReadFieldResult::InputEmpty {
                    self.ends.push(end);
                    continue;
                }
            }
            let (found, ..) = self.reader.read_field(b"\n", &mut self.text[end..]);
            let is_open = found == ReadFieldResult::InputEmpty;
            self.ends.extend((!is_open).then_some(end));
            break is_open;
        };
        Row {
            text: str::from_utf8(&self.text[..end]).expect("only whole characters were removed"),
            ends: &self.ends,
            is_open,
        }
    }
}

impl<'a> Row<'a> {
    /// Each without its quotation marks and the space around it.
    pub(super) fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (text, mut start) = (self.text, 0);
        (self.ends.iter()).map(move |&end| text[std::mem::replace(&mut start, end)..end].trim())
    }
}
