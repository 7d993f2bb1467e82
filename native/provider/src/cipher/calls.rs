//! The functions that OpenSSL calls on a cipher, written once over [`Mode`].

use std::ffi::c_int;
use std::ptr;

use super::{Direction, Kind, Mode, Named};
use crate::error::Result;
use crate::ffi::{
    self, Algorithm, Context, Io, Opaque, Param, contained, dispatch, queries, settings,
};
use crate::provider::Provider;
use crate::trace::Meter;

#[derive(Clone)]
struct Metered<M> {
    mode: M,
    /// By direction.
    meters: [Meter; 2],
}

type Cipher<M> = Context<Metered<M>>;

pub(super) fn algorithm<M: Mode, N: Named>() -> Algorithm {
    let functions = dispatch! {
        1 => new::<M, N>,
        2 => init::<M, true>,
        3 => init::<M, false>,
        4 => update::<M>,
        5 => finish::<M>,
        6 => run_bare::<M>,
        7 => ffi::free::<Metered<M>>,
        8 => ffi::duplicate::<Metered<M>>,
        9 => get_params::<N>,
        10 => get_context_params::<M>,
        11 => set_context_params::<M>,
        12 => gettable_params,
        13 => gettable_context_params::<M, N>,
        14 => settable_context_params::<M, N>,
    };
    Algorithm::new(N::SPEC.names, functions)
}

extern "C" fn new<M: Mode, N: Named>(provider: &'static Provider) -> *mut Cipher<M> {
    let meter = |operation| Meter::new(&provider.trace, N::SPEC.names, operation);
    Context::create(provider, || {
        Ok(Metered {
            mode: M::new(N::SPEC),
            meters: [meter("encrypt"), meter("decrypt")],
        })
    })
}

unsafe extern "C" fn init<M: Mode, const ENCRYPT: bool>(
    context: &mut Cipher<M>,
    key: *const u8,
    key_len: usize,
    iv: *const u8,
    iv_len: usize,
    params: *const Param,
) -> c_int {
    let direction = match ENCRYPT {
        true => Direction::Encrypt,
        false => Direction::Decrypt,
    };
    // SAFETY: by the contract.
    context.call(|Metered { mode, .. }| unsafe {
        mode.init(direction, ffi::bytes(key, key_len), ffi::bytes(iv, iv_len))?;
        settings(params).try_for_each(|setting| mode.set(setting))
    })
}

/// # Safety
/// `written` can be written.
#[inline]
unsafe fn transform<M: Mode>(
    context: &mut Cipher<M>,
    io: Io,
    written: *mut usize,
    step: impl FnOnce(&mut M, Io) -> Result<usize>,
) -> c_int {
    context.call(|Metered { mode, meters }| {
        let read = if io.has_output() { io.len() } else { 0 };
        let count = step(mode, io)?;
        meters[mode.direction() as usize].add(read);
        // SAFETY: the caller's promise.
        unsafe { written.write(count) };
        Ok(())
    })
}

unsafe extern "C" fn update<M: Mode>(
    context: &mut Cipher<M>,
    output: *mut u8,
    written: *mut usize,
    room: usize,
    input: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: by the contract.
    unsafe {
        transform(
            context,
            Io::new(input, len, output, room),
            written,
            M::update,
        )
    }
}

unsafe extern "C" fn finish<M: Mode>(
    context: &mut Cipher<M>,
    output: *mut u8,
    written: *mut usize,
    room: usize,
) -> c_int {
    // SAFETY: by the contract.
    unsafe {
        transform(
            context,
            Io::new(ptr::null(), 0, output, room),
            written,
            M::finish,
        )
    }
}

unsafe extern "C" fn run_bare<M: Mode>(
    context: &mut Cipher<M>,
    output: *mut u8,
    written: *mut usize,
    room: usize,
    input: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: by the contract.
    unsafe {
        transform(
            context,
            Io::new(input, len, output, room),
            written,
            M::run_bare,
        )
    }
}

unsafe extern "C" fn get_params<N: Named>(params: *mut Param) -> c_int {
    let kind = N::SPEC.kind;
    // SAFETY: by the contract.
    let mut queries = unsafe { queries(params) };
    let answer = || {
        queries.try_for_each(|query| match query.key() {
            b"mode" => query.number(kind.mode_number()),
            b"keylen" => query.number(N::SPEC.key_len),
            b"ivlen" => query.number(kind.iv_len()),
            b"blocksize" => query.number(kind.block_len()),
            b"aead" => query.number(kind == Kind::Gcm),
            b"custom-iv" => query.number(matches!(kind, Kind::Gcm | Kind::Xts)),
            b"has-randkey" => query.number(kind.makes_keys()),
            b"cts" | b"tls-multi" | b"encrypt-then-mac" | b"decrypt-only" => query.number(false),
            _ => Ok(()),
        })
    };
    contained(answer).is_ok().into()
}

extern "C" fn gettable_params(_: Opaque) -> *const Param {
    const GETTABLE: &[Param] = &[
        Param::uint(c"mode"),
        Param::size(c"keylen"),
        Param::size(c"ivlen"),
        Param::size(c"blocksize"),
        Param::int(c"aead"),
        Param::int(c"custom-iv"),
        Param::int(c"has-randkey"),
        Param::int(c"cts"),
        Param::int(c"tls-multi"),
        Param::END,
    ];
    GETTABLE.as_ptr()
}

unsafe extern "C" fn get_context_params<M: Mode>(
    context: &mut Cipher<M>,
    params: *mut Param,
) -> c_int {
    // SAFETY: by the contract.
    context.call(|cipher| unsafe { queries(params) }.try_for_each(|query| cipher.mode.get(query)))
}

unsafe extern "C" fn set_context_params<M: Mode>(
    context: &mut Cipher<M>,
    params: *const Param,
) -> c_int {
    // SAFETY: by the contract.
    context.call(|cipher| unsafe { settings(params) }.try_for_each(|value| cipher.mode.set(value)))
}

extern "C" fn gettable_context_params<M: Mode, N: Named>(_: Opaque, _: Opaque) -> *const Param {
    M::gettable(N::SPEC.kind).as_ptr()
}

extern "C" fn settable_context_params<M: Mode, N: Named>(_: Opaque, _: Opaque) -> *const Param {
    M::settable(N::SPEC.kind).as_ptr()
}
