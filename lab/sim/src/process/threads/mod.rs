//! A process's threads, and the loop that runs them.

mod futex;
mod lifetime;
mod placement;
mod scheduler;
mod waiting;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub(super) use self::waiting::Awaited;
use self::waiting::Wait;
use super::errno::{Answer, ESRCH};
use super::signals::ThreadSignals;
use super::{Process, Streams};
use crate::fault::{Fault, Reason};
use crate::hart::{Pause, Suspended};
use crate::observer::Observer;

pub(super) type ThreadId = u64;

/// The number of the process, and of its first thread.
pub(super) const PROCESS: ThreadId = 2;

#[derive(Default)]
pub(super) struct Thread {
    /// Absent while it is on a core.
    saved: Option<Suspended>,
    /// Where it runs, or last ran.
    core: usize,
    /// A bit for each core that it may run on.
    affinity: u64,
    /// The cycle before which no core may go on with it.
    ready_at: u64,
    /// Those before it last came onto a core.
    cycles_used: u64,
    /// What its system call has waited for, until that call ends.
    pub(super) wait: Option<Wait>,
    is_asleep: bool,
    pub(super) signals: ThreadSignals,
    cleared_at_exit: u64,
    robust_list: u64,
    name: [u8; 16],
}

#[derive(Clone, Default)]
struct Core {
    thread: Option<ThreadId>,
    /// The thread whose registers the hart holds, even while it is idle.
    holds: ThreadId,
    /// Its clock after its last turn.
    cycles: u64,
    /// Its clock when its thread came.
    taken_at: u64,
    /// How many lines it had taken from other cores after its last turn.
    transfers: u64,
    /// How many of its next turns are to be as short as they can be.
    hurried_turns: u32,
}

pub(super) struct Threads {
    pub(super) all: BTreeMap<ThreadId, Thread>,
    /// The one on the simulator's current core.
    pub(super) current: ThreadId,
    cores: Vec<Core>,
    /// Those that wait for a core, in order.
    ready: VecDeque<ThreadId>,
    /// When sleeping threads are to wake, in nanoseconds.
    alarms: BTreeSet<(u64, ThreadId)>,
    /// By every thread, up to when it last left a core.
    cycles_used: u64,
    last_id: ThreadId,
    waits_begun: u64,
}

impl Threads {
    /// With the first thread on the first core.
    pub(super) fn new(cores: usize) -> Self {
        let first = Thread {
            affinity: u64::MAX >> (64 - cores),
            ..Thread::default()
        };
        let mut cores = vec![Core::default(); cores];
        (cores[0].thread, cores[0].holds) = (Some(PROCESS), PROCESS);
        Threads {
            all: [(PROCESS, first)].into(),
            current: PROCESS,
            cores,
            ready: VecDeque::new(),
            alarms: BTreeSet::new(),
            cycles_used: 0,
            last_id: PROCESS,
            waits_begun: 0,
        }
    }

    pub(super) fn get(&mut self, id: ThreadId) -> &mut Thread {
        self.all.get_mut(&id).expect("only live threads are named")
    }

    /// The thread that a system call names, where 0 is the caller.
    pub(super) fn named(&self, given: u64) -> Answer<ThreadId> {
        match u64::from(given as u32) {
            0 => Ok(self.current),
            id if self.all.contains_key(&id) => Ok(id),
            _ => Err(ESRCH),
        }
    }
}

impl Process<'_> {
    pub(super) fn thread(&self) -> &Thread {
        &self.threads.all[&self.threads.current]
    }

    pub(super) fn thread_mut(&mut self) -> &mut Thread {
        self.threads.get(self.threads.current)
    }

    pub(super) fn run_threads(
        &mut self,
        streams: &mut Streams,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<u8, Fault> {
        loop {
            if let Some(status) = self.status {
                return Ok(status);
            }
            self.schedule(observer)?;
            let mut outcome = Ok(());
            if self.thread().wait.is_some() {
                self.system_call(streams);
            } else if self.has_signal() {
                self.take_signals();
            } else {
                match self.take_turn(limit, observer) {
                    Ok(Pause::SystemCall) => self.system_call(streams),
                    Ok(_) => {}
                    Err(fault) => outcome = Err(fault),
                }
            }
            self.note_time();
            if self.simulator.memory().is_exhausted() {
                self.stopped_by = Some(Reason::OutOfMemory);
            }
            if let Some(reason) = self.stopped_by.take() {
                let address = outcome.map_or_else(|at| at.address, |()| self.simulator.hart().pc());
                return Err(self.simulator.fault(address, reason));
            }
            outcome.or_else(|fault| self.signal_fault(fault))?;
        }
    }
}
