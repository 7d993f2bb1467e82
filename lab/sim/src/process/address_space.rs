//! The heap and the mappings. Between the program's image and its stack, the break moves up from the
//! bottom and mappings are taken from the top. Those that don't fit there go above the stack.

use std::ops::Range;

use rangemap::RangeSet;

use super::descriptors::WRITE_ONLY;
use super::errno::{Answer, EEXIST, EFAULT, EINVAL, ENODEV, ENOMEM};
use super::{Notice, Process, Streams};
use crate::memory::{Memory, Permissions, WIDEST_SPAN};

pub(super) const ADDRESS_SPACE: u64 = WIDEST_SPAN;

const WRITABLE: u64 = 2;
const SHARED: u64 = 1;
const FIXED: u64 = 0x10;
const ANONYMOUS: u64 = 0x20;
const NO_RESERVE: u64 = 0x4000;
const STACK: u64 = 0x2_0000;
const FIXED_IF_FREE: u64 = 0x10_0000;

#[derive(Default)]
pub(super) struct AddressSpace {
    /// Below the stack, and above it.
    arenas: [Range<u64>; 2],
    heap_end: u64,
    mapped: RangeSet<u64>,
    /// Mappings that count towards the limit only as they are written.
    unreserved: RangeSet<u64>,
    /// The writable bytes of the rest.
    promised: u64,
    pub(super) limit: u64,
}

impl AddressSpace {
    /// `loaded` is what `memory` holds already.
    pub(super) fn new(
        loaded: [Range<u64>; 2],
        arenas: [Range<u64>; 2],
        limit: u64,
        memory: &Memory,
    ) -> Self {
        AddressSpace {
            heap_end: arenas[0].start,
            arenas,
            mapped: loaded.into(),
            unreserved: RangeSet::new(),
            promised: memory.writable_bytes(&(0..u64::MAX)),
            limit,
        }
    }

    fn is_in_arena(&self, pages: &Range<u64>) -> bool {
        (self.arenas.iter()).any(|arena| arena.start <= pages.start && pages.end <= arena.end)
    }

    fn is_free(&self, pages: &Range<u64>) -> bool {
        pages.is_empty() || self.is_in_arena(pages) && !self.mapped.overlaps(pages)
    }

    pub(super) fn is_mapped(&self, pages: &Range<u64>) -> bool {
        self.mapped.gaps(pages).next().is_none()
    }

    fn room_for(&self, length: u64) -> Option<Range<u64>> {
        let [below, above] = &self.arenas;
        let fits = |gap: &Range<u64>| gap.end - gap.start >= length;
        let highest = self.mapped.gaps(below).filter(fits).last();
        highest.map(|gap| gap.end - length..gap.end).or_else(|| {
            let lowest = self.mapped.gaps(above).find(fits)?;
            Some(lowest.start..lowest.start + length)
        })
    }
}

