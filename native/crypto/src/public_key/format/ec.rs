//! Keys on the NIST curves, prime or binary.

use alloc::vec::Vec;

use der::Tagged;
use der::asn1::{AnyRef, ObjectIdentifier as Oid};
use zeroize::Zeroizing;

use super::read::{WRONG_HALF, decode};
#[cfg(feature = "legacy")]
use crate::public_key::Curve;
use crate::public_key::error::require;
use crate::public_key::{Error, KeyKind, PrivateKey, PublicKey};

const PRIME_CURVES: [(KeyKind, Oid); 2] = [
    (KeyKind::P256, Oid::new_unwrap("1.2.840.10045.3.1.7")),
    (KeyKind::P384, Oid::new_unwrap("1.3.132.0.34")),
];

const UNKNOWN: Error = Error::UnsupportedKey(match cfg!(feature = "legacy") {
    true => "it does not name P-256, P-384, B-163, K-163, B-233 or B-283 as its curve",
    false => {
        "it does not name P-256 or P-384 as its curve; the binary curves need the feature `legacy`"
    }
});

#[derive(Clone, Copy)]
enum Named {
    Prime(KeyKind),
    #[cfg(feature = "legacy")]
    Binary(Curve),
}

#[cfg(feature = "legacy")]
fn binary_name(curve: Curve) -> Oid {
    Oid::from_arcs([1, 3, 132, 0, curve.parameters().arc]).expect(super::asn1::ENCODABLE)
}

fn named(name: Option<Oid>) -> Result<Named, Error> {
    #[cfg(feature = "legacy")]
    if let Some(&curve) = Curve::ALL
        .iter()
        .find(|&&curve| name == Some(binary_name(curve)))
    {
        return Ok(Named::Binary(curve));
    }
    let found = PRIME_CURVES.iter().find(|(_, oid)| name == Some(*oid));
    found.map(|&(kind, _)| Named::Prime(kind)).ok_or(UNKNOWN)
}

/// The name of a key's curve, if it is one of these.
pub(super) fn name_of(key: &PublicKey) -> Option<Oid> {
    #[cfg(feature = "legacy")]
    if let Some(curve) = key.curve() {
        return Some(binary_name(curve));
    }
    PRIME_CURVES
        .iter()
        .find(|(kind, _)| *kind == key.kind())
        .map(|&(_, oid)| oid)
}

pub(super) fn public(name: Option<Oid>, point: &[u8]) -> Result<PublicKey, Error> {
    match named(name)? {
        Named::Prime(kind) => PublicKey::from_bytes(kind, point),
        #[cfg(feature = "legacy")]
        Named::Binary(curve) => PublicKey::ec(curve, point),
    }
}

/// Reads SEC1's form. `outer` is the curve that a PKCS#8 wrapper names.
pub(super) fn private(der: &[u8], outer: Option<Oid>) -> Result<PrivateKey, Error> {
    let spelled_out = |field: &AnyRef<'_>| {
        field.tag().is_context_specific() && field.value().first() == Some(&0x30)
    };
    require(
        !decode::<Vec<AnyRef<'_>>>(der)?.iter().any(spelled_out),
        UNKNOWN,
    )?;
    let stored: sec1::EcPrivateKey<'_> = decode(der)?;
    let name = stored
        .parameters
        .and_then(|given| given.named_curve())
        .or(outer);
    let curve = named(name)?;
    require(
        outer.is_none() || outer == name,
        Error::InconsistentKey("it names two curves"),
    )?;
    let key = match curve {
        Named::Prime(kind) => {
            // Some writers leave out leading zeros.
            let missing = kind
                .secret_len()
                .unwrap_or(0)
                .saturating_sub(stored.private_key.len());
            PrivateKey::from_bytes(
                kind,
                &Zeroizing::new([&[0; 48][..missing], stored.private_key].concat()),
            )?
        }
        #[cfg(feature = "legacy")]
        Named::Binary(curve) => PrivateKey::ec(curve, stored.private_key)?,
    };
    if let Some(point) = stored.public_key {
        require(public(name, point)? == key.public, WRONG_HALF)?;
    }
    Ok(key)
}
