//! The input and the output of one call, which C lets overlap in any way.

use std::marker::PhantomData;
use std::{ptr, slice};

use cyclesmith_crypto::Buffer;

use crate::error::{Reason, Result};

/// EVP claims a block more room than its caller may have, so a slice is made only of the bytes that
/// a call has to write.
pub(crate) struct Io<'a> {
    input: *const u8,
    len: usize,
    output: *mut u8,
    room: usize,
    lifetime: PhantomData<&'a mut [u8]>,
}

impl Io<'_> {
    /// # Safety
    /// Each pointer is null or good for its length, and nothing else uses those bytes meanwhile.
    #[inline]
    pub(crate) unsafe fn new(input: *const u8, len: usize, output: *mut u8, room: usize) -> Self {
        Self {
            input,
            len: if input.is_null() { 0 } else { len },
            output,
            room: if output.is_null() { 0 } else { room },
            lifetime: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn has_input(&self) -> bool {
        !self.input.is_null()
    }

    #[inline]
    pub(crate) fn has_output(&self) -> bool {
        !self.output.is_null()
    }

    #[inline]
    pub(crate) fn input(&self) -> &[u8] {
        // SAFETY: as promised to `new`; writing needs `&mut self`.
        unsafe { super::bytes(self.input, self.len) }.unwrap_or_default()
    }

    #[inline]
    pub(crate) fn check_room(&self, len: usize) -> Result {
        Reason::OutputTooSmall.unless(len <= self.room, "the output has too little room")
    }

    /// The first `len` bytes of the output.
    #[inline]
    pub(crate) fn output(&mut self, len: usize) -> Result<&mut [u8]> {
        self.check_room(len)?;
        if len == 0 {
            return Ok(&mut []);
        }
        // SAFETY: there is room, so the pointer isn't null.
        Ok(unsafe { slice::from_raw_parts_mut(self.output, len) })
    }

    /// Writes all of the output.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.output(bytes.len())?.copy_from_slice(bytes);
        Ok(bytes.len())
    }

    /// A TLS record, and `extra` bytes after it.
    #[inline]
    pub(crate) fn record(&mut self, extra: usize) -> Result<&mut [u8]> {
        let in_place = self.has_input() && self.input == self.output;
        Reason::OperationFailed.unless(in_place, "a TLS record must be handled in place")?;
        self.output(self.len + extra)
    }

    /// Moves an input that lies partly under the output into the output's place, so that the pieces
    /// can then be run in order.
    #[inline(always)]
    pub(crate) fn align(&mut self) -> Result {
        self.check_room(self.len)?;
        if (1..self.len).contains(&self.input.addr().abs_diff(self.output.addr())) {
            // SAFETY: both are good for `len` bytes.
            unsafe { move_over(self.input, self.output, self.len) };
            self.input = self.output;
        }
        Ok(())
    }

    /// Writes the input XOR `mask` to the output, from `at` on in both.
    #[inline(always)]
    pub(crate) fn xor(&mut self, at: usize, mask: &[u8]) {
        assert!(at + mask.len() <= self.len.min(self.room));
        for (index, mask) in (at..).zip(mask) {
            // SAFETY: the index was just checked. Volatile keeps so short a loop from being vectorised.
            unsafe {
                self.output
                    .add(index)
                    .write(self.input.add(index).read_volatile() ^ mask)
            };
        }
    }

    /// All of the input, and as much of the output.
    #[inline(always)]
    pub(crate) fn whole(&mut self) -> Result<Buffer<'_>> {
        self.part(0, 0, self.len)
    }

    /// `len` bytes of the input at `from`, and of the output at `to`.
    #[inline(always)]
    pub(crate) fn part(&mut self, from: usize, to: usize, len: usize) -> Result<Buffer<'_>> {
        assert!(from + len <= self.len);
        self.check_room(to + len)?;
        if len == 0 {
            return Ok((&mut [0; 0]).into());
        }
        // SAFETY: both ranges were just checked, and two slices are made only if they lie apart.
        unsafe {
            let (input, output) = (self.input.add(from), self.output.add(to));
            let distance = input.addr().abs_diff(output.addr());
            if distance >= len {
                let input = slice::from_raw_parts(input, len);
                return Ok(Buffer::separate(
                    input,
                    slice::from_raw_parts_mut(output, len),
                )?);
            }
            if distance != 0 {
                move_over(input, output, len);
            }
            Ok(slice::from_raw_parts_mut(output, len).into())
        }
    }
}

/// # Safety
/// As for [`ptr::copy`].
#[cold]
#[inline(never)]
unsafe fn move_over(input: *const u8, output: *mut u8, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy(input, output, len) };
}
