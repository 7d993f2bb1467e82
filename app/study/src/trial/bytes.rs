//! The keys and messages that are timed.

/// The same bytes on every run, for keys and messages that only have to look random.
pub fn seeded(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Bytes that start on a cache line, so that a timing doesn't depend on the allocator.
pub(super) struct Aligned {
    storage: Vec<u8>,
    start: usize,
    len: usize,
}

impl Aligned {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let storage = vec![0; bytes.len() + 63];
        let start = storage.as_ptr().addr().wrapping_neg() % 64;
        let mut aligned = Self {
            storage,
            start,
            len: bytes.len(),
        };
        aligned.bytes().copy_from_slice(bytes);
        aligned
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}
