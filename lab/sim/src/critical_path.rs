//! Follows each stage's last-arriving input back from the final commit (Fields, Rubin and Bodik,
//! ISCA 2001), which charges every cycle of a run to one instruction and one cause.

use crate::record::{Cause, Timing, Wait};

/// Some cycles of the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The instruction's index in the trace.
    pub index: usize,
    pub cycles: u64,
    /// Nothing, for the instruction's own latency.
    pub cause: Option<Cause>,
}

#[derive(Clone, Copy)]
enum Point {
    Fetch,
    /// The issue, which on an in-order core lets the next instruction go.
    Issue,
    /// When a vector instruction left its queue for its unit.
    Start,
    /// The end of execution, as far as it depends on the inputs needed to issue.
    Execute,
    /// The end of execution, which for a store can be the arrival of its data.
    Complete,
    Commit,
}

/// The critical path of consecutive instructions, from the first fetch to the last commit.
pub fn critical_path(trace: &[Timing]) -> Vec<Link> {
    let (Some(first), Some(last)) = (trace.first(), trace.last()) else {
        return Vec::new();
    };
    let index_of = |sequence: u64| {
        (first.sequence..=last.sequence)
            .contains(&sequence)
            .then(|| (sequence - first.sequence) as usize)
    };
    let waited_for = |wait: Option<Wait>| {
        let point = match wait?.cause {
            Cause::Alias => Point::Execute,
            Cause::VectorQueue => Point::Start,
            _ => Point::Complete,
        };
        Some((index_of(wait?.on)?, point))
    };
    let mut links = Vec::new();
    let mut now = last.commit;
    let mut at = Some((trace.len() - 1, Point::Commit));
    while let Some((index, point)) = at {
        let timing = &trace[index];
        // Charges the cycles back to `then`, or `most` of them.
        let mut charge = |then: u64, most: u64, cause| {
            let cycles = now.saturating_sub(then.max(first.fetch)).min(most);
            now -= cycles;
            links.extend((cycles > 0).then_some(Link {
                index,
                cycles,
                cause,
            }));
        };
        at = match point {
            Point::Commit => match index.checked_sub(1).map(|previous| trace[previous].commit) {
                Some(previous)
                    if previous >= timing.complete && timing.commit > timing.complete =>
                {
                    charge(previous, u64::MAX, Some(Cause::CommitWidth));
                    Some((index - 1, Point::Commit))
                }
                _ => {
                    charge(timing.complete, u64::MAX, Some(Cause::Unit));
                    Some((index, Point::Complete))
                }
            },
            Point::Complete => match timing.late_data.and_then(index_of) {
                Some(producer) => Some((producer, Point::Complete)),
                None => Some((index, Point::Execute)),
            },
            Point::Issue if timing.vector_cycles > 0 => {
                charge(0, timing.issue_delay, Some(Cause::IssueWidth));
                waited_for(timing.entry_wait).or(Some((index, Point::Fetch)))
            }
            Point::Issue | Point::Start | Point::Execute => {
                if matches!(point, Point::Execute) {
                    charge(timing.ready, timing.miss_delay, Some(Cause::DataMiss));
                }
                charge(timing.ready, timing.unit_delay, Some(timing.unit_cause()));
                charge(timing.ready, timing.issue_delay, Some(Cause::IssueWidth));
                charge(
                    timing.ready,
                    u64::MAX,
                    matches!(point, Point::Start).then_some(Cause::VectorUnit),
                );
                waited_for(timing.input_wait).or(Some((index, Point::Fetch)))
            }
            Point::Fetch => {
                let wait = timing
                    .fetch_wait
                    .and_then(|Wait { cause, on }| Some((cause, index_of(on)?)));
                let (then, next) = match wait {
                    None => (first.fetch, None),
                    Some((Cause::Window | Cause::LoadStoreQueue, on)) => {
                        (trace[on].commit, Some((on, Point::Commit)))
                    }
                    Some((Cause::Misprediction | Cause::Barrier | Cause::Replay, on)) => {
                        (trace[on].complete, Some((on, Point::Complete)))
                    }
                    Some((Cause::IssueWidth, on)) => (trace[on].issue, Some((on, Point::Issue))),
                    Some((_, on)) => (trace[on].fetch, Some((on, Point::Fetch))),
                };
                charge(
                    then,
                    u64::MAX,
                    Some(wait.map_or(Cause::FetchWidth, |(cause, _)| cause)),
                );
                next
            }
        };
    }
    links.reverse();
    links
}
