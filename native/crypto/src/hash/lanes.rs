//! Keeps the lanes of a many-message kernel filled.

use core::cmp::Reverse;
use core::ops::Range;

use super::chain::{Chain, Word, pad};
use super::hmac::{Hmac, HmacStream};
use super::{Family, Hash, HashOutput, MAX_BLOCK};
use crate::Backend;
use crate::backend::Ranking;
use crate::wipe::wipe;

/// A message to hash, or one in up to four parts to authenticate with a key.
#[derive(Clone, Copy)]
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
            parts,
            len: parts.iter().map(|part| part.len() as u64).sum(),
        }
    }
}

/// A message, and where its result goes.
pub(crate) type Job<'a, 'b> = (Message<'a>, &'b mut HashOutput);

pub(crate) fn ranking(hash: Hash) -> Ranking {
    use Backend::{Avx2, Rustcrypto, Scalar, Shani};
    Ranking(match hash.family() {
        Family::Md5 if cfg!(target_arch = "x86_64") => &[Avx2, Scalar, Rustcrypto],
        Family::Md5 | Family::Sha512 => &[Avx2, Rustcrypto],
        // `sha1rnds4` is hardly pipelined, so eight lanes of plain instructions beat it.
        Family::Sha1 => &[Avx2, Shani, Rustcrypto],
        Family::Sha256 => &[Shani, Avx2, Rustcrypto],
    })
}

/// Runs `jobs`, whose keys are all for `hash`, on an available backend of [`ranking`].
pub(crate) fn run(hash: Hash, backend: Backend, jobs: &mut [Job<'_, '_>]) {
    // The longest go first, so that the lanes end together.
    jobs.sort_unstable_by_key(|(message, _)| Reverse(message.len));
    #[cfg(target_arch = "x86_64")]
    if super::x86::run_lanes(&start(hash, backend), backend, jobs).is_some() {
        return;
    }
    for (message, output) in jobs {
        **output = run_alone(hash, backend, message);
    }
}

pub(crate) fn run_alone(hash: Hash, backend: Backend, message: &Message<'_>) -> HashOutput {
    let start = start(hash, backend);
    let Some(key) = message.key else {
        return start.finish(0, message.parts[0]);
    };
    let mut stream = HmacStream::on(key, start.backend);
    message
        .parts
        .iter()
        .filter(|part| !part.is_empty())
        .for_each(|part| stream.update(part));
    stream.finish()
}

/// The initial value, on the one-message backend that stands in for the lanes of `backend`.
fn start(hash: Hash, backend: Backend) -> Chain {
    Chain::new(
        hash,
        if backend == Backend::Rustcrypto {
            backend
        } else {
            hash.ranking().best()
        },
    )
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
    };
    let mut states = [[W::default(); 8]; N];
    let mut lanes = [const { Lane::IDLE }; N];
    let (mut next, mut busy) = (0, 0);
    loop {
        for (lane, state) in lanes.iter_mut().zip(&mut states) {
            while lane.run_len() == 0 {
                if lane.stage == Stage::Reading {
                    lane.next_run(hash, block);
                } else if lane.stage == Stage::Padded {
                    let output = &mut *jobs[lane.job].1;
                    W::write_output(hash, state, output);
                    if let Some(key) = lane.message.key.take() {
                        *state = W::of(&key.outer.words);
                        lane.begin_outer_hash(hash, block, output);
                    } else {
                        (lane.stage, busy) = (Stage::Idle, busy - 1);
                    }
                } else if let Some((message, _)) = jobs.get(next) {
                    *state = W::of(&message.key.map_or(start, |key| &key.inner).words);
                    (lane.message, lane.job, lane.part, lane.stage) =
                        (*message, next, 0, Stage::Reading);
                    (next, busy) = (next + 1, busy + 1);
                } else {
                    break;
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
        let shortest = lanes
            .iter()
            .map(Lane::run)
            .min_by_key(|run| run.len().wrapping_sub(1))?;
        let len = shortest.len();
        let data = core::array::from_fn(|lane| lanes[lane].run().get(..len).unwrap_or(shortest));
        compress(&mut states, data, len / block);
        lanes.iter_mut().for_each(|lane| lane.consume(len));
    }
    wipe(&mut states);
    lanes
        .iter_mut()
        .for_each(|lane| wipe(&mut lane.buffer[..block]));
    Some(())
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Idle,
    Reading,
    /// The current run is the hash's last.
    Padded,
}

/// A message on its way through a lane, as runs of whole blocks. A run lies in the message itself
/// where it can, and otherwise in the buffer.
struct Lane<'a> {
    stage: Stage,
    job: usize,
    /// Its parts shrink as they are read.
    message: Message<'a>,
    part: usize,
    direct: &'a [u8],
    buffered: Range<usize>,
    buffer: [u8; 2 * MAX_BLOCK],
}

impl Lane<'_> {
    const IDLE: Self = Self {
        stage: Stage::Idle,
        job: 0,
        message: Message {
            key: None,
            parts: [&[]; 4],
            len: 0,
        },
        part: 0,
        direct: &[],
        buffered: 0..0,
        buffer: [0; 2 * MAX_BLOCK],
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
    fn next_run(&mut self, hash: Hash, block: usize) {
        let part = &mut self.message.parts[self.part];
        if part.len() >= block {
            (self.direct, *part) = part.split_at(part.len() / block * block);
            return;
        }
        self.buffer[..2 * block].fill(0);
        let mut held = 0;
        for (index, part) in self.message.parts.iter_mut().enumerate().skip(self.part) {
            if part.is_empty() {
                continue;
            }
            let head;
            (head, *part) = part.split_at(part.len().min(block - held));
            self.buffer[held..][..head.len()].copy_from_slice(head);
            held += head.len();
            if held == block {
                (self.part, self.buffered) = (index, 0..block);
                return;
            }
        }
        let key_block = if self.message.key.is_some() { block } else { 0 };
        self.buffered = 0..pad(
            hash,
            &mut self.buffer,
            held,
            self.message.len + key_block as u64,
        )
        .len();
        self.stage = Stage::Padded;
    }

    #[inline(always)]
    fn begin_outer_hash(&mut self, hash: Hash, block: usize, inner: &HashOutput) {
        // Copies of fixed sizes need no call. The second also clears what the first took too much.
        self.buffer[..block / 2].copy_from_slice(&inner.bytes[..block / 2]);
        self.buffer[inner.len()..][..block].fill(0);
        self.buffered = 0..pad(
            hash,
            &mut self.buffer,
            inner.len(),
            (block + inner.len()) as u64,
        )
        .len();
    }
}
