//! The `aesni`, `vaes` and `vaes512` backends. Each takes the same time and touches the same
//! addresses whatever the key and the data.

#![allow(unsafe_code)]

mod aesni;
mod cbc_chunks;
mod cbc_few;
mod cbc_lanes;
mod gcm;
mod gcm_counter;
mod ghash;
mod lanes;
mod modes;
mod parallel;
mod partial;
mod rounds;
mod vaes;
mod vaes512;
mod xts;

use alloc::sync::Arc;

use self::aesni::Xmm;
use self::gcm::Gcm;
use self::lanes::{Lanes, Tier};
use self::modes::{CbcDecrypt, Ecb};
use self::parallel::walk_deep;
use self::rounds::RoundKeys;
use self::xts::Xts;
use super::Key;
use super::gcm::GcmKernel;
use super::xts::XtsKernel;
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
                self.decryption.invert(aesni, &self.encryption);
            },
        );
    }
}

impl<T: Tier> BlockKernel for Aes<T> {
    fn encrypt_ecb(&self, data: Io<'_>) {
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                walk_deep::<T::Vector>(self.tier.cpu(), &mut Ecb::<true>(&self.encryption), data)
            },
        );
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                walk_deep::<T::Vector>(self.tier.cpu(), &mut Ecb::<false>(&self.decryption), data)
            },
        );
    }

    fn encrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        let aesni = self.tier.aesni();
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                modes::encrypt_cbc(aesni, &self.encryption, Xmm::read(aesni, iv), data).write(iv)
            },
        );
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
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                let mut mode = CbcDecrypt {
                    keys: &self.decryption,
                    previous: Xmm::read(self.tier.aesni(), iv),
                };
                walk_deep::<T::Vector>(self.tier.cpu(), &mut mode, data);
                mode.previous.write(iv);
            },
        );
    }

    fn apply_ctr(&self, counter: &mut [u8], data: Io<'_>) {
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                modes::apply_ctr::<T::Vector>(self.tier.cpu(), &self.encryption, counter, data)
            },
        );
    }
}
