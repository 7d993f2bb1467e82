//! ECDSA, Ed25519 and ML-DSA (provider-signature(7)).

use std::ffi::{c_char, c_int};

use cyclesmith_crypto::public_key::{Scheme, SignRequest, sign_batch};
use cyclesmith_crypto::{Hash, Hasher};

use super::family::lengths;
use super::operation::{self, DIGEST_SIGN, DIGEST_VERIFY, Operation, give, served};
use super::parts::Parts;
use super::table::stock;
use super::{Family, SIGNATURE, text};
use crate::error::{Reason, Result};
use crate::ffi::{self, Context, Dispatch, Opaque, bytes, dispatch};
use crate::host;
use crate::provider::Provider;

/// The list of its types of key.
pub(super) const SHARED: &[c_int] = &[26];

pub(super) fn functions<const FAMILY: usize>() -> &'static [Dispatch] {
    dispatch! {
        1 => new::<FAMILY>,
        2 => operation::begin::<2>,
        3 => sign::<3>,
        4 => operation::begin::<4>,
        5 => verify::<5>,
        8 => operation::begin_hashing::<DIGEST_SIGN>,
        9 => update::<9>,
        10 => finish_signing::<10>,
        11 => sign::<11>,
        12 => operation::begin_hashing::<DIGEST_VERIFY>,
        13 => update::<13>,
        14 => finish_verifying::<14>,
        15 => verify::<15>,
        16 => ffi::free::<Operation>,
        17 => operation::duplicate,
        18 => operation::get_params::<18>,
        19 => operation::list::<FAMILY, SIGNATURE, 19>,
        20 => operation::set_params::<20>,
        21 => operation::list::<FAMILY, SIGNATURE, 21>,
        22 => operation::get_params::<22>,
        23 => operation::digest_list::<23>,
        24 => set_digest_params::<24>,
        25 => operation::digest_list::<25>,
        27 => operation::begin::<27>,
        28 => update::<28>,
        29 => finish_signing::<29>,
        30 => operation::begin::<30>,
        31 => update::<31>,
        32 => finish_message::<32>,
    }
}

unsafe extern "C" fn new<const FAMILY: usize>(
    provider: &'static Provider,
    properties: *const c_char,
) -> *mut Context<Operation> {
    // SAFETY: by the contract.
    Operation::create(provider, Family::ALL[FAMILY], SIGNATURE, unsafe {
        text(properties)
    })
}

served! {
    sign(output: *mut u8, written: *mut usize, room: usize, input: *const u8, len: usize) = sign_whole;
    verify(given: *const u8, given_len: usize, input: *const u8, len: usize) = verify_whole;
    update(input: *const u8, len: usize) = take_piece;
    finish_signing(output: *mut u8, written: *mut usize, room: usize) = sign_pieces;
    finish_verifying(given: *const u8, given_len: usize) = verify_pieces;
    finish_message() = |_, _| None;
    set_digest_params(params: *const ffi::Param) = |_, _, _| None;
}

impl Operation {
    /// For a whole message, or for ECDSA a digest, of `len` bytes.
    fn scheme(&self, len: usize) -> Option<Scheme> {
        let usual = [
            Hash::Sha1,
            Hash::Sha224,
            Hash::Sha256,
            Hash::Sha384,
            Hash::Sha512,
        ];
        let fits = |hash: &Hash| hash.output_len() == len;
        match (self.family, &self.calls.digest) {
            (Family::Ec, Some((hash, _))) => Some(*hash).filter(fits).map(Scheme::Ecdsa),
            (Family::Ec, None) => usual.into_iter().find(fits).map(Scheme::Ecdsa),
            (Family::Ed25519, _) => Some(Scheme::Ed25519),
            _ => Some(Scheme::MlDsa),
        }
    }

    /// Only ECDSA takes its message in pieces.
    fn hasher(&mut self) -> Option<&mut Hasher> {
        let hash = self.calls.digest.as_ref()?.0;
        Some(self.calls.hasher.get_or_insert_with(|| Hasher::new(hash)))
    }
}

/// A null `output` asks for the signature's length.
unsafe fn sign_whole(
    operation: &mut Operation,
    parts: Parts,
    output: *mut u8,
    written: *mut usize,
    room: usize,
    input: *const u8,
    len: usize,
) -> Option<Result<c_int>> {
    let (key, kind) = (parts.private()?, parts.kind()?);
    if output.is_null() {
        // SAFETY: by the contract.
        unsafe { written.write(lengths(kind).0) };
        return Some(Ok(1));
    }
    // SAFETY: by the contract.
    let (scheme, input) = (
        operation.scheme(len)?,
        unsafe { bytes(input, len) }.unwrap_or_default(),
    );
    let request = match scheme.signs_digests() {
        true => SignRequest::new(key, scheme, input),
        false => SignRequest::with_context(key, scheme, &operation.calls.context_string, input),
    };
    let sign = || {
        Reason::OutputTooSmall.unless(room >= lengths(kind).0, "the output has too little room")?;
        let mut hedge = [0; 32];
        if scheme != Scheme::Ed25519 {
            host::random(&mut hedge)?;
        }
        let signature = sign_batch(&[request.hedged(&hedge)]).remove(0)?;
        operation
            .provider
            .trace
            .record_key(kind, "sign", signature.len());
        // SAFETY: no signature is longer than the room.
        unsafe { give(&signature, output, written) };
        Ok(1)
    };
    Some(sign())
}

unsafe fn verify_whole(
    operation: &mut Operation,
    parts: Parts,
    given: *const u8,
    given_len: usize,
    input: *const u8,
    len: usize,
) -> Option<Result<c_int>> {
    let (key, scheme) = (parts.public()?, operation.scheme(len)?);
    // SAFETY: by the contract.
    let [given, input] =
        unsafe { [bytes(given, given_len), bytes(input, len)] }.map(Option::unwrap_or_default);
    let verdict = match scheme.signs_digests() {
        true => key.verify_digest(scheme, input, given),
        false => key.verify_with_context(scheme, &operation.calls.context_string, input, given),
    };
    operation
        .provider
        .trace
        .record_key(key.kind(), "verify", given_len);
    Some(Ok(verdict.is_ok().into()))
}

unsafe fn take_piece(
    operation: &mut Operation,
    _: Parts,
    input: *const u8,
    len: usize,
) -> Option<Result<c_int>> {
    // SAFETY: by the contract.
    operation
        .hasher()?
        .update(unsafe { bytes(input, len) }.unwrap_or_default());
    Some(Ok(1))
}

unsafe fn sign_pieces(
    operation: &mut Operation,
    parts: Parts,
    output: *mut u8,
    written: *mut usize,
    room: usize,
) -> Option<Result<c_int>> {
    let digest = match &operation.calls.hasher {
        Some(hasher) => hasher.clone().finish(),
        None => operation.calls.digest.as_ref()?.0.digest(&[]),
    };
    // SAFETY: by the contract.
    unsafe {
        sign_whole(
            operation,
            parts,
            output,
            written,
            room,
            digest.as_ptr(),
            digest.len(),
        )
    }
}

unsafe fn verify_pieces(
    operation: &mut Operation,
    parts: Parts,
    given: *const u8,
    given_len: usize,
) -> Option<Result<c_int>> {
    let digest = operation.hasher()?.clone().finish();
    // SAFETY: by the contract.
    unsafe {
        verify_whole(
            operation,
            parts,
            given,
            given_len,
            digest.as_ptr(),
            digest.len(),
        )
    }
}
