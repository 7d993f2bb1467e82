//! Writes keys as PKCS#8 and SPKI, byte for byte as OpenSSL does.

use alloc::vec::Vec;

use der::Decode;
use der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

use super::asn1::{ENCODABLE, encode, integer, write_integers};
use super::{DH, DH_WITH_ORDER, EC, RSA, ec, fixed};
use crate::public_key::algorithm::{AnyPrivate, AnyPublic};
use crate::public_key::integer::to_bytes;
use crate::public_key::{Group, PrivateKey, PublicKey, rsa};

fn bytes(number: &[u64]) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(to_bytes(number, 8 * number.len()))
}

/// Calls `write` with the key's algorithm and parameters.
fn with_algorithm(
    key: &PublicKey,
    write: &dyn Fn(AlgorithmIdentifierRef<'_>) -> Vec<u8>,
) -> Vec<u8> {
    let numbers = |Group { p, g, q, .. }: &Group| {
        let q = q.as_ref().map(|q| bytes(q.value()));
        (bytes(p.value()), bytes(g), q)
    };
    let (oid, parameters) = match &key.inner {
        AnyPublic::Rsa(_) => (RSA, encode(&AnyRef::NULL)),
        AnyPublic::Dh(key) => match numbers(&key.0.group) {
            (p, g, Some(q)) => (DH_WITH_ORDER, write_integers(&[&p, &g, &q])),
            (p, g, None) => (DH, write_integers(&[&p, &g])),
        },
        #[cfg(feature = "legacy")]
        AnyPublic::Dsa(key) => {
            let (p, g, q) = numbers(&key.0.group);
            (super::DSA, write_integers(&[&p, &q.expect(ENCODABLE), &g]))
        }
        _ => match fixed::name_of(key.kind()) {
            Some(oid) => {
                return write(AlgorithmIdentifierRef {
                    oid,
                    parameters: None,
                });
            }
            None => (EC, encode(&ec::name_of(key).expect(ENCODABLE))),
        },
    };
    let parameters = Some(AnyRef::from_der(&parameters).expect(ENCODABLE));
    write(AlgorithmIdentifierRef { oid, parameters })
}

pub(crate) fn write_public(key: &PublicKey) -> Vec<u8> {
    let value = key.value();
    let body = match &key.inner {
        AnyPublic::Rsa(key) => write_integers(&[&value, &key.e.to_be_bytes()]),
        AnyPublic::Hybrid(key) => {
            return pair([
                &PublicKey::new(key.0.clone()).to_der(),
                &PublicKey::new(key.1.clone()).to_der(),
            ]);
        }
        _ if key.group().is_some() => encode(&integer(&value)),
        _ => value,
    };
    with_algorithm(key, &|algorithm| {
        encode(&SubjectPublicKeyInfoRef {
            algorithm,
            subject_public_key: BitStringRef::from_bytes(&body).expect(ENCODABLE),
        })
    })
}

pub(crate) fn write_private(key: &PrivateKey) -> Zeroizing<Vec<u8>> {
    let body = Zeroizing::new(match &key.inner {
        AnyPrivate::Rsa(key) => pkcs1(key),
        AnyPrivate::Dh(key) => encode(&integer(&bytes(&key.exponent))),
        #[cfg(feature = "legacy")]
        AnyPrivate::Dsa(key) => encode(&integer(&bytes(&key.exponent))),
        #[cfg(feature = "legacy")]
        AnyPrivate::Ec(ec) => sec1(
            &key.public,
            &Zeroizing::new(ec.public.0.domain.order.encode(&ec.scalar)),
        ),
        AnyPrivate::P256(_) | AnyPrivate::P384(_) => {
            sec1(&key.public, &key.inner.get().secret().expect(ENCODABLE))
        }
        AnyPrivate::Hybrid(key) => {
            let halves = [
                PrivateKey::new(key.0.clone()),
                PrivateKey::new(key.1.clone()),
            ]
            .map(|half| write_private(&half));
            return Zeroizing::new(pair([&halves[0], &halves[1]]));
        }
        other => {
            let [seed, expanded] = [other.get().secret(), other.get().expanded()];
            fixed::body(
                seed.as_ref().map(|seed| &seed[..]),
                expanded.as_ref().map(|expanded| &expanded[..]),
            )
        }
    });
    pkcs8(&key.public, &body)
}

pub(super) fn pkcs8(public: &PublicKey, body: &[u8]) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(with_algorithm(public, &|algorithm| {
        let body = OctetStringRef::new(body).expect(ENCODABLE);
        encode(&PrivateKeyInfoRef::new(algorithm, body))
    }))
}

fn pair(values: [&[u8]; 2]) -> Vec<u8> {
    encode(&values.map(|value| AnyRef::from_der(value).expect(ENCODABLE)))
}

fn sec1(public: &PublicKey, private_key: &[u8]) -> Vec<u8> {
    encode(&sec1::EcPrivateKey {
        private_key,
        parameters: None,
        public_key: Some(&public.value()),
    })
}

fn pkcs1(key: &rsa::Private) -> Vec<u8> {
    let (public, [p, q]) = (&key.public, &key.primes);
    encode(&pkcs1::RsaPrivateKeyRef {
        modulus: integer(&bytes(public.n.value())),
        public_exponent: integer(&public.e.to_be_bytes()),
        private_exponent: integer(&bytes(&key.d)),
        prime1: integer(&bytes(p.modulus.value())),
        prime2: integer(&bytes(q.modulus.value())),
        exponent1: integer(&bytes(&p.crt_exponent())),
        exponent2: integer(&bytes(&q.crt_exponent())),
        coefficient: integer(&bytes(&key.q_inverse)),
        other_prime_infos: None,
    })
}
