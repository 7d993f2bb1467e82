//! Timestamps, as servers and spreadsheets write them.

use std::ops::Range;

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDate};

use super::number::Number;
use super::{Flaw, shown};

pub(super) const SECOND: i64 = 1_000_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;

/// 1 January 1970, counted from the start of the era.
const EPOCH_DAY: i32 = 719_163;

/// From about 1980 to 2100.
const DATES: Range<i64> = 315_000_000 * SECOND..4_100_000_000 * SECOND;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// From any origin, the same for a whole file.
    pub(super) nanoseconds: i64,
    /// It was written with no fraction of a second.
    pub(super) whole: bool,
    /// It was written as a time of day with no zone.
    pub(super) local: bool,
}

impl Stamp {
    pub(super) fn new(nanoseconds: i64, whole: bool) -> Self {
        Self {
            nanoseconds,
            whole,
            local: false,
        }
    }

    /// A Unix time, whose size shows whether it counts seconds, milliseconds, microseconds or nanoseconds.
    pub(super) fn unix(text: &str) -> Option<Self> {
        let number = Number::parse(text, '.')?;
        [SECOND, 1_000_000, 1000, 1].into_iter().find_map(|unit| {
            let nanoseconds = number.times(unit).filter(|time| DATES.contains(time))?;
            Some(Self::new(
                nanoseconds,
                unit == SECOND && number.has_no_places(),
            ))
        })
    }

    /// By a format of `strftime`.
    pub(super) fn formatted(text: &str, format: &str) -> Option<Self> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
        let zone = parsed.offset();
        let time = parsed
            .to_naive_datetime_with_offset(zone.unwrap_or(0))
            .ok()?;
        Some(Self {
            nanoseconds: (time.and_utc().timestamp_nanos_opt()?)
                .checked_sub(i64::from(zone.unwrap_or(0)) * SECOND)?,
            whole: parsed.nanosecond().is_none(),
            local: zone.is_none() && parsed.timestamp().is_none(),
        })
    }

    /// Whether it counts from 1970, and not from the start of its own file.
    pub(super) fn is_dated(self) -> bool {
        DATES.contains(&self.nanoseconds)
    }
}

/// Reads one file's timestamps.
#[derive(Default)]
pub(super) struct Calendar {
    /// How to read `01/02/2024`, if the file shows it.
    day_first: Option<bool>,
    /// While it doesn't, the one such date that was met.
    open_date: Option<[u32; 3]>,
    zoned: Option<bool>,
    latest: Option<Stamp>,
    latest_text: String,
}

impl Calendar {
    pub(super) fn for_sample(cells: &[&str]) -> Self {
        let day_first =
            cells
                .iter()
                .find_map(|cell| match date_parts(Written::split(cell)?.date)? {
                    (None, numbers)
                        if numbers.len() == 3
                            && numbers[0] <= 31
                            && numbers[0].max(numbers[1]) > 12 =>
                    {
                        Some(numbers[0] > 12)
                    }
                    _ => None,
                });
        Self {
            day_first,
            ..Self::default()
        }
    }

    pub(super) fn read(&mut self, text: &str) -> Result<Stamp, Flaw> {
        if let Some(latest) = self.latest.filter(|_| text == self.latest_text) {
            return Ok(latest);
        }
        let unreadable = || {
            Flaw::Unreadable(format!(
                "`{}` is not a date and a time with seconds",
                shown(text)
            ))
        };
        let written = Written::split(text).ok_or_else(unreadable)?;
        let midnight = match written.date {
            // A bare time of day lies within twelve hours of the one before it.
            "" => self.latest.map_or(Some(0), |latest| {
                let days = latest
                    .nanoseconds
                    .checked_add(DAY / 2 - written.clock)?
                    .div_euclid(DAY);
                days.checked_mul(DAY)
            }),
            date => self
                .date(date)?
                .and_then(|date| i64::from(date.num_days_from_ce() - EPOCH_DAY).checked_mul(DAY)),
        };
        let since_midnight = written.clock - written.zone.unwrap_or(0);
        let nanoseconds = midnight
            .and_then(|midnight| midnight.checked_add(since_midnight))
            .ok_or_else(unreadable)?;
        if *self.zoned.get_or_insert(written.zone.is_some()) != written.zone.is_some() {
            return Err(Flaw::Ambiguous(format!(
                "some times have a time zone and others don't, starting at `{}`; give them all a zone",
                shown(text)
            )));
        }
        text.clone_into(&mut self.latest_text);
        Ok(*self.latest.insert(Stamp {
            nanoseconds,
            whole: written.whole,
            local: written.zone.is_none(),
        }))
    }

    /// A date in any brackets, or a Unix time.
    pub(super) fn read_date_or_unix(&mut self, text: &str) -> Result<Stamp, Flaw> {
        match text.contains(':') {
            true => self.read(text.trim_matches(['[', ']'])),
            false => Stamp::unix(text).ok_or_else(|| {
                Flaw::Unreadable(format!("`{}` is not a date or a Unix time", shown(text)))
            }),
        }
    }

