//! The signatures of certificates and of handshakes.

use cyclesmith_crypto::Hash::{Sha256, Sha384, Sha512};
use cyclesmith_crypto::public_key::{KeyKind, PublicKey, Scheme};
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};

pub(crate) const FEWEST_RSA_BITS: usize = 2048;

#[derive(Debug)]
struct Algorithm(KeyKind, Scheme, AlgorithmIdentifier);

macro_rules! algorithms {
    ($($name:ident: $kind:ident, $scheme:expr, $identifier:expr;)+) => {
        $(const $name: &dyn SignatureVerificationAlgorithm = &Algorithm(KeyKind::$kind, $scheme, $identifier);)+
        const ALL: &[&dyn SignatureVerificationAlgorithm] = &[$($name),+];
    };
}

/// RFC 4055 has a reader accept PKCS#1's identifiers without their null parameter.
macro_rules! bare_pkcs1 {
    ($last:literal) => {
        AlgorithmIdentifier::from_slice(&[6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, $last])
    };
}

algorithms! {
    P256_SHA256: P256, Scheme::Ecdsa(Sha256), alg_id::ECDSA_SHA256;
    P256_SHA384: P256, Scheme::Ecdsa(Sha384), alg_id::ECDSA_SHA384;
    P256_SHA512: P256, Scheme::Ecdsa(Sha512), alg_id::ECDSA_SHA512;
    P384_SHA256: P384, Scheme::Ecdsa(Sha256), alg_id::ECDSA_SHA256;
    P384_SHA384: P384, Scheme::Ecdsa(Sha384), alg_id::ECDSA_SHA384;
    P384_SHA512: P384, Scheme::Ecdsa(Sha512), alg_id::ECDSA_SHA512;
    ED25519: Ed25519, Scheme::Ed25519, alg_id::ED25519;
    PSS_SHA256: Rsa, Scheme::PssWithSaltLen(Sha256, 32), alg_id::RSA_PSS_SHA256;
    PSS_SHA384: Rsa, Scheme::PssWithSaltLen(Sha384, 48), alg_id::RSA_PSS_SHA384;
    PSS_SHA512: Rsa, Scheme::PssWithSaltLen(Sha512, 64), alg_id::RSA_PSS_SHA512;
    PKCS1_SHA256: Rsa, Scheme::Pkcs1v15(Sha256), alg_id::RSA_PKCS1_SHA256;
    PKCS1_SHA384: Rsa, Scheme::Pkcs1v15(Sha384), alg_id::RSA_PKCS1_SHA384;
    PKCS1_SHA512: Rsa, Scheme::Pkcs1v15(Sha512), alg_id::RSA_PKCS1_SHA512;
    BARE_SHA256: Rsa, Scheme::Pkcs1v15(Sha256), bare_pkcs1!(11);
    BARE_SHA384: Rsa, Scheme::Pkcs1v15(Sha384), bare_pkcs1!(12);
    BARE_SHA512: Rsa, Scheme::Pkcs1v15(Sha512), bare_pkcs1!(13);
    ML_DSA_44: MlDsa44, Scheme::MlDsa, alg_id::ML_DSA_44;
    ML_DSA_65: MlDsa65, Scheme::MlDsa, alg_id::ML_DSA_65;
    ML_DSA_87: MlDsa87, Scheme::MlDsa, alg_id::ML_DSA_87;
}

pub(crate) const ALGORITHMS: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
    all: ALL,
    // TLS 1.3 takes only the first of a list. In TLS 1.2, ECDSA's name fixes the hash but not the curve.
    mapping: &[
        (
            SignatureScheme::ECDSA_NISTP384_SHA384,
            &[P384_SHA384, P256_SHA384],
        ),
        (
            SignatureScheme::ECDSA_NISTP256_SHA256,
            &[P256_SHA256, P384_SHA256],
        ),
        (SignatureScheme::ED25519, &[ED25519]),
        (SignatureScheme::RSA_PSS_SHA512, &[PSS_SHA512]),
        (SignatureScheme::RSA_PSS_SHA384, &[PSS_SHA384]),
        (SignatureScheme::RSA_PSS_SHA256, &[PSS_SHA256]),
        (SignatureScheme::RSA_PKCS1_SHA512, &[PKCS1_SHA512]),
        (SignatureScheme::RSA_PKCS1_SHA384, &[PKCS1_SHA384]),
        (SignatureScheme::RSA_PKCS1_SHA256, &[PKCS1_SHA256]),
        (SignatureScheme::ML_DSA_44, &[ML_DSA_44]),
        (SignatureScheme::ML_DSA_65, &[ML_DSA_65]),
        (SignatureScheme::ML_DSA_87, &[ML_DSA_87]),
    ],
};

impl Algorithm {
    fn key(&self, value: &[u8]) -> Option<PublicKey> {
        if self.0 != KeyKind::Rsa {
            return PublicKey::from_bytes(self.0, value).ok();
        }
        let numbers = pkcs1::RsaPublicKeyRef::try_from(value).ok()?;
        let key = PublicKey::rsa(
            numbers.modulus.as_bytes(),
            numbers.public_exponent.as_bytes(),
        );
        key.ok().filter(|key| key.bits() >= FEWEST_RSA_BITS)
    }
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let verdict = self
            .key(key)
            .ok_or(InvalidSignature)?
            .verify(self.1, message, signature);
        verdict.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            KeyKind::Rsa => alg_id::RSA_ENCRYPTION,
            KeyKind::P256 => alg_id::ECDSA_P256,
            KeyKind::P384 => alg_id::ECDSA_P384,
            _ => self.2,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.2
    }
}
