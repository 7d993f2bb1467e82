//! Trace files of every format, read as a stream of requests in order of time.

mod access_log;
mod bytes;
mod disk;
mod fields;
mod lines;
mod number;
mod order;
mod stamp;
mod table;
mod world_cup;

use std::hash::BuildHasher;
use std::io::{self, Read};

use self::lines::Lines;
use self::order::Order;
pub use self::order::Spread;
use self::stamp::Stamp;
use self::world_cup::WorldCup;
use crate::{MAX_REQUEST, Request, Traffic};

/// Why a file can't be used. It reads well after the file's name and a colon.
#[derive(Debug)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

/// A request as its file has it.
#[derive(Clone, Copy)]
struct Record {
    stamp: Stamp,
    session: u64,
    bytes: u64,
}

/// What is wrong with a line.
enum Flaw {
    /// It is counted and left out.
    Unreadable(String),
    /// It could be read in two ways, so nothing is guessed.
    Ambiguous(String),
}

impl From<&str> for Flaw {
    fn from(cause: &str) -> Self {
        Self::Unreadable(cause.into())
    }
}

/// A format with a request on each line.
trait LineFormat {
    fn name(&self) -> &'static str;

    fn traffic(&self) -> Traffic;

    /// A heading is no request, and no flaw either.
    fn parse(&mut self, line: &str, number: u64) -> Result<Option<Record>, Flaw>;

    /// Whether `line` goes on in the next.
    fn continues(&self, _line: &str) -> bool {
        false
    }

    /// A doubt about the whole file.
    fn warning(&self) -> Option<String> {
        None
    }
}

enum Source<'a> {
    Text(Lines<'a>, Box<dyn LineFormat>),
    WorldCup(WorldCup<'a>),
}

/// What has been read so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub unreadable: u64,
    /// The first that couldn't be read: its place, the cause and its text.
    pub first_unreadable: Option<String>,
    /// Requests that shared a whole-second stamp, and were spread across that second.
    pub spread: u64,
    /// Requests too far out of order to be put back, which arrive where they stand.
    pub late: u64,
    pub warning: Option<String>,
}

/// After an error, it yields nothing more.
pub struct Trace<'a> {
    source: Source<'a>,
    order: Order,
    summary: Summary,
    records: u64,
    failed: bool,
}

impl<'a> Trace<'a> {
    /// Recognises the format by content.
    pub fn open(input: impl Read + 'a, spread: Spread) -> Result<Self, Error> {
        let input = bytes::unpacked(Box::new(input))?;
        let source = if world_cup::recognise(&input.head) {
            Source::WorldCup(WorldCup::new(input.whole()))
        } else {
            let input = bytes::decoded(input)?;
            let format = recognise(&lines::sample(&input)?)?;
            Source::Text(Lines::new(input.whole()), format)
        };
        Ok(Self {
            source,
            order: Order::new(spread),
            summary: Summary::default(),
            records: 0,
            failed: false,
        })
    }

    pub fn format(&self) -> &'static str {
        match &self.source {
            Source::Text(_, format) => format.name(),
            Source::WorldCup(_) => "WorldCup98",
        }
    }

    pub fn traffic(&self) -> Traffic {
        match &self.source {
            Source::Text(_, format) => format.traffic(),
            Source::WorldCup(_) => Traffic::Web,
        }
    }

    pub fn summary(&self) -> Summary {
        let warning = match &self.source {
            Source::Text(_, format) => format.warning(),
            Source::WorldCup(_) => None,
        };
        Summary {
            spread: self.order.spread,
            late: self.order.late,
            warning,
            ..self.summary.clone()
        }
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
                Ok(Some(record)) if record.bytes <= MAX_REQUEST => return Ok(Some(record)),
                Ok(Some(_)) => format!("its size is over {} GiB", MAX_REQUEST >> 30),
                Ok(None) => continue,
                Err(Flaw::Unreadable(cause)) => cause,
                Err(Flaw::Ambiguous(cause)) => {
                    return Err(Error(format!("{unit} {number}: {cause}")));
                }
            };
            self.summary.unreadable += 1;
            self.summary
                .first_unreadable
                .get_or_insert_with(|| match &self.source {
                    Source::Text(lines, _) => {
                        format!("{unit} {number}, as {cause}: {}", shown(lines.current()))
                    }
                    Source::WorldCup(_) => format!("{unit} {number}, as {cause}"),
                });
        }
    }

    fn request(&mut self) -> Result<Option<Request>, Error> {
        while self.order.is_hungry() {
            match self.record()? {
                Some(record) => {
                    self.records += 1;
                    self.order.push(record);
                }
                None => {
                    self.order.close();
                    self.check()?;
                }
            }
        }
        Ok(self.order.pop())
    }

    /// Refuses a file so damaged that its result would mislead.
    fn check(&self) -> Result<(), Error> {
        let (records, unreadable, late) = (self.records, self.summary.unreadable, self.order.late);
        match &self.summary.first_unreadable {
            Some(first) if records == 0 || unreadable > records.max(10) => Err(Error(format!(
                "read as {}, {unreadable} of its {} lines can't be used; the first is {first}",
                self.format(),
                records + unreadable
            ))),
            _ if records == 0 => Err(Error("it holds no requests".into())),
            _ if late > records / 100 => Err(Error(format!(
                "{late} of its {records} requests are over {} lines out of order; sort it by time",
                order::WINDOW
            ))),
            _ => Ok(()),
        }
    }
}

impl Iterator for Trace<'_> {
    type Item = Result<Request, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let request = self.request();
        self.failed = request.is_err();
        request.transpose()
    }
}

/// The format of a file that begins with these numbered lines.
fn recognise(sample: &[(u64, String)]) -> Result<Box<dyn LineFormat>, Error> {
    let no_table = match table::Table::recognise(sample) {
        Ok(table) => return Ok(Box::new(table)),
        Err(cause) => cause,
    };
    let mut formats: Vec<Box<dyn LineFormat>> = vec![Box::new(access_log::AccessLog::default())];
    formats.extend(disk::formats());
    let scores: Vec<usize> = (formats.iter_mut())
        .map(|format| {
            sample
                .iter()
                .take(1000)
                .filter(|(number, line)| {
                    matches!(
                        format.parse(line, *number),
                        Ok(Some(_)) | Err(Flaw::Ambiguous(_))
                    )
                })
                .count()
        })
        .collect();
    let best = (0..scores.len())
        .max_by_key(|&place| scores[place])
        .filter(|&place| scores[place] > 0);
    match (best, no_table, sample.first()) {
        (Some(best), ..) => Ok(formats.swap_remove(best)),
        (None, Some(cause), _) => Err(cause),
        (None, None, None) => Err(Error("it holds no requests".into())),
        (None, None, Some((number, line))) => Err(Error(format!(
            "it is not an access log (Common or Combined), a WorldCup98, DiskSim or MSR-Cambridge \
             trace, or CSV with a header that names `time`, `session` and `bytes`; line {number} is: {}",
            shown(line)
        ))),
    }
}

/// A name's number. Among a million live sessions, two share one with odds of 1 in 30 million.
fn session_named(name: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

/// Text from a file, made short and safe for a terminal.
fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(120).collect();
    start + characters.next().map_or("", |_| "...")
}
