//! Hashes and MACs.

mod hash;
mod hmac;
mod streamed;

use cyclesmith_crypto::batch::BatchHasher;
use cyclesmith_crypto::{Backend, Error, Hash, HashOutput};
use cyclesmith_engine::Key;

pub(crate) use self::hmac::HmacOver;
pub(crate) use self::streamed::{ascon, poly1305, shake};
use crate::{Message, Tag};

/// A hash, or a MAC if it has a key. Each takes constant time.
pub trait Digest: Send + Sync {
    /// The bytes in a key that we choose, or 0 for a hash.
    fn key_len(&self) -> usize {
        0
    }

    fn output_len(&self) -> usize;

    /// The backends that can run it on this CPU, fastest first.
    fn backends(&self) -> Vec<Backend>;

    /// The backends of its batch call, fastest first, if it has one.
    fn batch_backends(&self) -> Option<Vec<Backend>> {
        None
    }

    /// The library's name for it, if checksum lists and signatures can use it.
    fn as_hash(&self) -> Option<Hash> {
        None
    }

    /// A hash ignores `key`.
    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn DigestKey>, Error>;

    /// A session for each of `keys`, if it has a batch call.
    fn batch(
        &self,
        _backend: Option<Backend>,
        _keys: &[&[u8]],
    ) -> Result<Option<Box<dyn DigestBatch>>, Error> {
        Ok(None)
    }

    fn engine_key(&self, _key: &[u8]) -> Option<Key> {
        None
    }
}

pub trait DigestKey {
    fn backend(&self) -> Backend;

    fn digest(&self, message: &[u8], output: &mut Tag);

    /// Starts a message that comes in pieces.
    fn stream(&self) -> Box<dyn DigestStream>;

    /// For a MAC, whether `tag` is the message's, found in constant time.
    fn verify(&self, _message: &[u8], _tag: &[u8]) -> Option<bool> {
        None
    }
}

pub trait DigestStream {
    fn update(&mut self, piece: &[u8]);

    /// The digest of the pieces so far.
    fn digest(&self, output: &mut Tag);
}

pub trait DigestBatch {
    /// Takes one message for each of the first sessions.
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput>;
}

const CHECKED: &str = "the backend was checked when it was chosen";

#[inline]
fn write(digest: &HashOutput, output: &mut Tag) {
    output[..digest.len()].copy_from_slice(digest);
}

fn batch_hasher(hash: Hash, backend: Option<Backend>) -> Result<Option<BatchHasher>, Error> {
    let chosen = backend.map(|backend| BatchHasher::with_backend(hash, backend));
    chosen.transpose()
}
