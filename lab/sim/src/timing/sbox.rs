//! SBox caches: each holds sectors of one table, under a single tag.

use cyclesmith_target::machine::SboxCaches;

const TABLE_BYTES: u64 = 1024;
const ABSENT: u64 = u64::MAX;

pub(super) struct SectorCache {
    table: u64,
    /// The cycle from which each sector can be read.
    sectors: Vec<u64>,
}

impl SectorCache {
    pub(super) fn new(config: &SboxCaches) -> Self {
        SectorCache {
            table: u64::MAX,
            sectors: vec![ABSENT; (TABLE_BYTES / u64::from(config.sector_bytes)) as usize],
        }
    }

    #[inline(always)]
    fn sector(&mut self, address: u64) -> &mut u64 {
        let sector = address % TABLE_BYTES * self.sectors.len() as u64 / TABLE_BYTES;
        &mut self.sectors[sector as usize]
    }

    /// The arrival cycle of the sector that holds `address`. Another table flushes the cache.
    #[inline(always)]
    pub(super) fn look_up(&mut self, address: u64) -> Option<u64> {
        if self.table != address / TABLE_BYTES {
            self.table = address / TABLE_BYTES;
            self.flush();
        }
        Some(*self.sector(address)).filter(|&arrives| arrives != ABSENT)
    }

    pub(super) fn fill(&mut self, address: u64, arrives: u64) {
        *self.sector(address) = arrives;
    }

    pub(super) fn flush(&mut self) {
        self.sectors.fill(ABSENT);
    }
}
