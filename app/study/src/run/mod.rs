//! `run`: a user's ELF program on a modelled machine.

mod illegal;
mod isa;
mod messages;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use cyclesmith_sim::{Board, FastPaths, Linux, Policy, Streams};
use cyclesmith_sim::{Counters, Observer, Process, Sandbox, Simulator, Skip, Symbol};
use cyclesmith_target::{Architecture, Target};
use serde::Serialize;

use crate::sim::{RealCore, Row, TargetNames};
use crate::sort::sorted_by;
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

/// The part of a run that is timed.
#[derive(Clone, Copy, Debug)]
pub enum Timed<'a> {
    All,
    /// It counts only instructions.
    Nothing,
    AfterInstructions(u64),
    FromFunction(&'a str),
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

/// The whole run, the measured function with all that it calls, one core, or the code of one symbol.
#[derive(Serialize)]
pub struct ProgramRow {
    #[serde(flatten)]
    pub run: Row,
    pub function: Option<String>,
    pub calls: Option<u64>,
    pub symbol: Option<String>,
    pub core: Option<usize>,
    /// The lines that came from another core's first-level cache, if there are other cores.
    pub line_transfers: Option<u64>,
    /// Those that ran before timing started, if some were to be skipped.
    pub skipped_instructions: Option<u64>,
}

pub struct Finished {
    /// The program's exit status, unless it went wrong.
    pub status: Result<u8, Error>,
    pub total: ProgramRow,
    /// None, unless there are several.
    pub cores: Vec<ProgramRow>,
    /// The most expensive first.
    pub symbols: Vec<ProgramRow>,
    pub warnings: Vec<String>,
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

    pub fn run(&self, timed: Timed, paths: FastPaths, streams: Streams) -> Result<Finished, Error> {
        let (name, is_timed) = (self.invocation.name, !matches!(timed, Timed::Nothing));
        let simulator = match is_timed {
            true => Simulator::timed(&self.target)?,
            false => Simulator::functional(&self.target)?,
        };
        let mut process = self.load(simulator.with_fast_paths(paths))?;
        let unreached = match timed {
            Timed::All | Timed::Nothing => None,
            Timed::AfterInstructions(count) => {
                process.skip(Skip::Instructions(count));
                Some(": skip fewer".to_owned())
            }
            Timed::FromFunction(function) => {
                process.skip(Skip::Until(entries(&self.symbols, function, name)?));
                Some(format!(": it never called `{function}`; {KEEP_IT}"))
            }
        };
        let mut finished = self.finish(&mut process, is_timed, streams, &mut ());
        let simulator = process.simulator();
        if let (Some(why), None, Ok(status)) = (unreached, simulator.skipped(), &finished.status) {
            finished.status = Err(Error::Failed(format!(
                "{name} ended with status {status} after {} instructions, and none was timed{why}",
                simulator.instructions()
            )));
        }
        Ok(finished)
    }

    /// The RTL of the machine's core, from `checkout` or else from its package.
    pub fn core(&self, checkout: Option<&Path>) -> Result<RealCore, Error> {
        RealCore::build(&self.target, checkout)
    }

    /// One run, on the model and on the RTL at once.
    pub fn run_on_core(&self, core: &RealCore, streams: Streams) -> Result<Finished, Error> {
        let (mut finished, stand_in) = core.beside(&self.target, |simulator| {
            Ok(self.finish(&mut self.load(simulator)?, true, streams, &mut ()))
        })?;
        finished.warnings.extend(stand_in.map(|stand_in| {
            format!(
                "the core traps on {} of the instructions run, first on {}; the simulator did them \
                 in its place, and the RTL's cycles leave out what a trap handler would take",
                stand_in.count, stand_in.first
            )
        }));
        Ok(finished)
    }

    pub(crate) fn finish(
        &self,
        process: &mut Process,
        timed: bool,
        streams: Streams,
        observer: &mut dyn Observer,
    ) -> Finished {
        let Invocation {
            name,
            function,
            max_instructions,
            ..
        } = self.invocation;
        let status = process.run(streams, max_instructions, observer);
        let (bytes, calls) = (process.bytes_read(), function.map(|_| process.calls()));
        let mut warnings = Vec::from_iter(self.isa_warning.clone());
        let notices = process.notices().iter();
        warnings.extend(notices.map(|notice| messages::warning(self, notice)));
        if let (Some(function), Some(0), Ok(_)) = (function, calls, &status) {
            warnings.push(format!("`{function}` was never called; {KEEP_IT}"));
        }
        let skipped = process.simulator().skipped();
        let has_cores = self.invocation.linux.cores > 1;
        let row = |counters: &Counters, code_bytes, calls, symbol: Option<&str>| ProgramRow {
            run: Row {
                code_bytes,
                ..Row::new(name, &self.target, bytes, counters, timed)
            },
            function: function.map(str::to_owned),
            calls,
            symbol: symbol.map(str::to_owned),
            core: None,
            line_transfers: (timed && has_cores).then_some(counters.line_transfers),
            skipped_instructions: skipped.map(|skipped| skipped.instructions),
        };
        let by_core = process.by_core();
        let mut total: Counters = by_core.iter().copied().sum();
        if has_cores && function.is_none() {
            total.cycles = process.elapsed_cycles();
        }
        let cores = by_core.iter().enumerate().map(|(core, part)| ProgramRow {
            core: Some(core),
            ..row(part, None, None, None)
        });
        let cost = |part: &Counters| (part.cycles, part.instructions);
        let parts = sorted_by(process.by_symbol(), |a, b| cost(&b.1).cmp(&cost(&a.1)));
        let symbols = parts.iter().map(|(symbol, part)| {
            row(
                part,
                symbol.map(|symbol| symbol.bytes),
                None,
                Some(symbol.map_or(NO_SYMBOL, |symbol| &symbol.name)),
            )
        });
        let code_bytes = match function {
            Some(_) => (parts
                .iter()
                .filter_map(|(symbol, _)| symbol.map(|symbol| symbol.bytes)))
            .sum(),
            None => self.code_bytes,
        };
        Finished {
            status: status.map_err(|fault| messages::failure(self, &fault)),
            total: row(&total, Some(code_bytes), calls, None),
            cores: cores.filter(|_| has_cores).collect(),
            symbols: symbols.collect(),
            warnings,
        }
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
