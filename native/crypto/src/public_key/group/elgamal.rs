//! Textbook ElGamal encryption.

use alloc::vec::Vec;

use super::{Element, Group};
use crate::public_key::Error;
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, difference, is_between};

impl Element {
    pub(crate) fn elgamal_encrypt(
        &self,
        message: &[u8],
        nonce: Option<Limbs>,
    ) -> Result<Vec<u8>, Error> {
        let (group, message) = (&self.group, Limbs::from_bytes(message));
        let fits = is_between(0, &message, group.p.value());
        require(fits, Error::OutOfRange("the message"))?;
        let nonce = nonce.map_or_else(|| group.random_exponent(), Ok)?;
        let nonce = group.check_exponent(&nonce);
        let nonce = nonce.map_err(|_| Error::OutOfRange("the nonce"))?;
        let hint = group.power(&group.g, &nonce);
        let hidden = (group.p).multiply(&message, &group.power(&self.value, &nonce));
        Ok([hint, hidden].map(|part| group.p.encode(&part)).concat())
    }
}

impl Group {
    pub(crate) fn elgamal_decrypt(&self, x: &[u64], ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let len = self.p.byte_len();
        require(ciphertext.len() == 2 * len, Error::Decryption)?;
        let [hint, hidden] = [&ciphertext[..len], &ciphertext[len..]].map(Limbs::from_bytes);
        self.check_value(&hint)?;
        require(is_between(0, &hidden, self.p.value()), Error::Decryption)?;
        // A negative exponent, modulo a multiple of the hint's order, saves an inversion.
        let negative = difference(&self.exponent_bound(), x);
        let message = self.p.multiply(&hidden, &self.power(&hint, &negative));
        Ok(self.p.encode(&message))
    }
}
