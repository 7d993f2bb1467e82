//! Guest memory: a sparse address space, with permissions for each KiB of it.

mod access;
mod devices;
mod frames;
mod journal;
mod permissions;
mod sharing;
mod tables;
mod windows;

use std::ops::Range;

use cyclesmith_target::Target;
use rangemap::RangeMap;

pub(crate) use self::devices::DeviceStore;
use self::devices::Devices;
use self::frames::Frames;
pub(crate) use self::frames::PERMISSION_BITS;
pub use self::journal::Change;
use self::permissions::EXECUTE;
pub use self::permissions::Permissions;
pub(crate) use self::permissions::{READ, UNRESERVED};
use self::sharing::Sharing;
use self::tables::TableStamps;
pub(crate) use self::windows::{HostView, WINDOWS, Window, Windows};
use crate::fault::Reason;

/// The distance from the lowest mapped address to the highest can be at most this, as under Sv39.
pub(crate) const WIDEST_SPAN: u64 = 1 << 38;
/// Leaving the top of the address space free keeps address arithmetic from wrapping.
pub(crate) const ADDRESS_END: u64 = (1u64 << 30).wrapping_neg();

pub(crate) const GRANULE: usize = 1024;

#[derive(Default)]
pub struct Memory {
    /// Whole granules that allow something.
    regions: RangeMap<u64, Permissions>,
    frames: Frames,
    /// The most bytes that may be written, if there is a limit.
    capacity: Option<u64>,
    is_exhausted: bool,
    stamps: Option<Box<TableStamps>>,
    sharing: Sharing,
    devices: Devices,
    journal: Option<Vec<Change>>,
}

