//! Reads DSA and EC keys.

use alloc::vec::Vec;

use der::Tagged;
use der::asn1::AnyRef;
use pkcs8::AlgorithmIdentifierRef;

use super::read::{DAMAGED, decode, group, integer};
use super::{DSA, asn1, curve_oid};
use crate::public_key::error::require;
use crate::public_key::{Curve, Error, Group, PrivateKey, PublicKey};

const WRONG_HALF: Error = Error::InconsistentKey("its public half is another key's");

fn curve(name: Option<der::asn1::ObjectIdentifier>) -> Result<Curve, Error> {
    let mut all = Curve::ALL.iter().copied();
    let found = all.find(|&curve| name == Some(curve_oid(curve)));
    found.ok_or(Error::UnsupportedKey(
        "it does not name B-163, K-163, B-233 or B-283 as its curve",
    ))
}

pub(super) fn private(
    algorithm: AlgorithmIdentifierRef<'_>,
    key: &[u8],
) -> Result<PrivateKey, Error> {
    match algorithm.oid {
        DSA => PrivateKey::dsa(&group(algorithm)?, integer(key)?),
        _ => sec1(key, Some(curve(algorithm.parameters_oid().ok())?)),
    }
}

pub(super) fn public(
    algorithm: AlgorithmIdentifierRef<'_>,
    key: &[u8],
) -> Result<PublicKey, Error> {
    match algorithm.oid {
        DSA => PublicKey::dsa(&group(algorithm)?, integer(key)?),
        _ => PublicKey::ec(curve(algorithm.parameters_oid().ok())?, key),
    }
}

/// `outer` is the curve that a PKCS#8 wrapper names.
pub(super) fn sec1(der: &[u8], outer: Option<Curve>) -> Result<PrivateKey, Error> {
    let spelled_out = |field: &AnyRef<'_>| {
        field.tag().is_context_specific() && field.value().first() == Some(&0x30)
    };
    if decode::<Vec<AnyRef<'_>>>(der)?.iter().any(spelled_out) {
        curve(None)?;
    }
    let stored: ::sec1::EcPrivateKey<'_> = decode(der)?;
    let inner = stored.parameters.and_then(|given| given.named_curve());
    let curve = match (outer, inner) {
        (Some(outer), None) => outer,
        _ => curve(inner)?,
    };
    let two_curves = Error::InconsistentKey("it names two curves");
    require(outer.is_none_or(|outer| outer == curve), two_curves)?;
    let key = PrivateKey::ec(curve, stored.private_key)?;
    if let Some(point) = stored.public_key {
        require(PublicKey::ec(curve, point)? == key.public, WRONG_HALF)?;
    }
    Ok(key)
}

pub(super) fn openssl_dsa(der: &[u8]) -> Result<PrivateKey, Error> {
    let [_version, p, q, g, y, x] = asn1::read_integers(der).ok_or(DAMAGED)?;
    let group = Group::new(p, g, Some(q))?;
    let key = PrivateKey::dsa(&group, x)?;
    require(PublicKey::dsa(&group, y)? == key.public, WRONG_HALF).map(|()| key)
}

pub(super) fn openssl_dsa_public(der: &[u8]) -> Result<PublicKey, Error> {
    let [y, p, q, g] = asn1::read_integers(der).ok_or(DAMAGED)?;
    PublicKey::dsa(&Group::new(p, g, Some(q))?, y)
}
