//! A hash that has taken one block, from which many messages go on: each half of an HMAC key.

use alloc::boxed::Box;

use super::chain::{Chain, Words};
use super::chain_hasher::ChainHasher;
use super::hasher::Construction;
use super::sponge::Sha3;
use super::{Hash, HashOutput, Hasher};
use crate::Backend;

#[derive(Clone)]
pub(super) struct Prefix(State);

#[derive(Clone)]
enum State {
    Chain(Chain),
    /// Boxed, so that the keys of other hashes don't grow to its size.
    Sponge(Box<Sha3>),
}

impl Prefix {
    /// The hash before its block.
    #[inline]
    pub(super) fn new(hash: Hash, backend: Backend) -> Self {
        #[inline(never)]
        fn boxed(hash: Hash, backend: Backend) -> Box<Sha3> {
            Box::new(Sha3::new(hash, backend))
        }
        Self(match hash.is_sponge() {
            true => State::Sponge(boxed(hash, backend)),
            false => State::Chain(Chain::new(hash, backend)),
        })
    }

    #[inline]
    pub(super) fn take_block(&mut self, block: &[u8]) {
        match &mut self.0 {
            State::Chain(chain) => chain.compress(block),
            State::Sponge(sha3) => sha3.sponge.absorb(block),
        }
    }

    #[inline]
    pub(super) fn hash(&self) -> Hash {
        match &self.0 {
            State::Chain(chain) => chain.hash,
            State::Sponge(sha3) => sha3.hash,
        }
    }

    #[inline]
    pub(super) fn backend(&self) -> Backend {
        match &self.0 {
            State::Chain(chain) => chain.backend,
            State::Sponge(sha3) => sha3.sponge.backend,
        }
    }

    /// A copy on another of the hash's available backends.
    #[inline]
    pub(super) fn on(&self, backend: Backend) -> Self {
        let mut copy = self.clone();
        match &mut copy.0 {
            State::Chain(chain) => chain.backend = backend,
            State::Sponge(sha3) => sha3.sponge.backend = backend,
        }
        copy
    }

    /// The chaining value, for the lanes of a Merkle-Damgård hash.
    #[inline]
    pub(super) fn words(&self) -> &Words {
        match &self.0 {
            State::Chain(chain) => &chain.words,
            State::Sponge(_) => unreachable!("a batch holds one hash"),
        }
    }

    /// The digest of the block and then `message`.
    #[inline]
    pub(super) fn digest(&self, message: &[u8]) -> HashOutput {
        match &self.0 {
            State::Chain(chain) => chain.clone().finish(block_len(chain), message),
            State::Sponge(sha3) => sha3.digest_with(message),
        }
    }

    /// As [`Prefix::digest`], for a prefix that is dropped next.
    #[inline]
    pub(super) fn end(&mut self, message: &[u8]) -> HashOutput {
        match &mut self.0 {
            State::Chain(chain) => chain.end(block_len(chain), message),
            State::Sponge(sha3) => sha3.end(message),
        }
    }

    /// Goes on with a message in pieces, on one of the hash's available backends.
    #[inline]
    pub(super) fn hasher(&self, backend: Backend) -> Hasher {
        Hasher(match &self.0 {
            State::Chain(chain) => {
                let mut hasher = ChainHasher::resume(chain.clone(), block_len(chain));
                hasher.chain.backend = backend;
                Construction::Chain(hasher)
            }
            State::Sponge(sha3) => {
                let mut sha3 = Sha3::clone(sha3);
                sha3.sponge.backend = backend;
                Construction::Sponge(sha3)
            }
        })
    }

    /// See [`Chain::BLANK`].
    #[inline(never)]
    fn blank(&mut self) {
        self.0 = State::Chain(Chain::BLANK);
        zeroize::optimization_barrier(self);
    }
}

#[inline]
fn block_len(chain: &Chain) -> u64 {
    chain.hash.chain_block_len() as u64
}

impl Drop for Prefix {
    #[inline]
    fn drop(&mut self) {
        if let State::Sponge(_) = self.0 {
            self.blank();
        }
    }
}
