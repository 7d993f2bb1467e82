//! Which column of an access log holds the client, behind any prefix, virtual host or proxy.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use foldhash::HashSet;

use super::{Error, Flaw, session_named, shown};

/// Clients are counted no further than this, and no other column can then have more.
pub(super) const MOST_COUNTED: usize = 10_000;

/// On either side of the request.
const MOST_COLUMNS: usize = 64;

/// The columns of an RFC 5424 header, with its structured data.
const SYSLOG_HEADER: usize = 7;

/// No address is longer, with its brackets, zone and port.
const LONGEST_ADDRESS: usize = 80;

/// A column, counted so that spaces in a user's name don't move it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    BeforeTime(usize),
    AfterTime(usize),
}

/// The different clients that a column has named.
struct Seen {
    first: (Place, String),
    sessions: HashSet<u64>,
}

impl Seen {
    fn new(place: Place, text: &str) -> Self {
        Self {
            first: (place, shown(text)),
            sessions: HashSet::default(),
        }
    }

    fn add(&mut self, session: u64) {
        if self.sessions.len() < MOST_COUNTED {
            self.sessions.insert(session);
        }
    }
}

/// Finds each line's client, and gathers what shows whether that was the right column.
#[derive(Default)]
pub(super) struct Clients {
    /// The user's choice, from 1.
    column: Option<usize>,
    /// In the first line, which numbers the columns for the user.
    before_time: Option<usize>,
    taken: Option<Seen>,
    others: BTreeMap<Place, Seen>,
    lines: u64,
    /// Lines in which the client is a guess, or the user's column is empty.
    doubtful: u64,
}

impl Clients {
    pub(super) fn new(column: Option<usize>) -> Self {
        Self {
            column,
            ..Self::default()
        }
    }

    /// The session of a line that has this text before its time, and then on each side of its request.
    pub(super) fn read(&mut self, before: &str, after: [&str; 2]) -> Result<u64, Flaw> {
        let before: Vec<&str> = columns(before).collect();
        let found = locate(&before).ok_or("it has no client")?;
        let before_time = *self.before_time.get_or_insert(before.len());
        self.lines += 1;
        let Some(column) = self.column else {
            self.doubtful += u64::from(!found.is_sure);
            let session = session(before[found.place]);
            self.survey(&before, after, &found, session);
            return Ok(session);
        };
        let chosen = match column.saturating_sub(1) {
            place if place < before_time => before.get(place).copied(),
            place => (place.checked_sub(before_time + 1)).and_then(|n| later_columns(after).nth(n)),
        };
        // A request that came through no proxy has an empty X-Forwarded-For.
        let chosen = chosen.filter(|text| !matches!(value(text), "" | "-"));
        self.doubtful += u64::from(chosen.is_none());
        Ok(session(chosen.unwrap_or(before[found.place])))
    }

    fn survey(&mut self, before: &[&str], after: [&str; 2], found: &Found, found_session: u64) {
        let client = before[found.place];
        let taken =
            (self.taken).get_or_insert_with(|| Seen::new(Place::BeforeTime(found.place), client));
        taken.add(found_session);
        if taken.sessions.len() == MOST_COUNTED {
            return;
        }
        let earlier = (found.prefix.min(found.place)..before.len().min(MOST_COLUMNS))
            .filter(|&place| place != found.place)
            .filter(|&place| Some(place) == found.named || address(before[place]).is_some())
            .map(|place| (Place::BeforeTime(place), before[place]));
        let later = (later_columns(after).take(MOST_COLUMNS).enumerate())
            .filter(|(_, text)| {
                // An upstream server has a port, and no quotation marks.
                let is_client = |(_, has_port): (IpAddr, bool)| !has_port || text.ends_with('"');
                list(text).any(|item| bare_address(item).is_some_and(is_client))
            })
            .map(|(place, text)| (Place::AfterTime(place), text));
        for (place, text) in earlier.chain(later) {
            let other = self.others.entry(place);
            other
                .or_insert_with(|| Seen::new(place, text))
                .add(session(text));
        }
    }

