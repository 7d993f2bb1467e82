//! The nonces of DSA and ECDSA, derived from the key and the message (RFC 6979).

use super::algorithm::Secret;
use crate::hash::lanes;
use crate::wipe::{CollectWiped, WipedVec};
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

/// What [`Nonces::fill`] first gives, for each seed of a secret, a message and any hedge. The hashes run in lanes.
pub(super) fn first_outputs(hash: Hash, seeds: &[Secret]) -> WipedVec<HashOutput> {
    let (count, block) = (seeds.len(), hash.block_len());
    let mut pads = WipedVec::filled(0, count * block);
    let mut tags = |keys: &[HashOutput], values: &[HashOutput], separator: &[u8]| {
        pads.fill(0x36);
        for (pad, key) in pads.chunks_mut(block).zip(keys) {
            pad.iter_mut()
                .zip(key.iter())
                .for_each(|(byte, key)| *byte ^= key);
        }
        let inner = lanes::digests(
            hash,
            pads.chunks(block).enumerate().map(|(index, pad)| {
                [
                    pad,
                    &values[index],
                    separator,
                    if separator.is_empty() {
                        &[]
                    } else {
                        &seeds[index]
                    },
                ]
            }),
        );
        pads.iter_mut().for_each(|byte| *byte ^= 0x36 ^ 0x5c);
        lanes::digests(
            hash,
            pads.chunks(block)
                .zip(&*inner)
                .map(|(pad, inner)| [pad, inner, &[], &[]]),
        )
    };
    let repeating = |byte| {
        (0..count)
            .map(|_| HashOutput::repeating(byte, hash.output_len()))
            .wiped()
    };
    let (mut keys, mut values) = (repeating(0), repeating(1));
    for separator in [[0], [1]] {
        keys = tags(&keys, &values, &separator);
        values = tags(&keys, &values, &[]);
    }
    tags(&keys, &values, &[])
}
