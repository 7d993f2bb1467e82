//! Checks that the passes of a `lanes for` are independent: none uses an element that another writes.

use std::ops::Range;

#[derive(Default)]
pub(super) struct LaneWatch {
    /// The passes of the running loop so far. It is empty outside one.
    passes: Range<u64>,
    /// For each element of each region, the first of those passes to use it.
    uses: Vec<Vec<Use>>,
}

#[derive(Clone, Copy, Default)]
struct Use {
    /// Passes count from 1, and on from one loop to the next.
    pass: u64,
    wrote: bool,
}

impl LaneWatch {
    pub(super) fn start_pass(&mut self) {
        self.passes = self.passes.start.max(1)..self.passes.end.max(1) + 1;
    }

    pub(super) fn end_loop(&mut self) {
        self.passes.start = self.passes.end;
    }

    /// A buffer that is declared in a pass is that pass's own.
    pub(super) fn forget(&mut self, region: usize) {
        if let Some(uses) = self.uses.get_mut(region) {
            uses.clear();
        }
    }

    /// The first of `elements` that the running pass may not use in this way.
    #[inline]
    pub(super) fn clash(
        &mut self,
        region: usize,
        mut elements: Range<usize>,
        writes: bool,
    ) -> Option<usize> {
        if self.passes.is_empty() {
            return None;
        }
        self.uses
            .resize_with(self.uses.len().max(region + 1), Vec::new);
        let (uses, now) = (&mut self.uses[region], self.passes.end - 1);
        uses.resize(uses.len().max(elements.end), Use::default());
        elements.find(|&element| {
            let earlier = &mut uses[element];
            if !self.passes.contains(&earlier.pass) {
                *earlier = Use {
                    pass: now,
                    wrote: false,
                };
            }
            earlier.wrote |= writes;
            earlier.wrote && earlier.pass != now
        })
    }
}
