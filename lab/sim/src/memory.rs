//! Guest memory: one window of the address space, with permissions for each KiB of it.

use std::ops::Range;

use crate::fault::Reason;

/// The distance from the lowest mapped address to the highest can be at most this.
pub(crate) const MEMORY_LIMIT: u64 = 1 << 30;

const GRANULE: usize = 1024;

/// The least that is taken from the hole beyond what is needed, since taking any moves everything.
const LEAST_SLACK: usize = 64 << 10;

/// What a program may do with a stretch of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions(u8);

const READ: u8 = 1;
const WRITE: u8 = 2;
const EXECUTE: u8 = 4;
/// Kept beside a granule's permissions: it has had some, so it may hold more than zeros.
const USED: u8 = 8;

impl Permissions {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const CONSTANT: Self = Self(READ);
    pub const DATA: Self = Self(READ | WRITE);
    pub const CODE: Self = Self(READ | EXECUTE);

    /// From the bits that `mmap` takes. Whatever may be used may be read.
    pub(crate) fn from_protection(bits: u64) -> Self {
        match bits as u8 & (READ | WRITE | EXECUTE) {
            0 => Self::NONE,
            some => Self(some | READ),
        }
    }
}

impl std::ops::BitOr for Permissions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Tells whether a table load would read a word stored since that table's last sync.
struct TableStamps {
    /// For each 4-byte word, the period in which it was last stored.
    stored: Vec<u32>,
    /// For each table, the period that its last sync ended.
    synced: [u32; 256],
    period: u32,
}

#[derive(Default)]
pub struct Memory {
    base: u64,
    /// The offsets in the window that the host has no memory for, and that have no permissions. A
    /// program mostly uses the two ends of its window, and the host's address space may be capped.
    hole: Range<usize>,
    /// The window, less the hole.
    bytes: Vec<u8>,
    permissions: Vec<u8>,
    stamps: Option<Box<TableStamps>>,
}

impl Memory {
    pub(crate) fn new(has_table_loads: bool) -> Self {
        let stamps = TableStamps {
            stored: Vec::new(),
            synced: [0; 256],
            period: 1,
        };
        Memory {
            stamps: has_table_loads.then(|| Box::new(stamps)),
            ..Memory::default()
        }
    }

