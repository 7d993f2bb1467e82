//! Private keys, and their signatures.

use std::sync::Arc;

use cyclesmith_crypto::Hash::{Sha256, Sha384, Sha512};
use cyclesmith_crypto::public_key::{
    KeyKind, PrivateKey, Scheme, SignRequest, Zeroizing, sign_batch,
};
use rustls::crypto::KeyProvider;
use rustls::pki_types::{PrivateKeyDer, SubjectPublicKeyInfoDer};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

use crate::verify::FEWEST_RSA_BITS;
use crate::{general, random};

/// In the order that they are preferred.
const SCHEMES: [(KeyKind, SignatureScheme, Scheme); 12] = [
    (
        KeyKind::P256,
        SignatureScheme::ECDSA_NISTP256_SHA256,
        Scheme::Ecdsa(Sha256),
    ),
    (
        KeyKind::P384,
        SignatureScheme::ECDSA_NISTP384_SHA384,
        Scheme::Ecdsa(Sha384),
    ),
    (KeyKind::Ed25519, SignatureScheme::ED25519, Scheme::Ed25519),
    (KeyKind::MlDsa44, SignatureScheme::ML_DSA_44, Scheme::MlDsa),
    (KeyKind::MlDsa65, SignatureScheme::ML_DSA_65, Scheme::MlDsa),
    (KeyKind::MlDsa87, SignatureScheme::ML_DSA_87, Scheme::MlDsa),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PSS_SHA512,
        Scheme::Pss(Sha512),
    ),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PSS_SHA384,
        Scheme::Pss(Sha384),
    ),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PSS_SHA256,
        Scheme::Pss(Sha256),
    ),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PKCS1_SHA512,
        Scheme::Pkcs1v15(Sha512),
    ),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PKCS1_SHA384,
        Scheme::Pkcs1v15(Sha384),
    ),
    (
        KeyKind::Rsa,
        SignatureScheme::RSA_PKCS1_SHA256,
        Scheme::Pkcs1v15(Sha256),
    ),
];

#[derive(Debug)]
pub(crate) struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(&self, der: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        let key = PrivateKey::parse(Zeroizing::new(der).secret_der()).map_err(general)?;
        let (kind, bits) = (key.public_key().kind(), key.public_key().bits());
        if !SCHEMES.iter().any(|scheme| scheme.0 == kind) {
            return Err(general(format!("{kind} keys can't sign for TLS")));
        }
        if kind == KeyKind::Rsa && bits < FEWEST_RSA_BITS {
            return Err(general(format!(
                "an RSA key of {bits} bits is too short; it needs {FEWEST_RSA_BITS}"
            )));
        }
        Ok(Arc::new(Key(key.into())))
    }
}

#[derive(Debug)]
struct Key(Arc<PrivateKey>);

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let kind = self.0.public_key().kind();
        let (_, name, scheme) = SCHEMES
            .into_iter()
            .find(|(own, name, _)| *own == kind && offered.contains(name))?;
        Some(Box::new(Chosen(self.0.clone(), name, scheme)))
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(self.0.public_key().to_der().into())
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        match self.0.public_key().kind() {
            KeyKind::Rsa => SignatureAlgorithm::RSA,
            KeyKind::P256 | KeyKind::P384 => SignatureAlgorithm::ECDSA,
            KeyKind::Ed25519 => SignatureAlgorithm::ED25519,
            // Only TLS 1.2 asks, and ML-DSA has no number there.
            _ => SignatureAlgorithm::Unknown(0),
        }
    }
}

#[derive(Debug)]
struct Chosen(Arc<PrivateKey>, SignatureScheme, Scheme);

impl Signer for Chosen {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let request = SignRequest::for_message(&self.0, self.2, message);
        let mut signed = match self.2 {
            Scheme::Ecdsa(_) => sign_batch(&[request.hedged(&random()?)]),
            _ => sign_batch(&[request]),
        };
        signed.remove(0).map_err(general)
    }

    fn scheme(&self) -> SignatureScheme {
        self.1
    }
}
