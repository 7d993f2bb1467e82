//! Textbook ElGamal on a curve.
//!
//! The message becomes a point by Koblitz's method. The bytes of its `x` are a zero, the message's
//! length, the message, zeros, and the first counter that gives a point of the subgroup.

use alloc::vec;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::field::add;
use super::{Domain, Element, Point, polynomial};
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, is_between, to_bytes};
use crate::public_key::{Error, random};

impl Element {
    pub(crate) fn elgamal_encrypt(
        &self,
        message: &[u8],
        nonce: Option<Limbs>,
    ) -> Result<Vec<u8>, Error> {
        let (domain, unusable) = (&self.domain, Error::OutOfRange("the nonce"));
        let message = domain.embed(message)?;
        let nonce = nonce.map_or_else(|| random::below(domain.order.value()), Ok)?;
        require(is_between(0, &nonce, domain.order.value()), unusable)?;
        let hint = domain.multiply(&domain.generator, &nonce).ok_or(unusable)?;
        let shared = domain.multiply(&self.point, &nonce).ok_or(unusable)?;
        let hidden = domain.add(&message, &shared).ok_or(unusable)?;
        Ok([hint, hidden].map(|point| domain.encode(&point)).concat())
    }
}

impl Domain {
    /// One counter in four serves, so all fail with a chance of 2^-106.
    fn embed(&self, message: &[u8]) -> Result<Point, Error> {
        let maximum = self.field.byte_len() - 3;
        require(message.len() <= maximum, Error::MessageTooLong { maximum })?;
        let mut bytes = Zeroizing::new(vec![0; self.field.byte_len()]);
        bytes[1] = message.len() as u8;
        bytes[2..][..message.len()].copy_from_slice(message);
        let start = polynomial(&Limbs::from_bytes(&bytes));
        (0..256)
            .map(|counter| add(&start, &[counter, 0, 0, 0, 0]))
            .filter(|x| self.is_in_subgroup(x))
            .find_map(|x| self.lift(&x, 0))
            .ok_or(Error::OutOfRange("the message"))
    }

    pub(crate) fn elgamal_decrypt(&self, d: &[u64], ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let len = self.field.byte_len();
        require(ciphertext.len() == 2 * (2 * len + 1), Error::Decryption)?;
        let (hint, hidden) = ciphertext.split_at(2 * len + 1);
        let decode = |bytes| match self.decode(bytes) {
            Err(Error::MalformedKey(_)) => Err(Error::Decryption),
            other => other,
        };
        let (hint, hidden) = (decode(hint)?, decode(hidden)?);
        let mut shared = self.multiply(&hint, d).ok_or(Error::Decryption)?;
        shared.y = add(&shared.x, &shared.y);
        let message = self.add(&hidden, &shared).ok_or(Error::Decryption)?;
        let bytes = Zeroizing::new(to_bytes(&message.x, len));
        let message = bytes[2..len - 1].get(..bytes[1].into());
        let message = message.filter(|_| bytes[0] == 0).ok_or(Error::Decryption)?;
        Ok(message.to_vec())
    }
}
