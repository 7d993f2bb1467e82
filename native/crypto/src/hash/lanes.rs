//! Keeps the lanes of a many-message kernel filled.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::chain::{Chain, Word, pad};
use super::hmac::{Hmac, HmacStream};
use super::{Family, Hash, HashOutput, Hasher, MAX_BLOCK, sponge_lanes};
use crate::Backend;
use crate::backend::Ranking;
use crate::scrub::{Depth, scrubbed};
use crate::wipe::{WipedVec, wipe};

/// A message in up to four parts, to hash or to authenticate with a key.
pub(crate) struct Message<'a> {
    pub(crate) key: Option<&'a Hmac>,
    parts: [&'a [u8]; 4],
    len: u64,
}

impl<'a> Message<'a> {
    #[inline]
    pub(crate) fn plain(data: &'a [u8]) -> Self {
        Self {
            key: None,
            parts: [data, &[], &[], &[]],
            len: data.len() as u64,
        }
    }

    #[inline]
    pub(crate) fn keyed(key: &'a Hmac, parts: [&'a [u8]; 4]) -> Self {
        Self {
            key: Some(key),
            ..Self::joined(parts)
        }
    }

    #[inline]
    fn is_plain(&self) -> bool {
        self.key.is_none() && self.len == self.parts[0].len() as u64
    }

    #[inline]
    fn joined(parts: [&'a [u8]; 4]) -> Self {
        Self {
            key: None,
            parts,
            len: parts.iter().map(|part| part.len() as u64).sum(),
        }
    }
}

/// A message, and where its result goes.
pub(crate) type Job<'a, 'b> = (Message<'a>, &'b mut HashOutput);

pub(crate) fn ranking(hash: Hash) -> Ranking {
    use Backend::{Avx2, Avx512, Rustcrypto, Scalar, Shani};
    Ranking(match hash.family() {
        Family::Md5 if cfg!(target_arch = "x86_64") => &[Avx512, Avx2, Scalar, Rustcrypto],
        Family::Md5 | Family::Sha512 => &[Avx512, Avx2, Rustcrypto],
        // `sha1rnds4` is hardly pipelined, so lanes of plain instructions beat it.
        Family::Sha1 => &[Avx512, Avx2, Shani, Rustcrypto],
        Family::Sha256 => &[Avx512, Shani, Avx2, Rustcrypto],
        Family::Keccak => super::keccak::RANKING.0,
    })
}

/// The digest of each message in parts. The caller clears as much stack as one message uses.
pub(crate) fn digests<'a>(
    hash: Hash,
    messages: impl ExactSizeIterator<Item = [&'a [u8]; 4]>,
) -> WipedVec<HashOutput> {
    let mut outputs = WipedVec::filled(HashOutput::EMPTY, messages.len());
    let jobs = messages.map(Message::joined).zip(outputs.iter_mut());
    match jobs.len() {
        1 => jobs.for_each(|(message, output)| {
            *output = run_alone(hash, hash.ranking().best(), &message)
        }),
        _ => scrubbed(Depth::HASH_LANES, || {
            run(hash, ranking(hash).best(), &mut Vec::from_iter(jobs))
        }),
    }
    outputs
}

/// Runs `jobs`, whose keys are all for `hash`, on an available backend of [`ranking`].
pub(crate) fn run(hash: Hash, backend: Backend, jobs: &mut [Job<'_, '_>]) {
    // The longest go first, so that the lanes end together.
    jobs.sort_unstable_by_key(|(message, _)| Reverse(message.len));
    if hash.is_sponge() && jobs.iter().all(|(message, _)| message.is_plain()) {
        let len = hash.output_len();
        return sponge_lanes::run(
            backend,
            jobs.iter_mut().map(|(message, output)| {
                output.len = len as u8;
                sponge_lanes::Job::sha3(hash, [message.parts[0]], &mut output.bytes[..len])
            }),
        );
    }
    #[cfg(target_arch = "x86_64")]
    if !hash.is_sponge() {
        let start = Chain::new(hash, stand_in(hash, backend));
        if super::x86::run_lanes(&start, backend, jobs).is_some() {
            return;
        }
    }
    for (message, output) in jobs {
        **output = run_alone(hash, backend, message);
    }
}

