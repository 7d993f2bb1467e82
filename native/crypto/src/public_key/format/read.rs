//! Reads a key in whichever format it is. A PEM label only says which block to try: the shape of
//! the DER says what it holds.

use alloc::vec::Vec;

use der::asn1::{AnyRef, UintRef};
use der::{Decode, Tag, Tagged};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

#[cfg(feature = "legacy")]
use super::read_legacy as legacy;
use super::{DH, DH_WITH_ORDER, DSA, EC, RSA, RSA_PSS, certificate, ec, fixed, openssh, pem};
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, equal, reveal};
use crate::public_key::{Error, Group, KeyKind, PrivateKey, PublicKey};

/// Room for a key among a few hundred certificates.
const MAX_FILE: usize = 1 << 20;

pub(super) const DAMAGED: Error = Error::MalformedKey("its DER is damaged");

const NEEDS_LEGACY: &str = "DSA keys need the feature `legacy`";

pub(super) const WRONG_HALF: Error = Error::InconsistentKey("its public half is another key's");

/// Kinds of PEM block.
#[derive(Clone, Copy, PartialEq)]
enum Holding {
    Private,
    Public,
    Certificate,
    /// A request for a certificate, or a PKCS#7 bundle of them.
    Other,
}

impl Holding {
    fn of(label: &str) -> Option<Self> {
        match label {
            _ if label.ends_with("PRIVATE KEY") => Some(Self::Private),
            _ if label.ends_with("PUBLIC KEY") => Some(Self::Public),
            "ATTRIBUTE CERTIFICATE" => None,
            _ if label.ends_with("CERTIFICATE") => Some(Self::Certificate),
            _ if label.ends_with("CERTIFICATE REQUEST") => Some(Self::Other),
            "PKCS7" | "PKCS #7 SIGNED DATA" | "CMS" => Some(Self::Other),
            _ => None,
        }
    }
}

enum Key {
    Private(PrivateKey),
    Public(PublicKey),
}

pub(crate) fn read_private(file: &[u8]) -> Result<PrivateKey, Error> {
    use Holding::{Certificate, Other, Private, Public};
    match read(file, &[Private, Public, Certificate, Other])? {
        Key::Private(key) => Ok(key),
        Key::Public(_) => Err(Error::NotPrivate),
    }
}

pub(crate) fn read_public(file: &[u8]) -> Result<PublicKey, Error> {
    use Holding::{Certificate, Other, Private, Public};
    let found = match read(file, &[Public, Private, Certificate, Other]) {
        // The certificate beside an encrypted key needs no passphrase.
        Err(Error::EncryptedKey) => read(file, &[Certificate, Other]).or(Err(Error::EncryptedKey)),
        other => other,
    };
    Ok(match found? {
        Key::Private(key) => key.public,
        Key::Public(key) => key,
    })
}

/// `kinds` are the PEM blocks to look for, the most wanted first.
fn read(file: &[u8], kinds: &[Holding]) -> Result<Key, Error> {
    let too_long = Error::MalformedKey("the file is over 1 MiB");
    require(file.len() <= MAX_FILE, too_long)?;
    require(!file.is_empty(), Error::MalformedKey("the file is empty"))?;
    let text = pem::text(file);
    if pem::blocks(&text).next().is_none() {
        if let Some(key) = openssh::public(text.as_bytes()) {
            return key.map(Key::Public);
        }
        let neither = Error::MalformedKey("it is neither PEM nor DER");
        require(file.first() == Some(&0x30), neither)?;
        return read_der(file);
    }
    let first = |&kind| pem::blocks(&text).find(|block| Holding::of(block.label) == Some(kind));
    let block = kinds.iter().find_map(first);
    let block = block.ok_or(Error::MalformedKey("none of its PEM blocks is a key"))?;
    let der = block.decode()?;
    match block.label.starts_with("OPENSSH") {
        true => openssh::private(&der).map(Key::Private),
        false => read_der(&der),
    }
}

