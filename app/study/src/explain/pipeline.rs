//! A trace, as the pipeline viewers take it.

use cyclesmith_report::pipeline::{Code, Pipeline, Step};
use cyclesmith_sim::Timing;

use super::{Profile, Traced};

impl Profile {
    /// The first `most` instructions of the trace, with cycles counted from the first fetch.
    pub fn pipeline(&self, most: usize) -> Pipeline {
        let sites = &self.sites;
        let code = sites.all.iter().map(|site| Code {
            address: format!("{:#x}", site.address),
            text: site.text.clone(),
            place: sites.lines[site.line].place.clone(),
            source: sites.lines[site.line].text.clone(),
        });
        let first = self
            .trace
            .first()
            .map(|traced| traced.timing)
            .unwrap_or_default();
        let step = |&Traced {
                        site,
                        ref timing,
                        critical,
                    }: &Traced| {
            let producer = timing.late_data.or(timing.input_wait.map(|wait| wait.on));
            Step {
                code: site,
                fetch: timing.fetch - first.fetch,
                dispatched: timing.fetch + Timing::FRONT_END - first.fetch,
                issue: timing.start() - first.fetch,
                complete: timing.complete - first.fetch,
                commit: timing.commit - first.fetch,
                waited_for: producer
                    .and_then(|sequence| sequence.checked_sub(first.sequence))
                    .map(|index| index as usize),
                critical,
                stalls: timing
                    .stalls()
                    .map(|(cause, cycles)| (cause.describe(), cycles))
                    .collect(),
            }
        };
        Pipeline {
            code: code.collect(),
            steps: self.trace.iter().take(most).map(step).collect(),
        }
    }
}