pub(crate) fn run_alone(hash: Hash, backend: Backend, message: &Message<'_>) -> HashOutput {
    let backend = stand_in(hash, backend);
    let parts = message.parts.iter().filter(|part| !part.is_empty());
    match message.key {
        None if message.is_plain() => hash.digest_on(backend, message.parts[0]),
        None => {
            let mut hasher = Hasher::on(hash, backend);
            parts.for_each(|part| hasher.update(part));
            hasher.finish()
        }
        Some(key) => {
            let mut stream = HmacStream::on(key, backend);
            parts.for_each(|part| stream.update(part));
            stream.finish()
        }
    }
}

/// The one-message backend that stands in for the lanes of `backend`.
fn stand_in(hash: Hash, backend: Backend) -> Backend {
    match backend {
        Backend::Rustcrypto | Backend::Scalar => backend,
        _ => hash.ranking().best(),
    }
}

/// Runs `jobs` through `compress`, which takes each lane's chaining value and the same number of
/// blocks from each lane's data. With under `fewest` messages left, the one-message kernel is faster;
/// a batch that is so small from the start is declined.
#[inline(always)]
pub(super) fn fill<W: Word, const N: usize>(
    start: &Chain,
    fewest: usize,
    jobs: &mut [Job<'_, '_>],
    compress: impl Fn(&mut [[W; 8]; N], [&[u8]; N], usize),
) -> Option<()> {
    if jobs.len() < fewest {
        return None;
    }
    let (hash, block) = (start.hash, 16 * size_of::<W>());
    let chain_of = |words| Chain {
        hash,
        backend: start.backend,
        words: W::into_words(words),
        filler: [0; 6],
    };
    let outer_block = OuterBlock::new(hash, block);
    let mut states = [[W::default(); 8]; N];
    let mut lanes = [const { Lane::IDLE }; N];
    let (mut jobs, mut busy) = (jobs.iter_mut(), 0);
    loop {
        for (lane, state) in lanes.iter_mut().zip(&mut states) {
            while lane.run_len() == 0 {
                let Some((message, output)) = &mut lane.job else {
                    let Some(job) = jobs.next() else { break };
                    *state = W::of(job.0.key.map_or(&start.words, |key| key.inner.words()));
                    (lane.rest, lane.part, lane.stage) = (job.0.parts[0], 0, Stage::Reading);
                    (lane.job, busy) = (Some((&job.0, &mut *job.1)), busy + 1);
                    continue;
                };
                if lane.stage == Stage::Reading {
                    let message = *message;
                    lane.next_run(message, hash, block);
                    continue;
                }
                W::write_output(hash, state, output);
                match message.key {
                    Some(key) if lane.stage == Stage::Padded => {
                        *state = W::of(key.outer.words());
                        outer_block.write(output, &mut lane.buffer[..block]);
                        (lane.buffered, lane.stage) = (0..block, Stage::Outer);
                    }
                    _ => (lane.job, busy) = (None, busy - 1),
                }
            }
        }
        if busy == 0 {
            break;
        }
        if busy < fewest {
            for (lane, state) in lanes
                .iter_mut()
                .zip(&mut states)
                .filter(|(lane, _)| lane.run_len() > 0)
            {
                let mut chain = chain_of(*state);
                chain.compress(lane.run());
                *state = W::of(&chain.words);
                lane.consume(usize::MAX);
            }
            continue;
        }
        // An idle lane repeats a busy one's work, and its result is ignored.
        let mut data = [&[][..]; N];
        for (data, lane) in data.iter_mut().zip(&lanes) {
            *data = lane.run();
        }
        let shortest = *data.iter().min_by_key(|run| run.len().wrapping_sub(1))?;
        let len = shortest.len();
        for run in &mut data {
            *run = run.get(..len).unwrap_or(shortest);
        }
        compress(&mut states, data, len / block);
        lanes.iter_mut().for_each(|lane| lane.consume(len));
    }
    wipe(&mut states);
    lanes
        .iter_mut()
        .for_each(|lane| wipe(&mut lane.buffer[..block]));
    Some(())
}

