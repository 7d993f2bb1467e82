//! Keeps text from becoming markup.

/// `text` as it must be written in an element or a quoted attribute, of HTML or of SVG.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&#39;",
            // XML has no way to write these.
            '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
            _ if character.is_control() && character != '\n' => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}
