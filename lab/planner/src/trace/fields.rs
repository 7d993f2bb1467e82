//! Logs whose fields have names: which fields matter, and how they become a request.

use std::str::FromStr;

use foldhash::HashSet;

use super::client::{self, MOST_COUNTED};
use super::number::Number;
use super::stamp::{Calendar, Stamp};
use super::{Error, Flaw, Options, Record, bare, session_named, shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Time,
    Client,
    Bytes,
    /// The client that a proxy names.
    Forwarded,
    /// The client's port, or the server's number for the connection.
    Connection,
}

/// A value for each role, in their order.
pub(super) type ByRole<T> = [Option<T>; ROLES.len()];

/// Each role, with the names that servers give it, the best first, in lower case and with no punctuation.
const ROLES: [(Role, &str, &str); 5] = [
    (
        Role::Time,
        "time",
        "msec ts starttime startutc timestamp time timeiso8601 timelocal datetime date",
    ),
    (
        Role::Client,
        "client",
        "clientip remoteaddr remoteip downstreamremoteaddress downstreamremoteaddresswithoutport clientaddr \
         clientaddress remoteaddress clienthost remotehost client session ip realipremoteaddr",
    ),
    (
        Role::Bytes,
        "bytes",
        "bodybytessent bytessent sentbytes downstreamcontentsize responsesize responsebytes responselength bytesout bytes size",
    ),
    (
        Role::Forwarded,
        "",
        "httpxforwardedfor xforwardedfor forwardedfor xff proxyaddxforwardedfor httpxrealip xrealip httpcfconnectingip proxyprotocoladdr",
    ),
    (
        Role::Connection,
        "",
        "connection connectionid remoteport clientport",
    ),
];

/// The user's choice of a field, as in `client=http_x_real_ip`.
#[derive(Clone, Debug)]
pub struct Field(Role, String);

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, name) = text.split_once('=').unwrap_or_default();
        let role = ROLES[..3]
            .iter()
            .find(|(_, known, _)| *known == word.trim());
        let role = role.ok_or("give time=NAME, client=NAME or bytes=NAME")?.0;
        Ok(Self(role, name.trim().into()))
    }
}

/// How well `name`, or the end of its path, suits a role with these names. The least is the best.
fn rank(name: &str, role: Role, known: &str) -> Option<(usize, usize)> {
    let forms = [bare(name), bare(name.rsplit('.').next()?)];
    let place = known
        .split(' ')
        .position(|known| forms.iter().any(|form| form == known))?;
    let has = |words: &[&str]| words.iter().any(|word| forms[0].contains(word));
    // Any visitor can send a header of any name.
    let is_anothers = has(&["upstream"])
        || (role != Role::Forwarded && has(&["header"]))
        || (role == Role::Bytes
            && has(&["request", "client", "source"])
            && !has(&["response", "sent"]));
    (!is_anothers).then_some((place, name.len()))
}

/// Reads the chosen fields of each line.
pub(super) struct Reading {
    /// Of the chosen names.
    pub(super) places: ByRole<usize>,
    names: ByRole<String>,
    calendar: Calendar,
    /// The different values of the client's field and of the forwarded one.
    seen: [HashSet<u64>; 2],
    by_connection: bool,
    lines: u64,
    without_client: u64,
    with_connection: bool,
    /// The chosen fields, with their first values.
    pub(super) chosen: Option<String>,
}

