//! What a run found.

use std::fmt;

use hdrhistogram::Histogram;

const PICOSECONDS: f64 = 1e12;

/// Response times, in constant memory.
#[derive(Clone, Debug)]
pub struct Responses {
    picoseconds: Histogram<u64>,
    sum: f64,
    longest: f64,
}

impl Default for Responses {
    fn default() -> Self {
        let picoseconds = Histogram::new_with_max(u64::MAX, 3).expect("the bounds are constants");
        Self {
            picoseconds,
            sum: 0.0,
            longest: 0.0,
        }
    }
}

impl FromIterator<f64> for Responses {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        let mut responses = Self::default();
        times.into_iter().for_each(|time| responses.record(time));
        responses
    }
}

impl Responses {
    pub fn record(&mut self, seconds: f64) {
        self.picoseconds
            .saturating_record((seconds * PICOSECONDS) as u64);
        self.sum += seconds;
        self.longest = self.longest.max(seconds);
    }

    pub fn count(&self) -> u64 {
        self.picoseconds.len()
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count().max(1) as f64
    }

    /// A quantile, or else the mean.
    pub fn statistic(&self, quantile: Option<f64>) -> f64 {
        quantile.map_or(self.mean(), |quantile| self.quantile(quantile))
    }

    /// The time within which `fraction` of them came: at most 0.1% too high, and exact at the top.
    pub fn quantile(&self, fraction: f64) -> f64 {
        match self.picoseconds.value_at_quantile(fraction) {
            top if top >= self.picoseconds.max() => self.longest,
            value => value as f64 / PICOSECONDS,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Held,
    /// The run ended, but work came faster than it was done: more of it would wait longer.
    Saturated,
    /// The queue passed its limit, and the run stopped.
    Overloaded,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Held => "held",
            Self::Saturated => "saturated",
            Self::Overloaded => "overloaded",
        })
    }
}

/// What couldn't keep up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Elements,
    Units,
    /// One element, with a session or sessions that no other could take.
    Sessions,
    /// Too much of the trace was waiting at once.
    Queue,
}

/// The seconds in which sessions had a request unfinished, by what they were doing. A disk has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct SessionTime {
    pub awaiting_element: f64,
    pub awaiting_unit: f64,
    pub handshaking: f64,
    pub running: f64,
    /// While an element woke up or was paused.
    pub delayed: f64,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub limit: Option<Limit>,
    /// The elements' work over their capacity, in the busiest long stretch of the trace. It is
    /// infinite if all of that stretch arrives at once.
    pub peak_load: f64,
    pub responses: Responses,
    /// From the first arrival to the last completion.
    pub seconds: f64,
    /// The share of `seconds` in which an element had work.
    pub utilization: f64,
    /// The share in which a public-key unit, or with none an element, was making a handshake.
    pub handshake_utilization: f64,
    pub session_time: SessionTime,
    pub packets: u64,
    pub handshakes: u64,
    pub context_loads: u64,
    /// The most requests that were unfinished at once.
    pub longest_queue: usize,
    /// The most sessions that were in memory at once.
    pub most_sessions: usize,
}
