//! The `aesni`, `vaes` and `vaes512` backends. Each takes the same time and touches the same
//! addresses whatever the key and the data.

#![allow(unsafe_code)]

mod aesni;
mod cbc_chunks;
mod cbc_few;
mod cbc_lanes;
mod expansion;
mod gcm;
mod gcm_counter;
mod gcm_packets;
mod ghash;
mod lanes;
mod modes;
mod parallel;
mod rounds;
mod schedule;
mod vaes;
mod vaes512;
mod xts;

use alloc::sync::Arc;

use self::gcm::Gcm;
use self::lanes::Tier;
use self::rounds::RoundKeys;
pub use self::schedule::AesSchedule;
use self::xts::Xts;
use super::gcm::GcmKernel;
use super::xts::XtsKernel;
use super::{BLOCK, Key};
use crate::batch::CbcJob;
use crate::block::kernel::BlockKernel;
use crate::buffer::Io;
use crate::scrub::{Depth, scrubbed};
use crate::{Backend, cpu};

pub(super) fn block_kernel(backend: Backend, key: Key<'_>) -> Option<Arc<dyn BlockKernel>> {
    Some(match backend {
        Backend::Vaes512 => in_place(Aes::empty(cpu::Vaes512::get()?), |aes| aes.expand(key))?,
        Backend::Vaes => in_place(Aes::empty(cpu::Vaes::get()?), |aes| aes.expand(key))?,
        _ => in_place(Aes::empty(cpu::Aesni::get()?), |aes| aes.expand(key))?,
    })
}

pub(super) fn xts_kernel(backend: Backend, keys: [Key<'_>; 2]) -> Option<Arc<dyn XtsKernel>> {
    Some(match backend {
        Backend::Vaes512 => in_place(Xts::empty(cpu::Vaes512::get()?), |xts| xts.expand(keys))?,
        Backend::Vaes => in_place(Xts::empty(cpu::Vaes::get()?), |xts| xts.expand(keys))?,
        _ => in_place(Xts::empty(cpu::Aesni::get()?), |xts| xts.expand(keys))?,
    })
}

pub(super) fn gcm_kernel(backend: Backend, key: Key<'_>) -> Option<Arc<dyn GcmKernel>> {
    Some(match (backend, cpu::AesniAvx::get()) {
        (Backend::Vaes512, _) => in_place(Gcm::empty(cpu::Vaes512::get()?), |gcm| gcm.expand(key))?,
        (Backend::Vaes, _) => in_place(Gcm::empty(cpu::Vaes::get()?), |gcm| gcm.expand(key))?,
        (_, Some(avx)) => in_place(Gcm::empty(avx), |gcm| gcm.expand(key))?,
        (_, None) => in_place(Gcm::empty(cpu::Aesni::get()?), |gcm| gcm.expand(key))?,
    })
}

/// Expands a key where it will stay, so that no move leaves a copy of it behind.
fn in_place<K>(empty: K, expand: impl FnOnce(&mut K)) -> Option<Arc<K>> {
    let mut kernel = Arc::new(empty);
    let place = Arc::get_mut(&mut kernel)?;
    scrubbed(Depth::AES_KEY, || expand(place));
    Some(kernel)
}

/// Each schedule fills four cache lines, and shares none with the count of clones.
#[repr(C, align(64))]
struct Aes<T> {
    encryption: RoundKeys,
    decryption: RoundKeys,
    tier: T,
}

impl<T: Tier> Aes<T> {
    fn empty(tier: T) -> Self {
        Self {
            encryption: RoundKeys::EMPTY,
            decryption: RoundKeys::EMPTY,
            tier,
        }
    }

    fn expand(&mut self, key: Key<'_>) {
        let aesni = self.tier.aesni();
        aesni.enable(
            #[inline(always)]
            || {
                self.encryption.expand(aesni, key);
                self.decryption.copy_from(&self.encryption);
                self.decryption.reverse(aesni);
            },
        );
    }
}

impl<T: Tier> BlockKernel for Aes<T> {
    fn encrypt_ecb(&self, data: Io<'_>) {
        modes::ecb::<T, true>(self.tier, &self.encryption, data);
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        modes::ecb::<T, false>(self.tier, &self.decryption, data);
    }

    fn encrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        modes::encrypt_cbc(self.tier, &self.encryption, one_block(iv), data);
    }

    fn encrypt_cbc_batch(&self, jobs: &mut [&mut CbcJob<'_>]) {
        if !cbc_lanes::pays(jobs) {
            return jobs.iter_mut().for_each(|job| job.run_alone());
        }
        if cbc_few::suits(jobs) {
            let aesni = self.tier.aesni();
            return aesni.enable(
                #[inline(always)]
                move || cbc_few::encrypt(aesni, jobs, |key| &key.kernel_as::<Self>().encryption),
            );
        }
        self.tier.enable(
            #[inline(always)]
            move || {
                self.tier
                    .encrypt_cbc_batch(jobs, |key| &key.kernel_as::<Self>().encryption)
            },
        );
    }

    fn decrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        modes::decrypt_cbc(self.tier, &self.decryption, one_block(iv), data);
    }

    fn apply_ctr(&self, counter: &mut [u8], data: Io<'_>) {
        modes::ctr(self.tier, &self.encryption, one_block(counter), data);
    }
}

#[inline(always)]
fn one_block(iv: &mut [u8]) -> &mut [u8; BLOCK] {
    iv.try_into().expect("callers check the IV's length")
}
