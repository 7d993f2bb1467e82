//! RSA encryption with OAEP padding.

use alloc::vec;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::{Private, Public, mask_with};
use crate::Hash;
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, reveal, zero_mask};
use crate::public_key::{Error, PrivateKey, PublicKey, random, with_secrets};
use crate::verdict::publish;

/// The choices in OAEP padding. Both sides must make the same ones.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::public_key::{Oaep, PrivateKey};
///
/// let (key, oaep) = (PrivateKey::generate_rsa(2048)?, Oaep::new(Hash::Sha256));
/// let ciphertext = key.public_key().encrypt(oaep, b"a session key")?;
/// assert_eq!(*key.decrypt(oaep, &ciphertext)?, b"a session key");
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Oaep<'a> {
    hash: Hash,
    mask_hash: Hash,
    label: &'a [u8],
}

impl PublicKey {
    /// Encrypts a short message to an RSA key.
    pub fn encrypt(&self, oaep: Oaep<'_>, message: &[u8]) -> Result<Vec<u8>, Error> {
        with_secrets(|| oaep.encrypt(self.as_rsa("OAEP")?, message, None))
    }
}

impl PrivateKey {
    /// Decrypts with an RSA key. Whatever is wrong with a ciphertext, the error is
    /// [`Error::Decryption`]; whatever is wrong with its padding, the time is the same too.
    pub fn decrypt(&self, oaep: Oaep<'_>, ciphertext: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| oaep.decrypt(self.as_rsa("OAEP")?, ciphertext))
    }
}

impl<'a> Oaep<'a> {
    /// With an empty label, and `hash` in MGF1 too.
    pub const fn new(hash: Hash) -> Self {
        Self {
            hash,
            mask_hash: hash,
            label: &[],
        }
    }

    /// With another hash in MGF1.
    pub const fn with_mask_hash(self, mask_hash: Hash) -> Self {
        Self { mask_hash, ..self }
    }

    /// With a label, which is bound to the ciphertext but not sent in it.
    pub const fn with_label(self, label: &'a [u8]) -> Self {
        Self { label, ..self }
    }

    fn longest_message(self, key: &Public) -> Result<usize, Error> {
        let room = key.n.byte_len().checked_sub(2 * self.hash.output_len() + 2);
        room.ok_or(Error::KeyTooShort)
    }

    /// The padded message is `00`, the seed, the label's digest, zeros, `01` and the message.
    pub(crate) fn encrypt(
        self,
        key: &Public,
        message: &[u8],
        given_seed: Option<&[u8]>,
    ) -> Result<Vec<u8>, Error> {
        let maximum = self.longest_message(key)?;
        require(message.len() <= maximum, Error::MessageTooLong { maximum })?;
        let mut padded = Zeroizing::new(vec![0; key.n.byte_len()]);
        let (seed, block) = padded[1..].split_at_mut(self.hash.output_len());
        random::fill_or_copy(seed, given_seed)?;
        let start = block.len() - message.len();
        block[..seed.len()].copy_from_slice(&self.hash.digest(self.label));
        block[start - 1] = 1;
        block[start..].copy_from_slice(message);
        mask_with(self.mask_hash, seed, block);
        mask_with(self.mask_hash, block, seed);
        Ok(key.apply(&Limbs::from_bytes(&padded)))
    }

    /// Looks at every byte and branches once, since knowing which check failed is enough to decrypt
    /// any message (Manger, 2001).
    pub(crate) fn decrypt(
        self,
        key: &Private,
        ciphertext: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        self.longest_message(&key.public)?;
        let residue = key.public.residue(ciphertext).ok_or(Error::Decryption)?;
        let mut padded = Zeroizing::new(key.apply(&residue)?);
        let mut faults = u64::from(padded[0]);
        let (seed, block) = padded[1..].split_at_mut(self.hash.output_len());
        mask_with(self.mask_hash, block, seed);
        mask_with(self.mask_hash, seed, block);

        let (label, rest) = block.split_at(seed.len());
        for (found, expected) in label.iter().zip(&*self.hash.digest(self.label)) {
            faults |= u64::from(found ^ expected);
        }
        let (mut in_padding, mut start) = (!0, 0);
        for &byte in rest {
            let is_zero = zero_mask(byte.into());
            start += in_padding & 1;
            faults |= in_padding & !is_zero & u64::from(byte ^ 1);
            in_padding &= is_zero;
        }
        require(reveal(zero_mask(faults | in_padding)), Error::Decryption)?;
        Ok(Zeroizing::new(rest[publish(start) as usize..].to_vec()))
    }
}
