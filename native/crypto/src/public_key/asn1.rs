//! DER sequences of unsigned integers.

use alloc::vec::Vec;

use der::Encode;
use der::asn1::UintRef;

/// Encoding fails only past DER's limit on length, which no key nears.
pub(super) const ENCODABLE: &str = "a checked key can be encoded";

pub(super) fn integer(bytes: &[u8]) -> UintRef<'_> {
    UintRef::new(bytes).expect(ENCODABLE)
}

pub(super) fn encode(value: &impl Encode) -> Vec<u8> {
    value.to_der().expect(ENCODABLE)
}

pub(crate) fn write_integers(numbers: &[&[u8]]) -> Vec<u8> {
    let numbers: Vec<_> = numbers.iter().map(|number| integer(number)).collect();
    encode(&numbers)
}

/// Exactly `N` integers, in the one encoding that DER allows.
pub(crate) fn read_integers<const N: usize>(bytes: &[u8]) -> Option<[&[u8]; N]> {
    let numbers: Vec<UintRef<'_>> = der::Decode::from_der(bytes).ok()?;
    let numbers: [_; N] = numbers.try_into().ok()?;
    Some(numbers.map(|number| number.as_bytes()))
}
