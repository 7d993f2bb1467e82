//! Reads a key in whichever format it is. A PEM label only says which block to try: the shape of
//! the DER says what it holds.

use alloc::vec::Vec;

use der::asn1::{AnyRef, UintRef};
use der::{Decode, Tag, Tagged};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};

#[cfg(feature = "legacy")]
use super::read_legacy as legacy;
use super::{DH, DH_WITH_ORDER, DSA, EC, RSA, RSA_PSS, pem};
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, equal, reveal};
use crate::public_key::{Error, Group, PrivateKey, PublicKey};

/// Room for a key among a few hundred certificates.
const MAX_FILE: usize = 1 << 20;

pub(super) const DAMAGED: Error = Error::MalformedKey("its DER is damaged");

const NEEDS_LEGACY: &str = "DSA and EC keys need the feature `legacy`";

enum Key {
    Private(PrivateKey),
    Public(PublicKey),
}

pub(crate) fn read_private(file: &[u8]) -> Result<PrivateKey, Error> {
    match read(file, &["PRIVATE KEY", "PUBLIC KEY", "CERTIFICATE"])? {
        Key::Private(key) => Ok(key),
        Key::Public(_) => Err(Error::NotPrivate),
    }
}

pub(crate) fn read_public(file: &[u8]) -> Result<PublicKey, Error> {
    let found = match read(file, &["PUBLIC KEY", "PRIVATE KEY", "CERTIFICATE"]) {
        // The certificate beside an encrypted key needs no passphrase.
        Err(Error::EncryptedKey) => read(file, &["CERTIFICATE"]).or(Err(Error::EncryptedKey)),
        other => other,
    };
    Ok(match found? {
        Key::Private(key) => key.public,
        Key::Public(key) => key,
    })
}

/// `labels` are the endings of the PEM labels to look for, the most wanted first.
fn read(file: &[u8], labels: &[&str]) -> Result<Key, Error> {
    let too_long = Error::MalformedKey("the file is over 1 MiB");
    require(file.len() <= MAX_FILE, too_long)?;
    require(!file.is_empty(), Error::MalformedKey("the file is empty"))?;
    let Some(text) = pem::text(file) else {
        require(!file.starts_with(b"ssh-"), OPENSSH)?;
        let neither = Error::MalformedKey("it is neither PEM nor DER");
        require(file.first() == Some(&0x30), neither)?;
        return read_der(file);
    };
    let with_label = |label| pem::blocks(&text).find(|block| block.label.ends_with(label));
    let block = labels.iter().copied().find_map(with_label);
    let block = block.ok_or(Error::MalformedKey("none of its PEM blocks is a key"))?;
    require(!block.label.starts_with("OPENSSH"), OPENSSH)?;
    read_der(&block.decode()?)
}

const OPENSSH: Error =
    Error::UnsupportedKey("it is in OpenSSH's format; `ssh-keygen -m PKCS8` converts it");

fn read_der(der: &[u8]) -> Result<Key, Error> {
    use Tag::{BitString, Integer, OctetString, Sequence};
    let fields: Vec<AnyRef<'_>> = decode(der)?;
    let tags: Vec<Tag> = fields.iter().map(Tagged::tag).collect();
    match tags[..] {
        [Integer, Sequence, OctetString, ..] => pkcs8(der).map(Key::Private),
        [Sequence, BitString] => spki(decode(der)?).map(Key::Public),
        [Sequence, OctetString] => Err(Error::EncryptedKey),
        [Sequence, Sequence, BitString] => certificate(fields[0]).map(Key::Public),
        [Integer, Integer] => pkcs1_public(der).map(Key::Public),
        #[cfg(feature = "legacy")]
        [Integer, OctetString, ..] => legacy::sec1(der, None).map(Key::Private),
        #[cfg(feature = "legacy")]
        [Integer, Integer, _, _, _, _] => legacy::openssl_dsa(der).map(Key::Private),
        [Integer, Integer, _, _, _, _, _, ..] => pkcs1_private(der).map(Key::Private),
        #[cfg(not(feature = "legacy"))]
        [Integer, OctetString, ..] | [Integer, Integer, _, _, _, _] => {
            Err(Error::UnsupportedKey(NEEDS_LEGACY))
        }
        [Integer, Sequence, ..] => Err(Error::UnsupportedKey(
            "it is in PKCS#12; `openssl pkcs12 -noenc` extracts it",
        )),
        _ => Err(Error::MalformedKey(
            "its DER is not PKCS#1, PKCS#8, SEC1 or SPKI",
        )),
    }
}

pub(super) fn decode<'a, T: Decode<'a>>(der: &'a [u8]) -> Result<T, Error> {
    T::from_der(der).map_err(|_| DAMAGED)
}

