//! The cells of one line of CSV.

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

/// Each cell without its quotation marks and the space around it. A doubled mark stays doubled.
pub(super) struct Fields<'a> {
    rest: Option<&'a str>,
    separator: u8,
    unclosed: bool,
}

impl<'a> Fields<'a> {
    pub(super) fn new(line: &'a str, separator: u8) -> Self {
        Self {
            rest: Some(line),
            separator,
            unclosed: false,
        }
    }

    pub(super) fn ends_in_quotes(mut self) -> bool {
        self.by_ref().for_each(drop);
        self.unclosed
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.take()?.trim_start_matches(' ');
        // A spreadsheet writes ="..." to keep digits as text.
        let quoted = text.strip_prefix('"').or_else(|| text.strip_prefix("=\""));
        let (cell, after) = match quoted {
            None => (None, text),
            Some(inside) => match closing_mark(inside) {
                Some(end) => (Some(&inside[..end]), &inside[end + 1..]),
                None => {
                    self.unclosed = true;
                    return None;
                }
            },
        };
        let end = after.bytes().position(|byte| byte == self.separator);
        self.rest = end.map(|end| &after[end + 1..]);
        Some(cell.unwrap_or(&after[..end.unwrap_or(after.len())]).trim())
    }
}

fn closing_mark(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let mark = from + text[from..].find('"')?;
        if !text[mark + 1..].starts_with('"') {
            return Some(mark);
        }
        from = mark + 2;
    }
}
