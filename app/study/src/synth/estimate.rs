//! The gates that `try` reports, which need no synthesis of the core.

use cyclesmith_hardware::synthesis::{Addition, synthesise};
use cyclesmith_target::machine::{Attach, Limit};
use cyclesmith_target::{Extension, Target};

use super::price::{self, Area};
use super::{Cost, Library, instructions};
use crate::{Error, parallel};

pub struct Estimate {
    /// Each instruction's, and last the adder's.
    pub costs: Vec<Cost>,
    /// The instructions as one unit or coprocessor, or why they can't be one.
    pub unit: Result<Area, Error>,
    pub is_coprocessor: bool,
    /// Whether the model can start one of them on several units at once.
    pub is_copied: bool,
    /// The bits of the vector datapath, if some of them need lanes in it.
    pub datapath: Option<u32>,
}

/// The area of an extension as one unit or coprocessor. `targets` are a machine without it and with it.
pub(crate) fn unit(targets: &[Target; 2], library: &Library) -> Result<Area, Error> {
    let target = &targets[1];
    if let Some(index) = price::added(targets).find(|&index| target.is_optional(index)) {
        return Err(Error::Usage(format!(
            "`{}` comes with an option of the core, whose area `synth` gives",
            target.isa().instructions[index].mnemonic
        )));
    }
    Ok(Area::of(&synthesise(
        &Addition::of(target, price::added(targets))?.circuit,
        library,
    )?))
}

impl Estimate {
    /// On the usual cells. `targets` are a machine without the extension and with it.
    pub fn of(extension: &Extension, targets: &[Target; 2]) -> Result<Self, Error> {
        let library = super::library(&[])?;
        let (unit, costs) = parallel::both(
            || Ok(unit(targets, &library)),
            || instructions::costs(extension, &library),
        )?;
        let has_lanes = costs.iter().any(|cost| cost.lane_bits.is_some());
        let vector = targets[1].machine().vector.as_ref().filter(|_| has_lanes);
        Ok(Estimate {
            datapath: vector.map(|unit| unit.datapath),
            costs,
            unit,
            is_coprocessor: targets[1].machine().custom.attach == Attach::CvXIf,
            is_copied: price::added(targets).any(|index| {
                let step = targets[1].costs()[index].execute;
                targets[1].pools()[step.pool].slots != Limit::Finite(step.slots)
            }),
        })
    }

    fn instructions(&self) -> &[Cost] {
        (self.costs.split_last()).map_or(&[], |(_adder, own)| own)
    }

    pub fn slowest_ns(&self) -> Option<f64> {
        let delays = self.instructions().iter().map(|cost| cost.delay_ns);
        delays.reduce(f64::max)
    }

    /// The unit's, or with none the sum of the instructions', each with as many lanes as the datapath has.
    pub fn area(&self) -> Option<Area> {
        let each = self.instructions().iter().map(|cost| {
            let widths = self.datapath.zip(cost.lane_bits);
            let lanes = f64::from(widths.map_or(1, |(all, one)| all.div_ceil(one)));
            Area {
                mm2: cost.area_mm2 * lanes,
                kge: cost.area_kge.map(|kge| kge * lanes),
            }
        });
        self.unit.clone().ok().or_else(|| each.reduce(Area::plus))
    }
}