impl Process<'_> {
    fn whole_pages(&self, length: u64) -> u64 {
        (length.min(ADDRESS_SPACE)).next_multiple_of(self.abi.page_bytes)
    }

    fn pages(&self, address: u64, length: u64) -> Answer<Range<u64>> {
        let end = address.checked_add(self.whole_pages(length));
        end.filter(|_| address.is_multiple_of(self.abi.page_bytes))
            .map(|end| address..end)
            .ok_or(EINVAL)
    }

    /// Fails if that would promise more memory than the limit.
    fn permit(&mut self, pages: Range<u64>, permissions: Permissions) -> Answer<()> {
        let (space, memory) = (&mut self.space, self.simulator.memory_mut());
        let mut promised = space.promised;
        for part in space.unreserved.gaps(&pages) {
            promised += u64::from(permissions.is_writable()) * (part.end - part.start);
            promised -= memory.writable_bytes(&part);
        }
        if promised > space.limit.max(space.promised) {
            self.notice(Notice::OutOfMemory);
            return Err(ENOMEM);
        }
        space.promised = promised;
        memory.protect(pages, permissions);
        Ok(())
    }

    /// For pages that are free.
    fn occupy(&mut self, pages: Range<u64>, permissions: Permissions, reserve: bool) -> Answer<()> {
        if pages.is_empty() {
            return Ok(());
        }
        if !reserve {
            self.space.unreserved.insert(pages.clone());
        }
        self.permit(pages.clone(), permissions)?;
        self.space.mapped.insert(pages);
        Ok(())
    }

    fn release(&mut self, pages: Range<u64>) -> Answer<()> {
        for arena in self.space.arenas.clone() {
            let pages = pages.start.max(arena.start)..pages.end.min(arena.end);
            if !pages.is_empty() {
                self.simulator.memory_mut().clear(pages.clone());
                self.permit(pages.clone(), Permissions::NONE)?;
                self.space.unreserved.remove(pages.clone());
                self.space.mapped.remove(pages);
            }
        }
        Ok(())
    }

    fn find_room(&mut self, length: u64) -> Answer<Range<u64>> {
        let room = self.space.room_for(self.whole_pages(length));
        room.ok_or_else(|| {
            self.notice(Notice::OutOfAddresses);
            ENOMEM
        })
    }

    pub(super) fn move_break(&mut self, wanted: u64) -> u64 {
        let (arena, heap_end) = (&self.space.arenas[0], self.space.heap_end);
        if (arena.start..=arena.end).contains(&wanted) {
            let [old, new] =
                [heap_end, wanted].map(|end| end.next_multiple_of(self.abi.page_bytes));
            let moved = if new <= old {
                (self.simulator.memory_mut()).clear(wanted..heap_end.max(wanted));
                self.release(new..old).is_ok()
            } else {
                self.space.is_free(&(old..new))
                    && self.occupy(old..new, Permissions::DATA, true).is_ok()
            };
            if moved {
                self.space.heap_end = wanted;
            }
        }
        self.space.heap_end
    }

    /// A file's bytes are copied in, so a mapping can't write to one.
    pub(super) fn map(&mut self, streams: &mut Streams, arguments: [u64; 6]) -> Answer {
        let [address, length, protection, flags, descriptor, offset] = arguments;
        if length == 0 || !offset.is_multiple_of(self.abi.page_bytes) {
            return Err(EINVAL);
        }
        let from_file = flags & ANONYMOUS == 0;
        if from_file {
            let open = self.opened_unless(descriptor, WRITE_ONLY)?;
            if open.file().is_err() || flags & SHARED != 0 && protection & WRITABLE != 0 {
                return Err(ENODEV);
            }
        }
        let pages = match flags & (FIXED | FIXED_IF_FREE) {
            0 => self.find_room(length)?,
            _ => self.pages(address, length)?,
        };
        if !self.space.is_in_arena(&pages) {
            return Err(ENOMEM);
        }
        if !self.space.is_free(&pages) {
            if flags & FIXED_IF_FREE != 0 {
                return Err(EEXIST);
            }
            self.release(pages.clone())?;
        }
        let permissions = Permissions::from_protection(protection);
        let reserve = flags & (NO_RESERVE | STACK) == 0;
        if !from_file {
            self.occupy(pages.clone(), permissions, reserve)?;
            return Ok(pages.start);
        }
        self.occupy(pages.clone(), Permissions::DATA, reserve)?;
        let part = [descriptor, pages.start, pages.end - pages.start];
        if let Err(error) = self.at_offset(descriptor, offset, |this| this.read(streams, part)) {
            return self.release(pages).and(Err(error));
        }
        self.permit(pages.clone(), permissions)?;
        Ok(pages.start)
    }

    /// Maps the kernel's own code, and gives its address.
    pub(super) fn map_code(&mut self, code: &[u8]) -> Answer {
        let pages = self.find_room(code.len() as u64)?;
        self.occupy(pages.clone(), Permissions::CODE, true)?;
        let memory = self.simulator.memory_mut();
        (memory.map(pages.start, code, Permissions::CODE)).or(Err(ENOMEM))?;
        Ok(pages.start)
    }

    pub(super) fn unmap(&mut self, address: u64, length: u64) -> Answer {
        self.release(self.pages(address, length)?).and(Ok(0))
    }

    fn mapped_pages(&self, address: u64, length: u64) -> Answer<Range<u64>> {
        let pages = Some(self.pages(address, length)?);
        pages
            .filter(|pages| self.space.is_mapped(pages))
            .ok_or(ENOMEM)
    }

    pub(super) fn protect(&mut self, address: u64, length: u64, protection: u64) -> Answer {
        let pages = self.mapped_pages(address, length)?;
        self.permit(pages, Permissions::from_protection(protection))?;
        Ok(0)
    }

    pub(super) fn advise(&mut self, address: u64, length: u64, advice: u64) -> Answer {
        const NOT_NEEDED: u64 = 4;
        let pages = self.mapped_pages(address, length)?;
        if advice == NOT_NEEDED && self.space.is_in_arena(&pages) {
            self.simulator.memory_mut().clear(pages);
        }
        Ok(0)
    }

    /// Resizes a writable mapping, as `realloc` asks.
    pub(super) fn remap(&mut self, [address, old_length, length, flags]: [u64; 4]) -> Answer {
        const MAY_MOVE: u64 = 1;
        let (old, new) = (
            self.pages(address, old_length)?,
            self.pages(address, length)?,
        );
        if flags & !MAY_MOVE != 0 || old.is_empty() || new.is_empty() {
            return Err(EINVAL);
        }
        let old_length = old.end - old.start;
        let memory = self.simulator.memory();
        if !self.space.is_in_arena(&old) || !memory.may_write(address, old_length as usize) {
            return Err(EFAULT);
        }
        let reserve = !self.space.unreserved.contains(&address);
        if new.end <= old.end {
            self.release(new.end..old.end)?;
        } else if self.space.is_free(&(old.end..new.end)) {
            self.occupy(old.end..new.end, Permissions::DATA, reserve)?;
        } else if flags == MAY_MOVE {
            let moved = self.find_room(length)?;
            // Only the growth needs new memory, so the rest is promised after the old is released.
            let growth = moved.start + old_length;
            self.occupy(growth..moved.end, Permissions::DATA, reserve)?;
            (self.simulator.memory_mut()).relocate(old.clone(), moved.start);
            self.release(old)?;
            self.occupy(moved.start..growth, Permissions::DATA, reserve)?;
            return Ok(moved.start);
        } else {
            return Err(ENOMEM);
        }
        Ok(address)
    }
}
