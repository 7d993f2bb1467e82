//! The equations that DSA shares with ECDSA on the binary curves (FIPS 186-4).

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::error::require;
use super::integer::{Limbs, Modulus, equal, is_between, reveal, shifted_right};
use super::nonces::Nonces;
use super::{Error, Scheme, pair};

/// A public key in a group of prime order, whose elements map to integers.
pub(super) trait SigningGroup {
    fn order(&self) -> &Modulus;

    /// The integer of the generator times a secret under the order.
    fn commit(&self, nonce: &[u64]) -> Limbs;

    /// The integer of a public combination of the generator and the key, if it has one.
    fn combine(&self, of_generator: &[u64], of_key: &[u64]) -> Option<Limbs>;
}

pub(super) fn sign(key: &dyn SigningGroup, x: &[u64], scheme: Scheme, digest: &[u8]) -> Vec<u8> {
    let order = key.order();
    let message = order.encode(&order.reduce(&leading_bits(order, digest)));
    let mut nonces = Nonces::new(
        scheme.hash(),
        &Zeroizing::new(order.encode(x)),
        &message,
        &[],
    );
    let mut candidate = Zeroizing::new(alloc::vec![0; order.byte_len()]);
    loop {
        nonces.fill(&mut candidate);
        if let Some(signature) = sign_with(key, x, scheme, digest, &leading_bits(order, &candidate))
        {
            return signature;
        }
        nonces.discard();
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
    let [r, s] = [r, s].map(|number| Zeroizing::new(order.encode(&number)));
    Some(pair::encode(scheme, &r, &s))
}

pub(super) fn verify(
    key: &dyn SigningGroup,
    scheme: Scheme,
    digest: &[u8],
    signature: &[u8],
) -> Result<(), Error> {
    let order = key.order();
    let [r, s] = pair::decode(scheme, signature, order.byte_len())?.map(Limbs::from_bytes);
    require(
        is_between(0, &r, order.value()) && is_between(0, &s, order.value()),
        pair::OUT_OF_RANGE,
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
