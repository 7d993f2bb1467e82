//! Recent stores, so that a load waits for exactly the ones whose bytes it reads.

use crate::record::Access;

const BUCKETS: usize = 4096;

/// With an unlimited queue, a store that is this many stores old counts as done.
const UNLIMITED_DEPTH: usize = 1 << 16;

/// The part of one store that lies in one aligned 8-byte word.
#[derive(Clone, Copy, Default)]
struct Piece {
    word: u64,
    bytes: u8,
    ready: u64,
    commit: u64,
    sequence: u64,
    /// The number of the previous piece in the bucket.
    older: usize,
}

/// What earlier stores mean for one load.
pub(super) struct Supply {
    /// When the slowest of them has its data, and which one that is.
    pub(super) ready: u64,
    pub(super) sequence: u64,
    /// Before this cycle the queue holds every byte, and the load needs no cache line.
    pub(super) queued_until: u64,
}

pub(super) struct RecentStores {
    /// A ring, indexed by piece number, that grows to `mask + 1` places. Number 0 stands for none.
    pieces: Vec<Piece>,
    mask: usize,
    latest: usize,
    /// The latest piece whose commit is known.
    committed: usize,
    newest: Box<[usize; BUCKETS]>,
    /// The commit of each of those, or zero.
    last_commit: Box<[u64; BUCKETS]>,
}

/// The aligned words that an access touches, each with a mask of its bytes there.
fn words(address: u64, length: u8) -> impl Iterator<Item = (u64, u8)> {
    let mut mask = ((1u32 << length) - 1) << (address & 7);
    let mut word = address >> 3;
    std::iter::from_fn(move || {
        let piece = (mask != 0).then_some((word, mask as u8));
        (word, mask) = (word + 1, mask >> 8);
        piece
    })
}

impl RecentStores {
    pub(super) fn new(queue_entries: Option<u32>) -> Self {
        // A 16-byte store can have three pieces.
        let depth = queue_entries.map_or(UNLIMITED_DEPTH, |entries| 3 * entries as usize);
        RecentStores {
            pieces: vec![Piece::default()],
            mask: depth.next_power_of_two() - 1,
            latest: 0,
            committed: 0,
            newest: Box::new([0; BUCKETS]),
            last_commit: Box::new([0; BUCKETS]),
        }
    }

    #[inline(always)]
    fn piece(&self, number: usize) -> Option<&Piece> {
        let live = number != 0 && self.latest - number <= self.mask;
        live.then(|| &self.pieces[number & self.mask])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, address: u64, length: u8, ready: u64, sequence: u64) {
        for (word, bytes) in words(address, length) {
            self.add_piece(word, bytes, [ready, u64::MAX - 1], sequence);
        }
    }

    /// [`add`](Self::add) and [`commit`](Self::commit) for a store within one word, unobserved.
    #[inline(always)]
    pub(super) fn add_committed(&mut self, access: &Access, ready: u64, commit: u64) {
        let Access {
            address, length, ..
        } = *access;
        let bytes = (((1u32 << length) - 1) << (address & 7)) as u8;
        self.add_piece(address >> 3, bytes, [ready, commit], 0);
        self.committed = self.latest;
    }

    #[inline(always)]
    fn add_piece(&mut self, word: u64, bytes: u8, [ready, commit]: [u64; 2], sequence: u64) {
        let bucket = word as usize % BUCKETS;
        self.latest += 1;
        self.last_commit[bucket] = commit;
        let piece = Piece {
            word,
            bytes,
            ready,
            commit,
            sequence,
            older: std::mem::replace(&mut self.newest[bucket], self.latest),
        };
        match self.pieces.get_mut(self.latest & self.mask) {
            Some(oldest) => *oldest = piece,
            None => self.pieces.push(piece),
        }
    }

    /// Records when the stores since the last call leave the queue.
    #[inline(always)]
    pub(super) fn commit(&mut self, cycle: u64) {
        for number in std::mem::replace(&mut self.committed, self.latest)..self.latest {
            let piece = &mut self.pieces[(number + 1) & self.mask];
            piece.commit = cycle;
            self.last_commit[piece.word as usize % BUCKETS] = cycle;
        }
    }

    /// False if it is plain at a glance that [`supply`](Self::supply) would find nothing.
    #[inline(always)]
    pub(super) fn may_supply(&self, access: &Access, now: u64) -> bool {
        !access.is_within_word()
            || self.last_commit[(access.address >> 3) as usize % BUCKETS] >= now
    }

    /// The stores, still queued at `now`, that a load reads from.
    #[inline(always)]
    pub(super) fn supply(&self, address: u64, length: u8, now: u64) -> Supply {
        let mut supply = Supply {
            ready: 0,
            sequence: 0,
            queued_until: u64::MAX,
        };
        for (word, mut wanted) in words(address, length) {
            let mut number = self.newest[word as usize % BUCKETS];
            while let Some(piece) = self
                .piece(number)
                .filter(|piece| wanted != 0 && piece.commit >= now)
            {
                if piece.word == word && piece.bytes & wanted != 0 {
                    wanted &= !piece.bytes;
                    supply.queued_until = supply.queued_until.min(piece.commit + 1);
                    if piece.ready > supply.ready {
                        (supply.ready, supply.sequence) = (piece.ready, piece.sequence);
                    }
                }
                number = piece.older;
            }
            if wanted != 0 {
                supply.queued_until = 0;
            }
        }
        supply
    }
}
