//! CSV with the columns `time`, `session` and `bytes`.

use super::cells::{SEPARATORS, Splitter};
use super::number::{Number, decimal_mark};
use super::stamp::{Calendar, DAY, SECOND, Stamp};
use super::units::{check_disk_bytes, check_seconds};
use super::{Error, Flag, Flaw, LineFormat, Options, Record, bare, session_named, shown};
use crate::Traffic;

/// Each column's names, the best first, in lower case and with no punctuation.
const COLUMNS: [&[&str]; 3] = [
    &["time", "timestamp", "datetime"],
    &["session", "sessionid", "client"],
    &["bytes", "sizebytes", "bytesb", "size"],
];

/// What may follow the time's name, and its nanoseconds.
const UNITS: [(&str, i64); 9] = [
    ("s", SECOND),
    ("sec", SECOND),
    ("seconds", SECOND),
    ("utc", SECOND),
    ("ms", SECOND / 1000),
    ("us", 1000),
    ("µs", 1000),
    ("ns", 1),
    ("days", DAY),
];

/// The header lies within this many lines.
const MOST_TITLES: usize = 100;

pub(super) struct Table {
    header_line: u64,
    splitter: Splitter,
    /// The places of the time, the session and the size.
    places: [usize; 3],
    reading: Reading,
    /// Whether the headings leave these units unsaid.
    bare_time: bool,
    bare_size: bool,
}

/// How the cells of a row become a record.
struct Reading {
    width: usize,
    times: Times,
    size_mark: char,
    size_unit: u64,
}

enum Times {
    Numbers { mark: char, unit: i64 },
    Stamps(Calendar),
}

/// The unit, if any, that follows `name` in a heading that is `name`.
fn unit_after(heading: &str, name: &str) -> Option<Option<i64>> {
    match heading.strip_prefix(name)? {
        "" => Some(None),
        rest if COLUMNS[0].contains(&name) => UNITS
            .iter()
            .find(|(unit, _)| *unit == rest)
            .map(|&(_, unit)| Some(unit)),
        _ => None,
    }
}

/// The places of the headings that have the best of `names`.
fn find(headings: &[String], names: &[&str]) -> Vec<usize> {
    let named = |name| {
        (0..headings.len())
            .filter(|&place| unit_after(&headings[place], name).is_some())
            .collect::<Vec<_>>()
    };
    names
        .iter()
        .map(|name| named(name))
        .find(|places| !places.is_empty())
        .unwrap_or_default()
}

impl Table {
    /// The error, if there is one, is of a file that was meant to be such a table.
    pub(super) fn recognise(
        sample: &[(u64, String)],
        options: &Options,
    ) -> Result<Self, Option<Error>> {
        let (mut near_miss, mut splitters) = (None, SEPARATORS.map(Splitter::new));
        for (index, (number, line)) in sample.iter().enumerate().take(MOST_TITLES) {
            for splitter in &mut splitters {
                let separator = splitter.separator();
                let headings: Vec<String> = splitter.split(line).cells().map(bare).collect();
                let found = COLUMNS.map(|names| find(&headings, names));
                let named = |count: fn(usize) -> bool| {
                    (0..3)
                        .filter(|&column| count(found[column].len()))
                        .map(|column| COLUMNS[column][0])
                        .collect::<Vec<_>>()
                };
                let refusal = |cause: String| {
                    Some(Error::Content(format!(
                        "line {number}: {cause}: {}",
                        shown(line)
                    )))
                };
                match (
                    &named(|count| count == 0)[..],
                    &named(|count| count > 1)[..],
                ) {
                    ([], []) => {
                        let (places, rows) = (found.map(|places| places[0]), &sample[index + 1..]);
                        return Self::new(*number, separator, &headings, places, rows, options)
                            .map_err(Some);
                    }
                    ([], [twice, ..]) => {
                        return Err(refusal(format!(
                            "two columns are called `{twice}`; rename one"
                        )));
                    }
                    ([missing], _) => {
                        near_miss = near_miss.or(refusal(format!(
                            "the header has no column called `{missing}`"
                        )))
                    }
                    _ => {}
                }
            }
        }
        Err(near_miss)
    }

