//! Finds the two halves of a product side by side, which a two-result multiplier runs as one.

use super::{Cursor, Pipeline};
use crate::timing::Shape;
use crate::timing::keeper::Keeper;

/// A multiply whose other half may join it. By default it is a no-op, which has no halves.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenProduct {
    /// The place in the order of execution at which that half has to come.
    sequence: u64,
    plan: u32,
    sources: [u16; 2],
}

fn factors(shape: &Shape) -> [u16; 2] {
    let [a, b, _] = shape.sources;
    [a.min(b), a.max(b)]
}

impl OpenProduct {
    pub(super) fn keep(&mut self, keeper: &mut impl Keeper, sequence: u64) {
        let open = Some(*self).filter(|open| open.sequence == sequence);
        let OpenProduct { plan, sources, .. } = open.unwrap_or_default();
        *self = OpenProduct {
            sequence,
            plan: keeper.number(plan.into()) as u32,
            sources: sources.map(|source| keeper.number(source.into()) as u16),
        };
    }
}

impl Pipeline {
    /// Whether `shape` is the other half of the multiply just before it.
    #[inline(always)]
    pub(super) fn completes_product(&self, cursor: &Cursor, shape: &Shape) -> bool {
        let (open, half) = (&self.product, self.plans[shape.plan as usize].half);
        half.is_some_and(|half| {
            (open.sequence, open.sources) == (cursor.sequence, factors(shape))
                && self.plans[open.plan as usize].half == Some(half.other())
        })
    }

    #[inline(always)]
    pub(super) fn open_product(&mut self, cursor: &Cursor, shape: &Shape) {
        if self.plans[shape.plan as usize].half.is_some() {
            self.product = OpenProduct {
                sequence: cursor.sequence + 1,
                plan: shape.plan,
                sources: factors(shape),
            };
        }
    }
}
