//! Hashes and MACs.

use cyclesmith_crypto::batch::{self, BatchHasher};
use cyclesmith_crypto::{Backend, Error, Hash, HashOutput, Hasher, Hmac};
use cyclesmith_engine::Key;

use crate::{Message, Tag};

/// A hash, or a MAC if it has a key. Each takes constant time.
pub trait Digest: Send + Sync {
    /// The bytes in a key that we choose, or 0 for a hash.
    fn key_len(&self) -> usize;

    fn output_len(&self) -> usize;

    /// The backends that can run it on this CPU, fastest first.
    fn backends(&self) -> Vec<Backend>;

    /// The backends of its batch call, fastest first, if it has one.
    fn batch_backends(&self) -> Option<Vec<Backend>>;

    /// The library's name for it, if checksum lists and signatures can use it.
    fn as_hash(&self) -> Option<Hash> {
        None
    }

    /// A hash ignores `key`.
    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn DigestKey>, Error>;

    /// A session for each of `keys`, if it has a batch call.
    fn batch(
        &self,
        backend: Option<Backend>,
        keys: &[&[u8]],
    ) -> Result<Option<Box<dyn DigestBatch>>, Error>;

    fn engine_key(&self, _key: &[u8]) -> Option<Key> {
        None
    }
}

pub trait DigestKey {
    fn backend(&self) -> Backend;

    fn digest(&self, message: &[u8], output: &mut Tag);

    /// As [`DigestKey::digest`], through the calls for a message that comes in pieces.
    fn digest_pieces(&self, pieces: &[&[u8]], output: &mut Tag);

    /// For a MAC, whether `tag` is the message's, found in constant time.
    fn verify(&self, _message: &[u8], _tag: &[u8]) -> Option<bool> {
        None
    }
}

pub trait DigestBatch {
    /// Takes one message for each of the first sessions.
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput>;
}

#[inline]
fn write(digest: &HashOutput, output: &mut Tag) {
    output[..digest.len()].copy_from_slice(digest);
}

fn batch_hasher(hash: Hash, backend: Option<Backend>) -> Result<Option<BatchHasher>, Error> {
    let chosen = backend.map(|backend| BatchHasher::with_backend(hash, backend));
    chosen.transpose()
}

impl Digest for Hash {
    fn key_len(&self) -> usize {
        0
    }

    fn output_len(&self) -> usize {
        Hash::output_len(*self)
    }

    fn backends(&self) -> Vec<Backend> {
        Hash::backends(*self)
    }

    fn batch_backends(&self) -> Option<Vec<Backend>> {
        Some(BatchHasher::backends(*self))
    }

    fn as_hash(&self) -> Option<Hash> {
        Some(*self)
    }

    fn key(&self, backend: Option<Backend>, _: &[u8]) -> Result<Box<dyn DigestKey>, Error> {
        let key = Unkeyed {
            hash: *self,
            backend,
        };
        key.hasher()?;
        Ok(Box::new(key))
    }

    fn batch(
        &self,
        backend: Option<Backend>,
        _: &[&[u8]],
    ) -> Result<Option<Box<dyn DigestBatch>>, Error> {
        let hasher = batch_hasher(*self, backend)?;
        Ok(Some(Box::new(HashSessions(*self, hasher))))
    }
}

struct Unkeyed {
    hash: Hash,
    backend: Option<Backend>,
}

const CHECKED: &str = "the backend was checked when it was chosen";

impl Unkeyed {
    #[inline]
    fn hasher(&self) -> Result<Hasher, Error> {
        match self.backend {
            Some(backend) => Hasher::with_backend(self.hash, backend),
            None => Ok(Hasher::new(self.hash)),
        }
    }

    #[inline]
    fn hash_pieces(&self, pieces: &[&[u8]]) -> HashOutput {
        let mut hasher = self.hasher().expect(CHECKED);
        pieces.iter().for_each(|piece| hasher.update(piece));
        hasher.finish()
    }
}

impl DigestKey for Unkeyed {
    fn backend(&self) -> Backend {
        self.hasher().expect(CHECKED).backend()
    }

    fn digest(&self, message: &[u8], output: &mut Tag) {
        match self.backend {
            Some(_) => write(&self.hash_pieces(&[message]), output),
            None => write(&self.hash.digest(message), output),
        }
    }

    fn digest_pieces(&self, pieces: &[&[u8]], output: &mut Tag) {
        write(&self.hash_pieces(pieces), output);
    }
}

struct HashSessions(Hash, Option<BatchHasher>);

impl DigestBatch for HashSessions {
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput> {
        match self.1 {
            Some(hasher) => hasher.digest(messages),
            None => batch::digest(self.0, messages),
        }
    }
}

pub(crate) struct HmacOver(pub(crate) Hash);

impl Digest for HmacOver {
    fn key_len(&self) -> usize {
        self.0.output_len()
    }

    fn output_len(&self) -> usize {
        self.0.output_len()
    }

    fn backends(&self) -> Vec<Backend> {
        self.0.backends()
    }

    fn batch_backends(&self) -> Option<Vec<Backend>> {
        self.0.batch_backends()
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn DigestKey>, Error> {
        Ok(Box::new(match backend {
            Some(backend) => Hmac::with_backend(self.0, backend, key)?,
            None => Hmac::new(self.0, key),
        }))
    }

    fn batch(
        &self,
        backend: Option<Backend>,
        keys: &[&[u8]],
    ) -> Result<Option<Box<dyn DigestBatch>>, Error> {
        let hasher = batch_hasher(self.0, backend)?;
        let keys = keys.iter().map(|key| Hmac::new(self.0, key)).collect();
        Ok(Some(Box::new(HmacSessions(keys, hasher))))
    }

    fn engine_key(&self, key: &[u8]) -> Option<Key> {
        Some(Key::Hmac(Hmac::new(self.0, key)))
    }
}

impl DigestKey for Hmac {
    fn backend(&self) -> Backend {
        Hmac::backend(self)
    }

    fn digest(&self, message: &[u8], output: &mut Tag) {
        write(&self.tag(message), output);
    }

    fn digest_pieces(&self, pieces: &[&[u8]], output: &mut Tag) {
        let mut stream = self.stream();
        pieces.iter().for_each(|piece| stream.update(piece));
        write(&stream.finish(), output);
    }

    fn verify(&self, message: &[u8], tag: &[u8]) -> Option<bool> {
        Some(Hmac::verify(self, message, tag).is_ok())
    }
}

struct HmacSessions(Vec<Hmac>, Option<BatchHasher>);

impl DigestBatch for HmacSessions {
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput> {
        let jobs = Vec::from_iter(self.0.iter().zip(messages.iter().map(Message::as_ref)));
        match self.1 {
            Some(hasher) => hasher.hmac(&jobs),
            None => batch::hmac(&jobs),
        }
    }
}
