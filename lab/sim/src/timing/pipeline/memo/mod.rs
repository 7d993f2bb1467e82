//! Remembers what a block did to the pipeline, so that a loop in its steady state is timed only once.
//!
//! For each state that the pipeline has been in between blocks, there is a tree of the questions
//! that it then asked of its surroundings. Replaying asks them again, of the real caches and
//! predictor, and follows the answers to the next state. At an answer that is new, the pipeline is
//! loaded with the state and times the block itself, and the tree gains a branch.

mod credit;
mod inheritance;
mod replay;
mod snapshot;
mod tape;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::credit::Credit;
pub(in crate::timing) use self::inheritance::Inheritance;
use self::replay::{Execution, Shortcut, mark_shortcuts};
pub(super) use self::tape::Tape;
use self::tape::{Step, Topic};
use super::Pipeline;
use super::surroundings::{Answer, Ask};
use crate::fast_paths::Policy;
use crate::record::Access;
use crate::timing::Outline;

/// A memo that has grown to this size starts again.
const MOST_BYTES: usize = 32 << 20;
/// What a state takes besides its words.
const STATE_BYTES: usize = 80;

/// No block has this name, so a state with no steps can point here.
const UNUSED: Step = Step {
    topic: Topic::Block,
    shortcut: Shortcut::None,
    subject: 0,
    cycles: [0; 2],
    answer: [u32::MAX; 2],
    alternative: 0,
};

#[derive(Clone, Copy)]
struct Place {
    state: usize,
    origin: u64,
}

pub(super) struct Memo {
    credit: Credit,
    /// Absent while blocks are timed plainly.
    at: Option<Place>,
    /// Whether the pipeline's own fields, but for its counts, have been left behind by replay.
    is_ahead: bool,
    numbers: FxHashMap<Arc<[u16]>, usize>,
    states: Vec<Arc<[u16]>>,
    /// For each state, its first step or zero.
    roots: Vec<u32>,
    steps: Vec<Step>,
    bytes: usize,
    /// The steps of this replay that had another answer, each with the one taken in its place.
    turns: Vec<(usize, usize)>,
    words: Vec<u16>,
    pub(super) replayed: u64,
}

/// Where a replay came to an answer that is new.
struct Novelty {
    /// The first step for the question, or zero if the state has none.
    step: usize,
    values: [u64; 2],
}

impl Memo {
    pub(super) fn new(policy: Policy) -> Self {
        Memo {
            credit: Credit::new(policy),
            at: None,
            is_ahead: false,
            numbers: FxHashMap::default(),
            states: Vec::new(),
            roots: Vec::new(),
            steps: vec![UNUSED],
            bytes: 0,
            turns: Vec::new(),
            words: Vec::new(),
            replayed: 0,
        }
    }

    /// For a memo that the pipeline has left.
    fn forget(&mut self) {
        // Freed, since `bytes` would not count room that was kept.
        (self.numbers, self.states, self.roots) = Default::default();
        self.steps = vec![UNUSED];
        self.bytes = 0;
        self.credit.renew();
    }

    #[inline(always)]
    pub(super) fn takes(&mut self, instructions: usize) -> bool {
        self.at.is_some() || self.credit.allows_start(instructions)
    }

    /// The number of the state in `words`.
    fn number(&mut self) -> usize {
        if let Some(&known) = self.numbers.get(&self.words[..]) {
            return known;
        }
        let words = Arc::<[u16]>::from(&self.words[..]);
        self.bytes += STATE_BYTES + size_of_val(&*words);
        self.numbers.insert(words.clone(), self.states.len());
        self.states.push(words);
        self.roots.push(0);
        self.states.len() - 1
    }

    /// The answers of the replay that has just ended, in order.
    fn answers(&self, state: usize, novelty: &Novelty, answers: &mut Vec<Answer>) {
        let mut from = self.roots[state] as usize;
        for &(until, next) in self.turns.iter().chain(&[(novelty.step, 0)]) {
            let values = self.steps[from..until].iter().map(|step| step.answer);
            answers.extend(values.map(|[first, second]| Answer::of(first.into(), second.into())));
            from = next;
        }
        answers.push(Answer::of(novelty.values[0], novelty.values[1]));
    }

