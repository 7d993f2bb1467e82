//! The default provider's functions for one algorithm. Which there are depends on its version.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::ffi::Dispatch;

/// More than any function's number in `core_dispatch.h`.
const NUMBERS: usize = 48;

#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub(crate) whole: *const Dispatch,
    by_number: [*const c_void; NUMBERS],
}

impl Table {
    pub(super) const EMPTY: Self = Self {
        whole: &Dispatch::END,
        by_number: [ptr::null(); NUMBERS],
    };

    /// # Safety
    /// `functions` ends in [`Dispatch::END`].
    pub(super) unsafe fn read(functions: *const Dispatch) -> Self {
        // SAFETY: the caller's promise.
        let find = |id| unsafe { Dispatch::find(functions, id as c_int) }.unwrap_or(ptr::null());
        Self {
            whole: functions,
            by_number: std::array::from_fn(find),
        }
    }

    pub(crate) fn get(&self, id: c_int) -> Option<*const c_void> {
        Some(self.by_number[id as usize]).filter(|function| !function.is_null())
    }

    /// Those of `ours` that it has too, since OpenSSL takes other paths for a missing function, and its own
    /// `shared` ones.
    pub(super) fn mirror(&self, ours: &[Dispatch], shared: &[c_int]) -> Vec<Dispatch> {
        let ours = ours.iter().filter(|ours| self.get(ours.id).is_some());
        let theirs = |&id: &c_int| self.get(id).map(|function| Dispatch { id, function });
        let all = ours.copied().chain(shared.iter().filter_map(theirs));
        all.chain([Dispatch::END]).collect()
    }
}

/// Calls a table's function, whose number fixes the types. A missing one gives zero or null.
macro_rules! stock {
    ($table:expr, $id:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {
        match $table.get($id) {
            Some(function) => {
                type Function = unsafe extern "C" fn($($type),*) -> $result;
                std::mem::transmute::<*const std::ffi::c_void, Function>(function)($($argument),*)
            }
            None => Default::default(),
        }
    };
}
pub(crate) use stock;
