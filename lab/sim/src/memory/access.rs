//! Reads and writes. A load or a store within one granule that has had one before takes a short path.

use std::borrow::Cow;
use std::ops::Range;

use super::permissions::{EXECUTE, READ, UNRESERVED, WRITE};
use super::{DeviceStore, Memory, pieces, within_granule};

impl Memory {
    /// The short path of [`load`](Self::load).
    #[inline(always)]
    pub(crate) fn load_quickly(&self, address: u64, length: usize) -> Option<u128> {
        let frame = self.frames.allowing(address, READ)?;
        let bytes = self.frames.bytes(frame, within_granule(address, length))?;
        Some(little_endian(bytes))
    }

    #[inline]
    pub(crate) fn load(&mut self, address: u64, length: usize) -> Option<u128> {
        (self.load_quickly(address, length)).or_else(|| self.load_slowly(address, length))
    }

    #[cold]
    #[inline(never)]
    fn load_slowly(&mut self, address: u64, length: usize) -> Option<u128> {
        let value = self.peek(address, length)?;
        self.frames.let_read(address);
        Some(value)
    }

    /// A load by the host.
    pub(crate) fn peek(&self, address: u64, length: usize) -> Option<u128> {
        Some(little_endian(&self.read(address, length)?))
    }

    /// The short path of [`store`](Self::store), which also fails near a reserved line or a device.
    #[inline(always)]
    pub(crate) fn store_unreserved(
        &mut self,
        address: u64,
        length: usize,
        value: u128,
    ) -> Option<()> {
        let frame = self.frames.allowing(address, UNRESERVED)?;
        let within = within_granule(address, length);
        (self.frames.bytes_mut(frame, within.clone())?)
            .copy_from_slice(&value.to_le_bytes()[..length]);
        if let Some(stamps) = &mut self.stamps {
            stamps.stamp(frame, within);
        }
        Some(())
    }

    #[inline]
    pub(crate) fn store(&mut self, address: u64, length: usize, value: u128) -> Option<()> {
        (self.store_unreserved(address, length, value))
            .or_else(|| self.store_slowly(address, length, value))
    }

    #[cold]
    #[inline(never)]
    fn store_slowly(&mut self, address: u64, length: usize, value: u128) -> Option<()> {
        self.allows(address, length, WRITE).then_some(())?;
        self.put(address, &value.to_le_bytes()[..length])?;
        if let Some(stamps) = &mut self.stamps {
            for (start, within) in pieces(address, length) {
                stamps.stamp(self.frames.number(start), within);
            }
        }
        self.tell_devices(DeviceStore {
            address,
            length,
            value,
        });
        Some(())
    }

    /// How many of the `most` bytes from `address` allow what is `wanted`, before one that doesn't.
    fn extent(&self, address: u64, most: usize, wanted: u8) -> usize {
        let (end, mut reached) = (address.saturating_add(most as u64), address);
        while reached < end {
            match self.regions.get_key_value(&reached) {
                Some((region, allowed)) if allowed.0 & wanted != 0 => reached = region.end,
                _ => break,
            }
        }
        (reached.min(end) - address) as usize
    }

    fn allows(&self, address: u64, length: usize, wanted: u8) -> bool {
        self.extent(address, length, wanted) == length
    }

    /// The first byte that a failed load or store could not use.
    pub(crate) fn first_refused(&self, address: u64, length: u8, is_store: bool) -> u64 {
        address + self.extent(address, length.into(), if is_store { WRITE } else { READ }) as u64
    }

    pub(crate) fn may_read(&self, address: u64, length: usize) -> bool {
        self.allows(address, length, READ)
    }

    pub(crate) fn may_write(&self, address: u64, length: usize) -> bool {
        self.allows(address, length, WRITE)
    }

    /// The bytes at `address`, if the program could read them.
    pub fn read(&self, address: u64, length: usize) -> Option<Cow<'_, [u8]>> {
        (self.may_read(address, length)).then(|| self.gather(address, length))
    }

    /// Up to `most` bytes of code from `address`.
    pub(crate) fn code(&self, address: u64, most: usize) -> Cow<'_, [u8]> {
        self.gather(address, self.extent(address, most, EXECUTE))
    }

    /// The bytes of a stretch, whatever the program may do with them now.
    pub fn contents(&self, range: &Range<u64>) -> Vec<u8> {
        (self.gather(range.start, (range.end - range.start) as usize)).into_owned()
    }

    fn gather(&self, address: u64, length: usize) -> Cow<'_, [u8]> {
        if let Some(bytes) = (self.frames.frame(address)).get(within_granule(address, length)) {
            return bytes.into();
        }
        let mut bytes = Vec::with_capacity(length);
        for (start, within) in pieces(address, length) {
            bytes.extend_from_slice(&self.frames.frame(start)[within]);
        }
        bytes.into()
    }

    /// A write by the host, which fails unless the program could make it. No device hears of it.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.may_write(address, bytes.len()).then_some(())?;
        self.overwrite(address, bytes)
    }

    /// The same, whatever the permissions.
    pub(super) fn overwrite(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.note_change(address..address + bytes.len() as u64);
        self.put(address, bytes)
    }

    fn put(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.break_reservations(address..address + bytes.len() as u64);
        for (start, within) in pieces(address, bytes.len()) {
            let piece = &bytes[(start - address) as usize..][..within.len()];
            let frame = self.frame_to_write(start)?;
            self.frames.bytes_mut(frame, within)?.copy_from_slice(piece);
        }
        Some(())
    }
}

#[inline(always)]
fn little_endian(bytes: &[u8]) -> u128 {
    let mut word = [0; 16];
    word[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(word)
}
