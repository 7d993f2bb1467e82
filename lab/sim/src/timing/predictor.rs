//! Branch prediction: directions by two-bit counters, returns by a stack, other computed jumps by
//! their last target. A target that the instruction spells out is always known in time.

use std::collections::VecDeque;

use cyclesmith_target::machine::{Branches, Predictor};

use crate::record::Control;

pub(super) struct BranchPredictor {
    kind: Predictor,
    /// 0 and 1 predict not taken, 2 and 3 taken.
    counters: Vec<u8>,
    history: u64,
    history_mask: u64,
    targets: Vec<u64>,
    returns: VecDeque<u64>,
    return_capacity: usize,
    /// Address bits below this are the same in every instruction.
    alignment_bits: u32,
}

impl BranchPredictor {
    pub(super) fn new(config: &Branches, alignment_bits: u32) -> Self {
        let history_bits = match config.predictor {
            Predictor::Gshare => config.counters.ilog2(),
            _ => 0,
        };
        BranchPredictor {
            kind: config.predictor,
            counters: vec![2; config.counters as usize],
            history: 0,
            history_mask: (1 << history_bits) - 1,
            targets: vec![u64::MAX; config.target_buffer as usize],
            returns: VecDeque::new(),
            return_capacity: config.return_stack as usize,
            alignment_bits,
        }
    }

    /// Predicts the branch at `address`, learns its outcome, and says whether it was right.
    pub(super) fn predict(
        &mut self,
        control: Control,
        address: u64,
        fall_through: u64,
        next: u64,
    ) -> bool {
        let taken = next != fall_through;
        match self.kind {
            Predictor::Perfect => return true,
            Predictor::None => return control.conditional && !taken,
            Predictor::Bimodal | Predictor::Gshare => {}
        }
        let index = address >> self.alignment_bits;
        let mut right = !control.conditional || self.direction(index, taken);
        if control.returns && self.return_capacity > 0 {
            right &= self.returns.pop_back() == Some(next);
        } else if control.computed && taken {
            let slot = (index % self.targets.len() as u64) as usize;
            right &= std::mem::replace(&mut self.targets[slot], next) == next;
        }
        if control.calls && taken {
            self.returns.push_back(fall_through);
            if self.returns.len() > self.return_capacity {
                self.returns.pop_front();
            }
        }
        right
    }

    fn direction(&mut self, index: u64, taken: bool) -> bool {
        let slot = (index ^ self.history) as u32 % self.counters.len() as u32;
        let counter = &mut self.counters[slot as usize];
        let predicted = *counter >= 2;
        *counter = if taken {
            (*counter + 1).min(3)
        } else {
            counter.saturating_sub(1)
        };
        self.history = (self.history << 1 | u64::from(taken)) & self.history_mask;
        predicted == taken
    }
}
