//! Asks a block's recorded questions again, and follows the answers.

use super::super::Event;
use super::super::surroundings::{Answer, Ask, Surroundings, table};
use super::tape::{Step, Topic};
use super::{Memo, Novelty, Place};
use crate::record::Access;
use crate::timing::Outline;

/// A question with more answers than this forgets the oldest.
const MOST_ANSWERS: usize = 12;

/// Most steps only find that nothing is in the way, which can be seen without asking in full.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shortcut {
    #[default]
    None,
    /// The code is in the cache.
    Fetch,
    /// No store is in the way of a load, and by the next step its line is in the cache.
    Load,
    /// The same for a lookup whose table's last sync is over.
    Lookup,
    /// This step and the next two are all there is to a store, whose line is in the cache.
    Store,
}

pub(super) fn mark_shortcuts(steps: &mut [Step]) {
    const PATTERNS: [(&[Topic], Shortcut); 4] = {
        use Ask::{Cache, Committed, Stored, Supply, Synced};
        use Topic::{Access, Fetch};
        [
            (&[Fetch], Shortcut::Fetch),
            (&[Access(Supply), Access(Cache)], Shortcut::Load),
            (&[Access(Synced), Access(Cache)], Shortcut::Lookup),
            (
                &[Access(Stored), Access(Cache), Access(Committed)],
                Shortcut::Store,
            ),
        ]
    };
    for first in 0..steps.len() {
        let subject = steps[first].subject;
        let fits = |topics: &[Topic]| {
            let mut steps = steps[first..].iter().zip(topics);
            steps.all(|(step, &topic)| {
                (step.topic, step.subject, step.answer) == (topic, subject, [0; 2])
            })
        };
        let pattern = PATTERNS.iter().find(|(topics, _)| fits(topics));
        steps[first].shortcut = pattern.map_or(Shortcut::None, |&(_, shortcut)| shortcut);
    }
}

/// One execution of a block.
pub(super) struct Execution<'a> {
    pub(super) block: &'a Outline,
    /// The answer to [`Topic::Block`].
    pub(super) name: Answer,
    pub(super) accesses: &'a [Access],
    pub(super) next: u64,
}

impl Execution<'_> {
    #[inline(always)]
    fn code_address(&self, step: &Step) -> u64 {
        self.block.start.wrapping_add_signed(step.subject.into())
    }

    /// Takes shortcuts while they hold, and gives the steps that are left.
    #[inline(always)]
    fn skim<'s>(
        &self,
        mut steps: &'s [Step],
        origin: u64,
        around: &mut Surroundings,
    ) -> &'s [Step] {
        let Surroundings {
            hierarchy,
            stores,
            table_synced,
            ..
        } = around;
        let now = |step: &Step| origin + u64::from(step.cycles[0]);
        while let [step, rest @ ..] = steps {
            let access = || &self.accesses[step.subject as usize];
            steps = if step.shortcut == Shortcut::Load
                && let [_, rest @ ..] = rest
                && !stores.may_supply(access(), now(step))
                && hierarchy.word_hits(access().address, false, now(step))
            {
                rest
            } else if step.shortcut == Shortcut::Fetch
                && hierarchy.fetch_hits(self.code_address(step), now(step))
            {
                rest
            } else if step.shortcut == Shortcut::Lookup
                && let [_, rest @ ..] = rest
                && access().is_within_word()
                && table_synced[table(access())].cycle <= now(step)
                && hierarchy.word_hits(access().address, false, now(step))
            {
                rest
            } else if step.shortcut == Shortcut::Store
                && let [write, commit, rest @ ..] = rest
                && access().is_within_word()
                && hierarchy.word_hits(access().address, true, now(write))
            {
                stores.add_committed(access(), now(step), now(commit));
                rest
            } else {
                break;
            };
        }
        steps
    }
}

impl Memo {
    /// Gives the next place, and the cycle of the last commit.
    #[inline(always)]
    pub(super) fn replay(
        &mut self,
        Place { state, origin }: Place,
        execution: &Execution,
        surroundings: &mut Surroundings,
    ) -> Result<(Place, u64), Novelty> {
        self.turns.clear();
        let (mut step, mut values) = (self.roots[state] as usize, execution.name.values);
        loop {
            let [first, second] = self.steps[step].answer.map(u64::from);
            if values[0] != first || values[1] != second {
                step = self.turn(step, values).ok_or(Novelty { step, values })?;
            }
            let left = execution.skim(&self.steps[step + 1..], origin, surroundings);
            step = self.steps.len() - left.len();
            let question = &self.steps[step];
            let [cycle, other] = question.cycles.map(|since| origin + u64::from(since));
            let answer: Answer = if let Topic::Access(ask) = question.topic {
                let access = &execution.accesses[question.subject as usize];
                answer(surroundings, ask, access, [cycle, other])
            } else if question.topic == Topic::Branch {
                let shapes = &execution.block.shapes;
                surroundings.predict(&shapes[shapes.len() - 1], execution.next, cycle, other)
            } else if question.topic == Topic::Fetch {
                surroundings.fetch(execution.code_address(question), cycle)
            } else {
                let (state, origin) = (question.subject as usize, cycle);
                return Ok((Place { state, origin }, other));
            };
            values = answer.values;
        }
    }

    /// The step that has this answer, among those for the same question as `first`.
    #[inline(always)]
    fn turn(&mut self, first: usize, values: [u64; 2]) -> Option<usize> {
        let mut step = first;
        for _ in 1..MOST_ANSWERS {
            step = self.steps[step].alternative as usize;
            if step == 0 {
                break;
            }
            let [low, high] = self.steps[step].answer.map(u64::from);
            if values[0] == low && values[1] == high {
                self.turns.push((first, step));
                return Some(step);
            }
        }
        None
    }
}

/// Out of line, so that the shortcuts have the host's registers.
#[inline(never)]
fn answer(
    around: &mut Surroundings,
    ask: Ask,
    access: &Access,
    [cycle, other]: [u64; 2],
) -> Answer {
    around.answer(ask, access, Event { cycle, sequence: 0 }, other)
}
