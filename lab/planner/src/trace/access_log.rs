//! Common and Combined Log Format: `client ident user [time] "request" status bytes ...`, behind
//! any prefix, and with any columns between the time and the request.

use super::client::Clients;
use super::stamp::Calendar;
use super::{Error, Flag, Flaw, LineFormat, Options, Record, prefix};
use crate::Traffic;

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
    fn is_request(&mut self, line: &str) -> bool {
        let starts_date = |text: &[u8]| matches!(text, [b'[', _, _, b'/', _, _, _, b'/']);
        line.contains("] \"") || line.as_bytes().windows(8).any(starts_date)
    }

    fn check(&self) -> Result<(), Error> {
        self.clients.check()
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        let line = prefix::plain(line);
        let line = line.trim();
        if line.starts_with('#') {
            return Ok(None);
        }
        let split = |has_columns_between| {
            line.match_indices('"').find_map(|(quote, _)| {
                let (start, between) = line[..quote].rsplit_once(']')?;
                let (who, time) = start.rsplit_once('[')?;
                (has_columns_between || between.trim().is_empty()).then_some((
                    who,
                    time,
                    between,
                    &line[quote + 1..],
                ))
            })
        };
        let (who, time, between, rest) = (split(false).or_else(|| split(true)))
            .ok_or("it has no [time] before a quoted request")?;
        // Old servers don't escape a quotation mark in the request, so each is tried as its end.
        let (after, bytes) = (rest.match_indices('"'))
            .filter(|&(end, _)| !is_escaped(&rest[..end]))
            .find_map(|(end, _)| Some((&rest[end + 1..], size(&rest[end + 1..])?)))
            .ok_or("it has no status and size after the request")?;
        let stamp = self.calendar.read(time)?;
        let session = self.clients.read(who, [between, after])?;
        Ok(Some(Record {
            stamp,
            session,
            bytes,
        }))
    }
}

/// Whether a quotation mark after `before` is escaped.
pub(super) fn is_escaped(before: &str) -> bool {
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
