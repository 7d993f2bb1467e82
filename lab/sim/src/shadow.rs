//! Keeps another implementation of the core, such as its RTL, in step with the simulator.

use crate::fault::{Fault, Reason};
use crate::hart::{Hart, Pause};
use crate::memory::Memory;
use crate::observer::Observer;
use crate::record::{Access, RegisterValue, Retired, Timing};

/// The instruction that the simulator has just run.
#[derive(Clone, Debug, Default)]
pub struct Executed {
    pub address: u64,
    pub instruction: usize,
    /// The 32 bits from its address.
    pub bits: u32,
    pub results: Vec<RegisterValue>,
    pub accesses: Vec<Access>,
}

/// A method that gives `None` ends the run, and the shadow keeps the reason.
pub trait Shadow {
    /// The hart is about to run an instruction, which may fault.
    fn before(&mut self, hart: &Hart, memory: &mut Memory) -> Option<()>;

    /// Gives the shadow's cycles for the instruction. It may put its own result in the hart.
    fn after(&mut self, done: &Executed, hart: &mut Hart, memory: &mut Memory) -> Option<u64>;

    /// The hart has come to the address at which it was to stop.
    fn leave(&mut self) -> Option<()>;
}

struct Both<'a> {
    done: &'a mut Executed,
    observer: &'a mut dyn Observer,
}

impl Both<'_> {
    fn keep(&mut self, record: &Retired) {
        (self.done.address, self.done.instruction) = (record.address, record.instruction);
        record.results.clone_into(&mut self.done.results);
        record.accesses.clone_into(&mut self.done.accesses);
    }
}

impl Observer for Both<'_> {
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        self.keep(record);
        self.observer.retire(record, timing);
    }

    fn pass_over(&mut self, record: &Retired, timing: Option<&Timing>) {
        self.keep(record);
        self.observer.pass_over(record, timing);
    }
}

impl Hart<'_> {
    /// As [`run`](Self::run), an instruction at a time.
    pub(crate) fn run_with(
        &mut self,
        shadow: &mut dyn Shadow,
        memory: &mut Memory,
        stop: Option<u64>,
        budget: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        let mut done = Executed::default();
        let target = self.target();
        for _ in 0..budget {
            let address = self.pc();
            let lost = |memory: &Memory| Fault::at(address, Reason::ShadowLost, target, memory);
            shadow.before(self, memory).ok_or_else(|| lost(memory))?;
            done.bits = (memory.code(address, 4).iter().rev())
                .fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let done = &mut done;
            let pause = self.run(memory, stop, 1, &mut Both { done, observer })?;
            let cycles = shadow.after(done, self, memory);
            self.rtl_cycles += cycles.ok_or_else(|| lost(memory))?;
            match pause {
                Pause::Budget => {}
                Pause::Stop => return shadow.leave().map(|()| pause).ok_or_else(|| lost(memory)),
                _ => return Ok(pause),
            }
        }
        Ok(Pause::Budget)
    }
}
