//! A Merkle-Damgård hash's chaining value, and the way from it to a compression kernel.

use super::{Hash, HashOutput, MAX_BLOCK, initial};
use crate::Backend;
use crate::wipe::wipe;

/// The tag is a whole word, so that no padding follows it.
#[derive(Clone)]
#[repr(u64)]
pub(super) enum Words {
    /// MD5 and SHA-1 use the first four and five.
    Narrow([u32; 8]),
    Wide([u64; 8]),
}

/// A word of a chaining value.
pub(super) trait Word: Copy + Default {
    fn of(words: &Words) -> [Self; 8];
    fn into_words(words: [Self; 8]) -> Words;
    fn write_output(hash: Hash, words: &[Self; 8], output: &mut HashOutput);
}

macro_rules! word {
    ($word:ty, $variant:ident) => {
        impl Word for $word {
            #[inline]
            fn of(words: &Words) -> [Self; 8] {
                match words {
                    Words::$variant(words) => *words,
                    _ => unreachable!("a batch holds one hash"),
                }
            }

            #[inline]
            fn into_words(words: [Self; 8]) -> Words {
                Words::$variant(words)
            }

            #[inline(always)]
            fn write_output(hash: Hash, words: &[Self; 8], output: &mut HashOutput) {
                let slots = output.bytes.as_chunks_mut().0.iter_mut().zip(words);
                match hash {
                    Hash::Md5 => slots.for_each(|(slot, word)| *slot = word.to_le_bytes()),
                    _ => slots.for_each(|(slot, word)| *slot = word.to_be_bytes()),
                }
                output.len = hash.output_len() as u8;
            }
        }
    };
}

word!(u32, Narrow);
word!(u64, Wide);

/// A hash after some whole blocks.
#[derive(Clone)]
pub(super) struct Chain {
    pub(super) hash: Hash,
    /// One of the hash's available backends.
    pub(super) backend: Backend,
    pub(super) words: Words,
    /// In place of padding, which a move fills from the stack and no wipe can reach.
    pub(super) filler: [u8; 6],
}

const _: () = assert!(size_of::<Chain>() == size_of::<Words>() + 8);

impl Chain {
    /// Overwrites the room that a sponge leaves unused in an enum of the two, since a move fills that
    /// room with whatever was on the stack.
    pub(super) const BLANK: Self = Self {
        hash: Hash::Sha512,
        backend: Backend::Scalar,
        words: Words::Wide([0; 8]),
        filler: [0; 6],
    };

    #[inline]
    pub(super) fn new(hash: Hash, backend: Backend) -> Self {
        let words = match hash {
            Hash::Md5 | Hash::Sha1 => Words::Narrow(initial::SHA1_INITIAL),
            Hash::Sha224 => Words::Narrow(initial::SHA224_INITIAL),
            Hash::Sha256 => Words::Narrow(initial::SHA256_INITIAL),
            Hash::Sha384 => Words::Wide(initial::SHA384_INITIAL),
            Hash::Sha512 => Words::Wide(initial::SHA512_INITIAL),
            Hash::Sha512_224 => Words::Wide(initial::SHA512_224_INITIAL),
            Hash::Sha512_256 => Words::Wide(initial::SHA512_256_INITIAL),
            _ => unreachable!("a sponge has no chaining value"),
        };
        Self {
            hash,
            backend,
            words,
            filler: [0; 6],
        }
    }

    /// Compresses the whole blocks of `data`.
    pub(super) fn compress(&mut self, data: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        if super::x86::compress(self, data).is_some() {
            return;
        }
        #[cfg(feature = "rustcrypto-backend")]
        if self.backend == Backend::Rustcrypto {
            return super::rustcrypto::compress(self, data);
        }
        super::scalar::compress(self, data);
    }

    /// The digest of a message that ends with `data`, after `earlier` bytes in whole blocks.
    #[inline]
    pub(super) fn finish(mut self, earlier: u64, data: &[u8]) -> HashOutput {
        self.end(earlier, data)
    }

    /// As [`Chain::finish`], for a chain that is dropped next.
    #[inline]
    pub(super) fn end(&mut self, earlier: u64, data: &[u8]) -> HashOutput {
        let (blocks, tail) = data.split_at(data.len() & !(self.hash.chain_block_len() - 1));
        // Padded first, so that its narrow stores have landed by the time the kernel loads them.
        let mut buffer = [0; 2 * MAX_BLOCK];
        buffer[..tail.len()].copy_from_slice(tail);
        let padded = pad(
            self.hash,
            &mut buffer,
            tail.len(),
            earlier + data.len() as u64,
        );
        if !blocks.is_empty() {
            self.compress(blocks);
        }
        self.compress(padded);
        wipe(&mut buffer[..MAX_BLOCK]);
        self.output()
    }

    /// The digest, once the padding has been compressed.
    #[inline]
    pub(super) fn output(&self) -> HashOutput {
        let mut output = HashOutput::EMPTY;
        match &self.words {
            Words::Narrow(words) => Word::write_output(self.hash, words, &mut output),
            Words::Wide(words) => Word::write_output(self.hash, words, &mut output),
        }
        output
    }
}

impl Drop for Chain {
    #[inline]
    fn drop(&mut self) {
        if let Words::Narrow(words) = &mut self.words {
            wipe(words);
        }
        // Narrow words leave room unused, which a move fills with whatever was on the stack.
        self.words = Words::Wide([0; 8]);
        zeroize::optimization_barrier(&self.words);
        wipe(&mut self.filler);
    }
}

#[inline]
pub(super) fn prefix<const N: usize>(words: &mut [u32; 8]) -> &mut [u32; N] {
    const { assert!(N <= 8) };
    &mut words.as_chunks_mut().0[0]
}

/// Pads a message of `total` bytes whose last `held` bytes begin `buffer`. The rest of `buffer` must
/// be zero. Returns the one or two blocks that end the message.
#[inline]
pub(super) fn pad(hash: Hash, buffer: &mut [u8; 2 * MAX_BLOCK], held: usize, total: u64) -> &[u8] {
    let block = hash.chain_block_len();
    let length_field = block / 8;
    let end = if held + length_field < block {
        block
    } else {
        2 * block
    };
    buffer[held] = 0x80;
    let bits = match hash {
        Hash::Md5 => (total << 3).to_le_bytes(),
        _ => (total << 3).to_be_bytes(),
    };
    buffer[end - 8..end].copy_from_slice(&bits);
    if length_field > 8 {
        buffer[end - 9] = (total >> 61) as u8;
    }
    &buffer[..end]
}
