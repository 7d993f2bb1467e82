//! Key files.

mod certificate;
mod ec;
mod fixed;
mod openssh;
mod pem;
mod read;
#[cfg(feature = "legacy")]
mod read_legacy;
mod write;

use alloc::string::String;
use alloc::vec::Vec;

use der::asn1::ObjectIdentifier as Oid;
use zeroize::Zeroizing;

pub use self::fixed::KeyForm;
use self::read::{read_private, read_public};
use self::write::{write_private, write_public};
use super::{Error, PrivateKey, PublicKey, asn1, with_secrets};

impl PrivateKey {
    /// Reads PKCS#8, PKCS#1, SEC1 or OpenSSL's DSA form, in PEM or DER, whichever it is. Of several
    /// PEM blocks it takes the first private key.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        with_secrets(|| read_private(file))
    }

    /// The key as unencrypted PKCS#8 in DER. X25519MLKEM768 has no standard form, and is written as a
    /// sequence of its two keys.
    pub fn to_der(&self) -> Zeroizing<Vec<u8>> {
        with_secrets(|| write_private(self))
    }

    /// As [`PrivateKey::to_der`], with an ML-KEM or ML-DSA key in the given form.
    pub fn to_der_in(&self, form: KeyForm) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| fixed::write_private_in(self, form))
    }

    /// As [`PrivateKey::to_pem`], with an ML-KEM or ML-DSA key in the given form.
    pub fn to_pem_in(&self, form: KeyForm) -> Result<Zeroizing<String>, Error> {
        with_secrets(|| {
            Ok(Zeroizing::new(pem::encode(
                "PRIVATE KEY",
                &fixed::write_private_in(self, form)?,
            )))
        })
    }

    /// The key as unencrypted PKCS#8 in PEM.
    pub fn to_pem(&self) -> Zeroizing<String> {
        with_secrets(|| Zeroizing::new(pem::encode("PRIVATE KEY", &write_private(self))))
    }
}

impl PublicKey {
    /// Reads SPKI or PKCS#1, in PEM or DER. It also takes the public half of a private key, and the
    /// key in a certificate, without checking anything else about the certificate.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        read_public(file)
    }

    /// The key as SPKI in DER.
    pub fn to_der(&self) -> Vec<u8> {
        write_public(self)
    }

    /// The key as SPKI in PEM.
    pub fn to_pem(&self) -> String {
        pem::encode("PUBLIC KEY", &self.to_der())
    }
}

const RSA: Oid = Oid::new_unwrap("1.2.840.113549.1.1.1");
const RSA_PSS: Oid = Oid::new_unwrap("1.2.840.113549.1.1.10");
/// PKCS#3, whose parameters are `p` and `g`.
const DH: Oid = Oid::new_unwrap("1.2.840.113549.1.3.1");
/// X9.42, whose parameters are `p`, `g` and `q`.
const DH_WITH_ORDER: Oid = Oid::new_unwrap("1.2.840.10046.2.1");
/// Its parameters are `p`, `q` and `g`.
const DSA: Oid = Oid::new_unwrap("1.2.840.10040.4.1");
const EC: Oid = Oid::new_unwrap("1.2.840.10045.2.1");
