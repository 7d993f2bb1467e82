//! Agreement (provider-keyexch(7)) and encapsulation (provider-kem(7)). Whatever the library refuses goes to the
//! default provider, so that the error is OpenSSL's own.

use std::ffi::c_int;

use cyclesmith_crypto::hazmat::encapsulate_with_seed;
use zeroize::Zeroizing;

use super::family::lengths;
use super::operation::{self, Operation, give, served};
use super::parts::Parts;
use super::table::stock;
use super::{ENCAPSULATION, EXCHANGE, Key};
use crate::error::Result;
use crate::ffi::{self, Context, Dispatch, Opaque, bytes, dispatch};
use crate::host;

pub(super) fn agreement<const FAMILY: usize>() -> &'static [Dispatch] {
    dispatch! {
        1 => operation::new::<FAMILY, EXCHANGE>,
        2 => operation::begin::<2>,
        3 => derive::<3>,
        4 => set_peer,
        5 => ffi::free::<Operation>,
        6 => operation::duplicate,
        7 => operation::set_params::<7>,
        8 => operation::list::<FAMILY, EXCHANGE, 8>,
        9 => operation::get_params::<9>,
        10 => operation::list::<FAMILY, EXCHANGE, 10>,
    }
}

pub(super) fn encapsulation<const FAMILY: usize>() -> &'static [Dispatch] {
    dispatch! {
        1 => operation::new::<FAMILY, ENCAPSULATION>,
        2 => operation::begin::<2>,
        3 => encapsulate::<3>,
        4 => operation::begin::<4>,
        5 => decapsulate::<5>,
        6 => ffi::free::<Operation>,
        7 => operation::duplicate,
        8 => operation::get_params::<8>,
        9 => operation::list::<FAMILY, ENCAPSULATION, 9>,
        10 => operation::set_params::<10>,
        11 => operation::list::<FAMILY, ENCAPSULATION, 11>,
    }
}

served! {
    derive(output: *mut u8, written: *mut usize, room: usize) = agree;
    encapsulate(output: *mut u8, len: *mut usize, secret: *mut u8, secret_len: *mut usize) = seal;
    decapsulate(secret: *mut u8, secret_len: *mut usize, input: *const u8, len: usize) = open;
}

unsafe extern "C" fn set_peer(context: &mut Context<Operation>, peer: *const Key) -> c_int {
    context.answer(|operation| {
        // SAFETY: by the contract.
        let Some(peer) = (unsafe { Key::share(peer) }) else {
            return Ok(0);
        };
        let theirs = peer.ours().and_then(|parts| Some(parts.public()?.kind()));
        if theirs.is_some() && theirs == operation.ours().and_then(|parts| parts.kind()) {
            operation.calls.peer = Some(peer);
            return Ok(1);
        }
        let stock = operation.hand_over()?;
        // SAFETY: passed on.
        Ok(unsafe {
            stock!(operation.table(), 4, (stock => Opaque, peer.stock() => Opaque) -> c_int)
        })
    })
}

/// A null `output` asks for the secret's length.
unsafe fn agree(
    operation: &mut Operation,
    parts: Parts,
    output: *mut u8,
    written: *mut usize,
    room: usize,
) -> Option<Result<c_int>> {
    let (kind, peer) = (parts.kind()?, operation.calls.peer.as_ref()?.ours()?);
    let len = lengths(kind).1;
    if output.is_null() {
        // SAFETY: by the contract.
        unsafe { written.write(len) };
        return Some(Ok(1));
    }
    let secret = parts
        .private()
        .filter(|_| room >= len)?
        .agree(peer.public()?)
        .ok()?;
    operation.provider.trace.record_key(kind, "agree", len);
    // SAFETY: there is room.
    unsafe { give(&secret, output, written) };
    Some(Ok(1))
}

/// Each length holds the room at first. A null `output` asks for both.
unsafe fn seal(
    operation: &mut Operation,
    parts: Parts,
    output: *mut u8,
    len: *mut usize,
    secret: *mut u8,
    secret_len: *mut usize,
) -> Option<Result<c_int>> {
    let (key, wanted) = (parts.public()?, lengths(parts.kind()?));
    // SAFETY: by the contract.
    let rooms = unsafe { (len.as_mut()?, secret_len.as_mut()?) };
    if output.is_null() {
        (*rooms.0, *rooms.1) = wanted;
        return Some(Ok(1));
    }
    (!secret.is_null() && *rooms.0 >= wanted.0 && *rooms.1 >= wanted.1).then_some(())?;
    let mut seed = Zeroizing::new([0; 64]);
    let seed = &mut seed[..wanted.1];
    host::random(seed).ok()?;
    let (ciphertext, shared) = encapsulate_with_seed(key, seed).ok()?;
    operation
        .provider
        .trace
        .record_key(key.kind(), "encapsulate", ciphertext.len());
    // SAFETY: there is room for each.
    unsafe {
        give(&ciphertext, output, rooms.0);
        give(&shared, secret, rooms.1);
    }
    Some(Ok(1))
}

unsafe fn open(
    operation: &mut Operation,
    parts: Parts,
    secret: *mut u8,
    secret_len: *mut usize,
    input: *const u8,
    len: usize,
) -> Option<Result<c_int>> {
    // SAFETY: by the contract.
    let (kind, room, input) = (parts.kind()?, unsafe { secret_len.as_mut() }?, unsafe {
        bytes(input, len)
    });
    if secret.is_null() {
        *room = lengths(kind).1;
        return Some(Ok(1));
    }
    let shared = parts
        .private()
        .filter(|_| *room >= lengths(kind).1)?
        .decapsulate(input?)
        .ok()?;
    operation
        .provider
        .trace
        .record_key(kind, "decapsulate", len);
    // SAFETY: there is room.
    unsafe { give(&shared, secret, room) };
    Some(Ok(1))
}