    fn new(
        header_line: u64,
        separator: u8,
        headings: &[String],
        places: [usize; 3],
        rows: &[(u64, String)],
        options: &Options,
    ) -> Result<Self, Error> {
        let mut splitter = Splitter::new(separator);
        let columns = [places[0], places[2]].map(|place| {
            let cell = |(_, line): &(u64, String)| {
                splitter.split(line).cells().nth(place).map(String::from)
            };
            Vec::from_iter(rows.iter().filter_map(cell))
        });
        let [times, sizes] = columns
            .each_ref()
            .map(|cells| Vec::from_iter(cells.iter().map(String::as_str)));
        let unit = COLUMNS[0]
            .iter()
            .find_map(|name| unit_after(&headings[places[0]], name))
            .flatten();
        let size_mark = decimal_mark(&sizes, |size| size.count().is_some());
        let numbers: Vec<&str> = times
            .iter()
            .copied()
            .filter(|time| {
                ['.', ',']
                    .iter()
                    .any(|&mark| Number::parse(time, mark).is_some())
            })
            .collect();
        let stamps = times.iter().filter(|time| time.contains(':')).count();
        let bare_time = unit.is_none() && stamps <= numbers.len();
        let bare_size = headings[places[2]] == "size";
        let (times, time_mark) = if stamps > numbers.len() {
            (Times::Stamps(Calendar::for_sample(&times)), None)
        } else {
            let mark = time_mark(&numbers, separator)?;
            let unit = match unit.or(options.time_unit) {
                Some(unit) => unit,
                None => check_seconds(&numbers, mark).map(|()| SECOND)?,
            };
            let shown_mark = numbers
                .iter()
                .any(|time| time.contains(mark))
                .then_some(mark);
            (Times::Numbers { mark, unit }, shown_mark)
        };
        let size_mark =
            size_mark
                .or(time_mark)
                .unwrap_or(if separator == b';' { ',' } else { '.' });
        if bare_size && options.traffic == Some(Traffic::Disk) && options.size_unit.is_none() {
            check_disk_bytes(&sizes, size_mark)?;
        }
        Ok(Self {
            header_line,
            splitter,
            places,
            reading: Reading {
                width: headings.len(),
                times,
                size_mark,
                size_unit: options.size_unit.unwrap_or(1),
            },
            bare_time,
            bare_size,
        })
    }
}

fn time_mark(times: &[&str], separator: u8) -> Result<char, Error> {
    match (
        decimal_mark(times, |_| true),
        times.iter().find(|time| time.contains(',')),
    ) {
        (Some(mark), _) => Ok(mark),
        (None, None) => Ok('.'),
        (None, Some(_)) if separator == b';' => Ok(','),
        (None, Some(time)) => Err(Error::Content(format!(
            "the comma in the time `{time}` may be a decimal mark or stand between thousands; write times with a point and no groups"
        ))),
    }
}

impl LineFormat for Table {
    fn name(&self) -> &'static str {
        "CSV"
    }

    fn traffic(&self) -> Traffic {
        Traffic::Web
    }

    fn continues(&mut self, line: &str) -> bool {
        line.contains('"') && !line.starts_with('#') && self.splitter.split(line).is_open
    }

    fn takes(&self, flag: Flag) -> bool {
        match flag {
            Flag::TimeUnit => self.bare_time,
            Flag::SizeUnit => self.bare_size,
            _ => false,
        }
    }

    fn is_request(&mut self, line: &str) -> bool {
        line.as_bytes().contains(&self.splitter.separator())
    }

    fn parse(&mut self, line: &str, number: u64) -> Result<Option<Record>, Flaw> {
        let (mut cells, mut filled) = ([None; 3], 0);
        for (place, cell) in self.splitter.split(line).cells().enumerate() {
            if let Some(column) = self.places.iter().position(|&wanted| wanted == place) {
                cells[column] = Some(cell);
            }
            if !cell.is_empty() {
                filled = place + 1;
            }
        }
        if number <= self.header_line || (filled == 0 && cells[0].is_some()) {
            return Ok(None);
        }
        match self.reading.record(cells, filled) {
            // Files that were joined repeat their header.
            Err(_)
                if line.starts_with('#')
                    || cells[2].is_some_and(|size| COLUMNS[2].contains(&&*bare(size))) =>
            {
                Ok(None)
            }
            record => record.map(Some),
        }
    }
}

impl Reading {
    fn record(&mut self, cells: [Option<&str>; 3], filled: usize) -> Result<Record, Flaw> {
        let [Some(time), Some(session), Some(size)] = cells else {
            return Err("it has too few cells".into());
        };
        // An unquoted `1,500` would otherwise be read as 1.
        if filled > self.width {
            return Err("it has more cells than the header".into());
        }
        let bytes = match size {
            "" | "-" => Some(None),
            _ => Number::parse(size, self.size_mark)
                .and_then(Number::count)
                .map(Some),
        };
        let bytes = bytes.ok_or_else(|| {
            Flaw::Unreadable(format!("`{}` is not a count of bytes", shown(size)))
        })?;
        let stamp = match &mut self.times {
            Times::Stamps(calendar) => calendar.read(time)?,
            Times::Numbers { mark, unit } => {
                let stamp = Number::parse(time, *mark).and_then(|number| {
                    let whole = *unit == SECOND && number.has_no_places();
                    Some(Stamp::new(number.times(*unit)?, whole))
                });
                stamp.ok_or_else(|| Flaw::Unreadable(format!("`{}` is not a time", shown(time))))?
            }
        };
        if session.is_empty() {
            return Err("it has no session".into());
        }
        Ok(Record {
            stamp,
            session: session_named(session),
            bytes: bytes.map(|count| count.saturating_mul(self.size_unit)),
        })
    }
}
