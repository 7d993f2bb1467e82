//! What goes into the engine, and what comes out.

use std::fmt;

use cyclesmith_crypto::public_key::PrivateKey;
use smallvec::SmallVec;

use crate::{Error, SessionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Encrypt,
    Decrypt,
    Seal,
    Open,
    Mac,
    Verify,
    Sign,
    Generate,
    Agree,
    Encapsulate,
    Decapsulate,
}

/// One message to process in place. `tag` is any number of yours, and comes back in the
/// [`Completion`]. [`Key`](crate::Key) says what each kind of session takes and gives.
///
/// Where the data grows, room in its vector saves a copy. No plaintext is left in the memory that
/// it moves from.
///
/// ```
/// use cyclesmith_engine::crypto::{Hash, Hmac};
/// use cyclesmith_engine::{Config, Engine, Key, Request};
///
/// let engine = Engine::new(Config::default())?;
/// let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, b"key")));
/// engine.submit(Request::mac(1, session, b"message".to_vec()))?;
/// let signed = engine.receive().unwrap().data;
/// engine.submit(Request::verify(2, session, signed))?;
/// let checked = engine.receive().unwrap();
/// assert_eq!((checked.result, checked.data), (Ok(()), b"message".to_vec()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Request {
    pub(crate) tag: u64,
    pub(crate) session: SessionId,
    pub(crate) operation: Operation,
    pub(crate) iv: SmallVec<[u8; 16]>,
    pub(crate) associated_data: SmallVec<[u8; 16]>,
    pub(crate) data: Vec<u8>,
    pub(crate) number: u64,
    pub(crate) ending: Ending,
}

/// What a request gives besides its data. The rare cases are boxed, to keep requests small.
pub(crate) enum Ending {
    Done,
    Failed(Box<Result<(), Error>>),
    Made(Box<PrivateKey>),
    #[cfg(feature = "legacy")]
    AwaitsKeystream,
}

impl Ending {
    #[cold]
    pub(crate) fn fail(&mut self, error: impl Into<Error>) {
        *self = Self::Failed(Box::new(Err(error.into())));
    }
}

