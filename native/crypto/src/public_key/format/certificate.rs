//! Finds the public key in a certificate, a request for one, or a PKCS#7 bundle of them.

use alloc::vec::Vec;

use der::asn1::AnyRef;
use der::{Reader, SliceReader, Tag, Tagged};
use pkcs8::SubjectPublicKeyInfoRef;

use super::read::{DAMAGED, fields};
use crate::public_key::Error;

/// The values that lie one after another in `bytes`.
pub(super) fn values(bytes: &[u8]) -> Result<Vec<AnyRef<'_>>, Error> {
    let mut reader = SliceReader::new(bytes).map_err(|_| DAMAGED)?;
    let next = || (!reader.is_finished()).then(|| reader.decode().map_err(|_| DAMAGED));
    core::iter::from_fn(next).collect()
}

/// `signed` is the part that the signature covers. Only one of its fields has a key's shape.
pub(super) fn key(signed: AnyRef<'_>) -> Result<SubjectPublicKeyInfoRef<'_>, Error> {
    let found = (fields(signed)?.into_iter()).find_map(|field| field.decode_as().ok());
    found.ok_or(Error::MalformedKey("it is signed, but holds no key"))
}

/// The key of the one certificate in a bundle that issued none of the others. A bundle is a set, so
/// its order says nothing.
pub(super) fn key_in_bundle(content: AnyRef<'_>) -> Result<SubjectPublicKeyInfoRef<'_>, Error> {
    const NO_LEAF: Error = Error::UnsupportedKey(
        "its bundle is not one chain of certificates; keep only the signer's",
    );
    let signed_data = *values(content.value())?.first().ok_or(DAMAGED)?;
    let is_certificates =
        |field: &AnyRef<'_>| field.tag().is_context_specific() && field.tag().number().value() == 0;
    let set = fields(signed_data)?.into_iter().find(is_certificates);
    let set = set.ok_or(Error::MalformedKey("its bundle holds no certificate"))?;
    let certificates = values(set.value())?.into_iter().map(Certificate::new);
    let all = certificates.collect::<Result<Vec<_>, _>>()?;
    let mut leaves = all.iter().filter(|one| {
        !(all.iter()).any(|other| other.issuer == one.subject && other.subject != one.subject)
    });
    let leaf = leaves.next().ok_or(NO_LEAF)?;
    match leaves.all(|other| other.signed == leaf.signed) {
        true => key(leaf.signed),
        false => Err(NO_LEAF),
    }
}

struct Certificate<'a> {
    signed: AnyRef<'a>,
    issuer: AnyRef<'a>,
    subject: AnyRef<'a>,
}

impl<'a> Certificate<'a> {
    fn new(whole: AnyRef<'a>) -> Result<Self, Error> {
        let signed = *fields(whole)?.first().ok_or(DAMAGED)?;
        let mut parts = fields(signed)?;
        parts.retain(|part| part.tag() == Tag::Sequence);
        match parts[..] {
            [_algorithm, issuer, _validity, subject, ..] => Ok(Self {
                signed,
                issuer,
                subject,
            }),
            _ => Err(DAMAGED),
        }
    }
}
