//! Whether a table's bare numbers can be taken for seconds and bytes.

use std::ops::Range;

use super::number::Number;
use super::stamp::SECOND;
use super::{Error, shown};
use crate::Traffic;

/// A spreadsheet's numbers for the days from 1990 to 2050.
const SPREADSHEET_DAYS: Range<i64> = 32_874..54_789;

/// Unix time from 2001 to 2039.
const UNIX_SECONDS: Range<i64> = 1_000_000_000..2_200_000_000;

/// No traffic that needs a plan has so many rows, most of them so many seconds apart.
const SPARSE_ROWS: usize = 20;
const SPARSE_GAP: u64 = 100;

pub(super) fn check_seconds(times: &[&str], mark: char) -> Result<(), Error> {
    let numbers = || times.iter().filter_map(|time| Number::parse(time, mark));
    let mut values = Vec::from_iter(numbers().filter_map(|number| number.times(1)));
    values.sort_unstable();
    let mut gaps = Vec::from_iter(values.windows(2).map(|pair| pair[0].abs_diff(pair[1])));
    gaps.sort_unstable();
    // A few stray rows must not hide what the others are.
    let mostly_within = |range: Range<i64>| {
        let inside = values.iter().filter(|value| range.contains(value)).count();
        4 * inside > 3 * values.len()
    };
    let doubt = if mostly_within(i64::MAX / SECOND..i64::MAX) {
        "are too large for seconds"
    } else if mostly_within(SPREADSHEET_DAYS) && !numbers().all(Number::has_no_places) {
        "may be seconds or a spreadsheet's days"
    } else if values.len() >= SPARSE_ROWS
        && gaps[gaps.len() / 2] >= SPARSE_GAP
        && !mostly_within(UNIX_SECONDS)
    {
        "would be minutes apart if they were seconds"
    } else {
        return Ok(());
    };
    Err(Error::Content(format!(
        "times such as `{}` {doubt}; pass `--time-unit`, or call the column `time_s`, `time_ms`, \
         `time_us`, `time_ns` or `time_days`",
        shown(times[times.len() / 2])
    )))
}

/// A disk moves whole sectors, so other sizes are likely to be counts of them.
pub(super) fn check_disk_bytes(sizes: &[&str], mark: char) -> Result<(), Error> {
    let mut sizes = sizes
        .iter()
        .filter_map(|size| Number::parse(size, mark)?.count());
    match sizes.find(|size| !size.is_multiple_of(Traffic::Disk.packet_bytes())) {
        Some(size) => Err(Error::Content(format!(
            "a disk's size of {size} may be in bytes or in sectors; pass `--size-unit` (1 or 512), \
             or call the column `bytes`"
        ))),
        None => Ok(()),
    }
}
