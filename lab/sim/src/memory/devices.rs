//! The memory of a bare-metal program: regions far apart, and stores that a device must hear of.

use std::ops::Range;

use super::permissions::UNRESERVED;
use super::{Memory, Permissions, granules, whole_granules};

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

impl Memory {
    /// Fills an empty memory with regions that allow everything. If they lie too far apart, it gives
    /// `None` and stays empty.
    pub(crate) fn lay_out(&mut self, regions: &[Range<u64>]) -> Option<()> {
        let mut regions = Vec::from_iter(regions.iter().map(whole_granules));
        regions.sort_unstable_by_key(|region| region.start);
        let base = regions.first()?.start;
        let length = regions.iter().map(|region| region.end).max()? - base;
        let length = usize::try_from(Some(length).filter(|&all| all <= WIDEST_WINDOW)?).ok()?;
        let (mut hole, mut reached) = (0..0, 0);
        for region in &regions {
            let gap = reached..(region.start - base) as usize;
            hole = std::cmp::max_by_key(hole, gap, Range::len);
            reached = reached.max((region.end - base) as usize);
        }
        self.base = base;
        self.rearrange(base, length, hole);
        for region in regions {
            self.protect(region, Permissions::DATA | Permissions::CODE);
        }
        Some(())
    }

    /// Keeps a note of every store that touches `range`. Those near it take the slow path too.
    pub(crate) fn watch(&mut self, range: Range<u64>) {
        let span = self.span(&range);
        for granule in &mut self.permissions[granules(&span)] {
            *granule &= !UNRESERVED;
        }
        self.devices.watched.push(range);
    }

    pub(super) fn tell_devices(&mut self, store: DeviceStore) {
        let end = store.address + store.length as u64;
        let touches = |range: &Range<u64>| range.start < end && store.address < range.end;
        if self.devices.watched.iter().any(touches) {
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
