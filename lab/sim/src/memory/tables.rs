//! Tells whether a table load would read a word that was stored after that table's last sync.

use super::Memory;

pub(super) struct TableStamps {
    /// For each 4-byte word, the period in which it was last stored.
    pub(super) stored: Vec<u32>,
    /// For each table, the period that its last sync ended.
    synced: [u32; 256],
    period: u32,
}

impl TableStamps {
    pub(super) fn new() -> Self {
        TableStamps {
            stored: Vec::new(),
            synced: [0; 256],
            period: 1,
        }
    }

    #[inline(always)]
    pub(super) fn stamp(&mut self, index: usize, length: usize) {
        self.stored[index / 4..(index + length).div_ceil(4)].fill(self.period);
    }
}

impl Memory {
    /// Whether some of a readable stretch was stored after the last sync of `table`.
    #[inline(always)]
    pub(crate) fn is_stale(&self, address: u64, length: usize, table: u8) -> bool {
        let start = self.index((address - self.base) as usize);
        self.stamps.as_ref().is_some_and(|stamps| {
            let synced = stamps.synced[usize::from(table)];
            stamps.stored[start / 4..(start + length).div_ceil(4)]
                .iter()
                .any(|&period| period > synced)
        })
    }

    pub(crate) fn sync_table(&mut self, table: u8) {
        if let Some(stamps) = &mut self.stamps {
            stamps.synced[usize::from(table)] = stamps.period;
            // After 2^32 syncs nothing counts as stale any more, which errs on the quiet side.
            stamps.period = stamps.period.saturating_add(1);
        }
    }
}
