//! The requests of a plan, from a file or the generator, and what there is to say about them.

use std::io::Read;

use cyclesmith_planner::Request;
use cyclesmith_planner::trace::{self, Trace};
use cyclesmith_report::figures::{duration, rounded, scaled};

use super::{Spread, Synthetic, TraceOptions, Traffic};
use cyclesmith_study::Error;

enum Source<'a> {
    File(Box<Trace<'a>>, Spread),
    Generator(Box<dyn Iterator<Item = Request>>, String),
}

pub struct Workload<'a> {
    source: Source<'a>,
    pub(super) name: String,
    pub(super) traffic: Traffic,
    /// The rest are left unread.
    pub most_requests: u64,
    cut_short: bool,
    pub(super) requests: u64,
    pub(super) bytes: u64,
    pub(super) packets: u64,
    latest: f64,
    longest_pause: f64,
}

fn refusal(name: &str, error: trace::Error) -> Error {
    Error::Failed(match error {
        trace::Error::Read(error) => error.to_string(),
        trace::Error::Content(cause) => format!("{name}: {cause}"),
    })
}

impl<'a> Workload<'a> {
    /// The errors of `input` must name it.
    pub fn trace(
        name: &str,
        input: Box<dyn Read + 'a>,
        options: TraceOptions,
    ) -> Result<Self, Error> {
        let trace = Trace::open(input, options).map_err(|error| refusal(name, error))?;
        Ok(Self::new(
            name,
            trace.traffic(),
            Source::File(Box::new(trace), options.spread),
        ))
    }

    pub fn synthetic(traffic: &Synthetic) -> Self {
        Self::new(
            "synthetic",
            traffic.traffic,
            Source::Generator(Box::new(traffic.generate()), traffic.to_string()),
        )
    }

    fn new(name: &str, traffic: Traffic, source: Source<'a>) -> Self {
        Self {
            source,
            name: name.into(),
            traffic,
            most_requests: u64::MAX,
            cut_short: false,
            requests: 0,
            bytes: 0,
            packets: 0,
            latest: 0.0,
            longest_pause: 0.0,
        }
    }

    /// Up to `count` more, and none at the end.
    pub(super) fn read(&mut self, count: usize) -> Result<Vec<Request>, Error> {
        let mut chunk = Vec::with_capacity(count);
        while chunk.len() < count && !self.cut_short {
            let next = match &mut self.source {
                Source::File(trace, _) => trace
                    .next()
                    .transpose()
                    .map_err(|error| refusal(&self.name, error))?,
                Source::Generator(requests, _) => requests.next(),
            };
            let Some(request) = next else {
                break;
            };
            self.cut_short = self.requests == self.most_requests;
            if !self.cut_short {
                self.requests += 1;
                self.bytes += request.bytes;
                self.packets += self.traffic.packets(request.bytes);
                self.longest_pause = self.longest_pause.max(request.time - self.latest);
                self.latest = request.time;
                chunk.push(request);
            } else if let Source::File(trace, _) = &self.source {
                trace.check().map_err(|error| refusal(&self.name, error))?;
            }
        }
        Ok(chunk)
    }

    pub(super) fn unreadable(&self) -> u64 {
        match &self.source {
            Source::File(trace, _) => trace.summary().unreadable,
            Source::Generator(..) => 0,
        }
    }

    pub(super) fn notes(&self, speed_up: f64) -> Vec<String> {
        let Self {
            name,
            requests,
            bytes,
            packets,
            ..
        } = self;
        let seconds = self.latest / speed_up;
        let unit = if self.traffic == Traffic::Web {
            "packets"
        } else {
            "sectors"
        };
        let mut totals = format!("{requests} requests, {bytes} bytes, {packets} {unit}");
        if seconds > 0.0 {
            let rates = (
                rounded(*requests as f64 / seconds),
                scaled(*bytes as f64 / seconds, "B/s"),
            );
            totals += &format!(
                " in {} ({} requests/s, {})",
                duration(seconds),
                rates.0,
                rates.1
            );
        }
        if speed_up != 1.0 {
            totals += &format!(", sped up {speed_up} times");
        }
        let (trace, spread) = match &self.source {
            Source::Generator(_, how) => {
                return vec![
                    format!("The traffic is synthetic: {how}."),
                    format!("It has {totals}."),
                ];
            }
            Source::File(trace, spread) => (trace, spread),
        };
        let summary = trace.summary();
        let mut notes = vec![format!("{name}, read as {}: {totals}.", trace.format())];
        if self.cut_short {
            notes.push(
                "The rest of the file was left out; `--requests` sets how much is used.".into(),
            );
        }
        notes.extend(
            summary
                .first_unreadable
                .map(|first| match summary.unreadable {
                    1 => format!("1 line could not be read: {first}"),
                    count => format!("{count} lines could not be read. The first is {first}"),
                }),
        );
        if summary.spread > 0 {
            let how = if *spread == Spread::Even {
                "evenly"
            } else {
                "at random"
            };
            notes.push(format!(
                "{} requests share a whole-second timestamp, and were spread {how} across that second.",
                summary.spread
            ));
        }
        if summary.late > 0 {
            notes.push(format!(
                "{} requests were too far out of order to be sorted, so they are treated as arriving late.",
                summary.late
            ));
        }
        if *requests > 100 && self.longest_pause > self.latest / 5.0 {
            notes.push(format!(
                "The rates and the utilisation include a pause of {}.",
                duration(self.longest_pause / speed_up)
            ));
        }
        notes
    }
}
