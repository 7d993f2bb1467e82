//! The memory of a bare-metal program: regions far apart, and stores that a device must hear of.

use std::ops::Range;

use super::{Memory, Permissions, whole_granules};

/// The distance from the lowest address of such a memory to the highest can be at most this.
const WIDEST_WINDOW: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub(crate) struct DeviceStore {
    pub(crate) address: u64,
    pub(crate) length: usize,
    pub(crate) value: u128,
}

#[derive(Default)]
pub(super) struct Devices {
    watched: Vec<Range<u64>>,
    stores: Vec<DeviceStore>,
}

impl Devices {
    pub(super) fn watches(&self, bytes: &Range<u64>) -> bool {
        (self.watched.iter()).any(|range| range.start < bytes.end && bytes.start < range.end)
    }
}

impl Memory {
    /// Fills an empty memory with regions that allow everything. If they lie too far apart, it gives
    /// `None` and stays empty.
    pub(crate) fn lay_out(&mut self, regions: &[Range<u64>]) -> Option<()> {
        let regions = Vec::from_iter(regions.iter().map(whole_granules));
        let lowest = regions.iter().map(|region| region.start).min()?;
        let highest = regions.iter().map(|region| region.end).max()?;
        (highest - lowest <= WIDEST_WINDOW).then_some(())?;
        for region in regions {
            self.protect(region, Permissions::DATA | Permissions::CODE);
        }
        Some(())
    }

    /// Keeps a note of every store that touches `range`. Those near it take the slow path too.
    pub(crate) fn watch(&mut self, range: Range<u64>) {
        self.devices.watched.push(range.clone());
        self.apply_permissions(range);
    }

    pub(super) fn tell_devices(&mut self, store: DeviceStore) {
        let end = store.address + store.length as u64;
        if self.devices.watches(&(store.address..end)) {
            self.devices.stores.push(store);
        }
    }

    pub(crate) fn has_device_stores(&self) -> bool {
        !self.devices.stores.is_empty()
    }

    /// Oldest first.
    pub(crate) fn take_device_stores(&mut self) -> Vec<DeviceStore> {
        std::mem::take(&mut self.devices.stores)
    }
}
