//! The two encodings of a DSA or ECDSA signature.

use alloc::vec::Vec;

use super::error::require;
use super::{Error, Scheme, asn1};

pub(super) const OUT_OF_RANGE: Error = Error::MalformedSignature("r or s is out of range");

/// Each number is big-endian, and as long as the order.
pub(super) fn encode(scheme: Scheme, r: &[u8], s: &[u8]) -> Vec<u8> {
    match scheme.has_fixed_pair() {
        true => [r, s].concat(),
        false => asn1::write_integers(&[r, s]),
    }
}

pub(super) fn decode(
    scheme: Scheme,
    signature: &[u8],
    order_len: usize,
) -> Result<[&[u8]; 2], Error> {
    let malformed = Error::MalformedSignature;
    if !scheme.has_fixed_pair() {
        return asn1::read_integers(signature).ok_or(malformed("it is not two integers in DER"));
    }
    let wrong_length = malformed("it is not twice as long as the group's order");
    require(signature.len() == 2 * order_len, wrong_length)?;
    Ok(signature.split_at(order_len).into())
}
