//! `run`: a user's ELF program on a modelled machine.

mod illegal;
mod isa;
mod messages;
mod running;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use cyclesmith_sim::{Board, FastPaths, Linux, Policy, Streams};
use cyclesmith_sim::{Process, Sandbox, Simulator, Symbol};
use cyclesmith_target::{Architecture, Target};

pub use self::running::{Finished, ProgramRow, Timed};
use crate::sim::TargetNames;
use crate::{Error, unknown};

/// What a program runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    BareMetal,
}

/// A program, and how to run it.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub name: &'a str,
    pub file: &'a [u8],
    /// The program's own name comes first.
    pub arguments: Vec<Vec<u8>>,
    pub target: TargetNames<'a>,
    /// Besides the working folder.
    pub readable: &'a [PathBuf],
    pub writable: &'a [PathBuf],
    /// The functions to measure, with commas between them.
    pub function: Option<&'a str>,
    pub max_instructions: u64,
    /// `None` leaves it to the board, or else to what the program holds.
    pub system: Option<System>,
    pub board: Board,
    pub linux: Linux,
}

/// A checked invocation, which can be run any number of times.
pub struct Program<'a> {
    pub(crate) invocation: Invocation<'a>,
    pub(crate) target: Target,
    isa_warning: Option<String>,
    system: System,
    code_bytes: u64,
    /// By address.
    symbols: Vec<Symbol>,
    entries: Vec<u64>,
    pub(crate) sandbox: Sandbox,
    /// Whether a person is at its standard input and output.
    pub is_at_terminal: bool,
}

const NO_SYMBOL: &str = "(no symbol)";

/// Whether what was named in a kernel's place is an ELF file.
pub fn is_program(name: &OsStr) -> bool {
    let mut magic = [0; 4];
    cyclesmith_registry::find(&name.to_string_lossy()).is_err()
        && Path::new(name).is_file()
        && File::open(name)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"\x7fELF"
}

impl<'a> Program<'a> {
    pub fn new(invocation: Invocation<'a>) -> Result<Self, Error> {
        Self::checked(invocation, false)
    }

    /// With all that the machine has, even if the program was built without it. A new instruction
    /// must not be credited with what the core can already do.
    pub fn for_rewriting(invocation: Invocation<'a>) -> Result<Self, Error> {
        Self::checked(invocation, true)
    }

    fn checked(invocation: Invocation<'a>, keeps_own: bool) -> Result<Self, Error> {
        let parsed = cyclesmith_sim::Program::parse(invocation.file)
            .map_err(|error| Error::Failed(format!("{} {error}", invocation.name)))?;
        let entries = functions(&invocation)
            .map(|function| entries(&parsed.symbols, function, invocation.name));
        let entries: Result<Vec<_>, _> = entries.collect();
        let system = system(&parsed, &invocation)?;
        let (target, isa_warning) = isa::target(&parsed, &invocation, keeps_own)?;
        let is_riscv = target.descriptor().architecture() == Some(Architecture::RiscV);
        Ok(Program {
            target: match system {
                System::BareMetal if is_riscv => target.in_machine_mode()?,
                _ => target,
            },
            system,
            code_bytes: parsed.code_bytes(),
            isa_warning,
            entries: entries?.concat(),
            sandbox: sandbox(&invocation)?,
            is_at_terminal: false,
            symbols: parsed.symbols,
            invocation,
        })
    }

    /// Its instruction set as `--isa` would name it, unless that is just the machine's.
    pub(crate) fn isa(&self) -> Option<OsString> {
        let own = self.target.isa_name();
        let own = (own != self.target.machine().isa).then_some(own.as_ref());
        let mode = (self.system == System::BareMetal).then_some("machine_mode".as_ref());
        let parts = Vec::from_iter(self.invocation.target.isa.or(own).into_iter().chain(mode));
        (!parts.is_empty()).then(|| parts.join(OsStr::new("+")))
    }

    /// What to know of the functions that are measured, given the addresses that ran.
    pub(crate) fn function_warnings(&self, ran: &BTreeMap<u64, u64>) -> Vec<String> {
        let warning = |function: &str| {
            let starts = entries(&self.symbols, function, self.invocation.name).ok()?;
            let namesakes = self
                .symbols
                .iter()
                .filter(|symbol| symbol.name == function)
                .count();
            if !starts.iter().any(|start| ran.contains_key(start)) {
                return Some(format!("`{function}` was never called; {KEEP_IT}"));
            }
            (namesakes > 1).then(|| {
                format!(
                    "{namesakes} functions are called `{function}`, and all of them are measured"
                )
            })
        };
        functions(&self.invocation).filter_map(warning).collect()
    }

