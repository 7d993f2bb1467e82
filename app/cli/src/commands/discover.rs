//! `discover`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use cyclesmith_files::Output;
use cyclesmith_report::Table;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_study::discover::{Budget, Request, Row};
use cyclesmith_text::units::parse_seconds;

use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;
use crate::program_arguments::warn;
use crate::progress;
use crate::rows::{Format, FormatOption};
use crate::trial_arguments::{JobOptions, TrialOptions};

#[derive(clap::Args)]
#[command(mut_arg("isa", |isa| isa.help("The instruction set to add to; extensions without a base are added to the machine's set [default: the machine's instruction set]")))]
pub(crate) struct Arguments {
    /// Algorithms, .kernel files or RISC-V programs, which count equally [default: one of each family of ciphers and hashes]
    #[arg(value_name = "ALG|FILE|ELF")]
    algorithms: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
    /// Where to write the instructions
    #[arg(short, long, value_name = "OUT.isa")]
    output: PathBuf,
    /// The most area, in gates or as a share of the core
    #[arg(long, value_name = "3kGE|5%", default_value = "3kGE")]
    area: Budget,
    /// The most instructions
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u8).range(1..=32))]
    instructions: u8,
    /// The most registers that an instruction reads [default: the machine's custom.reads, or 2; for a coprocessor with an area in gates, 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    reads: Option<u8>,
    /// The most registers that an instruction writes [default: the machine's custom.writes, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    writes: Option<u8>,
    /// Propose no instruction that loads, so that all of them fit one unit
    #[arg(long)]
    no_loads: bool,
    /// Stop searching after this long, and report the best so far
    #[arg(long, value_name = "TIME", default_value = "10min", value_parser = parse_seconds)]
    time_limit: f64,
    #[command(flatten)]
    kernel: JobOptions,
    /// Also draw the front, each instruction's dataflow, and the inner loops before and after
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Estimate each area, and synthesise nothing
    #[arg(long)]
    no_gates: bool,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten, next_help_heading = "For an ELF file in place of a kernel")]
    program: TrialOptions,
}

fn columns(table: Table<'_, Row>) -> Table<'_, Row> {
    let first = table.rows()[0].clone();
    let mut table = (table.figure("instructions", |row| row.instructions))
        .figure("speedup", |row| format!("{:.2}x", row.speedup))
        .figure(
            if first.synthesised {
                "kGE"
            } else {
                "estimated kGE"
            },
            |row| rounded(row.area_kge),
        );
    if first.share_of_core.is_some() {
        table = table.figure("of the core", |row| or_dash(row.share_of_core, percent));
    }
    for (place, (name, _)) in first
        .speedups
        .iter()
        .enumerate()
        .filter(|_| first.speedups.len() > 1)
    {
        table = table.figure(name, |row| format!("{:.2}x", row.speedups[place].1));
    }
    table = table.text("chosen", |row| if row.chosen { "yes" } else { "" });
    match first.speedups.len() {
        1 => table.text("mnemonics", |row| &row.mnemonics),
        _ => table,
    }
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let workloads = self.program.workloads(&self.algorithms)?;
        let (target, parameters) = (self.target.names(), self.kernel.parameters()?);
        let job = self.kernel.job(&workloads, 4096, false)?;
        let programs = workloads.programs.iter();
        let request = Request {
            target,
            algorithms: &workloads.kernels,
            programs: &Vec::from_iter(programs.map(|file| self.program.invocation(file, target))),
            input: &workloads.input,
            parameters: &parameters,
            job,
            area: self.area,
            instructions: self.instructions.into(),
            reads: self.reads.map(usize::from),
            writes: self.writes.map(usize::from),
            may_load: !self.no_loads,
            synthesise: !self.no_gates,
            time_limit: Duration::try_from_secs_f64(self.time_limit).unwrap_or(Duration::MAX),
        };
        // A path that can't be written is refused before the search.
        let file = Output::create(Some(&self.output))?;
        let page = (self.html.as_deref())
            .map(|path| Output::create(Some(path)))
            .transpose()?;
        let spinner = progress::spinner("loading");
        let discovery = request.run(&|stage| spinner.set_message(stage))?;
        drop(spinner);
        let page = page.map(|page| (page, &discovery.html));
        for (mut output, text) in [(file, &discovery.file)].into_iter().chain(page) {
            output.write_all(text.as_bytes())?;
            output.commit()?;
        }
        let mut notes = discovery.notes;
        match self.format.format {
            Format::Table => notes.extend(discovery.warnings),
            _ => warn(&discovery.warnings)?,
        }
        (self.format).print(&discovery.rows, |table| columns(table).notes(notes))
    }
}
