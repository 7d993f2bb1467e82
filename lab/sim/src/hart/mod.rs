//! A hardware thread: what one stream of execution has to itself.

mod loop_watch;
mod meter;
mod records;
mod switching;
mod turn;
mod untimed;

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::ops::mask;
use cyclesmith_target::Target;

pub(crate) use self::meter::Call;
use self::meter::Meter;
pub(crate) use self::switching::Suspended;
pub use self::turn::Pause;
use crate::counters::Counters;
use crate::execute::{BlockCache, Clock, State};
use crate::fast_paths::{FastPaths, Savings};
use crate::memory::Memory;
use crate::timing::{self, REGISTER_NUMBERS, Recording, TimingModel};

/// Registers and other state, the code as this hart decoded it, and the core that times it.
///
/// A hart borrows its memory for one [`run`](Self::run) at a time, so harts that share a memory take
/// turns, in whatever order the caller chooses. Every turn must be on the memory that it was made for.
pub struct Hart<'a> {
    target: &'a Target,
    /// Its number among the harts of its memory.
    number: usize,
    state: State,
    pc: u64,
    /// The address of the instruction that led to `pc`.
    came_from: Option<u64>,
    instructions: u64,
    /// What a shadow has counted.
    pub(crate) rtl_cycles: u64,
    blocks: BlockCache,
    /// The memory's version of the code when `blocks` were decoded.
    code_version: u64,
    /// Whether it left a reservation with the memory when its last turn ended.
    left_reservation: bool,
    /// A functional hart has none.
    timing: Option<Box<dyn TimingModel + 'a>>,
    /// That model, while the start of a program is skipped.
    waiting_model: Option<Box<dyn TimingModel + 'a>>,
    /// Whether its blocks are to be one bundle long.
    pub(crate) takes_small_steps: bool,
    meter: Meter,
    pub(crate) fast_paths: FastPaths,
}

impl<'a> Hart<'a> {
    /// A hart that gives results and counts instructions, but not cycles.
    pub fn functional(target: &'a Target, memory: &mut Memory) -> Result<Self, Diagnostic> {
        let mut state = State::new(target).ok_or_else(|| {
            Diagnostic::new(format!(
                "`{}` has more than {} registers and states",
                target.isa_name(),
                REGISTER_NUMBERS - 2
            ))
            .help("declare large storage as one `state` array")
        })?;
        state.clock.hertz = target.machine().clock_hz;
        Ok(Hart {
            target,
            number: memory.add_hart(),
            state,
            pc: 0,
            came_from: None,
            instructions: 0,
            rtl_cycles: 0,
            blocks: BlockCache::new(),
            code_version: memory.code_version(),
            left_reservation: false,
            timing: None,
            waiting_model: None,
            takes_small_steps: false,
            meter: Meter::new(Vec::new(), Vec::new()),
            fast_paths: FastPaths::default(),
        })
    }

    /// A hart that also counts cycles, on a core of its own.
    pub fn timed(target: &'a Target, memory: &mut Memory) -> Result<Self, Diagnostic> {
        Ok(Hart {
            timing: Some(timing::model(target)?),
            ..Hart::functional(target, memory)?
        })
    }

    pub(crate) fn recording(target: &'a Target, memory: &mut Memory) -> Result<Self, Diagnostic> {
        Ok(Hart {
            timing: Some(timing::recorder(target)?),
            ..Hart::functional(target, memory)?
        })
    }

    pub(crate) fn take_recording(&mut self) -> Option<Recording> {
        self.timing.as_mut()?.take_recording()
    }

    pub fn set_fast_paths(&mut self, paths: FastPaths) {
        self.fast_paths = paths;
        self.blocks.translator.forget();
        self.blocks.translator.policy = paths.translation;
        if let Some(timing) = &mut self.timing {
            timing.memoise(paths.memoisation);
        }
    }

    pub fn savings(&self) -> Savings {
        Savings {
            translated: self.blocks.translator.instructions,
            replayed: self.timing.as_ref().map_or(0, |timing| timing.replayed()),
        }
    }

    pub fn target(&self) -> &'a Target {
        self.target
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u64 {
        self.pc
    }

    /// Goes on at `address` with an empty pipeline. The caches and the predictor stay as they are.
    pub fn jump(&mut self, address: u64) {
        (self.pc, self.came_from) = (address, None);
        if let Some(timing) = &mut self.timing {
            timing.restart(address);
        }
    }

    /// A general register.
    pub fn register(&self, number: u32) -> u128 {
        self.state.register(number as u16)
    }

    /// Sets a general register. The zero register stays zero.
    pub fn set_register(&mut self, number: u32, value: u128) {
        let file = &self.target.isa().register_files[0];
        if file.zero != Some(number) && (number as usize) < file.names.len() {
            self.state
                .set_register(number as u16, value & mask(file.width));
        }
    }

    /// A word that the instruction set declares as `state`.
    pub(crate) fn state(&mut self, name: &str) -> Option<&mut u128> {
        self.state.named(name)
    }

    /// Puts part of the program's image in the caches and TLBs, if the machine's `preload` says so.
    pub fn preload(&mut self, range: Range<u64>, is_code: bool) {
        if let Some(timing) = &mut self.timing
            && self.target.machine().memory.preload
        {
            timing.preload(range, is_code);
        }
    }

    /// Totals since the hart was made.
    pub fn counters(&self) -> Counters {
        let own = match &self.timing {
            Some(timing) => timing.counters(),
            None => Counters {
                instructions: self.instructions,
                ..Counters::default()
            },
        };
        Counters {
            rtl_cycles: self.rtl_cycles,
            ..own
        }
    }

    pub(crate) fn clock(&self) -> Clock {
        self.state
            .clock
            .at(self.instructions, self.timing.as_deref())
    }

    pub(crate) fn sleep(&mut self, nanoseconds: u64) {
        let asleep = &mut self.state.clock.nanoseconds_asleep;
        *asleep = asleep.saturating_add(nanoseconds);
    }

    /// Keeps apart the counters of the code between these addresses, and if there are `entries`,
    /// counts only within calls to them.
    pub(crate) fn divide(&mut self, starts: Vec<u64>, entries: Vec<u64>) {
        self.blocks.cuts.clone_from(&starts);
        self.meter = Meter::new(starts, entries);
    }

    pub(crate) fn measured(&mut self) -> &[Counters] {
        let counters = self.counters();
        self.meter.totals(counters)
    }

    pub(crate) fn measured_calls(&self) -> u64 {
        self.meter.calls
    }
}