impl Reading {
    /// Chooses among `names`, where only those that `is_time` may be the time. The error reads well after "it".
    pub(super) fn new(
        names: &[&str],
        is_time: impl Fn(usize) -> bool,
        options: &Options,
    ) -> Result<Self, String> {
        let listed = || {
            shown(&Vec::from_iter(names.iter().copied().filter(|name| !name.is_empty())).join(", "))
        };
        let mut places = ROLES.map(|(role, _, known)| {
            let fitting = (0..names.len()).filter(|&place| role != Role::Time || is_time(place));
            let ranked =
                fitting.filter_map(|place| Some((rank(names[place], role, known)?, place)));
            ranked.min().map(|(_, place)| place)
        });
        if places[Role::Client as usize].is_none() {
            places.swap(Role::Client as usize, Role::Forwarded as usize);
        }
        for Field(role, name) in &options.fields {
            let place = (names.iter().position(|known| known == name))
                .or_else(|| names.iter().position(|known| bare(known) == bare(name)))
                .ok_or_else(|| {
                    format!(
                        "has no field `{}`; its fields are {}",
                        shown(name),
                        listed()
                    )
                })?;
            if *role == Role::Client {
                // The port is that of the usual client, who may be a proxy.
                if places[Role::Client as usize] != Some(place) {
                    places[Role::Connection as usize] = None;
                }
                places[Role::Forwarded as usize] = None;
            }
            places[*role as usize] = Some(place);
        }
        if let Some((_, word, _)) = ROLES[..3]
            .iter()
            .find(|(role, ..)| places[*role as usize].is_none())
        {
            return Err(format!(
                "has no field that is known to hold the {word}; pass `--field {word}=NAME` with one of {}",
                listed()
            ));
        }
        Ok(Self {
            places,
            names: places.map(|place| Some(shown(names[place?]))),
            calendar: Calendar::default(),
            seen: Default::default(),
            by_connection: options.connections,
            lines: 0,
            without_client: 0,
            with_connection: false,
            chosen: None,
        })
    }

    pub(super) fn has_connections(&self) -> bool {
        self.with_connection
    }

    pub(super) fn stamp(&mut self, text: &str) -> Result<Stamp, Flaw> {
        self.calendar.read_date_or_unix(text)
    }

    pub(super) fn record(&mut self, stamp: Stamp, values: ByRole<&str>) -> Result<Record, Flaw> {
        let [_, client, size, forwarded, connection] = values.map(|value| {
            value
                .map(str::trim)
                .filter(|text| !matches!(*text, "" | "-"))
        });
        let count = |size| {
            let count = Number::parse(size, '.').and_then(Number::count);
            count.ok_or_else(|| {
                Flaw::Unreadable(format!("`{}` is not a count of bytes", shown(size)))
            })
        };
        let bytes = size.map(count).transpose()?;
        self.lines += 1;
        self.chosen.get_or_insert_with(|| {
            let describe = |place: usize| {
                let (name, value) = (self.names[place].as_deref(), values[place]);
                format!(
                    "{}={} (`{}`)",
                    ROLES[place].1,
                    name.unwrap_or(""),
                    shown(value.unwrap_or(""))
                )
            };
            [0, 1, 2].map(describe).join(", ")
        });
        let session = match client.or(forwarded) {
            Some(client) => self.session(client, forwarded, connection),
            None => {
                self.without_client += 1;
                session_named((self.lines, stamp.nanoseconds))
            }
        };
        Ok(Record {
            stamp,
            session,
            bytes,
        })
    }

    fn session(&mut self, client: &str, forwarded: Option<&str>, connection: Option<&str>) -> u64 {
        let session = client::session(client);
        if self.by_connection {
            let has_port = client::address(client).is_some_and(|(_, has_port)| has_port);
            let port = has_port
                .then(|| client.split(',').next()?.rsplit(':').next())
                .flatten();
            if let Some(connection) = connection.or(port) {
                self.with_connection = true;
                return session_named((session, connection));
            }
        }
        if self.seen[0].len() < MOST_COUNTED {
            self.seen[0].insert(session);
            if let Some(forwarded) = forwarded.filter(|_| self.seen[1].len() < MOST_COUNTED) {
                self.seen[1].insert(client::session(forwarded));
            }
        }
        session
    }

    /// Stops where the lines so far leave the client's field in doubt.
    pub(super) fn check(&self) -> Result<(), Error> {
        let [_, client, _, forwarded, _] = self
            .names
            .each_ref()
            .map(|name| name.as_deref().unwrap_or(""));
        let [direct, proxied] = self.seen.each_ref().map(HashSet::len);
        let cause = if proxied > direct {
            format!(
                "two fields may hold the clients, as behind a proxy: `{forwarded}` has {proxied} and `{client}` \
                 has {direct}; pass `--field client={forwarded}` or `--field client={client}`"
            )
        } else if 2 * self.without_client > self.lines {
            format!(
                "`{client}` is empty in {} of its {} requests, so its sessions are unknown; log the client's \
                 address, or name another field with `--field client=NAME`",
                self.without_client, self.lines
            )
        } else {
            return Ok(());
        };
        Err(Error::Content(cause))
    }
}