    /// Stops where the lines so far leave the client's column in doubt.
    pub(super) fn check(&self) -> Result<(), Error> {
        let Some(taken) = &self.taken else {
            return match self.column {
                Some(column) if self.lines > 0 && self.doubtful == self.lines => {
                    Err(Error::Content(format!(
                        "no line has a client in column {column}; `--client-column` counts from 1, \
                         and text in quotation marks or brackets is one column"
                    )))
                }
                _ => Ok(()),
            };
        };
        let number = |seen: &Seen| match seen.first.0 {
            Place::BeforeTime(place) => place + 1,
            Place::AfterTime(place) => self.before_time.unwrap_or(0) + place + 2,
        };
        let describe = |seen: &Seen| {
            let (count, text) = (seen.sessions.len(), &seen.first.1);
            format!("column {} has {count} (`{text}`)", number(seen))
        };
        let other = (self.others.values())
            .max_by_key(|other| other.sessions.len())
            .filter(|other| other.sessions.len() > taken.sessions.len());
        match other {
            Some(other) => Err(Error::Content(format!(
                "two columns may hold the clients, as behind a proxy: {} and {}; pass \
                 `--client-column {}` or `--client-column {}`",
                describe(other),
                describe(taken),
                number(other),
                number(taken)
            ))),
            None if 2 * self.doubtful > self.lines => Err(Error::Content(format!(
                "its lines don't show which column holds the client (column {} has `{}`); pass \
                 `--client-column N`, counting from 1",
                number(taken),
                taken.first.1
            ))),
            None => Ok(()),
        }
    }
}

/// The client among the columns before the time.
struct Found {
    place: usize,
    is_sure: bool,
    /// The columns that a collector of logs put in front.
    prefix: usize,
    /// Where `client - user` puts it, if the client is a name.
    named: Option<usize>,
}

fn locate(columns: &[&str]) -> Option<Found> {
    let count = columns.len();
    let is_syslog = columns.first()?.starts_with('<') && columns[0].ends_with(">1");
    let header = if is_syslog { SYSLOG_HEADER } else { 0 };
    let prefix = (header..count)
        .rfind(|&place| ends_prefix(columns, place))
        .map_or(header, |place| place + 1);
    let is_dash = |place: usize| columns.get(place) == Some(&"-");
    let is_address = |place: &usize| address(columns[*place]).is_some();
    // A virtual host has a port.
    let has_no_port = |place: &usize| address(columns[*place]).is_some_and(|(_, port)| !port);
    let usual = count.checked_sub(3).filter(|&place| place >= header);
    let named = (prefix..count.saturating_sub(2)).rfind(|&n| !is_dash(n) && is_dash(n + 1));
    let place = (usual.filter(is_address))
        .or_else(|| (header..count).rfind(|n| is_dash(n + 1) && is_address(n)))
        .or_else(|| (prefix..count).rfind(has_no_port))
        .or(named)
        .or((prefix < count).then(|| prefix.max(count.saturating_sub(3))))?;
    let is_unnamed = is_dash(place) || (1..=3).all(|later| is_dash(place + later));
    let has_shape = is_dash(place + 1) || is_address(&place) || count - prefix.min(count) == 1;
    Some(Found {
        place,
        is_sure: (has_shape && !is_unnamed) || has_no_port(&place),
        prefix,
        named,
    })
}

/// Whether this is syslog's `tag:`, Compose's `|`, kubectl's `[pod]` or time, or CRI's `stdout F`.
fn ends_prefix(columns: &[&str], place: usize) -> bool {
    let text = columns[place];
    let is_time = text.starts_with(|c: char| c.is_ascii_digit())
        && !text.contains(|c: char| c.is_ascii_lowercase())
        && text.matches(':').count() >= 2;
    let is_bracketed = text.starts_with('[') && text.ends_with(']');
    let is_cri = matches!(columns[..=place], [.., "stdout" | "stderr", "F" | "P"]);
    (text.ends_with([':', '|']) || is_time || is_bracketed || is_cri) && address(text).is_none()
}

