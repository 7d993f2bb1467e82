//! PKCS#7 padding.

use alloc::vec::Vec;

use subtle::{ConstantTimeEq, ConstantTimeGreater};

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
pub fn unpadded_len(cipher: Cipher, data: &[u8]) -> Result<usize, Error> {
    let (actual, block) = (data.len(), cipher.block_len());
    if actual % block != 0 {
        return Err(Error::PartialBlock { actual, block });
    }
    let &count = data.last().ok_or(Error::Padding)?;
    let mut valid = count.ct_gt(&0) & !count.ct_gt(&(block as u8));
    for (from_end, byte) in (0..block as u8).zip(data.iter().rev()) {
        valid &= !count.ct_gt(&from_end) | byte.ct_eq(&count);
    }
    if publish(valid.unwrap_u8()) != 0 {
        Ok(actual - usize::from(publish(count)))
    } else {
        Err(Error::Padding)
    }
}
