//! What the host has done to a memory, for a [`Shadow`](crate::Shadow) to repeat.

use std::ops::Range;

use super::Memory;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Bytes(Range<u64>),
    CodePreloaded(Range<u64>),
    DataPreloaded(Range<u64>),
}

impl Memory {
    pub(crate) fn keep_journal(&mut self) {
        self.journal = Some(Vec::new());
    }

    pub(crate) fn note(&mut self, change: Change) {
        if let Some(journal) = &mut self.journal
            && journal.last() != Some(&change)
        {
            journal.push(change);
        }
    }

    pub fn note_change(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.note(Change::Bytes(range));
        }
    }

    /// Oldest first.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.journal
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }
}
