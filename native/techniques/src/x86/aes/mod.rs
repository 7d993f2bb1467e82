//! Part III: how many AES blocks to keep in flight.

pub(super) mod modes;
pub(super) mod rounds;
pub(super) mod tables;

use std::array::from_fn;

use aes::Aes128;
use aes::cipher::{
    Array, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit, KeyIvInit, StreamCipher,
};
use cyclesmith_crypto::batch::{self, CbcJob};
use cyclesmith_crypto::{AesXts, Backend, BlockCipher, Cipher, Error};
use fastrand::Rng;

use self::modes::{Keys, ctr, decrypt_cbc, ecb, encrypt_cbc, xts};
use self::rounds::{Block, RoundKeys};
use super::{block, bytes, instructions};
use crate::experiment::{Experiment, Unit};

/// The tutorial's buffer.
const LEN: usize = 1024;
const BUFFERS: usize = 8;

/// The library refuses only wrong lengths and missing backends.
pub(super) fn accepted<T>(result: Result<T, Error>) -> T {
    result.expect("the lengths are fixed, and the backend is available")
}

/// Adds the form that `step` makes on each of the library's AES backends.
pub(super) fn library<F: FnMut(&mut [u8]) + 'static>(
    experiment: &mut Experiment,
    step: impl Fn(Backend) -> F,
) {
    let available = Cipher::Aes.backends();
    experiment.library(
        &available,
        &[Backend::Aesni],
        |experiment, name, backend| experiment.in_place(name, backend.map(&step)),
    );
}

pub(super) fn cipher(backend: Backend, key: &Block) -> BlockCipher {
    accepted(BlockCipher::with_backend(Cipher::Aes, backend, key))
}

fn blocks(data: &mut [u8]) -> &mut [aes::Block] {
    Array::slice_as_chunks_mut(data).0
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn experiments(random: &mut Rng) -> Vec<Experiment> {
    let mut experiments = vec![instructions::aes_round(random)];
    experiments.extend(parallel_modes(random));
    experiments.push(many_buffers(random));
    experiments
}

fn parallel_modes(random: &mut Rng) -> [Experiment; 4] {
    type Kernel = unsafe fn(&Keys, &mut [u8]);
    let [key, tweak_key, mut iv] = from_fn(|_| block(random));
    // The tutorial's counter starts at 1, and so never carries out of 32 bits.
    iv[12..].copy_from_slice(&1u32.to_be_bytes());
    let mut mode = |name, reference: &dyn Fn(&mut [u8]), kernels: [Kernel; 3]| {
        let input = bytes(random, LEN);
        let mut experiment = Experiment::like(name, Unit::per_byte(LEN), input, reference);
        for (depth, kernel) in [1, 4, 8].into_iter().zip(kernels) {
            // SAFETY: the keys prove the features.
            let step = |keys| move |data: &mut [u8]| unsafe { kernel(&keys, data) };
            let keys = Keys::new(key, tweak_key, iv);
            experiment.in_place(counted(depth, "block"), keys.map(step));
        }
        experiment
    };
    let aes = |key: Block| Aes128::new(&key.into());

    let reference = |data: &mut [u8]| aes(key).encrypt_blocks(blocks(data));
    let mut ecb = mode("ECB", &reference, [ecb::<1>, ecb::<4>, ecb::<8>]);
    library(&mut ecb, |backend| {
        let cipher = cipher(backend, &key);
        move |data| accepted(cipher.encrypt_ecb(data))
    });

    let reference = |data: &mut [u8]| {
        ::ctr::Ctr128BE::<Aes128>::new(&key.into(), &iv.into()).apply_keystream(data)
    };
    let mut ctr = mode("CTR", &reference, [ctr::<1>, ctr::<4>, ctr::<8>]);
    library(&mut ctr, |backend| {
        let cipher = cipher(backend, &key);
        move |data| accepted(cipher.apply_ctr(&mut { iv }, data))
    });

    let reference = |data: &mut [u8]| {
        xts_mode::Xts128::new(aes(key), aes(tweak_key)).encrypt_sector(data, iv.into())
    };
    let mut xts = mode("XTS", &reference, [xts::<1>, xts::<4>, xts::<8>]);
    library(&mut xts, |backend| {
        let cipher = accepted(AesXts::with_backend(backend, &[key, tweak_key].concat()));
        move |data| accepted(cipher.encrypt(&iv, data))
    });

    let reference = |data: &mut [u8]| {
        cbc::Decryptor::<Aes128>::new(&key.into(), &iv.into()).decrypt_blocks(blocks(data))
    };
    let kernels: [Kernel; 3] = [decrypt_cbc::<1>, decrypt_cbc::<4>, decrypt_cbc::<8>];
    let mut cbc = mode("CBC decryption", &reference, kernels);
    library(&mut cbc, |backend| {
        let cipher = cipher(backend, &key);
        move |data| accepted(cipher.decrypt_cbc(&mut { iv }, data))
    });
    [ecb, ctr, xts, cbc]
}

/// Each buffer has its own key, as each connection would.
fn many_buffers(random: &mut Rng) -> Experiment {
    type Kernel = unsafe fn(&[RoundKeys<true>], Block, &mut [u8]);
    const BLOCKS: usize = LEN / 16;
    let (keys, iv): ([Block; BUFFERS], _) = (from_fn(|_| block(random)), block(random));
    let (unit, input) = (Unit::per_byte(BUFFERS * LEN), bytes(random, BUFFERS * LEN));
    let mut experiment = Experiment::like("CBC encryption", unit, input, |data| {
        for (buffer, key) in data.chunks_mut(LEN).zip(keys) {
            cbc::Encryptor::<Aes128>::new(&key.into(), &iv.into()).encrypt_blocks(blocks(buffer));
        }
    });
    let kernels: [(_, Kernel); 3] = [
        (1, encrypt_cbc::<1, BLOCKS>),
        (4, encrypt_cbc::<4, BLOCKS>),
        (8, encrypt_cbc::<8, BLOCKS>),
    ];
    for (count, kernel) in kernels {
        // SAFETY: the keys prove the features.
        let step = |keys: Vec<_>| move |data: &mut [u8]| unsafe { kernel(&keys, iv, data) };
        let keys = Result::from_iter(keys.map(RoundKeys::new));
        experiment.in_place(counted(count, "buffer"), keys.map(step));
    }
    library(&mut experiment, |backend| {
        let ciphers = keys.map(|key| cipher(backend, &key));
        move |data| {
            let mut buffers = data.chunks_mut(LEN);
            batch::encrypt_cbc(&mut ciphers.each_ref().map(|cipher| {
                accepted(CbcJob::new(cipher, &iv, buffers.next().unwrap_or_default()))
            }));
        }
    });
    experiment
}
