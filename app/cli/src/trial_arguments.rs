//! Arguments for the workload of `try` and `discover`: kernels, and programs that are rewritten.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cyclesmith_files::Input;
use cyclesmith_study::run::{self, Invocation};
use cyclesmith_study::sim::{MAX_BYTES, Message, Request, TargetNames};
use cyclesmith_text::units::parse_bytes;

use crate::failure::Failure;
use crate::lab_arguments::{MessageOptions, SizeOption, parse_parameter};
use crate::program_arguments::{ProgramFile, ProgramOptions};

#[derive(clap::Args)]
pub(crate) struct TrialOptions {
    #[command(flatten)]
    program: ProgramOptions,
    /// A file with the program's standard input; - is standard input [default: none]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Let the program write to a copy of this file or folder; yours is left as it is
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    /// The program's arguments
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<OsString>,
}

/// What was named as `ALG|FILE|ELF...`.
pub(crate) struct Workloads {
    pub(crate) kernels: Vec<OsString>,
    pub(crate) programs: Vec<ProgramFile>,
    /// Each program's standard input.
    pub(crate) input: Vec<u8>,
}

/// What every kernel of a workload is given.
#[derive(clap::Args)]
pub(crate) struct JobOptions {
    /// Set a parameter in each kernel that has it, as in rounds=18
    #[arg(long, value_name = "NAME=N", value_parser = parse_parameter)]
    param: Vec<(String, i128)>,
    #[command(flatten)]
    size: SizeOption,
    /// The entry point to run [default: the one that `sim` runs]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
    /// The length of each message [default: 4KiB]
    #[arg(long, value_name = "N", value_parser = parse_bytes)]
    pub(crate) bytes: Option<u64>,
    #[command(flatten)]
    message: MessageOptions,
}

impl JobOptions {
    pub(crate) fn parameters(&self) -> Result<Vec<(String, i128)>, Failure> {
        self.size.with(&self.param)
    }

    /// These options are refused if only programs are named, as are the command's own if it `has_more`.
    pub(crate) fn job(
        &self,
        workloads: &Workloads,
        usual_bytes: u64,
        has_more: bool,
    ) -> Result<Request, Failure> {
        let job = Request {
            input: Message::About(self.bytes.unwrap_or(usual_bytes)),
            operation: self.operation.clone(),
            ..self.message.request()
        };
        let any_given = has_more
            || !self.parameters()?.is_empty()
            || self.bytes.is_some()
            || job.operation.is_some()
            || job.associated_data.is_some()
            || job.warm;
        if any_given && workloads.kernels.is_empty() && !workloads.programs.is_empty() {
            return Err(Failure::Usage("`--param`, `--small`, `--baseline`, `--operation`, `--bytes`, `--ad-bytes` and `--warm` are for a kernel: give a program `--input`, and its arguments after `--`".into()));
        }
        Ok(job)
    }
}

impl TrialOptions {
    /// Reads the ELF files among `names`. With none, these options are refused.
    pub(crate) fn workloads(&self, names: &[OsString]) -> Result<Workloads, Failure> {
        let (programs, kernels): (Vec<_>, Vec<_>) = names
            .iter()
            .cloned()
            .partition(|name| run::is_program(name));
        let any_given = self.program.any_given()
            || self.input.is_some()
            || !self.allow_write.is_empty()
            || !self.arguments.is_empty();
        if any_given && programs.is_empty() {
            // A mistyped path is the likelier cause.
            kernels
                .iter()
                .try_for_each(|name| cyclesmith_study::sim::Subject::find(name).map(drop))?;
            return Err(Failure::Usage("arguments, `--function`, `--input`, `--allow-read`, `--allow-write`, `--env`, `--memory`, `--max-instructions`, `--system`, `--console` and `--ram` are for an ELF file, and none is named".into()));
        }
        let programs = programs
            .iter()
            .map(|path| ProgramFile::read(Path::new(path)));
        Ok(Workloads {
            kernels,
            programs: programs.collect::<Result<_, _>>()?,
            input: match &self.input {
                Some(path) => Input::open(Some(path))?.read_whole("a simulation", MAX_BYTES)?,
                None => Vec::new(),
            },
        })
    }

    /// For `ProgramTrial`, which lets it write only to copies.
    pub(crate) fn invocation<'a>(
        &'a self,
        file: &'a ProgramFile,
        target: TargetNames<'a>,
    ) -> Invocation<'a> {
        Invocation {
            writable: &self.allow_write,
            ..self.program.invocation(file, &self.arguments, target)
        }
    }
}
