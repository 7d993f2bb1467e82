//! Runs a static program, on Linux or on bare metal.

mod address_space;
mod bare_metal;
mod calls;
mod capabilities;
mod clock;
mod descriptors;
mod elf;
mod errno;
mod guest;
mod host;
mod lines;
mod paths;
mod sandbox;
mod start;
mod status;
mod symbols;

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
use errno::Errno;
pub use sandbox::Sandbox;
pub use symbols::Symbol;

use crate::counters::Counters;
use crate::fault::Fault;
use crate::observer::Observer;
use crate::simulator::Simulator;

const MOST_NOTICES: usize = 32;

/// The program's three standard streams.
pub struct Streams<'a> {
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
}

impl Default for Linux {
    fn default() -> Self {
        Linux {
            environment: Vec::new(),
            memory: 1 << 30,
        }
    }
}

impl Linux {
    pub const MOST_MEMORY: u64 = address_space::ADDRESS_SPACE / 2;
}

/// Something that went otherwise than it would have on Linux, or that ended the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A system call with this number was answered with ENOSYS.
    UnknownCall(u64),
    Refused {
        path: PathBuf,
        writing: bool,
    },
    OutOfMemory,
    OutOfAddresses,
    Signalled(u64),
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
    notices: Vec<Notice>,
    status: Option<u8>,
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
            notices: Vec::new(),
            status: None,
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
        let starts = self.symbols.iter().map(|symbol| symbol.address).collect();
        self.simulator.hart_mut().divide(starts, entries);
    }

    pub fn simulator(&self) -> &Simulator<'a> {
        &self.simulator
    }

    /// How much the program has read from its standard input and from files.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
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
        self.simulator.hart().measured_calls()
    }

    /// What was measured in the code of each symbol that ran, and in code before the first.
    pub fn by_symbol(&mut self) -> Vec<(Option<&Symbol>, Counters)> {
        let symbols = [None].into_iter().chain(self.symbols.iter().map(Some));
        let all = symbols.zip(self.simulator.hart_mut().measured().iter().copied());
        all.filter(|(_, counters)| counters.instructions > 0)
            .collect()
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
        let abi = self.abi;
        loop {
            if let Some(status) = self.status {
                return Ok(status);
            }
            let used = self.simulator.counters().instructions;
            self.simulator.resume(None, used, limit, observer)?;
            let register = |number| self.simulator.register(number) as u64;
            let (number, arguments) = (register(abi.call_number), abi.arguments.map(register));
            let answer = abi
                .generic_call(number)
                .and_then(|call| match abi.word_bits {
                    32 => self.answer_narrow(call, arguments, &mut streams),
                    _ => self.answer(call, arguments, &mut streams),
                });
            let answer = answer.unwrap_or_else(|| {
                self.notice(Notice::UnknownCall(number));
                Err(Errno(abi.no_such_call))
            });
            let result = match (answer, abi.failed) {
                (Err(Errno(error)), None) => error.wrapping_neg(),
                (Ok(result) | Err(Errno(result)), _) => result,
            };
            if let Some(failed) = abi.failed {
                self.simulator.set_register(failed, answer.is_err().into());
            }
            self.simulator.set_register(abi.result, result.into());
        }
    }
}
