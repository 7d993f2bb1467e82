//! The default provider of the library context that loaded us, found as a child library context
//! finds its parent's providers. We call its functions directly, so no fetch can lead back to us.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::OnceLock;

use super::{Algorithm, Dispatch, Opaque, foreign_functions, is_among};

type Watcher = unsafe extern "C" fn(Opaque, &Sibling) -> c_int;
type PropertyWatcher = extern "C" fn(*const c_char, Opaque) -> c_int;

foreign_functions! {
    /// The first argument is always the handle of a provider.
    Upcalls {
        105 => watch(Opaque, Watcher, Watcher, PropertyWatcher, &Sibling) -> c_int;
        106 => stop_watching(Opaque);
        107 => name(Opaque) -> *const c_char;
        108 => context(Opaque) -> Opaque;
        109 => functions(Opaque) -> *const Dispatch;
        110 => hold(Opaque, c_int) -> c_int;
        111 => release(Opaque, c_int) -> c_int;
    }
}

foreign_functions! {
    ProviderFunctions {
        1027 => query(Opaque, c_int, &mut c_int) -> *const Algorithm;
        1030 => capabilities(Opaque, *const c_char, Opaque, Opaque) -> c_int;
    }
}

/// Watches for the default provider, which may be loaded before us or after, and then holds it.
pub(crate) struct Sibling {
    our_handle: Opaque,
    upcalls: Upcalls,
    handle: OnceLock<Opaque>,
}

impl Sibling {
    /// Boxed, because OpenSSL keeps its address.
    ///
    /// # Safety
    /// The arguments are those of `OSSL_provider_init`.
    pub(crate) unsafe fn watch(our_handle: Opaque, table: *const Dispatch) -> Option<Box<Self>> {
        // SAFETY: the caller's promise; dropping the box ends the watch.
        unsafe {
            let sibling = Box::new(Self {
                our_handle,
                upcalls: Upcalls::read(table)?,
                handle: OnceLock::new(),
            });
            (sibling.upcalls.watch)(our_handle, loaded, unloaded, new_properties, &sibling);
            Some(sibling)
        }
    }

    /// Its provider context.
    pub(crate) fn context(&self) -> Option<Opaque> {
        // SAFETY: we hold the provider.
        Some(unsafe { (self.upcalls.context)(*self.handle.get()?) })
    }

    fn functions(&self) -> Option<ProviderFunctions> {
        // SAFETY: we hold the provider.
        unsafe { ProviderFunctions::read((self.upcalls.functions)(*self.handle.get()?)) }
    }

    /// All its names for one algorithm, and its functions.
    pub(crate) fn find(
        &self,
        operation: c_int,
        name: &str,
    ) -> Option<(*const c_char, *const Dispatch)> {
        // SAFETY: we hold the provider, and the default provider's lists are static and whole.
        unsafe {
            let list = (self.functions()?.query)(self.context()?, operation, &mut 0);
            let list = ptr::NonNull::new(list.cast_mut())?;
            let algorithms = (0..).map(|index| list.add(index).read());
            algorithms
                .take_while(|algorithm| !algorithm.names.is_null())
                .find(|algorithm| is_among(name.as_bytes(), CStr::from_ptr(algorithm.names)))
                .map(|algorithm| (algorithm.names, algorithm.functions))
        }
    }

    /// Has it describe its TLS groups or signatures.
    ///
    /// # Safety
    /// The arguments are those of a call of `get_capabilities`.
    pub(crate) unsafe fn describe(
        &self,
        what: *const c_char,
        take: Opaque,
        argument: Opaque,
    ) -> Option<c_int> {
        // SAFETY: the caller's promise.
        Some(unsafe { (self.functions()?.capabilities)(self.context()?, what, take, argument) })
    }
}

impl Drop for Sibling {
    fn drop(&mut self) {
        // SAFETY: these undo `watch` and `loaded`.
        unsafe {
            (self.upcalls.stop_watching)(self.our_handle);
            if let Some(&handle) = self.handle.get() {
                (self.upcalls.release)(handle, 0);
            }
        }
    }
}

/// OpenSSL holds its store's lock here, so this must not fetch or activate anything.
unsafe extern "C" fn loaded(handle: Opaque, sibling: &Sibling) -> c_int {
    let upcalls = &sibling.upcalls;
    // SAFETY: by the contract, `handle` is a live provider's.
    unsafe {
        if CStr::from_ptr((upcalls.name)(handle)) == c"default"
            && sibling.handle.get().is_none()
            && (upcalls.hold)(handle, 0) != 0
        {
            sibling.handle.get_or_init(|| handle);
        }
    }
    1
}

/// Keys may still need it, so we go on holding it.
extern "C" fn unloaded(_: Opaque, _: &Sibling) -> c_int {
    1
}

extern "C" fn new_properties(_: *const c_char, _: Opaque) -> c_int {
    1
}
