//! GCM, with GHASH interleaved between the rounds of the counter blocks.

use super::aesni::Xmm;
use super::gcm_counter::{Counter, CountersAhead};
use super::gcm_packets;
use super::ghash::HashKey;
use super::lanes::{Lanes, Tier};
use super::modes::finish_keystream;
use super::parallel::{DEPTH, Mode, walk_tail, write_all};
use super::rounds::RoundKeys;
use crate::AesGcm;
use crate::aes::gcm::{GcmKernel, Position, first_counter, lengths_block};
use crate::aes::{BLOCK, Direction, Key};
use crate::barrier::reloaded;
use crate::batch::{OpenJob, SealJob};
use crate::buffer::Io;
use crate::partial;
use crate::scrub::{Depth, scrubbed};

#[repr(C)]
pub(super) struct Gcm<T: Tier> {
    pub(super) round_keys: RoundKeys,
    pub(super) hash_key: HashKey<T::Vector>,
    pub(super) tier: T,
}

impl<T: Tier> Gcm<T> {
    pub(super) fn empty(tier: T) -> Self {
        Self {
            round_keys: RoundKeys::EMPTY,
            hash_key: HashKey::EMPTY,
            tier,
        }
    }

    pub(super) fn expand(&mut self, key: Key<'_>) {
        let aesni = self.tier.aesni();
        self.tier.enable(
            #[inline(always)]
            || {
                self.round_keys.expand(aesni, key);
                let hash_key = self.round_keys.encrypt_block(aesni, Xmm::new(aesni, 0));
                self.hash_key.expand(self.tier.cpu(), hash_key);
            },
        );
    }

    /// Runs `data` from `counter`, and returns the hash after it.
    #[inline(always)]
    fn run<const ENCRYPT: bool>(
        &self,
        counter: &mut Counter<'_>,
        mut hash: Xmm,
        mut data: Io<'_>,
    ) -> Xmm {
        let cpu = self.tier.cpu();
        let size = DEPTH * T::Vector::BYTES;
        if data.len() >= size {
            let mut ahead = CountersAhead::<T::Vector>::new(cpu, counter);
            if ENCRYPT {
                // A batch is hashed while the next is encrypted.
                let (mut previous, rest) = data.split_at(size);
                let keys = self.round_keys.reloaded();
                let mut blocks = ahead.take(cpu, keys);
                keys.middle_rounds::<_, true>(cpu, &mut blocks);
                write_all(
                    finish_keystream(cpu, keys, blocks, previous.get_in()),
                    previous.get_out(),
                );
                data = rest;
                while data.len() >= size {
                    let (mut batch, rest) = data.split_at(size);
                    let output =
                        self.stitch(&mut ahead, &mut hash, previous.get_out(), batch.get_in());
                    write_all(output, batch.get_out());
                    (previous, data) = (batch, rest);
                }
                hash = self.hash_key.absorb_batch(cpu, hash, previous.get_out());
            }
            while !ENCRYPT && data.len() >= size {
                let (mut batch, rest) = data.split_at(size);
                let output = self.stitch(&mut ahead, &mut hash, batch.get_in(), batch.get_in());
                write_all(output, batch.get_out());
                data = rest;
            }
            ahead.finish(self.tier.aesni(), counter);
        }
        if data.is_empty() {
            hash
        } else {
            self.run_tail::<ENCRYPT>(counter, hash, data)
        }
    }

    /// Applies the keystream to one batch of `input` while it hashes one batch of `ciphertext`.
    #[inline(always)]
    fn stitch(
        &self,
        ahead: &mut CountersAhead<T::Vector>,
        hash: &mut Xmm,
        ciphertext: &[u8],
        input: &[u8],
    ) -> [T::Vector; DEPTH] {
        let cpu = self.tier.cpu();
        let this = reloaded(self);
        let (keys, hash_key) = (&this.round_keys, &this.hash_key);
        let mut blocks = ahead.take(cpu, keys);
        keys.extra_rounds::<_, true>(cpu, &mut blocks);
        let mut sum = hash_key.term(cpu, *hash, ciphertext, 1);
        crate::unroll!(round in [0, 1, 2, 3, 4, 5, 6] {
            keys.round::<_, true>(cpu, 5 + round, &mut blocks);
            sum.add(hash_key.term(cpu, *hash, ciphertext, (round + 2) % DEPTH));
        });
        keys.round::<_, true>(cpu, 12, &mut blocks);
        *hash = sum.reduce(cpu).pin();
        keys.round::<_, true>(cpu, 13, &mut blocks);
        finish_keystream(cpu, keys, blocks, input)
    }

