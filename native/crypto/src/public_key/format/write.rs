//! Writes keys as PKCS#8 and SPKI, byte for byte as OpenSSL does.

use alloc::vec::Vec;

use der::Decode;
use der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

use super::asn1::{ENCODABLE, encode, integer, write_integers};
use super::{DH, DH_WITH_ORDER, RSA};
use crate::public_key::algorithm::{AnyPrivate, AnyPublic};
use crate::public_key::integer::to_bytes;
use crate::public_key::{Group, PrivateKey, PublicKey, rsa};

fn bytes(number: &[u64]) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(to_bytes(number, 8 * number.len()))
}

/// Calls `write` with the key's algorithm and parameters.
fn with_algorithm(
    key: &AnyPublic,
    write: &dyn Fn(AlgorithmIdentifierRef<'_>) -> Vec<u8>,
) -> Vec<u8> {
    let numbers = |Group { p, g, q, .. }: &Group| {
        let q = q.as_ref().map(|q| bytes(q.value()));
        (bytes(p.value()), bytes(g), q)
    };
    let (oid, parameters) = match key {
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
        #[cfg(feature = "legacy")]
        AnyPublic::Ec(key) => (super::EC, encode(&super::curve_oid(key.0.domain.curve))),
    };
    let parameters = Some(AnyRef::from_der(&parameters).expect(ENCODABLE));
    write(AlgorithmIdentifierRef { oid, parameters })
}

pub(crate) fn write_public(key: &PublicKey) -> Vec<u8> {
    let value = key.value();
    let body = match &key.inner {
        AnyPublic::Rsa(key) => write_integers(&[&value, &key.e.to_be_bytes()]),
        #[cfg(feature = "legacy")]
        AnyPublic::Ec(_) => value,
        _ => encode(&integer(&value)),
    };
    with_algorithm(&key.inner, &|algorithm| {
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
        AnyPrivate::Ec(ec) => encode(&sec1::EcPrivateKey {
            private_key: &Zeroizing::new(ec.public.0.domain.order.encode(&ec.scalar)),
            parameters: None,
            public_key: Some(&key.public.value()),
        }),
    });
    Zeroizing::new(with_algorithm(&key.public.inner, &|algorithm| {
        let body = OctetStringRef::new(&body).expect(ENCODABLE);
        encode(&PrivateKeyInfoRef::new(algorithm, body))
    }))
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
