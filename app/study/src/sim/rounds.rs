//! Counts a cipher's cycles per round on a CryptoManiac, in simulation.

use std::collections::BTreeMap;

use cyclesmith_sim::{AccessKind, Observer, Retired, Timing};
use cyclesmith_target::cryptomaniac::REQUEST;

use super::build::Watcher;
use super::{Build, Job};
use crate::Error;

/// One of the innermost loops.
struct Watched {
    start: u64,
    end: u64,
    passes: u64,
    /// When the pass under way began, until the loop is left.
    began: Option<u64>,
    /// How many passes took each number of cycles from their start to the next one's.
    lengths: BTreeMap<u64, u64>,
    reads_state: bool,
}

struct Loops<'a> {
    loops: Vec<Watched>,
    is_state: &'a dyn Fn(u64) -> bool,
}

impl Observer for Loops<'_> {
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        let now = timing.map_or(0, |timing| timing.issue);
        for watched in &mut self.loops {
            if !(watched.start..watched.end).contains(&record.address) {
                watched.began = None;
                continue;
            }
            let mut loads = record
                .accesses
                .iter()
                .filter(|access| access.kind == AccessKind::Load);
            watched.reads_state |=
                loads.any(|access| access.address < REQUEST && (self.is_state)(access.address));
            if record.address == watched.start {
                watched.passes += 1;
                if let Some(began) = watched.began.replace(now) {
                    *watched.lengths.entry(now - began).or_default() += 1;
                }
            }
        }
    }
}

impl Watcher for Loops<'_> {}

impl Build {
    /// The cycles of a job, and those that its round loops would take if every pass took as long as
    /// most do. A round loop is an innermost one that reads what key setup wrote.
    pub fn cycles_in_rounds(&self, job: &Job) -> Result<(u64, u64), Error> {
        let element = self.compiled.element();
        let (element, handler) = (element
            .zip(element.and_then(|element| element.handler(&job.operation))))
        .ok_or_else(|| Error::Usage("rounds are counted only on a CryptoManiac".into()))?;
        let state = element.initial_state();
        let loops = handler.loops.iter().map(|each| Watched {
            start: each.addresses.start,
            end: each.addresses.end,
            passes: 0,
            began: None,
            lengths: BTreeMap::new(),
            reads_state: false,
        });
        let is_state = |at| {
            state.iter().any(|piece| {
                (piece.address..piece.address + piece.bytes.len() as u64).contains(&at)
            })
        };
        let mut watcher = Loops {
            loops: loops.collect(),
            is_state: &is_state,
        };
        let run = self.watch(&self.target, job, &mut watcher)?;
        let steady = watcher
            .loops
            .iter()
            .filter(|each| each.reads_state)
            .filter_map(|each| {
                let (length, _) = each.lengths.iter().max_by_key(|(_, count)| **count)?;
                Some(length * each.passes)
            });
        Ok((run.message.cycles, steady.sum()))
    }
}