fn read_der(der: &[u8]) -> Result<Key, Error> {
    use Tag::{BitString, Integer, ObjectIdentifier, OctetString, Sequence};
    // OpenSSL's trusted certificate has its trust settings after it. Whatever else is followed by
    // something fails where it is decoded.
    let fields = match certificate::values(der)?[..] {
        [first] | [first, _] => fields(first)?,
        _ => return Err(DAMAGED),
    };
    let tags: Vec<Tag> = fields.iter().map(Tagged::tag).collect();
    match tags[..] {
        [Integer, Sequence, OctetString, ..] => pkcs8(decode(der)?).map(Key::Private),
        [Sequence, BitString] => spki(decode(der)?).map(Key::Public),
        [Sequence, OctetString] => Err(Error::EncryptedKey),
        [Sequence, Sequence, BitString] => spki(certificate::key(fields[0])?).map(Key::Public),
        [ObjectIdentifier, _] => spki(certificate::key_in_bundle(fields[1])?).map(Key::Public),
        [Integer, Integer] => pkcs1_public(der).map(Key::Public),
        [Sequence, Sequence] => hybrid(fields[0], fields[1]),
        [Integer, OctetString, ..] => ec::private(der, None).map(Key::Private),
        #[cfg(feature = "legacy")]
        [Integer, Integer, _, _, _, _] => legacy::openssl_dsa(der).map(Key::Private),
        #[cfg(feature = "legacy")]
        [Integer, Integer, Integer, Integer] => legacy::openssl_dsa_public(der).map(Key::Public),
        [Integer, Integer, _, _, _, _, _, ..] => pkcs1_private(der).map(Key::Private),
        #[cfg(not(feature = "legacy"))]
        [Integer, Integer, _, _] | [Integer, Integer, _, _, _, _] => {
            Err(Error::UnsupportedKey(NEEDS_LEGACY))
        }
        [Integer, Sequence, ..] => Err(Error::UnsupportedKey(
            "it is in PKCS#12; `openssl pkcs12 -in KEY -noenc -out NEW` extracts it",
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

pub(super) fn fields(sequence: AnyRef<'_>) -> Result<Vec<AnyRef<'_>>, Error> {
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
        DSA => NEEDS_LEGACY,
        _ => "it is not for RSA, DH, DSA, a NIST curve, X25519, Ed25519, ML-KEM or ML-DSA",
    })
}

fn pkcs8(info: PrivateKeyInfoRef<'_>) -> Result<PrivateKey, Error> {
    let (algorithm, key) = (info.algorithm, info.private_key.as_bytes());
    match algorithm.oid {
        RSA => pkcs1_private(key),
        DH | DH_WITH_ORDER => PrivateKey::dh(&group(algorithm)?, integer(key)?),
        #[cfg(feature = "legacy")]
        DSA => PrivateKey::dsa(&group(algorithm)?, integer(key)?),
        EC => ec::private(key, algorithm.parameters_oid().ok()),
        _ => {
            let key = fixed::read_private(
                fixed::kind_of(algorithm).ok_or(unsupported(algorithm))?,
                key,
            )?;
            let is_ours = info
                .public_key
                .is_none_or(|stored| stored.raw_bytes() == key.public.value());
            require(is_ours, WRONG_HALF).map(|()| key)
        }
    }
}

fn spki(info: SubjectPublicKeyInfoRef<'_>) -> Result<PublicKey, Error> {
    let key = info.subject_public_key.as_bytes().ok_or(DAMAGED)?;
    match info.algorithm.oid {
        RSA => pkcs1_public(key),
        DH | DH_WITH_ORDER => PublicKey::dh(&group(info.algorithm)?, integer(key)?),
        #[cfg(feature = "legacy")]
        DSA => PublicKey::dsa(&group(info.algorithm)?, integer(key)?),
        EC => ec::public(info.algorithm.parameters_oid().ok(), key),
        _ => PublicKey::from_bytes(
            fixed::kind_of(info.algorithm).ok_or(unsupported(info.algorithm))?,
            key,
        ),
    }
}

/// X25519MLKEM768, from its two keys.
fn hybrid(kem: AnyRef<'_>, curve: AnyRef<'_>) -> Result<Key, Error> {
    let (kind, kinds) = (
        KeyKind::X25519MlKem768,
        [KeyKind::MlKem768, KeyKind::X25519],
    );
    let other_pair =
        Error::UnsupportedKey("it is two keys, and they are not for ML-KEM-768 and X25519");
    if let (Ok(kem), Ok(curve)) = (kem.decode_as(), curve.decode_as()) {
        let (kem, curve) = (spki(kem)?, spki(curve)?);
        require([kem.kind(), curve.kind()] == kinds, other_pair)?;
        return PublicKey::from_bytes(kind, &[kem.value(), curve.value()].concat())
            .map(Key::Public);
    }
    let [kem, curve] = [kem, curve].map(|key| key.decode_as().map_err(|_| DAMAGED).and_then(pkcs8));
    let (kem, curve) = (kem?, curve?);
    require(
        [kem.public.kind(), curve.public.kind()] == kinds,
        other_pair,
    )?;
    let secret = Zeroizing::new([&kem.to_bytes()?[..], &curve.to_bytes()?].concat());
    PrivateKey::from_bytes(kind, &secret).map(Key::Private)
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
    let factors = key.as_rsa("")?;
    let same =
        |stored: UintRef<'_>, ours: &[u64]| equal(&Limbs::from_bytes(stored.as_bytes()), ours);
    let all_same = same(stored.exponent1, &factors.primes[0].crt_exponent())
        & same(stored.exponent2, &factors.primes[1].crt_exponent())
        & same(stored.coefficient, &factors.q_inverse);
    let wrong = Error::InconsistentKey("its CRT values do not follow from its primes");
    require(reveal(all_same), wrong).map(|()| key)
}
