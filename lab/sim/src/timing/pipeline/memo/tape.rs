//! Records the questions that the pipeline asks while it times a block.

use super::super::surroundings::{Answer, Ask, Surroundings};
use super::super::{Event, Pipeline};
use super::replay::Shortcut;
use crate::record::Access;
use crate::timing::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    /// Its subject is the access's place in the log.
    Access(Ask),
    /// Its subject is the distance from the block's start.
    Fetch,
    Branch,
    /// Comes first. It is answered with the block's number, and the cycles that an early out saves.
    Block,
    /// Comes last, with the next state as its subject. Its cycles are that state's origin and commit.
    End,
}

/// A question, and one answer that it has had. With that answer, the next step follows.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) topic: Topic,
    pub(super) shortcut: Shortcut,
    pub(super) subject: i32,
    /// From the origin.
    pub(super) cycles: [u16; 2],
    pub(super) answer: [u32; 2],
    /// The same question with another answer, or zero.
    pub(super) alternative: u32,
}

#[derive(Default)]
pub(in super::super) struct Tape {
    pub(in super::super) is_recording: bool,
    /// The answers that the surroundings have already given for this block, last first.
    pub(super) known: Vec<Answer>,
    pub(super) steps: Vec<Step>,
    /// Whether every number had room in its step.
    pub(super) is_whole: bool,
    origin: u64,
    block_start: u64,
    /// Where the host keeps the log's accesses.
    first_access: usize,
}

impl Tape {
    pub(super) fn start(&mut self, origin: u64, block_start: u64, accesses: &[Access]) {
        (self.is_recording, self.is_whole) = (true, true);
        (self.origin, self.block_start) = (origin, block_start);
        self.first_access = accesses.as_ptr().addr();
        self.steps.clear();
    }

    #[cold]
    pub(super) fn note(&mut self, topic: Topic, subject: i64, cycles: [u64; 2], answer: Answer) {
        let since = cycles.map(|cycle| cycle.wrapping_sub(self.origin));
        self.is_whole &= (since[0] | since[1]) <= u16::MAX.into()
            && (answer.values[0] | answer.values[1]) <= u32::MAX.into()
            && i32::try_from(subject).is_ok();
        self.steps.push(Step {
            topic,
            shortcut: Shortcut::None,
            subject: subject as i32,
            cycles: since.map(|cycle| cycle as u16),
            answer: answer.values.map(|value| value as u32),
            alternative: 0,
        });
    }
}

impl Pipeline {
    #[inline(always)]
    fn consult(
        &mut self,
        topic: Topic,
        subject: impl FnOnce(&Tape) -> i64,
        cycles: [u64; 2],
        ask: impl FnOnce(&mut Surroundings) -> Answer,
    ) -> Answer {
        let answer = match self.tape.known.pop() {
            Some(known) => known,
            None => ask(&mut self.surroundings),
        };
        if self.tape.is_recording {
            self.tape.note(topic, subject(&self.tape), cycles, answer);
        }
        answer
    }

    /// `access` is an entry of the log.
    #[inline(always)]
    pub(in super::super) fn ask_with(
        &mut self,
        ask: Ask,
        access: &Access,
        [cycle, other]: [u64; 2],
        sequence: u64,
    ) -> Answer {
        let place = |tape: &Tape| {
            ((std::ptr::from_ref(access).addr() - tape.first_access) / size_of::<Access>()) as i64
        };
        self.consult(
            Topic::Access(ask),
            place,
            [cycle, other],
            #[inline(always)]
            |surroundings| surroundings.answer(ask, access, Event { cycle, sequence }, other),
        )
    }

    #[inline(always)]
    pub(in super::super) fn ask_fetch(&mut self, address: u64, now: u64) -> Answer {
        let distance = |tape: &Tape| address.wrapping_sub(tape.block_start) as i64;
        self.consult(Topic::Fetch, distance, [now; 2], |it| {
            it.fetch(address, now)
        })
    }

    /// `shape` is the block's last.
    #[inline(always)]
    pub(in super::super) fn ask_branch(
        &mut self,
        shape: &Shape,
        next: u64,
        [fetched, issue]: [u64; 2],
    ) -> Answer {
        let predict = |it: &mut Surroundings| it.predict(shape, next, fetched, issue);
        self.consult(Topic::Branch, |_| 0, [fetched, issue], predict)
    }
}
