//! Arguments that `run`, `explain` and `try` share for an ELF program.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, TypedValueParser};
use cyclesmith_files::Input;
use cyclesmith_study::run::{Board, Invocation, Linux, System};
use cyclesmith_study::sim::TargetNames;
use cyclesmith_text::units::parse_bytes;

use crate::failure::Failure;

const MOST_INSTRUCTIONS: u64 = 10_000_000_000;

#[derive(clap::Args)]
pub(crate) struct ProgramOptions {
    /// Measure only the program's calls of this function, with all that it calls; use commas for several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Let the program read this file or folder, besides the working folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Put a variable in the program's environment; with no value, pass on your own
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = OsStringValueParser::new().try_map(variable))]
    env: Vec<Variable>,
    /// The most memory that the program may ask for; only what it writes takes room [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    memory: Option<u64>,
    /// Stop a program that is still running after this many instructions
    #[arg(long, value_name = "N", default_value_t = MOST_INSTRUCTIONS)]
    max_instructions: u64,
    /// What the program runs on [default: told from the program]
    #[arg(long, value_enum)]
    system: Option<SystemName>,
    /// On bare metal, print each byte that is stored here [default: 0x10000000, unless RAM is there]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    console: Option<u64>,
    /// On bare metal, add RAM from here, besides that where the program is linked
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    ram: Vec<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SystemName {
    /// User mode, with Linux's system calls
    Linux,
    /// RISC-V's machine mode, with traps, semihosting, `tohost` and a console
    BareMetal,
}

fn address(text: &str) -> Result<u64, &'static str> {
    let text = text.to_lowercase().replace('_', "");
    let digits = text.strip_prefix("0x");
    (digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()))
        .ok_or("give an address in hexadecimal, such as 0x10000000")
}

/// `NAME=VALUE`.
#[derive(Clone)]
struct Variable(Vec<u8>);

impl Variable {
    fn name(&self) -> Option<&[u8]> {
        self.0.split(|&byte| byte == b'=').next()
    }
}

fn variable(mut text: OsString) -> Result<Variable, &'static str> {
    match text.as_encoded_bytes() {
        [] | [b'=', ..] => return Err("give a name, as in `--env ROUNDS=7`"),
        given if given.contains(&b'=') => {}
        _ => {
            let value = std::env::var_os(&text)
                .ok_or("it is not set in your environment: export it, or write `NAME=VALUE`")?;
            text.extend(["=".as_ref(), value.as_os_str()]);
        }
    }
    Ok(Variable(text.into_encoded_bytes()))
}

fn memory(text: &str) -> Result<u64, String> {
    match parse_bytes(text).map_err(|error| error.to_string())? {
        bytes if bytes < 1 << 20 => Err("give a size with its unit, such as 64MiB or 4GiB".into()),
        bytes if bytes <= Linux::MOST_MEMORY => Ok(bytes),
        _ => Err(format!(
            "it can be at most {} GiB",
            Linux::MOST_MEMORY >> 30
        )),
    }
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
            || !self.env.is_empty()
            || self.memory.is_some()
            || self.max_instructions != MOST_INSTRUCTIONS
            || self.system.is_some()
            || self.console.is_some()
            || !self.ram.is_empty()
    }

    /// Of two values for a variable, the later counts.
    fn linux(&self) -> Linux {
        let mut variables: Vec<&Variable> = Vec::new();
        for variable in &self.env {
            variables.retain(|earlier| earlier.name() != variable.name());
            variables.push(variable);
        }
        let usual = Linux::default();
        Linux {
            environment: variables.iter().map(|each| each.0.clone()).collect(),
            memory: self.memory.unwrap_or(usual.memory),
            ..usual
        }
    }

    /// An invocation that may write nowhere.
    pub(crate) fn invocation<'a>(
        &'a self,
        file: &'a ProgramFile,
        arguments: &[OsString],
        target: TargetNames<'a>,
    ) -> Invocation<'a> {
        Invocation {
            name: &file.name,
            file: &file.bytes,
            arguments: std::iter::once(&file.path)
                .chain(arguments)
                .map(|argument| argument.as_encoded_bytes().to_vec())
                .collect(),
            target,
            readable: &self.allow_read,
            writable: &[],
            function: self.function.as_deref(),
            max_instructions: self.max_instructions,
            system: self.system.map(|name| match name {
                SystemName::Linux => System::Linux,
                SystemName::BareMetal => System::BareMetal,
            }),
            board: Board {
                console: self.console,
                ram: self.ram.clone(),
            },
            linux: self.linux(),
        }
    }
}

pub(crate) fn warn(warnings: &[String]) -> io::Result<()> {
    warnings
        .iter()
        .try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}"))
}
