//! libcrypto, opened at run time so that one process can hold two versions of it.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::{Side, Site};

/// Anything that C passes in an integer register.
pub(crate) trait Word {
    fn word(self) -> usize;
}

macro_rules! words {
    ($($type:ty, $value:ident => $word:expr;)*) => {$(
        impl Word for $type {
            fn word(self) -> usize {
                let $value = self;
                $word as usize
            }
        }
    )*};
}

words! {
    usize, value => value;
    i32, value => value;
    bool, value => value;
    &CStr, value => value.as_ptr();
    &[u8], value => value.as_ptr();
    &[Param], value => value.as_ptr();
    &mut [u8], value => value.as_mut_ptr();
    &mut i32, value => &raw mut *value;
    &mut usize, value => &raw mut *value;
}

/// Calls a function by its C name. An `int` result needs `as i32`.
macro_rules! call {
    ($library:expr, $function:ident($($argument:expr),*)) => {
        $library.call(stringify!($function), &[$($crate::libcrypto::Word::word($argument)),*])
    };
}
pub(crate) use call;

/// As [`call`], for a function that must succeed.
macro_rules! must {
    ($library:expr, $function:ident($($argument:expr),*)) => {
        assert!(
            call!($library, $function($($argument),*)) as i32 > 0,
            "{} failed for reason {}", stringify!($function), $library.take_reason(),
        )
    };
}
pub(crate) use must;

/// `OSSL_PARAM`
#[repr(C)]
pub(crate) struct Param([usize; 5]);

impl Param {
    pub(crate) const END: Self = Self([0; 5]);

    pub(crate) fn number(key: &CStr, value: &usize) -> Self {
        Self([key.word(), 2, &raw const *value as usize, 8, 0])
    }

    pub(crate) fn octets(key: &CStr, value: &[u8]) -> Self {
        Self([key.word(), 5, value.word(), value.len(), 0])
    }

    pub(crate) fn pointer(key: &CStr, place: &mut usize) -> Self {
        Self([key.word(), 7, place.word(), 0, 0])
    }
}

fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).unwrap()
}

/// A library context with one side's configuration.
pub(crate) struct Library {
    handle: usize,
    pub(crate) context: usize,
    side: Side,
}

impl Library {
    pub(crate) fn open(site: &Site, side: Side) -> Self {
        let path = c_path(&site.openssl.library);
        // SAFETY: the path is a C string.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) } as usize;
        assert_ne!(handle, 0, "can't open {path:?}");
        let context = 0;
        let mut library = Self {
            handle,
            context,
            side,
        };
        library.context = call!(library, OSSL_LIB_CTX_new());
        let config = c_path(&site.config(side));
        must!(library, OSSL_LIB_CTX_load_config(library.context, &*config));
        library
    }

    /// The tests answer for the arguments, as they would in C.
    pub(crate) fn call(&self, name: &str, arguments: &[usize]) -> usize {
        type Function = extern "C" fn(usize, usize, usize, usize, usize, usize, usize) -> usize;
        let name = CString::new(name).unwrap();
        // SAFETY: on 64-bit Linux a function ignores arguments beyond its own.
        let function = unsafe {
            let symbol = libc::dlsym(self.handle as _, name.as_ptr());
            std::mem::transmute::<*mut c_void, Option<Function>>(symbol)
        };
        let [a, b, c, d, e, f, g] = std::array::from_fn(|i| *arguments.get(i).unwrap_or(&0));
        function.unwrap_or_else(|| panic!("libcrypto has no {name:?}"))(a, b, c, d, e, f, g)
    }

    /// The library and reason of the oldest error, or 0. Empties the queue.
    pub(crate) fn take_reason(&self) -> usize {
        let code = call!(self, ERR_peek_error());
        call!(self, ERR_clear_error());
        code
    }

    /// Fetches a `CIPHER` or an `MD`, and checks who provides it.
    pub(crate) fn fetch(&self, kind: &str, name: &str) -> Owned<'_> {
        let c_name = CString::new(name).unwrap();
        let method = self.call(
            &format!("EVP_{kind}_fetch"),
            &[self.context, c_name.as_c_str().word()],
        );
        let method = self.own(&format!("EVP_{kind}"), method);
        let provider = self.call(&format!("EVP_{kind}_get0_provider"), &[method.pointer]);
        // SAFETY: a provider's name is a C string.
        let provider =
            unsafe { CStr::from_ptr(call!(self, OSSL_PROVIDER_get0_name(provider)) as _) };
        assert_eq!(provider == c"cyclesmith", self.side == Side::Ours, "{name}");
        method
    }

    /// Makes an object of a type such as `EVP_MD_CTX`.
    pub(crate) fn make(&self, kind: &str) -> Owned<'_> {
        self.own(kind, self.call(&format!("{kind}_new"), &[]))
    }

    pub(crate) fn own(&self, kind: &str, pointer: usize) -> Owned<'_> {
        assert_ne!(pointer, 0, "no {kind}, for reason {}", self.take_reason());
        Owned {
            library: self,
            free: format!("{kind}_free"),
            pointer,
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        call!(self, OSSL_LIB_CTX_free(self.context));
    }
}

pub(crate) struct Owned<'a> {
    pub(crate) library: &'a Library,
    free: String,
    pointer: usize,
}

impl Word for &Owned<'_> {
    fn word(self) -> usize {
        self.pointer
    }
}

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        self.library.call(&self.free, &[self.pointer]);
    }
}

/// Runs `script` on both sides of both OpenSSLs, for each name, and compares what it returns.
#[track_caller]
pub(crate) fn compare<T: PartialEq + std::fmt::Debug>(
    names: impl Fn(&Site) -> Vec<&'static str>,
    script: impl Fn(&Library, &str) -> Vec<T>,
) {
    for site in Site::both() {
        let (ours, stock) = (
            Library::open(&site, Side::Ours),
            Library::open(&site, Side::Stock),
        );
        for name in names(&site) {
            let (ours, stock) = (script(&ours, name), script(&stock, name));
            assert!(!ours.is_empty());
            for (step, (ours, stock)) in ours.iter().zip(&stock).enumerate() {
                assert_eq!(ours, stock, "{name} in {}, step {step}", site.openssl.major);
            }
            assert_eq!(ours.len(), stock.len());
        }
    }
}

/// Runs `script` on our side of both OpenSSLs.
pub(crate) fn with_ours(script: impl Fn(&Library)) {
    for site in Site::both() {
        script(&Library::open(&site, Side::Ours));
    }
}
