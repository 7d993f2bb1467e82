//! The ways to sign, to encrypt and to agree on a secret.

use cyclesmith_crypto::public_key::{
    Error, Oaep, PrivateKey, PublicKey, Scheme, Zeroizing, agree_batch,
};
use cyclesmith_crypto::{Hash, hazmat};

use super::{Agreement, Encryption, Signature};

pub(crate) struct Pkcs1v15;

impl Signature for Pkcs1v15 {
    fn scheme(&self, hash: Hash) -> Scheme {
        Scheme::Pkcs1v15(hash)
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    fn has_nonce(&self) -> bool {
        false
    }
}

pub(crate) struct Pss;

impl Signature for Pss {
    fn scheme(&self, hash: Hash) -> Scheme {
        Scheme::Pss(hash)
    }

    fn is_deterministic(&self) -> bool {
        false
    }

    fn has_nonce(&self) -> bool {
        false
    }
}

/// DSA and ECDSA.
pub(crate) struct Dss;

impl Signature for Dss {
    fn scheme(&self, hash: Hash) -> Scheme {
        Scheme::Dsa(hash)
    }

    fn raw_scheme(&self) -> Scheme {
        Scheme::DsaFixed(Hash::Sha256)
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    fn has_nonce(&self) -> bool {
        true
    }
}

/// Ed25519 and ML-DSA, which take no hash.
pub(crate) struct WholeMessage(pub(crate) Scheme);

impl Signature for WholeMessage {
    fn scheme(&self, _: Hash) -> Scheme {
        self.0
    }

    fn is_deterministic(&self) -> bool {
        self.0 == Scheme::Ed25519
    }

    fn has_nonce(&self) -> bool {
        false
    }
}

/// With SHA-256.
pub(crate) struct RsaOaep;

impl Encryption for RsaOaep {
    fn is_hardened(&self) -> bool {
        true
    }

    fn encrypt(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, Error> {
        key.encrypt(Oaep::new(Hash::Sha256), message)
    }

    fn decrypt(&self, key: &PrivateKey, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        key.decrypt(Oaep::new(Hash::Sha256), sealed)
    }

    fn encrypt_raw(&self, key: &PublicKey, input: &[u8], _: &[u8]) -> Result<Vec<u8>, Error> {
        hazmat::rsa_public(key, input)
    }

    fn decrypt_raw(&self, key: &PrivateKey, input: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        hazmat::rsa_private(key, input)
    }
}

/// In a prime field or on a curve. It has no padding.
pub(crate) struct Elgamal;

impl Encryption for Elgamal {
    fn is_hardened(&self) -> bool {
        false
    }

    fn encrypt(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, Error> {
        hazmat::elgamal_encrypt(key, message, None)
    }

    fn decrypt(&self, key: &PrivateKey, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        hazmat::elgamal_decrypt(key, sealed)
    }

    fn encrypt_raw(&self, key: &PublicKey, input: &[u8], nonce: &[u8]) -> Result<Vec<u8>, Error> {
        hazmat::elgamal_encrypt(key, input, Some(nonce))
    }

    fn decrypt_raw(&self, key: &PrivateKey, input: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        self.decrypt(key, input)
    }
}

/// In a prime field or on a curve.
pub(crate) struct DiffieHellman;

impl Agreement for DiffieHellman {
    fn agree(&self, key: &PrivateKey, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        key.agree(peer)
    }

    fn agree_together(
        &self,
        pairs: &[(&PrivateKey, &PublicKey)],
    ) -> Vec<Result<Zeroizing<Vec<u8>>, Error>> {
        agree_batch(pairs)
    }

    fn peer(&self, ours: &PublicKey, value: &[u8]) -> Result<PublicKey, Error> {
        match (ours.curve(), ours.group()) {
            (Some(curve), _) => PublicKey::ec(curve, value),
            (_, Some(group)) => PublicKey::dh(group, value),
            _ => PublicKey::from_bytes(ours.kind(), value),
        }
    }
}

pub(crate) struct CofactorDiffieHellman;

impl Agreement for CofactorDiffieHellman {
    fn agree(&self, key: &PrivateKey, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        key.agree_cofactor(peer)
    }

    fn peer(&self, ours: &PublicKey, value: &[u8]) -> Result<PublicKey, Error> {
        DiffieHellman.peer(ours, value)
    }
}
