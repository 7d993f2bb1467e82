//! RSA signatures (provider-signature(7)). "Passed on" means that the default provider gets the
//! call under the same contract, with its own objects in place of ours.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;
use std::sync::Arc;

use cyclesmith_crypto::Hasher;

use super::plan::Plan;
use crate::digest;
use crate::ffi::{
    self, Context, Dispatch, Io, Opaque, Param, dispatch, foreign_functions, settings,
};
use crate::host;
use crate::keys::{Family, Key, SIGNATURE, text};
use crate::provider::Provider;

foreign_functions! {
    SignatureFunctions {
        1 => new(Opaque, *const c_char) -> Opaque;
        2 => sign_init(Opaque, Opaque, *const Param) -> c_int;
        3 => sign(Opaque, *mut u8, *mut usize, usize, *const u8, usize) -> c_int;
        4 => verify_init(Opaque, Opaque, *const Param) -> c_int;
        5 => verify(Opaque, *const u8, usize, *const u8, usize) -> c_int;
        6 => recover_init(Opaque, Opaque, *const Param) -> c_int;
        7 => recover(Opaque, *mut u8, *mut usize, usize, *const u8, usize) -> c_int;
        8 => digest_sign_init(Opaque, *const c_char, Opaque, *const Param) -> c_int;
        9 => digest_sign_update(Opaque, *const u8, usize) -> c_int;
        10 => digest_sign_final(Opaque, *mut u8, *mut usize, usize) -> c_int;
        12 => digest_verify_init(Opaque, *const c_char, Opaque, *const Param) -> c_int;
        13 => digest_verify_update(Opaque, *const u8, usize) -> c_int;
        14 => digest_verify_final(Opaque, *const u8, usize) -> c_int;
        16 => free(Opaque);
        17 => duplicate(Opaque) -> Opaque;
        18 => get_params(Opaque, *mut Param) -> c_int;
        19 => gettable_params(Opaque, Opaque) -> *const Param;
        20 => set_params(Opaque, *const Param) -> c_int;
        21 => settable_params(Opaque, Opaque) -> *const Param;
        22 => get_digest_params(Opaque, *mut Param) -> c_int;
        23 => gettable_digest_params(Opaque) -> *const Param;
        24 => set_digest_params(Opaque, *const Param) -> c_int;
        25 => settable_digest_params(Opaque) -> *const Param;
    }
}

pub(crate) const FUNCTIONS: &[Dispatch] = dispatch! {
    1 => new,
    2 => sign_init,
    3 => sign,
    4 => verify_init,
    5 => verify,
    6 => recover_init,
    7 => recover,
    8 => digest_sign_init,
    9 => digest_sign_update,
    10 => digest_sign_final,
    12 => digest_verify_init,
    13 => digest_verify_update,
    14 => digest_verify_final,
    16 => ffi::free::<Signer>,
    17 => duplicate,
    18 => get_params,
    19 => gettable_params,
    20 => set_params,
    21 => settable_params,
    22 => get_digest_params,
    23 => gettable_digest_params,
    24 => set_digest_params,
    25 => settable_digest_params,
};

fn functions(provider: &Provider) -> Option<&SignatureFunctions> {
    let table = provider.stock_table(Family::Rsa, SIGNATURE);
    // SAFETY: it is the table of a signature.
    let read = || unsafe { SignatureFunctions::read(table.whole) };
    provider.rsa.get_or_init(read).as_ref()
}

/// One of the default provider's contexts.
struct Wrapped {
    functions: &'static SignatureFunctions,
    context: Opaque,
}

impl Wrapped {
    fn own(functions: &'static SignatureFunctions, context: Opaque) -> Option<Self> {
        (!context.is_null()).then(|| Self { functions, context })
    }

    fn new(provider: &'static Provider, properties: Option<&CStr>) -> Option<Self> {
        let functions = functions(provider)?;
        let properties = properties.map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: passed on.
        Self::own(functions, unsafe {
            (functions.new)(provider.stock_context(), properties)
        })
    }

    fn plan(&self) -> Option<Plan> {
        // SAFETY: the context is live, and the list is whole.
        Plan::read(|params| unsafe { (self.functions.get_params)(self.context, params) })
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { (self.functions.free)(self.context) };
    }
}