    /// Adds the steps from a new answer on.
    fn graft(&mut self, state: usize, onto: usize, steps: &[Step]) {
        let new = self.steps.len();
        self.steps.extend_from_slice(steps);
        mark_shortcuts(&mut self.steps[new..]);
        self.bytes += size_of_val(steps);
        match onto {
            0 => self.roots[state] = new as u32,
            first => {
                let others = std::mem::replace(&mut self.steps[first].alternative, new as u32);
                self.steps[new].alternative = others;
            }
        }
    }
}

impl Pipeline {
    /// `name` is the answer to [`Topic::Block`].
    #[inline(always)]
    pub(super) fn time_by_memo(
        &mut self,
        name: Answer,
        block: &Outline,
        accesses: &[Access],
        next: u64,
    ) {
        let Some(place) = self.memo.at.or_else(|| self.find_place()) else {
            return self.time_plainly(block, accesses, &[], next);
        };
        let execution = Execution {
            block,
            name,
            accesses,
            next,
        };
        match self.memo.replay(place, &execution, &mut self.surroundings) {
            Ok((reached, commit)) => {
                let (memo, instructions) = (&mut self.memo, block.shapes.len());
                (memo.at, memo.is_ahead) = (Some(reached), true);
                memo.credit.hit(instructions);
                memo.replayed += instructions as u64;
                self.cursor.sequence += instructions as u64;
                self.cursor.commit = commit;
            }
            Err(novelty) => self.record(place, &novelty, &execution),
        }
    }

    #[inline(never)]
    fn record(&mut self, place: Place, novelty: &Novelty, execution: &Execution) {
        let Execution {
            block,
            name,
            accesses,
            next,
        } = *execution;
        self.leave_memo();
        (self.memo).answers(place.state, novelty, &mut self.tape.known);
        let shared = self.tape.known.len() - 1;
        self.tape.known.reverse();
        self.tape.known.pop();
        self.tape.start(place.origin, block.start, accesses);
        self.tape.note(Topic::Block, 0, [place.origin; 2], name);
        for access in accesses.iter().filter(|_| block.has_varying_accesses) {
            self.ask_with(Ask::Kind, access, [place.origin; 2], 0);
        }
        self.time_plainly(block, accesses, &[], next);
        self.tape.is_recording = false;
        assert!(
            self.tape.known.is_empty(),
            "a replay asks what the model asks"
        );

        let memo = &mut self.memo;
        memo.credit.miss(block.shapes.len(), memo.words.len());
        if memo.bytes > MOST_BYTES {
            memo.forget();
        } else if !memo.credit.is_spent()
            && let Some(reached) = self.find_place()
        {
            let (state, cycles) = (reached.state as i64, [reached.origin, self.cursor.commit]);
            self.tape.note(Topic::End, state, cycles, Answer::default());
            if self.tape.is_whole {
                (self.memo).graft(place.state, novelty.step, &self.tape.steps[shared..]);
            }
        }
    }

    /// Looks the pipeline's state up, or adds it.
    #[inline(never)]
    fn find_place(&mut self) -> Option<Place> {
        let mut words = std::mem::take(&mut self.memo.words);
        let origin = self.save_state(&mut words);
        let memo = &mut self.memo;
        memo.words = words;
        memo.at = origin.map(|origin| Place {
            state: memo.number(),
            origin,
        });
        if origin.is_none() {
            memo.credit.give_up();
        }
        memo.at
    }

    /// Brings the pipeline's own fields up to date, before anything but the memo uses them.
    #[inline(always)]
    pub(super) fn leave_memo(&mut self) {
        if let Some(place) = self.memo.at.take() {
            self.catch_up(place);
        }
    }

    #[cold]
    fn catch_up(&mut self, place: Place) {
        if std::mem::take(&mut self.memo.is_ahead) {
            self.load_state(&self.memo.states[place.state].clone(), place.origin);
        }
    }

    /// The same for a block that the memo does not take, which costs as much as a miss.
    #[inline(always)]
    pub(super) fn pass_memo_by(&mut self) {
        if self.memo.at.is_some() {
            self.memo.credit.miss(0, self.memo.words.len());
            self.leave_memo();
        }
    }
}
