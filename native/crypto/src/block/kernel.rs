//! What a block cipher's backend provides, and the modes written once over it.

use core::any::Any;
use core::panic::RefUnwindSafe;

use crate::batch::CbcJob;
use crate::buffer::Io;
use crate::wipe::wipe;

/// The longest block of any cipher.
pub(crate) const MAX_BLOCK: usize = 16;

/// Bytes that the derived modes give ECB at once: enough to fill the widest kernel, and well
/// inside the first-level cache.
const STRIDE: usize = 2048;

/// An expanded key on one backend. Callers have checked that `data` is whole blocks and that an
/// IV is one block. Only ECB is required; a backend overrides a mode where fusing it pays.
/// Implementations wipe their keys on drop.
pub(crate) trait BlockKernel: Any + Send + Sync + RefUnwindSafe {
    fn encrypt_ecb(&self, data: Io<'_>);

    fn decrypt_ecb(&self, data: Io<'_>);

    /// Leaves the last ciphertext block in `iv`.
    fn encrypt_cbc(&self, iv: &mut [u8], mut data: Io<'_>) {
        while !data.is_empty() {
            let (mut block, rest) = data.split_at(iv.len());
            xor(iv, block.get_in());
            self.encrypt_ecb(iv.into());
            block.get_out().copy_from_slice(iv);
            data = rest;
        }
    }

    /// Encrypts every job and leaves its last ciphertext block in its `iv`. The jobs are not empty,
    /// come longest first, and have keys of this kernel's type and key length.
    fn encrypt_cbc_batch(&self, jobs: &mut [&mut CbcJob<'_>]) {
        jobs.iter_mut().for_each(|job| job.run_alone());
    }

    /// Leaves the last ciphertext block in `iv`.
    fn decrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        let block = iv.len();
        let mut previous = [0; MAX_BLOCK + STRIDE];
        for mut chunk in chunks(data, STRIDE) {
            let len = chunk.len();
            previous[..block].copy_from_slice(iv);
            previous[block..block + len].copy_from_slice(chunk.get_in());
            self.decrypt_ecb(chunk.reborrow());
            xor(chunk.get_out(), &previous[..len]);
            iv.copy_from_slice(&previous[len..len + block]);
        }
    }

    /// The whole block counts, big-endian, and wraps. Leaves the next value in `counter`.
    fn apply_ctr(&self, counter: &mut [u8], data: Io<'_>) {
        let mut keystream = [0; STRIDE];
        let used = data.len().min(STRIDE);
        for chunk in chunks(data, STRIDE) {
            let keystream = &mut keystream[..chunk.len()];
            match counter.len() {
                8 => count::<8>(counter, keystream),
                _ => count::<16>(counter, keystream),
            }
            self.encrypt_ecb(keystream.into());
            xor_into(chunk, keystream);
        }
        wipe(&mut keystream[..used]);
    }
}

/// Fills `blocks` with successive values of an `N`-byte counter.
fn count<const N: usize>(counter: &mut [u8], blocks: &mut [u8]) {
    let mut wide = [0; 16];
    wide[16 - N..].copy_from_slice(counter);
    let mut value = u128::from_be_bytes(wide);
    for block in blocks.as_chunks_mut::<N>().0 {
        block.copy_from_slice(&value.to_be_bytes()[16 - N..]);
        value = value.wrapping_add(1);
    }
    counter.copy_from_slice(&value.to_be_bytes()[16 - N..]);
}

/// Cuts `data` into pieces of `size` bytes; the last may be shorter.
#[inline]
pub(crate) fn chunks(data: Io<'_>, size: usize) -> impl Iterator<Item = Io<'_>> {
    let mut rest = Some(data);
    core::iter::from_fn(move || {
        let data = rest.take().filter(|data| !data.is_empty())?;
        let len = data.len().min(size);
        let (chunk, tail) = data.split_at(len);
        rest = Some(tail);
        Some(chunk)
    })
}

#[inline]
pub(crate) fn xor(target: &mut [u8], mask: &[u8]) {
    for (byte, mask) in target.iter_mut().zip(mask) {
        *byte ^= mask;
    }
}

/// Writes the input XOR `mask` to the output. `xor_in2out` alone goes byte by byte when in place.
#[inline]
pub(crate) fn xor_into(mut data: Io<'_>, mask: &[u8]) {
    if core::ptr::eq(data.get_in().as_ptr(), data.get_out().as_ptr()) {
        xor(data.get_out(), mask);
    } else {
        data.xor_in2out(mask);
    }
}
