//! What a whole extension costs on a machine: its area, alone and against the core's, and the clock.

use cyclesmith_hardware::cores::Core;
use cyclesmith_hardware::synthesis::{
    Addition, Circuit, Configuration, Library, Report, synthesise,
};
use cyclesmith_target::Target;
use cyclesmith_target::machine::Attach;

use crate::{Error, parallel};

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub mm2: f64,
    /// If the library has a two-input NAND gate.
    pub kge: Option<f64>,
}

impl Area {
    pub(super) fn of(report: &Report) -> Self {
        Area {
            mm2: report.area_mm2,
            kge: report.area_kge,
        }
    }

    fn times(self, factor: f64) -> Self {
        Area {
            mm2: self.mm2 * factor,
            kge: self.kge.map(|kge| kge * factor),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Area {
            mm2: self.mm2 + other.mm2,
            kge: self.kge.zip(other.kge).map(|(a, b)| a + b),
        }
    }
}

pub(super) struct Price {
    /// The custom instructions with their logic shared: a unit for the ALU, or a coprocessor. There
    /// is none if the core can be built with every instruction.
    pub unit: Option<Report>,
    /// Or why the core could not be synthesised.
    pub on_core: Result<OnCore, Error>,
}

pub(super) struct OnCore {
    /// Without the extension.
    pub core: Report,
    /// What the core grows by to have CV-X-IF, with the adapter.
    pub interface: Option<Area>,
    /// What it grows by to have its own optional instructions.
    pub option: Option<Area>,
    /// The clock period that the extension needs, with the core's logic before and after it.
    pub path_ns: f64,
}

impl Price {
    /// `targets` are a machine without an extension and with it, as `Extension::targets` gives
    /// them. `core` is the machine's, or why it can't be had.
    ///
    /// The first call for a core takes about a minute. After that the core comes from the cache, and
    /// only the unit is synthesised, so make one call before making many at once.
    pub(super) fn of(
        targets: &[Target; 2],
        addition: Option<&Addition>,
        core: Result<&Core, &Error>,
        library: &Library,
    ) -> Result<Self, Error> {
        let (unit, fitting) = parallel::both(
            || {
                let unit = addition.map(|each| synthesise(&each.circuit, library));
                Ok(unit.transpose()?)
            },
            || {
                Ok((core.map_err(Error::clone))
                    .and_then(|core| Fitting::of(targets, addition, core, library)))
            },
        )?;
        let on_core = match (&unit, fitting) {
            (None, Err(error)) => return Err(error),
            (unit, fitting) => fitting.map(|fitting| fitting.with(unit.as_ref())),
        };
        Ok(Price { unit, on_core })
    }

    /// All that the extension adds, or the unit's alone if there is no core.
    pub(super) fn area(&self) -> Area {
        let in_core = (self.on_core.iter()).flat_map(|each| [each.interface, each.option]);
        let parts = in_core.chain([self.unit.as_ref().map(Area::of)]);
        parts.flatten().reduce(Area::plus).unwrap_or_default()
    }

    /// That area over the core's without the extension.
    pub(super) fn share_of_core(&self) -> Option<f64> {
        Some(self.area().mm2 / self.on_core.as_ref().ok()?.core.area_mm2)
    }

    pub(super) fn lengthens_critical_path(&self) -> Option<bool> {
        let on_core = self.on_core.as_ref().ok()?;
        Some(on_core.path_ns > on_core.core.delay_ns)
    }
}

/// In thousands of gates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CoreArea {
    pub core: f64,
    /// What the core grows by to reach a coprocessor, if it needs one.
    pub interface: f64,
}

/// That of the first of `targets`, and of an interface that suits the second.
pub(crate) fn core_area(targets: &[Target; 2], library: &Library) -> Result<CoreArea, Error> {
    let core = Core::for_synthesis(&targets[0], None)?;
    let on_core = Fitting::of(targets, addition(targets)?.as_ref(), &core, library)?.on_core;
    Ok(CoreArea {
        core: on_core.core.area_kge.unwrap_or_default(),
        interface: (on_core.interface.and_then(|area| area.kge)).unwrap_or_default(),
    })
}

