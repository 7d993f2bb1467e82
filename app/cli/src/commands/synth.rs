//! `synth`.

use std::ffi::OsString;
use std::path::PathBuf;

use cyclesmith_report::Table;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_study::synth::{
    self, Area, Cost, DEFAULT_FEATURE_NM, Estimate, Gates, Kind, OnFpga, Outcome, Request, Row,
    Whole, write_coprocessor,
};

use crate::failure::Failure;
use crate::program_arguments::warn;
use crate::progress;
use crate::rows::{Format, FormatOption, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// ibex, cv32e40x, a CryptoManiac from `list machines`, or a .toml file; or any machine that --isa extends
    #[arg(long, value_name = "NAME|FILE", required_unless_present = "isa")]
    machine: Option<OsString>,
    /// Extensions to synthesise one instruction at a time, and with --machine as one unit too; they extend rv64 unless a base comes first
    #[arg(long, value_name = "[BASE+]EXT...")]
    isa: Option<OsString>,
    /// Override a key of the machine, as in issue_width=3
    #[arg(long, value_name = "KEY=VALUE", requires = "machine")]
    set: Vec<String>,
    /// Also write the instructions' SystemVerilog here
    #[arg(long, value_name = "FILE", requires = "isa")]
    verilog: Option<PathBuf>,
    /// Write a CV-X-IF coprocessor for the instructions here, in place of synthesising them [default machine: cva6, or cv32e40x for rv32]
    #[arg(long, value_name = "DIR", requires = "isa", conflicts_with_all = ["verilog", "liberty", "rtl_dir"])]
    coprocessor: Option<PathBuf>,
    /// The Liberty files for one corner of a standard-cell library, plain or gzipped [default: OSU 0.18 um]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    liberty: Vec<PathBuf>,
    /// The library's feature size, which scales the estimates for RAM [default: 180]
    #[arg(long, value_name = "NM", requires = "liberty", value_parser = clap::value_parser!(u16).range(1..=2000))]
    feature_nm: Option<u16>,
    /// A checkout of the core's RTL [default: its Python package]
    #[arg(long, value_name = "DIR", requires = "machine")]
    rtl_dir: Option<PathBuf>,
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
            "Each row covers only the logic that computes the instruction's result, without decoding, registers, memory or wires.",
            "Power is given at the fastest clock that the row's own delay allows.",
        ])
}

/// The line under `try`'s gates.
pub(super) fn unit_note(gates: &Estimate, machine: &str) -> String {
    let size = |area: Area| format!("{} kGE", or_dash(area.kge, rounded));
    match &gates.unit {
        Ok(area) if gates.is_coprocessor => format!(
            "As a coprocessor for {machine}, it takes {}, without the core's side of CV-X-IF.\n",
            size(*area)
        ),
        Ok(area) => format!(
            "As one unit in {machine}, with its decoder and registers, it takes {}.{}\n",
            size(*area),
            match gates.is_copied {
                true => " The speedup is with a copy in each pipe that can run it.",
                false => "",
            }
        ),
        Err(error) => format!(
            "The rows add up to {}{}. They are not one unit in {machine}, since {}.\n",
            or_dash(gates.area(), size),
            (gates.datapath).map_or_else(String::new, |bits| format!(
                ", with lanes for a datapath of {bits} bits"
            )),
            error.to_string().lines().next().unwrap_or_default()
        ),
    }
}

