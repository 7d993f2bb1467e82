//! Lines with any ending, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use super::Error;
use super::bytes::Peeked;

/// The rest of a longer line is dropped.
const LONGEST: usize = 1 << 20;

/// The most lines in one quoted cell.
const MOST_JOINED: usize = 20;

pub(super) struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    raw: Vec<u8>,
    text: String,
    number: u64,
    after_return: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(input: Box<dyn Read + 'a>) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            raw: Vec::new(),
            text: String::new(),
            number: 0,
            after_return: false,
        }
    }

    /// The next line that isn't blank, and its number. One that `continues` is joined to the next.
    pub(super) fn next(
        &mut self,
        mut continues: impl FnMut(&str) -> bool,
    ) -> Result<Option<(u64, &str)>, Error> {
        self.text.clear();
        while self.text.trim_start().is_empty() {
            self.text.clear();
            if !self.append()? {
                return Ok(None);
            }
        }
        let first = self.number;
        while continues(&self.text) {
            self.text.push(' ');
            // A file may be cut in its last line, which is then one unreadable line.
            let more = self.append()?;
            if !more && self.number == first {
                break;
            }
            if !more || self.number - first > MOST_JOINED as u64 {
                return Err(Error::Content(format!(
                    "line {first}: a quotation mark opens here and isn't closed"
                )));
            }
        }
        Ok(Some((first, &self.text)))
    }

    pub(super) fn current(&self) -> &str {
        &self.text
    }

    fn append(&mut self) -> io::Result<bool> {
        self.raw.clear();
        loop {
            let buffer = self.input.fill_buf()?;
            if std::mem::take(&mut self.after_return) && buffer.first() == Some(&b'\n') {
                self.input.consume(1);
                continue;
            }
            if buffer.is_empty() {
                if self.raw.is_empty() {
                    return Ok(false);
                }
                break;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let mut piece = &buffer[..end.unwrap_or(buffer.len())];
            let used = piece.len() + usize::from(end.is_some());
            // A log that was truncated under its writer begins with a hole, of any length.
            while self.raw.is_empty()
                && let [0, rest @ ..] = piece
            {
                piece = rest;
            }
            self.raw
                .extend(&piece[..piece.len().min(LONGEST - self.raw.len())]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.input.consume(used);
            if end.is_some() {
                break;
            }
        }
        self.number += 1;
        // Files that were joined keep their byte-order marks, and DOS ends one with Ctrl-Z.
        let raw = self
            .raw
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&self.raw);
        let raw = raw.strip_suffix(b"\x1a").unwrap_or(raw);
        match std::str::from_utf8(raw) {
            Ok(text) => self.text.push_str(text),
            // As Latin-1, which keeps different names different.
            Err(_) => self.text.extend(raw.iter().copied().map(char::from)),
        }
        Ok(true)
    }
}

/// The whole lines at the start of `input`, with their numbers.
pub(super) fn sample(input: &Peeked<'_>) -> Result<Vec<(u64, String)>, Error> {
    let (mut lines, mut sample) = (Lines::new(Box::new(input.head.as_slice())), Vec::new());
    while let Some((number, line)) = lines.next(|_| false)? {
        sample.push((number, line.to_owned()));
    }
    if input.may_have_more() && sample.len() > 1 {
        sample.pop();
    }
    Ok(sample)
}
