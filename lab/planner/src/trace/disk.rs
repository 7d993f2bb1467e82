//! Block traces: DiskSim's two formats, and MSR-Cambridge's.

use super::cells::{SEPARATORS, Splitter};
use super::number::Number;
use super::stamp::Stamp;
use super::{Flag, Flaw, LineFormat, Options, Record};
use crate::Traffic;

pub(super) const SECTOR: u64 = 512;

/// Windows counts ticks of this many nanoseconds, from 1601.
const TICK: i64 = 100;
const TICKS_AT_1970: i64 = 116_444_736_000_000_000;

/// From about 1990 to 2100.
const WINDOWS_TIMES: std::ops::Range<i64> = 122_700_000_000_000_000..157_500_000_000_000_000;

/// A unit that is `None` is in doubt.
enum Disk {
    /// `R|W action sector sectors service delay`. Both times are in microseconds, and the delay
    /// runs from this request's completion, so the next arrival is kept.
    Validation { next: i64 },
    /// `time device sector size flags`. Simulators share these columns, but not their units.
    Ascii {
        time_unit: Option<i64>,
        size_unit: Option<u64>,
    },
    /// `time,host,disk,Read|Write,offset,bytes,response`.
    Cambridge {
        time_unit: Option<i64>,
        splitters: Vec<Splitter>,
    },
}

pub(super) fn formats(
    sample: &[(u64, String)],
    options: &Options,
) -> impl Iterator<Item = Box<dyn LineFormat>> {
    let lines = || sample.iter().map(|(_, line)| line.as_str());
    let may_be_bytes = (lines().filter_map(ascii)).all(|(_, size)| size.is_multiple_of(SECTOR));
    let mut splitters = Vec::from(SEPARATORS.map(Splitter::new));
    let has_windows_times = (lines().filter_map(|line| cambridge(line, &mut splitters).ok()?))
        .any(|(time, _)| WINDOWS_TIMES.contains(&time));
    let formats = [
        Disk::Validation { next: 0 },
        Disk::Ascii {
            time_unit: options.time_unit,
            size_unit: options.size_unit.or((!may_be_bytes).then_some(SECTOR)),
        },
        Disk::Cambridge {
            time_unit: options.time_unit.or(has_windows_times.then_some(TICK)),
            splitters,
        },
    ];
    formats.into_iter().map(|format| Box::new(format) as _)
}

impl LineFormat for Disk {
    fn name(&self) -> &'static str {
        match self {
            Self::Validation { .. } | Self::Ascii { .. } => "DiskSim",
            Self::Cambridge { .. } => "MSR-Cambridge",
        }
    }

    fn traffic(&self) -> Traffic {
        Traffic::Disk
    }

    fn takes(&self, flag: Flag) -> bool {
        matches!(
            (self, flag),
            (Self::Ascii { .. }, Flag::TimeUnit | Flag::SizeUnit)
                | (Self::Cambridge { .. }, Flag::TimeUnit)
        )
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        const BAD_TIME: &str = "its time is out of range";
        if line.trim_start().starts_with('#') {
            return Ok(None);
        }
        let (nanoseconds, bytes) = match self {
            Self::Validation { next } => validation(line, next)
                .ok_or("it is not `R|W action sector sectors service delay`")?,
            &mut Self::Ascii {
                time_unit,
                size_unit,
            } => {
                let (time, size) =
                    ascii(line).ok_or("it is not `time device sector size flags`")?;
                let (time_unit, size_unit) = (time_unit.zip(size_unit))
                    .ok_or_else(|| ask_for_units(time_unit, size_unit))?;
                let time = time.times(time_unit).filter(|&time| time >= 0);
                (time.ok_or(BAD_TIME)?, size.saturating_mul(size_unit))
            }
            Self::Cambridge {
                time_unit,
                splitters,
            } => {
                let Some((time, bytes)) = cambridge(line, splitters)? else {
                    return Ok(None);
                };
                let unit = time_unit.ok_or_else(|| {
                    Flaw::Ambiguous(format!(
                        "{time} is not a Windows time, so its unit is unknown; pass `--time-unit` \
                         (MSR-Cambridge's own is 100ns)"
                    ))
                })?;
                let is_windows = unit == TICK && WINDOWS_TIMES.contains(&time);
                let time = if is_windows {
                    time - TICKS_AT_1970
                } else {
                    time
                };
                (time.checked_mul(unit).ok_or(BAD_TIME)?, bytes)
            }
        };
        Ok(Some(Record {
            stamp: Stamp::new(nanoseconds, false),
            session: 0,
            bytes: Some(bytes),
        }))
    }
}

