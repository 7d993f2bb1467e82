//! What OpenSSL builds on a cipher or a hash, and so on the provider's: MACs, key derivation and
//! random bytes.

use std::ffi::CStr;
use std::ptr::null;

use super::{Buffers, Case, Entrant, Row};
use crate::api::{Param, call, must};
use crate::side::Side;

const KEY: &[u8; 16] = b"a sixteen-B key.";
const DIGESTS: [&CStr; 3] = [c"SHA-256", c"SHA-1", c"SHA-512"];

pub(super) fn rows(lengths: &[usize]) -> Vec<Row> {
    let hmacs = DIGESTS.map(|digest| macs(c"HMAC", c"digest", digest, lengths));
    let hkdf = [Param::octets(c"key", KEY), Param::octets(c"info", b"label")];
    let pbkdf2 = [Param::octets(c"pass", KEY), Param::number(c"iter", &1000)];
    let random = lengths
        .iter()
        .map(|&len| Case::new(format!("{len} B"), move |side| random(side, len)));
    vec![
        Row::new("HMAC", true, hmacs.into_iter().flatten()),
        Row::new("HKDF", true, kdfs(c"HKDF", hkdf)),
        Row::new("PBKDF2", true, kdfs(c"PBKDF2", pbkdf2)),
        Row::new(
            "CMAC",
            false,
            macs(c"CMAC", c"cipher", c"AES-128-CBC", lengths),
        ),
        Row::new(
            "GMAC",
            false,
            macs(c"GMAC", c"cipher", c"AES-128-GCM", lengths),
        ),
        Row::new("RAND_bytes", false, random),
    ]
}

fn macs(
    name: &'static CStr,
    kind: &'static CStr,
    base: &'static CStr,
    lengths: &[usize],
) -> Vec<Case> {
    let params = [
        Param::text(kind, base),
        Param::octets(c"iv", b"twelve bytes"),
        Param::END,
    ];
    let mut cases = Vec::new();
    for (anew, label) in [(false, "same context"), (true, "new context")] {
        cases.extend(lengths.iter().map(|&len| {
            let text = format!("{}, {len} B, {label}", base.to_string_lossy());
            Case::new(text, move |side| mac(side, name, params, anew, len))
        }));
    }
    cases
}

/// The first of `params` names the cipher or the hash, and the others go with every message.
fn mac(side: &'static Side, name: &CStr, params: [Param; 3], anew: bool, len: usize) -> Entrant {
    let Buffers {
        message, output, ..
    } = Buffers::get();
    // SAFETY: every handle is live when it is used, and the buffers have room for `len` and a MAC.
    unsafe {
        let method = call!(side, EVP_MAC_fetch(side.context, name.as_ptr(), null()));
        let make = move || {
            let context = call!(side, EVP_MAC_CTX_new(method));
            must!(
                side,
                EVP_MAC_init(context, KEY.as_ptr(), KEY.len(), params.as_ptr())
            );
            context
        };
        let kept = make();
        Entrant::new(move || {
            let (context, mut written) = (if anew { make() } else { kept }, 0);
            if !anew {
                must!(side, EVP_MAC_init(context, null(), 0, params[1..].as_ptr()));
            }
            must!(side, EVP_MAC_update(context, message, len));
            must!(side, EVP_MAC_final(context, output, &mut written, 64));
            if anew {
                call!(side, EVP_MAC_CTX_free(context));
            }
            written
        })
    }
}

fn kdfs(name: &'static CStr, [secret, other]: [Param; 2]) -> [Case; 3] {
    DIGESTS.map(|digest| {
        let salt = Param::octets(c"salt", b"sixteen of salt.");
        let params = [
            Param::text(c"digest", digest),
            salt,
            secret,
            other,
            Param::END,
        ];
        Case::new(digest.to_string_lossy(), move |side| {
            derive(side, name, params)
        })
    })
}

fn derive(side: &'static Side, name: &CStr, params: [Param; 5]) -> Entrant {
    const LEN: usize = 32;
    let output = Buffers::get().output;
    // SAFETY: every handle is live when it is used, the list is whole, and the buffer has room.
    unsafe {
        let method = call!(side, EVP_KDF_fetch(side.context, name.as_ptr(), null()));
        Entrant::new(move || {
            let context = call!(side, EVP_KDF_CTX_new(method));
            must!(side, EVP_KDF_derive(context, output, LEN, params.as_ptr()));
            call!(side, EVP_KDF_CTX_free(context));
            LEN
        })
    }
}

fn random(side: &'static Side, len: usize) -> Entrant {
    let output = Buffers::get().output;
    Entrant::new(move || {
        // SAFETY: the context is live, and the buffer has room.
        unsafe { must!(side, RAND_bytes_ex(side.context, output, len, 0)) };
        0
    })
}
