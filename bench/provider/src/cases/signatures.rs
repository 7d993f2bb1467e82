//! Signatures, with a key that stays loaded, as a server's does, and with one that is read for a
//! single use, as a peer's is.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use super::{Buffers, Case, Entrant, Row};
use crate::api::{Handle, NULL, call, must};
use crate::side::Side;

const MESSAGE: &[u8] = b"what is signed";

/// A key's name, its digest, and whether the provider's defaults may leave it to OpenSSL.
type Scheme = (&'static str, Option<&'static CStr>, bool);

/// The provider only passes the last on.
const SCHEMES: [Scheme; 6] = [
    ("Ed25519", None, false),
    ("ML-DSA-65", None, false),
    ("P-256", Some(c"SHA-256"), true),
    ("P-384", Some(c"SHA-384"), true),
    ("RSA-2048", Some(c"SHA-256"), true),
    ("P-521", Some(c"SHA-512"), true),
];

pub(super) fn rows(_: &[usize]) -> Vec<Row> {
    let rows = |scheme: Scheme| {
        [(true, "sign"), (false, "verify")].map(|(signing, operation)| {
            let cases = [(false, "same key"), (true, "new key")].map(|(anew, label)| {
                Case::new(label, move |side| enter(side, scheme, signing, anew))
            });
            Row::new(format!("{} {operation}", scheme.0), scheme.2, cases)
        })
    };
    SCHEMES.into_iter().flat_map(rows).collect()
}

fn enter(side: &'static Side, (name, digest, _): Scheme, signing: bool, anew: bool) -> Entrant {
    let [private, public] = ["private", "public"].map(|half| side.read(&format!("{name}.{half}")));
    let digest = digest.map_or(null(), CStr::as_ptr);
    // ML-DSA makes attempts until one passes, so the best of a few signatures would be a lucky one.
    let calls = if signing && name.starts_with("ML") {
        32
    } else {
        1
    };
    // SAFETY: every key is live when it is used.
    unsafe {
        let len = sign(side, decode(side, &private, true), digest);
        let signature = std::slice::from_raw_parts(Buffers::get().output, len).to_vec();
        let der = if signing { private } else { public };
        let kept = decode(side, &der, signing);
        Entrant::new(move || {
            for _ in 0..calls {
                let key = if anew {
                    decode(side, &der, signing)
                } else {
                    kept
                };
                match signing {
                    true => drop(sign(side, key, digest)),
                    false => verify(side, key, digest, &signature),
                }
                if anew {
                    call!(side, EVP_PKEY_free(key));
                }
            }
            // The others are random.
            if matches!(name, "RSA-2048" | "Ed25519") {
                len
            } else {
                0
            }
        })
    }
}

pub(super) fn decode(side: &Side, der: &[u8], private: bool) -> Handle {
    let decode = match private {
        true => side.api.d2i_AutoPrivateKey_ex,
        false => side.api.d2i_PUBKEY_ex,
    };
    let (start, len) = (&mut der.as_ptr(), der.len() as _);
    // SAFETY: the context is live, and the bytes are as many as it is told.
    unsafe { decode(NULL, start, len, side.context, null()) }
}

/// Leaves the signature at [`Buffers::output`], and returns its length.
unsafe fn sign(side: &Side, key: Handle, digest: *const c_char) -> usize {
    let (output, mut len, message) = (Buffers::get().output, super::LONG, MESSAGE.as_ptr());
    // SAFETY: the caller's key is live, and the buffer has room.
    unsafe {
        let context = call!(side, EVP_MD_CTX_new());
        must!(
            side,
            EVP_DigestSignInit_ex(context, NULL, digest, side.context, null(), key, NULL)
        );
        must!(
            side,
            EVP_DigestSign(context, output, &mut len, message, MESSAGE.len())
        );
        call!(side, EVP_MD_CTX_free(context));
    }
    len
}

unsafe fn verify(side: &Side, key: Handle, digest: *const c_char, signature: &[u8]) {
    let (signature, len, message) = (signature.as_ptr(), signature.len(), MESSAGE.as_ptr());
    // SAFETY: the caller's key is live, and each buffer goes with its length.
    unsafe {
        let context = call!(side, EVP_MD_CTX_new());
        must!(
            side,
            EVP_DigestVerifyInit_ex(context, NULL, digest, side.context, null(), key, NULL)
        );
        must!(
            side,
            EVP_DigestVerify(context, signature, len, message, MESSAGE.len())
        );
        call!(side, EVP_MD_CTX_free(context));
    }
}
