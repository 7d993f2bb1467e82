//! Seeded data, and the awkward places where a kernel can be handed it.

#![allow(unsafe_code)]

use cyclesmith_crypto::Buffer;

pub(crate) fn bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub(crate) fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}

/// Cuts `data` at seeded places. Empty, tiny and several-batch pieces are all likely.
pub(crate) fn pieces(seed: u64, mut data: &mut [u8]) -> Vec<&mut [u8]> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut pieces = Vec::new();
    while !data.is_empty() {
        let most = [3, 20, 70, 700][rng.usize(..4)].min(data.len());
        let (piece, rest) = data.split_at_mut(rng.usize(..=most));
        pieces.push(piece);
        data = rest;
    }
    pieces
}

/// The largest page size of the systems that the tests run on.
const PAGE: usize = 1 << 16;

/// Memory with a page on either side that traps any access.
pub(crate) struct Guarded(&'static mut [u8]);

impl Guarded {
    pub(crate) fn new() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new and never freed, and the slice is its accessible middle.
        unsafe {
            let start = libc::mmap(
                std::ptr::null_mut(),
                3 * PAGE,
                libc::PROT_NONE,
                flags,
                -1,
                0,
            );
            assert_ne!(start, libc::MAP_FAILED);
            let middle = start.byte_add(PAGE);
            assert_eq!(
                libc::mprotect(middle, PAGE, libc::PROT_READ | libc::PROT_WRITE),
                0
            );
            Self(std::slice::from_raw_parts_mut(middle.cast(), PAGE))
        }
    }

    /// Copies `data` to one of three places: against the first guard, against the second, or at an
    /// alignment that changes with the length and with `skew`.
    pub(crate) fn place(&mut self, data: &[u8], place: usize, skew: usize) -> &mut [u8] {
        let start = [
            0,
            PAGE - data.len(),
            (data.len() / 8 + data.len() + skew) % 64,
        ][place];
        let slot = &mut self.0[start..][..data.len()];
        slot.copy_from_slice(data);
        slot
    }
}

/// Runs a cipher call in every placement, in place and not.
pub(crate) struct Placements(Guarded, Guarded);

impl Placements {
    pub(crate) fn new() -> Self {
        Self(Guarded::new(), Guarded::new())
    }

    pub(crate) fn check(
        &mut self,
        label: &str,
        input: &[u8],
        expected: &[u8],
        call: impl Fn(Buffer<'_>),
    ) {
        for place in 0..3 {
            let source = self.0.place(input, place, 0);
            let output = self.1.place(&vec![0xa5; input.len()], place, 13);
            call(Buffer::separate(source, output).unwrap());
            assert!(
                output == expected,
                "{label}, {} bytes, separate",
                input.len()
            );
            assert!(source == input, "{label} changed its input");
            call((&mut *source).into());
            assert!(
                source == expected,
                "{label}, {} bytes, in place",
                input.len()
            );
        }
    }
}
