//! Ciphers with key-dependent tables. A round looks up every byte, which loads do faster than
//! gathers, so blocks and sessions are interleaved in integer registers.

use alloc::sync::Arc;

use super::Bmi;
use super::batch::{self, Lanes};
use crate::BlockCipher;
use crate::batch::CbcJob;
use crate::block::kernel::BlockKernel;
use crate::buffer::Io;
use crate::cpu::Avx2;
use crate::legacy::description::expand;
use crate::legacy::scalar::{Block, Rounds, Scalar, Tier};

pub(in crate::legacy) struct Tabled<C, const SESSIONS: usize>(Scalar<C, Bmi, true>);

impl<C: Rounds, const SESSIONS: usize> Tabled<C, SESSIONS> {
    pub(in crate::legacy) fn kernel(
        empty: C,
        cpu: Avx2,
        key: &[u8],
    ) -> Option<Arc<dyn BlockKernel>> {
        expand(Self(Scalar::new(empty, Bmi(cpu))), |k| &mut k.0.cipher, key)
    }
}

impl<C: Rounds, const SESSIONS: usize> BlockKernel for Tabled<C, SESSIONS> {
    fn encrypt_ecb(&self, data: Io<'_>) {
        self.0.encrypt_ecb(data);
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        self.0.decrypt_ecb(data);
    }

    fn encrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        self.0.encrypt_cbc(iv, data);
    }

    fn encrypt_cbc_batch(&self, jobs: &mut [&mut CbcJob<'_>]) {
        encrypt_batch::<C, SESSIONS>(self.0.tier, jobs, |key| &key.kernel_as::<Self>().0.cipher);
    }
}

/// CBC encryption of `N` sessions at a time.
pub(super) fn encrypt_batch<C: Rounds, const N: usize>(
    tier: Bmi,
    jobs: &mut [&mut CbcJob<'_>],
    cipher_of: fn(&BlockCipher) -> &C,
) {
    let keys = [cipher_of(jobs[0].key); N];
    batch::encrypt(jobs, 2, || Sessions {
        keys,
        tier,
        cipher_of,
    });
}

struct Sessions<'key, C, const N: usize> {
    keys: [&'key C; N],
    tier: Bmi,
    cipher_of: fn(&BlockCipher) -> &C,
}

impl<'key, C: Rounds, const N: usize> Lanes<'key> for Sessions<'key, C, N> {
    const BLOCK: usize = C::Block::LEN;
    const COUNT: usize = N;

    fn set_key(&mut self, lane: usize, key: &'key BlockCipher) {
        self.keys[lane] = (self.cipher_of)(key);
    }

    fn encrypt(&mut self, bytes: &mut [u8]) {
        let Self { keys, tier, .. } = *self;
        tier.enable(
            #[inline(always)]
            || {
                let bytes = &mut bytes[..N * Self::BLOCK];
                let mut blocks =
                    core::array::from_fn(|way| Block::read(&bytes[way * Self::BLOCK..]));
                C::run::<true, N>(tier, keys, &mut blocks);
                for (way, block) in blocks.iter().enumerate() {
                    block.write(&mut bytes[way * Self::BLOCK..]);
                }
            },
        );
    }
}
