//! The host's memory behind the granules that have been written. No other granule costs anything.

use std::ops::Range;

use super::GRANULE;
use super::permissions::READ;
use super::windows::{Table, Windows};

/// An entry of the table has the permissions in its low bits, and above them the frame's number.
pub(crate) const PERMISSION_BITS: u32 = 4;
const PERMISSIONS: u32 = (1 << PERMISSION_BITS) - 1;
/// Entries in one of the host's pages.
const TABLE_PAGE: usize = 1024;

pub(super) type Frame = [u8; GRANULE];

pub(super) struct Frames {
    /// The granule that the table starts with.
    first: u64,
    /// An entry for each granule from the lowest that was used to the highest, or zero. The host
    /// finds memory only for the pages of it that are written.
    table: Vec<u32>,
    /// The first is all zeros, and stands for every granule that has none.
    frames: Vec<Frame>,
    spare: Vec<usize>,
    /// Present once code has been translated.
    pub(super) windows: Option<Box<Windows>>,
}

impl Default for Frames {
    fn default() -> Self {
        Frames {
            first: 0,
            table: Vec::new(),
            frames: vec![[0; GRANULE]],
            spare: Vec::new(),
            windows: None,
        }
    }
}

impl Frames {
    pub(super) fn bytes_in_use(&self) -> u64 {
        ((self.frames.len() - 1 - self.spare.len()) * GRANULE) as u64
    }

    #[inline(always)]
    fn index(&self, address: u64) -> usize {
        usize::try_from((address / GRANULE as u64).wrapping_sub(self.first)).unwrap_or(usize::MAX)
    }

    /// The number of an address's frame, if it has one that allows what is `wanted`.
    #[inline(always)]
    pub(super) fn allowing(&self, address: u64, wanted: u8) -> Option<usize> {
        let entry = *self.table.get(self.index(address))?;
        (entry & u32::from(wanted) != 0).then_some((entry >> PERMISSION_BITS) as usize)
    }

    /// Zero if it has none.
    #[inline(always)]
    pub(super) fn number(&self, address: u64) -> usize {
        let entry = self.table.get(self.index(address));
        entry.map_or(0, |entry| (entry >> PERMISSION_BITS) as usize)
    }

    #[inline(always)]
    pub(super) fn bytes(&self, number: usize, within: Range<usize>) -> Option<&[u8]> {
        self.frames.get(number)?.get(within)
    }

    #[inline(always)]
    pub(super) fn bytes_mut(&mut self, number: usize, within: Range<usize>) -> Option<&mut [u8]> {
        self.frames.get_mut(number)?.get_mut(within)
    }

    #[inline(always)]
    pub(super) fn first_byte(&mut self) -> *mut u8 {
        self.frames.as_mut_ptr().cast()
    }

    #[inline(always)]
    pub(super) fn table(&self) -> Table {
        Table {
            entries: self.table.as_ptr(),
            first_granule: self.first,
            length: self.table.len(),
        }
    }

    /// Comes with any change to a granule's frame or permissions.
    fn close_window(&mut self, address: u64) {
        if let Some(windows) = &mut self.windows {
            windows.close(address);
        }
    }

    pub(super) fn frame(&self, address: u64) -> &Frame {
        &self.frames[self.number(address)]
    }

    /// The address of each granule that `range` touches and that has an entry.
    pub(super) fn listed(&self, range: &Range<u64>) -> Vec<u64> {
        let within = |granule: u64| {
            (granule.saturating_sub(self.first)).min(self.table.len() as u64) as usize
        };
        let granule = GRANULE as u64;
        let indices = within(range.start / granule)..within(range.end.div_ceil(granule));
        let indices = indices.filter(|&index| self.table[index] != 0);
        Vec::from_iter(indices.map(|index| (self.first + index as u64) * granule))
    }

    /// Does nothing to a granule with no entry.
    pub(super) fn permit(&mut self, address: u64, permissions: u8) {
        self.close_window(address);
        let index = self.index(address);
        if let Some(entry) = self.table.get_mut(index).filter(|entry| **entry != 0) {
            let has_frame = *entry > PERMISSIONS;
            let permissions = if has_frame {
                permissions
            } else {
                permissions & READ
            };
            *entry = *entry & !PERMISSIONS | u32::from(permissions);
        }
    }

    fn entry(&mut self, address: u64) -> &mut u32 {
        if self.index(address) >= self.table.len() {
            self.widen(address / GRANULE as u64);
        }
        let index = self.index(address);
        &mut self.table[index]
    }

    /// Lets the short path read a granule, which gives zeros if it has no frame.
    pub(super) fn let_read(&mut self, address: u64) {
        *self.entry(address) |= u32::from(READ);
    }

    /// Gives a granule a frame of zeros that allows nothing, and returns its number.
    pub(super) fn add(&mut self, address: u64) -> usize {
        self.close_window(address);
        let number = self.spare.pop().unwrap_or_else(|| {
            // Doubling could pass a cap on the host's address space long before the program does.
            if self.frames.len() == self.frames.capacity() {
                self.frames.reserve_exact(self.frames.len() / 8 + 64);
            }
            self.frames.push([0; GRANULE]);
            self.frames.len() - 1
        });
        *self.entry(address) = (number as u32) << PERMISSION_BITS;
        number
    }

    /// For a granule that has an entry.
    pub(super) fn remove(&mut self, address: u64) {
        self.close_window(address);
        let (index, number) = (self.index(address), self.number(address));
        self.table[index] = 0;
        if number > 0 {
            self.frames[number].fill(0);
            self.spare.push(number);
        }
    }

    fn widen(&mut self, granule: u64) {
        if self.table.is_empty() {
            self.first = granule;
        }
        let (end, slack) = (
            self.first + self.table.len() as u64,
            (self.table.len() / 4 + TABLE_PAGE) as u64,
        );
        let (first, end) = match granule < self.first {
            true => (granule.saturating_sub(slack), end),
            false => (self.first, granule + slack),
        };
        let mut table = vec![0; (end - first) as usize];
        let places = table[(self.first - first) as usize..].chunks_mut(TABLE_PAGE);
        for (old, new) in self.table.chunks(TABLE_PAGE).zip(places) {
            if *old != [0; TABLE_PAGE][..old.len()] {
                new[..old.len()].copy_from_slice(old);
            }
        }
        (self.first, self.table) = (first, table);
    }
}
