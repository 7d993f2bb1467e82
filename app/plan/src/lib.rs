//! `plan`: how many processors some traffic needs. It takes costs from this CPU or from a modelled
//! machine to the planner. Internal to Cyclesmith: no stable interface.

#![forbid(unsafe_code)]

mod engine;
mod goal;
mod host;
mod notes;
mod processor;
mod report;
pub mod sizing;
mod tls;
mod workload;

use std::ffi::OsStr;

use cyclesmith_planner::sizing::Side;
pub use cyclesmith_planner::synthetic::{Sizes, Synthetic};
pub use cyclesmith_planner::trace::{self, Options as TraceOptions, Spread};
use cyclesmith_planner::{
    Limit, Model, Outcome, Request, Responses, SessionCount, SessionTime, System,
};
pub use cyclesmith_planner::{Status, Traffic};
use serde::Serialize;

use self::goal::Verdict;
pub use self::goal::{Counts, Goal};
pub use self::processor::{Call, Processor};
pub use self::report::columns;
pub use self::tls::Tls;
pub use self::workload::Workload;
use cyclesmith_registry as registry;
use cyclesmith_study::Error;

/// The requests that are read between turns of the models.
const CHUNK: usize = 1 << 15;

pub struct Study<'a> {
    pub processors: &'a [Processor],
    /// A fixed rate needs none.
    pub algorithm: Option<&'a OsStr>,
    /// In place of the algorithm.
    pub tls: Option<&'a Tls>,
    pub counts: Counts,
    /// Unless it is given, it is timed for TLS, and is otherwise free.
    pub handshake: Option<f64>,
    /// Two unless given, or none where the handshakes are timed. The host has none: its cores make them.
    pub handshake_units: Option<usize>,
    pub context_load: f64,
    pub idle: f64,
    pub speed_up: f64,
    pub max_queue: usize,
    pub goal: Option<Goal>,
    /// Also run the requests through the real engine. They are then all held in memory.
    pub replay: bool,
}

/// A count of one processor. An overloaded run has no times.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub processor: String,
    pub count: usize,
    pub requests: u64,
    pub mean_response_us: Option<f64>,
    pub p99_response_us: Option<f64>,
    pub utilization: f64,
    #[serde(serialize_with = "cyclesmith_report::as_text")]
    pub status: Status,
    pub meets_target: Option<bool>,
    pub p50_response_us: Option<f64>,
    pub p999_response_us: Option<f64>,
    pub max_response_us: Option<f64>,
    pub longest_queue: usize,
    pub handshakes: Option<u64>,
    pub handshake_utilization: f64,
    pub context_loads: Option<u64>,
    pub algorithm: Option<String>,
    /// The files' names, or `synthetic`.
    pub trace: String,
    pub bytes: u64,
    pub packets: u64,
    pub unreadable_lines: u64,
    /// A disk has none.
    pub sessions: Option<u64>,
    /// None where the run stopped, or the busiest stretch arrives all at once.
    pub peak_load: Option<f64>,
    /// The mean number of processors that have work.
    pub busy_processors: f64,
    pub handshake_us: f64,
    pub resumed_handshake_us: Option<f64>,
    #[serde(skip)]
    session_time: SessionTime,
    #[serde(skip)]
    limit: Option<Limit>,
    #[serde(skip)]
    verdict: Option<Verdict>,
    #[serde(flatten)]
    pub replay: Option<Replay>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Replay {
    /// In requests a second.
    pub predicted_saturation_rate: f64,
    pub measured_saturation_rate: f64,
    pub measured_mean_response_us: f64,
    pub measured_p99_response_us: f64,
    #[serde(skip)]
    responses: Responses,
}

pub struct Plan {
    /// Each processor's, by rising count.
    pub rows: Vec<Row>,
    /// The last of them are the answers, one for each processor.
    pub notes: Vec<String>,
    goal: Option<Goal>,
}

