//! One watched run: the operation mix, cycles by source line, the critical path and the trace.

use std::ops::Range;

use cyclesmith_compiler::Class;
use cyclesmith_sim::{Cause, Observer, Retired, Timing};

use super::functions::{CallTree, FunctionProfile, by_function};
use super::loops::{HotLoop, LoopFinder};
use super::sites::{Line, Sites};
use super::trace::{MAX_TRACE, Position, Recorder, Traced};
use super::values::{Predictor, ValuePrediction};
use crate::Error;
use crate::sim::{Build, Job, Watcher};
use crate::sort::sorted_by;

#[derive(Clone, Debug)]
pub struct LineProfile {
    pub line: Line,
    pub instructions: u64,
    /// Cycles in which commit waited for one of its instructions. All lines' add up to the run's.
    pub cycles: u64,
    /// Its share of the critical path.
    pub critical: f64,
}

/// What some cycles of the critical path went on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spent {
    Latency(Class),
    Stall(Cause),
}

impl Spent {
    pub fn describe(self) -> String {
        match self {
            Spent::Latency(class) => format!("{} latency", class.name()),
            Spent::Stall(cause) => cause.describe().to_owned(),
        }
    }
}

pub struct Profile {
    pub sites: Sites,
    /// Executed instructions in each of the nine classes.
    pub mix: Vec<(Class, u64)>,
    /// The lines that ran, the most expensive first.
    pub lines: Vec<LineProfile>,
    /// The functions that ran, the most expensive first.
    pub functions: Vec<FunctionProfile>,
    /// Shares of the critical path, the largest first.
    pub critical_path: Vec<(Spent, f64)>,
    pub values: ValuePrediction,
    /// The first [`MAX_TRACE`] instructions, of the last call if one function is measured.
    pub trace: Vec<Traced>,
    pub hot_loop: Option<HotLoop>,
    /// Just past the last instruction.
    pub end: Position,
}

pub(super) struct Profiler {
    sites: Sites,
    /// Executions and cycles, for each site.
    counts: Vec<(u64, u64)>,
    /// A compiled kernel has one, and an ELF program none.
    calls: Option<CallTree>,
    last_commit: Option<u64>,
    predictor: Predictor,
    recorder: Recorder,
    loops: LoopFinder,
}

impl Observer for Profiler {
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        let (Some(site), Some(timing)) = (self.sites.at(record.address), timing) else {
            return;
        };
        let previous = self
            .last_commit
            .replace(timing.commit)
            .unwrap_or(timing.fetch - timing.fetch_gap);
        self.counts[site].0 += 1;
        self.counts[site].1 += timing.commit - previous;
        if let Some(calls) = &mut self.calls {
            calls.charge(site, timing.commit - previous);
        }
        self.predictor.retire(site, record);
        let position = self.recorder.record(site, timing);
        self.loops
            .retire(site, record, position, timing.commit - previous);
    }

    fn pass_over(&mut self, _: &Retired, timing: Option<&Timing>) {
        self.last_commit = timing.map(|timing| timing.commit);
        self.recorder.leave();
    }
}

impl Watcher for Profiler {
    fn message_at(&mut self, range: Range<u64>) {
        self.predictor.message_at(range);
    }
}

pub fn profile(build: &Build, job: &Job) -> Result<Profile, Error> {
    let mut profiler = Profiler::new(Sites::new(build));
    profiler.calls = Some(CallTree::new(&build.compiled));
    build.watch(&build.target, job, &mut profiler)?;
    let functions = (profiler.calls.iter()).flat_map(|calls| by_function(&build.compiled, calls));
    let functions = functions.collect();
    Ok(profiler.finish(functions))
}

impl Profiler {
    pub(super) fn new(sites: Sites) -> Self {
        Profiler {
            counts: vec![(0, 0); sites.all.len()],
            calls: None,
            last_commit: None,
            predictor: Predictor::new(sites.all.len()),
            recorder: Recorder::new(None, 0..MAX_TRACE),
            loops: LoopFinder::new(sites.all.len()),
            sites,
        }
    }

    pub(super) fn finish(self, functions: Vec<FunctionProfile>) -> Profile {
        let Profiler {
            sites,
            counts,
            predictor,
            recorder,
            loops,
            ..
        } = self;
        let mut mix: Vec<(Class, u64)> = Class::ALL.iter().map(|&class| (class, 0)).collect();
        let blank = |line: &Line| LineProfile {
            line: line.clone(),
            instructions: 0,
            cycles: 0,
            critical: 0.0,
        };
        let mut lines: Vec<LineProfile> = sites.lines.iter().map(blank).collect();
        for (site, (instructions, cycles)) in sites.all.iter().zip(counts) {
            lines[site.line].instructions += instructions;
            lines[site.line].cycles += cycles;
            mix.iter_mut()
                .filter(|(class, _)| *class == site.class)
                .for_each(|(_, count)| *count += instructions);
        }

        let end = recorder.next;
        let (trace, links) = recorder.finish();
        let length: u64 = links.iter().map(|link| link.cycles).sum();
        let mut spent: Vec<(Spent, f64)> = Vec::new();
        for link in links {
            let site = &sites.all[trace[link.index].site];
            let share = link.cycles as f64 / length as f64;
            lines[site.line].critical += share;
            let on = link.cause.map_or(Spent::Latency(site.class), Spent::Stall);
            match spent.iter_mut().find(|(other, _)| *other == on) {
                Some((_, total)) => *total += share,
                None => spent.push((on, share)),
            }
        }
        let critical_path = sorted_by(spent, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        lines.retain(|line| line.instructions > 0);
        let lines = sorted_by(lines, |a, b| b.cycles.cmp(&a.cycles));
        Profile {
            sites,
            mix,
            lines,
            functions,
            critical_path,
            values: predictor.finish(),
            trace,
            hot_loop: loops.hottest(),
            end,
        }
    }
}
