//! The functions that OpenSSL calls on RSA keys. Each passes its call on to the default provider,
//! under the same contract, with that provider's object in place of ours.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use super::key::{Callback, KEY_PAIR, Key};
use crate::ffi::{Context, Dispatch, Opaque, Param, contained, dispatch};
use crate::provider::Provider;

pub(super) const FUNCTIONS: &[Dispatch] = dispatch! {
    1 => new,
    2 => new_generator,
    4 => set_generator_params,
    5 => settable_generator_params,
    6 => generate,
    7 => free_generator,
    10 => free,
    11 => get_params,
    12 => gettable_params,
    21 => has,
    22 => validate,
    23 => matches,
    40 => import,
    41 => numbers,
    42 => export,
    43 => numbers,
    44 => duplicate,
};

type Generator = Context<Opaque>;

extern "C" fn new(provider: &'static Provider) -> *const Key {
    let stock = provider.stock();
    // SAFETY: passed on.
    Key::wrap(provider, unsafe { (stock.key.new)(stock.context) })
}

unsafe extern "C" fn free(key: *const Key) {
    if !key.is_null() {
        let _ = contained(|| {
            // SAFETY: it came from `Key::wrap`.
            drop(unsafe { Arc::from_raw(key) });
            Ok(())
        });
    }
}

extern "C" fn duplicate(key: &Key, selection: c_int) -> *const Key {
    // SAFETY: passed on.
    Key::wrap(key.provider, unsafe {
        (key.functions().duplicate)(key.stock, selection)
    })
}

/// Functions that only read a key. A null key, which is an empty one, fails as it does in OpenSSL.
macro_rules! pass_on {
    ($($function:ident($($argument:ident: $type:ty),*);)*) => {$(
        unsafe extern "C" fn $function(key: Option<&Key>, $($argument: $type),*) -> c_int {
            // SAFETY: passed on.
            key.map_or(0, |key| unsafe { (key.functions().$function)(key.stock, $($argument),*) })
        }
    )*};
}

pass_on! {
    get_params(params: *mut Param);
    has(selection: c_int);
    validate(selection: c_int, depth: c_int);
    export(selection: c_int, callback: Callback, argument: Opaque);
}

extern "C" fn matches(key: &Key, other: &Key, selection: c_int) -> c_int {
    // SAFETY: passed on.
    unsafe { (key.functions().matches)(key.stock, other.stock, selection) }
}

unsafe extern "C" fn import(key: Option<&Key>, selection: c_int, params: *const Param) -> c_int {
    key.map_or(0, |key| {
        key.forget_ours();
        // SAFETY: passed on.
        unsafe { (key.functions().import)(key.stock, selection, params) }
    })
}

/// What can be imported and exported. This call has no context, so it can't be passed on.
extern "C" fn numbers(selection: c_int) -> *const Param {
    macro_rules! list {
        ($($name:literal)*) => { &[$(Param::big_number($name),)* Param::END] };
    }
    const NUMBERS: &[Param] = list! {
        c"n" c"e" c"d" c"rsa-factor1" c"rsa-factor2" c"rsa-factor3" c"rsa-factor4" c"rsa-factor5"
        c"rsa-exponent1" c"rsa-exponent2" c"rsa-exponent3" c"rsa-exponent4" c"rsa-exponent5"
        c"rsa-coefficient1" c"rsa-coefficient2" c"rsa-coefficient3" c"rsa-coefficient4"
    };
    match selection & KEY_PAIR {
        0 => ptr::null(),
        _ => NUMBERS.as_ptr(),
    }
}

extern "C" fn gettable_params(provider: &Provider) -> *const Param {
    let stock = provider.stock();
    // SAFETY: passed on.
    unsafe { (stock.key.gettable_params)(stock.context) }
}

unsafe extern "C" fn new_generator(
    provider: &'static Provider,
    selection: c_int,
    params: *const Param,
) -> *mut Generator {
    let stock = provider.stock();
    // SAFETY: passed on.
    match unsafe { (stock.key.new_generator)(stock.context, selection, params) } {
        generator if generator.is_null() => ptr::null_mut(),
        generator => Context::create(provider, || Ok(generator)),
    }
}

unsafe extern "C" fn set_generator_params(generator: &Generator, params: *const Param) -> c_int {
    // SAFETY: passed on.
    unsafe { (generator.provider.stock().key.set_generator_params)(generator.state, params) }
}

extern "C" fn settable_generator_params(
    generator: Option<&Generator>,
    provider: &Provider,
) -> *const Param {
    let (stock, generator) = (
        provider.stock(),
        generator.map_or(ptr::null_mut(), |g| g.state),
    );
    // SAFETY: passed on.
    unsafe { (stock.key.settable_generator_params)(generator, stock.context) }
}

unsafe extern "C" fn generate(
    generator: &Generator,
    progress: Callback,
    argument: Opaque,
) -> *const Key {
    let Context { provider, state } = *generator;
    // SAFETY: passed on.
    Key::wrap(provider, unsafe {
        (provider.stock().key.generate)(state, progress, argument)
    })
}

extern "C" fn free_generator(generator: Option<Box<Generator>>) {
    if let Some(generator) = generator {
        // SAFETY: passed on.
        unsafe { (generator.provider.stock().key.free_generator)(generator.state) };
    }
}
