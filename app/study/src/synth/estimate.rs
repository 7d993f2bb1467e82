//! The gates that `try` reports, which need no synthesis of the core.

use cyclesmith_hardware::coprocessor::{Unit, suits_a_unit};
use cyclesmith_hardware::synthesis::{Addition, synthesise};
use cyclesmith_target::machine::{Attach, Limit};
use cyclesmith_target::{Extension, Target};

use super::price::{self, Area};
use super::{Cost, Library, instructions};
use crate::{Error, parallel};

pub struct Estimate {
    /// Each instruction's, and last the adder's.
    pub costs: Vec<Cost>,
    pub area: Area,
    /// Why the instructions can't all be one unit or coprocessor.
    pub apart: Option<Error>,
    pub is_coprocessor: bool,
    /// Whether the model can start one of them on several units at once.
    pub is_copied: bool,
}

fn unit(targets: &[Target; 2], library: &Library) -> Result<Area, Error> {
    let target = &targets[1];
    if let Some(index) = price::added(targets).find(|&index| target.is_optional(index)) {
        return Err(Error::Usage(format!(
            "`{}` comes with an option of the core, whose area `synth` gives",
            target.isa().instructions[index].mnemonic
        )));
    }
    Ok(Area::of(&synthesise(
        &Addition::of(target)?.circuit,
        library,
    )?))
}

/// Those that can be a unit as one, and each of the others by itself. A coprocessor takes all or none.
fn in_parts(
    extension: &Extension,
    targets: &[Target; 2],
    library: &Library,
) -> Result<Area, Error> {
    let target = &targets[1];
    let is_whole = target.machine().custom.attach == Attach::CvXIf
        || price::added(targets).any(|index| !target.is_custom(index));
    let is_member = |index| !is_whole && suits_a_unit(target, index);
    let mut circuits = instructions::circuits(extension, &|index| !is_member(index))?;
    if price::added(targets).any(is_member) {
        circuits.push(Unit::of_suitable(target)?.in_alu(target.isa().word_bits));
    }
    let areas = parallel::map(&circuits, |each| Ok(Area::of(&synthesise(each, library)?)))?;
    Ok(areas.into_iter().reduce(Area::plus).unwrap_or_default())
}

/// The area that `try` reports.
pub(crate) fn area(
    extension: &Extension,
    targets: &[Target; 2],
    library: &Library,
) -> Result<Area, Error> {
    unit(targets, library).or_else(|_| in_parts(extension, targets, library))
}

impl Estimate {
    /// On the usual cells. `targets` are a machine without the extension and with it.
    pub fn of(extension: &Extension, targets: &[Target; 2]) -> Result<Self, Error> {
        let library = super::library(&[])?;
        let (unit, costs) = parallel::both(
            || Ok(unit(targets, &library)),
            || instructions::costs(extension, &library),
        )?;
        Ok(Estimate {
            costs,
            area: (unit.clone()).or_else(|_| in_parts(extension, targets, &library))?,
            apart: unit.err(),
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
}
