//! Arguments that `run` and `explain` share for an ELF program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cyclesmith_files::Input;
use cyclesmith_study::run::Invocation;

use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;

const MOST_INSTRUCTIONS: u64 = 10_000_000_000;

#[derive(clap::Args)]
pub(crate) struct ProgramOptions {
    /// Measure only the program's calls of this function, with all that it calls
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Let the program read this file or folder, besides the working folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Stop a program that is still running after this many instructions
    #[arg(long, value_name = "N", default_value_t = MOST_INSTRUCTIONS)]
    max_instructions: u64,
}

pub(crate) struct ProgramFile {
    name: String,
    /// What the program is told that it is called.
    path: OsString,
    bytes: Vec<u8>,
}

impl ProgramFile {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        // The program inherits standard input, so no output may replace the file behind that.
        Input::protect_standard_input()?;
        let mut input = Input::open(Some(path))?;
        Ok(ProgramFile {
            bytes: input.read_whole("a program", 256 << 20)?,
            name: input.name().to_owned(),
            path: match path.to_str() {
                Some(_) => input.name().into(),
                None => path.into(),
            },
        })
    }
}

impl ProgramOptions {
    pub(crate) fn any_given(&self) -> bool {
        self.function.is_some()
            || !self.allow_read.is_empty()
            || self.max_instructions != MOST_INSTRUCTIONS
    }

    /// An invocation that may write nowhere.
    pub(crate) fn invocation<'a>(
        &'a self,
        file: &'a ProgramFile,
        arguments: &[OsString],
        target: &'a TargetOptions,
    ) -> Invocation<'a> {
        Invocation {
            name: &file.name,
            file: &file.bytes,
            arguments: std::iter::once(&file.path)
                .chain(arguments)
                .map(|argument| argument.as_encoded_bytes().to_vec())
                .collect(),
            target: target.names(),
            readable: &self.allow_read,
            writable: &[],
            function: self.function.as_deref(),
            max_instructions: self.max_instructions,
        }
    }
}

pub(crate) fn warn(warnings: &[String]) -> io::Result<()> {
    warnings
        .iter()
        .try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}"))
}