/// The one block of HMAC's outer hash. It is made with wide operations only, because the kernel's
/// loads would wait for narrow stores.
struct OuterBlock {
    padding: [u8; 2 * MAX_BLOCK],
    digest_mask: [u8; MAX_BLOCK / 2],
}

impl OuterBlock {
    #[inline(always)]
    fn new(hash: Hash, block: usize) -> Self {
        let (mut padding, len) = ([0; 2 * MAX_BLOCK], hash.output_len());
        pad(hash, &mut padding, len, (block + len) as u64);
        Self {
            padding,
            digest_mask: core::array::from_fn(|index| if index < len { 0xff } else { 0 }),
        }
    }

    #[inline(always)]
    fn write(&self, inner: &HashOutput, block: &mut [u8]) {
        let half = block.len() / 2;
        for (index, byte) in block[..half].iter_mut().enumerate() {
            *byte = inner.bytes[index] & self.digest_mask[index] | self.padding[index];
        }
        block[half..].copy_from_slice(&self.padding[half..2 * half]);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Reading,
    /// The current run is the message's last.
    Padded,
    /// The current run is HMAC's outer block.
    Outer,
}

/// A message on its way through a lane, as runs of whole blocks. A run lies in the message itself
/// where it can, and otherwise in the buffer.
#[repr(C, align(32))]
struct Lane<'a> {
    buffer: [u8; 2 * MAX_BLOCK],
    buffered: Range<usize>,
    direct: &'a [u8],
    job: Option<(&'a Message<'a>, &'a mut HashOutput)>,
    /// What is in no run yet of the part numbered `part`.
    rest: &'a [u8],
    part: usize,
    stage: Stage,
}

impl<'a> Lane<'a> {
    const IDLE: Self = Self {
        buffer: [0; 2 * MAX_BLOCK],
        buffered: 0..0,
        direct: &[],
        job: None,
        rest: &[],
        part: 0,
        stage: Stage::Reading,
    };

    #[inline(always)]
    fn run(&self) -> &[u8] {
        if self.direct.is_empty() {
            &self.buffer[self.buffered.clone()]
        } else {
            self.direct
        }
    }

    #[inline(always)]
    fn run_len(&self) -> usize {
        self.direct.len() + (self.buffered.end - self.buffered.start)
    }

    #[inline(always)]
    fn consume(&mut self, len: usize) {
        self.direct = &self.direct[len.min(self.direct.len())..];
        self.buffered.start += len.min(self.buffered.end - self.buffered.start);
    }

    #[inline(always)]
    fn next_run(&mut self, message: &Message<'a>, hash: Hash, block: usize) {
        if self.rest.len() >= block {
            (self.direct, self.rest) = self.rest.split_at(self.rest.len() / block * block);
            return;
        }
        self.buffer[..2 * block].fill(0);
        let mut held = 0;
        loop {
            if !self.rest.is_empty() {
                let head;
                (head, self.rest) = self.rest.split_at(self.rest.len().min(block - held));
                self.buffer[held..][..head.len()].copy_from_slice(head);
                held += head.len();
                if held == block {
                    self.buffered = 0..block;
                    return;
                }
            }
            self.part += 1;
            let Some(part) = message.parts.get(self.part) else {
                break;
            };
            self.rest = part;
        }
        let key_block = if message.key.is_some() {
            block as u64
        } else {
            0
        };
        self.buffered = 0..pad(hash, &mut self.buffer, held, message.len + key_block).len();
        self.stage = Stage::Padded;
    }
}