/// The places of the instructions that an extension adds.
pub(super) fn added([without, with]: &[Target; 2]) -> std::ops::Range<usize> {
    without.isa().instructions.len()..with.isa().instructions.len()
}

/// `None` if the core needs only an option of its own.
pub(super) fn addition(targets: &[Target; 2]) -> Result<Option<Addition>, Error> {
    let target = &targets[1];
    let is_option = added(targets).any(|index| target.is_optional(index))
        && !added(targets).any(|index| target.is_custom(index));
    Ok((!is_option)
        .then(|| Addition::of(target, added(targets)))
        .transpose()?)
}

/// All that a price needs of the core.
struct Fitting {
    on_core: OnCore,
    /// The delays before a unit and after it.
    surroundings_ns: [f64; 2],
}

impl Fitting {
    fn of(
        [without, with]: &[Target; 2],
        addition: Option<&Addition>,
        core: &Core,
        library: &Library,
    ) -> Result<Self, Error> {
        let [plain, optioned] = [without, with].map(|target| Configuration::of(core, target));
        let attach = with.machine().custom.attach;
        let has_option = optioned != plain;
        let coprocessor = addition.filter(|_| attach == Attach::CvXIf);
        let interfaced = coprocessor.map(|each| optioned.with_interface(each.reads));
        let for_area = |configuration| {
            core.circuit(configuration).map(|circuit| Circuit {
                for_area: true,
                ..circuit
            })
        };
        let surroundings = (addition.map(|_| core.surroundings(&optioned, attach))).transpose()?;
        let (operands, result) = surroundings
            .map(|each| (each.operands, each.result))
            .unzip();
        let circuits = [
            has_option.then(|| core.circuit(&optioned)).transpose()?,
            operands,
            result,
            (has_option || interfaced.is_some())
                .then(|| for_area(&plain))
                .transpose()?,
            has_option.then(|| for_area(&optioned)).transpose()?,
            interfaced.as_ref().map(for_area).transpose()?,
            addition.map_or(Ok(None), |each| each.adapter(core))?,
        ];
        let (whole, reports) = parallel::both(
            || Ok(synthesise(&core.circuit(&plain)?, library)?),
            || {
                parallel::map(&circuits, |circuit| {
                    let report = circuit.as_ref().map(|each| synthesise(each, library));
                    Ok(report.transpose()?)
                })
            },
        )?;
        let [
            whole_optioned,
            operands,
            result,
            least,
            least_optioned,
            least_interfaced,
            adapter,
        ] = std::array::from_fn(|place| reports[place].as_ref());
        let growth = |from: Option<&Report>, to: Option<&Report>| {
            let share = (to?.area_mm2 - from?.area_mm2) / least?.area_mm2;
            Some(Area::of(&whole).times(share.max(0.0)))
        };
        let delay = |report: Option<&Report>| report.map_or(0.0, |report| report.delay_ns);
        let in_core = growth(least_optioned.or(least), least_interfaced);
        Ok(Fitting {
            surroundings_ns: [operands, result].map(delay),
            on_core: OnCore {
                interface: (in_core.zip(adapter)).map(|(area, more)| area.plus(Area::of(more))),
                option: growth(least, least_optioned),
                path_ns: delay(whole_optioned),
                core: whole,
            },
        })
    }

    fn with(self, unit: Option<&Report>) -> OnCore {
        let [operands_ns, result_ns] = self.surroundings_ns;
        let through_unit = unit.map_or(0.0, |unit| unit.period_between(operands_ns, result_ns));
        OnCore {
            path_ns: self.on_core.path_ns.max(through_unit),
            ..self.on_core
        }
    }
}
