//! `synth`.

use std::path::PathBuf;

use cyclesmith_files::Output;
use cyclesmith_report::Table;
use cyclesmith_report::figures::{or_dash, rounded};
use cyclesmith_study::sim::{self, Extension, Target};
use cyclesmith_study::synth::{self, Cost, DEFAULT_FEATURE_NM, Gates};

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
    /// The Liberty files of one corner of some standard cells, plain or gzipped [default: OSU 0.18 um]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    liberty: Vec<PathBuf>,
    /// That library's feature size, which scales the estimates for RAM [default: 180]
    #[arg(long, value_name = "NM", requires = "liberty", value_parser = clap::value_parser!(u16).range(1..=2000))]
    feature_nm: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
}

/// Three digits however small it is: a gate in a modern process is under a millionth of a mm2.
fn significant(value: f64) -> String {
    if value == 0.0 || value >= 1e-3 {
        return rounded(value);
    }
    format!("{value:.*}", (2.0 - value.log10().floor()) as usize)
}

pub(super) fn cost_columns(table: Table<'_, Cost>) -> Table<'_, Cost> {
    (table.text("design", |row| &row.design))
        .figure("delay ns", |row| rounded(row.delay_ns))
        .figure("in adders", |row| format!("{:.2}", row.delay_in_adders))
        .figure("estimate", |row| {
            format!("{:.2}", row.estimated_delay_in_adders)
        })
        .figure("area mm2", |row| significant(row.area_mm2))
        .figure("kGE", |row| or_dash(row.area_kge, rounded))
        .figure("in adders", |row| format!("{:.2}", row.area_in_adders))
        .figure("power mW", |row| significant(row.power_mw))
        .notes([
            "Each is its meaning's logic alone: no decoding, registers, memory or wires.",
            "Power is at the fastest clock that its own delay allows.",
        ])
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        (self.liberty.iter()).try_for_each(|path| cyclesmith_files::ledger::protect(path))?;
        let machine = self.machine.as_deref();
        let described = machine
            .map(|name| sim::machine(name, &self.set))
            .transpose()?;
        match &self.isa {
            Some(isa)
                if self.verilog.is_some()
                    || !described.as_ref().is_some_and(synth::is_synthesised_whole) =>
            {
                self.instructions(&sim::extension(isa, None, described.as_ref())?)
            }
            isa => self.whole(&sim::target(
                machine.unwrap_or_default(),
                isa.as_deref(),
                &self.set,
            )?),
        }
    }

    fn instructions(&self, extension: &Extension) -> Result<(), Failure> {
        if self.feature_nm.is_some() {
            return Err(Failure::Usage(
                "--feature-nm scales only a whole machine's RAM, and instructions have none; leave it out".into(),
            ));
        }
        if let Some(path) = &self.verilog {
            Output::write_whole(Some(path), synth::verilog(extension)?.as_bytes())?;
        }
        let library = synth::library(&self.liberty)?;
        let spinner = progress::spinner("synthesising");
        let costs = synth::costs(extension, &library)?;
        drop(spinner);
        self.format.print(&costs, cost_columns)
    }

    fn whole(&self, target: &Target) -> Result<(), Failure> {
        let library = synth::machine_library(target, &self.liberty)?;
        let feature_nm = self.feature_nm.map(f64::from);
        let spinner = progress::spinner("synthesising");
        let gates = Gates::of_machine(target, &library, feature_nm)?;
        drop(spinner);
        let notes = [
            format!("Critical path: {}.", gates.critical_path),
            format!(
                "Area and power are the cells' alone, with {} transitions a cycle on each net and no wires. \
                 RAM is estimated for a {} nm process.",
                gates.activity,
                feature_nm.unwrap_or(DEFAULT_FEATURE_NM)
            ),
        ];
        self.format.print(&[gates], |table| {
            (table.text("design", |row| &row.design))
                .figure("delay ns", |row| rounded(row.delay_ns))
                .figure("area mm2", |row| significant(row.area_mm2))
                .figure("kGE", |row| or_dash(row.area_kge, rounded))
                .figure("power mW", |row| significant(row.power_mw))
                .figure("RAM mm2", |row| significant(row.ram_mm2))
                .notes(notes)
        })
    }
}
