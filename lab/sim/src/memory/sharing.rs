//! What harts that take turns on one memory need to know of each other's turns.

use std::ops::Range;

use super::Memory;

/// A reservation covers the aligned line of this many bytes around its address.
const LINE: u64 = 64;

#[derive(Default)]
pub(super) struct Sharing {
    /// For each hart that is between turns, the line that it has reserved, until something writes there.
    reserved: Vec<Option<u64>>,
    code_version: u64,
}

impl Sharing {
    pub(super) fn watches(&self, granule: &Range<u64>) -> bool {
        (self.reserved.iter().flatten()).any(|line| granule.contains(line))
    }
}

impl Memory {
    /// Returns the new hart's number.
    pub(crate) fn add_hart(&mut self) -> usize {
        self.sharing.reserved.push(None);
        self.sharing.reserved.len() - 1
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.sharing.reserved.len() > 1
    }

    /// Makes every hart decode its code afresh, from its next turn on. Until this or its own
    /// `sync_instructions`, a hart runs code as it first decoded it, whatever is written over it.
    pub fn invalidate_code(&mut self) {
        self.sharing.code_version += 1;
    }

    pub(crate) fn code_version(&self) -> u64 {
        self.sharing.code_version
    }

    /// Watches the line of `address` for writes, while `hart` is not running.
    pub(crate) fn hold_reservation(&mut self, hart: usize, address: u64) {
        self.sharing.reserved[hart] = Some(address / LINE * LINE);
        self.refresh(address);
    }

    /// Stops watching for `hart`, and says whether its reservation was still unbroken.
    pub(crate) fn release_reservation(&mut self, hart: usize) -> bool {
        let Some(line) = self.sharing.reserved[hart].take() else {
            return false;
        };
        self.refresh(line);
        true
    }

    pub(super) fn break_reservations(&mut self, written: Range<u64>) {
        let lines = written.start / LINE * LINE..written.end;
        for hart in 0..self.sharing.reserved.len() {
            if !written.is_empty()
                && self.sharing.reserved[hart].is_some_and(|line| lines.contains(&line))
            {
                self.release_reservation(hart);
            }
        }
    }
}
