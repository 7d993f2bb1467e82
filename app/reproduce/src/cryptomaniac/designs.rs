//! Section 4.2: the four designs' clocks and areas.

use cyclesmith_study::parallel;

use super::measure::MACHINES;
use crate::finding::Finding;
use crate::finding::Published::About;
use crate::{Progress, Report};
use cyclesmith_study::synth::{self, Gates};
use cyclesmith_study::{Error, sim};

/// A design's period in ns, area in mm2 and power in mW.
type Figures = [f64; 3];

/// Table 2, for each of [`MACHINES`].
pub(super) const PUBLISHED: [Figures; 4] = [
    [2.78, 1.93, 606.0],
    [2.66, 1.77, 594.0],
    [2.54, 1.59, 569.0],
    [2.76, 1.69, 587.0],
];

/// Ours, or what is missing.
pub(super) struct Designs(Result<Vec<Gates>, Error>);

impl Designs {
    pub(super) fn synthesise(progress: Progress<'_>) -> Result<Self, Error> {
        let library = match synth::library(&[]) {
            Err(missing @ Error::NotInstalled(_)) => return Ok(Designs(Err(missing))),
            library => library?,
        };
        let gates = parallel::map(&MACHINES, |(_, name)| {
            Gates::of_machine(&sim::target(name, None, &[])?, &library, None)
                .inspect(|_| progress())
        })?;
        Ok(Designs(Ok(gates)))
    }

    /// For each of [`MACHINES`], with RAM in the area. They are the paper's if we have none.
    pub(super) fn figures(&self) -> Vec<Figures> {
        let figures = |gates: &Gates| {
            [
                gates.delay_ns,
                gates.area_mm2 + gates.ram_mm2,
                gates.power_mw,
            ]
        };
        self.0
            .as_ref()
            .map_or(PUBLISHED.into(), |all| all.iter().map(figures).collect())
    }

    pub(super) fn are_ours(&self) -> bool {
        self.0.is_ok()
    }

    /// The period and area at any width: on the line through 2WC and 4WC, moved to 4WNC if it
    /// does not combine.
    pub(super) fn estimate(&self, width: usize, combining: bool) -> [f64; 2] {
        let all = self.figures();
        let four_wide = all[if combining { 0 } else { 3 }];
        [0, 1].map(|figure| {
            four_wide[figure] + (all[0][figure] - all[2][figure]) / 2.0 * (width as f64 - 4.0)
        })
    }

    pub(super) fn table(&self, report: &mut Report) {
        report.page.heading("Table 2: timing, area and power");
        if let Err(missing) = &self.0 {
            let warning = format!(
                "Nothing was synthesised, so every clock and area is the paper's: {missing}"
            );
            report.page.paragraph(&warning);
            let finding = Finding::new(
                "Table 2: synthesised",
                "designs",
                0.0,
                About(MACHINES.len() as f64),
            );
            return report.findings([finding.not_run(warning)]);
        }
        report.page.paragraph(
            "The paper synthesised the execute stage in a 0.25 um library. Ours is the whole element in \
             the OSU 0.18 um cells, with its register file and an estimate for its RAM. Our \
             power assumes an activity, and leaves out wires and RAM.",
        );
        let columns = [("period", "ns"), ("area", "mm2"), ("power", "mW")];
        let designs = MACHINES.iter().zip(self.figures()).zip(PUBLISHED);
        report.findings(designs.flat_map(|(((design, _), ours), published)| {
            columns
                .iter()
                .enumerate()
                .map(move |(place, &(name, unit))| {
                    let item = format!("Table 2: {design} {name}");
                    Finding::new(item, unit, ours[place], About(published[place]))
                })
        }));
    }
}
