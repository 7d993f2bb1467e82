//! Random numbers from the operating system.

use zeroize::Zeroizing;

use super::Error;
use super::error::require;
use super::integer::{Limbs, bit_len, is_between};

pub(super) fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    if bytes.is_empty() {
        return Ok(());
    }
    // `getrandom` refuses to build without an operating system, where the rest of the crate can.
    #[cfg(not(any(target_os = "none", target_os = "unknown", target_os = "uefi")))]
    if getrandom::fill(bytes).is_ok() {
        return Ok(());
    }
    Err(Error::Randomness)
}

/// Fills a salt or a seed with the caller's bytes, or else with random ones.
pub(super) fn fill_or_copy(bytes: &mut [u8], given: Option<&[u8]>) -> Result<(), Error> {
    let Some(given) = given else {
        return fill(bytes);
    };
    let wrong_length = Error::OutOfRange("the length of the salt or seed");
    require(bytes.len() == given.len(), wrong_length)?;
    bytes.copy_from_slice(given);
    Ok(())
}

/// A number under `2^bits`.
pub(super) fn bits(bits: usize) -> Result<Limbs, Error> {
    let mut bytes = Zeroizing::new(alloc::vec![0; bits.div_ceil(8)]);
    fill(&mut bytes)?;
    bytes[0] &= 0xff >> (bits.wrapping_neg() % 8);
    Ok(Limbs::from_bytes(&bytes))
}

/// A number over 0 and under `bound`, each as likely as the others.
pub(super) fn below(bound: &[u64]) -> Result<Limbs, Error> {
    loop {
        let number = bits(bit_len(bound))?;
        if is_between(0, &number, bound) {
            return Ok(number);
        }
    }
}
