//! The area of each design in a study, from `synth`. A design is a machine, an instruction set and a
//! value of each key under `[set]`.

use std::ffi::OsStr;

use cyclesmith_target::machine::{Evidence, Model};

use super::Row;
use super::inputs::{Design, Loader};
use super::panels::Choice;
use super::study::Study;
use crate::Error;
use crate::synth::{Kind, Outcome, Request, Whole};

/// In square millimetres. The two kinds can't be compared.
#[derive(Clone)]
pub(super) enum Area {
    Whole(f64),
    /// Only what custom instructions add, and why the core is left out.
    Added(f64, String),
    Unknown(String),
}

impl Area {
    pub(super) fn whole(&self) -> Option<f64> {
        match self {
            Self::Whole(mm2) => Some(*mm2),
            _ => None,
        }
    }

    pub(super) fn added(&self) -> Option<f64> {
        match self {
            Self::Added(mm2, _) => Some(*mm2),
            _ => None,
        }
    }

    pub(super) fn why_not_whole(&self) -> Option<&str> {
        match self {
            Self::Whole(_) => None,
            Self::Added(_, why) | Self::Unknown(why) => why.lines().next(),
        }
    }
}

pub(super) type Areas = Vec<(Choice, Area)>;

/// Gives each row its design's area too. `progress` is called after each design.
pub(super) fn measure(
    study: &Study,
    loader: &Loader,
    rows: &mut [Row],
    progress: &dyn Fn(),
) -> Areas {
    let lists = |of_design| {
        (0..study.axes.len()).filter(move |&axis| study.axes[axis].role.is_hardware() == of_design)
    };
    let workloads = Choice::each(study, lists(false), usize::MAX);
    let points = |design: &Choice| {
        let first = design.offset(study);
        workloads.iter().map(move |work| first + work.offset(study))
    };
    // One at a time, so that designs find a core that they share in the cache.
    let designs = Choice::each(study, lists(true), usize::MAX).into_iter();
    let mut areas = Areas::from_iter(designs.map(|design| {
        let area = match points(&design).find(|&point| rows[point]["error"].is_null()) {
            Some(point) => loader
                .design(&study.point(point))
                .and_then(|design| of_design(&design)),
            None => Err(Error::Failed("all of its points failed".into())),
        };
        progress();
        (
            design,
            area.unwrap_or_else(|error| Area::Unknown(error.to_string())),
        )
    }));
    // Adding nothing is a figure only beside designs that add something.
    if !areas.iter().any(|(_, area)| area.added() > Some(0.0)) {
        for (_, area) in &mut areas {
            if let Area::Added(_, why) = area {
                *area = Area::Unknown(std::mem::take(why));
            }
        }
    }
    for (design, area) in &areas {
        for point in points(design) {
            rows[point].insert("area_mm2".into(), area.whole().into());
            rows[point].insert("added_area_mm2".into(), area.added().into());
        }
    }
    areas
}

fn synth(machine: &OsStr, isa: Option<&OsStr>, overrides: &[String]) -> Result<Outcome, Error> {
    let request = Request {
        machine: Some(machine),
        isa,
        overrides,
        verilog: None,
        liberty: &[],
        feature_nm: None,
        rtl_dir: None,
    };
    request.run()
}

fn of_design(design: &Design) -> Result<Area, Error> {
    let (target, named) = (&design.target, &design.named);
    let machine = target.machine();
    if machine.vector.is_some() {
        return Ok(Area::Unknown("there is no RTL for a vector unit".into()));
    }
    let has_option = (0..target.isa().instructions.len()).any(|index| target.is_optional(index));
    // The RTL is the core as its makers wrote it, so its area is not that of a changed model.
    let core = match (&machine.rtl, machine.evidence) {
        (Some(core), Evidence::Rtl) => Ok(core),
        (Some(core), _) => Err(format!("its timing was changed from that of {core}'s RTL")),
        (None, _) => Err(format!("there is no RTL for `{}`", machine.name)),
    };
    let outcome = if machine.model == Model::Vliw || has_option || target.has_custom() {
        synth(
            named.machine.as_ref(),
            Some(named.isa.as_ref()),
            &named.overrides,
        )?
    } else {
        let isa = [format!("isa={}", named.isa)];
        let alone = |core: &String| synth(core.as_ref(), None, &isa).map_err(|why| why.to_string());
        match core.clone().and_then(alone) {
            Ok(outcome) => outcome,
            Err(why) => return Ok(Area::Added(0.0, why)),
        }
    };
    Ok(match outcome {
        Outcome::Machine(gates) | Outcome::Core(gates) => {
            Area::Whole(gates.area_mm2 + gates.ram_mm2)
        }
        Outcome::Instructions(_, whole) => extended(&whole, core.err(), has_option),
    })
}

/// `unlike_its_rtl` says why a core's figure would not be this machine's.
fn extended(whole: &Whole, unlike_its_rtl: Option<String>, has_option: bool) -> Area {
    let first = |kind| whole.rows.iter().find(|row| row.kind == kind);
    let mm2 = |kind| first(kind)?.area_mm2;
    let note = first(Kind::Extension)
        .and_then(|row| row.note.clone())
        .unwrap_or_default();
    match (mm2(Kind::Extension), mm2(Kind::Core), unlike_its_rtl) {
        (None, ..) => Area::Unknown(note),
        (Some(added), Some(core), None) => Area::Whole(core + added),
        // Without the core, the instructions that it can be built with would seem to be free.
        (Some(_), None, _) if has_option => Area::Unknown(note),
        (Some(added), _, why) => Area::Added(added, why.unwrap_or(note)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::synth;

    #[test]
    fn a_core_counts_only_where_the_model_is_its_rtl() {
        let row = |(kind, mm2)| synth::Row {
            kind,
            area_mm2: Some(mm2),
            ..synth::Row::default()
        };
        let rows = [
            (Kind::Extension, 0.25),
            (Kind::Core, 1.0),
            (Kind::Core, 1.5),
        ];
        let area = |count: usize, changed: bool, has_option| {
            let whole = Whole {
                rows: rows[..count].iter().copied().map(row).collect(),
                notes: Vec::new(),
            };
            let area = extended(&whole, changed.then(String::new), has_option);
            (area.whole(), area.added())
        };
        assert_eq!(area(3, false, true), (Some(1.25), None));
        assert_eq!(area(3, true, true), (None, Some(0.25)));
        assert_eq!(area(1, false, false), (None, Some(0.25)));
        assert_eq!(area(1, false, true), (None, None));
    }
}