struct Signer {
    wrapped: Wrapped,
    properties: Option<CString>,
    key: Option<Arc<Key>>,
    /// Present when we hash the message, which the wrapped context then never sees.
    hasher: Option<Hasher>,
}

type Signature = Context<Signer>;

/// Calls a function of the wrapped context.
macro_rules! wrapped {
    ($signature:ident.$function:ident($($argument:expr),*)) => {{
        let Wrapped { functions, context } = $signature.state.wrapped;
        (functions.$function)(context, $($argument),*)
    }};
}

impl Signer {
    /// Begins an operation, and returns the wrapped key. A null key keeps the last one.
    ///
    /// # Safety
    /// `key` is null or one of ours.
    unsafe fn begin(&mut self, key: *const Key) -> Opaque {
        self.hasher = None;
        // SAFETY: the caller's promise.
        let key = unsafe { Key::share(key) };
        key.map_or(ptr::null_mut(), |key| self.key.insert(key).stock())
    }
}

/// Signs with the library, if it can and the signature fits.
///
/// # Safety
/// `written` can be written.
unsafe fn sign_natively(
    signature: &Signature,
    digest: &[u8],
    mut io: Io,
    written: *mut usize,
) -> bool {
    let (provider, signer) = (signature.provider, &signature.state);
    let mut attempt = || {
        let key = signer.key.as_ref()?.ours()?;
        let len = io
            .write(&signer.wrapped.plan()?.sign(key.private()?, digest)?)
            .ok()?;
        provider.trace.record("RSA", "sign", len as u64);
        // SAFETY: the caller's promise.
        unsafe { written.write(len) };
        Some(())
    };
    // Blinding and salts take system calls.
    host::unnoticed(|| provider.core.guard(|| Ok(attempt())).flatten().is_some())
}

unsafe extern "C" fn new(provider: &'static Provider, properties: *const c_char) -> *mut Signature {
    // SAFETY: by the contract.
    let properties = unsafe { text(properties) };
    Wrapped::new(provider, properties).map_or(ptr::null_mut(), |wrapped| {
        Context::create(provider, || {
            Ok(Signer {
                wrapped,
                properties: properties.map(CStr::to_owned),
                key: None,
                hasher: None,
            })
        })
    })
}

extern "C" fn duplicate(signature: &Signature) -> *mut Signature {
    let signer = &signature.state;
    // SAFETY: passed on.
    let copy = unsafe { wrapped!(signature.duplicate()) };
    Wrapped::own(signer.wrapped.functions, copy).map_or(ptr::null_mut(), |wrapped| {
        Context::create(signature.provider, || {
            Ok(Signer {
                wrapped,
                properties: signer.properties.clone(),
                key: signer.key.clone(),
                hasher: signer.hasher.clone(),
            })
        })
    })
}

/// A null `output` asks for the signature's length, here and in [`digest_sign_final`].
unsafe extern "C" fn sign(
    signature: &Signature,
    output: *mut u8,
    written: *mut usize,
    room: usize,
    digest: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: by the contract, and passed on. The digest is copied, as the output may lie over it.
    unsafe {
        if let Some(digest) = ffi::bytes(digest, len).filter(|_| !output.is_null()) {
            let (digest, io) = (digest.to_vec(), Io::new(ptr::null(), 0, output, room));
            if sign_natively(signature, &digest, io, written) {
                return 1;
            }
        }
        wrapped!(signature.sign(output, written, room, digest, len))
    }
}

unsafe extern "C" fn digest_sign_init(
    signature: &mut Signature,
    digest_name: *const c_char,
    key: *const Key,
    params: *const Param,
) -> c_int {
    // SAFETY: passed on.
    let status = unsafe {
        let key = signature.state.begin(key);
        wrapped!(signature.digest_sign_init(digest_name, key, params))
    };
    if status <= 0 {
        return status;
    }
    signature.call(|signer| {
        signer.hasher = signer
            .wrapped
            .plan()
            .and_then(|plan| plan.hash())
            .map(Hasher::new);
        Ok(())
    })
}

unsafe extern "C" fn digest_sign_update(
    signature: &mut Signature,
    data: *const u8,
    len: usize,
) -> c_int {
    let Some(hasher) = &mut signature.state.hasher else {
        // SAFETY: passed on.
        return unsafe { wrapped!(signature.digest_sign_update(data, len)) };
    };
    let update = || {
        // SAFETY: by the contract.
        hasher.update(unsafe { ffi::bytes(data, len) }.unwrap_or_default());
        Ok(())
    };
    signature.provider.core.guard(update).is_some().into()
}

