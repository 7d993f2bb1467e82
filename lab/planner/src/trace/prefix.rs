//! What collectors of logs do to a line.

use std::borrow::Cow;

/// Repeated lines share their second, and no client has more requests in one.
const MOST_REPEATS: u32 = 1_000_000;

/// The line as its server wrote it, behind any plain prefix.
pub(super) fn plain(line: &str) -> Cow<'_, str> {
    // Docker's json-file driver wraps each line.
    if let Some(rest) = line.strip_prefix("{\"log\":")
        && let Some(Ok(inner)) = serde_json::Deserializer::from_str(rest)
            .into_iter::<String>()
            .next()
    {
        return inner.into();
    }
    match repeated(line) {
        Some((prefix, _, message)) => format!("{prefix} {message}").into(),
        None => uncoloured(line),
    }
}

/// The requests that `line` stands for.
pub(super) fn repeats(line: &str) -> u32 {
    repeated(line).map_or(1, |(_, count, _)| count)
}

/// The parts of rsyslog's `PREFIX message repeated COUNT times: [ MESSAGE]`.
fn repeated(line: &str) -> Option<(&str, u32, &str)> {
    let (prefix, rest) = line
        .trim_end()
        .strip_suffix(']')?
        .split_once(" message repeated ")?;
    let (count, message) = rest.split_once(" times: [")?;
    let count = count
        .parse()
        .ok()
        .filter(|n| (1..=MOST_REPEATS).contains(n))?;
    // The same words may stand in a request.
    (!prefix.contains("] \"")).then_some((prefix, count, message))
}

/// Without the escape sequences with which Compose and grep colour their prefixes.
fn uncoloured(line: &str) -> Cow<'_, str> {
    let Some((start, rest)) = line
        .contains('\x1b')
        .then(|| line.split_once("\x1b["))
        .flatten()
    else {
        return line.into();
    };
    let pieces = (rest.split("\x1b[")).filter_map(|piece| piece.split_once(char::is_alphabetic));
    (start.to_owned() + &String::from_iter(pieces.map(|(_, text)| text))).into()
}
