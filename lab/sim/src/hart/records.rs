//! Runs code a bundle at a time, and makes the records that an observer gets.

use crate::execute::{Block, State};
use crate::fault::BlockFault;
use crate::memory::Memory;
use crate::observer::Observer;
use crate::record::{Access, RegisterValue, Retired, Timing};
use crate::timing::TimingModel;

/// An observer, with scratch space for its records.
pub(super) struct Records<'a> {
    observer: &'a mut dyn Observer,
    operands: Vec<RegisterValue>,
    results: Vec<RegisterValue>,
    accesses: Vec<Access>,
    timings: Vec<Timing>,
}

impl<'a> Records<'a> {
    /// `None` if the observer wants none.
    pub(super) fn wanted_by(observer: &'a mut dyn Observer) -> Option<Self> {
        observer.is_watching().then(|| Records {
            observer,
            operands: Vec::new(),
            results: Vec::new(),
            accesses: Vec::new(),
            timings: Vec::new(),
        })
    }

    /// Runs a block of one bundle, and shows each of its instructions to the observer.
    #[inline(never)]
    pub(super) fn run(
        &mut self,
        block: &Block,
        state: &mut State,
        memory: &mut Memory,
        timing: Option<&mut (dyn TimingModel + '_)>,
        measuring: bool,
    ) -> Result<u64, BlockFault> {
        let outline = &block.outline;
        let read = |state: &State, register| RegisterValue {
            register,
            value: state.register(register),
        };
        self.operands.clear();
        for footprint in &outline.footprints {
            self.operands
                .extend(footprint.sources.iter().map(|&source| read(state, source)));
        }
        let next = state.run::<true>(block, memory)?;
        self.timings.clear();
        if let Some(timing) = timing {
            timing.trace(outline, &state.log, next, &mut self.timings)?;
        }
        let mut later_operands = self.operands.as_slice();
        for (place, (shape, footprint)) in (0..).zip(outline.shapes.iter().zip(&outline.footprints))
        {
            let timing = self.timings.get(usize::from(place));
            let operands;
            (operands, later_operands) = later_operands.split_at(footprint.sources.len());
            self.results.clear();
            self.results
                .extend(footprint.results.iter().map(|&result| read(state, result)));
            self.accesses.clear();
            // A vector instruction makes any number, and has its bundle to itself.
            let owners = outline.access_places.iter().chain(std::iter::repeat(&0));
            let accesses = state.log.accesses.iter().zip(owners);
            self.accesses.extend(
                accesses
                    .filter(|(_, owner)| **owner == place)
                    .map(|(access, _)| access),
            );
            let record = Retired {
                address: shape.address,
                instruction: shape.instruction as usize,
                operands,
                results: &self.results,
                accesses: &self.accesses,
                taken: shape.control.map(|_| next != outline.end),
            };
            match measuring {
                true => self.observer.retire(&record, timing),
                false => self.observer.pass_over(&record, timing),
            }
        }
        Ok(next)
    }
}
