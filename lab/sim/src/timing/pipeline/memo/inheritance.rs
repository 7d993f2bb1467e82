//! Hands what one pipeline has learnt to another that differs only in its surroundings.

use cyclesmith_target::machine::InOrder;

use super::super::Pipeline;
use super::Memo;

/// Every run-time key that the pipeline proper reads.
#[derive(PartialEq)]
struct Likeness {
    numbers: [u64; 15],
    rules: InOrder,
}

pub(in crate::timing) struct Inheritance {
    likeness: Likeness,
    memo: Memo,
}

impl Inheritance {
    pub(in crate::timing) fn bytes(&self) -> usize {
        self.memo.bytes
    }

    /// For a pipeline with the same units and costs as the first.
    pub(in crate::timing) fn suits(&self, pipeline: &Pipeline) -> bool {
        self.likeness == pipeline.likeness()
    }
}

impl Pipeline {
    fn likeness(&self) -> Likeness {
        Likeness {
            numbers: [
                self.fetch_width.distance,
                self.fetch_width.keep,
                self.commit_width.distance,
                self.commit_width.keep,
                self.window.distance,
                self.window.keep,
                self.queue.len() as u64,
                self.loads_wait_for_addresses.into(),
                self.penalty,
                self.jump_penalty,
                self.split_penalty,
                self.decode_penalty,
                self.barrier_penalty,
                self.fetch_blocks.into(),
                self.line_bits.into(),
            ],
            rules: self.rules.clone(),
        }
    }

    pub(in crate::timing) fn bequeath(self) -> Inheritance {
        Inheritance {
            likeness: self.likeness(),
            memo: self.memo,
        }
    }

    /// For a new pipeline, which will see the same blocks in the same order.
    pub(in crate::timing) fn inherit(&mut self, Inheritance { memo, .. }: Inheritance) {
        self.memo = Memo {
            at: None,
            is_ahead: false,
            replayed: 0,
            ..memo
        };
        self.memo.credit.renew();
    }
}
