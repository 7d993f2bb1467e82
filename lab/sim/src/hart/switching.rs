//! A hart as one core of several, on which threads take turns.

use super::Hart;
use super::meter::Call;
use crate::execute::Context;
use crate::timing::Hierarchy;

const LONGEST_INSTRUCTION: u64 = 16;

/// A thread that is off its hart.
pub(crate) struct Suspended {
    context: Context,
    pub(crate) pc: u64,
    came_from: Option<u64>,
    /// The call of the measured function that it is in.
    call: Option<Call>,
}

impl Hart<'_> {
    /// The hart itself keeps the thread's state.
    pub(crate) fn suspend(&mut self) -> Suspended {
        self.state.lose_reservation();
        Suspended {
            context: self.state.save(),
            pc: self.pc,
            came_from: self.came_from,
            call: self.meter.frame,
        }
    }

    /// Goes on with a thread, from an empty pipeline.
    pub(crate) fn resume(&mut self, thread: &Suspended) {
        self.state.restore(&thread.context);
        self.jump(thread.pc);
        self.came_from = thread.came_from;
        self.swap_call(thread.call);
    }

    /// A new thread that is like the running one but for these registers, and in none of its calls.
    pub(crate) fn copy_thread(&mut self, changes: impl Iterator<Item = (u32, u64)>) -> Suspended {
        let own = self.state.save();
        changes.for_each(|(number, value)| self.set_register(number, value.into()));
        let copy = self.suspend();
        self.state.restore(&own);
        Suspended { call: None, ..copy }
    }

    /// Goes on within this call of the measured function, or none. Returns the one that it was in.
    pub(crate) fn swap_call(&mut self, call: Option<Call>) -> Option<Call> {
        self.meter.switch(self.counters(), call)
    }

    /// Goes back from a signal's handler, which may have written what was reserved.
    pub(crate) fn return_to(&mut self, address: u64) {
        self.state.lose_reservation();
        self.jump(address);
    }

    pub(crate) fn vector_registers(&mut self) -> &mut [u8] {
        self.state.vector_registers()
    }

    pub(crate) fn set_vector_type(&mut self, vtype: u64, length: u64, start: u64) {
        self.state.set_vector_type(vtype, length, start);
    }

    /// A register of any file, numbered through all of them.
    pub(crate) fn set_any_register(&mut self, number: u32, value: u128) {
        self.state.set_register(number as u16, value);
    }

    pub(crate) fn float_control(&mut self) -> &mut u8 {
        self.state.float_control()
    }

    pub(crate) fn instructions(&self) -> u64 {
        self.instructions
    }

    /// Whether its last instruction surely jumped. There a block ends whether or not it is observed.
    pub(crate) fn has_jumped(&self) -> bool {
        let is_near = |from: u64| (1..=LONGEST_INSTRUCTION).contains(&self.pc.wrapping_sub(from));
        self.came_from.is_some_and(|from| !is_near(from))
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.timing.is_some()
    }

    pub(crate) fn caches(&mut self) -> Option<&mut Hierarchy> {
        (self.timing.as_mut().or(self.waiting_model.as_mut()))?.caches()
    }

    /// Brings its clock up to that of the other cores, unless it is past that.
    pub(crate) fn idle_until(&mut self, cycle: u64) {
        self.state.clock.cycles_idle += cycle.saturating_sub(self.clock().cycles);
        let lag = self.state.clock.cycles_idle;
        if let Some(caches) = self.caches() {
            caches.set_lag(lag);
        }
    }
}