/// Exactly `N` items.
fn all<'a, const N: usize>(mut items: impl Iterator<Item = &'a str>) -> Option<[&'a str; N]> {
    let first = std::array::from_fn(|_| items.next());
    (first[N - 1].is_some() && items.all(str::is_empty))
        .then(|| first.map(Option::unwrap_or_default))
}

fn microseconds(text: &str) -> Option<i64> {
    Number::parse(text, '.')?
        .times(1000)
        .filter(|&time| time >= 0)
}

fn ask_for_units(time_unit: Option<i64>, size_unit: Option<u64>) -> Flaw {
    let times = "`--time-unit` (DiskSim's is ms, and MQSim's and SSDsim's ns)";
    let sizes = "`--size-unit` (512 for sectors, or 1 for bytes)";
    let flags = match (time_unit, size_unit) {
        (None, None) => format!("{times} and {sizes}"),
        (None, Some(_)) => times.into(),
        (Some(_), _) => sizes.into(),
    };
    Flaw::Ambiguous(format!(
        "its five columns have no header to give their units; pass {flags}"
    ))
}

fn validation(line: &str, next: &mut i64) -> Option<(i64, u64)> {
    let ["R" | "W" | "r" | "w", _, _, sectors, service, delay] = all(line.split_whitespace())?
    else {
        return None;
    };
    let bytes = sectors.parse::<u64>().ok()?.saturating_mul(SECTOR);
    let after = next
        .checked_add(microseconds(service)?)?
        .checked_add(microseconds(delay)?)?;
    Some((std::mem::replace(next, after), bytes))
}

/// The time and the size, in their own units.
fn ascii(line: &str) -> Option<(Number, u64)> {
    let [time, device, sector, size, flags] = all(line.split_whitespace())?;
    device
        .parse::<u32>()
        .and(sector.parse::<u64>())
        .and(u32::from_str_radix(flags, 16))
        .ok()?;
    Some((Number::parse(time, '.')?, size.parse().ok()?))
}

/// The time, in its own unit, and the bytes.
fn cambridge(line: &str, splitters: &mut [Splitter]) -> Result<Option<(i64, u64)>, Flaw> {
    const SHAPE: &str = "it is not `Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime`";
    let cells = (splitters.iter_mut()).find_map(|splitter| all(splitter.split(line).cells()));
    let [ticks, _, _, kind, _, size, _] = cells.ok_or(SHAPE)?;
    match kind {
        _ if ticks.is_empty() && size.is_empty() || kind.eq_ignore_ascii_case("type") => {
            return Ok(None);
        }
        _ if kind.eq_ignore_ascii_case("read") || kind.eq_ignore_ascii_case("write") => {}
        _ => return Err(SHAPE.into()),
    }
    // A tick count has 18 digits, and a spreadsheet shows it with a few and an exponent.
    if ticks.find(['e', 'E']).is_some_and(|digits| digits < 15)
        && Number::parse(&ticks.replace(',', "."), '.').is_some()
    {
        return Err(Flaw::Ambiguous(format!(
            "a spreadsheet has rounded the timestamp to `{ticks}`; use the original file"
        )));
    }
    let count = |text| {
        ['.', ',']
            .into_iter()
            .find_map(|mark| Number::parse(text, mark)?.count())
    };
    let ticks = count(ticks).and_then(|ticks| i64::try_from(ticks).ok());
    Ok(Some(ticks.zip(count(size)).ok_or(SHAPE)?))
}
