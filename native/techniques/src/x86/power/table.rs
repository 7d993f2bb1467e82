//! Layouts for the table of powers, whose index is secret.

use cyclesmith_crypto::internals::masked_scan;

use super::modulus::Limbs;
use crate::buffer::Aligned;
use crate::experiment::Lack;

pub(super) trait Table<const N: usize> {
    fn store(&mut self, index: usize, entry: &Limbs<N>);
    fn load(&self, index: usize, entry: &mut Limbs<N>);
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Bytes,
    Words,
    Dwords,
    Scan4,
    Scan5,
}

impl Layout {
    /// The bits in an index. The tutorial's are the most for which a piece of every entry fits one
    /// cache line, but for bytes, where it takes OpenSSL's.
    pub(super) fn window(self) -> usize {
        match self {
            Self::Dwords | Self::Scan4 => 4,
            Self::Bytes | Self::Words | Self::Scan5 => 5,
        }
    }

    pub(super) fn leaks(self) -> bool {
        !matches!(self, Self::Scan4 | Self::Scan5)
    }

    pub(super) fn table<const N: usize>(self) -> Result<Box<dyn Table<N>>, Lack> {
        let bytes = || Aligned::new(&vec![0; (8 * N) << self.window()]);
        Ok(match self {
            Self::Bytes => Box::new(Scatter::<1, 32>(bytes())),
            Self::Words => Box::new(Scatter::<2, 32>(bytes())),
            Self::Dwords => Box::new(Scatter::<4, 16>(bytes())),
            Self::Scan4 | Self::Scan5 => Box::new(Scan {
                limbs: Aligned::new(&vec![0; N << self.window()]),
                scan: masked_scan().ok_or(Lack("avx2"))?,
            }),
        })
    }
}

/// Each entry in pieces of `PIECE` bytes, beside the same piece of the others, so that a read
/// touches every cache line. **Unsafe**: the index still leaks through the cache's banks
/// (CacheBleed, 2016).
struct Scatter<const PIECE: usize, const ENTRIES: usize>(Aligned<u8>);

impl<const N: usize, const PIECE: usize, const ENTRIES: usize> Table<N>
    for Scatter<PIECE, ENTRIES>
{
    fn store(&mut self, index: usize, entry: &Limbs<N>) {
        let table = &mut self.0[..8 * N * ENTRIES];
        let rows = table
            .as_chunks_mut::<PIECE>()
            .0
            .as_chunks_mut::<ENTRIES>()
            .0;
        for (rows, limb) in rows.chunks_exact_mut(8 / PIECE).zip(entry) {
            for (row, piece) in rows.iter_mut().zip(limb.to_le_bytes().as_chunks().0) {
                row[index % ENTRIES] = *piece;
            }
        }
    }

    fn load(&self, index: usize, entry: &mut Limbs<N>) {
        let table = &self.0[..8 * N * ENTRIES];
        let rows = table.as_chunks::<PIECE>().0.as_chunks::<ENTRIES>().0;
        for (rows, limb) in rows.chunks_exact(8 / PIECE).zip(entry) {
            *limb = rows.iter().rev().fold(0, |limb, row| {
                let mut piece = [0; 8];
                piece[..PIECE].copy_from_slice(&row[index % ENTRIES]);
                limb << (8 * PIECE) | u64::from_le_bytes(piece)
            });
        }
    }
}

/// The library's: a read goes over the whole table, and masks all but one entry.
struct Scan<F> {
    limbs: Aligned<u64>,
    scan: F,
}

impl<const N: usize, F: Fn(&mut [u64], &[u64], u64)> Table<N> for Scan<F> {
    fn store(&mut self, index: usize, entry: &Limbs<N>) {
        self.limbs.as_chunks_mut().0[index] = *entry;
    }

    fn load(&self, index: usize, entry: &mut Limbs<N>) {
        (self.scan)(entry, &self.limbs, index as u64);
    }
}
