//! Digests and HMACs of many messages.

use alloc::vec::Vec;

use super::for_each_group;
use crate::hash::lanes::{self, Message};
use crate::{Backend, Error, Hash, HashOutput, Hmac};

/// The digest of each message, in order.
///
/// ```
/// use cyclesmith_crypto::{Hash, batch};
///
/// let digests = batch::digest(Hash::Sha256, &["one", "two", "three"]);
/// assert_eq!(digests[1], Hash::Sha256.digest(b"two"));
/// ```
pub fn digest(hash: Hash, messages: &[impl AsRef<[u8]>]) -> Vec<HashOutput> {
    BatchHasher::new(hash).digest(messages)
}

/// The MAC of each message under its key, in order. The keys may use different hashes.
///
/// ```
/// use cyclesmith_crypto::{Hash, Hmac, batch};
///
/// let (alice, bob) = (Hmac::new(Hash::Sha1, b"one key"), Hmac::new(Hash::Sha512, b"another"));
/// let tags = batch::hmac(&[(&alice, b"hello"), (&bob, b"goodbye")]);
/// assert_eq!(tags[1], bob.tag(b"goodbye"));
/// ```
pub fn hmac(jobs: &[(&Hmac, &[u8])]) -> Vec<HashOutput> {
    tags(jobs.iter().map(whole_message), None)
}

/// The batch calls for one hash on a chosen backend, to test or to time it.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::batch::BatchHasher;
///
/// for backend in BatchHasher::backends(Hash::Md5) {
///     let digests = BatchHasher::with_backend(Hash::Md5, backend)?.digest(&["a", "b"]);
///     assert_eq!(digests[0], Hash::Md5.digest(b"a"));
/// }
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BatchHasher {
    hash: Hash,
    backend: Backend,
}

impl BatchHasher {
    /// The backends for batches of `hash` on this CPU, fastest first. They can differ from those for
    /// one message.
    pub fn backends(hash: Hash) -> Vec<Backend> {
        lanes::ranking(hash).available()
    }

    /// Takes one of [`BatchHasher::backends`].
    pub fn with_backend(hash: Hash, backend: Backend) -> Result<Self, Error> {
        lanes::ranking(hash).check(backend)?;
        Ok(Self { hash, backend })
    }

    fn new(hash: Hash) -> Self {
        let backend = lanes::ranking(hash).best();
        Self { hash, backend }
    }

    /// As [`digest()`].
    pub fn digest(&self, messages: &[impl AsRef<[u8]>]) -> Vec<HashOutput> {
        let mut outputs = alloc::vec![HashOutput::EMPTY; messages.len()];
        let plain = messages
            .iter()
            .map(|message| Message::plain(message.as_ref()));
        if let [message] = messages {
            outputs[0] =
                lanes::run_alone(self.hash, self.backend, &Message::plain(message.as_ref()));
        } else {
            lanes::run(
                self.hash,
                self.backend,
                &mut plain.zip(&mut outputs).collect::<Vec<_>>(),
            );
        }
        outputs
    }

    /// As [`hmac`]. Keys of other hashes run on their own fastest backends.
    pub fn hmac(&self, jobs: &[(&Hmac, &[u8])]) -> Vec<HashOutput> {
        tags(jobs.iter().map(whole_message), Some(*self))
    }
}

fn whole_message<'a>(&(key, message): &(&'a Hmac, &'a [u8])) -> Message<'a> {
    Message::keyed(key, [message, &[], &[], &[]])
}

/// The MACs of keyed `messages`.
pub(super) fn tags<'a>(
    messages: impl ExactSizeIterator<Item = Message<'a>>,
    chosen: Option<BatchHasher>,
) -> Vec<HashOutput> {
    let mut outputs = alloc::vec![HashOutput::EMPTY; messages.len()];
    let hash = |message: &Message<'_>| message.key.map(Hmac::hash);
    for_each_group(
        messages.zip(&mut outputs).collect(),
        |a, b| hash(&a.0) == hash(&b.0),
        |group| {
            if let Some(hash) = hash(&group[0].0) {
                let hasher = chosen
                    .filter(|chosen| chosen.hash == hash)
                    .unwrap_or_else(|| BatchHasher::new(hash));
                lanes::run(hash, hasher.backend, group);
            }
        },
    );
    outputs
}
