//! Block traces: DiskSim's two formats, and MSR-Cambridge's.

use super::fields::{Fields, SEPARATORS};
use super::number::Number;
use super::stamp::{SECOND, Stamp};
use super::{Flaw, LineFormat, Record};
use crate::Traffic;

/// 1970 in ticks of 100 ns from 1601.
const EPOCH_TICKS: i64 = 116_444_736_000_000_000;

enum Disk {
    /// `R|W action sector sectors service delay`. Both times are in microseconds, and the delay
    /// runs from this request's completion, so the next arrival is kept.
    Validation { next: i64 },
    /// `milliseconds device sector sectors flags`.
    Ascii,
    /// `ticks,host,disk,Read|Write,offset,bytes,response`.
    Cambridge,
}

pub(super) fn formats() -> impl Iterator<Item = Box<dyn LineFormat>> {
    let formats = [Disk::Validation { next: 0 }, Disk::Ascii, Disk::Cambridge];
    formats.into_iter().map(|format| Box::new(format) as _)
}

impl LineFormat for Disk {
    fn name(&self) -> &'static str {
        match self {
            Self::Validation { .. } | Self::Ascii => "DiskSim",
            Self::Cambridge => "MSR-Cambridge",
        }
    }

    fn traffic(&self) -> Traffic {
        Traffic::Disk
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        if line.trim_start().starts_with('#') {
            return Ok(None);
        }
        let (nanoseconds, bytes) = match self {
            Self::Validation { next } => validation(line, next)
                .ok_or("it is not `R|W action sector sectors service delay`")?,
            Self::Ascii => ascii(line).ok_or("it is not `time device sector sectors flags`")?,
            Self::Cambridge => match cambridge(line)? {
                Some(request) => request,
                None => return Ok(None),
            },
        };
        Ok(Some(Record {
            stamp: Stamp {
                nanoseconds,
                whole: false,
            },
            session: 0,
            bytes,
        }))
    }
}

/// Exactly `N` items.
fn all<'a, const N: usize>(mut items: impl Iterator<Item = &'a str>) -> Option<[&'a str; N]> {
    let first = std::array::from_fn(|_| items.next());
    (first[N - 1].is_some() && items.all(str::is_empty))
        .then(|| first.map(Option::unwrap_or_default))
}

fn duration(text: &str, unit: i64) -> Option<i64> {
    Number::parse(text, '.')?
        .times(unit)
        .filter(|&time| time >= 0)
}

fn bytes_in(sectors: &str) -> Option<u64> {
    Some(
        sectors
            .parse::<u64>()
            .ok()?
            .saturating_mul(Traffic::Disk.packet_bytes()),
    )
}

fn validation(line: &str, next: &mut i64) -> Option<(i64, u64)> {
    let ["R" | "W" | "r" | "w", _, _, sectors, service, delay] = all(line.split_whitespace())?
    else {
        return None;
    };
    let bytes = bytes_in(sectors)?;
    let after = next
        .checked_add(duration(service, 1000)?)?
        .checked_add(duration(delay, 1000)?)?;
    Some((std::mem::replace(next, after), bytes))
}

fn ascii(line: &str) -> Option<(i64, u64)> {
    let [time, device, sector, sectors, flags] = all(line.split_whitespace())?;
    device
        .parse::<u32>()
        .and(sector.parse::<u64>())
        .and(u32::from_str_radix(flags, 16))
        .ok()?;
    Some((duration(time, SECOND / 1000)?, bytes_in(sectors)?))
}

fn cambridge(line: &str) -> Result<Option<(i64, u64)>, Flaw> {
    const SHAPE: &str = "it is not `Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime`";
    let cells = SEPARATORS
        .iter()
        .find_map(|&separator| all(Fields::new(line, separator)));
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
    // Some copies count from the start of the trace.
    let time = ticks.and_then(|ticks| (ticks % EPOCH_TICKS).checked_mul(100));
    Ok(Some(time.zip(count(size)).ok_or(SHAPE)?))
}