/// The columns after the time. The request holds no client, and may hold stray quotation marks.
fn later_columns([between, after]: [&str; 2]) -> impl Iterator<Item = &str> {
    columns(between).chain(["-"]).chain(columns(after))
}

/// The words of `text`. What is quoted or bracketed is one, and so is a list with commas.
fn columns(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let (bytes, mut end) = (text.as_bytes(), 0);
        let (mut closer, mut opened) = (None, 0);
        while let Some(&byte) = bytes.get(end) {
            match (closer, byte) {
                (Some(_), b'\\') => end += 1,
                (Some(wanted), _) if byte == wanted => closer = None,
                (None, b'"') => (closer, opened) = (Some(b'"'), end),
                (None, b'[') => (closer, opened) = (Some(b']'), end),
                (None, b' ' | b'\t') if bytes[end - 1] != b',' => break,
                _ => {}
            }
            end += 1;
        }
        if closer.is_some() {
            end = (text[opened..].find([' ', '\t'])).map_or(text.len(), |space| opened + space);
        }
        let column;
        (column, text) = text.split_at(end);
        (!column.is_empty()).then_some(column)
    })
    .take(4 * MOST_COLUMNS)
}

/// A column without its `name=`, quotation marks and parentheses.
fn value(column: &str) -> &str {
    let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let value = match column.split_once('=') {
        Some((key, value)) if is_key(key) && !matches!(value, "" | "=") => value,
        _ => column,
    };
    value.trim_matches(['"', '\'', '(', ')', '\u{feff}'])
}

/// A proxy lists the client before itself.
fn list(column: &str) -> impl Iterator<Item = &str> {
    value(column).split(',').map(str::trim)
}

/// The first address in a column, and whether it has a port. A prefix may touch it, as grep's does.
pub(super) fn address(column: &str) -> Option<(IpAddr, bool)> {
    if let Ok(address) = column.parse::<Ipv4Addr>() {
        return Some((address.into(), false));
    }
    list(column).find_map(|item| {
        let after_marks = (item.match_indices([':', '-', '>', '|', ']'])).map(|(at, _)| at + 1);
        (std::iter::once(0).chain(after_marks))
            .find_map(|start| after_line_number(&item[start..]).or(bare_address(&item[start..])))
    })
}

/// `12:2001:db8::1` is an address too, but none in use begins so.
fn after_line_number(text: &str) -> Option<(IpAddr, bool)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    bare_address(rest.strip_prefix(':')?)
        .filter(|(address, _)| matches!(address, IpAddr::V6(six) if six.segments()[0] >= 0x2000))
}

fn bare_address(text: &str) -> Option<(IpAddr, bool)> {
    if text.len() > LONGEST_ADDRESS || !text.contains(['.', ':']) {
        return None;
    }
    let with_port = || {
        let (address, port) = text.rsplit_once(':')?;
        let unbracketed = port.parse::<u16>().ok().and(address.parse().ok());
        unbracketed.or(text.parse().as_ref().map(SocketAddr::ip).ok())
    };
    let without_zone = text.split('%').next()?;
    match without_zone.trim_matches(['[', ']']).parse() {
        Ok(address) => Some((address, false)),
        Err(_) => with_port().map(|address| (address, true)),
    }
}

pub(super) fn session(column: &str) -> u64 {
    if let Some((address, _)) = address(column) {
        return session_named(address.to_canonical());
    }
    // A name loses grep's `file:line:`, but not a number at its end.
    let name = value(column);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let is_word = !name.contains(' ');
    let start = stem.rfind(':').filter(|_| is_word).map_or(0, |at| at + 1);
    session_named(&name[start..])
}
