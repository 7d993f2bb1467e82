//! One file's requests, in order of time, and whether enough of it could be read.

use std::io::Read;

use super::lines::{self, Lines};
use super::order::{self, Order};
use super::recognise::recognise;
use super::world_cup::{self, WorldCup};
use super::{Error, Flag, Flaw, LineFormat, Options, Record, bytes, prefix, shown};
use crate::{MAX_REQUEST, Traffic};

/// So few lines may be amiss in a sound file.
const FEW_LINES: u64 = 10;

enum Source<'a> {
    Text(Lines<'a>, Box<dyn LineFormat>),
    WorldCup(WorldCup<'a>),
}

pub(super) struct File<'a> {
    source: Source<'a>,
    order: Order,
    time_zone: Option<i64>,
    has_local_times: bool,
    records: u64,
    has_sizes: bool,
    pub(super) unreadable: u64,
    /// Its place, the cause and its text.
    pub(super) first_unreadable: Option<String>,
    /// The unreadable lines that were requests, and the first of them.
    lost: u64,
    first_lost: Option<String>,
}

impl<'a> File<'a> {
    /// Recognises the format by content. A file with no lines has none.
    pub(super) fn open(
        input: Box<dyn Read + 'a>,
        options: &Options,
    ) -> Result<Option<Self>, Error> {
        let input = bytes::unpacked(input)?;
        let source = if options.log_format.is_none() && world_cup::recognise(&input.head) {
            Source::WorldCup(WorldCup::new(input.whole()))
        } else {
            let input = bytes::decoded(input)?;
            let sample = lines::sample(&input)?;
            if sample.is_empty() && !input.may_have_more() {
                return Ok(None);
            }
            let format = recognise(&sample, options)?;
            Source::Text(Lines::new(input.whole()), format)
        };
        Ok(Some(Self {
            source,
            order: Order::default(),
            time_zone: options.time_zone,
            has_local_times: false,
            records: 0,
            has_sizes: false,
            unreadable: 0,
            first_unreadable: None,
            lost: 0,
            first_lost: None,
        }))
    }

    fn text(&self) -> Option<&dyn LineFormat> {
        match &self.source {
            Source::Text(_, format) => Some(&**format),
            Source::WorldCup(_) => None,
        }
    }

    pub(super) fn format(&self) -> &'static str {
        self.text().map_or("WorldCup98", LineFormat::name)
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.text().map_or(Traffic::Web, LineFormat::traffic)
    }

    pub(super) fn chosen_fields(&self) -> Option<String> {
        self.text()?.chosen_fields()
    }

    pub(super) fn has_connections(&self) -> bool {
        self.text().is_some_and(LineFormat::has_connections)
    }

    /// Whether `flag` has anything to settle in what has been read.
    pub(super) fn takes(&self, flag: Flag) -> bool {
        match flag {
            Flag::TimeZone => self.has_local_times,
            _ => self.text().is_some_and(|text| text.takes(flag)),
        }
    }

    /// Requests too far out of order to be put back, which arrive where they stand.
    pub(super) fn late(&self) -> u64 {
        self.order.late
    }

    pub(super) fn next(&mut self) -> Result<Option<Record>, Error> {
        while self.order.is_hungry() {
            let Some(mut record) = self.record()? else {
                self.order.close();
                self.check()?;
                break;
            };
            let stamp = &mut record.stamp;
            self.has_local_times |= stamp.local;
            if let Some(zone) = self.time_zone.filter(|_| stamp.local) {
                (stamp.nanoseconds, stamp.local) = (stamp.nanoseconds.saturating_sub(zone), false);
            }
            let repeats = match &self.source {
                Source::Text(lines, _) => prefix::repeats(lines.current()),
                Source::WorldCup(_) => 1,
            };
            self.has_sizes |= record.bytes.is_some();
            self.records += u64::from(repeats);
            (0..repeats).for_each(|_| self.order.push(record));
        }
        Ok(self.order.pop())
    }

    fn record(&mut self) -> Result<Option<Record>, Error> {
        loop {
            let (unit, number, parsed) = match &mut self.source {
                Source::WorldCup(records) => match records.next()? {
                    Some(parsed) => ("record", records.number, parsed.map(Some)),
                    None => return Ok(None),
                },
                Source::Text(lines, format) => match lines.next(|line| format.continues(line))? {
                    Some((number, line)) => ("line", number, format.parse(line, number)),
                    None => return Ok(None),
                },
            };
            let cause = match parsed {
                Ok(Some(record)) if record.bytes.unwrap_or(0) <= MAX_REQUEST => {
                    return Ok(Some(record));
                }
                Ok(Some(_)) => format!("its size is over {} GiB", MAX_REQUEST >> 30),
                Ok(None) => continue,
                Err(Flaw::Unreadable(cause)) => cause,
                Err(Flaw::Ambiguous(cause)) => {
                    return Err(Error::Content(format!("{unit} {number}: {cause}")));
                }
            };
            let (text, is_request) = match &mut self.source {
                Source::Text(lines, format) => {
                    (Some(lines.current()), format.is_request(lines.current()))
                }
                Source::WorldCup(_) => (None, true),
            };
            let describe = || match text {
                Some(text) => format!("{unit} {number}, as {cause}: {}", shown(text)),
                None => format!("{unit} {number}, as {cause}"),
            };
            self.unreadable += 1;
            self.first_unreadable.get_or_insert_with(describe);
            if is_request {
                self.lost += 1;
                self.first_lost.get_or_insert_with(describe);
            }
        }
    }

    /// Refuses a file so damaged that its result would mislead. The end of the file calls it, and
    /// so must a reader that stops before then.
    pub(super) fn check(&self) -> Result<(), Error> {
        let (records, unreadable, late) = (self.records, self.unreadable, self.order.late);
        match (&self.first_unreadable, &self.first_lost) {
            (Some(first), _) if records == 0 || unreadable > records.max(FEW_LINES) => {
                Err(Error::Content(format!(
                    "read as {}, {unreadable} of its {} lines can't be used; the first is {first}",
                    self.format(),
                    records + unreadable
                )))
            }
            (_, Some(first)) if self.lost > (records / 100).max(FEW_LINES) => {
                Err(Error::Content(format!(
                    "read as {}, {} of its {} requests can't be used, which would understate the load; \
                 correct or remove them. The first is {first}",
                    self.format(),
                    self.lost,
                    records + self.lost
                )))
            }
            _ if !self.has_sizes && records > FEW_LINES => Err(Error::Content(format!(
                "read as {}, none of its {records} requests has a size; record the bytes of each \
                 response, with 0 for an empty one",
                self.format()
            ))),
            _ if late > records / 100 => Err(Error::Content(format!(
                "{late} of its {records} requests are over {} lines out of order; sort it by time",
                order::WINDOW
            ))),
            _ => self.text().map_or(Ok(()), LineFormat::check),
        }
    }
}
