//! The modes in integer registers. One block's rounds are a chain of waits, so ECB, on which CBC
//! decryption and CTR are built, takes several blocks through each round together.

use core::array::from_fn;
use core::panic::RefUnwindSafe;

use super::word::{Key, Word};
use crate::block::kernel::BlockKernel;
use crate::buffer::Io;

/// A block in the form that a cipher's rounds work on. XOR must mean the same in both forms.
pub(super) trait Block: Copy {
    const LEN: usize;

    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    fn xor(self, other: Self) -> Self;
}

/// Little-endian words.
impl<const WORDS: usize> Block for [u32; WORDS] {
    const LEN: usize = 4 * WORDS;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let words = bytes[..Self::LEN].as_chunks().0;
        from_fn(|i| u32::from_le_bytes(words[i]))
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let words = bytes[..Self::LEN].as_chunks_mut().0;
        for i in 0..WORDS {
            words[i] = self[i].pin().to_le_bytes();
        }
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        from_fn(|i| self[i] ^ other[i])
    }
}

/// A cipher's expanded key, which it wipes on drop.
pub(super) trait Rounds: Send + Sync + RefUnwindSafe + 'static {
    type Block: Block;

    /// How many blocks it pays to interleave: 1, 2, 3 or 5.
    const WAYS: usize;

    /// `key` has a length that the cipher takes.
    fn expand(&mut self, key: &[u8]);

    /// Takes each block through the cipher under its own key. The keys have as many rounds.
    fn run<const ENCRYPT: bool, const N: usize>(
        tier: impl Tier,
        keys: [&Self; N],
        blocks: &mut [Self::Block; N],
    );
}

/// A cipher of `WORDS` little-endian words whose key is only round keys, so that its rounds run on
/// vectors as they do on integers.
pub(super) trait WordRounds<const WORDS: usize> {
    fn round_keys(&self) -> &[u32];

    fn run_words<const ENCRYPT: bool, W: Word, K: Key<W>, const N: usize>(
        keys: [&[K]; N],
        blocks: &mut [[W; WORDS]; N],
    );
}

/// A cipher whose vector kernel has a block in each lane, and so one vector for each word of a block.
pub(super) trait InLanes: Rounds {
    /// Its [`Sets`].
    type Shape;

    /// For fewer bytes than this, the integer code beats a padded group.
    const FEWEST_BYTES: usize;
    /// A batch of fewer messages than this is faster one by one.
    const FEWEST_JOBS: usize;
}

/// `N` sets of lanes go through the rounds together, each of `WORDS` vectors.
pub(super) struct Sets<const N: usize, const WORDS: usize>;

/// Runs a step on each of up to five blocks, with its key. A loop's body would be past the size
/// that the optimiser unrolls, and the blocks would then live in memory.
macro_rules! each_way {
    ($key:pat in $keys:ident, $block:pat in $blocks:ident => $step:block) => {
        $crate::unroll!(WAY in [0, 1, 2, 3, 4] {
            if const { WAY < N } {
                let ($key, $block) = ($keys[WAY % N], &mut $blocks[WAY % N]);
                $step
            }
        })
    };
}
pub(super) use each_way;

/// Defines [`Rounds::run`] for a [`WordRounds`].
macro_rules! run_on_words {
    () => {
        #[inline(always)]
        fn run<const ENCRYPT: bool, const N: usize>(
            _: impl $crate::legacy::scalar::Tier,
            keys: [&Self; N],
            blocks: &mut [Self::Block; N],
        ) {
            let keys = core::array::from_fn(|way| keys[way].round_keys());
            Self::run_words::<ENCRYPT, u32, u32, N>(keys, blocks);
        }
    };
}
pub(super) use run_on_words;

/// The instructions that a kernel is compiled for.
pub(super) trait Tier: Copy + Send + Sync + RefUnwindSafe + 'static {
    /// Only what is inlined into `kernel` gains from the instructions.
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// Keeps the steps before and after apart. The scheduler would mingle them, and run out of
    /// registers.
    #[inline(always)]
    fn fence(self) {}

    /// One byte of `word`, counting from the least significant, as an index.
    #[inline(always)]
    fn byte(self, word: u32, byte: usize) -> usize {
        usize::from((word >> (8 * byte)) as u8)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Tier for Portable {
    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
}

/// A kernel that only gets what vectors leave over has no use for `INTERLEAVED` code.
pub(super) struct Scalar<C, T, const INTERLEAVED: bool> {
    pub(super) cipher: C,
    pub(super) tier: T,
}

impl<C: Rounds, T: Tier, const INTERLEAVED: bool> Scalar<C, T, INTERLEAVED> {
    pub(super) fn new(cipher: C, tier: T) -> Self {
        Self { cipher, tier }
    }

    pub(super) fn ecb<const ENCRYPT: bool>(&self, mut data: Io<'_>) {
        // `const` keeps the widths that aren't chosen from being compiled.
        if const { INTERLEAVED && C::WAYS == 2 } {
            data = self.groups::<ENCRYPT, 2>(data);
        } else if const { INTERLEAVED && C::WAYS == 3 } {
            data = self.groups::<ENCRYPT, 3>(data);
        } else if const { INTERLEAVED && C::WAYS == 5 } {
            data = self.groups::<ENCRYPT, 5>(data);
        }
        self.groups::<ENCRYPT, 1>(data);
    }

    /// Runs `N` blocks at a time, and returns the rest.
    #[inline(never)]
    fn groups<'a, const ENCRYPT: bool, const N: usize>(&self, data: Io<'a>) -> Io<'a> {
        let (cipher, tier) = (&self.cipher, self.tier);
        tier.enable(
            #[inline(always)]
            move || {
                // A local copy stays in registers.
                let (mut data, len) = (data, C::Block::LEN);
                while data.len() >= N * len {
                    let (mut group, rest) = data.split_at(N * len);
                    let mut blocks = [C::Block::read(group.get_in()); N];
                    for (way, block) in blocks.iter_mut().enumerate().skip(1) {
                        *block = Block::read(&group.get_in()[way * len..]);
                    }
                    C::run::<ENCRYPT, N>(tier, [cipher; N], &mut blocks);
                    for (way, block) in blocks.iter().enumerate() {
                        block.write(&mut group.get_out()[way * len..]);
                    }
                    data = rest;
                }
                data
            },
        )
    }
}

impl<C: Rounds, T: Tier, const INTERLEAVED: bool> BlockKernel for Scalar<C, T, INTERLEAVED> {
    fn encrypt_ecb(&self, data: Io<'_>) {
        self.ecb::<true>(data);
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        self.ecb::<false>(data);
    }

    /// The chain stays in the rounds' form, so byte swaps and DES's permutations are off its path.
    fn encrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        let cipher = &self.cipher;
        self.tier.enable(
            #[inline(always)]
            move || {
                let (mut data, mut chain) = (data, [C::Block::read(iv)]);
                while data.len() >= C::Block::LEN {
                    let (mut block, rest) = data.split_at(C::Block::LEN);
                    chain[0] = chain[0].xor(Block::read(block.get_in()));
                    C::run::<true, 1>(self.tier, [cipher], &mut chain);
                    chain[0].write(block.get_out());
                    data = rest;
                }
                chain[0].write(iv);
            },
        );
    }
}
