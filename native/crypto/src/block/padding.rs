//! PKCS#7 padding.

use alloc::vec::Vec;

use super::kernel::MAX_BLOCK;
use crate::verdict::publish;
use crate::{Cipher, Error, reserve_secret};

/// Appends from one byte to one block of PKCS#7 padding. If `data` must move, its old place is wiped.
///
/// [`unpadded_len`] has an example.
pub fn pad(cipher: Cipher, data: &mut Vec<u8>) {
    let missing = padding_len(cipher, data);
    reserve_secret(data, missing);
    data.resize(data.len() + missing, missing as u8);
}

#[inline]
pub(crate) fn padding_len(cipher: Cipher, data: &[u8]) -> usize {
    cipher.block_len() - data.len() % cipher.block_len()
}

/// The length of decrypted `data` without its PKCS#7 padding.
///
/// The check takes constant time, but whoever learns its result can decrypt CBC without the key.
/// Authenticate the ciphertext first.
///
/// ```
/// use cyclesmith_crypto::{Cipher, hazmat};
///
/// let mut data = b"eleven long".to_vec();
/// hazmat::pad(Cipher::Aes, &mut data);
/// assert_eq!(hazmat::unpadded_len(Cipher::Aes, &data), Ok(11));
/// ```
#[inline(always)]
pub fn unpadded_len(cipher: Cipher, data: &[u8]) -> Result<usize, Error> {
    let (actual, block) = (data.len(), cipher.block_len());
    if actual % block != 0 {
        return Err(Error::PartialBlock { actual, block });
    }
    let &count = data.last().ok_or(Error::Padding)?;
    // All ones if `left < right`, by the borrow.
    let below = |left: u8, right: u8| (u16::from(left).wrapping_sub(right.into()) >> 8) as u8;
    let mut faults = below(count, 1) | below(block as u8, count);
    let mut is_padding = [0; MAX_BLOCK];
    for (index, mask) in is_padding.iter_mut().enumerate() {
        *mask = below((MAX_BLOCK - 1 - index) as u8, count);
    }
    // Behind a barrier, so that the masks don't become branches.
    let is_padding = &core::hint::black_box(&is_padding)[MAX_BLOCK - block..];
    for (byte, mask) in data[actual - block..].iter().zip(is_padding) {
        faults |= (byte ^ count) & mask;
    }
    match publish(core::hint::black_box(faults)) {
        0 => Ok(actual - usize::from(publish(count))),
        _ => Err(Error::Padding),
    }
}
