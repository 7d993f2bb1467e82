//! The requests of a plan, from a file or the generator, and what there is to say about them.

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

/// More files than this are counted, and not named.
const MOST_NAMED: usize = 3;

fn refusal(error: trace::Error) -> Error {
    Error::Failed(error.to_string())
}

fn listed(names: &[String]) -> String {
    match names {
        [first, rest @ ..] if names.len() > MOST_NAMED => {
            format!("{first} and {} more files", rest.len())
        }
        _ => names.join(", "),
    }
}

impl<'a> Workload<'a> {
    /// The errors of each input must name it.
    pub fn trace(inputs: Vec<trace::Input<'a>>, options: TraceOptions) -> Result<Self, Error> {
        let mut names = Vec::from_iter(inputs.iter().map(|input| input.name.clone()));
        names.sort();
        let spread = options.spread;
        let trace = Trace::merge(inputs, options).map_err(refusal)?;
        Ok(Self::new(
            &listed(&names),
            trace.traffic(),
            Source::File(Box::new(trace), spread),
        ))
    }

    pub(super) fn cut_into_records(&mut self) -> Result<(), Error> {
        if !self.traffic.has_sessions() {
            return Err(Error::Usage(
                "`--tls` is for a web server's traffic, and this is a disk's; pass `--algorithm`"
                    .into(),
            ));
        }
        self.traffic = Traffic::Tls;
        Ok(())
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
                Source::File(trace, _) => trace.next().transpose().map_err(refusal)?,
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
                trace.check().map_err(refusal)?;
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
        let unit = match self.traffic {
            Traffic::Web => "packets",
            Traffic::Tls => "records",
            Traffic::Disk => "sectors",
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
        notes.extend(
            (summary.fields).map(|fields| format!("The fields that were read are {fields}.")),
        );
        if !summary.empty.is_empty() {
            notes.push(format!(
                "There are no requests in {}.",
                listed(&summary.empty)
            ));
        }
        if summary.overlaid {
            notes.push("The files have no dates, so their times were taken to count from the same instant.".into());
        }
        if self.traffic == Traffic::Tls {
            notes.push(match summary.connections {
                true => "A session is a connection.",
                false => "A session is a client. One that opens several connections makes more handshakes than are counted.",
            }.into());
        }
        if self.cut_short {
            notes.push(
                "The rest of the trace was left out; `--requests` sets how much is used.".into(),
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
