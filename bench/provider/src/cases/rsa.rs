//! RSA-2048, with a key that stays loaded, as a server's does, and with one that is read for a
//! single use, as a peer's is.

use std::ptr::null;

use super::{Buffers, Case, Entrant, Row};
use crate::api::{Handle, NULL, call, must};
use crate::side::Side;

const MESSAGE: &[u8] = b"what is signed";
const SIGNATURE_LEN: usize = 256;

pub(super) fn rows(_: &[usize]) -> Vec<Row> {
    let rows = [(true, "sign"), (false, "verify")].map(|(signing, operation)| {
        let cases = [(false, "same key"), (true, "new key")]
            .map(|(anew, label)| Case::new(label, move |side| enter(side, signing, anew)));
        Row::new(format!("RSA-2048 {operation}"), true, cases)
    });
    rows.into()
}

fn enter(side: &'static Side, signing: bool, anew: bool) -> Entrant {
    let (private, public) = (side.read("rsa.private"), side.read("rsa.public"));
    // SAFETY: every key is live when it is used.
    unsafe {
        sign(side, decode(side, &private, true));
        let der = if signing { private } else { public };
        let kept = decode(side, &der, signing);
        Entrant::new(move || {
            let key = if anew {
                decode(side, &der, signing)
            } else {
                kept
            };
            match signing {
                true => sign(side, key),
                false => verify(side, key),
            }
            if anew {
                call!(side, EVP_PKEY_free(key));
            }
            SIGNATURE_LEN
        })
    }
}

fn decode(side: &Side, der: &[u8], private: bool) -> Handle {
    let decode = match private {
        true => side.api.d2i_AutoPrivateKey_ex,
        false => side.api.d2i_PUBKEY_ex,
    };
    // SAFETY: the context is live, and the bytes are as many as it is told.
    unsafe {
        decode(
            NULL,
            &mut der.as_ptr(),
            der.len() as _,
            side.context,
            null(),
        )
    }
}

/// Leaves the signature at [`Buffers::output`].
unsafe fn sign(side: &Side, key: Handle) {
    let (output, mut len) = (Buffers::get().output, SIGNATURE_LEN);
    // SAFETY: the caller's key is live, and the buffer has room.
    unsafe {
        let context = call!(side, EVP_MD_CTX_new());
        must!(
            side,
            EVP_DigestSignInit_ex(
                context,
                NULL,
                c"SHA-256".as_ptr(),
                side.context,
                null(),
                key,
                NULL
            )
        );
        must!(
            side,
            EVP_DigestSign(context, output, &mut len, MESSAGE.as_ptr(), MESSAGE.len())
        );
        call!(side, EVP_MD_CTX_free(context));
    }
}

unsafe fn verify(side: &Side, key: Handle) {
    let signature = Buffers::get().output;
    // SAFETY: the caller's key is live, and `sign` has filled the buffer.
    unsafe {
        let context = call!(side, EVP_MD_CTX_new());
        must!(
            side,
            EVP_DigestVerifyInit_ex(
                context,
                NULL,
                c"SHA-256".as_ptr(),
                side.context,
                null(),
                key,
                NULL
            )
        );
        must!(
            side,
            EVP_DigestVerify(
                context,
                signature,
                SIGNATURE_LEN,
                MESSAGE.as_ptr(),
                MESSAGE.len()
            )
        );
        call!(side, EVP_MD_CTX_free(context));
    }
}
