//! A memory with its harts: one, unless a process asks for more.

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::Target;

use crate::counters::Counters;
use crate::fast_paths::{FastPaths, Savings};
use crate::fault::{Fault, Reason};
use crate::hart::{Hart, Pause};
use crate::memory::{Change, Memory};
use crate::observer::Observer;
use crate::shadow::Shadow;
use crate::skipping::{Skipped, Skipping};
use crate::timing::Recording;

pub struct Simulator<'a> {
    harts: Vec<Hart<'a>>,
    /// The one that runs, and that the methods for one hart are about.
    current: usize,
    memory: Memory,
    shadow: Option<&'a mut dyn Shadow>,
    pub(crate) skipping: Option<Skipping>,
    pub(crate) skipped: Option<Skipped>,
}

impl<'a> Simulator<'a> {
    /// A simulator that gives results and counts instructions, but not cycles.
    pub fn functional(target: &'a Target) -> Result<Self, Diagnostic> {
        let mut memory = Memory::new(target);
        Ok(Self::of(Hart::functional(target, &mut memory)?, memory))
    }

    /// A simulator that also counts cycles on the target's machine.
    pub fn timed(target: &'a Target) -> Result<Self, Diagnostic> {
        let mut memory = Memory::new(target);
        Ok(Self::of(Hart::timed(target, &mut memory)?, memory))
    }

    /// A timed simulator that also tries to keep a recording of its [calls](Self::call).
    pub fn recording(target: &'a Target) -> Result<Self, Diagnostic> {
        let mut memory = Memory::new(target);
        Ok(Self::of(Hart::recording(target, &mut memory)?, memory))
    }

    pub fn take_recording(&mut self) -> Option<Recording> {
        self.hart_mut().take_recording()
    }

    fn of(hart: Hart<'a>, memory: Memory) -> Self {
        Simulator {
            harts: vec![hart],
            current: 0,
            memory,
            shadow: None,
            skipping: None,
            skipped: None,
        }
    }

    /// Everything that it runs from now on, the shadow runs too. Its memory must still be empty.
    #[must_use]
    pub fn shadowed_by(mut self, shadow: &'a mut dyn Shadow) -> Self {
        self.memory.keep_journal();
        self.shadow = Some(shadow);
        self
    }

    #[must_use]
    pub fn with_fast_paths(mut self, paths: FastPaths) -> Self {
        (self.harts.iter_mut()).for_each(|hart| hart.set_fast_paths(paths));
        self
    }

    /// Added up over its harts.
    pub fn savings(&self) -> Savings {
        let all = self.harts.iter().map(Hart::savings);
        Savings {
            translated: all.clone().map(|each| each.translated).sum(),
            replayed: all.map(|each| each.replayed).sum(),
        }
    }

    pub fn target(&self) -> &'a Target {
        self.hart().target()
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Code that has already run stays as it was decoded, until [`Memory::invalidate_code`].
    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// See [`Hart::register`].
    pub fn register(&self, number: u32) -> u128 {
        self.hart().register(number)
    }

    /// See [`Hart::set_register`].
    pub fn set_register(&mut self, number: u32, value: u128) {
        self.hart_mut().set_register(number, value);
    }

    /// See [`Hart::preload`].
    pub fn preload(&mut self, range: Range<u64>, is_code: bool) {
        if self.target().machine().memory.preload {
            self.memory.note(match is_code {
                true => Change::CodePreloaded(range.clone()),
                false => Change::DataPreloaded(range.clone()),
            });
        }
        self.hart_mut().preload(range, is_code);
    }

    /// Totals since the simulator was made, added up over its harts.
    pub fn counters(&self) -> Counters {
        self.harts.iter().map(Hart::counters).sum()
    }

    /// Runs from `start` until execution reaches `stop`, and returns what that took. The pipeline
    /// starts empty; the caches and the predictor carry over from earlier calls.
    pub fn call(
        &mut self,
        start: u64,
        stop: u64,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<Counters, Fault> {
        let before = self.counters();
        self.hart_mut().jump(start);
        match self.resume(Some(stop), 0, limit, observer)? {
            Pause::SystemCall => Err(self.fault(
                self.hart().pc() - u64::from(self.target().alignment()),
                Reason::Trap("syscall".into()),
            )),
            _ => Ok(self.counters() - before),
        }
    }

    /// Runs on to `stop`, a system call or a device, when `used` of the `limit` instructions have run
    /// already. With no other hart to wait for, any other pause is a fault.
    pub(crate) fn resume(
        &mut self,
        stop: Option<u64>,
        used: u64,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        let reason = match self.turn(stop, limit.saturating_sub(used), observer)? {
            Pause::Budget => Reason::InstructionLimit(limit),
            Pause::Spinning => Reason::EndlessLoop,
            pause => return Ok(pause),
        };
        Err(self.fault(self.hart().pc(), reason))
    }

    /// See [`Hart::run`].
    pub(crate) fn turn(
        &mut self,
        stop: Option<u64>,
        mut budget: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        match self.skip_in_turn(&mut budget, observer)? {
            Some(pause) => Ok(pause),
            None => self.run_hart(stop, budget, observer),
        }
    }

    pub(crate) fn run_hart(
        &mut self,
        stop: Option<u64>,
        budget: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        let (hart, memory) = (&mut self.harts[self.current], &mut self.memory);
        match &mut self.shadow {
            Some(shadow) => hart.run_with(*shadow, memory, stop, budget, observer),
            None => hart.run(memory, stop, budget, observer),
        }
    }

    pub(crate) fn has_shadow(&self) -> bool {
        self.shadow.is_some()
    }

    pub(crate) fn hart(&self) -> &Hart<'a> {
        &self.harts[self.current]
    }

    pub(crate) fn hart_mut(&mut self) -> &mut Hart<'a> {
        &mut self.harts[self.current]
    }

    pub(crate) fn harts(&self) -> &[Hart<'a>] {
        &self.harts
    }

    pub(crate) fn harts_mut(&mut self) -> &mut [Hart<'a>] {
        &mut self.harts
    }

    /// Adds a core like the first, which shares its second-level cache.
    pub(crate) fn add_core(&mut self) {
        let new = match self.hart().is_timed() {
            true => Hart::timed(self.target(), &mut self.memory),
            false => Hart::functional(self.target(), &mut self.memory),
        };
        let mut new = new.expect("the first hart has the same target");
        new.set_fast_paths(self.hart().fast_paths);
        if let Some((running, new)) = self.hart_mut().caches().zip(new.caches()) {
            running.adopt(new);
        }
        self.harts.push(new);
    }

    pub(crate) fn core(&self) -> usize {
        self.current
    }

    /// Makes this the core that runs.
    pub(crate) fn select(&mut self, core: usize) {
        let last = std::mem::replace(&mut self.current, core);
        if let Ok([last, next]) = self.harts.get_disjoint_mut([last, core])
            && let Some((last, next)) = last.caches().zip(next.caches())
        {
            last.hand_over(next);
        }
    }

    /// The text of the instruction at `address`.
    pub fn disassemble(&self, address: u64) -> Option<String> {
        self.target()
            .disassemble(&self.memory.code(address, 16), address)
    }

    pub(crate) fn fault(&self, address: u64, reason: Reason) -> Fault {
        Fault::at(address, reason, self.target(), &self.memory)
    }
}
