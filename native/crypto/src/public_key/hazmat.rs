//! Public-key operations that are easy to misuse, for known-answer tests, providers and study.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::algorithm::Signing;
use super::batch::only;
use super::error::check_len;
use super::scheme::Signed;
use super::{Error, Oaep, PrivateKey, PublicKey, Scheme, with_secrets};
#[cfg(feature = "legacy")]
use super::{algorithm::AnyPrivate, algorithm::AnyPublic, integer::Limbs};
use crate::scrub::scrubbed;

const RAW: &str = "raw RSA";
const INPUT: Error = Error::OutOfRange("the input");

/// `input ^ e mod n`, for an input under the modulus and of its length. Without padding it hides
/// nothing and proves nothing.
///
/// [`rsa_private`] has an example.
pub fn rsa_public(key: &PublicKey, input: &[u8]) -> Result<Vec<u8>, Error> {
    let key = key.as_rsa(RAW)?;
    Ok(key.apply(&key.residue(input).ok_or(INPUT)?))
}

/// `input ^ d mod n`, blinded and checked, for an input under the modulus and of its length.
/// Whoever chooses the input can sign and decrypt anything.
///
/// ```
/// use cyclesmith_crypto::hazmat::{rsa_private, rsa_public};
/// use cyclesmith_crypto::public_key::PrivateKey;
///
/// let key = PrivateKey::generate_rsa(2048)?;
/// let root = rsa_private(&key, &[7; 256])?;
/// assert_eq!(rsa_public(key.public_key(), &root)?, [7; 256]);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn rsa_private(key: &PrivateKey, input: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
    with_secrets(|| {
        let key = key.as_rsa(RAW)?;
        let input = key.public.residue(input).ok_or(INPUT)?;
        key.apply(&input).map(Zeroizing::new)
    })
}

/// Signs with the given PSS salt, or the given DSA or ECDSA nonce. A nonce that is used twice, or
/// that can be guessed in part, gives the key away.
///
/// ```
/// use cyclesmith_crypto::public_key::{PrivateKey, Scheme};
/// use cyclesmith_crypto::{Hash, hazmat};
///
/// let (key, scheme) = (PrivateKey::generate_rsa(2048)?, Scheme::Pss(Hash::Sha256));
/// let sign = || hazmat::sign_with_nonce(&key, scheme, &[1; 32], &[2; 32]);
/// assert_eq!(sign()?, sign()?);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn sign_with_nonce(
    key: &PrivateKey,
    scheme: Scheme,
    digest: &[u8],
    nonce: &[u8],
) -> Result<Vec<u8>, Error> {
    let depth = key.public.kind().depth(key.public.backend());
    scrubbed(depth, || {
        (key.inner.get()).sign_with_nonce(scheme, Signed::Digest(digest), nonce)
    })
}

/// Encrypts with the given OAEP seed, as long as the hash's digest. Whoever can guess the seed can
/// test guesses of the message.
///
/// ```
/// use cyclesmith_crypto::public_key::{Oaep, PrivateKey};
/// use cyclesmith_crypto::{Hash, hazmat};
///
/// let (key, oaep) = (PrivateKey::generate_rsa(2048)?, Oaep::new(Hash::Sha256));
/// let ciphertext = hazmat::encrypt_with_seed(key.public_key(), oaep, b"text", &[2; 32])?;
/// assert_eq!(*key.decrypt(oaep, &ciphertext)?, b"text");
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn encrypt_with_seed(
    key: &PublicKey,
    oaep: Oaep<'_>,
    message: &[u8],
    seed: &[u8],
) -> Result<Vec<u8>, Error> {
    with_secrets(|| oaep.encrypt(key.as_rsa("OAEP")?, message, Some(seed)))
}

