//! The functions that OpenSSL calls on a cipher, written once over [`Mode`].

use std::ffi::c_int;
use std::ptr;

use super::{Direction, Kind, Mode, Named};
use crate::error::Result;
use crate::ffi::{
    self, Algorithm, Context, Io, Opaque, Param, contained, dispatch, queries, settings,
};
use crate::memory;
use crate::provider::Provider;
use crate::trace::{Meter, Operation};

struct Metered<M> {
    mode: M,
    meter: Meter,
}

type Cipher<M> = Context<Metered<M>>;

pub(super) fn algorithm<M: Mode, N: Named>() -> Algorithm {
    let functions = dispatch! {
        1 => new::<M, N>,
        2 => init::<M, true>,
        3 => init::<M, false>,
        4 => update::<M, false, true>,
        5 => finish::<M>,
        6 => update::<M, true, true>,
        7 => ffi::free::<Metered<M>>,
        8 => duplicate::<M>,
        9 => get_params::<N>,
        10 => get_context_params::<M>,
        11 => set_context_params::<M>,
        12 => gettable_params,
        13 => gettable_context_params::<M, N>,
        14 => settable_context_params::<M, N>,
    };
    Algorithm::new(N::SPEC.names, functions)
}

/// A context is built where it will stay, field by field. Moving one there would take as long as a
/// short message does, and leave its key on the stack.
///
/// # Safety
/// `write_mode` writes a whole mode.
#[inline(always)]
unsafe fn create<M>(
    provider: &'static Provider,
    meter: Meter,
    write_mode: impl FnOnce(*mut M),
) -> *mut Cipher<M> {
    let build = || {
        let mut place = Box::<Cipher<M>>::new_uninit();
        let context = place.as_mut_ptr();
        // SAFETY: these are all of its fields.
        memory::keep(unsafe {
            write_mode(&raw mut (*context).state.mode);
            (&raw mut (*context).state.meter).write(meter);
            (&raw mut (*context).provider).write(provider);
            place.assume_init()
        })
    };
    (provider.core.guard(build)).map_or(ptr::null_mut(), Box::into_raw)
}

extern "C" fn new<M: Mode, N: Named>(provider: &'static Provider) -> *mut Cipher<M> {
    // SAFETY: the mode is written before it is used.
    unsafe {
        create(
            provider,
            Meter::new(&provider.trace, N::SPEC.names),
            |mode: *mut M| {
                mode.write(M::BLANK);
                (*mode).specify(N::SPEC);
            },
        )
    }
}

extern "C" fn duplicate<M: Mode>(source: &Cipher<M>) -> *mut Cipher<M> {
    let Metered { mode, meter } = &source.state;
    // SAFETY: either way writes a whole mode.
    unsafe {
        create(
            source.provider,
            meter.clone(),
            |copy: *mut M| match M::IS_FLAT {
                true => copy.copy_from_nonoverlapping(mode, 1),
                false => copy.write(mode.clone()),
            },
        )
    }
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
#[inline(always)]
unsafe fn transform<M: Mode>(
    context: &mut Cipher<M>,
    io: Io,
    written: *mut usize,
    step: impl FnOnce(&mut M, Io) -> Result<usize>,
) -> c_int {
    context.call(
        #[inline(always)]
        |Metered { mode, meter }| {
            let read = if io.has_output() { io.len() } else { 0 };
            let count = step(mode, io)?;
            let operation = match mode.direction() {
                Direction::Encrypt => Operation::Encrypt,
                Direction::Decrypt => Operation::Decrypt,
            };
            meter.add(operation, read);
            // SAFETY: the caller's promise.
            unsafe { written.write(count) };
            Ok(())
        },
    )
}

/// `BARE` makes it `EVP_Cipher`. The `USUAL` form passes a null pointer on to the other, so that its own
/// code knows that it has none.
#[inline(never)]
unsafe extern "C" fn update<M: Mode, const BARE: bool, const USUAL: bool>(
    context: &mut Cipher<M>,
    output: *mut u8,
    written: *mut usize,
    room: usize,
    input: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: by the contract.
    unsafe {
        if USUAL && (output.is_null() || input.is_null()) {
            return update::<M, BARE, false>(context, output, written, room, input, len);
        }
        let io = Io::new(input, len, output, room);
        transform(
            context,
            io,
            written,
            #[inline(always)]
            |mode, io| match BARE {
                true => mode.run_bare(io),
                false => mode.update(io),
            },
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
            b"aead" => query.number(matches!(kind, Kind::Gcm | Kind::ChaCha)),
            b"custom-iv" => query.number(matches!(kind, Kind::Gcm | Kind::ChaCha | Kind::Xts)),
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
