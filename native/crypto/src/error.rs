//! Why a symmetric operation was refused.

use core::fmt;

use crate::Backend;

/// Why a cipher, a hash or a MAC refused its input.
///
/// ```
/// use cyclesmith_crypto::{AesGcm, Error};
///
/// assert!(matches!(AesGcm::new(&[0; 20]), Err(Error::KeyLength { actual: 20, .. })));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The algorithm takes no key of this length.
    KeyLength {
        /// The bytes given.
        actual: usize,
        /// The lengths allowed, in words.
        expected: &'static str,
    },
    /// An IV, a counter or a nonce has the wrong length.
    IvLength {
        /// The bytes given.
        actual: usize,
        /// The bytes that it must have.
        expected: usize,
    },
    /// ECB and CBC take whole blocks.
    PartialBlock {
        /// The bytes given.
        actual: usize,
        /// The bytes in a block.
        block: usize,
    },
    /// Separate input and output buffers differ in length.
    BufferLengths {
        /// The input's bytes.
        input: usize,
        /// The output's bytes.
        output: usize,
    },
    /// The message is shorter than the mode can take.
    TooShort {
        /// The bytes given.
        actual: usize,
        /// The fewest bytes allowed.
        minimum: usize,
    },
    /// The message, or the output asked for, is longer than the standard allows.
    TooLong {
        /// The most bytes allowed.
        maximum: u64,
    },
    /// XTS is insecure when its data key and its tweak key are the same.
    EqualKeyHalves,
    /// GCM needs a nonce of at least one byte.
    EmptyNonce,
    /// The tag is too short to be safe, or longer than the algorithm makes.
    TagLength {
        /// The bytes given.
        actual: usize,
        /// The lengths allowed, in words.
        expected: &'static str,
    },
    /// Associated data was given after the message had begun.
    LateAssociatedData,
    /// The tag does not match.
    Authentication,
    /// The last block does not end in PKCS#7 padding.
    Padding,
    /// A parameter of the algorithm, such as its round count, is out of range.
    Parameter(&'static str),
    /// The algorithm has no such backend, or this CPU can't run it.
    BackendUnavailable(Backend),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::KeyLength { actual, expected } => {
                write!(f, "the key is {actual} bytes long; it must be {expected}")
            }
            Self::IvLength { actual, expected } => {
                write!(f, "the IV is {actual} bytes long; it must be {expected}")
            }
            Self::PartialBlock { actual, block } => write!(
                f,
                "the data is {actual} bytes long, which is not a multiple of the {block}-byte block"
            ),
            Self::BufferLengths { input, output } => write!(
                f,
                "the input is {input} bytes long but the output is {output}"
            ),
            Self::TooShort { actual, minimum } => write!(
                f,
                "the data is {actual} bytes long; the minimum is {minimum}"
            ),
            Self::TooLong { maximum } => write!(
                f,
                "the data is longer than the algorithm's limit of {maximum} bytes"
            ),
            Self::EqualKeyHalves => f.write_str("the two halves of an XTS key must differ"),
            Self::EmptyNonce => f.write_str("the nonce is empty"),
            Self::TagLength { actual, expected } => {
                write!(f, "the tag is {actual} bytes long; it must be {expected}")
            }
            Self::LateAssociatedData => f.write_str("associated data must come before the message"),
            Self::Authentication => {
                f.write_str("authentication failed: the key is wrong or the data was changed")
            }
            Self::Padding => f.write_str("bad padding: the key is wrong or the data was changed"),
            Self::Parameter(reason) => f.write_str(reason),
            Self::BackendUnavailable(backend) => write!(
                f,
                "the {backend} backend can't run this algorithm on this CPU"
            ),
        }
    }
}

impl core::error::Error for Error {}
