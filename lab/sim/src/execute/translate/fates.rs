//! What becomes of each value in a block, which decides whether it needs a register or a store.

use rustc_hash::FxHashMap;

use crate::execute::slots::{FIRST_TEMPORARY, Slot};

/// The later in this order, the less a value needs its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    /// By the operation with this index.
    Read(usize),
    /// Not read, but there to be seen after a fault or the block's end.
    Kept,
    Dead,
}

/// The slots of one operation.
pub(super) struct Uses {
    pub(super) reads: Vec<(Slot, Fate)>,
    pub(super) result: Option<(Slot, Fate)>,
    pub(super) can_fault: bool,
}

enum Next {
    Read(usize),
    Written(usize),
}

/// Fills in the fate of each value once its operation is over.
pub(super) fn foresee(operations: &mut [Uses]) {
    let mut next = FxHashMap::default();
    let mut next_fault = usize::MAX;
    for (index, uses) in operations.iter_mut().enumerate().rev() {
        let fate = |slot: Slot| match next.get(&slot) {
            Some(&Next::Read(reader)) => Fate::Read(reader),
            Some(&Next::Written(writer)) if writer < next_fault => Fate::Dead,
            _ if slot < FIRST_TEMPORARY => Fate::Kept,
            _ => Fate::Dead,
        };
        for (slot, its_fate) in &mut uses.reads {
            *its_fate = match uses.result {
                Some((result, _)) if result == *slot => Fate::Dead,
                _ => fate(*slot),
            };
        }
        if let Some((slot, its_fate)) = &mut uses.result {
            *its_fate = fate(*slot);
            next.insert(*slot, Next::Written(index));
        }
        for &(slot, _) in &uses.reads {
            next.insert(slot, Next::Read(index));
        }
        if uses.can_fault {
            next_fault = index;
        }
    }
}
