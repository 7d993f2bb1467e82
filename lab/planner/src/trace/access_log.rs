//! Common and Combined Log Format: `client ident user [time] "request" status bytes ...`, behind
//! any prefix.

use std::borrow::Cow;

use super::client::Clients;
use super::stamp::Calendar;
use super::{Error, Flag, Flaw, LineFormat, Options, Record};
use crate::Traffic;

/// Repeated lines share their second, and no client has more requests in one.
const MOST_REPEATS: u32 = 1_000_000;

pub(super) struct AccessLog {
    calendar: Calendar,
    clients: Clients,
}

impl AccessLog {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            calendar: Calendar::default(),
            clients: Clients::new(options.client_column),
        }
    }
}

impl LineFormat for AccessLog {
    fn name(&self) -> &'static str {
        "an access log"
    }

    fn traffic(&self) -> Traffic {
        Traffic::Web
    }

    fn takes(&self, flag: Flag) -> bool {
        flag == Flag::ClientColumn
    }

    /// Other programs' lines may stand among the requests.
    fn is_request(&self, line: &str) -> bool {
        let starts_date = |text: &[u8]| matches!(text, [b'[', _, _, b'/', _, _, _, b'/']);
        line.contains("] \"") || line.as_bytes().windows(8).any(starts_date)
    }

    fn repeats(&self, line: &str) -> u32 {
        repeated(line).map_or(1, |(_, count, _)| count)
    }

    fn check(&self) -> Result<(), Error> {
        self.clients.check()
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        let line = match repeated(line) {
            Some((prefix, _, message)) => format!("{prefix} {message}").into(),
            None => uncoloured(line),
        };
        let line = line.trim();
        if line.starts_with('#') {
            return Ok(None);
        }
        let parts = line.match_indices('"').find_map(|(quote, _)| {
            let (who, time) = line[..quote]
                .trim_end()
                .strip_suffix(']')?
                .rsplit_once('[')?;
            Some((who, time, &line[quote + 1..]))
        });
        let (who, time, rest) = parts.ok_or("it has no [time] before a quoted request")?;
        // Old servers don't escape a quotation mark in the request, so each is tried as its end.
        let (after, bytes) = (rest.match_indices('"'))
            .filter(|&(end, _)| !is_escaped(&rest[..end]))
            .find_map(|(end, _)| Some((&rest[end + 1..], size(&rest[end + 1..])?)))
            .ok_or("it has no status and size after the request")?;
        let stamp = self.calendar.read(time)?;
        let session = self.clients.read(who, after)?;
        Ok(Some(Record {
            stamp,
            session,
            bytes,
        }))
    }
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
    let Some((start, rest)) = line.split_once("\x1b[") else {
        return line.into();
    };
    let pieces = (rest.split("\x1b[")).filter_map(|piece| piece.split_once(char::is_alphabetic));
    (start.to_owned() + &String::from_iter(pieces.map(|(_, text)| text))).into()
}

/// Whether a quotation mark after `before` is escaped.
fn is_escaped(before: &str) -> bool {
    before
        .bytes()
        .rev()
        .take_while(|&byte| byte == b'\\')
        .count()
        % 2
        == 1
}

/// The size, unless it is `-`, from the text after the request.
fn size(text: &str) -> Option<Option<u64>> {
    let mut words = text.strip_prefix([' ', '\t'])?.split_ascii_whitespace();
    let status = words.next()?;
    let is_status = status == "-" || (status.len() == 3 && status.parse::<u16>().is_ok());
    match words.next().filter(|_| is_status)? {
        "-" => Some(None),
        digits => digits.parse().ok().map(Some),
    }
}
