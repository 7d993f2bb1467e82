//! How long a vector instruction holds its unit.

use cyclesmith_lang::isa::Access as Direction;
use cyclesmith_lang::isa::vector::{Placement, Shape};
use cyclesmith_target::machine::VectorUnit;

use crate::record::{Access, Extent, Pace, VectorWork};
use crate::timing::pipeline::Stage;

#[derive(Clone, Copy)]
pub(super) struct Occupancy {
    /// Those that it spends time on.
    pub(super) elements: u32,
    pub(super) cycles: u32,
    /// Results come this many cycles apart, since a beat or a group of elements takes so long.
    pub(super) grain: u32,
    /// From the last cycle of some elements to their results.
    pub(super) latency: u32,
}

impl Occupancy {
    pub(super) fn of(
        unit: &VectorUnit,
        work: &VectorWork,
        stage: Stage,
        accesses: &[Access],
    ) -> Self {
        let usage = &*work.usage;
        let most = usage.grouping.most_elements();
        let elements = match usage.extent {
            Extent::Length if !unit.follows_length => most,
            _ => work.elements.max(1),
        };
        let bits = element_bits(unit, work);
        let beats_of = |elements: u32| (elements * bits).div_ceil(unit.datapath);
        let (beats, width) = (beats_of(elements), unit.memory_width / 8);
        let transfers = elements * usage.bytes_moved.div_ceil(width);
        let cycles = match usage.pace {
            Pace::Beats => beats,
            Pace::Reduction => {
                // The last step takes in the value that the reduction starts from.
                let halvings = (unit.datapath / bits)
                    .min(elements)
                    .next_power_of_two()
                    .ilog2();
                beats + (halvings + 1) * stage.latency + unit.reduction_penalty
            }
            Pace::Serial => {
                elements.div_ceil(usage.group) * stage.latency.max(beats_of(usage.group))
            }
            Pace::Gather if unit.gathers_singly => elements + unit.gather_penalty,
            Pace::Gather => beats * beats_of(most) + unit.gather_penalty,
            Pace::Contiguous { fields } if fields <= unit.segment_fields => {
                // A mask hides where the first element is.
                let first = accesses.first().filter(|_| !usage.is_masked);
                let skew = first.map_or(0, |first| first.address % u64::from(width)) as u32;
                (skew + elements * usage.bytes_moved)
                    .div_ceil(width)
                    .max(beats)
            }
            Pace::Contiguous { .. } => transfers,
            Pace::Scattered => transfers.div_ceil(unit.scattered).max(beats),
        };
        Occupancy {
            elements,
            cycles: cycles * stage.interval,
            grain: beats_of(usage.group) * stage.interval,
            latency: match usage.pace {
                Pace::Reduction | Pace::Serial => 1,
                _ => stage.latency,
            },
        }
    }
}

/// The part of the datapath that each element takes.
fn element_bits(unit: &VectorUnit, work: &VectorWork) -> u32 {
    let usage = &*work.usage;
    let streamed =
        || (usage.operands.iter()).filter(|each| each.shape.placement != Placement::First);
    let own = usage.grouping.element_bits;
    let widens = usage.pace == Pace::Beats
        && streamed().any(|each| each.access != Direction::In && each.shape.bits > own);
    let bits = |shape: Shape| match shape.placement {
        // Those of a load or a store are counted as bytes of memory.
        Placement::Fields if usage.bytes_moved == 0 => shape.bits * shape.parts as u32,
        _ => shape.bits,
    };
    let widest = streamed().map(|each| bits(each.shape)).max().unwrap_or(1);
    if widens && unit.widens_at_full_rate {
        widest / 2
    } else {
        widest
    }
}