impl Study<'_> {
    pub fn run(&self, mut workload: Workload<'_>) -> Result<Plan, Error> {
        self.check()?;
        if self.tls.is_some() {
            workload.cut_into_records()?;
        }
        let systems = self
            .processors
            .iter()
            .map(|processor| self.system(processor, workload.traffic));
        let systems: Vec<System> = systems.collect::<Result<_, _>>()?;
        let runs: Vec<(usize, usize)> = (0..systems.len())
            .flat_map(|index| self.counts.iter().map(move |count| (index, count)))
            .collect();
        let mut models: Vec<Model> = runs
            .iter()
            .map(|&(index, count)| Model::new(&systems[index], count))
            .collect();
        let mut kept = Vec::new();
        let mut sessions = workload
            .traffic
            .has_sessions()
            .then(|| SessionCount::new(self.idle));
        // Every model takes each chunk in turn, so the trace is read once and may be a pipe.
        let mut chunk = workload.read(CHUNK)?;
        while !chunk.is_empty() {
            let next = rayon::in_place_scope(|scope| {
                for model in &mut models {
                    scope.spawn(|_| chunk.iter().for_each(|&request| model.arrive(request)));
                }
                if let Some(sessions) = &mut sessions {
                    chunk.iter().for_each(|request| sessions.add(request));
                }
                workload.read(CHUNK)
            })?;
            if self.replay {
                kept.append(&mut chunk);
            }
            chunk = next;
        }
        let mut rows = Vec::new();
        for ((index, count), model) in runs.into_iter().zip(models) {
            let replay = self
                .replay
                .then(|| self.replay(&systems[index], count, &kept))
                .transpose()?;
            let outcome = model.finish();
            let measured = replay.as_ref().map(|replay| &replay.responses);
            let verdict = (self.goal.as_ref())
                .map(|goal| goal.judge(&outcome, systems[index].noise.as_deref(), measured));
            rows.push(Row {
                meets_target: verdict.map(|verdict| verdict == Verdict::Met),
                verdict,
                sessions: sessions.as_ref().map(SessionCount::total),
                replay,
                ..self.row(
                    &self.processors[index],
                    &systems[index],
                    count,
                    &workload,
                    &outcome,
                )
            });
        }
        let mut notes = workload.notes(self.speed_up);
        notes.extend(notes::notes(self, &systems, &rows));
        Ok(Plan {
            rows,
            notes,
            goal: self.goal.clone(),
        })
    }

    fn algorithm(&self) -> Option<&OsStr> {
        self.tls
            .map(|tls| tls.cipher.name.as_ref())
            .or(self.algorithm)
    }

    /// The server whose handshakes are timed, because their time wasn't given.
    fn timed_tls(&self) -> Option<&Tls> {
        self.tls.filter(|_| self.handshake.is_none())
    }

    fn handshake_units(&self) -> usize {
        self.handshake_units.unwrap_or(2)
    }

    /// Refuses options that contradict each other. [`Study::run`] does this too, but later than a
    /// caller who must first open a trace may want.
    pub fn check(&self) -> Result<(), Error> {
        let is_host = |processor| matches!(processor, &Processor::Host);
        if self.handshake_units.is_some() && self.processors.iter().all(is_host) {
            return Err(Error::Usage(
                "`host` has no public-key units, and makes handshakes on the cores that `--count` \
                 gives; leave out `--handshake-units`"
                    .into(),
            ));
        }
        match self.processors {
            _ if !self.replay => Ok(()),
            [Processor::Host] if self.tls.is_none() && self.handshake.unwrap_or(0.0) == 0.0 && self.context_load == 0.0 => Ok(()),
            [Processor::Host] => Err(Error::Usage("`--replay` makes no handshakes and loads no contexts; leave out `--tls`, `--handshake` and `--context-load`".into())),
            _ => Err(Error::Usage("`--replay` runs on this CPU; pass `--processor host` alone".into())),
        }
    }

    fn system(&self, processor: &Processor, traffic: Traffic) -> Result<System, Error> {
        let timed = self.timed_tls();
        let time = |tls: &Tls| tls.handshakes(processor, Side::Server, false);
        let handshakes = timed.map(time).transpose()?;
        let costs = processor.system(self.algorithm(), traffic)?;
        let has_units =
            costs.handshake_units.is_some() && (timed.is_none() || self.handshake_units.is_some());
        let mut system = System {
            handshake: self.handshake.unwrap_or(0.0),
            handshake_units: has_units.then(|| self.handshake_units()),
            context_load: self.context_load,
            idle: self.idle,
            speed_up: self.speed_up,
            max_queue: self.max_queue,
            ..costs
        };
        if let Some((tls, handshakes)) = timed.zip(handshakes) {
            system.handshake = handshakes.full.seconds();
            (system.resumed_share, system.resumed_handshake) =
                (tls.resumed, handshakes.resumed.seconds());
            let factor =
                |(idle, seconds): (f64, f64)| (idle, (seconds / system.handshake).max(1.0));
            system.cooling = tls
                .after_idling(processor)?
                .into_iter()
                .map(factor)
                .collect();
        }
        Ok(system)
    }

    fn row(
        &self,
        processor: &Processor,
        system: &System,
        count: usize,
        workload: &Workload<'_>,
        outcome: &Outcome,
    ) -> Row {
        let ended = outcome.status != Status::Overloaded;
        let responses = &outcome.responses;
        let microseconds = |seconds: f64| ended.then_some((seconds * 1e12).round() / 1e6);
        let known_name = |name: &OsStr| {
            let name = name.to_string_lossy();
            registry::find(&name).map_or(name.to_string(), |algorithm| algorithm.name.clone())
        };
        Row {
            processor: processor.name(),
            count,
            requests: workload.requests,
            mean_response_us: microseconds(responses.mean()),
            p99_response_us: microseconds(responses.quantile(0.99)),
            utilization: outcome.utilization,
            status: outcome.status,
            meets_target: None,
            p50_response_us: microseconds(responses.quantile(0.5)),
            p999_response_us: microseconds(responses.quantile(0.999)),
            max_response_us: microseconds(responses.quantile(1.0)),
            longest_queue: outcome.longest_queue,
            handshakes: ended.then_some(outcome.handshakes),
            handshake_utilization: outcome.handshake_utilization,
            context_loads: ended.then_some(outcome.context_loads),
            algorithm: self.algorithm().map(known_name),
            trace: workload.name.clone(),
            bytes: workload.bytes,
            packets: workload.packets,
            unreadable_lines: workload.unreadable(),
            sessions: None,
            peak_load: Some(outcome.peak_load).filter(|load| ended && load.is_finite()),
            busy_processors: outcome.utilization * count as f64,
            handshake_us: system.handshake * 1e6,
            resumed_handshake_us: (system.resumed_handshake > 0.0)
                .then_some(system.resumed_handshake * 1e6),
            session_time: outcome.session_time,
            limit: outcome.limit,
            verdict: None,
            replay: None,
        }
    }

    fn replay(&self, system: &System, count: usize, requests: &[Request]) -> Result<Replay, Error> {
        let algorithm = registry::find(&processor::needed(self.algorithm)?.to_string_lossy())?;
        let mut driver = engine::Driver::new(algorithm, system.traffic, count, requests)?;
        // The host's costs were timed at saturation, with its pauses in them.
        let busy = System {
            noise: None,
            ..system.clone()
        };
        let mut model = Model::new(&busy, count);
        let passes = driver.passes();
        for &request in std::iter::repeat_n(requests, passes).flatten() {
            model.arrive_when_room(request, engine::WINDOW as u64);
        }
        let [seconds] = engine::saturate([&mut driver])?;
        let measured_saturation_rate = requests.len() as f64 / seconds;
        let responses = Responses::from_iter(driver.play(self.speed_up)?);
        Ok(Replay {
            predicted_saturation_rate: (passes * requests.len()) as f64 / model.finish().seconds,
            measured_saturation_rate,
            measured_mean_response_us: responses.mean() * 1e6,
            measured_p99_response_us: responses.quantile(0.99) * 1e6,
            responses,
        })
    }
}
