//! The entry point, and the functions of the provider as a whole.

use std::ffi::{CStr, c_char, c_int};
use std::sync::{Once, OnceLock};
use std::{panic, ptr};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::ffi::{Algorithm, Core, Dispatch, Opaque, Param, Sibling, contained, dispatch, queries};
use crate::keys::{self, Keys};
use crate::offer::Offer;
use crate::rsa::SignatureFunctions;
use crate::trace::Trace;
use crate::{cipher, digest, host, memory};

const DIGEST: c_int = 1;
const CIPHER: c_int = 2;

const VERSION: &CStr =
    match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => panic!("a version has no zero byte"),
    };

/// One load of the module into one library context. Threads share it.
pub(crate) struct Provider {
    pub(crate) core: Core,
    pub(crate) trace: Trace,
    pub(crate) keys: Option<Keys>,
    /// The default provider's.
    pub(crate) rsa: OnceLock<Option<SignatureFunctions>>,
    digests: Vec<Algorithm>,
    ciphers: Vec<Algorithm>,
}

/// # Safety
/// Only libcrypto may call it, as provider-base(7) describes.
#[unsafe(no_mangle)]
unsafe extern "C" fn OSSL_provider_init(
    handle: Opaque,
    upcalls: *const Dispatch,
    functions: *mut *const Dispatch,
    context: *mut *mut Provider,
) -> c_int {
    // SAFETY: by the contract.
    let Some(core) = (unsafe { Core::new(handle, upcalls) }) else {
        return 0;
    };
    let load = || -> Result<_> {
        let config = Config::read(&core)?;
        let version = core.setting(c"openssl-version").unwrap_or_default();
        let mut offer = Offer::new(&config, &version);
        let (digests, ciphers) = (
            digest::algorithms(&mut offer),
            cipher::algorithms(&mut offer),
        );
        let families = offer.families()?;
        offer.check_names()?;
        // SAFETY: by the contract.
        let sibling = (!families.is_empty()).then(|| unsafe { Sibling::watch(handle, upcalls) });
        memory::keep(Box::new(Provider {
            core,
            trace: Trace::open(config.trace.as_deref()),
            keys: sibling
                .flatten()
                .map(|sibling| Keys::new(sibling, families)),
            rsa: OnceLock::new(),
            digests,
            ciphers,
        }))
    };
    // The hook is this module's own. The usual one writes to whatever descriptor 2 has become.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    // OpenSSL clears the queue, and goes on without a word, when a configured provider fails.
    let complain =
        |Error(failure): &Error| host::complain(&format!("not loaded: {}", failure.detail));
    let Some(provider) = host::unnoticed(|| core.guard(|| load().inspect_err(complain))) else {
        return 0;
    };
    let table: &[Dispatch] = dispatch! {
        1024 => teardown,
        1025 => gettable_params,
        1026 => get_params,
        1027 => query_operation,
        1030 => capabilities,
    };
    // SAFETY: by the contract, both can be written.
    unsafe {
        functions.write(table.as_ptr());
        context.write(Box::into_raw(provider));
    }
    1
}

extern "C" fn teardown(provider: Box<Provider>) {
    let _ = contained(|| {
        drop(provider);
        Ok(())
    });
}

extern "C" fn gettable_params(_: Opaque) -> *const Param {
    const GETTABLE: &[Param] = &[
        Param::text_pointer(c"name"),
        Param::text_pointer(c"version"),
        Param::text_pointer(c"buildinfo"),
        Param::int(c"status"),
        Param::END,
    ];
    GETTABLE.as_ptr()
}

unsafe extern "C" fn get_params(provider: &Provider, params: *mut Param) -> c_int {
    // SAFETY: by the contract.
    let mut queries = unsafe { queries(params) };
    let answer = || {
        queries.try_for_each(|query| match query.key() {
            b"name" => query.text(c"Cyclesmith"),
            b"version" | b"buildinfo" => query.text(VERSION),
            b"status" => query.number(true),
            _ => Ok(()),
        })
    };
    provider.core.guard(answer).is_some().into()
}

extern "C" fn query_operation(
    provider: &Provider,
    operation: c_int,
    ask_again: &mut c_int,
) -> *const Algorithm {
    *ask_again = 0;
    match (operation, &provider.keys) {
        (DIGEST, _) => provider.digests.as_ptr(),
        (CIPHER, _) => provider.ciphers.as_ptr(),
        (_, Some(keys)) if keys::OPERATIONS.contains(&operation) => {
            let list = provider.core.guard(|| Ok(keys.algorithms(operation)));
            // The default provider may yet be loaded.
            *ask_again = list.flatten().is_none().into();
            list.flatten().map_or(ptr::null(), <[_]>::as_ptr)
        }
        _ => ptr::null(),
    }
}

/// libssl takes a group or a signature only from the provider that it would fetch its keys from. So we describe
/// all of the default provider's, and it keeps those whose keys we offer.
unsafe extern "C" fn capabilities(
    provider: &Provider,
    what: *const c_char,
    take: Opaque,
    argument: Opaque,
) -> c_int {
    // SAFETY: by the contract.
    let describe = |keys: &Keys| unsafe { keys.sibling.describe(what, take, argument) };
    provider.keys.as_ref().and_then(describe).unwrap_or(1)
}