unsafe extern "C" fn digest_sign_final(
    signature: &mut Signature,
    output: *mut u8,
    written: *mut usize,
    room: usize,
) -> c_int {
    let provider = signature.provider;
    let Some(hasher) = signature
        .state
        .hasher
        .as_mut()
        .filter(|_| !output.is_null())
    else {
        // SAFETY: passed on.
        return unsafe { wrapped!(signature.digest_sign_final(output, written, room)) };
    };
    let finish = || Ok(digest::take_digest(hasher));
    let Some(digest) = provider.core.guard(finish) else {
        return 0;
    };
    // SAFETY: by the contract.
    if unsafe {
        sign_natively(
            signature,
            &digest,
            Io::new(ptr::null(), 0, output, room),
            written,
        )
    } {
        return 1;
    }
    // The wrapped context expects a message and we have only its digest, so a new one must sign.
    let signer = &signature.state;
    let spare = Wrapped::new(provider, signer.properties.as_deref());
    let (Some(spare), Some(plan), Some(key)) = (spare, signer.wrapped.plan(), &signer.key) else {
        return 0;
    };
    let Wrapped { functions, context } = spare;
    // SAFETY: the context and the key are live, the list is whole, and the rest is passed on.
    unsafe {
        match plan.apply(|params| (functions.sign_init)(context, key.stock(), params)) {
            1 => (functions.sign)(
                context,
                output,
                written,
                room,
                digest.as_ptr(),
                digest.len(),
            ),
            status => status,
        }
    }
}

macro_rules! pass_on_with_key {
    ($($function:ident($($argument:ident: $type:ty)?);)*) => {$(
        unsafe extern "C" fn $function(
            signature: &mut Signature,
            $($argument: $type,)?
            key: *const Key,
            params: *const Param,
        ) -> c_int {
            // SAFETY: passed on.
            unsafe {
                let key = signature.state.begin(key);
                wrapped!(signature.$function($($argument,)? key, params))
            }
        }
    )*};
}

pass_on_with_key! {
    sign_init();
    verify_init();
    recover_init();
    digest_verify_init(digest_name: *const c_char);
}

macro_rules! pass_on {
    ($($function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        unsafe extern "C" fn $function(signature: &Signature, $($argument: $type),*) -> $result {
            // SAFETY: passed on.
            unsafe { wrapped!(signature.$function($($argument),*)) }
        }
    )*};
}

pass_on! {
    verify(given: *const u8, given_len: usize, digest: *const u8, len: usize) -> c_int;
    recover(output: *mut u8, written: *mut usize, room: usize, given: *const u8, len: usize) -> c_int;
    digest_verify_update(data: *const u8, len: usize) -> c_int;
    digest_verify_final(given: *const u8, len: usize) -> c_int;
    get_params(params: *mut Param) -> c_int;
    set_params(params: *const Param) -> c_int;
    get_digest_params(params: *mut Param) -> c_int;
    gettable_digest_params() -> *const Param;
    settable_digest_params() -> *const Param;
}

/// A parameter may change the state of our hash too, so both get it.
unsafe extern "C" fn set_digest_params(signature: &mut Signature, params: *const Param) -> c_int {
    // SAFETY: passed on.
    let status = unsafe { wrapped!(signature.set_digest_params(params)) };
    if status <= 0 {
        return status;
    }
    signature.call(|signer| match &mut signer.hasher {
        Some(hasher) => {
            // SAFETY: by the contract.
            unsafe { settings(params) }.try_for_each(|value| digest::set(hasher, value))
        }
        None => Ok(()),
    })
}

/// These may be asked without a context.
macro_rules! pass_on_list {
    ($($function:ident),*) => {$(
        extern "C" fn $function(signature: Option<&Signature>, provider: &Provider) -> *const Param {
            let context = signature.map_or(ptr::null_mut(), |given| given.state.wrapped.context);
            // SAFETY: passed on.
            let list = |stock: &SignatureFunctions| unsafe { (stock.$function)(context, provider.stock_context()) };
            functions(provider).map_or(ptr::null(), list)
        }
    )*};
}

pass_on_list!(gettable_params, settable_params);
