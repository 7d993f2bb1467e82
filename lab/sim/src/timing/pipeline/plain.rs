//! Most instructions only compute a register from registers. This is [`Pipeline::step`] for runs
//! of those, in a loop small enough to live in the host's registers.

use super::{Cursor, Past, Pipeline, Plan};
use crate::record::Timing;
use crate::timing::{NO_RESULT, REGISTER_NUMBERS, Shape};

impl Pipeline {
    /// Times instructions up to the first that needs anything more, and returns how many.
    #[inline(never)]
    pub(super) fn time_plain_run<const IN_ORDER: bool>(
        &mut self,
        cursor: &mut Cursor,
        shapes: &[Shape],
    ) -> usize {
        let Cursor {
            mut sequence,
            mut fetch,
            mut issue,
            mut commit,
            mut line,
        } = *cursor;
        let (ready, past, plans) = (
            &mut *self.ready,
            self.past.as_mut_slice(),
            self.plans.as_slice(),
        );
        let mut ring = self.reservations.ring();
        let Some(last) = past.len().checked_sub(1) else {
            return 0;
        };
        for shape in shapes {
            let Plan { execute, half, .. } = &plans[shape.plan as usize];
            if !shape.plain || shape.control.is_some() || execute.interval != 1 || half.is_some() {
                break;
            }
            let back = |distance: u64| past[sequence.wrapping_sub(distance) as usize & last];
            let width_allows = back(self.fetch_width.distance).after_fetch & self.fetch_width.keep;
            let window_allows =
                (back(self.window.distance).after_commit & self.window.keep).saturating_sub(2);
            let mut fetched = fetch.max(width_allows.max(window_allows));
            if IN_ORDER {
                let turn = issue + u64::from(!ring.has_room(self.issue_slot, issue));
                fetched = fetched.max(turn.saturating_sub(Timing::FRONT_END));
            }
            let its_line = shape.address >> self.line_bits;
            if its_line != line && !self.hierarchy.fetch_is_free(shape.address, fetched) {
                break;
            }
            let [a, b, c] = shape
                .sources
                .map(|source| ready[usize::from(source) % REGISTER_NUMBERS]);
            let mut earliest = (fetched + Timing::FRONT_END).max(c).max(a.max(b));
            if IN_ORDER && shape.result != NO_RESULT {
                earliest = earliest.max(ready[usize::from(shape.result) % REGISTER_NUMBERS]);
            }
            let Some(taken) = ring.take(self.issue_slot + execute.need, earliest) else {
                break;
            };
            issue = taken;
            let complete = issue + u64::from(execute.latency);
            ready[usize::from(shape.result) % REGISTER_NUMBERS] = complete;
            commit = commit
                .max(back(self.commit_width.distance).after_commit & self.commit_width.keep)
                .max(complete);
            past[sequence as usize & last] = Past {
                after_fetch: fetched + 1,
                after_commit: commit + 1,
            };
            (sequence, fetch, line) = (sequence + 1, fetched, its_line);
        }
        let timed = sequence - cursor.sequence;
        *cursor = Cursor {
            sequence,
            fetch,
            issue,
            commit,
            line,
        };
        timed as usize
    }
}
