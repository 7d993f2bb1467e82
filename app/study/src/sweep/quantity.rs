//! What charts show, and the one scale that each quantity has throughout a sweep.

use super::Row;

/// Past this ratio, the least value would be lost on a linear axis.
const WIDEST_LINEAR: f64 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    CyclesPerByte,
    CyclesPerOperation,
    Speedup,
}

impl Quantity {
    pub(super) const ALL: [Self; 3] =
        [Self::CyclesPerByte, Self::CyclesPerOperation, Self::Speedup];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::CyclesPerByte => "cycles per byte",
            Self::CyclesPerOperation => "cycles per operation",
            Self::Speedup => "speedup",
        }
    }

    /// Only a speedup reads `baseline`, which is the same work done another way.
    pub(super) fn of(self, row: &Row, baseline: &Row) -> Option<f64> {
        let cycles = |row: &Row| row["cycles"].as_f64().filter(|&cycles| cycles > 0.0);
        match self {
            Self::CyclesPerByte => row["cycles_per_byte"].as_f64(),
            Self::CyclesPerOperation => cycles(row).filter(|_| row["bytes"] == 0),
            Self::Speedup => Some(cycles(baseline)? / cycles(row)?),
        }
    }
}

/// The least and the greatest value that is drawn of each quantity.
pub(super) struct Scales([[f64; 2]; 3]);

impl Scales {
    pub(super) fn covering(values: impl Iterator<Item = (Quantity, f64)>) -> Self {
        let mut spans = [[f64::INFINITY, 0.0]; 3];
        for (quantity, value) in values.chain([(Quantity::Speedup, 1.0)]) {
            let [low, high] = &mut spans[quantity as usize];
            (*low, *high) = (low.min(value), high.max(value));
        }
        Self(spans)
    }

    pub(super) fn span(&self, quantity: Quantity) -> [f64; 2] {
        self.0[quantity as usize]
    }

    pub(super) fn is_logarithmic(&self, quantity: Quantity) -> bool {
        let [low, high] = self.span(quantity);
        high > WIDEST_LINEAR * low
    }
}