impl Memory {
    /// An empty memory for harts with the target's instruction set.
    pub fn new(target: &Target) -> Self {
        let instructions = target.isa().instructions.iter();
        let mut meanings = instructions.map(|instruction| &instruction.meaning);
        let has_tables = meanings.any(|meaning| meaning.loads_from_table());
        Memory {
            stamps: has_tables.then(|| Box::new(TableStamps::new())),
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
        self.overwrite(address, bytes).ok_or(Reason::MemoryLimit)
    }

    /// Like [`map`](Self::map), leaving the contents alone: zeros, if they were never written.
    pub fn map_zeros(
        &mut self,
        address: u64,
        length: u64,
        permissions: Permissions,
    ) -> Result<(), Reason> {
        if length == 0 {
            return Ok(());
        }
        let end = (address.checked_add(length)).filter(|&end| end <= ADDRESS_END);
        let range = whole_granules(&(address..end.ok_or(Reason::MemoryLimit)?));
        let ends = [
            self.regions.first_range_value(),
            self.regions.last_range_value(),
        ];
        let span = (ends.into_iter().flatten()).fold(range.clone(), |span, (region, _)| {
            span.start.min(region.start)..span.end.max(region.end)
        });
        if span.end - span.start > WIDEST_SPAN {
            return Err(Reason::MemoryLimit);
        }
        let widened = Vec::from_iter(self.regions.overlapping(&range).map(|(region, &old)| {
            let common = region.start.max(range.start)..region.end.min(range.end);
            (common, old | permissions)
        }));
        self.regions.insert(range.clone(), permissions);
        self.regions.extend(widened);
        self.apply_permissions(range);
        Ok(())
    }

    /// Sets the permissions of a stretch, which the caller keeps within [`WIDEST_SPAN`] of the rest.
    /// If it held code, every hart decodes afresh.
    pub(crate) fn protect(&mut self, range: Range<u64>, permissions: Permissions) {
        if range.is_empty() {
            return;
        }
        let range = whole_granules(&range);
        if (self.regions.overlapping(&range)).any(|(_, old)| old.0 & EXECUTE != 0) {
            self.invalidate_code();
        }
        match permissions {
            Permissions::NONE => self.regions.remove(range.clone()),
            some => self.regions.insert(range.clone(), some),
        }
        self.apply_permissions(range);
    }

    pub(crate) fn permissions(&self, address: u64) -> Permissions {
        (self.regions.get(&address).copied()).unwrap_or(Permissions::NONE)
    }

    pub(crate) fn writable_bytes(&self, range: &Range<u64>) -> u64 {
        let regions = self.regions.overlapping(range);
        let writable = regions.filter(|(_, permissions)| permissions.is_writable());
        writable
            .map(|(region, _)| region.end.min(range.end) - region.start.max(range.start))
            .sum()
    }

    fn apply_permissions(&mut self, range: Range<u64>) {
        self.break_reservations(range.clone());
        for granule in self.frames.listed(&range) {
            self.refresh(granule);
        }
    }

    /// Works out afresh what the short paths may do with the granule of `address`.
    fn refresh(&mut self, address: u64) {
        let granule = whole_granules(&(address..address + 1));
        let barred = match self.sharing.watches(&granule) || self.devices.watches(&granule) {
            true => UNRESERVED,
            false => 0,
        };
        (self.frames).permit(address, self.permissions(address).0 & !barred);
    }

    /// Zeroes a stretch, and gives back the memory of the whole granules in it.
    pub(crate) fn clear(&mut self, range: Range<u64>) {
        self.break_reservations(range.clone());
        for granule in self.frames.listed(&range) {
            let part = range.start.max(granule)..range.end.min(granule + GRANULE as u64);
            let length = (part.end - part.start) as usize;
            if self.contents(&part) != [0; GRANULE][..length] {
                self.overwrite(part.start, &[0; GRANULE][..length]);
            }
            if length == GRANULE {
                self.frames.remove(granule);
            }
        }
    }

    /// Moves whole granules to a stretch of zeros, and leaves zeros behind.
    pub(crate) fn relocate(&mut self, from: Range<u64>, to: u64) {
        for granule in self.frames.listed(&from) {
            let frame = *self.frames.frame(granule);
            self.clear(granule..granule + GRANULE as u64);
            if frame != [0; GRANULE] {
                self.overwrite(to + (granule - from.start), &frame);
            }
        }
    }

    /// From now on, a write that needs memory beyond this many bytes fails.
    pub(crate) fn set_capacity(&mut self, bytes: u64) {
        self.capacity = Some(bytes);
    }

    /// Whether a write has failed for that reason.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// The number of the frame that a write to `address` goes to.
    fn frame_to_write(&mut self, address: u64) -> Option<usize> {
        if let number @ 1.. = self.frames.number(address) {
            return Some(number);
        }
        if (self.capacity).is_some_and(|most| self.frames.bytes_in_use() >= most) {
            self.is_exhausted = true;
            return None;
        }
        let number = self.frames.add(address);
        if let Some(stamps) = &mut self.stamps {
            stamps.reset(number);
        }
        self.refresh(address);
        Some(number)
    }
}

fn whole_granules(addresses: &Range<u64>) -> Range<u64> {
    let within = GRANULE as u64 - 1;
    addresses.start & !within..addresses.end.saturating_add(within) & !within
}

/// Where `length` bytes from `address` lie in their granule, which they may overrun.
#[inline(always)]
fn within_granule(address: u64, length: usize) -> Range<usize> {
    let start = address as usize % GRANULE;
    start..start + length
}

/// Cuts a stretch where granules meet, and gives each piece's address and its place in its granule.
fn pieces(mut address: u64, mut length: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    std::iter::from_fn(move || {
        let whole = within_granule(address, length);
        let piece = (address, whole.start..whole.end.min(GRANULE));
        (address, length) = (address + piece.1.len() as u64, length - piece.1.len());
        Some(piece).filter(|(_, within)| !within.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn only_what_is_written_takes_room_and_it_is_kept_as_the_table_grows() {
        let mut memory = Memory {
            stamps: Some(Box::new(TableStamps::new())),
            ..Memory::default()
        };
        memory.map_zeros(0, 8192 * MIB, Permissions::DATA).unwrap();
        let places = [500, 999, 20, 5000, 0, 8000, 60].map(|at| at * MIB);
        for (step, &place) in places.iter().enumerate() {
            let hidden = places[0]..places[0] + 4096;
            memory.protect(hidden.clone(), Permissions::NONE);
            assert_eq!(memory.load(hidden.start + 1020, 8), None);
            memory.protect(hidden, Permissions::DATA);
            let value = u128::from(!place);
            memory.store(place + 1020, 8, value).unwrap();
            for &earlier in &places[..=step] {
                assert_eq!(memory.load(earlier + 1020, 8), Some((!earlier).into()));
                let bytes = memory.read(earlier + 1020, 8).unwrap();
                assert_eq!(*bytes, (!earlier).to_le_bytes());
                assert!(memory.is_stale(earlier + 1020, 8, 0) && !memory.is_stale(earlier, 8, 0));
            }
            assert_eq!(memory.load(400 * MIB, 1), Some(0));
            assert_eq!(memory.load(8192 * MIB - 1, 2), None);
        }
        assert_eq!(memory.frames.bytes_in_use(), 2048 * places.len() as u64);
        memory.relocate(0..MIB, MIB);
        assert_eq!(memory.load(1020, 8), Some(0));
        memory.clear(MIB + 1026..8192 * MIB);
        assert_eq!(memory.load(MIB + 1020, 8), Some(0xffff_ffff_ffff));
        assert_eq!(memory.frames.bytes_in_use(), 2048);
    }

    #[test]
    fn a_store_that_is_partly_forbidden_or_past_the_capacity_fails() {
        let mut memory = Memory::default();
        memory.map_zeros(0, 2048, Permissions::DATA).unwrap();
        memory.set_capacity(1024);
        assert_eq!(memory.store(2044, 8, u128::MAX), None);
        assert_eq!(memory.load(2044, 4), Some(0));
        assert_eq!(memory.store(0, 8, 1), Some(()));
        assert!(!memory.is_exhausted());
        assert_eq!(memory.store(1024, 8, 1), None);
        assert!(memory.is_exhausted());
        let too_far = memory.map_zeros(WIDEST_SPAN, 1, Permissions::DATA);
        assert_eq!(too_far, Err(Reason::MemoryLimit));
    }
}
