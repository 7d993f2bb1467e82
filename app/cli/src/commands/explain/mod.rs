//! `explain`.

mod text;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use cyclesmith_files::Output;
use cyclesmith_study::explain::{self, Explanation, MAX_TRACE, Window};
use cyclesmith_study::run::Program;

use crate::failure::Failure;
use crate::lab_arguments::{JobOptions, KernelOptions};
use crate::program_arguments::{ProgramFile, ProgramOptions, warn};
use crate::progress;
use crate::rows::{Format, FormatOption, print};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("pipeline").args(["html", "kanata"]).multiple(true))]
pub(crate) struct Arguments {
    #[command(flatten)]
    kernel: KernelOptions,
    #[command(flatten)]
    job: JobOptions,
    /// Write a page with the report and a pipeline viewer
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the pipeline as a log for the Konata viewer
    #[arg(long, value_name = "FILE")]
    kanata: Option<PathBuf>,
    /// Give --html and --kanata the first N instructions, in place of 100,000 that hold the hot loop
    #[arg(long, value_name = "N", requires = "pipeline", value_parser = clap::value_parser!(u64).range(1..=MAX_TRACE as u64))]
    trace_instructions: Option<u64>,
    /// Start --html and --kanata at instruction N, counted from 0
    #[arg(long, value_name = "N", requires = "pipeline")]
    trace_from: Option<usize>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten, next_help_heading = "For an ELF file in place of a kernel")]
    program: ProgramOptions,
    /// The program's arguments
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<OsString>,
}

impl Arguments {
    /// With its warnings.
    fn explanation(&self) -> Result<(Explanation, Vec<String>), Failure> {
        let window = (self.html.is_some() || self.kanata.is_some()).then(|| Window {
            from: self.trace_from,
            instructions: self.trace_instructions.map(|count| count as usize),
        });
        if let Some(path) = self.kernel.elf_file()? {
            let file = ProgramFile::read(path)?;
            let program = Program::new(self.program.invocation(
                &file,
                &self.arguments,
                self.kernel.target.names(),
            ))?;
            return Ok(explain::explain_program(
                &program,
                &self.job.standard_input()?,
                window,
            )?);
        }
        let build = self.kernel.build()?;
        if self.program.any_given() || !self.arguments.is_empty() {
            return Err(Failure::Usage("arguments, `--function`, `--allow-read`, `--env`, `--memory`, `--max-instructions`, `--system`, `--console` and `--ram` are for an ELF file, and this is a kernel".into()));
        }
        Ok((
            explain::explain(&build, &self.job.job(&build)?, window)?,
            Vec::new(),
        ))
    }

    pub(super) fn run(self) -> Result<(), Failure> {
        let create = |path: &Option<PathBuf>| {
            path.as_deref()
                .map(|path| Output::create(Some(path)))
                .transpose()
        };
        let (html, kanata) = (create(&self.html)?, create(&self.kanata)?);
        let spinner = progress::spinner("simulating");
        let (explanation, warnings) = self.explanation()?;
        drop(spinner);
        warn(&warnings)?;
        let sections = text::sections(&explanation);
        if let Some((output, pipeline)) = html.zip(explanation.pipeline.as_ref()) {
            let run = &explanation.run;
            let title = format!("{} on {} with {}", run.algorithm, run.machine, run.isa);
            write(
                output,
                &pipeline.html(&title, &explanation.summary, &sections)?,
            )?;
        }
        if let Some((output, pipeline)) = kanata.zip(explanation.pipeline.as_ref()) {
            write(output, &pipeline.kanata())?;
        }
        if [&self.html, &self.kanata]
            .into_iter()
            .flatten()
            .any(|path| path.as_os_str() == "-")
        {
            return Ok(());
        }
        match self.format.format {
            Format::Table => print(format!(
                "{}\n\n{sections}",
                text::wrapped(&explanation.summary)
            )),
            _ => self.format.print(&explanation.rows(), |table| table),
        }
    }
}

fn write(mut output: Output, text: &str) -> Result<(), Failure> {
    output.write_all(text.as_bytes())?;
    Ok(output.commit()?)
}
