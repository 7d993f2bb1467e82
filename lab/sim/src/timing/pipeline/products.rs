//! Finds the two halves of a product side by side, which a two-result multiplier runs as one.

use cyclesmith_target::ProductHalf;

use super::{Cursor, Pipeline};
use crate::timing::Shape;

/// A multiply whose other half may join it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OpenProduct {
    /// The place in the order of execution at which that half has to come.
    sequence: u64,
    half: ProductHalf,
    sources: [u16; 2],
}

impl OpenProduct {
    fn new(sequence: u64, half: ProductHalf, shape: &Shape) -> Self {
        let [a, b, _] = shape.sources;
        OpenProduct {
            sequence,
            half,
            sources: [a.min(b), a.max(b)],
        }
    }
}

impl Pipeline {
    /// Whether `shape` is the other half of the multiply just before it.
    #[inline(always)]
    pub(super) fn completes_product(&self, cursor: &Cursor, shape: &Shape) -> bool {
        let half = self.plans[shape.plan as usize].half;
        half.is_some_and(|half| {
            self.product == Some(OpenProduct::new(cursor.sequence, half, shape))
        })
    }

    #[inline(always)]
    pub(super) fn open_product(&mut self, cursor: &Cursor, shape: &Shape) {
        if let Some(half) = self.plans[shape.plan as usize].half {
            self.product = Some(OpenProduct::new(cursor.sequence + 1, half.other(), shape));
        }
    }
}
