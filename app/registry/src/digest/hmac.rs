//! HMAC over any hash of the library.

use cyclesmith_crypto::batch::{self, BatchHasher};
use cyclesmith_crypto::{Backend, Error, Hash, HashOutput, Hmac, HmacStream};
use cyclesmith_engine::Key;

use super::{Digest, DigestBatch, DigestKey, DigestStream, batch_hasher, write};
use crate::{Message, Tag};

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
        Ok(Some(Box::new(Sessions(keys, hasher.map(Box::new)))))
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

    fn stream(&self) -> Box<dyn DigestStream> {
        Box::new(Hmac::stream(self))
    }

    fn verify(&self, message: &[u8], tag: &[u8]) -> Option<bool> {
        Some(Hmac::verify(self, message, tag).is_ok())
    }
}

impl DigestStream for HmacStream {
    fn update(&mut self, piece: &[u8]) {
        HmacStream::update(self, piece);
    }

    fn digest(&self, output: &mut Tag) {
        write(&self.clone().finish(), output);
    }
}

/// The hasher is boxed to leave no padding, which would carry stack bytes to the heap.
struct Sessions(Vec<Hmac>, Option<Box<BatchHasher>>);

impl DigestBatch for Sessions {
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput> {
        let jobs = Vec::from_iter(self.0.iter().zip(messages.iter().map(Message::as_ref)));
        match &self.1 {
            Some(hasher) => hasher.hmac(&jobs),
            None => batch::hmac(&jobs),
        }
    }
}
