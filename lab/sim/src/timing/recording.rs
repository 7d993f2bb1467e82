//! Keeps all that a pipeline was told in a run, so that other machines can time it without running it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::Target;

use super::pipeline::{Inheritance, Pipeline};
use super::{Outline, Shape, TimingModel};
use crate::counters::Counters;
use crate::fault::BlockFault;
use crate::record::{Access, Log, Timing};

/// The most that one recording takes, and that all of a process's take together.
const MOST_BYTES: usize = 32 << 20;
const MOST_IN_ALL: usize = 256 << 20;
/// The most cores whose memos a recording keeps.
const MOST_MEMOS: usize = 16;

static KEPT: AtomicUsize = AtomicUsize::new(0);

/// Bytes that count towards [`MOST_IN_ALL`] until it is dropped.
struct Share(usize);

impl Share {
    fn of(bytes: usize) -> Option<Self> {
        let (before, share) = (KEPT.fetch_add(bytes, Ordering::Relaxed), Share(bytes));
        (before + bytes <= MOST_IN_ALL).then_some(share)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        KEPT.fetch_sub(self.0, Ordering::Relaxed);
    }
}

enum Event {
    Preload(Range<u64>, bool),
    Restart(u64),
    /// Those of the next block.
    Operands([u64; 2]),
    Block {
        number: u32,
        accesses: u32,
        next: u64,
    },
}

fn copy(block: &Outline) -> Outline {
    block.beginning(block.shapes.len())
}

#[derive(Default)]
struct Events {
    blocks: Vec<Outline>,
    events: Vec<Event>,
    accesses: Vec<Access>,
}

impl Events {
    fn bytes(&self) -> usize {
        size_of_val(&self.events[..]) + size_of_val(&self.accesses[..])
    }

    fn time(&self, model: &mut Pipeline) -> Vec<Counters> {
        let outlines = Vec::from_iter(self.blocks.iter().map(copy));
        let mut later = &self.accesses[..];
        let (mut marks, mut operands) = (Vec::new(), None);
        for event in &self.events {
            match *event {
                Event::Preload(ref range, is_code) => model.preload(range.clone(), is_code),
                Event::Restart(address) => {
                    marks.push(model.counters());
                    model.restart(address);
                }
                Event::Operands(values) => operands = Some(values),
                Event::Block {
                    number,
                    accesses,
                    next,
                } => {
                    let (block, own) = (&outlines[number as usize], ..accesses as usize);
                    if let Some(operands) = operands.take() {
                        model.tell_operands(&block.shapes[0], operands);
                    }
                    model.time_scalars(block, later.split_off(own).unwrap_or_default(), next);
                }
            }
        }
        marks.push(model.counters());
        marks.windows(2).map(|ends| ends[1] - ends[0]).collect()
    }
}

/// A run whose course can't depend on its timing.
pub struct Recording {
    recorded: Events,
    /// What pipelines have learnt of it, the latest last.
    memos: Mutex<Vec<(Inheritance, Share)>>,
    _share: Share,
}

impl Recording {
    /// What each of the run's calls takes on a target that differs from the recorded one only in
    /// [run-time keys](Target::retimed).
    pub fn time(&self, target: &Target) -> Result<Vec<Counters>, Diagnostic> {
        let mut model = super::pipeline(target)?;
        let memos = || self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        let suitable = memos()
            .extract_if(.., |(memo, _)| memo.suits(&model))
            .next();
        if let Some((memo, _)) = suitable {
            model.inherit(memo);
        }
        let calls = self.recorded.time(&mut model);
        let memo = model.bequeath();
        let mut memos = memos();
        if memos.len() == MOST_MEMOS {
            memos.remove(0);
        }
        memos.extend(Share::of(memo.bytes()).map(|share| (memo, share)));
        Ok(calls)
    }
}

pub(super) struct Recorder {
    pipeline: Pipeline,
    /// Absent once the run has done what can't be recorded.
    recorded: Option<Events>,
}

impl Recorder {
    pub(super) fn new(pipeline: Pipeline) -> Self {
        let recorded = Some(Events::default());
        Recorder { pipeline, recorded }
    }

    fn note(&mut self, event: Event) {
        if let Some(recorded) = &mut self.recorded {
            recorded.events.push(event);
        }
    }

    /// `None` if it is too much, or if the code could read the clock or has vectors.
    fn note_block(&mut self, block: &Outline, log: &Log, next: u64) -> Option<()> {
        let (recorded, number) = (self.recorded.as_mut()?, self.pipeline.number(block));
        if number == recorded.blocks.len() {
            (!block.shapes.iter().any(|shape| shape.barrier)).then_some(())?;
            recorded.blocks.push(copy(block));
        }
        recorded.accesses.extend_from_slice(&log.accesses);
        recorded.events.push(Event::Block {
            number: number as u32,
            accesses: log.accesses.len() as u32,
            next,
        });
        (log.vectors.is_empty() && recorded.bytes() <= MOST_BYTES).then_some(())
    }
}

impl TimingModel for Recorder {
    fn counters(&self) -> Counters {
        self.pipeline.counters()
    }

    fn needs_single_bundles(&self) -> bool {
        false
    }

    fn preload(&mut self, range: Range<u64>, is_code: bool) {
        self.note(Event::Preload(range.clone(), is_code));
        self.pipeline.preload(range, is_code);
    }

    fn restart(&mut self, address: u64) {
        self.note(Event::Restart(address));
        self.pipeline.restart(address);
    }

    fn tell_operands(&mut self, first: &Shape, operands: [u64; 2]) {
        self.note(Event::Operands(operands));
        self.pipeline.tell_operands(first, operands);
    }

    fn time(&mut self, block: &Outline, log: &Log, next: u64) -> Result<(), BlockFault> {
        if self.note_block(block, log, next).is_none() {
            self.recorded = None;
        }
        self.pipeline.time(block, log, next)
    }

    fn trace(
        &mut self,
        block: &Outline,
        log: &Log,
        next: u64,
        timings: &mut Vec<Timing>,
    ) -> Result<(), BlockFault> {
        self.recorded = None;
        self.pipeline.trace(block, log, next, timings)
    }

    fn take_recording(&mut self) -> Option<Recording> {
        let mut recorded = self.recorded.take()?;
        recorded.events.shrink_to_fit();
        recorded.accesses.shrink_to_fit();
        Some(Recording {
            _share: Share::of(recorded.bytes())?,
            recorded,
            memos: Mutex::default(),
        })
    }
}