    /// Less than a batch, and not nothing.
    #[inline(always)]
    fn run_tail<const ENCRYPT: bool>(
        &self,
        counter: &mut Counter<'_>,
        mut hash: Xmm,
        data: Io<'_>,
    ) -> Xmm {
        let cpu = self.tier.cpu();
        let whole = data.len() / BLOCK * BLOCK;
        let (mut blocks, mut part) = data.split_at(whole);
        let mut last = None;
        if !part.is_empty() {
            last = Some(partial::read(part.get_in()));
        }
        if !ENCRYPT {
            hash = self.hash_key.absorb_tail(cpu, hash, blocks.get_in(), last);
        }
        walk_tail::<T::Vector>(cpu, counter, blocks.reborrow());
        if let Some(block) = &mut last {
            let [keystream] = counter.step::<Xmm, 1>(self.tier.aesni(), &[0; BLOCK]);
            let used = (1 << (8 * part.len())) - 1;
            *block ^= u128::from_le_bytes(keystream.to_bytes()) & used;
            partial::write(*block, part.get_out());
        }
        if ENCRYPT {
            hash = self.hash_key.absorb_tail(cpu, hash, blocks.get_out(), last);
        }
        hash
    }

    #[inline(always)]
    fn first_counter(&self, nonce: &[u8]) -> Xmm {
        let aesni = self.tier.aesni();
        match nonce.len() {
            12 => Xmm::new(aesni, partial::read(nonce) | 1 << 120),
            _ => Xmm::read(aesni, &first_counter(self, nonce)),
        }
    }

    /// Encrypts `counter`, and leaves the one after it in `position`.
    #[inline(always)]
    fn spend(&self, counter: Xmm, position: &mut Position) -> [u8; BLOCK] {
        let aesni = self.tier.aesni();
        let next = counter.reverse_bytes().add_32(Xmm::new(aesni, 1));
        position.counter = next.reverse_bytes().to_bytes();
        self.round_keys.encrypt_block(aesni, counter).to_bytes()
    }

    #[inline(always)]
    fn whole_message<const ENCRYPT: bool>(&self, nonce: &[u8], aad: &[u8], data: Io<'_>) -> Xmm {
        let (cpu, aesni) = (self.tier.cpu(), self.tier.aesni());
        let first = self.first_counter(nonce);
        let mut counter = Counter {
            keys: &self.round_keys,
            number: first.reverse_bytes().add_32(Xmm::new(aesni, 1)),
        };
        let lengths = Xmm::new(aesni, lengths_block(aad.len() as u64, data.len() as u64));
        let hash = self.hash_key.absorb(cpu, Xmm::new(aesni, 0), aad);
        let mask = self.round_keys.encrypt_block(aesni, first);
        let hash = self.run::<ENCRYPT>(&mut counter, hash, data);
        let hash = self
            .hash_key
            .multiply(aesni, hash ^ lengths, 1)
            .reduce(aesni);
        hash.reverse_bytes() ^ mask
    }

    /// A piece under a batch has a function of its own, which needs no frame. The buffer goes by
    /// reference, for the reason given at [`Tier::enable_on`].
    #[inline(always)]
    fn piece<const ENCRYPT: bool>(&self, position: &mut Position, data: &mut Io<'_>) {
        match data.len() {
            0 => {}
            len if len < DEPTH * T::Vector::BYTES => self.tier.enable_on(
                data,
                #[inline(always)]
                move |data| self.advance::<ENCRYPT, true>(position, data.reborrow()),
            ),
            _ => self.tier.enable_on(
                data,
                #[inline(always)]
                move |data| self.advance::<ENCRYPT, false>(position, data.reborrow()),
            ),
        }
    }

    #[inline(always)]
    fn advance<const ENCRYPT: bool, const SHORT: bool>(
        &self,
        position: &mut Position,
        data: Io<'_>,
    ) {
        let aesni = self.tier.aesni();
        let mut counter = Counter {
            keys: &self.round_keys,
            number: Xmm::read(aesni, &position.counter).reverse_bytes(),
        };
        let hash = Xmm::read(aesni, &position.hash).reverse_bytes();
        let hash = match SHORT {
            true => self.run_tail::<ENCRYPT>(&mut counter, hash, data),
            false => self.run::<ENCRYPT>(&mut counter, hash, data),
        };
        position.hash = hash.reverse_bytes().to_bytes();
        position.counter = counter.number.reverse_bytes().to_bytes();
    }
}

