//! Puts one file's requests in order of time, within a window.

use std::collections::VecDeque;

use super::Record;

/// A line is put back in its place from at least this many lines away.
pub(super) const WINDOW: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Order {
    unsorted: Vec<Record>,
    ready: VecDeque<Record>,
    /// The latest time to leave the window.
    latest: Option<i64>,
    has_fractions: bool,
    closed: bool,
    pub(super) late: u64,
}

impl Order {
    pub(super) fn is_hungry(&self) -> bool {
        self.ready.is_empty() && !self.closed
    }

    pub(super) fn push(&mut self, record: Record) {
        self.has_fractions |= !record.stamp.whole;
        self.unsorted.push(record);
        if self.unsorted.len() == 2 * WINDOW {
            self.release(WINDOW);
        }
    }

    pub(super) fn close(&mut self) {
        self.release(self.unsorted.len());
        (self.unsorted, self.closed) = (Vec::new(), true);
    }

    pub(super) fn pop(&mut self) -> Option<Record> {
        self.ready.pop_front()
    }

    fn release(&mut self, count: usize) {
        self.unsorted.sort_by_key(|record| record.stamp.nanoseconds);
        for mut record in self.unsorted.drain(..count) {
            let stamp = &mut record.stamp;
            let latest = self.latest.get_or_insert(stamp.nanoseconds);
            self.late += u64::from(stamp.nanoseconds < *latest);
            *latest = stamp.nanoseconds.max(*latest);
            stamp.nanoseconds = *latest;
            // Among times with fractions, a whole second is exact.
            stamp.whole &= !self.has_fractions;
            self.ready.push_back(record);
        }
    }
}
