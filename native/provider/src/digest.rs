//! The hashes (provider-digest(7)).

use std::ffi::{CStr, c_int};
use std::{mem, ptr};

use cyclesmith_crypto::{Hash, HashOutput, Hasher};

use crate::error::{Reason, Result};
use crate::ffi::{
    self, Algorithm, Context, Io, Opaque, Param, Setting, contained, dispatch, is_among, queries,
    settings,
};
use crate::offer::Offer;
use crate::provider::Provider;
use crate::saved_digest;
use crate::trace::{Meter, Operation};

const HASHES: [(Hash, &CStr); 8] = [
    (Hash::Md5, c"MD5:SSL3-MD5:1.2.840.113549.2.5"),
    (Hash::Sha1, c"SHA1:SHA-1:SSL3-SHA1:1.3.14.3.2.26"),
    (
        Hash::Sha224,
        c"SHA2-224:SHA-224:SHA224:2.16.840.1.101.3.4.2.4",
    ),
    (
        Hash::Sha256,
        c"SHA2-256:SHA-256:SHA256:2.16.840.1.101.3.4.2.1",
    ),
    (
        Hash::Sha384,
        c"SHA2-384:SHA-384:SHA384:2.16.840.1.101.3.4.2.2",
    ),
    (
        Hash::Sha512,
        c"SHA2-512:SHA-512:SHA512:2.16.840.1.101.3.4.2.3",
    ),
    (
        Hash::Sha512_224,
        c"SHA2-512/224:SHA-512/224:SHA512-224:2.16.840.1.101.3.4.2.5",
    ),
    (
        Hash::Sha512_256,
        c"SHA2-512/256:SHA-512/256:SHA512-256:2.16.840.1.101.3.4.2.6",
    ),
];

pub(crate) fn hash_named(name: &[u8]) -> Option<Hash> {
    let found = HASHES.iter().find(|(_, names)| is_among(name, names));
    found.map(|&(hash, _)| hash)
}

pub(crate) fn algorithms(offer: &mut Offer) -> Vec<Algorithm> {
    let all: [_; HASHES.len()] = [
        algorithm::<0>(),
        algorithm::<1>(),
        algorithm::<2>(),
        algorithm::<3>(),
        algorithm::<4>(),
        algorithm::<5>(),
        algorithm::<6>(),
        algorithm::<7>(),
    ];
    let offered = (all.into_iter().zip(HASHES)).filter(|(_, (_, names))| offer.hash(names));
    let offered = offered.map(|(algorithm, _)| algorithm);
    offered.chain([Algorithm::END]).collect()
}

/// OpenSSL doesn't say which algorithm it asks about, so each needs functions of its own.
fn algorithm<const INDEX: usize>() -> Algorithm {
    let functions = dispatch! {
        1 => new::<INDEX>,
        2 => init,
        3 => update,
        4 => finish,
        6 => ffi::free::<Digest>,
        7 => ffi::duplicate::<Digest>,
        8 => get_params::<INDEX>,
        9 => set_context_params,
        11 => gettable_params,
        12 => settable_context_params::<INDEX>,
        15 => copy,
        16 => save,
        17 => restore,
    };
    Algorithm::new(HASHES[INDEX].1, functions)
}

#[derive(Clone)]
struct Digest {
    hasher: Hasher,
    /// EVP initialises every new context, which then needs no second hasher.
    untouched: bool,
    meter: Meter,
}

/// Ends the message, and begins another.
#[inline]
pub(crate) fn take_digest(hasher: &mut Hasher) -> HashOutput {
    mem::replace(hasher, Hasher::new(hasher.hash())).finish()
}

/// The one setting makes the nested hash of SSL 3's certificate verify message (RFC 6101, 5.6.8).
pub(crate) fn set(hasher: &mut Hasher, setting: Setting) -> Result {
    if setting.key() != b"ssl3-ms" || hasher.hash() != Hash::Sha1 {
        return Ok(());
    }
    let secret = setting.octets()?;
    Reason::FailedToGetParameter.unless(secret.len() == 48, "a master secret has 48 bytes")?;
    hasher.update(secret);
    hasher.update(&[0x36; 40]);
    let inner = take_digest(hasher);
    for part in [secret, &[0x5c; 40], &inner] {
        hasher.update(part);
    }
    Ok(())
}