pub(super) fn integer(der: &[u8]) -> Result<&[u8], Error> {
    decode(der).map(|number: UintRef<'_>| number.as_bytes())
}

fn fields(sequence: AnyRef<'_>) -> Result<Vec<AnyRef<'_>>, Error> {
    sequence.decode_as().map_err(|_| DAMAGED)
}

/// The first `N` of an algorithm's parameters, which are integers.
fn parameters<const N: usize>(algorithm: AlgorithmIdentifierRef<'_>) -> Result<[&[u8]; N], Error> {
    let missing = Error::MalformedKey("it lacks its group's parameters");
    let fields = fields(algorithm.parameters.ok_or(missing)?)?;
    let mut numbers = [&[][..]; N];
    for (index, number) in numbers.iter_mut().enumerate() {
        let field: Result<UintRef<'_>, _> = fields.get(index).ok_or(missing)?.decode_as();
        *number = field.map_err(|_| DAMAGED)?.as_bytes();
    }
    Ok(numbers)
}

pub(super) fn group(algorithm: AlgorithmIdentifierRef<'_>) -> Result<Group, Error> {
    match algorithm.oid {
        DH => parameters(algorithm).and_then(|[p, g]| Group::new(p, g, None)),
        DSA => parameters(algorithm).and_then(|[p, q, g]| Group::new(p, g, Some(q))),
        _ => parameters(algorithm).and_then(|[p, g, q]| Group::new(p, g, Some(q))),
    }
}

fn unsupported(algorithm: AlgorithmIdentifierRef<'_>) -> Error {
    Error::UnsupportedKey(match algorithm.oid {
        RSA_PSS => "it is restricted to RSA-PSS; use a plain RSA key",
        DSA | EC => NEEDS_LEGACY,
        _ => "it is not for RSA, DH, DSA or a binary curve",
    })
}

fn pkcs8(der: &[u8]) -> Result<PrivateKey, Error> {
    let info: PrivateKeyInfoRef<'_> = decode(der)?;
    let (algorithm, key) = (info.algorithm, info.private_key.as_bytes());
    match algorithm.oid {
        RSA => pkcs1_private(key),
        DH | DH_WITH_ORDER => PrivateKey::dh(&group(algorithm)?, integer(key)?),
        #[cfg(feature = "legacy")]
        DSA | EC => legacy::private(algorithm, key),
        _ => Err(unsupported(algorithm)),
    }
}

fn spki(info: SubjectPublicKeyInfoRef<'_>) -> Result<PublicKey, Error> {
    let key = info.subject_public_key.as_bytes().ok_or(DAMAGED)?;
    match info.algorithm.oid {
        RSA => pkcs1_public(key),
        DH | DH_WITH_ORDER => PublicKey::dh(&group(info.algorithm)?, integer(key)?),
        #[cfg(feature = "legacy")]
        DSA | EC => legacy::public(info.algorithm, key),
        _ => Err(unsupported(info.algorithm)),
    }
}

/// The key follows the serial number, the algorithm, the issuer, the validity and the subject.
fn certificate(signed: AnyRef<'_>) -> Result<PublicKey, Error> {
    let fields = fields(signed)?.into_iter();
    let key = fields
        .skip_while(|field| field.tag() != Tag::Integer)
        .nth(5);
    spki(key.ok_or(DAMAGED)?.decode_as().map_err(|_| DAMAGED)?)
}

fn pkcs1_public(der: &[u8]) -> Result<PublicKey, Error> {
    let key: pkcs1::RsaPublicKeyRef<'_> = decode(der)?;
    PublicKey::rsa(key.modulus.as_bytes(), key.public_exponent.as_bytes())
}

fn pkcs1_private(der: &[u8]) -> Result<PrivateKey, Error> {
    let stored: pkcs1::RsaPrivateKeyRef<'_> = decode(der)?;
    require(
        stored.other_prime_infos.is_none(),
        Error::UnsupportedKey("it has more than two primes"),
    )?;
    let key = PrivateKey::rsa(
        stored.modulus.as_bytes(),
        stored.public_exponent.as_bytes(),
        stored.private_exponent.as_bytes(),
        Some([stored.prime1.as_bytes(), stored.prime2.as_bytes()]),
    )?;
    let factors = key.as_rsa("")?.factors;
    let same =
        |stored: UintRef<'_>, ours: &[u64]| equal(&Limbs::from_bytes(stored.as_bytes()), ours);
    let all_same = same(stored.exponent1, &factors.primes[0].crt_exponent())
        & same(stored.exponent2, &factors.primes[1].crt_exponent())
        & same(stored.coefficient, &factors.q_inverse);
    let wrong = Error::InconsistentKey("its CRT values do not follow from its primes");
    require(reveal(all_same), wrong).map(|()| key)
}
