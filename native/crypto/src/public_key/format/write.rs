//! Writes keys as PKCS#8 and SPKI, byte for byte as OpenSSL does.

use alloc::vec::Vec;

use der::Decode;
use der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

use super::asn1::{ENCODABLE, encode, integer, write_integers};
use super::{DH, DH_WITH_ORDER, RSA};
use crate::public_key::integer::to_bytes;
use crate::public_key::public::Public;
use crate::public_key::{Group, PrivateKey, PublicKey, rsa};

fn bytes(number: &[u64]) -> Zeroizing<Vec<u8>> {
    Zeroizing::new(to_bytes(number, 8 * number.len()))
}

/// Calls `write` with the key's algorithm and parameters.
fn with_algorithm(
    key: &Public,
    write: impl FnOnce(AlgorithmIdentifierRef<'_>) -> Vec<u8>,
) -> Vec<u8> {
    let numbers = |Group { p, g, q, .. }: &Group| {
        let q = q.as_ref().map(|q| bytes(q.value()));
        (bytes(p.value()), bytes(g), q)
    };
    let (oid, parameters) = match key {
        Public::Rsa(_) => (RSA, encode(&AnyRef::NULL)),
        Public::Dh(key) => match numbers(&key.group) {
            (p, g, Some(q)) => (DH_WITH_ORDER, write_integers(&[&p, &g, &q])),
            (p, g, None) => (DH, write_integers(&[&p, &g])),
        },
        #[cfg(feature = "legacy")]
        Public::Dsa(key) => {
            let (p, g, q) = numbers(&key.group);
            (super::DSA, write_integers(&[&p, &q.expect(ENCODABLE), &g]))
        }
        #[cfg(feature = "legacy")]
        Public::Ec(key) => (super::EC, encode(&super::curve_oid(key.domain.curve))),
    };
    let parameters = Some(AnyRef::from_der(&parameters).expect(ENCODABLE));
    write(AlgorithmIdentifierRef { oid, parameters })
}

pub(crate) fn write_public(key: &PublicKey) -> Vec<u8> {
    let value = key.value();
    let body = match &key.inner {
        Public::Rsa(key) => write_integers(&[&value, &key.e.to_be_bytes()]),
        #[cfg(feature = "legacy")]
        Public::Ec(_) => value,
        _ => encode(&integer(&value)),
    };
    with_algorithm(&key.inner, |algorithm| {
        encode(&SubjectPublicKeyInfoRef {
            algorithm,
            subject_public_key: BitStringRef::from_bytes(&body).expect(ENCODABLE),
        })
    })
}

pub(crate) fn write_private(key: &PrivateKey) -> Zeroizing<Vec<u8>> {
    let body = Zeroizing::new(match (&key.public.inner, &key.factors) {
        (Public::Rsa(public), Some(factors)) => pkcs1(public, &key.exponent, factors),
        #[cfg(feature = "legacy")]
        (Public::Ec(public), _) => encode(&sec1::EcPrivateKey {
            private_key: &Zeroizing::new(public.domain.order.encode(&key.exponent)),
            parameters: None,
            public_key: Some(&key.public.value()),
        }),
        _ => encode(&integer(&bytes(&key.exponent))),
    });
    Zeroizing::new(with_algorithm(&key.public.inner, |algorithm| {
        let body = OctetStringRef::new(&body).expect(ENCODABLE);
        encode(&PrivateKeyInfoRef::new(algorithm, body))
    }))
}

fn pkcs1(public: &rsa::Public, d: &[u64], factors: &rsa::Factors) -> Vec<u8> {
    let [p, q] = &factors.primes;
    encode(&pkcs1::RsaPrivateKeyRef {
        modulus: integer(&bytes(public.n.value())),
        public_exponent: integer(&public.e.to_be_bytes()),
        private_exponent: integer(&bytes(d)),
        prime1: integer(&bytes(p.modulus.value())),
        prime2: integer(&bytes(q.modulus.value())),
        exponent1: integer(&bytes(&p.crt_exponent())),
        exponent2: integer(&bytes(&q.crt_exponent())),
        coefficient: integer(&bytes(&factors.q_inverse)),
        other_prime_infos: None,
    })
}
