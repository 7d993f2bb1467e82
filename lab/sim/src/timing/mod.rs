//! Turns executed instructions into cycles. `docs/processors/simulator.md` states the rules.

mod caches;
mod keeper;
mod outline;
mod pipeline;
mod predictor;
mod recording;
mod reservations;
mod return_stack;
mod sbox;
mod stores;
mod vliw;

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::Target;
use cyclesmith_target::machine::Model;

pub(crate) use self::caches::Hierarchy;
pub(crate) use self::outline::{Footprint, Outline, REGISTER_NUMBERS};
use self::outline::{NO_RESULT, NO_SOURCE, Shape};
use self::pipeline::Pipeline;
use self::recording::Recorder;
pub use self::recording::Recording;
use self::vliw::Vliw;
use crate::counters::Counters;
use crate::fast_paths::Policy;
use crate::fault::BlockFault;
use crate::record::{Log, Timing};

/// One core's timing. A hart runs a block, and then tells its model what happened. The model can
/// change nothing but the count of cycles.
pub(crate) trait TimingModel {
    /// Totals since the model was made.
    fn counters(&self) -> Counters;

    /// Whether it must be given blocks of one bundle.
    fn needs_single_bundles(&self) -> bool;

    /// Puts a range of addresses in whatever caches and TLBs it has.
    fn preload(&mut self, range: Range<u64>, is_code: bool);

    /// What it would share with other cores.
    fn caches(&mut self) -> Option<&mut Hierarchy> {
        None
    }

    /// Sets when it replays blocks, if it can.
    fn memoise(&mut self, _: Policy) {}

    /// How many instructions it has replayed.
    fn replayed(&self) -> u64 {
        0
    }

    /// All that it has been told, if it keeps that and could.
    fn take_recording(&mut self) -> Option<Recording> {
        None
    }

    /// Empties the pipeline, before execution starts again at `address`.
    fn restart(&mut self, address: u64);

    /// Comes before a block whose first instruction's time depends on these two values.
    fn tell_operands(&mut self, _first: &Shape, _operands: [u64; 2]) {}

    /// Times a block that left this log and went on at `next`. It fails if the block breaks a
    /// rule of the machine.
    fn time(&mut self, block: &Outline, log: &Log, next: u64) -> Result<(), BlockFault>;

    /// Counts the same cycles for a block of one bundle, and appends what held back each instruction.
    fn trace(
        &mut self,
        block: &Outline,
        log: &Log,
        next: u64,
        timings: &mut Vec<Timing>,
    ) -> Result<(), BlockFault>;
}

/// The model that the target's machine names.
pub(crate) fn model(target: &Target) -> Result<Box<dyn TimingModel + '_>, Diagnostic> {
    Ok(match target.machine().model {
        Model::OutOfOrder | Model::InOrder => Box::new(pipeline(target)?),
        Model::Vliw => Box::new(Vliw::new(target)),
    })
}

/// The same, which records its run unless it is a VLIW.
pub(crate) fn recorder(target: &Target) -> Result<Box<dyn TimingModel + '_>, Diagnostic> {
    match target.machine().model {
        Model::Vliw => model(target),
        _ => Ok(Box::new(Recorder::new(pipeline(target)?))),
    }
}

fn pipeline(target: &Target) -> Result<Pipeline, Diagnostic> {
    Pipeline::new(target).ok_or_else(|| {
        Diagnostic::new(format!(
            "machine `{}` has too many limited units and ports to simulate",
            target.machine().name
        ))
        .help("set the counts that don't matter to \"unlimited\"")
    })
}
