//! Trace files of every format, read as a stream of requests in order of time.

mod access_log;
mod bytes;
mod cells;
mod client;
mod disk;
mod lines;
mod number;
mod options;
mod order;
mod stamp;
mod table;
mod units;
mod world_cup;

use std::hash::{BuildHasher, Hash};
use std::io::{self, Read};

use self::lines::Lines;
use self::options::Flag;
pub use self::options::Options;
use self::order::Order;
pub use self::order::Spread;
use self::stamp::Stamp;
use self::world_cup::WorldCup;
use crate::{MAX_REQUEST, Request, Traffic};

/// So few lines may be amiss in a sound file.
const FEW_LINES: u64 = 10;

/// Why a file can't be used.
#[derive(Debug)]
pub enum Error {
    /// The input's own error.
    Read(io::Error),
    /// What is wrong with its content. It reads well after the file's name and a colon.
    Content(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::Content(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    /// A reader that unpacks the input reports damage inside an `io::Error`.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Read)
    }
}

/// A request as its file has it.
#[derive(Clone, Copy)]
struct Record {
    stamp: Stamp,
    session: u64,
    /// None is written as `-` or left empty, and counts as 0.
    bytes: Option<u64>,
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
    fn continues(&mut self, _line: &str) -> bool {
        false
    }

    /// Whether `flag` has anything to settle in this file.
    fn takes(&self, flag: Flag) -> bool;

    /// Whether a line that can't be read was a request, so that the load is less without it.
    fn is_request(&self, line: &str) -> bool {
        line.contains(|c: char| c.is_ascii_digit())
    }

    /// The requests that `line` stands for.
    fn repeats(&self, _line: &str) -> u32 {
        1
    }

    /// Stops at a doubt that no one line shows.
    fn check(&self) -> Result<(), Error> {
        Ok(())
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
}

/// After an error, it yields nothing more.
pub struct Trace<'a> {
    source: Source<'a>,
    order: Order,
    summary: Summary,
    traffic: Option<Traffic>,
    records: u64,
    has_sizes: bool,
    /// The unreadable lines that were requests, and the first of them.
    lost: u64,
    first_lost: Option<String>,
    failed: bool,
}

impl<'a> Trace<'a> {
    /// Recognises the format by content.
    pub fn open(input: impl Read + 'a, options: Options) -> Result<Self, Error> {
        Self::open_boxed(Box::new(input), options)
    }

    fn open_boxed(input: Box<dyn Read + 'a>, options: Options) -> Result<Self, Error> {
        let input = bytes::unpacked(input)?;
        let source = if world_cup::recognise(&input.head) {
            Source::WorldCup(WorldCup::new(input.whole()))
        } else {
            let input = bytes::decoded(input)?;
            let format = recognise(&lines::sample(&input)?, &options)?;
            Source::Text(Lines::new(input.whole()), format)
        };
        let trace = Self {
            source,
            order: Order::new(options.spread),
            summary: Summary::default(),
            traffic: options.traffic,
            records: 0,
            has_sizes: false,
            lost: 0,
            first_lost: None,
            failed: false,
        };
        let is_taken = |flag| matches!(&trace.source, Source::Text(_, text) if text.takes(flag));
        let idle_flag = options.flags().find(|&flag| !is_taken(flag));
        match idle_flag {
            Some(flag) => Err(Error::Content(format!(
                "read as {}, it has no use for `{flag}`; leave that out",
                trace.format()
            ))),
            None => Ok(trace),
        }
    }

    pub fn format(&self) -> &'static str {
        match &self.source {
            Source::Text(_, format) => format.name(),
            Source::WorldCup(_) => "WorldCup98",
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic.unwrap_or(match &self.source {
            Source::Text(_, format) => format.traffic(),
            Source::WorldCup(_) => Traffic::Web,
        })
    }

    pub fn summary(&self) -> Summary {
        Summary {
            spread: self.order.spread,
            late: self.order.late,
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
            let describe = || match &self.source {
                Source::Text(lines, _) => {
                    format!("{unit} {number}, as {cause}: {}", shown(lines.current()))
                }
                Source::WorldCup(_) => format!("{unit} {number}, as {cause}"),
            };
            self.summary.unreadable += 1;
            self.summary.first_unreadable.get_or_insert_with(describe);
            if !matches!(&self.source, Source::Text(lines, text) if !text.is_request(lines.current()))
            {
                self.lost += 1;
                self.first_lost.get_or_insert_with(describe);
            }
        }
    }

    fn request(&mut self) -> Result<Option<Request>, Error> {
        while self.order.is_hungry() {
            match self.record()? {
                Some(record) => {
                    let repeats = match &self.source {
                        Source::Text(lines, format) => format.repeats(lines.current()),
                        Source::WorldCup(_) => 1,
                    };
                    self.has_sizes |= record.bytes.is_some();
                    self.records += u64::from(repeats);
                    (0..repeats).for_each(|_| self.order.push(record));
                }
                None => {
                    self.order.close();
                    self.check()?;
                }
            }
        }
        Ok(self.order.pop())
    }

    /// Refuses a file so damaged that its result would mislead. The end of the file calls it, and
    /// so must a reader that stops before then.
    pub fn check(&self) -> Result<(), Error> {
        let (records, unreadable, late) = (self.records, self.summary.unreadable, self.order.late);
        match (&self.summary.first_unreadable, &self.first_lost) {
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
            _ if records == 0 => Err(Error::Content("it holds no requests".into())),
            _ if !self.has_sizes && records > FEW_LINES => Err(Error::Content(format!(
                "read as {}, none of its {records} requests has a size; record the bytes of each \
                 response, with 0 for an empty one",
                self.format()
            ))),
            _ if late > records / 100 => Err(Error::Content(format!(
                "{late} of its {records} requests are over {} lines out of order; sort it by time",
                order::WINDOW
            ))),
            _ => match &self.source {
                Source::Text(_, format) => format.check(),
                Source::WorldCup(_) => Ok(()),
            },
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
fn recognise(sample: &[(u64, String)], options: &Options) -> Result<Box<dyn LineFormat>, Error> {
    let no_table = match table::Table::recognise(sample, options) {
        Ok(table) => return Ok(Box::new(table)),
        Err(cause) => cause,
    };
    // Reading changes a format's state, so the file gets a fresh one.
    let formats = || {
        let mut all: Vec<Box<dyn LineFormat>> = vec![Box::new(access_log::AccessLog::new(options))];
        all.extend(disk::formats(sample, options));
        all
    };
    let scores: Vec<usize> = (formats().iter_mut())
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
        (Some(best), ..) => Ok(formats().swap_remove(best)),
        (None, Some(cause), _) => Err(cause),
        (None, None, None) => Err(Error::Content("it holds no requests".into())),
        (None, None, Some((number, line))) => Err(Error::Content(format!(
            "it is not an access log (Common or Combined), a WorldCup98, DiskSim or MSR-Cambridge \
             trace, or CSV with a header that names `time`, `session` and `bytes`; line {number} is: {}",
            shown(line)
        ))),
    }
}

/// A name's number. Among a million live sessions, two share one with odds of 1 in 30 million.
fn session_named(name: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

/// Text from a file, made short and safe for a terminal.
fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(120).collect();
    start + characters.next().map_or("", |_| "...")
}
