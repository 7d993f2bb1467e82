//! Runs a static program, on Linux or on bare metal.

mod address_space;
mod bare_metal;
mod calls;
mod capabilities;
mod channels;
mod clock;
mod descriptors;
mod elf;
mod errno;
mod guest;
mod host;
mod input;
mod lines;
mod paths;
mod polling;
mod sandbox;
mod signals;
mod start;
mod status;
mod symbols;
mod system;
mod threads;

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::rc::Rc;

use cyclesmith_target::Abi;

use address_space::AddressSpace;
use bare_metal::BareMetal;
pub use bare_metal::{Board, SEMIHOSTING_CALL};
use capabilities::Capabilities;
use descriptors::Open;
pub use elf::{ElfError, Program};
use input::Input;
pub use sandbox::Sandbox;
use signals::Signals;
pub use symbols::Symbol;
use threads::Threads;

use crate::counters::Counters;
use crate::fault::{Fault, Reason};
use crate::hart::Hart;
use crate::observer::Observer;
use crate::simulator::Simulator;
use crate::skipping::Skip;

const MOST_NOTICES: usize = 32;

/// The program's three standard streams.
pub struct Streams<'a> {
    /// It fails with `WouldBlock` where its writer has paused, as if to wait for an answer.
    pub input: &'a mut dyn Read,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

/// The computer that a Linux program finds, and its environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linux {
    /// Each is `NAME=VALUE`.
    pub environment: Vec<Vec<u8>>,
    /// In bytes.
    pub memory: u64,
    /// From 1 to [`MOST_CORES`](Self::MOST_CORES).
    pub cores: usize,
}

impl Default for Linux {
    fn default() -> Self {
        Linux {
            environment: Vec::new(),
            memory: 1 << 30,
            cores: 1,
        }
    }
}

impl Linux {
    pub const MOST_CORES: usize = 64;
    pub const MOST_MEMORY: u64 = address_space::ADDRESS_SPACE / 2;
}

/// Something that went otherwise than it would have on Linux, or that ended the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// This system call, or this use of one, failed.
    Unsupported(String),
    Refused {
        path: PathBuf,
        writing: bool,
    },
    OutOfMemory,
    OutOfAddresses,
    /// It has this many, and was refused another.
    TooManyThreads(usize),
    Signalled(u64),
    /// The program failed, some time after its handler took this fault.
    Handled(Fault),
    /// A semihosting operation with this number failed.
    UnknownOperation(u64),
    /// This was written to `tohost`, and ignored.
    UnknownCommand(u64),
    /// A bare-metal program came to rest at this address, and gave no exit status.
    Parked(u64),
    /// It was stopped for asking on and on for input, when there was no more.
    InputEnded,
    /// The trap handler never got past the fault that the run ends with.
    HandlerStuck,
}

pub struct Process<'a> {
    simulator: Simulator<'a>,
    abi: &'static Abi,
    capabilities: Capabilities,
    space: AddressSpace,
    sandbox: Sandbox,
    descriptors: Vec<Option<Rc<Open>>>,
    inodes: HashMap<(u64, u64), u64>,
    random: fastrand::Rng,
    /// One for each address that has any.
    symbols: Vec<Symbol>,
    bytes_read: u64,
    bytes_skipped: u64,
    notices: Vec<Notice>,
    status: Option<u8>,
    /// Why it can't go on after the call that it is in.
    stopped_by: Option<Reason>,
    threads: Threads,
    signals: Signals,
    input: Input,
    latest_time_told: u64,
    /// Absent under Linux.
    bare_metal: Option<BareMetal>,
}

impl<'a> Process<'a> {
    /// Loads a Linux program into a fresh simulator, with no file in its reach. `arguments` begins
    /// with the program's name.
    pub fn load(
        simulator: Simulator<'a>,
        file: &[u8],
        arguments: &[Vec<u8>],
    ) -> Result<Self, ElfError> {
        Self::load_on(&Linux::default(), simulator, file, arguments)
    }

    pub fn load_on(
        linux: &Linux,
        simulator: Simulator<'a>,
        file: &[u8],
        arguments: &[Vec<u8>],
    ) -> Result<Self, ElfError> {
        let program = Program::parse(file)?;
        let mut process = Self::empty(simulator, &program)?;
        process.lay_out(&program, arguments, linux)?;
        (1..linux.cores).for_each(|_| process.simulator.add_core());
        process.threads = Threads::new(linux.cores);
        process.measure(Vec::new());
        Ok(process)
    }

