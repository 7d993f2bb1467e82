//! What libcrypto does for us: its error queue, and our configuration.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use super::{Dispatch, Opaque, Param, contained, foreign_functions};
use crate::error::{Error, Result};

/// `ERR_LIB_PROV`, in its place in an error code.
const PROVIDER_LIBRARY: u32 = 57 << 23;

foreign_functions! {
    /// The first argument is always the handle of a provider.
    Upcalls {
        2 => get_params(Opaque, *mut Param) -> c_int;
        5 => new_error(Opaque);
        6 => set_error_debug(Opaque, *const c_char, c_int, *const c_char);
        7 => vset_error(Opaque, u32, *const c_char, Opaque);
    }
}

/// The library that loaded us.
#[derive(Clone, Copy)]
pub(crate) struct Core {
    handle: Opaque,
    upcalls: Upcalls,
}

impl Core {
    /// # Safety
    /// The arguments are those of `OSSL_provider_init`.
    pub(crate) unsafe fn new(handle: Opaque, table: *const Dispatch) -> Option<Self> {
        // SAFETY: the caller's promise.
        let upcalls = unsafe { Upcalls::read(table) }?;
        Some(Self { handle, upcalls })
    }

    /// Runs `work`. An error or a panic goes to this thread's error queue.
    #[inline(always)]
    pub(crate) fn guard<T>(&self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        match contained(work) {
            Ok(value) => Some(value),
            Err(error) => {
                self.raise(error);
                None
            }
        }
    }

    #[cold]
    fn raise(&self, Error(failure): Error) {
        let file = failure.location.file_as_c_str();
        let line = failure.location.line() as c_int;
        let format = CString::new(failure.detail.replace('%', "%%")).unwrap_or_default();
        // Stable Rust can't make a `va_list`. This is as large as any, and the format takes nothing
        // from it.
        let mut no_arguments = [0usize; 8];
        let code = PROVIDER_LIBRARY | failure.reason as u32;
        let (handle, upcalls) = (self.handle, &self.upcalls);
        // SAFETY: the handle is ours, and OpenSSL copies the strings.
        unsafe {
            (upcalls.new_error)(handle);
            (upcalls.set_error_debug)(handle, file.as_ptr(), line, c"cyclesmith".as_ptr());
            (upcalls.vset_error)(
                handle,
                code,
                format.as_ptr(),
                (&raw mut no_arguments).cast(),
            );
        }
    }

    /// A value from our section of the configuration, or one of the core's own.
    pub(crate) fn setting(&self, key: &'static CStr) -> Option<String> {
        let mut value: *const c_char = ptr::null();
        let mut params = [Param::text_pointer(key).at(&raw mut value), Param::END];
        // SAFETY: the list is whole, and the core leaves `value` null or points it at a C string.
        unsafe {
            (self.upcalls.get_params)(self.handle, params.as_mut_ptr());
            (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy().into_owned())
        }
    }
}