extern "C" fn new<const INDEX: usize>(provider: &'static Provider) -> *mut Context<Digest> {
    let (hash, names) = HASHES[INDEX];
    Context::create(provider, || {
        Ok(Digest {
            hasher: Hasher::new(hash),
            untouched: true,
            meter: Meter::new(&provider.trace, names),
        })
    })
}

extern "C" fn copy(to: &mut Context<Digest>, from: &Context<Digest>) {
    to.state.hasher.clone_from(&from.state.hasher);
    to.state.untouched = from.state.untouched;
}

unsafe extern "C" fn init(context: &mut Context<Digest>, params: *const Param) -> c_int {
    context.call(|digest| {
        if !mem::take(&mut digest.untouched) {
            digest.hasher = Hasher::new(digest.hasher.hash());
        }
        // SAFETY: by the contract.
        unsafe { settings(params) }.try_for_each(|setting| set(&mut digest.hasher, setting))
    })
}

unsafe extern "C" fn update(context: &mut Context<Digest>, data: *const u8, len: usize) -> c_int {
    context.call(|digest| {
        // SAFETY: by the contract.
        let data = unsafe { ffi::bytes(data, len) };
        digest.hasher.update(data.unwrap_or_default());
        digest.untouched = false;
        digest.meter.add(Operation::Hash, len);
        Ok(())
    })
}

unsafe extern "C" fn finish(
    context: &mut Context<Digest>,
    output: *mut u8,
    written: *mut usize,
    room: usize,
) -> c_int {
    // SAFETY: by the contract.
    context.call(|digest| unsafe {
        written
            .write(Io::new(ptr::null(), 0, output, room).write(&digest.hasher.clone().finish())?);
        Ok(())
    })
}

/// `len` brings the room and takes the length. With no output, the length is all that is wanted.
unsafe extern "C" fn save(
    context: &mut Context<Digest>,
    output: *mut u8,
    len: Option<&mut usize>,
) -> c_int {
    context.call(|digest| {
        let unsupported = || Reason::InvalidData.because("only SHA-2 can be saved");
        let saved = saved_digest::save(&digest.hasher).ok_or_else(unsupported)?;
        if !output.is_null() || len.is_none() {
            let room = len.as_deref().copied().unwrap_or(saved.len());
            // SAFETY: by the contract.
            unsafe { Io::new(ptr::null(), 0, output, room) }.write(&saved)?;
        }
        if let Some(len) = len {
            *len = saved.len();
        }
        Ok(())
    })
}

unsafe extern "C" fn restore(context: &mut Context<Digest>, saved: *const u8, len: usize) -> c_int {
    context.call(|digest| {
        // SAFETY: by the contract.
        let saved = unsafe { ffi::bytes(saved, len) }.unwrap_or_default();
        let invalid = || Reason::InvalidData.because("this is no saved state of this hash");
        digest.hasher = saved_digest::restore(digest.hasher.hash(), saved).ok_or_else(invalid)?;
        digest.untouched = false;
        Ok(())
    })
}

unsafe extern "C" fn get_params<const INDEX: usize>(params: *mut Param) -> c_int {
    let hash = HASHES[INDEX].0;
    // SAFETY: by the contract.
    let mut queries = unsafe { queries(params) };
    let answer = || {
        queries.try_for_each(|query| match query.key() {
            b"blocksize" => query.number(hash.block_len()),
            b"size" => query.number(hash.output_len()),
            b"xof" => query.number(false),
            b"algid-absent" => query.number(hash != Hash::Md5),
            _ => Ok(()),
        })
    };
    contained(answer).is_ok().into()
}

extern "C" fn gettable_params(_: Opaque) -> *const Param {
    const GETTABLE: &[Param] = &[
        Param::size(c"blocksize"),
        Param::size(c"size"),
        Param::int(c"xof"),
        Param::int(c"algid-absent"),
        Param::END,
    ];
    GETTABLE.as_ptr()
}

unsafe extern "C" fn set_context_params(
    context: &mut Context<Digest>,
    params: *const Param,
) -> c_int {
    context.call(|digest| {
        // SAFETY: by the contract.
        unsafe { settings(params) }.try_for_each(|setting| set(&mut digest.hasher, setting))
    })
}

extern "C" fn settable_context_params<const INDEX: usize>(_: Opaque, _: Opaque) -> *const Param {
    const OF_SHA1: &[Param] = &[Param::octets(c"ssl3-ms"), Param::END];
    match HASHES[INDEX].0 {
        Hash::Sha1 => OF_SHA1.as_ptr(),
        _ => ptr::null(),
    }
}
