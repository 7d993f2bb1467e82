//! The granules that translated code has used lately, in a form that it can check in a few instructions.

use super::{GRANULE, Memory};

pub(crate) const WINDOWS: usize = 1024;

/// An access may be made if it lies wholly in the granule at `start`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Window {
    pub(crate) start: u64,
    /// Of the granule's frame from the first. Frames are never given up, so it stays in bounds.
    pub(crate) offset: u64,
}

/// Each granule has one place, by the low bits of its number.
#[repr(C)]
pub(crate) struct Windows {
    pub(crate) loads: [Window; WINDOWS],
    pub(crate) stores: [Window; WINDOWS],
}

/// The entries from which translated code opens a window.
#[repr(C)]
pub(crate) struct Table {
    pub(crate) entries: *const u32,
    pub(crate) first_granule: u64,
    pub(crate) length: usize,
}

/// Where the host keeps what translated code uses. It holds until the memory is next touched.
#[repr(C)]
pub(crate) struct HostView {
    pub(crate) windows: *mut Windows,
    pub(crate) table: Table,
    pub(crate) frames: *mut u8,
    /// These are null if there are no tables. A word's stamp has the offset that the word has.
    pub(crate) stamps: *mut u32,
    pub(crate) synced: *const u32,
    pub(crate) period: u32,
}

fn place(address: u64) -> usize {
    (address / GRANULE as u64) as usize % WINDOWS
}

/// It names a granule that belongs in another place, so nothing matches.
fn closed(place: usize) -> Window {
    Window {
        start: ((place + 1) * GRANULE) as u64,
        offset: 0,
    }
}

impl Windows {
    #[cold]
    fn new() -> Box<Self> {
        let all = std::array::from_fn(closed);
        Box::new(Windows {
            loads: all,
            stores: all,
        })
    }

    pub(super) fn close(&mut self, address: u64) {
        let place = place(address);
        (self.loads[place], self.stores[place]) = (closed(place), closed(place));
    }
}

impl Memory {
    #[inline(always)]
    pub(crate) fn host_view(&mut self) -> HostView {
        let none = (std::ptr::null_mut(), std::ptr::null(), 0);
        let (stamps, synced, period) = self.stamps.as_mut().map_or(none, |stamps| stamps.parts());
        HostView {
            table: self.frames.table(),
            windows: &mut **self.frames.windows.get_or_insert_with(Windows::new),
            frames: self.frames.first_byte(),
            stamps,
            synced,
            period,
        }
    }

    pub(crate) fn has_tables(&self) -> bool {
        self.stamps.is_some()
    }
}
