//! Finds the encodings whose fixed bits agree with a pattern, without comparing them one by one.

const BLOCK: usize = u64::BITS as usize;

/// The fixed bits of a list of encodings, turned on their side, so that one operation rules out up
/// to 64 of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patterns {
    blocks: Vec<Block>,
    count: usize,
}

/// 64 patterns. A set of them is a word with one bit for each.
#[derive(Clone, Debug)]
struct Block {
    members: u64,
    /// For each position and each value of it, the members that fix it to the other value.
    against: [[u64; 2]; u128::BITS as usize],
    /// The positions that some member fixes to 0, and to 1.
    fixed: [u128; 2],
}

/// The positions of the ones, lowest first.
fn positions(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(position)
    })
}

impl Patterns {
    /// Adds the pattern that has `bits` at the positions in `mask`.
    pub(crate) fn push(&mut self, mask: u128, bits: u128) {
        let (block, member) = (self.count / BLOCK, 1 << (self.count % BLOCK));
        self.blocks.resize_with(block + 1, || Block {
            members: 0,
            against: [[0; 2]; _],
            fixed: [0; 2],
        });
        let block = &mut self.blocks[block];
        block.members |= member;
        block.fixed[0] |= mask & !bits;
        block.fixed[1] |= mask & bits;
        for position in positions(mask) {
            block.against[position][(!bits >> position & 1) as usize] |= member;
        }
        self.count += 1;
    }

    /// The places, in order, of those that share a word with this pattern.
    pub(crate) fn overlapping(&self, mask: u128, bits: u128) -> impl Iterator<Item = usize> {
        (self.blocks.iter().enumerate()).flat_map(move |(number, block)| {
            positions(block.overlapping(mask, bits).into())
                .map(move |member| number * BLOCK + member)
        })
    }
}

impl Block {
    fn overlapping(&self, mask: u128, bits: u128) -> u64 {
        let [zeros, ones] = self.fixed;
        let disputed = mask & (bits & zeros | !bits & ones);
        // Neighbours share most of their bits, so a position where none agrees usually ends it.
        let unanimous = disputed & (zeros ^ ones);
        let mut left = self.members;
        for position in positions(unanimous).chain(positions(disputed ^ unanimous)) {
            left &= !self.against[position][(bits >> position & 1) as usize];
            if left == 0 {
                break;
            }
        }
        left
    }
}
