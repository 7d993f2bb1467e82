//! The `aesni` and `vaes` backends. Both take the same time and touch the same addresses whatever
//! the key and the data.

#![allow(unsafe_code)]

mod aesni;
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
mod xts;

use alloc::sync::Arc;

use self::aesni::Xmm;
use self::gcm::Gcm;
use self::lanes::{Lanes, Tier};
use self::modes::{CbcDecrypt, Ecb};
use self::parallel::walk;
use self::rounds::RoundKeys;
use super::gcm::GcmKernel;
use super::xts::XtsKernel;
use super::{BLOCK, Direction, Key};
use crate::batch::CbcJob;
use crate::block::kernel::BlockKernel;
use crate::buffer::Io;
use crate::{Backend, cpu};

pub(super) fn xts_kernel(backend: Backend, key: Key<'_>) -> Option<Arc<dyn XtsKernel>> {
    fn on<T: Tier>(tier: T, key: Key<'_>) -> Option<Arc<dyn XtsKernel>> {
        let mut aes = Arc::new(Aes::empty(tier));
        Arc::get_mut(&mut aes)?.expand(key);
        Some(aes)
    }
    match backend {
        Backend::Vaes => on(cpu::Vaes::get()?, key),
        _ => on(cpu::Aesni::get()?, key),
    }
}

pub(super) fn gcm_kernel(backend: Backend, key: Key<'_>) -> Option<Arc<dyn GcmKernel>> {
    fn on<T: Tier>(tier: T, key: Key<'_>) -> Option<Arc<dyn GcmKernel>> {
        let mut gcm = Arc::new(Gcm::empty(tier));
        Arc::get_mut(&mut gcm)?.expand(key);
        Some(gcm)
    }
    match (backend, cpu::AesniAvx::get()) {
        (Backend::Vaes, _) => on(cpu::Vaes::get()?, key),
        (_, Some(avx)) => on(avx, key),
        (_, None) => on(cpu::Aesni::get()?, key),
    }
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

    fn run_xts<const ENCRYPT: bool>(
        &self,
        keys: &RoundKeys,
        tweak: &mut [u8; BLOCK],
        data: Io<'_>,
    ) {
        let tier = self.tier;
        tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                let first = Xmm::read(tier.aesni(), tweak);
                xts::run::<T::Vector, ENCRYPT>(tier.cpu(), keys, first, data).write(tweak);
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
                _ = walk::<T::Vector>(self.tier.cpu(), &mut Ecb::<true>(&self.encryption), data)
            },
        );
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        self.tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                _ = walk::<T::Vector>(self.tier.cpu(), &mut Ecb::<false>(&self.decryption), data)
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
        self.tier.enable(
            #[inline(always)]
            move || {
                cbc_lanes::encrypt::<T::Vector>(self.tier.cpu(), jobs, |key| {
                    &key.kernel_as::<Self>().encryption
                })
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
                walk::<T::Vector>(self.tier.cpu(), &mut mode, data);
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

impl<T: Tier> XtsKernel for Aes<T> {
    fn xts(&self, direction: Direction, tweak: &mut [u8; BLOCK], data: Io<'_>) {
        match direction {
            Direction::Encrypt => self.run_xts::<true>(&self.encryption, tweak, data),
            Direction::Decrypt => self.run_xts::<false>(&self.decryption, tweak, data),
        }
    }
}