impl<T: Tier> GcmKernel for Gcm<T> {
    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]) {
        self.tier.enable(
            #[inline(always)]
            move || {
                let before = Xmm::read(self.tier.aesni(), hash).reverse_bytes();
                let after = self.hash_key.absorb(self.tier.cpu(), before, data);
                after.reverse_bytes().write(hash);
            },
        );
    }

    fn encrypt_block(&self, block: [u8; BLOCK]) -> [u8; BLOCK] {
        let aesni = self.tier.aesni();
        self.tier.enable(
            #[inline(always)]
            || {
                (self
                    .round_keys
                    .encrypt_block(aesni, Xmm::read(aesni, &block)))
                .to_bytes()
            },
        )
    }

    fn absorb_block(&self, hash: &mut [u8; BLOCK], block: u128) {
        let aesni = self.tier.aesni();
        self.tier.enable_on(
            block,
            #[inline(always)]
            move |block| {
                let sum = (Xmm::read(aesni, hash) ^ Xmm::new(aesni, block)).reverse_bytes();
                let product = self.hash_key.multiply(aesni, sum, 1);
                product.reduce(aesni).reverse_bytes().write(hash);
            },
        );
    }

    fn set_key(&mut self, key: Key<'_>) -> bool {
        scrubbed(Depth::AES_KEY, || self.expand(key));
        true
    }

    fn begin(&self, nonce: &[u8], position: &mut Position, mask: &mut [u8; BLOCK]) {
        position.hash = [0; BLOCK];
        self.tier.enable_on(
            nonce,
            #[inline(always)]
            move |nonce| *mask = self.spend(self.first_counter(nonce), position),
        );
    }

    fn next_keystream(&self, position: &mut Position, keystream: &mut [u8; BLOCK]) {
        self.tier.enable_on(
            keystream,
            #[inline(always)]
            move |keystream| {
                *keystream = self.spend(Xmm::read(self.tier.aesni(), &position.counter), position);
            },
        );
    }

    /// Both blocks share one reduction.
    fn close(&self, hash: &mut [u8; BLOCK], last: Option<u128>, lengths: u128) {
        let Some(last) = last else {
            return self.absorb_block(hash, lengths.swap_bytes());
        };
        let aesni = self.tier.aesni();
        self.tier.enable_on(
            (last, lengths),
            #[inline(always)]
            move |(last, lengths)| {
                let first = (Xmm::read(aesni, hash) ^ Xmm::new(aesni, last)).reverse_bytes();
                let mut sum = self.hash_key.multiply(aesni, Xmm::new(aesni, lengths), 1);
                sum.add(self.hash_key.multiply(aesni, first, 2));
                sum.reduce(aesni).reverse_bytes().write(hash);
            },
        );
    }

    fn crypt(&self, direction: Direction, position: &mut Position, mut data: Io<'_>) {
        match direction {
            Direction::Encrypt => self.piece::<true>(position, &mut data),
            Direction::Decrypt => self.piece::<false>(position, &mut data),
        }
    }

    fn seal_batch(&self, jobs: &mut [SealJob<'_, AesGcm>]) {
        self.tier.enable(
            #[inline(always)]
            // SAFETY: a backend has kernels of one type.
            move || unsafe { gcm_packets::run::<T, true>(jobs) },
        );
    }

    fn open_batch(&self, jobs: &mut [OpenJob<'_, AesGcm>]) {
        self.tier.enable(
            #[inline(always)]
            // SAFETY: a backend has kernels of one type.
            move || unsafe { gcm_packets::run::<T, false>(jobs) },
        );
    }

    fn message(&self, direction: Direction, nonce: &[u8], aad: &[u8], data: Io<'_>) -> [u8; BLOCK] {
        match direction {
            Direction::Encrypt => self.tier.enable_on(
                data,
                #[inline(always)]
                move |data| self.whole_message::<true>(nonce, aad, data).to_bytes(),
            ),
            Direction::Decrypt => self.tier.enable_on(
                data,
                #[inline(always)]
                move |data| self.whole_message::<false>(nonce, aad, data).to_bytes(),
            ),
        }
    }
}