/// Encapsulates with the given seed: ML-KEM's message of 32 bytes, and for X25519MLKEM768 an X25519 secret
/// after it. Whoever can guess the seed has the shared secret.
///
/// ```
/// use cyclesmith_crypto::hazmat::encapsulate_with_seed;
/// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
///
/// let key = PrivateKey::generate(KeyKind::MlKem768)?;
/// let (ciphertext, secret) = encapsulate_with_seed(key.public_key(), &[2; 32])?;
/// assert_eq!(key.decapsulate(&ciphertext)?, secret);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn encapsulate_with_seed(
    key: &PublicKey,
    seed: &[u8],
) -> Result<(Vec<u8>, Zeroizing<Vec<u8>>), Error> {
    check_len("seed", seed, key.kind().encapsulation_seed_len())?;
    let (key, keys) = (key.inner.get(), [&key.inner]);
    with_secrets(|| only(key.encapsulate_together(&keys, seed).drain()))
}

/// Signs with ML-DSA, given the message's representative `mu` and the 32 random bytes, which are zeros for
/// FIPS 204's deterministic form. A `mu` that wasn't made from this key's hash binds to no key or context.
///
/// ```
/// use cyclesmith_crypto::hazmat::{ml_dsa_sign, ml_dsa_verify};
/// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
///
/// let key = PrivateKey::generate(KeyKind::MlDsa44)?;
/// let signature = ml_dsa_sign(&key, &[1; 64], &[0; 32])?;
/// ml_dsa_verify(key.public_key(), &[1; 64], &signature)?;
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn ml_dsa_sign(key: &PrivateKey, mu: &[u8; 64], random: &[u8; 32]) -> Result<Vec<u8>, Error> {
    let job = Signing {
        key: &key.inner,
        scheme: Scheme::MlDsa,
        signed: Signed::Representative(mu),
        hedge: Some(random),
    };
    with_secrets(|| only(key.inner.get().sign_together(&[job]).drain()))
}

/// Verifies with ML-DSA, given the message's representative.
///
/// [`ml_dsa_sign`] has an example.
pub fn ml_dsa_verify(key: &PublicKey, mu: &[u8; 64], signature: &[u8]) -> Result<(), Error> {
    (key.inner.get()).verify(Scheme::MlDsa, Signed::Representative(mu), signature)
}

/// Textbook ElGamal: anybody can alter the ciphertext, and it can reveal a little of the message.
///
/// To a DH key, the message is an integer over 0 and under `p`, and the ciphertext is `g^k` and
/// `m y^k`. To an EC key, the message is up to three bytes fewer than a coordinate, and the
/// ciphertext is the uncompressed points `k G` and `M + k Q`; the time to find `M` depends on the
/// message. `nonce` is `k`, or `None` for a random one.
///
/// ```
/// use cyclesmith_crypto::hazmat::{elgamal_decrypt, elgamal_encrypt};
/// use cyclesmith_crypto::public_key::{Curve, PrivateKey};
///
/// let key = PrivateKey::generate_ec(Curve::B163)?;
/// let ciphertext = elgamal_encrypt(key.public_key(), b"text", None)?;
/// assert_eq!(*elgamal_decrypt(&key, &ciphertext)?, b"text");
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[cfg(feature = "legacy")]
pub fn elgamal_encrypt(
    key: &PublicKey,
    message: &[u8],
    nonce: Option<&[u8]>,
) -> Result<Vec<u8>, Error> {
    with_secrets(|| {
        let nonce = nonce.map(Limbs::from_bytes);
        match &key.inner {
            AnyPublic::Dh(key) => key.0.elgamal_encrypt(message, nonce),
            AnyPublic::Ec(key) => key.0.elgamal_encrypt(message, nonce),
            _ => Err(key.kind().refuses("ElGamal")),
        }
    })
}

/// Undoes [`elgamal_encrypt`]. A DH key returns the integer at the length of `p`. Whoever sees the
/// results for ciphertexts of their choice can decrypt any other.
///
/// [`elgamal_encrypt`] has an example.
#[cfg(feature = "legacy")]
pub fn elgamal_decrypt(key: &PrivateKey, ciphertext: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
    with_secrets(|| {
        let message = match &key.inner {
            AnyPrivate::Dh(key) => key
                .public
                .0
                .group
                .elgamal_decrypt(&key.exponent, ciphertext),
            AnyPrivate::Ec(key) => key.public.0.domain.elgamal_decrypt(&key.scalar, ciphertext),
            _ => Err(key.public.kind().refuses("ElGamal")),
        };
        message.map(Zeroizing::new)
    })
}
