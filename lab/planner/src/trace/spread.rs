//! Turns sorted records into requests, and spreads those that share a whole second.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Record;
use super::stamp::SECOND;
use crate::Request;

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

pub(super) struct Spreader {
    how: Spread,
    rng: Rng,
    /// Those that share the latest whole-second stamp.
    group: Vec<Record>,
    /// Those with exact times in that second, from other files.
    beside: Vec<Record>,
    ready: VecDeque<Request>,
    origin: Option<i64>,
    pub(super) spread: u64,
}

impl Spreader {
    pub(super) fn new(how: Spread) -> Self {
        Self {
            how,
            rng: Rng::with_seed(1),
            group: Vec::new(),
            beside: Vec::new(),
            ready: VecDeque::new(),
            origin: None,
            spread: 0,
        }
    }

    pub(super) fn push(&mut self, record: Record) {
        let time = record.stamp.nanoseconds;
        self.origin.get_or_insert(time);
        if (self.group.first())
            .is_some_and(|first| time.abs_diff(first.stamp.nanoseconds) >= SECOND as u64)
        {
            self.end_group();
        }
        match record.stamp.whole && self.how != Spread::None {
            true => self.group.push(record),
            false if self.group.is_empty() => {
                self.ready.push_back(request(&record, self.origin, 0.0))
            }
            false => self.beside.push(record),
        }
    }

    pub(super) fn pop(&mut self) -> Option<Request> {
        self.ready.pop_front()
    }

    pub(super) fn end_group(&mut self) {
        let (count, mut offsets) = (self.group.len(), Vec::new());
        if count > 1 {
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
        let is_mixed = !self.beside.is_empty();
        for (place, record) in self
            .group
            .drain(..)
            .chain(self.beside.drain(..))
            .enumerate()
        {
            let offset = offsets.get(place).unwrap_or(&0.0);
            self.ready.push_back(request(&record, self.origin, *offset));
        }
        if is_mixed {
            self.ready
                .make_contiguous()
                .sort_by(|a, b| a.time.total_cmp(&b.time));
        }
    }
}

fn request(record: &Record, origin: Option<i64>, offset: f64) -> Request {
    Request {
        time: record.stamp.nanoseconds.abs_diff(origin.unwrap_or(0)) as f64 / SECOND as f64
            + offset,
        session: record.session,
        bytes: record.bytes.unwrap_or(0),
    }
}
