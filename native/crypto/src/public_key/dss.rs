//! What DSA and ECDSA share: the equations (FIPS 186-4), the nonces (RFC 6979) and the encodings.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::error::require;
use super::integer::{Limbs, Modulus, equal, is_between, reveal, shifted_right};
use super::{Error, Scheme, asn1};
use crate::{Hash, Hmac};

/// A public key in a group of prime order, whose elements map to integers.
pub(super) trait SigningGroup {
    fn order(&self) -> &Modulus;

    /// The integer of the generator times a secret under the order.
    fn commit(&self, nonce: &[u64]) -> Limbs;

    /// The integer of a public combination of the generator and the key, if it has one.
    fn combine(&self, of_generator: &[u64], of_key: &[u64]) -> Option<Limbs>;
}

pub(super) fn sign(key: &dyn SigningGroup, x: &[u64], scheme: Scheme, digest: &[u8]) -> Vec<u8> {
    let mut nonces = Nonces::new(scheme.hash(), key.order(), x, digest);
    loop {
        if let Some(signature) = sign_with(key, x, scheme, digest, &nonces.candidate(key.order())) {
            return signature;
        }
        nonces.stir(&[&[0]]);
    }
}

pub(super) fn sign_with_nonce(
    key: &dyn SigningGroup,
    x: &[u64],
    scheme: Scheme,
    digest: &[u8],
    nonce: &[u8],
) -> Result<Vec<u8>, Error> {
    let signature = sign_with(key, x, scheme, digest, &Limbs::from_bytes(nonce));
    signature.ok_or(Error::OutOfRange("the nonce"))
}

/// Nothing if the nonce is out of range, or makes `r` or `s` zero.
fn sign_with(
    key: &dyn SigningGroup,
    x: &[u64],
    scheme: Scheme,
    digest: &[u8],
    nonce: &[u64],
) -> Option<Vec<u8>> {
    let order = key.order();
    let nonce = is_between(0, nonce, order.value()).then(|| Limbs::resized(nonce, order.len()))?;
    let r = order.reduce(&key.commit(&nonce));
    let sum = order.add(
        &order.reduce(&leading_bits(order, digest)),
        &order.multiply(x, &r),
    );
    let s = order.multiply(&sum, &order.invert(&nonce));
    if reveal(equal(&r, &[]) | equal(&s, &[])) {
        return None;
    }
    let pair = [r, s].map(|number| Zeroizing::new(order.encode(&number)));
    Some(match scheme {
        Scheme::DsaFixed(_) => [&pair[0][..], &pair[1]].concat(),
        _ => asn1::write_integers(&[&pair[0], &pair[1]]),
    })
}

pub(super) fn verify(
    key: &dyn SigningGroup,
    scheme: Scheme,
    digest: &[u8],
    signature: &[u8],
) -> Result<(), Error> {
    let (order, malformed) = (key.order(), Error::MalformedSignature);
    let pair = if let Scheme::DsaFixed(_) = scheme {
        require(
            signature.len() == 2 * order.byte_len(),
            malformed("it is not twice as long as the group's order"),
        )?;
        signature.split_at(order.byte_len()).into()
    } else {
        asn1::read_integers(signature).ok_or(malformed("it is not two integers in DER"))?
    };
    let [r, s] = pair.map(Limbs::from_bytes);
    require(
        is_between(0, &r, order.value()) && is_between(0, &s, order.value()),
        malformed("r or s is out of range"),
    )?;
    let inverse = order.invert(&s);
    let combined = key.combine(
        &order.multiply(&inverse, &leading_bits(order, digest)),
        &order.multiply(&inverse, &r),
    );
    let matches = combined.is_some_and(|value| reveal(equal(&order.reduce(&value), &r)));
    require(matches, Error::Verification)
}

/// As many of the first bits of `bytes` as the order has.
fn leading_bits(order: &Modulus, bytes: &[u8]) -> Limbs {
    let spare = (8 * bytes.len()).saturating_sub(order.bits());
    shifted_right(&Limbs::from_bytes(bytes), spare)
}

/// RFC 6979's generator: `key` is its K and `value` its V.
struct Nonces {
    key: Hmac,
    value: Zeroizing<Vec<u8>>,
}

impl Nonces {
    fn new(hash: Hash, order: &Modulus, x: &[u64], digest: &[u8]) -> Self {
        let x = Zeroizing::new(order.encode(x));
        let digest = order.encode(&order.reduce(&leading_bits(order, digest)));
        let mut nonces = Self {
            key: Hmac::unscrubbed(hash, &[]),
            value: Zeroizing::new(alloc::vec![1; hash.output_len()]),
        };
        nonces.stir(&[&[0], &x, &digest]);
        nonces.stir(&[&[1], &x, &digest]);
        nonces
    }

    fn stir(&mut self, parts: &[&[u8]]) {
        let mut stream = self.key.stream();
        stream.update(&self.value);
        parts.iter().for_each(|part| stream.update(part));
        self.key = Hmac::unscrubbed(self.key.hash(), &stream.finish());
        self.advance();
    }

    fn advance(&mut self) {
        let next = self.key.tag(&self.value);
        self.value.copy_from_slice(&next);
    }

    fn candidate(&mut self, order: &Modulus) -> Limbs {
        let mut bytes = Zeroizing::new(alloc::vec![0; order.byte_len()]);
        for chunk in bytes.chunks_mut(self.value.len()) {
            self.advance();
            chunk.copy_from_slice(&self.value[..chunk.len()]);
        }
        leading_bits(order, &bytes)
    }
}
