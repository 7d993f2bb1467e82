//! The VLIW core: fetch, decode, execute and write back, a bundle at a time.
//!
//! A bundle waits in decode until its operands are ready and no product is on its way to a
//! register that it writes. A branch is predicted taken if the target buffer holds its bundle.

mod rules;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use cyclesmith_target::Target;

use self::rules::Bundle;
use super::{Outline, TimingModel};
use crate::counters::Counters;
use crate::fault::BlockFault;
use crate::record::{Access, Cause, Log, Timing, Wait};

#[derive(Clone, Copy, Default)]
struct Produced {
    ready: u64,
    slot: usize,
    sequence: u64,
}

pub(super) struct Vliw<'a> {
    target: &'a Target,
    bundles: HashMap<u64, Bundle>,
    registers: Vec<Vec<Produced>>,
    /// Bundles with the address that followed them, oldest first.
    targets: VecDeque<(u64, u64)>,
    /// Where this call's code starts, and its bundles' alignment with it.
    start: u64,
    /// The cycle in which the next bundle would execute, if nothing held it back.
    next_issue: u64,
    mispredicted: bool,
    sequence: u64,
    counters: Counters,
}

impl TimingModel for Vliw<'_> {
    fn counters(&self) -> Counters {
        self.counters
    }

    fn needs_single_bundles(&self) -> bool {
        true
    }

    /// It has no caches.
    fn preload(&mut self, _: Range<u64>, _: bool) {}

    /// Begins a request, whose code may be new, with an empty pipeline and target buffer.
    fn restart(&mut self, start: u64) {
        self.bundles.clear();
        self.targets.clear();
        self.start = start;
        self.next_issue = self.counters.cycles + Timing::FRONT_END;
        self.mispredicted = false;
    }

    fn time(&mut self, block: &Outline, log: &Log, next: u64) -> Result<(), BlockFault> {
        self.issue(block, &log.accesses, next).map(drop)
    }

    fn trace(
        &mut self,
        block: &Outline,
        log: &Log,
        next: u64,
        timings: &mut Vec<Timing>,
    ) -> Result<(), BlockFault> {
        let first = self.issue(block, &log.accesses, next)?;
        timings.push(first);
        // The bundle's waits are charged to its first slot alone.
        timings.extend((1..block.shapes.len() as u64).map(|slot| Timing {
            sequence: first.sequence + slot,
            fetch_wait: None,
            fetch_gap: 0,
            input_wait: None,
            ..first
        }));
        Ok(())
    }
}

impl<'a> Vliw<'a> {
    pub(super) fn new(target: &'a Target) -> Self {
        let files = target.isa().register_files.iter();
        Vliw {
            target,
            bundles: HashMap::new(),
            registers: files
                .map(|file| vec![Produced::default(); file.names.len()])
                .collect(),
            targets: VecDeque::new(),
            start: 0,
            next_issue: Timing::FRONT_END,
            mispredicted: false,
            sequence: 0,
            counters: Counters::default(),
        }
    }

    fn issue(
        &mut self,
        block: &Outline,
        accesses: &[Access],
        next: u64,
    ) -> Result<Timing, BlockFault> {
        let target = self.target;
        if !self.bundles.contains_key(&block.start) {
            rules::check_place(target, block, self.start)?;
            self.bundles
                .insert(block.start, rules::check_slots(target, block)?);
        }
        rules::check_accesses(target, block, accesses)?;
        let (machine, bundle) = (target.machine(), &self.bundles[&block.start]);
        let lost = u64::from(self.mispredicted) * u64::from(machine.branch.penalty);
        let earliest = self.next_issue + lost;
        let (mut issue, mut input_wait) = (earliest, None);
        for used in &bundle.uses {
            let produced = self.registers[used.register.0][used.register.1];
            let crossing = match used.writes {
                None => machine.bypass_delay(produced.slot, used.slot),
                Some(_) => 0,
            };
            if produced.ready + u64::from(crossing) > issue {
                issue = produced.ready + u64::from(crossing);
                input_wait = Some(Wait {
                    cause: Cause::Operand,
                    on: produced.sequence,
                });
            }
        }
        for used in &bundle.uses {
            if let Some(latency) = used.writes {
                self.registers[used.register.0][used.register.1] = Produced {
                    ready: issue + u64::from(latency),
                    slot: used.slot,
                    sequence: self.sequence + used.slot as u64,
                };
            }
        }
        let timing = Timing {
            sequence: self.sequence,
            fetch: earliest - Timing::FRONT_END,
            ready: issue,
            issue,
            complete: issue + 1,
            commit: issue + 1,
            fetch_wait: self.sequence.checked_sub(1).map(|on| Wait {
                cause: match self.mispredicted {
                    true => Cause::Misprediction,
                    false => Cause::FetchWidth,
                },
                on,
            }),
            fetch_gap: 1 + lost,
            input_wait,
            ..Timing::default()
        };
        self.counters.instructions += bundle.instructions;
        self.counters.mispredictions += u64::from(self.mispredicted);
        self.counters.cycles = issue + 2;
        self.sequence += block.shapes.len() as u64;
        self.next_issue = issue + 1;
        self.mispredicted = false;
        if block.shapes.iter().any(|shape| shape.control.is_some()) {
            self.counters.branches += 1;
            self.predict(block, next, machine.branch.target_buffer as usize);
        }
        Ok(timing)
    }

    fn predict(&mut self, block: &Outline, next: u64, entries: usize) {
        let entry = self.targets.iter_mut().find(|(at, _)| *at == block.start);
        self.mispredicted = entry.as_ref().map_or(block.end, |entry| entry.1) != next;
        match entry {
            _ if next == block.end => {}
            Some(entry) => entry.1 = next,
            None => {
                if self.targets.len() == entries {
                    self.targets.pop_front();
                }
                self.targets.push_back((block.start, next));
            }
        }
    }
}
