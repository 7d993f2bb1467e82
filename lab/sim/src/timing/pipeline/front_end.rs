//! When each instruction is fetched, and what a branch or a barrier does to the next fetch.

use super::surroundings::PREDICTIONS;
use super::{Cursor, Pipeline};
use crate::record::{Cause, Control, Timing, Wait};
use crate::timing::Shape;
use crate::timing::predictor::Prediction;

impl Pipeline {
    #[inline(always)]
    pub(super) fn fetch<const TRACE: bool>(
        &mut self,
        cursor: &mut Cursor,
        shape: &Shape,
        timing: &mut Timing,
    ) {
        let previous = cursor.sequence.wrapping_sub(1);
        if TRACE {
            let in_order = (cursor.sequence > 0).then_some(Wait {
                cause: Cause::FetchWidth,
                on: previous,
            });
            timing.fetch_wait = self.redirect.take().or(in_order);
        }
        let mut fetch = cursor.fetch;
        if self.in_order {
            let in_turn = self.fetch_in_turn(cursor, shape);
            // Keeping step with the instruction before is no fault of the front end's.
            if let Some(wait) = timing
                .fetch_wait
                .as_mut()
                .filter(|_| TRACE && in_turn >= fetch)
            {
                (wait.cause, wait.on) = (Cause::IssueWidth, previous);
            }
            fetch = fetch.max(in_turn);
        }
        let mut hold = |fetch: &mut u64, until: u64, cause: Cause, on: u64| {
            if TRACE && until > *fetch {
                timing.fetch_wait = Some(Wait { cause, on });
            }
            *fetch = until.max(*fetch);
        };
        hold(
            &mut fetch,
            self.look_back(cursor, self.fetch_width).after_fetch,
            Cause::FetchWidth,
            previous,
        );
        // An entry that a commit frees can be filled in the same cycle, one after the fetch.
        let window_has_room = self
            .look_back(cursor, self.window)
            .after_commit
            .saturating_sub(2);
        hold(
            &mut fetch,
            window_has_room,
            Cause::Window,
            cursor.sequence.wrapping_sub(self.window.distance),
        );
        if shape.accesses > 0
            && let Some(oldest) = self.queue.get(self.queue_oldest)
        {
            hold(
                &mut fetch,
                oldest.cycle.saturating_sub(1),
                Cause::LoadStoreQueue,
                oldest.sequence,
            );
        }
        let (arrives, cause) = match self.through_queue(cursor, shape) {
            Some(queued) => queued,
            None => (
                self.fetch_line(cursor, shape.address, fetch),
                Cause::InstructionMiss,
            ),
        };
        hold(&mut fetch, arrives, cause, previous);
        (cursor.fetch, timing.fetch) = (fetch, fetch);
        if TRACE {
            timing.fetch_gap = fetch - std::mem::replace(&mut self.previous_fetch, fetch);
        }
    }

    /// The cycle from which the code at `address` is in the cache, if it is asked for in `now`.
    #[inline(always)]
    pub(super) fn fetch_line(&mut self, cursor: &mut Cursor, address: u64, now: u64) -> u64 {
        let line = address >> self.line_bits;
        if std::mem::replace(&mut cursor.line, line) == line {
            return now;
        }
        self.ask_fetch(address, now).after(now).cycle
    }

    /// Throws away what was fetched, and starts again in this cycle.
    pub(super) fn send_fetch(&mut self, cycle: u64) {
        self.cursor.fetch = cycle;
        if let Some(queue) = &mut self.fetch_queue {
            queue.redirect(cycle);
        }
    }

    /// The first instruction after a jump may need a second word of code.
    #[inline(always)]
    pub(super) fn refill(&mut self, first: &Shape) {
        if std::mem::take(&mut self.jumped) && first.address % 4 + u64::from(first.length) > 4 {
            let after_jump = (self.cursor.issue + 1).saturating_sub(Timing::FRONT_END);
            self.cursor.fetch = self.cursor.fetch.max(after_jump) + self.split_penalty;
        }
    }

    /// Sends fetch after a jump, or past a branch that was not taken.
    #[inline(always)]
    pub(super) fn follow(&mut self, shape: &Shape, timing: &Timing, next: u64) {
        if let Some(control) = shape.control {
            self.branch(control, shape, timing, next);
        }
        if shape.barrier {
            self.send_fetch(timing.complete + self.barrier_penalty - Timing::FRONT_END);
            self.redirect = Some(Wait {
                cause: Cause::Barrier,
                on: timing.sequence,
            });
        }
    }

    fn branch(&mut self, control: Control, shape: &Shape, timing: &Timing, next: u64) {
        let fetched = (self.fetch_queue.as_ref()).map_or(timing.fetch, |queue| queue.fetched);
        let [prediction, taken] = self.ask_branch(shape, next, [fetched, timing.issue]).values;
        let (prediction, taken) = (PREDICTIONS[prediction as usize], taken != 0);
        let pause = self.decode_penalty * u64::from(prediction == Prediction::OnDecode);
        let hides_split = (self.fetch_queue.as_ref()).is_some_and(|queue| queue.is_buffered);
        self.jumped =
            self.split_penalty > 0 && (prediction == Prediction::Wrong || (taken && !hides_split));
        if prediction == Prediction::Wrong {
            let penalty = match control.conditional {
                true => self.penalty,
                false => self.jump_penalty,
            };
            self.send_fetch(timing.complete + penalty - Timing::FRONT_END);
            self.redirect = Some(Wait {
                cause: Cause::Misprediction,
                on: timing.sequence,
            });
        } else if let Some(queue) = self.fetch_queue.as_mut().filter(|_| taken) {
            queue.follow(pause);
        } else if taken {
            let (cycle, taken) = self.taken_in_cycle;
            let taken = if cycle == timing.fetch {
                taken.saturating_add(1)
            } else {
                1
            };
            self.taken_in_cycle = (timing.fetch, taken);
            if taken == self.fetch_blocks || pause > 0 {
                self.cursor.fetch = timing.fetch + 1 + pause;
            }
        }
    }
}
