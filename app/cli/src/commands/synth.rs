//! `synth`.

use std::path::PathBuf;

use cyclesmith_files::Output;
use cyclesmith_report::Table;
use cyclesmith_report::figures::rounded;
use cyclesmith_study::lab::extension::{self, Cost, Extension};
use cyclesmith_study::lab::hardware::{self, Gates};
use cyclesmith_study::lab::{self, Target};

use crate::failure::Failure;
use crate::progress;
use crate::rows::FormatOption;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A CryptoManiac from `list machines`, or a .toml file; or the machine that --isa extends
    #[arg(long, value_name = "NAME|FILE", required_unless_present = "isa")]
    machine: Option<String>,
    /// Extensions to synthesise instruction by instruction, over rv64 unless a base comes first
    #[arg(long, value_name = "[BASE+]EXT...")]
    isa: Option<String>,
    /// Override a key of the machine, as in issue_width=3
    #[arg(long, value_name = "KEY=VALUE", requires = "machine")]
    set: Vec<String>,
    /// Also write the instructions' SystemVerilog here
    #[arg(long, value_name = "FILE", requires = "isa")]
    verilog: Option<PathBuf>,
    /// A Liberty file of standard cells [default: OSU 0.18 um]
    #[arg(long, value_name = "FILE")]
    liberty: Option<PathBuf>,
    /// That library's feature size, which scales the estimates for RAM [default: 180]
    #[arg(long, value_name = "NM", requires = "liberty", value_parser = clap::value_parser!(u16).range(1..=2000))]
    feature_nm: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn cost_columns(table: Table<'_, Cost>) -> Table<'_, Cost> {
    (table.text("design", |row| &row.design))
        .figure("delay ns", |row| rounded(row.delay_ns))
        .figure("in adders", |row| format!("{:.2}", row.delay_in_adders))
        .figure("area mm2", |row| format!("{:.4}", row.area_mm2))
        .figure("in adders", |row| format!("{:.2}", row.area_in_adders))
        .figure("power mW", |row| rounded(row.power_mw))
        .notes([
            "Each is its meaning's logic alone: no decoding, registers, memory or wires.",
            "Power is at the fastest clock that its own delay allows.",
        ])
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        (self.liberty.as_deref()).map_or(Ok(()), cyclesmith_files::ledger::protect)?;
        let machine = self.machine.as_deref();
        let described = machine
            .map(|name| extension::machine(name, &self.set))
            .transpose()?;
        match &self.isa {
            Some(isa)
                if self.verilog.is_some()
                    || !described
                        .as_ref()
                        .is_some_and(hardware::is_synthesised_whole) =>
            {
                self.instructions(&extension::load(isa, None, described.as_ref())?)
            }
            isa => self.whole(&lab::target(
                machine.unwrap_or_default(),
                isa.as_deref(),
                &self.set,
            )?),
        }
    }

    fn instructions(&self, extension: &Extension) -> Result<(), Failure> {
        if let Some(path) = &self.verilog {
            Output::write_whole(Some(path), extension::verilog(extension)?.as_bytes())?;
        }
        let library = extension::library(self.liberty.as_deref())?;
        let spinner = progress::spinner("synthesising");
        let costs = extension::costs(extension, &library)?;
        drop(spinner);
        self.format.print(&costs, cost_columns)
    }

    fn whole(&self, target: &Target) -> Result<(), Failure> {
        let library = hardware::library(
            target,
            self.liberty.as_deref(),
            self.feature_nm.map(f64::from),
        )?;
        let spinner = progress::spinner("synthesising");
        let gates = Gates::of_machine(target, &library)?;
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
