//! The hashes, and HMAC over them.

use cyclesmith_crypto::{Hash, Hasher, Hmac};
use rustls::crypto::hash::{self, HashAlgorithm, Output};
use rustls::crypto::hmac::{self, Tag};

pub(crate) static SHA256: Function = Function(Hash::Sha256, HashAlgorithm::SHA256);
pub(crate) static SHA384: Function = Function(Hash::Sha384, HashAlgorithm::SHA384);

pub(crate) struct Function(Hash, HashAlgorithm);

impl hash::Hash for Function {
    fn start(&self) -> Box<dyn hash::Context> {
        Box::new(Transcript(Hasher::new(self.0)))
    }

    fn hash(&self, data: &[u8]) -> Output {
        Output::new(&self.0.digest(data))
    }

    fn output_len(&self) -> usize {
        self.0.output_len()
    }

    fn algorithm(&self) -> HashAlgorithm {
        self.1
    }
}

#[derive(Clone)]
struct Transcript(Hasher);

impl hash::Context for Transcript {
    fn fork_finish(&self) -> Output {
        Output::new(&self.0.clone().finish())
    }

    fn fork(&self) -> Box<dyn hash::Context> {
        Box::new(self.clone())
    }

    fn finish(self: Box<Self>) -> Output {
        self.fork_finish()
    }

    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }
}

impl hmac::Hmac for Function {
    fn with_key(&self, key: &[u8]) -> Box<dyn hmac::Key> {
        Box::new(MacKey(Hmac::new(self.0, key)))
    }

    fn hash_output_len(&self) -> usize {
        self.0.output_len()
    }
}

struct MacKey(Hmac);

impl hmac::Key for MacKey {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> Tag {
        let mut stream = self.0.stream();
        for part in [first].iter().chain(middle).chain(&[last]) {
            stream.update(part);
        }
        Tag::new(&stream.finish())
    }

    fn tag_len(&self) -> usize {
        self.0.hash().output_len()
    }
}
