//! A hart as one core of several, on which threads take turns.

use super::Hart;
use super::meter::Frame;
use crate::execute::Context;
use crate::timing::Hierarchy;

const LONGEST_INSTRUCTION: u64 = 16;

/// A thread that is off its hart, or that a signal has interrupted.
#[derive(Clone)]
pub(crate) struct Suspended {
    context: Context,
    pub(crate) pc: u64,
    came_from: Option<u64>,
    /// The call of the measured function that it is in.
    call: Option<Frame>,
}

impl Suspended {
    /// The same, for a new thread, which is in none of its parent's calls.
    pub(crate) fn detached(self) -> Self {
        Suspended { call: None, ..self }
    }
}

impl Hart<'_> {
    /// The hart itself keeps the thread's state.
    pub(crate) fn suspend(&mut self) -> Suspended {
        self.state.lose_reservation();
        Suspended {
            context: self.state.save(),
            pc: self.pc,
            came_from: self.came_from,
            call: self.meter.frame.clone(),
        }
    }

    /// Goes on with a thread, from an empty pipeline.
    pub(crate) fn resume(&mut self, thread: &Suspended) {
        self.state.restore(&thread.context);
        self.jump(thread.pc);
        self.came_from = thread.came_from;
        self.meter.switch(self.counters(), thread.call.clone());
    }

    /// Jumps to a signal's handler, which is no part of the call that it interrupts.
    pub(crate) fn interrupt(&mut self, handler: u64) {
        self.jump(handler);
        self.meter.switch(self.counters(), None);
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
        self.timing.as_mut()?.caches()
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
