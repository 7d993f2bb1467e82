//! One operation on one backend, set up so that it can be run again and again.

mod bytes;
mod public_key;

use std::hint::black_box;
use std::time::Duration;

use cyclesmith_crypto::{Backend, Buffer, hazmat};
use cyclesmith_measure::{Timing, Work};
use cyclesmith_registry::{
    AeadKey, Algorithm, CipherBatch, CipherStream, DigestBatch, DigestKey, Direction, Error,
    Family, Message, Operation, Tag,
};

use self::bytes::Aligned;
pub use self::bytes::seeded;
pub use self::public_key::key_for;

/// Each run takes a whole message from every session, nonce and tag included, under keys that are
/// already expanded. Several sessions go through the batch call, where there is one.
pub struct Trial {
    keys: Keys,
    iv: Vec<u8>,
    messages: Vec<Aligned>,
    message_len: usize,
    /// The last tag or digest.
    tag: Tag,
    /// What shows that a public-key operation worked.
    evidence: Vec<u8>,
}

/// Every session's key, ready for the operation.
enum Keys {
    Streams(Vec<Box<dyn CipherStream>>),
    CipherBatch(Box<dyn CipherBatch>),
    Sealing(Vec<AeadKey>),
    Opening(Vec<Sealed>),
    Digests(Vec<Box<dyn DigestKey>>),
    DigestBatch(Box<dyn DigestBatch>),
    PublicKey(public_key::Call),
}

/// Only a true ciphertext opens, so it is kept apart from the output.
struct Sealed {
    key: AeadKey,
    ciphertext: Aligned,
    tag: Vec<u8>,
}

impl Trial {
    /// `backend` is one of [`Algorithm::backends_for`]. If the cipher needs whole blocks, a
    /// `message` that isn't whole blocks is padded.
    pub fn new(
        algorithm: &Algorithm,
        operation: Operation,
        backend: Backend,
        message: &[u8],
        sessions: usize,
    ) -> Result<Self, Error> {
        let (mut message, mut evidence) = (message.to_vec(), Vec::new());
        let iv = seeded(2, algorithm.iv_len());
        let secrets = (1..=sessions as u64).map(|session| seeded(session, algorithm.key_len()));
        let secrets = Vec::from_iter(secrets);
        let secrets = Vec::from_iter(secrets.iter().map(Vec::as_slice));
        let (chosen, direction) = (Some(backend), Direction::of(operation));
        let keys = match &algorithm.family {
            Family::Cipher(cipher) => {
                if let Some(padded) = cipher.padding()
                    && !message.len().is_multiple_of(padded.block_len())
                {
                    hazmat::pad(padded, &mut message);
                }
                if sessions > 1
                    && direction == Direction::Encrypt
                    && let Some(batch) = cipher.batch(chosen, &secrets)?
                {
                    Keys::CipherBatch(batch)
                } else {
                    let stream = |key: &[u8]| cipher.key(chosen, key)?.stream(direction, &iv);
                    Keys::Streams(each(&secrets, stream)?)
                }
            }
            Family::Aead(aead) if direction == Direction::Encrypt => {
                Keys::Sealing(each(&secrets, |key| aead.key(chosen, key))?)
            }
            Family::Aead(aead) => Keys::Opening(each(&secrets, |key| {
                Sealed::new(aead.key(chosen, key)?, &iv, &message)
            })?),
            Family::Digest(digest) => {
                if sessions > 1
                    && let Some(batch) = digest.batch(chosen, &secrets)?
                {
                    Keys::DigestBatch(batch)
                } else {
                    Keys::Digests(each(&secrets, |key| digest.key(chosen, key))?)
                }
            }
            Family::PublicKey(suite) => {
                let task = (suite.task(operation)).expect("the operation is the algorithm's");
                let key = public_key::key_for(&algorithm.name, &*suite.keys)?;
                let call;
                (call, evidence) = public_key::prepare(task, &key, backend, &message, sessions)?;
                message.clear();
                Keys::PublicKey(call)
            }
        };
        Ok(Self {
            keys,
            iv,
            messages: Vec::from_iter((0..sessions).map(|_| Aligned::new(&message))),
            message_len: message.len(),
            tag: [0; 64],
            evidence,
        })
    }

    /// The bytes in each session's message, which is 0 for a public-key operation.
    pub fn message_len(&self) -> usize {
        self.message_len
    }

    /// The call that makes one run.
    pub(crate) fn runner(&mut self) -> impl FnMut() -> Result<(), Error> {
        let (keys, iv, tag) = (&mut self.keys, &self.iv[..], &mut self.tag);
        let messages = self.messages.iter_mut().map(Aligned::bytes);
        let mut messages = Vec::from_iter(messages.map(|data| Message { iv, data }));
        move || keys.run(&mut messages, tag)
    }

    /// Times a run, once one has succeeded.
    pub fn time(&mut self, budget: Duration) -> Result<Timing, Error> {
        let mut run = self.runner();
        run()?;
        Ok(cyclesmith_measure::time(
            Work::new(|| run().is_ok()),
            budget,
        ))
    }

    /// What the runs so far have made for one session.
    pub(crate) fn output(&mut self) -> [&[u8]; 3] {
        [self.messages[0].bytes(), &self.tag, &self.evidence]
    }
}

fn each<K, E>(secrets: &[&[u8]], expand: impl Fn(&[u8]) -> Result<K, E>) -> Result<Vec<K>, E> {
    secrets.iter().copied().map(expand).collect()
}

impl Keys {
    #[inline(always)]
    fn run(&mut self, messages: &mut [Message<'_>], tag: &mut Tag) -> Result<(), Error> {
        match self {
            Self::Streams(streams) => {
                for (stream, Message { data, .. }) in streams.iter_mut().zip(messages) {
                    stream.apply((*data).into())?;
                }
            }
            Self::CipherBatch(batch) => batch.encrypt(messages, None)?,
            Self::Sealing(keys) => {
                for (key, Message { iv, data }) in keys.iter().zip(messages) {
                    tag[..16].copy_from_slice(&key.seal(iv, &[], (*data).into())?);
                }
            }
            Self::Opening(sessions) => {
                for (sealed, Message { iv, data }) in sessions.iter_mut().zip(messages) {
                    let buffer = Buffer::separate(sealed.ciphertext.bytes(), data)?;
                    sealed.key.open(iv, &[], buffer, &sealed.tag)?;
                }
            }
            Self::Digests(keys) => {
                for (key, message) in keys.iter().zip(messages) {
                    key.digest(message.data, tag);
                }
            }
            Self::DigestBatch(batch) => drop(black_box(batch.digests(messages))),
            Self::PublicKey(call) => drop(black_box(call()?)),
        }
        Ok(())
    }
}

impl Sealed {
    fn new(key: AeadKey, nonce: &[u8], message: &[u8]) -> Result<Self, Error> {
        let mut ciphertext = Aligned::new(message);
        let tag = key.seal(nonce, &[], ciphertext.bytes().into())?[..key.tag_len()].into();
        Ok(Self {
            key,
            ciphertext,
            tag,
        })
    }
}
