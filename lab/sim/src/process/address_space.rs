//! The heap and the mappings. They share what lies between the program's image and its stack: the
//! break moves up from the bottom, and mappings are taken from the top.

use std::ops::Range;

use super::descriptors::WRITE_ONLY;
use super::errno::{Answer, EEXIST, EFAULT, EINVAL, ENODEV, ENOMEM};
use super::{Notice, Process, Streams};
use crate::memory::{MEMORY_LIMIT, Permissions};

const WRITABLE: u64 = 2;
const SHARED: u64 = 1;
const FIXED: u64 = 0x10;
const ANONYMOUS: u64 = 0x20;
const FIXED_IF_FREE: u64 = 0x10_0000;

pub(super) struct AddressSpace {
    image_start: u64,
    arena: Range<u64>,
    heap_end: u64,
    /// In order, and no two adjacent.
    free: Vec<Range<u64>>,
}

impl AddressSpace {
    pub(super) fn new(image_start: u64, arena: Range<u64>) -> Self {
        AddressSpace {
            image_start,
            heap_end: arena.start,
            free: vec![arena.clone()],
            arena,
        }
    }

    fn is_free(&self, pages: &Range<u64>) -> bool {
        pages.is_empty() || self.free.iter().any(|free| covers(free, pages))
    }

    fn is_mapped(&self, pages: &Range<u64>) -> bool {
        let overlaps = |free: &Range<u64>| free.start < pages.end && pages.start < free.end;
        covers(&(self.image_start..self.arena.end), pages) && !self.free.iter().any(overlaps)
    }

    fn take(&mut self, pages: &Range<u64>) {
        let sides = |free: &Range<u64>| {
            [
                free.start..free.end.min(pages.start),
                free.start.max(pages.end)..free.end,
            ]
        };
        if !pages.is_empty() {
            let left = self.free.iter().flat_map(sides);
            self.free = left.filter(|side| !side.is_empty()).collect();
        }
    }

    fn give_back(&mut self, pages: Range<u64>) {
        self.take(&pages);
        let index = self.free.partition_point(|free| free.start < pages.start);
        self.free.insert(index, pages);
        self.free.dedup_by(|later, earlier| {
            let adjacent = earlier.end == later.start;
            if adjacent {
                earlier.end = later.end;
            }
            adjacent
        });
    }
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Process<'_> {
    fn whole_pages(&self, length: u64) -> u64 {
        length
            .min(MEMORY_LIMIT)
            .next_multiple_of(self.abi.page_bytes)
    }

    fn pages(&self, address: u64, length: u64) -> Answer<Range<u64>> {
        let end = address.checked_add(self.whole_pages(length));
        end.filter(|_| address.is_multiple_of(self.abi.page_bytes))
            .map(|end| address..end)
            .ok_or(EINVAL)
    }

    fn occupy(&mut self, pages: Range<u64>, permissions: Permissions) {
        self.space.take(&pages);
        self.simulator.memory_mut().protect(pages, permissions);
    }

    fn release(&mut self, pages: Range<u64>) {
        let arena = &self.space.arena;
        let pages = pages.start.max(arena.start)..pages.end.min(arena.end);
        if !pages.is_empty() {
            self.simulator.memory_mut().clear(pages.clone());
            self.simulator
                .memory_mut()
                .protect(pages.clone(), Permissions::NONE);
            self.space.give_back(pages);
        }
    }

    fn find_room(&mut self, length: u64) -> Answer<Range<u64>> {
        let length = self.whole_pages(length);
        let mut highest_first = self.space.free.iter().rev();
        match highest_first.find(|free| free.end - free.start >= length) {
            Some(free) => Ok(free.end - length..free.end),
            None => {
                self.notice(Notice::OutOfMemory);
                Err(ENOMEM)
            }
        }
    }

    pub(super) fn move_break(&mut self, wanted: u64) -> u64 {
        let AddressSpace {
            arena, heap_end, ..
        } = &self.space;
        if (arena.start..=arena.end).contains(&wanted) {
            let [old, new] =
                [*heap_end, wanted].map(|end| end.next_multiple_of(self.abi.page_bytes));
            if new <= old {
                self.simulator
                    .memory_mut()
                    .clear(wanted..self.space.heap_end.max(wanted));
                self.release(new..old);
                self.space.heap_end = wanted;
            } else if self.space.is_free(&(old..new)) {
                self.occupy(old..new, Permissions::DATA);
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
        if !covers(&self.space.arena, &pages) {
            return Err(ENOMEM);
        }
        if !self.space.is_free(&pages) {
            if flags & FIXED_IF_FREE != 0 {
                return Err(EEXIST);
            }
            self.release(pages.clone());
        }
        self.occupy(pages.clone(), Permissions::DATA);
        if from_file {
            let part = [descriptor, pages.start, pages.end - pages.start];
            self.at_offset(descriptor, offset, |this| this.read(streams, part))
                .inspect_err(|_| self.release(pages.clone()))?;
        }
        self.simulator
            .memory_mut()
            .protect(pages.clone(), Permissions::from_protection(protection));
        Ok(pages.start)
    }

    pub(super) fn unmap(&mut self, address: u64, length: u64) -> Answer {
        self.release(self.pages(address, length)?);
        Ok(0)
    }

    fn mapped_pages(&self, address: u64, length: u64) -> Answer<Range<u64>> {
        let pages = Some(self.pages(address, length)?);
        pages
            .filter(|pages| self.space.is_mapped(pages))
            .ok_or(ENOMEM)
    }

    pub(super) fn protect(&mut self, address: u64, length: u64, protection: u64) -> Answer {
        let pages = self.mapped_pages(address, length)?;
        self.simulator
            .memory_mut()
            .protect(pages, Permissions::from_protection(protection));
        Ok(0)
    }

    pub(super) fn advise(&mut self, address: u64, length: u64, advice: u64) -> Answer {
        const NOT_NEEDED: u64 = 4;
        let pages = self.mapped_pages(address, length)?;
        if advice == NOT_NEEDED && covers(&self.space.arena, &pages) {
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
        let memory = self.simulator.memory_mut();
        if !covers(&self.space.arena, &old)
            || memory.writable(address, old_length as usize).is_none()
        {
            return Err(EFAULT);
        }
        if new.end <= old.end {
            self.release(new.end..old.end);
        } else if self.space.is_free(&(old.end..new.end)) {
            self.occupy(old.end..new.end, Permissions::DATA);
        } else if flags == MAY_MOVE {
            let moved = self.find_room(length)?;
            self.occupy(moved.clone(), Permissions::DATA);
            self.simulator.memory_mut().copy(old.clone(), moved.start);
            self.release(old);
            return Ok(moved.start);
        } else {
            return Err(ENOMEM);
        }
        Ok(address)
    }
}
