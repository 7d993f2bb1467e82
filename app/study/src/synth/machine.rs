//! The gates of a whole machine, or of any one circuit.

use cyclesmith_hardware::Design;
use cyclesmith_hardware::synthesis::{self, ACTIVITY, Circuit, Library};
use cyclesmith_report::figures::rounded;
use cyclesmith_target::Target;
use serde::Serialize;

use crate::Error;

/// One synthesised design.
#[derive(Clone, Debug, Serialize)]
pub struct Gates {
    pub design: String,
    pub delay_ns: f64,
    /// Without RAM, as is the power.
    pub area_mm2: f64,
    pub power_mw: f64,
    /// An estimate.
    pub ram_mm2: f64,
    /// Transitions of each net in a cycle, which the power assumes.
    pub activity: f64,
    pub critical_path: String,
    /// The area in thousands of the library's two-input NAND gates, if it has one.
    pub area_kge: Option<f64>,
}

impl Gates {
    pub(crate) fn of_circuit(
        design: &str,
        circuit: &Circuit,
        library: &Library,
    ) -> Result<Self, Error> {
        let report = synthesis::synthesise(circuit, library)?;
        let steps = report
            .critical_path
            .iter()
            .map(|(signal, arrival)| format!("{signal} ({} ns)", rounded(*arrival)));
        Ok(Gates {
            design: design.into(),
            delay_ns: report.delay_ns,
            area_mm2: report.area_mm2,
            power_mw: report.power_mw,
            ram_mm2: report.ram_mm2,
            activity: ACTIVITY,
            critical_path: steps.collect::<Vec<_>>().join(" > "),
            area_kge: report.area_kge,
        })
    }

    /// A whole processing element. The feature size scales only the estimates for its RAM.
    pub fn of_machine(
        target: &Target,
        library: &Library,
        feature_nm: Option<f64>,
    ) -> Result<Self, Error> {
        Self::of_circuit(
            &target.machine().name,
            &Circuit::element(&Design::of(target)?, feature_nm),
            library,
        )
    }
}
