//! Why a public-key operation was refused.

use core::fmt;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The modulus is too short or too long.
    KeySize {
        /// The bits given.
        bits: usize,
        /// The fewest allowed.
        minimum: usize,
        /// The most allowed.
        maximum: usize,
    },
    /// The numbers of a key don't belong together.
    InconsistentKey(&'static str),
    /// The numbers `p`, `g` and `q` are not a usable group.
    InvalidGroup(&'static str),
    /// A number is outside the range that its group allows.
    OutOfRange(&'static str),
    /// The coordinates don't satisfy the curve's equation.
    NotOnCurve,
    /// A public value's order has a small factor, through which it could learn of a private key.
    SmallSubgroup,
    /// The bytes are not a key in any form that is read.
    MalformedKey(&'static str),
    /// The key is under a passphrase.
    EncryptedKey,
    /// The key is well formed, but of a kind that isn't offered.
    UnsupportedKey(&'static str),
    /// A private key is needed.
    NotPrivate,
    /// The operation is not one of this kind of key's.
    WrongKeyKind {
        /// The key given.
        kind: KeyKind,
        /// What was asked of it.
        operation: &'static str,
    },
    /// Two keys that are to agree on a secret don't share their group or curve.
    DifferentGroups,
    /// A digest is not as long as the scheme's hash makes.
    DigestLength {
        /// The bytes given.
        actual: usize,
        /// The bytes that the hash makes.
        expected: usize,
    },
    /// The padding needs more room than the modulus has.
    KeyTooShort,
    /// The message doesn't fit.
    MessageTooLong {
        /// The most bytes allowed.
        maximum: usize,
    },
    /// The bytes can't be a signature under this key, whatever the message.
    MalformedSignature(&'static str),
    /// The signature is not one of this message.
    Verification,
    /// Decryption failed. It never says why, since that would help to decrypt other messages.
    Decryption,
    /// A private-key result was wrong and is withheld, since it could reveal the key.
    Fault,
    /// The operating system gave no random bytes.
    Randomness,
    /// The key has no such backend, or this CPU can't run it.
    BackendUnavailable(Backend),
    /// Something that has one length has another.
    Length {
        /// What it is, such as "ciphertext".
        what: &'static str,
        /// The bytes given.
        actual: usize,
        /// The bytes that it must have.
        expected: usize,
    },
    /// The peer's X25519 key has small order, so anybody could work out the shared secret.
    ZeroSharedSecret,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
Self::KeySize { bits, minimum, maximum } => write!(f, "a key of {bits} bits is out of range; it must have {minimum} to {maximum}"),
Self::InconsistentKey(reason) => write!(f, "the key is inconsistent: {reason}"),
Self::InvalidGroup(reason) => write!(f, "the group is invalid: {reason}"),
Self::OutOfRange(what) => write!(f, "{what} is out of range"),
Self::NotOnCurve => f.write_str("the point is not on the curve"),
Self::SmallSubgroup => f.write_str("the public value is in a small subgroup, or otherwise outside the prime-order subgroup"),
Self::MalformedKey(reason) => write!(f, "the key can't be read: {reason}"),
Self::EncryptedKey => f.write_str("the key is encrypted; decrypt it with `openssl pkey -in KEY -out NEW`"),
Self::UnsupportedKey(reason) => write!(f, "the key is not supported: {reason}"),
Self::NotPrivate => f.write_str("this is a public key or a certificate, and a private key is needed"),
Self::WrongKeyKind { kind, operation } => write!(f, "{kind} keys can't be used for {operation}"),
Self::DifferentGroups => f.write_str("the two keys are in different groups"),
Self::DigestLength { actual, expected } => write!(f, "the digest is {actual} bytes long; it must be {expected}"),
Self::KeyTooShort => f.write_str("the key is too short for this hash and padding"),
Self::MessageTooLong { maximum } => write!(f, "the message is too long; this key takes at most {maximum} bytes"),
Self::MalformedSignature(reason) => write!(f, "the signature is malformed: {reason}"),
Self::Verification => f.write_str("the signature does not match: the message, the key, the hash, the padding or the context differs"),
Self::Decryption => f.write_str("decryption failed: the key is wrong or the data was changed"),
Self::Fault => f.write_str("the result failed its check and was withheld: the key or the hardware is faulty"),
Self::Length { what, actual, expected } => write!(f, "the {what} is {actual} bytes long; it must be {expected}"),
Self::ZeroSharedSecret => f.write_str("the shared secret is zero, because the peer's key has small order"),
Self::Randomness => f.write_str("the operating system gave no random bytes"),
Self::BackendUnavailable(backend) => write!(f, "the {backend} backend can't run this algorithm on this CPU"),
}
    }
}

impl core::error::Error for Error {}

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

pub(super) fn check_len(what: &'static str, bytes: &[u8], expected: usize) -> Result<(), Error> {
    let actual = bytes.len();
    require(
        actual == expected,
        Error::Length {
            what,
            actual,
            expected,
        },
    )
}
