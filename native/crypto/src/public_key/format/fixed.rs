//! Keys whose algorithm has no parameters: X25519 and Ed25519 (RFC 8410), ML-KEM and ML-DSA.

use alloc::vec::Vec;

use der::asn1::{AnyRef, ObjectIdentifier as Oid, OctetStringRef};
use der::{Tag, TagNumber, Tagged};
use pkcs8::AlgorithmIdentifierRef;
use zeroize::Zeroizing;

use super::asn1::{ENCODABLE, encode};
use super::read::{DAMAGED, WRONG_HALF, decode, fields};
use super::write::pkcs8;
use crate::public_key::error::{check_len, require};
use crate::public_key::lattice::{ml_dsa, ml_kem};
use crate::public_key::{Error, KeyKind, PrivateKey};
use crate::verdict::are_equal;

const NAMES: [(KeyKind, Oid); 8] = [
    (KeyKind::X25519, Oid::new_unwrap("1.3.101.110")),
    (KeyKind::Ed25519, Oid::new_unwrap("1.3.101.112")),
    (KeyKind::MlKem512, Oid::new_unwrap("2.16.840.1.101.3.4.4.1")),
    (KeyKind::MlKem768, Oid::new_unwrap("2.16.840.1.101.3.4.4.2")),
    (
        KeyKind::MlKem1024,
        Oid::new_unwrap("2.16.840.1.101.3.4.4.3"),
    ),
    (KeyKind::MlDsa44, Oid::new_unwrap("2.16.840.1.101.3.4.3.17")),
    (KeyKind::MlDsa65, Oid::new_unwrap("2.16.840.1.101.3.4.3.18")),
    (KeyKind::MlDsa87, Oid::new_unwrap("2.16.840.1.101.3.4.3.19")),
];

const SEED: Tag = Tag::ContextSpecific {
    constructed: false,
    number: TagNumber(0),
};

/// What the file of an ML-KEM or ML-DSA private key holds. Every form is read.
///
/// ```
/// use cyclesmith_crypto::public_key::{KeyForm, KeyKind, PrivateKey};
///
/// let key = PrivateKey::generate(KeyKind::MlDsa65)?;
/// assert_eq!(key.to_der_in(KeyForm::Seed)?.len(), 54);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyForm {
    /// The seed that the key is made from.
    Seed,
    /// The key as FIPS 203 or 204 encodes it. The seed can't be had back from this.
    Expanded,
    /// Both, which is what OpenSSL and [`PrivateKey::to_der`] write.
    Both,
}

pub(super) fn kind_of(algorithm: AlgorithmIdentifierRef<'_>) -> Option<KeyKind> {
    NAMES
        .iter()
        .find(|(_, oid)| *oid == algorithm.oid)
        .map(|&(kind, _)| kind)
}

pub(super) fn name_of(kind: KeyKind) -> Option<Oid> {
    NAMES
        .iter()
        .find(|(named, _)| *named == kind)
        .map(|&(_, oid)| oid)
}

fn expanded_len(kind: KeyKind) -> Option<usize> {
    match (kind.is_ml_kem(), kind.is_ml_dsa()) {
        (true, _) => Some(ml_kem::Parameters::of(kind).expanded_len()),
        (_, true) => Some(ml_dsa::Parameters::of(kind).expanded_len()),
        _ => None,
    }
}

/// `body` is what PKCS#8 wraps.
pub(super) fn read_private(kind: KeyKind, body: &[u8]) -> Result<PrivateKey, Error> {
    let from_seed = |seed| {
        check_len("seed", seed, kind.secret_len().unwrap_or(0))
            .and_then(|()| PrivateKey::from_bytes(kind, seed))
    };
    let Some(expanded_len) = expanded_len(kind) else {
        return PrivateKey::from_bytes(kind, decode::<&OctetStringRef>(body)?.as_bytes());
    };
    // OpenSSL can also write either without a tag, or the expanded key with the public one after it.
    if body.len() == expanded_len || Some(body.len()) == kind.secret_len() {
        return PrivateKey::from_bytes(kind, body);
    }
    let choice: AnyRef<'_> = decode(body)?;
    match choice.tag() {
        SEED => from_seed(choice.value()),
        Tag::OctetString => {
            let (expanded, public) = choice
                .value()
                .split_at(choice.value().len().min(expanded_len));
            check_len("private key", expanded, expanded_len)?;
            let key = PrivateKey::from_bytes(kind, expanded)?;
            require(
                public.is_empty() || public == key.public.value(),
                WRONG_HALF,
            )
            .map(|()| key)
        }
        _ => {
            let [seed, expanded] = fields(choice)?[..] else {
                return Err(DAMAGED);
            };
            require(
                [seed.tag(), expanded.tag()] == [Tag::OctetString; 2],
                DAMAGED,
            )?;
            let key = from_seed(seed.value())?;
            let is_same = key
                .inner
                .get()
                .expanded()
                .is_some_and(|ours| are_equal(&ours, expanded.value()));
            require(
                is_same,
                Error::InconsistentKey("its expanded form does not follow from its seed"),
            )
            .map(|()| key)
        }
    }
}

fn octets(bytes: &[u8]) -> &OctetStringRef {
    OctetStringRef::new(bytes).expect(ENCODABLE)
}

/// What PKCS#8 wraps: all that the key has.
pub(super) fn body(seed: Option<&[u8]>, expanded: Option<&[u8]>) -> Vec<u8> {
    match (seed, expanded) {
        (Some(seed), Some(expanded)) => encode(&[octets(seed), octets(expanded)]),
        _ => encode(&octets(seed.or(expanded).expect(ENCODABLE))),
    }
}

pub(super) fn write_private_in(
    key: &PrivateKey,
    form: KeyForm,
) -> Result<Zeroizing<Vec<u8>>, Error> {
    let kind = key.public.kind();
    let expanded = expanded_len(kind).and(key.inner.get().expanded());
    let expanded = expanded.ok_or(kind.refuses("the forms of ML-KEM and ML-DSA keys"))?;
    let seed = key.inner.get().secret().ok_or(Error::UnsupportedKey(
        "it was read in expanded form, so its seed is not known",
    ));
    let body = Zeroizing::new(match form {
        KeyForm::Seed => encode(&AnyRef::new(SEED, &seed?).expect(ENCODABLE)),
        KeyForm::Expanded => body(None, Some(&expanded)),
        KeyForm::Both => body(Some(&seed?), Some(&expanded)),
    });
    Ok(pkcs8(&key.public, &body))
}
