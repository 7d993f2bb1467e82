//! The nonces of DSA and ECDSA, derived from the key and the message (RFC 6979).

use crate::{Hash, HashOutput, Hmac};

/// `key` is the RFC's K and `value` its V.
pub(super) struct Nonces {
    key: Hmac,
    value: HashOutput,
}

impl Nonces {
    /// `secret` and `message` are reduced, and as long as the order.
    pub(super) fn new(hash: Hash, secret: &[u8], message: &[u8], hedge: &[u8]) -> Self {
        let value = HashOutput::repeating(1, hash.output_len());
        let mut nonces = Self {
            key: Hmac::unscrubbed(hash, &[]),
            value,
        };
        nonces.stir(&[&[0], secret, message, hedge]);
        nonces.stir(&[&[1], secret, message, hedge]);
        nonces
    }

    fn stir(&mut self, parts: &[&[u8]]) {
        let mut stream = self.key.stream();
        stream.update(&self.value);
        parts.iter().for_each(|part| stream.update(part));
        self.key = Hmac::unscrubbed(self.key.hash(), &stream.finish());
        self.value = self.key.tag(&self.value);
    }

    pub(super) fn fill(&mut self, candidate: &mut [u8]) {
        for chunk in candidate.chunks_mut(self.value.len()) {
            self.value = self.key.tag(&self.value);
            chunk.copy_from_slice(&self.value[..chunk.len()]);
        }
    }

    /// Moves on from a candidate that was of no use.
    pub(super) fn discard(&mut self) {
        self.stir(&[&[0]]);
    }
}
