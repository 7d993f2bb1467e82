//! The window of a run that the pipeline viewers show, as they take it.

use std::ops::Range;

use cyclesmith_report::figures::percent;
use cyclesmith_report::pipeline::{Code, Pipeline, Step};
use cyclesmith_sim::{Observer, Retired, Timing};

use super::trace::Recorder;
use super::{MAX_TRACE, Profile, Sites, Traced};
use crate::Error;
use crate::sim::Watcher;

const USUAL_INSTRUCTIONS: usize = 100_000;

/// With neither given, the window holds a pass of the hot loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub from: Option<usize>,
    pub instructions: Option<usize>,
}

/// Does the same run again, for a window that the profile's trace lacks.
pub(super) type Rerun<'a> = &'a dyn Fn(&mut dyn Watcher) -> Result<(), Error>;

struct Tracer<'a>(&'a Sites, Recorder);

impl Observer for Tracer<'_> {
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        if let (Some(site), Some(timing)) = (self.0.at(record.address), timing) {
            self.1.record(site, timing);
        }
    }

    fn pass_over(&mut self, _: &Retired, _: Option<&Timing>) {
        self.1.leave();
    }
}

impl Watcher for Tracer<'_> {}

impl Profile {
    pub(super) fn pipeline(&self, window: Window, rerun: Rerun) -> Result<Pipeline, Error> {
        let (call, range) = self.stretch(window)?;
        let recorded;
        let trace = match self.trace.get(range.clone()) {
            Some(trace) if call == self.end.call => trace,
            _ => {
                let mut tracer = Tracer(&self.sites, Recorder::new(Some(call), range.clone()));
                rerun(&mut tracer)?;
                recorded = tracer.1.finish().0;
                &recorded
            }
        };
        let pass = self
            .pass()
            .filter(|(its_call, pass)| *its_call == call && range.contains(&pass.start));
        let sites = &self.sites;
        let code = sites.all.iter().map(|site| Code {
            address: format!("{:#x}", site.address),
            text: site.text.clone(),
            place: sites.lines[site.line].place.clone(),
            source: sites.lines[site.line].text.clone(),
        });
        Ok(Pipeline {
            code: code.collect(),
            steps: steps(trace),
            first: range.start,
            opening: self.opening(pass.is_some()),
            pass: pass.map(|(_, pass)| pass),
        })
    }

    /// The hot loop's steady pass: a call, and instructions in it.
    fn pass(&self) -> Option<(usize, Range<usize>)> {
        let pass = self.hot_loop?.pass;
        let first = pass.start.instruction;
        Some((pass.start.call, first..first + pass.instructions))
    }

    /// What to record, in the same form.
    fn stretch(&self, window: Window) -> Result<(usize, Range<usize>), Error> {
        let is_free = window.from.is_none() && window.instructions.is_none();
        let (call, from, count) = match self.pass().filter(|_| is_free) {
            Some((call, pass)) if pass.end <= USUAL_INSTRUCTIONS => (call, 0, USUAL_INSTRUCTIONS),
            Some((call, pass)) => {
                let count = pass.len().clamp(USUAL_INSTRUCTIONS, MAX_TRACE);
                let before = count.saturating_sub(pass.len()) / 2;
                (call, pass.start.saturating_sub(before), count)
            }
            None => (
                self.end.call,
                window.from.unwrap_or(0),
                window.instructions.unwrap_or(USUAL_INSTRUCTIONS),
            ),
        };
        if call != self.end.call {
            return Ok((call, from..from + count));
        }
        let length = self.end.instruction;
        if from >= length {
            return Err(Error::Usage(format!(
                "there are {length} instructions, counted from 0, so `--trace-from {from}` is past the end"
            )));
        }
        Ok((call, from..length.min(from + count)))
    }

    fn opening(&self, is_recorded: bool) -> String {
        let Some(hot) = &self.hot_loop else {
            return "No loop repeats in this run.".into();
        };
        let place = |site: usize| &self.sites.lines[self.sites.all[site].line].place;
        let (pass, start) = (hot.pass, hot.pass.start);
        let call = match self.end.call {
            0 => String::new(),
            last => format!(" of call {} of {}", start.call + 1, last + 1),
        };
        format!(
            "The hot loop starts at {:#x}, jumps back at {}, and takes {} of the cycles. \
             A steady pass is {} instructions in {} cycles, from instruction {}{call}. {}",
            self.sites.all[hot.head].address,
            place(hot.latch),
            percent(hot.share),
            pass.instructions,
            pass.cycles,
            start.instruction,
            match is_recorded {
                true => "It is shaded green.",
                false => "To see it, leave out --trace-from and --trace-instructions.",
            }
        )
    }
}

/// With cycles counted from the first fetch.
fn steps(trace: &[Traced]) -> Vec<Step> {
    let first = trace.first().map(|first| first.timing).unwrap_or_default();
    let step = |traced: &Traced| {
        let timing = &traced.timing;
        let producer = timing.late_data.or(timing.input_wait.map(|wait| wait.on));
        Step {
            code: traced.site,
            fetch: timing.fetch - first.fetch,
            dispatched: timing.fetch + Timing::FRONT_END - first.fetch,
            issue: timing.start() - first.fetch,
            complete: timing.complete - first.fetch,
            commit: timing.commit - first.fetch,
            waited_for: producer
                .and_then(|sequence| sequence.checked_sub(first.sequence))
                .map(|index| index as usize),
            critical: traced.critical,
            stalls: timing
                .stalls()
                .map(|(cause, cycles)| (cause.describe(), cycles))
                .collect(),
        }
    };
    trace.iter().map(step).collect()
}
