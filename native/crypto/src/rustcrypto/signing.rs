//! Keys under the `signature` crate's traits.

use alloc::boxed::Box;
use alloc::vec::Vec;

use signature::hazmat::{PrehashSigner, PrehashVerifier};
use signature::{Error, Keypair, SignatureEncoding, Signer, Verifier};

use crate::public_key::{PrivateKey, PublicKey, Scheme};

/// A private key and the one scheme that it signs with.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::public_key::{PrivateKey, Scheme};
/// use cyclesmith_crypto::rustcrypto::SigningKey;
/// use signature::{Keypair, Signer, Verifier};
///
/// let key = SigningKey::new(PrivateKey::generate_rsa(2048)?, Scheme::Pss(Hash::Sha256));
/// let signature = key.try_sign(b"message")?;
/// key.verifying_key().verify(b"message", &signature)?;
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SigningKey(PrivateKey, Scheme);

/// A public key and the one scheme that it verifies.
///
/// [`SigningKey`] has an example.
#[derive(Clone, Debug)]
pub struct VerifyingKey(PublicKey, Scheme);

/// The bytes of a signature. They are checked when it is verified.
///
/// [`SigningKey`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature(Vec<u8>);

impl SigningKey {
    /// If the scheme is not one for this kind of key, every signing fails.
    pub fn new(key: PrivateKey, scheme: Scheme) -> Self {
        Self(key, scheme)
    }
}

impl VerifyingKey {
    /// If the scheme is not one for this kind of key, every check fails.
    pub fn new(key: PublicKey, scheme: Scheme) -> Self {
        Self(key, scheme)
    }
}

impl Keypair for SigningKey {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.public_key().clone(), self.1)
    }
}

impl Signer<Signature> for SigningKey {
    fn try_sign(&self, message: &[u8]) -> Result<Signature, Error> {
        let signed = self.0.sign(self.1, message);
        signed.map(Signature).map_err(Error::from_source)
    }
}

impl PrehashSigner<Signature> for SigningKey {
    fn sign_prehash(&self, digest: &[u8]) -> Result<Signature, Error> {
        let signed = self.0.sign_digest(self.1, digest);
        signed.map(Signature).map_err(Error::from_source)
    }
}

impl Verifier<Signature> for VerifyingKey {
    fn verify(&self, message: &[u8], signature: &Signature) -> Result<(), Error> {
        let verdict = self.0.verify(self.1, message, &signature.0);
        verdict.map_err(Error::from_source)
    }
}

impl PrehashVerifier<Signature> for VerifyingKey {
    fn verify_prehash(&self, digest: &[u8], signature: &Signature) -> Result<(), Error> {
        let verdict = self.0.verify_digest(self.1, digest, &signature.0);
        verdict.map_err(Error::from_source)
    }
}

impl SignatureEncoding for Signature {
    type Repr = Box<[u8]>;
}

impl From<&[u8]> for Signature {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<Signature> for Box<[u8]> {
    fn from(signature: Signature) -> Self {
        signature.0.into()
    }
}
