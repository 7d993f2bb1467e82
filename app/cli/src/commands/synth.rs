//! `synth`.

use std::path::PathBuf;

use cyclesmith_report::figures::rounded;
use cyclesmith_study::lab::hardware::{self, Gates};

use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;
use crate::progress;
use crate::rows::FormatOption;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// A Liberty file of standard cells [default: OSU 0.18 um]
    #[arg(long, value_name = "FILE")]
    liberty: Option<PathBuf>,
    /// That library's feature size, which scales the estimates for RAM [default: 180]
    #[arg(long, value_name = "NM", requires = "liberty", value_parser = clap::value_parser!(u16).range(1..=2000))]
    feature_nm: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let target = self.target.load()?;
        let library = hardware::library(
            &target,
            self.liberty.as_deref(),
            self.feature_nm.map(f64::from),
        )?;
        let spinner = progress::spinner("synthesising");
        let gates = Gates::of_machine(&target, &library)?;
        drop(spinner);
        let notes = [
            format!("Critical path: {}.", gates.critical_path),
            format!(
                "Area and power are the cells' alone, with {} transitions a cycle on each net and no wires. \
                 RAM is estimated for a {} nm process.",
                gates.activity,
                library.feature_nm()
            ),
        ];
        self.format.print(&[gates], |table| {
            (table.text("design", |row| &row.design))
                .figure("delay ns", |row| rounded(row.delay_ns))
                .figure("area mm2", |row| rounded(row.area_mm2))
                .figure("power mW", |row| rounded(row.power_mw))
                .figure("RAM mm2", |row| rounded(row.ram_mm2))
                .notes(notes)
        })
    }
}