fn gates_columns(table: Table<'_, Gates>) -> Table<'_, Gates> {
    let paths = (table.rows().iter()).map(|row| format!("Critical path: {}.", row.critical_path));
    (table.text("design", |row| &row.design))
        .figure("delay ns", |row| rounded(row.delay_ns))
        .figure("area mm2", |row| significant(row.area_mm2))
        .figure("kGE", |row| or_dash(row.area_kge, rounded))
        .figure("power mW", |row| significant(row.power_mw))
        .notes(paths)
}

fn fpga_columns<R>(table: Table<'_, R>, fpga: fn(&R) -> OnFpga) -> Table<'_, R> {
    let count = |count: Option<usize>| or_dash(count, |count| count.to_string());
    (table.figure("LUTs", |row| count(fpga(row).luts)))
        .figure("flip-flops", |row| count(fpga(row).flip_flops))
        .figure("DSPs", |row| count(fpga(row).dsps))
}

fn whole_columns(table: Table<'_, Row>) -> Table<'_, Row> {
    let design = |row: &Row| match row.kind {
        Kind::Part => format!("  {}", row.design),
        _ => row.design.clone(),
    };
    let table = (table.text("design", design))
        .figure("area mm2", |row| or_dash(row.area_mm2, significant))
        .figure("kGE", |row| or_dash(row.area_kge, rounded))
        .figure("of the core", |row| or_dash(row.share_of_core, percent))
        .figure("delay ns", |row| or_dash(row.delay_ns, rounded))
        .figure("in the core", |row| or_dash(row.path_ns, rounded));
    fpga_columns(table, |row| row.fpga)
}

fn coverage(gates: &Gates) -> String {
    format!(
        "Area and power cover the cells but no wires, and assume {} transitions per cycle on each net.",
        gates.activity
    )
}

fn core_columns(table: Table<'_, Gates>) -> Table<'_, Gates> {
    let notes = [
        coverage(&table.rows()[0]),
        "The core has its RTL's default parameters but for any shown, and no memory. The FPGA is one of Xilinx's 7 series.".into(),
    ];
    fpga_columns(gates_columns(table), |row| row.fpga).notes(notes)
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        if let (Some(folder), Some(isa)) = (&self.coprocessor, &self.isa) {
            let files = write_coprocessor(folder, isa, self.machine.as_deref(), &self.set)?;
            let note = format!(
                "coprocessor.md says how to test it, and how to attach it to {}.",
                files[0].machine
            );
            return self.format.print(&files, |table| {
                (table.text("file", |row| &row.file))
                    .figure("lines", |row| row.lines)
                    .notes([note])
            });
        }
        let request = Request {
            machine: self.machine.as_deref(),
            isa: self.isa.as_deref(),
            overrides: &self.set,
            verilog: self.verilog.as_deref(),
            liberty: &self.liberty,
            feature_nm: self.feature_nm.map(f64::from),
            rtl_dir: self.rtl_dir.as_deref(),
        };
        let spinner = progress::spinner("synthesising");
        let outcome = request.run()?;
        drop(spinner);
        match outcome {
            Outcome::Instructions(costs, whole) => self.print_extension(&costs, &whole),
            Outcome::Machine(gates) => self.print_machine(gates, request.feature_nm),
            Outcome::Core(gates) => self.format.print(&[gates], core_columns),
        }
    }

    fn print_extension(&self, costs: &[Cost], whole: &Whole) -> Result<(), Failure> {
        let gaps = Vec::from_iter(whole.rows.iter().filter_map(|row| row.note.clone()));
        if self.format.format != Format::Table {
            warn(&gaps)?;
            return self.format.print(&synth::rows(costs, whole), |table| table);
        }
        let mut text = cost_columns(Table::new(costs)).to_string();
        if whole.rows.iter().any(|row| row.area_mm2.is_some()) {
            text += &format!(
                "\n{}",
                whole_columns(Table::new(&whole.rows)).notes(&whole.notes)
            );
        }
        let gaps = gaps.iter().map(|gap| format!("There is {gap}\n"));
        print(text + &String::from_iter(gaps))
    }

    fn print_machine(&self, gates: Gates, feature_nm: Option<f64>) -> Result<(), Failure> {
        let note = format!(
            "{} RAM is estimated for a {} nm process.",
            coverage(&gates),
            feature_nm.unwrap_or(DEFAULT_FEATURE_NM)
        );
        self.format.print(&[gates], |table| {
            (gates_columns(table).figure("RAM mm2", |row| significant(row.ram_mm2))).notes([note])
        })
    }
}
