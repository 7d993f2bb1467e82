//! Guest memory: one window of the address space, with permissions for each KiB of it.

use std::ops::Range;

use crate::fault::Reason;

/// The distance from the lowest mapped address to the highest can be at most this.
pub(crate) const MEMORY_LIMIT: u64 = 1 << 30;

const GRANULE: usize = 1024;

/// What a program may do with a stretch of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions(u8);

const READ: u8 = 1;
const WRITE: u8 = 2;
const EXECUTE: u8 = 4;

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
    /// The host hands out zeroed pages only as they are touched, so a sparse window is cheap.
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
        if let Some(range) = self.offsets(address, bytes.len()) {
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
            for granule in &mut self.permissions[granules(&(start..start + length as usize))] {
                *granule |= permissions.0;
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
        let granules = granules(&self.span(&range));
        let granules = &mut self.permissions[granules];
        let held_code = granules.iter().any(|allowed| allowed & EXECUTE != 0);
        granules.fill(permissions.0);
        held_code
    }

    /// Zeroes a stretch of the window, without making the host find memory for untouched pages.
    pub(crate) fn clear(&mut self, range: Range<u64>) {
        let span = self.span(&range);
        for chunk in self.bytes[span].chunks_mut(GRANULE) {
            if *chunk != [0; GRANULE][..chunk.len()] {
                chunk.fill(0);
            }
        }
    }

    pub(crate) fn copy(&mut self, from: Range<u64>, to: u64) {
        let span = self.span(&from);
        self.bytes.copy_within(span, (to - self.base) as usize);
    }

    /// Widens the window to take in `range`.
    pub(crate) fn reserve(&mut self, range: Range<u64>) -> Result<(), Reason> {
        let old = match self.bytes.len() {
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
        if length == self.bytes.len() {
            return Ok(());
        }
        let (mut bytes, mut permissions) = (vec![0; length], vec![0; length / GRANULE]);
        let mut stored = vec![0; if self.stamps.is_some() { length / 4 } else { 0 }];
        for (granule, &allowed) in self
            .permissions
            .iter()
            .enumerate()
            .filter(|(_, allowed)| **allowed != 0)
        {
            let from = granule * GRANULE;
            let to = from + (self.base - base) as usize;
            permissions[to / GRANULE] = allowed;
            bytes[to..][..GRANULE].copy_from_slice(&self.bytes[from..][..GRANULE]);
            if let Some(stamps) = &self.stamps {
                stored[to / 4..][..GRANULE / 4]
                    .copy_from_slice(&stamps.stored[from / 4..][..GRANULE / 4]);
            }
        }
        (self.base, self.bytes, self.permissions) = (base, bytes, permissions);
        if let Some(stamps) = &mut self.stamps {
            stamps.stored = stored;
        }
        Ok(())
    }

    #[inline(always)]
    fn offsets(&self, address: u64, length: usize) -> Option<Range<usize>> {
        let start = usize::try_from(address.wrapping_sub(self.base)).ok()?;
        Some(
            start
                ..start
                    .checked_add(length)
                    .filter(|&end| end <= self.bytes.len())?,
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
            .then_some(range)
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

    /// The offset of an access of at most one granule.
    #[inline(always)]
    fn locate(&self, address: u64, length: usize, wanted: u8) -> Option<usize> {
        let start = usize::try_from(address.wrapping_sub(self.base)).ok()?;
        let mut allowed = *self.permissions.get(start / GRANULE)?;
        if start % GRANULE > GRANULE - length {
            allowed &= self.permissions.get(start / GRANULE + 1)?;
        }
        (allowed & wanted != 0).then_some(start)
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
        let start = (address - self.base) as usize;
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