impl Request {
    /// Encrypts `data`. `iv` is the nonce, IV, first counter or tweak, and empty if there is none.
    #[inline]
    pub fn encrypt(tag: u64, session: SessionId, iv: &[u8], data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Encrypt, iv, data)
    }

    /// Undoes [`Request::encrypt`].
    #[inline]
    pub fn decrypt(tag: u64, session: SessionId, iv: &[u8], data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Decrypt, iv, data)
    }

    /// Encrypts `data` under the next nonce of a [`Key::Counted`](crate::Key::Counted). The message's number
    /// comes back as [`Completion::number`].
    #[inline]
    pub fn seal(tag: u64, session: SessionId, data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Seal, &[], data)
    }

    /// Undoes [`Request::seal`], for the message with this number.
    #[inline]
    pub fn open(tag: u64, session: SessionId, number: u64, data: Vec<u8>) -> Self {
        Self {
            number,
            ..Self::new(tag, session, Operation::Open, &[], data)
        }
    }

    /// Appends the MAC of `data` to it.
    #[inline]
    pub fn mac(tag: u64, session: SessionId, data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Mac, &[], data)
    }

    /// Checks the MAC at the end of `data`, and removes it.
    #[inline]
    pub fn verify(tag: u64, session: SessionId, data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Verify, &[], data)
    }

    /// Replaces `data` with its signature.
    #[inline]
    pub fn sign(tag: u64, session: SessionId, data: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Sign, &[], data)
    }

    /// Makes a key, which comes back as [`Completion::key`]. The data is its public half, as TLS sends it.
    #[inline]
    pub fn generate(tag: u64, session: SessionId) -> Self {
        Self::new(tag, session, Operation::Generate, &[], Vec::new())
    }

    /// Replaces a peer's public key, as TLS sends it, with the secret shared with that peer.
    #[inline]
    pub fn agree(tag: u64, session: SessionId, peer: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Agree, &[], peer)
    }

    /// Replaces a peer's public key, as TLS sends it, with a ciphertext for that peer and then the secret in
    /// it. The secret is the last 32 bytes, or for X25519MLKEM768 the last 64.
    #[inline]
    pub fn encapsulate(tag: u64, session: SessionId, peer: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Encapsulate, &[], peer)
    }

    /// Replaces a ciphertext with the secret in it.
    #[inline]
    pub fn decapsulate(tag: u64, session: SessionId, ciphertext: Vec<u8>) -> Self {
        Self::new(tag, session, Operation::Decapsulate, &[], ciphertext)
    }

    /// Adds data for an authenticated cipher to authenticate but not encrypt.
    #[inline]
    #[must_use]
    pub fn associated_data(mut self, data: &[u8]) -> Self {
        self.associated_data = small(data);
        self
    }

    /// The tag that it was given.
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// Gives up the request for its data.
    pub fn into_data(self) -> Vec<u8> {
        self.data
    }

    #[inline]
    fn new(tag: u64, session: SessionId, operation: Operation, iv: &[u8], data: Vec<u8>) -> Self {
        let (iv, associated_data) = (small(iv), SmallVec::new());
        Self {
            tag,
            session,
            operation,
            iv,
            associated_data,
            data,
            number: 0,
            ending: Ending::Done,
        }
    }

    /// A copy by fields, for a rare call. A request whose own address is never taken can stay in registers.
    #[inline(always)]
    pub(crate) fn rebuilt(self) -> Self {
        Self {
            tag: std::hint::black_box(self.tag),
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn into_completion(self) -> Completion {
        // Copied from memory either way. A success made on the stack has stale bytes, whose next move stalls.
        let result = *match &self.ending {
            Ending::Failed(result) => &**result,
            #[cfg(feature = "legacy")]
            Ending::AwaitsKeystream => &Err(Error::Internal),
            _ => &Ok(()),
        };
        let key = match self.ending {
            Ending::Made(key) => Some(key),
            _ => None,
        };
        let Self {
            tag,
            session,
            data,
            number,
            ..
        } = self;
        Completion {
            tag,
            session,
            result,
            data,
            number,
            key,
        }
    }
}

/// A short slice goes through registers. A copy to the stack would make the request's next move stall.
#[inline(always)]
fn small(bytes: &[u8]) -> SmallVec<[u8; 16]> {
    let (len, word) = (bytes.len(), |bytes: &[u8; 8]| u64::from_le_bytes(*bytes));
    let [low, high] = match (bytes.first_chunk(), bytes.last_chunk()) {
        _ if len > 16 => return SmallVec::from_vec(bytes.to_vec()),
        (Some(head), Some(tail)) => [word(head), word(tail).unbounded_shr(8 * (16 - len) as u32)],
        _ => [
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            0,
        ],
    };
    SmallVec::from_buf_and_len(
        (u128::from(low) | u128::from(high) << 64).to_le_bytes(),
        len,
    )
}

/// The end of one accepted request.
///
/// [`Request`] has an example.
#[non_exhaustive]
pub struct Completion {
    /// The request's tag.
    pub tag: u64,
    /// The request's session.
    pub session: SessionId,
    /// Whether it worked.
    pub result: Result<(), Error>,
    /// The request's own vector: the output, or after a failure the input. A GCM, ChaCha20 or Ascon
    /// message whose tag is wrong comes back as zeros.
    pub data: Vec<u8>,
    /// The number of a message that was sealed or opened, and otherwise 0.
    pub number: u64,
    /// The key that [`Request::generate`] made.
    pub key: Option<Box<PrivateKey>>,
}

// These leave out the data, which may be secret.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Request({}: {:?} {} bytes in {:?})",
            self.tag,
            self.operation,
            self.data.len(),
            self.session
        )
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Completion({}: {:?}, {} bytes in {:?})",
            self.tag,
            self.result,
            self.data.len(),
            self.session
        )
    }
}
