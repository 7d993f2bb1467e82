//! A private key of any kind.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

#[cfg(feature = "legacy")]
use super::dss;
use super::error::{SIZES, check_size};
use super::integer::Limbs;
use super::public::Public;
use super::{Error, Group, Oaep, PublicKey, Scheme, format, random, rsa, with_secrets};
use crate::Backend;

/// A private key that has passed its checks, and its public half. Wiped on drop. Integers come and
/// go as big-endian bytes.
///
/// ```
/// use cyclesmith_crypto::public_key::{Group, NamedGroup, PrivateKey, PublicKey};
///
/// let group = Group::named(NamedGroup::Ffdhe2048);
/// let (ours, theirs) = (PrivateKey::generate_dh(&group)?, PrivateKey::generate_dh(&group)?);
/// let received = PublicKey::dh(&group, &theirs.public_key().value())?;
/// assert_eq!(ours.agree(&received)?, theirs.agree(ours.public_key())?);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub struct PrivateKey {
    pub(super) public: PublicKey,
    /// RSA's `d`, or the discrete logarithm of the public value.
    pub(super) exponent: Limbs,
    /// For RSA alone.
    pub(super) factors: Option<Box<rsa::Factors>>,
}

impl PrivateKey {
    pub(super) fn new(public: Public, exponent: Limbs) -> Self {
        Self {
            public: PublicKey::new(public),
            exponent,
            factors: None,
        }
    }

    /// Reads PKCS#8, PKCS#1, SEC1 or OpenSSL's DSA form, in PEM or DER, whichever it is. Of several
    /// PEM blocks it takes the first private key.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        with_secrets(|| format::read_private(file))
    }

    /// A new RSA key of 2048 to 8192 bits, whose public exponent is 65537.
    pub fn generate_rsa(bits: usize) -> Result<Self, Error> {
        with_secrets(|| {
            check_size(bits, [2048, SIZES[1]])?;
            rsa::generate(bits)
        })
    }

    /// An RSA key from its numbers. Without its two primes, they are worked out from the rest.
    pub fn rsa(n: &[u8], e: &[u8], d: &[u8], primes: Option<[&[u8]; 2]>) -> Result<Self, Error> {
        with_secrets(|| {
            let primes = primes.map(|primes| primes.map(Limbs::trimmed));
            rsa::assemble(rsa::Public::from_bytes(n, e)?, Limbs::trimmed(d), primes)
        })
    }

    /// A new Diffie-Hellman key.
    pub fn generate_dh(group: &Group) -> Result<Self, Error> {
        with_secrets(|| Self::in_group(group, &group.random_exponent()?, Public::Dh))
    }

    /// A Diffie-Hellman key from its private exponent.
    pub fn dh(group: &Group, x: &[u8]) -> Result<Self, Error> {
        with_secrets(|| Self::in_group(group, &Limbs::from_bytes(x), Public::Dh))
    }

    pub(super) fn in_group(
        group: &Group,
        x: &[u64],
        kind: fn(super::group::Element) -> Public,
    ) -> Result<Self, Error> {
        let x = group.check_exponent(x)?;
        Ok(Self::new(kind(group.generator_to(&x)?), x))
    }

    /// The same key on one of [`KeyKind::backends`](super::KeyKind::backends), in batches too.
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        with_secrets(|| {
            self.public = self.public.with_backend(backend)?;
            if let Some(factors) = &mut self.factors {
                factors.set_backend(backend);
            }
            Ok(self)
        })
    }

    /// The public half, which also tells the key's kind, size and backend.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The key as unencrypted PKCS#8 in DER.
    pub fn to_der(&self) -> Zeroizing<Vec<u8>> {
        with_secrets(|| format::write_private(self))
    }

    /// The key as unencrypted PKCS#8 in PEM.
    pub fn to_pem(&self) -> Zeroizing<String> {
        with_secrets(|| {
            Zeroizing::new(format::pem::encode(
                "PRIVATE KEY",
                &format::write_private(self),
            ))
        })
    }

    /// Signs `message`.
    pub fn sign(&self, scheme: Scheme, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.sign_digest(scheme, &scheme.hash().digest(message))
    }

    /// Signs a message that the caller has hashed with [`Scheme::hash`].
    pub fn sign_digest(&self, scheme: Scheme, digest: &[u8]) -> Result<Vec<u8>, Error> {
        with_secrets(|| {
            scheme.check(self.public.kind(), digest)?;
            match &self.public.inner {
                #[cfg(feature = "legacy")]
                Public::Dsa(key) => Ok(dss::sign(key, &self.exponent, scheme, digest)),
                #[cfg(feature = "legacy")]
                Public::Ec(key) => Ok(dss::sign(key, &self.exponent, scheme, digest)),
                _ => {
                    let key = self.as_rsa("signatures")?;
                    let padded = rsa::signature::pad(key.public, scheme, digest, random::fill)?;
                    key.apply(&padded)
                }
            }
        })
    }

    /// Decrypts with an RSA key. Whatever is wrong with a ciphertext, the error is
    /// [`Error::Decryption`]; whatever is wrong with its padding, the time is the same too.
    pub fn decrypt(&self, oaep: Oaep<'_>, ciphertext: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| oaep.decrypt(self.as_rsa("OAEP")?, ciphertext))
    }

    /// The secret shared with `peer`, as long as the modulus or the field, leading zeros kept. It is
    /// not a key yet: pass it through [`Hkdf`](crate::Hkdf).
    pub fn agree(&self, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| {
            let shared = match (&self.public.inner, &peer.inner) {
                (Public::Dh(ours), Public::Dh(theirs)) => ours.group.agree(&self.exponent, theirs),
                #[cfg(feature = "legacy")]
                (Public::Ec(ours), Public::Ec(theirs)) => ours.domain.agree(&self.exponent, theirs),
                #[cfg(feature = "legacy")]
                (Public::Ec(_), _) => Err(Error::DifferentGroups),
                (Public::Dh(_), _) => Err(Error::DifferentGroups),
                _ => Err(self.public.kind().refuses("key agreement")),
            };
            shared.map(Zeroizing::new)
        })
    }

    pub(super) fn as_rsa(&self, operation: &'static str) -> Result<rsa::Private<'_>, Error> {
        match (&self.public.inner, &self.factors) {
            (Public::Rsa(public), Some(factors)) => Ok(rsa::Private { public, factors }),
            _ => Err(self.public.kind().refuses(operation)),
        }
    }
}

impl Clone for PrivateKey {
    fn clone(&self) -> Self {
        with_secrets(|| Self {
            public: self.public.clone(),
            exponent: self.exponent.clone(),
            factors: self.factors.clone(),
        })
    }
}

impl core::fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "PrivateKey({:?})", self.public)
    }
}