    fn date(&mut self, text: &str) -> Result<Option<NaiveDate>, Flaw> {
        let Some((month, numbers)) = date_parts(text) else {
            return Ok(None);
        };
        let (year, month, day) = match (month, &numbers[..]) {
            (Some(month), &[year @ (32..), day] | &[day, year]) => (year, month, day),
            (None, &[year @ (32..), month, day]) => (year, month, day),
            (None, &[first, second, year]) => {
                match self.is_day_first(text, [first, second, year])? {
                    true => (year, second, first),
                    false => (year, first, second),
                }
            }
            _ => return Ok(None),
        };
        let century = match year {
            0..69 => 2000,
            69..100 => 1900,
            _ => 0,
        };
        Ok(i32::try_from(year)
            .ok()
            .and_then(|year| NaiveDate::from_ymd_opt(year + century, month, day)))
    }

    /// The order is of no account while the file stays within one day.
    fn is_day_first(&mut self, text: &str, date: [u32; 3]) -> Result<bool, Flaw> {
        match self.day_first.or(text.contains('.').then_some(true)) {
            Some(day_first) => Ok(day_first),
            None if *self.open_date.get_or_insert(date) == date => Ok(false),
            None => Err(Flaw::Ambiguous(format!(
                "the dates don't show whether the day or the month comes first, as in `{}`; write them as YYYY-MM-DD",
                shown(text)
            ))),
        }
    }
}

/// A named month, and the numbers. Other words, such as a weekday, are passed over.
fn date_parts(text: &str) -> Option<(Option<u32>, Vec<u32>)> {
    let (mut month, mut numbers) = (None, Vec::with_capacity(3));
    for part in text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
    {
        if part.starts_with(|c: char| c.is_ascii_digit()) {
            numbers.push(part.trim_end_matches(char::is_alphabetic).parse().ok()?);
        } else if let Some(place) = MONTHS.iter().position(|name| {
            part.get(..3)
                .is_some_and(|start| start.eq_ignore_ascii_case(name))
        }) {
            month = Some(place as u32 + 1);
        }
    }
    Some((month, numbers))
}

/// A timestamp whose date is still text.
struct Written<'a> {
    date: &'a str,
    clock: i64,
    whole: bool,
    zone: Option<i64>,
}

impl<'a> Written<'a> {
    fn split(text: &'a str) -> Option<Self> {
        let digits_before = |end: usize| {
            text[..end]
                .bytes()
                .rev()
                .take_while(u8::is_ascii_digit)
                .count()
        };
        // An access log has a colon after the year too.
        let colon = text
            .match_indices(':')
            .map(|(place, _)| place)
            .find(|&place| matches!(digits_before(place), 1 | 2))?;
        let (date, clock) = text.split_at(colon - digits_before(colon));
        let (mut hour, rest) = leading_number(clock)?;
        let (minute, rest) = leading_number(rest.strip_prefix(':')?)?;
        let (second, mut rest) = leading_number(rest.strip_prefix(':')?)?;
        let (mut nanoseconds, mut whole) = (0, true);
        if let Some(after) = rest.strip_prefix(['.', ',']) {
            let places = after.bytes().take_while(u8::is_ascii_digit).count();
            nanoseconds =
                after[..places.min(9)].parse::<i64>().ok()? * 10i64.pow(9 - places.min(9) as u32);
            (rest, whole) = (&after[places..], false);
        }
        rest = rest.trim_start();
        for (half, start) in [("am", 0), ("pm", 12)] {
            if rest
                .get(..2)
                .is_some_and(|word| word.eq_ignore_ascii_case(half))
                && (1..=12).contains(&hour)
            {
                (hour, rest) = (hour % 12 + start, rest[2..].trim_start());
            }
        }
        let zone = if rest.is_empty() {
            None
        } else {
            Some(zone(rest)?)
        };
        let clock = ((hour * 60 + minute) * 60 + second) * SECOND + nanoseconds;
        (hour < 24 && minute < 60 && second <= 60).then_some(Self {
            date: date.trim(),
            clock,
            whole,
            zone,
        })
    }
}

/// One or two digits, and what follows them.
fn leading_number(text: &str) -> Option<(i64, &str)> {
    let digits = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// How many nanoseconds a zone is ahead of UTC. Names such as CST mean several zones, so they aren't read.
pub fn zone(text: &str) -> Option<i64> {
    let offset = ["Z", "z", "UTC", "GMT"]
        .iter()
        .find_map(|name| text.strip_prefix(name))
        .unwrap_or(text);
    let sign = match offset.bytes().next() {
        None => return Some(0),
        Some(b'+') => 1,
        Some(b'-') => -1,
        Some(_) => return None,
    };
    let (hours, rest) = leading_number(&offset[1..])?;
    let (minutes, rest) =
        leading_number(rest.strip_prefix(':').unwrap_or(rest)).unwrap_or((0, rest));
    let ends = rest.is_empty() || rest.starts_with([' ', '[']);
    (ends && hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60 * SECOND)
}
