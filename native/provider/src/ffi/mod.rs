//! OpenSSL's side of the boundary: the types of `core.h`, and safe views of what it passes.

mod context;
mod core;
mod io;
mod param;
mod sibling;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{ptr, slice};

pub(crate) use self::context::{Context, contained, duplicate, free};
pub(crate) use self::core::Core;
pub(crate) use self::io::Io;
pub(crate) use self::param::{Param, Query, Setting, queries, settings};
pub(crate) use self::sibling::Sibling;

/// A pointer to something that only its owner looks into.
pub(crate) type Opaque = *mut c_void;

/// `OSSL_DISPATCH`: a function and its number in `core_dispatch.h`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Dispatch {
    pub(crate) id: c_int,
    pub(crate) function: *const c_void,
}

impl Dispatch {
    pub(crate) const END: Self = Self {
        id: 0,
        function: ptr::null(),
    };

    /// # Safety
    /// `table` ends in [`Dispatch::END`].
    pub(crate) unsafe fn find(table: *const Self, id: c_int) -> Option<*const c_void> {
        // SAFETY: the walk stops at the end.
        let entries = (0..).map(|index| unsafe { *table.add(index) });
        let mut entries = entries.take_while(|entry| entry.id != 0);
        entries.find(|e| e.id == id).map(|entry| entry.function)
    }
}

/// A table of our functions, as a `&'static [Dispatch]`.
macro_rules! dispatch {
    ($($id:literal => $function:expr),* $(,)?) => {
        const {
            &[
                $($crate::ffi::Dispatch { id: $id, function: $function as *const _ },)*
                $crate::ffi::Dispatch::END,
            ]
        }
    };
}
pub(crate) use dispatch;

/// A struct of somebody else's functions, to be read from their table.
macro_rules! foreign_functions {
    ($(#[$doc:meta])* $name:ident {
        $($id:literal => $function:ident($($argument:ty),*) $(-> $result:ty)?;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name {
            $(pub(crate) $function: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $name {
            /// `None` if a function is missing.
            ///
            /// # Safety
            /// `table` is a whole dispatch table of this kind.
            pub(crate) unsafe fn read(table: *const $crate::ffi::Dispatch) -> Option<Self> {
                Some(Self {
                    // SAFETY: the number of a function fixes its type.
                    $($function: unsafe {
                        std::mem::transmute::<
                            *const std::ffi::c_void,
                            unsafe extern "C" fn($($argument),*) $(-> $result)?,
                        >($crate::ffi::Dispatch::find(table, $id)?)
                    },)*
                })
            }
        }
    };
}
pub(crate) use foreign_functions;

/// `OSSL_ALGORITHM`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Algorithm {
    names: *const c_char,
    properties: *const c_char,
    functions: *const Dispatch,
    description: *const c_char,
}

impl Algorithm {
    pub(crate) const END: Self = Self {
        names: ptr::null(),
        properties: ptr::null(),
        functions: ptr::null(),
        description: ptr::null(),
    };

    /// `names` are the default provider's, between colons: OpenSSL refuses a list that regroups them.
    pub(crate) const fn new(names: &'static CStr, functions: &'static [Dispatch]) -> Self {
        Self::at(names.as_ptr(), functions.as_ptr())
    }

    /// Both must last as long as the provider.
    pub(crate) const fn at(names: *const c_char, functions: *const Dispatch) -> Self {
        Self {
            names,
            properties: c"provider=cyclesmith".as_ptr(),
            functions,
            description: ptr::null(),
        }
    }
}

/// Whether `name` is in a list of names between colons.
pub(crate) fn is_among(name: &[u8], names: &CStr) -> bool {
    let mut names = names.to_bytes().split(|&byte| byte == b':');
    names.any(|known| known.eq_ignore_ascii_case(name))
}

/// The first of a list of names between colons.
pub(crate) fn first_name(names: &CStr) -> &str {
    let names = names.to_str().unwrap_or_default();
    names.split(':').next().unwrap_or(names)
}

/// `None` for a null pointer.
///
/// # Safety
/// Otherwise `data` points to `len` bytes that stay as they are.
#[inline]
pub(crate) unsafe fn bytes<'a>(data: *const u8, len: usize) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!data.is_null()).then(|| unsafe { slice::from_raw_parts(data, len) })
}
