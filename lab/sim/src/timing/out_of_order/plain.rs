//! Most instructions only compute a register from registers. This is [`OutOfOrder::step`] for runs
//! of those, in a loop small enough to live in the host's registers.

use super::{Cursor, OutOfOrder, Past};
use crate::record::Timing;
use crate::timing::{REGISTER_NUMBERS, Shape};

impl OutOfOrder {
    /// Times instructions up to the first that needs anything more, and returns how many.
    #[inline(never)]
    pub(super) fn time_plain_run(&mut self, cursor: &mut Cursor, shapes: &[Shape]) -> usize {
        let Cursor {
            mut sequence,
            mut fetch,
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
            let execute = &plans[shape.plan as usize].execute;
            if !shape.plain || shape.control.is_some() || execute.interval != 1 {
                break;
            }
            let back = |distance: u64| past[sequence.wrapping_sub(distance) as usize & last];
            let width_allows = back(self.fetch_width.distance).after_fetch & self.fetch_width.keep;
            let window_allows =
                (back(self.window.distance).after_commit & self.window.keep).saturating_sub(2);
            let fetched = fetch.max(width_allows.max(window_allows));
            let its_line = shape.address >> self.line_bits;
            if its_line != line && !self.hierarchy.fetch_is_free(shape.address, fetched) {
                break;
            }
            let [a, b, c] = shape
                .sources
                .map(|source| ready[usize::from(source) % REGISTER_NUMBERS]);
            let earliest = (fetched + Timing::FRONT_END).max(c).max(a.max(b));
            let Some(issue) = ring.take(self.issue_slot + execute.need, earliest) else {
                break;
            };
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
            commit,
            line,
        };
        timed as usize
    }
}
