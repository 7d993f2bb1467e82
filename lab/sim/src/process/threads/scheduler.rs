//! Decides which core runs next, which thread it runs, and for how long. The core whose clock is
//! furthest behind always goes next, so the order depends on nothing but the program.

use super::ThreadId;
use crate::fault::{Fault, Reason};
use crate::hart::Pause;
use crate::observer::Observer;
use crate::process::Process;
use crate::process::errno::{Answer, GONE};

/// The instructions in a turn while several cores run.
const TIMED_TURN: u64 = 64;
const FUNCTIONAL_TURN: u64 = 512;
/// A line can move only between turns, so a core that has taken one makes this many very short ones.
const HURRIED_TURNS: u32 = 16;
/// The most in a turn while something is due.
const LONG_TURN: u64 = 4096;
/// The cycles for which a thread keeps a core that another waits for.
const TIME_SLICE: u64 = 100_000;

impl Process<'_> {
    /// Leaves the simulator on a core that has a thread.
    pub(super) fn schedule(&mut self, observer: &mut dyn Observer) -> Result<(), Fault> {
        loop {
            self.fill_idle_cores();
            let cores = self.threads.cores.iter().enumerate();
            let running =
                cores.filter_map(|(number, core)| Some((core.cycles, number, core.thread?)));
            let Some((_, core, thread)) = running.min() else {
                self.sleep_until_something_is_due()?;
                continue;
            };
            self.simulator.select(core);
            let last = std::mem::replace(&mut self.threads.current, thread);
            if last != thread {
                observer.switch(last, thread);
            }
            self.wake_those_due();
            self.fill_idle_cores();
            if !self.must_leave(core, thread) {
                return Ok(());
            }
            self.leave_core();
            self.threads.ready.push_back(thread);
        }
    }

    fn must_leave(&self, core: usize, thread: ThreadId) -> bool {
        let threads = &self.threads;
        let may_run_here = |id: &ThreadId| threads.all[id].affinity >> core & 1 == 1;
        let held_for = threads.cores[core].cycles - threads.cores[core].taken_at;
        !may_run_here(&thread) || held_for >= TIME_SLICE && threads.ready.iter().any(may_run_here)
    }

    /// A thread goes back to the core that it last ran on, if that is free.
    fn fill_idle_cores(&mut self) {
        let mut place = 0;
        while let Some(&id) = self.threads.ready.get(place) {
            let cores = self.threads.cores.iter().rev();
            let idle = cores.fold(0, |idle, core| idle << 1 | u64::from(core.thread.is_none()));
            let thread = &self.threads.all[&id];
            let core = match idle & thread.affinity {
                _ if idle == 0 => return,
                0 => {
                    place += 1;
                    continue;
                }
                choice if choice >> thread.core & 1 == 1 => thread.core,
                choice => choice.trailing_zeros() as usize,
            };
            self.threads.ready.remove(place);
            self.enter_core(id, core);
        }
    }

    fn enter_core(&mut self, id: ThreadId, number: usize) {
        let holds = std::mem::replace(&mut self.threads.cores[number].holds, id);
        let (thread, hart) = (
            self.threads.get(id),
            &mut self.simulator.harts_mut()[number],
        );
        let has_moved = std::mem::replace(&mut thread.core, number) != number;
        if let Some(saved) = thread.saved.take().filter(|_| has_moved || holds != id) {
            hart.resume(&saved);
        }
        hart.idle_until(thread.ready_at);
        let (core, cycles) = (&mut self.threads.cores[number], hart.clock().cycles);
        (core.thread, core.cycles, core.taken_at) = (Some(id), cycles, cycles);
    }

    /// Takes the current thread off its core.
    pub(super) fn leave_core(&mut self) {
        self.note_time();
        let saved = self.simulator.hart_mut().suspend();
        let core = &mut self.threads.cores[self.simulator.core()];
        core.thread = None;
        let (now, used) = (core.cycles, core.cycles - core.taken_at);
        self.threads.cycles_used += used;
        let thread = self.thread_mut();
        (thread.saved, thread.ready_at) = (Some(saved), now);
        thread.cycles_used += used;
    }

    pub(super) fn note_time(&mut self) {
        self.threads.cores[self.simulator.core()].cycles = self.simulator.hart().clock().cycles;
    }

    /// The cycles for which a thread has had a core.
    pub(in crate::process) fn cycles_used_by(&self, id: ThreadId) -> Option<u64> {
        let thread = self.threads.all.get(&id)?;
        let now = self.simulator.harts()[thread.core].clock().cycles;
        let lately = now - self.threads.cores[thread.core].taken_at;
        Some(thread.cycles_used + if thread.saved.is_none() { lately } else { 0 })
    }

    pub(in crate::process) fn cycles_used_by_all(&self) -> u64 {
        let cores = self.threads.cores.iter().zip(self.simulator.harts());
        let running = cores.filter(|(core, _)| core.thread.is_some());
        let lately = running.map(|(core, hart)| hart.clock().cycles - core.taken_at);
        self.threads.cycles_used + lately.sum::<u64>()
    }

    /// `sched_yield`, which ends the caller's time slice.
    pub(in crate::process) fn give_way(&mut self) -> Answer {
        if self.threads.ready.is_empty() {
            return Ok(0);
        }
        self.set_result(Ok(0));
        self.leave_core();
        self.threads.ready.push_back(self.threads.current);
        Err(GONE)
    }

    /// In instructions. `None` if nothing but the running thread can make anything happen.
    fn turn_length(&self) -> Option<u64> {
        let (threads, hart) = (&self.threads, self.simulator.hart());
        let short = if hart.is_timed() {
            TIMED_TURN
        } else {
            FUNCTIONAL_TURN
        };
        let mut running = threads.cores.iter().filter(|core| core.thread.is_some());
        if running.nth(1).is_some() {
            let is_hurried = threads.cores[self.simulator.core()].hurried_turns > 0;
            return Some(if is_hurried { 1 } else { short });
        }
        let clock = hart.clock();
        let alarm =
            (threads.alarms.first()).map(|(due, _)| due.saturating_sub(clock.nanoseconds()));
        let timed = alarm.into_iter().chain(self.time_to_next_timer());
        let slice_end = threads.cores[self.simulator.core()].taken_at + TIME_SLICE;
        let slice = (!threads.ready.is_empty()).then(|| slice_end.saturating_sub(clock.cycles));
        let cycles = timed.map(|wait| clock.cycles_in(wait)).chain(slice).min()?;
        // An instruction may take several cycles, so the turns shorten as the time comes near.
        Some((cycles / 8).clamp(short, LONG_TURN))
    }

    fn note_transfers(&mut self) {
        let transfers = self.simulator.hart().counters().line_transfers;
        let core = &mut self.threads.cores[self.simulator.core()];
        core.hurried_turns = match std::mem::replace(&mut core.transfers, transfers) == transfers {
            true => core.hurried_turns.saturating_sub(1),
            false => HURRIED_TURNS,
        };
    }

    /// On a machine with no limits a loop can take no cycles, and what it waits for would never come.
    fn keep_time_moving(&mut self, instructions: u64) {
        let before = self.threads.cores[self.simulator.core()].cycles;
        let hart = self.simulator.hart_mut();
        if instructions >= TIMED_TURN && hart.clock().cycles == before {
            hart.idle_until(before + instructions);
        }
    }

    /// A turn of limited length ends after a jump, so that an observer, which shortens the blocks,
    /// doesn't change the order of the threads. That also keeps `lr` and its `sc` together.
    pub(super) fn take_turn(
        &mut self,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<Pause, Fault> {
        let used = self.simulator.instructions();
        let Some(length) = self.turn_length() else {
            return self.simulator.resume(None, used, limit, observer);
        };
        let start = self.simulator.hart().instructions();
        loop {
            let hart = self.simulator.hart();
            let done = hart.instructions() - start;
            if used + done >= limit {
                return Err(self
                    .simulator
                    .fault(hart.pc(), Reason::InstructionLimit(limit)));
            }
            if done >= length && hart.has_jumped() {
                self.note_transfers();
                self.keep_time_moving(done);
                return Ok(Pause::Budget);
            }
            let budget = length.saturating_sub(done).max(1);
            if self.simulator.turn(None, budget, observer)? == Pause::SystemCall {
                return Ok(Pause::SystemCall);
            }
        }
    }
}
