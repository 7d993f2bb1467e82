//! Why a symmetric operation was refused.

use crate::Backend;

/// Why a cipher, a hash or a MAC refused its input.
///
/// ```
/// use cyclesmith_crypto::{AesGcm, Error};
///
/// assert!(matches!(AesGcm::new(&[0; 20]), Err(Error::KeyLength { actual: 20, .. })));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The algorithm takes no key of this length.
    #[error("the key is {actual} bytes long; it must be {expected}")]
    KeyLength {
        /// The bytes given.
        actual: usize,
        /// The lengths allowed, in words.
        expected: &'static str,
    },
    /// An IV or a counter is not one block long.
    #[error("the IV is {actual} bytes long; it must be {expected}")]
    IvLength {
        /// The bytes given.
        actual: usize,
        /// The bytes in a block.
        expected: usize,
    },
    /// ECB and CBC take whole blocks.
    #[error("the data is {actual} bytes long, which is not a multiple of the {block}-byte block")]
    PartialBlock {
        /// The bytes given.
        actual: usize,
        /// The bytes in a block.
        block: usize,
    },
    /// Separate input and output buffers differ in length.
    #[error("the input is {input} bytes long but the output is {output}")]
    BufferLengths {
        /// The input's bytes.
        input: usize,
        /// The output's bytes.
        output: usize,
    },
    /// The message is shorter than the mode can take.
    #[error("the data is {actual} bytes long; the minimum is {minimum}")]
    TooShort {
        /// The bytes given.
        actual: usize,
        /// The fewest bytes allowed.
        minimum: usize,
    },
    /// The message, or the output asked for, is longer than the standard allows.
    #[error("the data is past the algorithm's limit of {maximum} bytes")]
    TooLong {
        /// The most bytes allowed.
        maximum: u64,
    },
    /// XTS is insecure when its data key and its tweak key are the same.
    #[error("the two halves of an XTS key must differ")]
    EqualKeyHalves,
    /// GCM needs a nonce of at least one byte.
    #[error("the nonce is empty")]
    EmptyNonce,
    /// The tag is too short to be safe, or longer than the algorithm makes.
    #[error("the tag is {actual} bytes long; it must be {expected}")]
    TagLength {
        /// The bytes given.
        actual: usize,
        /// The lengths allowed, in words.
        expected: &'static str,
    },
    /// Associated data was given after the message had begun.
    #[error("associated data must come before the message")]
    LateAssociatedData,
    /// The tag does not match.
    #[error("authentication failed: the key is wrong or the data was changed")]
    Authentication,
    /// The last block does not end in PKCS#7 padding.
    #[error("bad padding: the key is wrong or the data was changed")]
    Padding,
    /// A parameter of the algorithm, such as its round count, is out of range.
    #[error("{0}")]
    Parameter(&'static str),
    /// The algorithm has no such backend, or this CPU can't run it.
    #[error("the {0} backend can't run this algorithm on this CPU")]
    BackendUnavailable(Backend),
}