    /// Puts `bytes` at `address`, and lets the program use the KiBs that they touch.
    pub fn map(
        &mut self,
        address: u64,
        bytes: &[u8],
        permissions: Permissions,
    ) -> Result<(), Reason> {
        self.map_zeros(address, bytes.len() as u64, permissions)?;
        if let Some(offsets) = self.offsets(address, bytes.len()) {
            let range = self.indices(&offsets);
            self.bytes[range].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// Like [`map`](Self::map), leaving the contents alone: zeros, if they were never written.
    pub fn map_zeros(
        &mut self,
        address: u64,
        length: u64,
        permissions: Permissions,
    ) -> Result<(), Reason> {
        if length > 0 {
            self.reserve(address..address.checked_add(length).ok_or(Reason::MemoryLimit)?)?;
            let start = (address - self.base) as usize;
            let offsets = start..start + length as usize;
            self.provide(&offsets);
            for granule in &mut self.permissions[granules(&offsets)] {
                *granule |= permissions.0 | USED;
            }
        }
        Ok(())
    }

    fn span(&self, range: &Range<u64>) -> Range<usize> {
        self.offsets(range.start, (range.end - range.start) as usize)
            .unwrap_or(0..0)
    }

    /// Sets the permissions of a stretch of the window, and says whether it held code.
    pub(crate) fn protect(&mut self, range: Range<u64>, permissions: Permissions) -> bool {
        let span = self.span(&range);
        if permissions != Permissions::NONE {
            self.provide(&span);
        }
        let granules = &mut self.permissions[granules(&span)];
        let held_code = granules.iter().any(|allowed| allowed & EXECUTE != 0);
        for granule in granules {
            *granule = match permissions {
                Permissions::NONE => *granule & USED,
                some => some.0 | USED,
            };
        }
        held_code
    }

    /// Zeroes a stretch of the window, without making the host find memory for untouched pages.
    pub(crate) fn clear(&mut self, range: Range<u64>) {
        let span = self.indices(&self.span(&range));
        for chunk in self.bytes[span].chunks_mut(GRANULE) {
            if *chunk != [0; GRANULE][..chunk.len()] {
                chunk.fill(0);
            }
        }
    }

    pub(crate) fn copy(&mut self, from: Range<u64>, to: u64) {
        let (from, to) = (
            self.indices(&self.span(&from)),
            self.index((to - self.base) as usize),
        );
        self.bytes.copy_within(from, to);
    }

    /// Widens the window to take in `range`.
    pub(crate) fn reserve(&mut self, range: Range<u64>) -> Result<(), Reason> {
        let old = match self.length() {
            0 => range.clone(),
            length => self.base..self.base + length as u64,
        };
        let base = range.start.min(old.start) / GRANULE as u64 * GRANULE as u64;
        // Leaving the top of the address space free keeps address arithmetic from wrapping.
        let end = range.end.max(old.end);
        if end - base > MEMORY_LIMIT || end > 1 << 62 {
            return Err(Reason::MemoryLimit);
        }
        let length = ((end - base) as usize).next_multiple_of(GRANULE);
        if length == self.length() {
            return Ok(());
        }
        if self.permissions.is_empty() {
            self.base = base;
        }
        let shift = (self.base - base) as usize;
        let holes = [
            0..shift,
            self.hole.start + shift..self.hole.end + shift,
            self.length() + shift..length,
        ];
        let widest = holes.into_iter().max_by_key(Range::len);
        self.rearrange(base, length, widest.unwrap_or_default());
        Ok(())
    }

    /// Narrows the hole, from the nearer side, until it leaves out `offsets`.
    fn provide(&mut self, offsets: &Range<usize>) {
        let (hole, needed) = (self.hole.clone(), granules(offsets));
        let (start, end) = (needed.start * GRANULE, needed.end * GRANULE);
        if start.max(hole.start) >= end.min(hole.end) {
            return;
        }
        let slack = (self.bytes.len() / 4)
            .next_multiple_of(GRANULE)
            .max(LEAST_SLACK);
        let hole = match end - hole.start <= hole.end - start {
            true => (end + slack).min(hole.end)..hole.end,
            false => hole.start..start.saturating_sub(slack).max(hole.start),
        };
        self.rearrange(self.base, self.length(), hole);
    }

    /// Moves everything to a window that is no smaller, and whose hole was never used.
    fn rearrange(&mut self, base: u64, length: usize, hole: Range<usize>) {
        let size = length - hole.len();
        let mut new = Memory {
            base,
            hole,
            bytes: vec![0; size],
            permissions: vec![0; length / GRANULE],
            stamps: None,
        };
        let mut stored = vec![0; if self.stamps.is_some() { size / 4 } else { 0 }];
        let used = self.permissions.iter().enumerate();
        for (granule, &allowed) in used.filter(|(_, allowed)| **allowed != 0) {
            let offset = granule * GRANULE + (self.base - base) as usize;
            new.permissions[offset / GRANULE] = allowed;
            let (from, to) = (self.index(granule * GRANULE), new.index(offset));
            copy_unless_zero::<_, GRANULE>(&self.bytes[from..], &mut new.bytes[to..]);
            if let Some(stamps) = &self.stamps {
                copy_unless_zero::<_, { GRANULE / 4 }>(
                    &stamps.stored[from / 4..],
                    &mut stored[to / 4..],
                );
            }
        }
        new.stamps = self.stamps.take();
        if let Some(stamps) = &mut new.stamps {
            stamps.stored = stored;
        }
        *self = new;
    }

    /// Of the window.
    fn length(&self) -> usize {
        self.permissions.len() * GRANULE
    }

    /// Where an offset outside the hole is in `bytes`.
    #[inline(always)]
    fn index(&self, offset: usize) -> usize {
        let Range { start, end } = self.hole;
        offset - if offset >= end { end - start } else { 0 }
    }

    /// Where those of `offsets` that are outside the hole are in `bytes`.
    fn indices(&self, offsets: &Range<usize>) -> Range<usize> {
        let Range { start, end } = self.hole;
        let index = |offset: usize| offset - (offset.clamp(start, end) - start);
        index(offsets.start)..index(offsets.end)
    }

    #[inline(always)]
    fn offsets(&self, address: u64, length: usize) -> Option<Range<usize>> {
        let start = usize::try_from(address.wrapping_sub(self.base)).ok()?;
        Some(
            start
                ..start
                    .checked_add(length)
                    .filter(|&end| end <= self.length())?,
        )
    }

    fn allowed(&self, address: u64, length: usize, wanted: u8) -> Option<Range<usize>> {
        if length == 0 {
            return Some(0..0);
        }
        let range = self.offsets(address, length)?;
        self.permissions[granules(&range)]
            .iter()
            .all(|allowed| allowed & wanted != 0)
            .then(|| self.indices(&range))
    }

    /// The bytes at `address`, if the program could read them.
    pub fn read(&self, address: u64, length: usize) -> Option<&[u8]> {
        Some(&self.bytes[self.allowed(address, length, READ)?])
    }

    /// The bytes at `address`, if the program could write them.
    pub fn writable(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let range = self.allowed(address, length, WRITE)?;
        Some(&mut self.bytes[range])
    }

    /// Up to `most` bytes of code from `address`.
    pub(crate) fn code(&self, address: u64, most: usize) -> &[u8] {
        let range = (1..=most)
            .rev()
            .find_map(|length| self.allowed(address, length, EXECUTE));
        &self.bytes[range.unwrap_or(0..0)]
    }

    /// The index of an access of at most one granule.
    #[inline(always)]
    fn locate(&self, address: u64, length: usize, wanted: u8) -> Option<usize> {
        let start = usize::try_from(address.wrapping_sub(self.base)).ok()?;
        let mut allowed = *self.permissions.get(start / GRANULE)?;
        if start % GRANULE > GRANULE - length {
            allowed &= self.permissions.get(start / GRANULE + 1)?;
        }
        (allowed & wanted != 0).then(|| self.index(start))
    }

    #[inline(always)]
    pub(crate) fn load(&self, address: u64, length: usize) -> Option<u128> {
        let start = self.locate(address, length, READ)?;
        let mut word = [0; 16];
        word[..length].copy_from_slice(self.bytes.get(start..start + length)?);
        Some(u128::from_le_bytes(word))
    }

    #[inline(always)]
    pub(crate) fn store(&mut self, address: u64, length: usize, value: u128) -> Option<()> {
        let start = self.locate(address, length, WRITE)?;
        self.bytes
            .get_mut(start..start + length)?
            .copy_from_slice(&value.to_le_bytes()[..length]);
        if let Some(stamps) = &mut self.stamps {
            stamps.stored[start / 4..(start + length).div_ceil(4)].fill(stamps.period);
        }
        Some(())
    }

    /// Whether some of a readable stretch was stored after the last sync of `table`.
    #[inline(always)]
    pub(crate) fn is_stale(&self, address: u64, length: usize, table: u8) -> bool {
        let start = self.index((address - self.base) as usize);
        self.stamps.as_ref().is_some_and(|stamps| {
            let synced = stamps.synced[usize::from(table)];
            stamps.stored[start / 4..(start + length).div_ceil(4)]
                .iter()
                .any(|&period| period > synced)
        })
    }

    pub(crate) fn sync_table(&mut self, table: u8) {
        if let Some(stamps) = &mut self.stamps {
            stamps.synced[usize::from(table)] = stamps.period;
            // After 2^32 syncs nothing counts as stale any more, which errs on the quiet side.
            stamps.period = stamps.period.saturating_add(1);
        }
    }
}

fn granules(offsets: &Range<usize>) -> Range<usize> {
    offsets.start / GRANULE..offsets.end.div_ceil(GRANULE)
}

/// The host hands out zeroed pages only as they are written, so zeros are better left alone.
fn copy_unless_zero<T: Copy + Default + PartialEq, const N: usize>(from: &[T], to: &mut [T]) {
    if from[..N] != [T::default(); N] {
        to[..N].copy_from_slice(&from[..N]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_takes_room_only_at_its_ends_and_keeps_everything_as_they_grow() {
        const MIB: u64 = 1 << 20;
        let mut memory = Memory::new(true);
        memory.reserve(MIB..1000 * MIB).unwrap();
        // The hole narrows from each side in turn, the window widens both ways, and the hole closes.
        let places = [1, 999, 20, 970, 0, 1010, 60, 900, 500, 300, 120, 100].map(|at| at * MIB);
        for (step, &place) in places.iter().enumerate() {
            let hidden = places[0]..places[0] + 4096;
            memory.protect(hidden.clone(), Permissions::NONE);
            memory
                .map_zeros(place, 12 * MIB, Permissions::DATA)
                .unwrap();
            memory.protect(hidden, Permissions::DATA);
            memory.store(place + 1020, 8, (place + 1).into()).unwrap();
            for &earlier in &places[..=step] {
                assert_eq!(memory.load(earlier + 1020, 8), Some((earlier + 1).into()));
                assert_eq!(
                    memory.read(earlier + 1020, 8).unwrap(),
                    (earlier + 1).to_le_bytes()
                );
                assert!(memory.is_stale(earlier + 1020, 8, 0) && !memory.is_stale(earlier, 8, 0));
            }
            assert_eq!(memory.load(400 * MIB, 1), None);
            if step == 1 {
                assert!(memory.bytes.len() < 64 << 20);
                memory.clear(2 * MIB..999 * MIB);
            }
        }
        assert!(memory.hole.is_empty());
    }

    #[test]
    fn the_widest_gap_between_mappings_takes_no_room() {
        let mut memory = Memory::new(false);
        let places = [0x2_0000, 0, 16 << 20, 272 << 20, (272 << 20) + 4096];
        for place in places {
            memory
                .map(place, &place.to_le_bytes(), Permissions::DATA)
                .unwrap();
        }
        assert!(memory.bytes.len() < 32 << 20);
        for place in places {
            assert_eq!(memory.load(place, 8), Some(place.into()));
        }
    }
}
