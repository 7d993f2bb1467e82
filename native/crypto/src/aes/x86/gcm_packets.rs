//! GCM on many short packets. On one, the hash waits for the rounds and the tag for the hash, so here a
//! packet is hashed while a later one is encrypted. Its header and lengths share its one reduction.

use super::aesni::Xmm;
use super::gcm::Gcm;
use super::lanes::{Lanes, Tier};
use super::parallel::{DEPTH, nth};
use crate::AesGcm;
use crate::aes::BLOCK;
use crate::aes::gcm::lengths_block;
use crate::batch::AeadJob;
use crate::buffer::Io;
use crate::simd::{Aligned, each};

/// In blocks of the widest vectors. A longer packet's own rounds hide its hash.
const MOST: usize = 4 * DEPTH;
/// Their tags' masks are made first, so that those chains of rounds run side by side.
const GROUP: usize = 16;
/// The packets between one's first pass and its second.
const LAG: usize = 2;

/// What each of a packet's counter blocks has after the nonce.
static COUNTS: Aligned<[[u8; BLOCK]; MOST]> = {
    let (mut counts, mut index) = ([[0; BLOCK]; MOST], 0);
    while index < MOST {
        counts[index][BLOCK - 1] = index as u8 + 2;
        index += 1;
    }
    Aligned(counts)
};

/// # Safety
/// Every job's kernel must be a `Gcm<T>`.
#[inline(always)]
pub(super) unsafe fn run<T: Tier, const SEAL: bool>(jobs: &mut [AeadJob<'_, AesGcm, SEAL>]) {
    // SAFETY: the caller's promise. A checked cast would be a call, across which no vector lives.
    let kernel = |key: &AesGcm| unsafe { &*core::ptr::from_ref(key.kernel()).cast::<Gcm<T>>() };
    for jobs in jobs.chunks_mut(GROUP) {
        let mut keys = [None; GROUP];
        for (job, place) in jobs.iter_mut().zip(&mut keys) {
            if job.data.len() > DEPTH * T::Vector::BYTES {
                job.run_alone();
                continue;
            }
            let key = *place.insert(kernel(job.key));
            let aesni = key.tier.aesni();
            let first = Xmm::new(aesni, job.nonce) ^ Xmm::new(aesni, 1 << 120).pin();
            let mask = key.round_keys.encrypt_block(aesni, first);
            job.tag = if SEAL {
                mask
            } else {
                mask ^ Xmm::read(aesni, &job.tag)
            }
            .to_bytes();
        }
        for index in 0..jobs.len() + LAG {
            if let (Some(job), Some(Some(key))) = (jobs.get_mut(index), keys.get(index)) {
                key.half(job, SEAL);
            }
            let index = index.wrapping_sub(LAG);
            if let (Some(job), Some(Some(key))) = (jobs.get_mut(index), keys.get(index)) {
                key.half(job, !SEAL);
            }
        }
    }
}

impl<T: Tier> Gcm<T> {
    /// Either applies the keystream, or adds the ciphertext's hash to the tag.
    #[inline(always)]
    fn half<const SEAL: bool>(&self, job: &mut AeadJob<'_, AesGcm, SEAL>, is_cipher: bool) {
        if is_cipher {
            return self.apply_counter(job.nonce, job.data.reborrow());
        }
        let (aesni, len) = (self.tier.aesni(), job.data.len());
        let ciphertext = if SEAL {
            job.data.get_out()
        } else {
            job.data.get_in()
        };
        let lengths = Xmm::new(
            aesni,
            lengths_block(job.associated_data.len() as u64, len as u64),
        );
        let hash = self
            .hash_key
            .packet(self.tier.cpu(), job.associated_data, ciphertext, lengths);
        job.tag = (hash.reverse_bytes() ^ Xmm::read(aesni, &job.tag)).to_bytes();
    }

    #[inline(always)]
    fn apply_counter(&self, nonce: u128, mut data: Io<'_>) {
        let (cpu, aesni) = (self.tier.cpu(), self.tier.aesni());
        let whitened = Xmm::new(aesni, nonce) ^ self.round_keys.first_key(aesni);
        let (whitened, size) = (T::Vector::splat(cpu, whitened), 4 * T::Vector::BYTES);
        let mut counts = COUNTS.0.as_flattened();
        while data.len() >= size {
            let piece;
            (piece, data) = data.split_at(size);
            self.step::<4>(whitened, counts, piece);
            counts = &counts[size..];
        }
        match data.len().div_ceil(T::Vector::BYTES) {
            0 => {}
            1 => self.step::<1>(whitened, counts, data),
            2 => self.step::<2>(whitened, counts, data),
            3 => self.step::<3>(whitened, counts, data),
            _ => self.step::<4>(whitened, counts, data),
        }
    }

    /// `data` ends in the last of `N` vectors.
    #[inline(always)]
    fn step<const N: usize>(&self, whitened: T::Vector, counts: &[u8], data: Io<'_>) {
        let (cpu, keys, counts) = (
            self.tier.cpu(),
            self.round_keys.reloaded(),
            &counts[..N * T::Vector::BYTES],
        );
        let mut blocks = each!(N, |index| whitened ^ nth(cpu, counts, index));
        keys.middle_rounds::<_, true>(cpu, &mut blocks);
        let (last, (mut whole, mut rest)) = (
            keys.last_key::<T::Vector>(cpu),
            data.split_at((N - 1) * T::Vector::BYTES),
        );
        for (index, block) in blocks[..N - 1].iter().enumerate() {
            let output = block.encrypt_last_round(last ^ nth(cpu, whole.get_in(), index));
            output.write(&mut whole.get_out()[index * T::Vector::BYTES..]);
        }
        let output =
            blocks[N - 1].encrypt_last_round(last ^ T::Vector::read_part(cpu, rest.get_in()));
        output.write_part(rest.get_out());
    }
}
