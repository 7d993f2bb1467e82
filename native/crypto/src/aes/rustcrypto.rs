//! AES and GHASH from the RustCrypto crates, for CPUs that we have no kernel for.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::gcm::{GcmKernel, Position};
use super::xts::{XtsKernel, double};
use super::{BLOCK, Direction, Key};
use crate::block::kernel::{BlockKernel, chunks, xor, xor_into};
use crate::buffer::Io;
use crate::wipe::wipe;

/// Blocks of tweak or keystream made at once.
const BATCH: usize = 64;

pub(super) enum Aes {
    Aes128(Aes128),
    Aes192(Aes192),
    Aes256(Aes256),
}

impl Aes {
    pub(super) fn new(key: Key<'_>) -> Self {
        match key {
            Key::Aes128(key) => Self::Aes128(Aes128::new(key.into())),
            Key::Aes192(key) => Self::Aes192(Aes192::new(key.into())),
            Key::Aes256(key) => Self::Aes256(Aes256::new(key.into())),
        }
    }
}

impl BlockKernel for Aes {
    fn encrypt_ecb(&self, data: Io<'_>) {
        let (blocks, _) = data.into_chunks();
        match self {
            Self::Aes128(aes) => aes.encrypt_blocks_inout(blocks),
            Self::Aes192(aes) => aes.encrypt_blocks_inout(blocks),
            Self::Aes256(aes) => aes.encrypt_blocks_inout(blocks),
        }
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        let (blocks, _) = data.into_chunks();
        match self {
            Self::Aes128(aes) => aes.decrypt_blocks_inout(blocks),
            Self::Aes192(aes) => aes.decrypt_blocks_inout(blocks),
            Self::Aes256(aes) => aes.decrypt_blocks_inout(blocks),
        }
    }
}

pub(super) struct Xts {
    data_key: Aes,
    tweak_key: Aes,
}

impl Xts {
    pub(super) fn new(keys: [Key<'_>; 2]) -> Self {
        let [data_key, tweak_key] = keys.map(Aes::new);
        Self {
            data_key,
            tweak_key,
        }
    }
}

impl XtsKernel for Xts {
    fn run(&self, direction: Direction, fresh: bool, tweak: &mut [u8; BLOCK], data: Io<'_>) {
        if fresh {
            self.tweak_key.encrypt_ecb(tweak.as_mut_slice().into());
        }
        let mut tweaks = [[0; BLOCK]; BATCH];
        for mut chunk in chunks(data, BATCH * BLOCK) {
            let tweaks = &mut tweaks[..chunk.len() / BLOCK];
            for slot in tweaks.iter_mut() {
                *slot = core::mem::replace(tweak, double(*tweak));
            }
            xor_into(chunk.reborrow(), tweaks.as_flattened());
            let output = chunk.into_out();
            match direction {
                Direction::Encrypt => self.data_key.encrypt_ecb(output.into()),
                Direction::Decrypt => self.data_key.decrypt_ecb(output.into()),
            }
            xor(output, tweaks.as_flattened());
        }
        wipe(&mut tweaks);
    }
}

pub(super) struct Gcm {
    aes: Aes,
    /// Keyed, with nothing absorbed.
    ghash: GHash,
}

impl Gcm {
    pub(super) fn new(key: Key<'_>) -> Self {
        let aes = Aes::new(key);
        let mut hash_key = [0; BLOCK];
        aes.encrypt_ecb(hash_key.as_mut_slice().into());
        let ghash = GHash::new((&hash_key).into());
        wipe(&mut hash_key);
        Self { aes, ghash }
    }
}

impl GcmKernel for Gcm {
    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]) {
        if data.is_empty() {
            return;
        }
        // The crate can't resume from a hash, but adding it to the first block is the same.
        let (first, rest) = data.split_at(data.len().min(BLOCK));
        xor(hash, first);
        let mut ghash = self.ghash.clone();
        ghash.update_padded(hash);
        ghash.update_padded(rest);
        *hash = ghash.finalize().into();
    }

    fn encrypt_block(&self, mut block: [u8; BLOCK]) -> [u8; BLOCK] {
        self.aes.encrypt_ecb(block.as_mut_slice().into());
        block
    }

    fn crypt(&self, direction: Direction, position: &mut Position, mut data: Io<'_>) {
        if direction == Direction::Decrypt {
            self.absorb(&mut position.hash, data.get_in());
        }
        let mut keystream = [[0; BLOCK]; BATCH];
        for chunk in chunks(data.reborrow(), BATCH * BLOCK) {
            let len = chunk.len();
            let keystream = &mut keystream[..len.div_ceil(BLOCK)];
            keystream.fill_with(|| position.take_counter());
            self.aes.encrypt_ecb(keystream.as_flattened_mut().into());
            xor_into(chunk, &keystream.as_flattened()[..len]);
        }
        wipe(&mut keystream);
        if direction == Direction::Encrypt {
            self.absorb(&mut position.hash, data.get_out());
        }
    }
}
