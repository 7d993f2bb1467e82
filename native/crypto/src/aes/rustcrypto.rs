//! AES and GHASH from the RustCrypto crates, for CPUs that we have no kernel for.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::portable::{Ghash, PortableAes};
use super::{BLOCK, Key};
use crate::block::kernel::{BlockKernel, xor};
use crate::buffer::Io;

pub(super) enum Aes {
    Aes128(Aes128),
    Aes192(Aes192),
    Aes256(Aes256),
}

impl PortableAes for Aes {
    type Ghash = GHash;

    fn new(key: Key<'_>) -> Self {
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

impl Ghash for GHash {
    fn new(key: &[u8; BLOCK]) -> Self {
        GHash::new(key.into())
    }

    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]) {
        if data.is_empty() {
            return;
        }
        // The crate can't resume from a hash, but adding it to the first block is the same.
        let (first, rest) = data.split_at(data.len().min(BLOCK));
        xor(hash, first);
        let mut ghash = self.clone();
        ghash.update_padded(hash);
        ghash.update_padded(rest);
        *hash = ghash.finalize().into();
    }
}