    /// With nothing in memory yet.
    fn empty(simulator: Simulator<'a>, program: &Program) -> Result<Self, ElfError> {
        let target = simulator.target();
        if target.descriptor().abi != Some(program.abi) {
            return Err(ElfError::WrongBase {
                program: program.abi.usual_base,
                target: target.isa_name().to_owned(),
            });
        }
        if let Some(name) = cyclesmith_target::records::moved(target, program.encodings) {
            return Err(ElfError::Reencoded(name));
        }
        let mut symbols = program.symbols.clone();
        symbols.dedup_by_key(|symbol| symbol.address);
        let mut process = Process {
            simulator,
            abi: program.abi,
            capabilities: Capabilities::of(target),
            space: AddressSpace::default(),
            sandbox: Sandbox::default(),
            descriptors: descriptors::standard_streams(),
            inodes: HashMap::new(),
            random: fastrand::Rng::with_seed(1),
            symbols,
            bytes_read: 0,
            bytes_skipped: 0,
            notices: Vec::new(),
            status: None,
            stopped_by: None,
            threads: Threads::new(1),
            signals: Signals::default(),
            input: Input::default(),
            latest_time_told: 0,
            bare_metal: None,
        };
        process.measure(Vec::new());
        Ok(process)
    }

    pub fn confine(&mut self, sandbox: Sandbox) {
        self.sandbox = sandbox;
    }

    /// Counts, and shows an observer, only the calls of the symbols at these addresses, with all
    /// that they call. With none, it is the whole run.
    pub fn measure(&mut self, entries: Vec<u64>) {
        for hart in self.simulator.harts_mut() {
            let starts = self.symbols.iter().map(|symbol| symbol.address).collect();
            hart.divide(starts, entries.clone());
        }
    }

    /// Runs up to there without timing, and measures nothing of that. It comes after
    /// [`measure`](Self::measure), on a simulator that is timed.
    pub fn skip(&mut self, skip: Skip) {
        self.simulator.skip(skip);
    }

    /// Says that a person is at its standard input and output.
    pub fn attach_terminal(&mut self) {
        self.input.is_at_terminal = true;
    }

    pub fn simulator(&self) -> &Simulator<'a> {
        &self.simulator
    }

    /// How much the program has read from its standard input and from files, after any skip.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read - self.bytes_skipped
    }

    fn count_read(&mut self, bytes: u64) {
        self.bytes_read += bytes;
        if self.simulator.skipping.is_some() {
            self.bytes_skipped += bytes;
        }
    }

    /// Each once, and only the first few.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    fn notice(&mut self, notice: Notice) {
        if self.notices.len() < MOST_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// How often the measured function was called, leaving out calls from within it.
    pub fn calls(&self) -> u64 {
        self.simulator
            .harts()
            .iter()
            .map(Hart::measured_calls)
            .sum()
    }

    /// What was measured in the code of each symbol that ran, and in code before the first.
    pub fn by_symbol(&mut self) -> Vec<(Option<&Symbol>, Counters)> {
        let mut totals = vec![Counters::default(); self.symbols.len() + 1];
        for hart in self.simulator.harts_mut() {
            for (total, &part) in totals.iter_mut().zip(hart.measured()) {
                *total = *total + part;
            }
        }
        let symbols = [None].into_iter().chain(self.symbols.iter().map(Some));
        (symbols.zip(totals))
            .filter(|(_, counters)| counters.instructions > 0)
            .collect()
    }

    /// What was measured on each core. Its cycles are those in which it had a thread.
    pub fn by_core(&mut self) -> Vec<Counters> {
        let harts = self.simulator.harts_mut().iter_mut();
        harts
            .map(|hart| hart.measured().iter().copied().sum())
            .collect()
    }

    /// The cycles in which any core had a thread, after any skip.
    pub fn elapsed_cycles(&self) -> u64 {
        let clocks = self.simulator.harts().iter().map(Hart::clock);
        let skipped = self.simulator.skipped.unwrap_or_default();
        clocks.map(|clock| clock.cycles).max().unwrap_or(0) - skipped.cycles
    }

    /// Runs the program to its end, or for `limit` instructions, and returns its exit status.
    pub fn run(
        &mut self,
        mut streams: Streams,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<u8, Fault> {
        if let Some(mut bare_metal) = self.bare_metal.take() {
            let status = bare_metal.run(self, &mut streams, limit, observer);
            self.bare_metal = Some(bare_metal);
            return status;
        }
        let status = self.run_threads(&mut streams, limit, observer);
        if status != Ok(0) {
            self.note_handled_fault();
        }
        status
    }
}
