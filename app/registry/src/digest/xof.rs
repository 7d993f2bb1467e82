//! Any extendable-output function of the library, cut to one length.

use cyclesmith_crypto::{Backend, Error, Xof, XofHasher};

use super::{Digest, DigestKey, DigestStream};
use crate::Tag;

pub(crate) struct FixedXof {
    pub(crate) xof: Xof,
    pub(crate) output_len: usize,
}

impl Digest for FixedXof {
    fn output_len(&self) -> usize {
        self.output_len
    }

    fn backends(&self) -> Vec<Backend> {
        self.xof.backends()
    }

    fn key(&self, backend: Option<Backend>, _: &[u8]) -> Result<Box<dyn DigestKey>, Error> {
        let hasher = match backend {
            Some(backend) => XofHasher::with_backend(self.xof, backend)?,
            None => XofHasher::new(self.xof),
        };
        Ok(Box::new(Absorbing(hasher, self.output_len)))
    }
}

/// As a key, it has absorbed nothing.
#[derive(Clone)]
struct Absorbing(XofHasher, usize);

impl DigestKey for Absorbing {
    fn backend(&self) -> Backend {
        self.0.backend()
    }

    fn digest(&self, message: &[u8], output: &mut Tag) {
        let mut hasher = self.0.clone();
        hasher.update(message);
        hasher.finish().read(&mut output[..self.1]);
    }

    fn stream(&self) -> Box<dyn DigestStream> {
        Box::new(self.clone())
    }
}

impl DigestStream for Absorbing {
    fn update(&mut self, piece: &[u8]) {
        self.0.update(piece);
    }

    fn digest(&self, output: &mut Tag) {
        DigestKey::digest(self, &[], output);
    }
}
