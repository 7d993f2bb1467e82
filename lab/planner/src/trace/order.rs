//! Puts requests in order of time within a window, and spreads those that share a whole second.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Record;
use super::stamp::SECOND;
use crate::Request;

/// A line is put back in its place from at least this many lines away.
pub(super) const WINDOW: usize = 1 << 16;

/// Where the requests that share a whole-second stamp go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spread {
    /// To seeded random instants, as Poisson arrivals would. Equal gaps would hide queueing.
    #[default]
    Random,
    /// To equal gaps, in the file's order.
    Even,
    /// Nowhere: they arrive together.
    None,
}

pub(super) struct Order {
    how: Spread,
    rng: Rng,
    unsorted: Vec<Record>,
    /// Those that share the latest stamp to leave the window.
    group: Vec<Record>,
    ready: VecDeque<Request>,
    origin: Option<i64>,
    all_whole: bool,
    closed: bool,
    pub(super) spread: u64,
    pub(super) late: u64,
}

impl Order {
    pub(super) fn new(how: Spread) -> Self {
        Self {
            how,
            rng: Rng::with_seed(1),
            unsorted: Vec::new(),
            group: Vec::new(),
            ready: VecDeque::new(),
            origin: None,
            all_whole: true,
            closed: false,
            spread: 0,
            late: 0,
        }
    }

    pub(super) fn is_hungry(&self) -> bool {
        self.ready.is_empty() && !self.closed
    }

    pub(super) fn push(&mut self, record: Record) {
        self.all_whole &= record.stamp.whole;
        self.unsorted.push(record);
        if self.unsorted.len() == 2 * WINDOW {
            self.release(WINDOW);
        }
    }

    pub(super) fn close(&mut self) {
        self.release(self.unsorted.len());
        self.end_group();
        self.closed = true;
    }

    pub(super) fn pop(&mut self) -> Option<Request> {
        self.ready.pop_front()
    }

    fn release(&mut self, count: usize) {
        self.unsorted.sort_by_key(|record| record.stamp.nanoseconds);
        for index in 0..count {
            let mut record = self.unsorted[index];
            match self.group.first().map(|first| first.stamp) {
                Some(stamp) if record.stamp.nanoseconds < stamp.nanoseconds => {
                    self.late += 1;
                    record.stamp = stamp;
                }
                Some(stamp) if record.stamp.nanoseconds == stamp.nanoseconds && self.spreads() => {}
                _ => self.end_group(),
            }
            if !self.spreads() {
                self.end_group();
            }
            self.group.push(record);
        }
        self.unsorted.drain(..count);
    }

    fn spreads(&self) -> bool {
        self.all_whole && self.how != Spread::None
    }

    fn end_group(&mut self) {
        let Some(first) = self.group.first() else {
            return;
        };
        let origin = *self.origin.get_or_insert(first.stamp.nanoseconds);
        let start = first.stamp.nanoseconds.abs_diff(origin) as f64 / SECOND as f64;
        let count = self.group.len();
        let mut offsets = Vec::new();
        if count > 1 && self.spreads() {
            self.spread += count as u64;
            if self.how == Spread::Even {
                offsets.extend((0..count).map(|place| place as f64 / count as f64));
            } else {
                // Sorted before the shuffle, so that the order of the lines makes no difference.
                self.group.sort_by_key(|record| record.bytes);
                self.rng.shuffle(&mut self.group);
                offsets.extend((0..count).map(|_| self.rng.f64()));
                offsets.sort_by(f64::total_cmp);
            }
        }
        for (place, Record { session, bytes, .. }) in self.group.drain(..).enumerate() {
            let time = start + offsets.get(place).unwrap_or(&0.0);
            self.ready.push_back(Request {
                time,
                session,
                bytes: bytes.unwrap_or(0),
            });
        }
    }
}