    pub(crate) fn locate(&self, address: u64) -> (&str, u64) {
        let (symbol, offset) = self.symbol_at(address);
        (symbol.unwrap_or(NO_SYMBOL), offset)
    }

    /// The symbol that an address lies in, and how far in.
    pub(crate) fn symbol_at(&self, address: u64) -> (Option<&str>, u64) {
        let before = &self.symbols[..self
            .symbols
            .partition_point(|symbol| symbol.address <= address)];
        let start = before.last().map_or(0, |symbol| symbol.address);
        let first = before.get(before.partition_point(|symbol| symbol.address < start));
        (first.map(|symbol| symbol.name.as_str()), address - start)
    }

    pub(crate) fn load<'t>(&self, simulator: Simulator<'t>) -> Result<Process<'t>, Error> {
        self.load_file(simulator, self.invocation.file, self.sandbox.clone())
    }

    /// Loads another version of its file, with the same symbols.
    pub(crate) fn load_file<'t>(
        &self,
        simulator: Simulator<'t>,
        file: &[u8],
        sandbox: Sandbox,
    ) -> Result<Process<'t>, Error> {
        let Invocation {
            name,
            arguments,
            board,
            linux,
            ..
        } = &self.invocation;
        let process = match self.system {
            System::Linux => Process::load_on(linux, simulator, file, arguments),
            System::BareMetal => Process::boot(simulator, file, arguments, board),
        };
        let mut process = process.map_err(|error| Error::Failed(format!("{name} {error}")))?;
        process.confine(sandbox);
        if self.is_at_terminal {
            process.attach_terminal();
        }
        process.measure(self.entries.clone());
        Ok(process)
    }
}

fn system(program: &cyclesmith_sim::Program, invocation: &Invocation) -> Result<System, Error> {
    let Board { console, ram } = &invocation.board;
    let bits = program.abi.word_bits;
    let mut addresses = console.iter().chain(ram).peekable();
    let has_board = addresses.peek().is_some();
    if let Some(address) = addresses.find(|address| address.unbounded_shr(bits) != 0) {
        return Err(Error::Usage(format!(
            "{address:#x} is beyond the reach of {}, whose addresses have {bits} bits",
            invocation.name
        )));
    }
    let system = match invocation.system {
        Some(system) => system,
        None if has_board || program.is_bare_metal() => System::BareMetal,
        None => System::Linux,
    };
    match system {
        System::Linux if has_board => Err(Error::Usage(
            "`--console` and `--ram` are for bare metal: remove them, or `--system linux`".into(),
        )),
        System::BareMetal if invocation.linux != Linux::default() => Err(Error::Usage(format!(
            "`--env`, `--memory` and `--cores` are for Linux, and {} runs on bare metal: remove them, or pass `--system linux`",
            invocation.name
        ))),
        system => Ok(system),
    }
}

const KEEP_IT: &str = "if the compiler inlined it, mark it `__attribute__((noinline))`";

fn functions<'a>(invocation: &Invocation<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let lists = invocation.function.into_iter();
    lists.flat_map(|list| list.split(',')).map(str::trim)
}

/// Where a function starts: every symbol of that name, and GCC's specialised copies of it.
fn entries(symbols: &[Symbol], function: &str, program: &str) -> Result<Vec<u64>, Error> {
    if symbols.is_empty() {
        return Err(Error::Failed(format!(
            "{program} has no symbols, so `{function}` can't be found: don't strip it"
        )));
    }
    let is_it = |symbol: &&Symbol| {
        symbol.name.strip_prefix(function).is_some_and(|rest| {
            rest.is_empty()
                || [".constprop.", ".isra.", ".part."]
                    .iter()
                    .any(|copy| rest.starts_with(copy))
        })
    };
    let entries: Vec<u64> = symbols
        .iter()
        .filter(is_it)
        .map(|symbol| symbol.address)
        .collect();
    if entries.is_empty() {
        let names = symbols.iter().map(|symbol| symbol.name.as_str());
        return Err(unknown("function", function, names, KEEP_IT));
    }
    Ok(entries)
}

fn sandbox(invocation: &Invocation) -> Result<Sandbox, Error> {
    let mut sandbox = Sandbox::new(".".as_ref())
        .map_err(|error| Error::Failed(format!("can't find the working folder: {error}")))?;
    let refuse =
        |flag, path: &PathBuf, error| Error::Usage(format!("`{flag} {}`: {error}", path.display()));
    for path in invocation.readable {
        sandbox
            .allow_reading(path)
            .map_err(|error| refuse("--allow-read", path, error))?;
    }
    for path in invocation.writable {
        sandbox
            .allow_writing(path)
            .map_err(|error| refuse("--allow-write", path, error))?;
    }
    Ok(sandbox)
}
