//! Any hash of the library.

use cyclesmith_crypto::batch::{self, BatchHasher};
use cyclesmith_crypto::{Backend, Error, Hash, HashOutput, Hasher};

use super::{CHECKED, Digest, DigestBatch, DigestKey, DigestStream, batch_hasher, write};
use crate::{Message, Tag};

impl Digest for Hash {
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
        let key = Unkeyed(*self, backend);
        key.hasher()?;
        Ok(Box::new(key))
    }

    fn batch(
        &self,
        backend: Option<Backend>,
        _: &[&[u8]],
    ) -> Result<Option<Box<dyn DigestBatch>>, Error> {
        let hasher = batch_hasher(*self, backend)?;
        Ok(Some(Box::new(Sessions(*self, hasher))))
    }
}

struct Unkeyed(Hash, Option<Backend>);

impl Unkeyed {
    #[inline]
    fn hasher(&self) -> Result<Hasher, Error> {
        match self.1 {
            Some(backend) => Hasher::with_backend(self.0, backend),
            None => Ok(Hasher::new(self.0)),
        }
    }
}

impl DigestKey for Unkeyed {
    fn backend(&self) -> Backend {
        self.hasher().expect(CHECKED).backend()
    }

    fn digest(&self, message: &[u8], output: &mut Tag) {
        let Some(backend) = self.1 else {
            return write(&self.0.digest(message), output);
        };
        let mut hasher = Hasher::with_backend(self.0, backend).expect(CHECKED);
        hasher.update(message);
        write(&hasher.finish(), output);
    }

    fn stream(&self) -> Box<dyn DigestStream> {
        Box::new(self.hasher().expect(CHECKED))
    }
}

impl DigestStream for Hasher {
    fn update(&mut self, piece: &[u8]) {
        Hasher::update(self, piece);
    }

    fn digest(&self, output: &mut Tag) {
        write(&self.clone().finish(), output);
    }
}

struct Sessions(Hash, Option<BatchHasher>);

impl DigestBatch for Sessions {
    fn digests(&self, messages: &[Message<'_>]) -> Vec<HashOutput> {
        match self.1 {
            Some(hasher) => hasher.digest(messages),
            None => batch::digest(self.0, messages),
        }
    }
}
