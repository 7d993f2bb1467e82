//! XTS and GCM for the backends that give only ECB and GHASH.

use core::panic::RefUnwindSafe;

use super::gcm::{GcmKernel, Position};
use super::xts::{XtsKernel, double};
use super::{BLOCK, Direction, Key};
use crate::block::kernel::{BlockKernel, chunks, xor, xor_into};
use crate::buffer::Io;
use crate::wipe::wipe;

/// Blocks of tweak or keystream made at once.
const BATCH: usize = 64;

pub(super) trait PortableAes: BlockKernel {
    type Ghash: Ghash;

    fn new(key: Key<'_>) -> Self;
}

/// A hash key, wiped on drop.
pub(super) trait Ghash: Send + Sync + RefUnwindSafe {
    fn new(key: &[u8; BLOCK]) -> Self;

    /// As [`GcmKernel::absorb`].
    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]);
}

pub(super) struct Xts<A> {
    data_key: A,
    tweak_key: A,
}

impl<A: PortableAes> Xts<A> {
    pub(super) fn new(keys: [Key<'_>; 2]) -> Self {
        let [data_key, tweak_key] = keys.map(A::new);
        Self {
            data_key,
            tweak_key,
        }
    }
}

impl<A: PortableAes> XtsKernel for Xts<A> {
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

pub(super) struct Gcm<A: PortableAes> {
    aes: A,
    ghash: A::Ghash,
}

impl<A: PortableAes> Gcm<A> {
    pub(super) fn new(key: Key<'_>) -> Self {
        let aes = A::new(key);
        let mut hash_key = [0; BLOCK];
        aes.encrypt_ecb(hash_key.as_mut_slice().into());
        let ghash = Ghash::new(&hash_key);
        wipe(&mut hash_key);
        Self { aes, ghash }
    }
}

impl<A: PortableAes> GcmKernel for Gcm<A> {
    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]) {
        self.ghash.absorb(hash, data);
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
