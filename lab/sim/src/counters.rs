//! What a run adds up.

/// Totals over a run. A functional run counts only instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    pub instructions: u64,
    pub cycles: u64,
    /// The same instructions on a [`Shadow`](crate::Shadow), if there is one.
    pub rtl_cycles: u64,
    pub branches: u64,
    pub mispredictions: u64,
    pub l1i_misses: u64,
    pub l1d_misses: u64,
    pub l2_misses: u64,
    pub itlb_misses: u64,
    pub dtlb_misses: u64,
    pub sbox_misses: u64,
    /// Lines taken from the first-level caches of other cores.
    pub line_transfers: u64,
}

impl Counters {
    fn zip(self, other: Counters, join: fn(u64, u64) -> u64) -> Counters {
        Counters {
            instructions: join(self.instructions, other.instructions),
            cycles: join(self.cycles, other.cycles),
            rtl_cycles: join(self.rtl_cycles, other.rtl_cycles),
            branches: join(self.branches, other.branches),
            mispredictions: join(self.mispredictions, other.mispredictions),
            l1i_misses: join(self.l1i_misses, other.l1i_misses),
            l1d_misses: join(self.l1d_misses, other.l1d_misses),
            l2_misses: join(self.l2_misses, other.l2_misses),
            itlb_misses: join(self.itlb_misses, other.itlb_misses),
            dtlb_misses: join(self.dtlb_misses, other.dtlb_misses),
            sbox_misses: join(self.sbox_misses, other.sbox_misses),
            line_transfers: join(self.line_transfers, other.line_transfers),
        }
    }
}

impl std::ops::Add for Counters {
    type Output = Counters;

    fn add(self, more: Counters) -> Counters {
        self.zip(more, |a, b| a + b)
    }
}

impl std::iter::Sum for Counters {
    fn sum<Parts: Iterator<Item = Counters>>(parts: Parts) -> Counters {
        parts.fold(Counters::default(), |total, part| total + part)
    }
}

impl std::ops::Sub for Counters {
    type Output = Counters;

    fn sub(self, earlier: Counters) -> Counters {
        self.zip(earlier, |a, b| a - b)
    }
}
