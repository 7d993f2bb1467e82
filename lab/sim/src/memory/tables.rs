//! Tells whether a table load would read a word that was stored after that table's last sync.

use std::ops::Range;

use super::{GRANULE, Memory, pieces};

const WORDS: usize = GRANULE / 4;

pub(super) struct TableStamps {
    /// For each 4-byte word of each frame, the period in which it was last stored.
    stored: Vec<[u32; WORDS]>,
    /// For each table, the period that its last sync ended.
    synced: [u32; 256],
    period: u32,
}

impl TableStamps {
    pub(super) fn new() -> Self {
        TableStamps {
            stored: vec![[0; WORDS]],
            synced: [0; 256],
            period: 1,
        }
    }

    /// For translated code: the stamps, the syncs and the period.
    #[inline(always)]
    pub(super) fn parts(&mut self) -> (*mut u32, *const u32, u32) {
        (
            self.stored.as_mut_ptr().cast(),
            self.synced.as_ptr(),
            self.period,
        )
    }

    /// For a frame that is about to be used.
    pub(super) fn reset(&mut self, frame: usize) {
        match self.stored.get_mut(frame) {
            Some(words) => words.fill(0),
            None => self.stored.resize(frame + 1, [0; WORDS]),
        }
    }

    #[inline(always)]
    pub(super) fn stamp(&mut self, frame: usize, bytes: Range<usize>) {
        let (stored, words) = (&mut self.stored[frame], words(&bytes));
        // The interpreter's stores touch at most three words, and a loop there would take its registers.
        if bytes.len() <= 8 {
            for word in [
                words.start,
                words.start.midpoint(words.end - 1),
                words.end - 1,
            ] {
                stored[word % WORDS] = self.period;
            }
        } else {
            stored[words].fill(self.period);
        }
    }
}

#[inline(always)]
fn words(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / 4..bytes.end.div_ceil(4)
}

impl Memory {
    /// The short path of a table load, which gives an entry only if it is not stale.
    #[inline(always)]
    pub(crate) fn load_fresh_entry(&self, address: u64, table: u8) -> Option<u32> {
        let value = self.load_quickly(address, 4)?;
        let stamps = self.stamps.as_ref()?;
        let stored = stamps.stored.get(self.frames.number(address))?;
        let [first, last] =
            [0, 3].map(|byte| stored[(address as usize).wrapping_add(byte) / 4 % WORDS]);
        (first.max(last) <= stamps.synced[usize::from(table)]).then_some(value as u32)
    }

    /// Whether some of a readable stretch was stored after the last sync of `table`.
    pub(crate) fn is_stale(&self, address: u64, length: usize, table: u8) -> bool {
        self.stamps.as_ref().is_some_and(|stamps| {
            let synced = stamps.synced[usize::from(table)];
            pieces(address, length).any(|(start, bytes)| {
                let stored = &stamps.stored[self.frames.number(start)][words(&bytes)];
                stored.iter().any(|&period| period > synced)
            })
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
