//! Why a public-key operation was refused.

use super::KeyKind;
use crate::Backend;

/// Why a key, a signature or a ciphertext was refused.
///
/// ```
/// use cyclesmith_crypto::public_key::PrivateKey;
///
/// let error = PrivateKey::generate_rsa(512).unwrap_err();
/// assert!(error.to_string().contains("2048"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The modulus is too short or too long.
    #[error("a key of {bits} bits is out of range; it must have {minimum} to {maximum}")]
    KeySize {
        /// The bits given.
        bits: usize,
        /// The fewest allowed.
        minimum: usize,
        /// The most allowed.
        maximum: usize,
    },
    /// The numbers of a key don't belong together.
    #[error("the key is inconsistent: {0}")]
    InconsistentKey(&'static str),
    /// The numbers `p`, `g` and `q` are not a usable group.
    #[error("the group is invalid: {0}")]
    InvalidGroup(&'static str),
    /// A number is outside the range that its group allows.
    #[error("{0} is out of range")]
    OutOfRange(&'static str),
    /// The coordinates don't satisfy the curve's equation.
    #[error("the point is not on the curve")]
    NotOnCurve,
    /// A public value's order has a small factor, through which it could learn of a private key.
    #[error("the public value is in a small subgroup, or otherwise outside the prime-order one")]
    SmallSubgroup,
    /// The bytes are not a key in any form that is read.
    #[error("the key can't be read: {0}")]
    MalformedKey(&'static str),
    /// The key is under a passphrase.
    #[error("the key is encrypted; decrypt it with `openssl pkey -in KEY -out NEW`")]
    EncryptedKey,
    /// The key is well formed, but of a kind that isn't offered.
    #[error("the key is not supported: {0}")]
    UnsupportedKey(&'static str),
    /// A private key is needed.
    #[error("this is a public key or a certificate, and a private key is needed")]
    NotPrivate,
    /// The operation is not one of this kind of key's.
    #[error("{kind} keys can't be used for {operation}")]
    WrongKeyKind {
        /// The key given.
        kind: KeyKind,
        /// What was asked of it.
        operation: &'static str,
    },
    /// Two keys that are to agree on a secret don't share their group or curve.
    #[error("the two keys are in different groups")]
    DifferentGroups,
    /// A digest is not as long as the scheme's hash makes.
    #[error("the digest is {actual} bytes long; it must be {expected}")]
    DigestLength {
        /// The bytes given.
        actual: usize,
        /// The bytes that the hash makes.
        expected: usize,
    },
    /// The padding needs more room than the modulus has.
    #[error("the key is too short for this hash and padding")]
    KeyTooShort,
    /// The message doesn't fit.
    #[error("the message is too long; this key takes at most {maximum} bytes")]
    MessageTooLong {
        /// The most bytes allowed.
        maximum: usize,
    },
    /// The bytes can't be a signature under this key, whatever the message.
    #[error("the signature is malformed: {0}")]
    MalformedSignature(&'static str),
    /// The signature is not one of this message.
    #[error("the signature does not match: the message, the key, the hash or the padding differs")]
    Verification,
    /// Decryption failed. It never says why, since that would help to decrypt other messages.
    #[error("decryption failed: the key is wrong or the data was changed")]
    Decryption,
    /// A private-key result was wrong and is withheld, since it could reveal the key.
    #[error("the result failed its check and was withheld: the key or the hardware is faulty")]
    Fault,
    /// The operating system gave no random bytes.
    #[error("the operating system gave no random bytes")]
    Randomness,
    /// The key has no such backend, or this CPU can't run it.
    #[error("the {0} backend can't run this algorithm on this CPU")]
    BackendUnavailable(Backend),
}

/// The sizes of every modulus that is read.
pub(super) const SIZES: [usize; 2] = [1024, 8192];

pub(super) fn check_size(bits: usize, [minimum, maximum]: [usize; 2]) -> Result<(), Error> {
    let error = Error::KeySize {
        bits,
        minimum,
        maximum,
    };
    require((minimum..=maximum).contains(&bits), error)
}

pub(super) fn require(condition: bool, error: Error) -> Result<(), Error> {
    if condition { Ok(()) } else { Err(error) }
}
