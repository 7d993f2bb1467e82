//! Common and Combined Log Format: `client ident user [time] "request" status bytes ...`.

use std::net::{IpAddr, SocketAddr};

use super::stamp::Calendar;
use super::{Flaw, LineFormat, Record, session_named};
use crate::Traffic;

#[derive(Default)]
pub(super) struct AccessLog {
    calendar: Calendar,
}

impl LineFormat for AccessLog {
    fn name(&self) -> &'static str {
        "an access log"
    }

    fn traffic(&self) -> Traffic {
        Traffic::Web
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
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
        let ends = rest
            .match_indices('"')
            .filter(|&(end, _)| !is_escaped(&rest[..end]));
        let bytes = ends.into_iter().find_map(|(end, _)| size(&rest[end + 1..]));
        let bytes = bytes.ok_or("it has no status and size after the request")?;
        let session = session_named(client(who).ok_or("it has no client")?);
        Ok(Some(Record {
            stamp: self.calendar.read(time)?,
            session,
            bytes,
        }))
    }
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

/// The size, from the text after the request.
fn size(text: &str) -> Option<u64> {
    let mut words = text.strip_prefix([' ', '\t'])?.split_ascii_whitespace();
    let status = words.next()?;
    let is_status = status == "-" || (status.len() == 3 && status.parse::<u16>().is_ok());
    match words.next().filter(|_| is_status)? {
        "-" => Some(0),
        digits => digits.parse().ok(),
    }
}

/// The client among the words before the time, without any port.
fn client(who: &str) -> Option<&str> {
    let mut words = who.split_ascii_whitespace();
    let (first, second) = (words.next()?, words.next().unwrap_or("-"));
    // A virtual host may come first, and a proxy lists the client before itself.
    let has_host = second != "-"
        && !first.ends_with(',')
        && words.count() >= 2
        && (second.parse::<IpAddr>().is_ok() || has_port(first));
    let client = if has_host { second } else { first }.trim_end_matches(',');
    let client = match client.rsplit_once(':') {
        Some((address, _)) if client.parse::<SocketAddr>().is_ok() => address,
        _ => client,
    };
    Some(client.trim_matches(['[', ']']))
}

fn has_port(host: &str) -> bool {
    host.split_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
