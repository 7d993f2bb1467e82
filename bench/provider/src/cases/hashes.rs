//! Each hash in a context that is used again, made anew, or copied.

use std::ffi::CStr;
use std::ptr::null;

use super::{Buffers, Case, Entrant, Row};
use crate::api::{NULL, call, must};
use crate::side::Side;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Context {
    Same,
    New,
    Copied,
}

pub(super) fn rows(lengths: &[usize]) -> Vec<Row> {
    let families: [(&str, &[&'static CStr]); _] = [
        ("MD5", &[c"MD5"]),
        ("SHA-1", &[c"SHA-1"]),
        ("SHA-256", &[c"SHA-256", c"SHA-224"]),
        (
            "SHA-512",
            &[c"SHA-512", c"SHA-384", c"SHA-512/224", c"SHA-512/256"],
        ),
    ];
    let rows = families.map(|(family, names)| {
        let mut cases = Vec::new();
        for &name in names {
            for kind in [Context::Same, Context::New, Context::Copied] {
                let label = format!("{kind:?} context").to_lowercase();
                cases.extend(lengths.iter().map(|&len| {
                    let text = format!("{}, {len} B, {label}", name.to_string_lossy());
                    Case::new(text, move |side| enter(side, name, kind, len))
                }));
            }
        }
        Row::new(family, true, cases)
    });
    rows.into()
}

fn enter(side: &'static Side, name: &CStr, kind: Context, len: usize) -> Entrant {
    let Buffers {
        message, output, ..
    } = Buffers::get();
    // SAFETY: every handle is live when it is used, and the buffers have room for `len` and a digest.
    unsafe {
        let method = call!(side, EVP_MD_fetch(side.context, name.as_ptr(), null()));
        let kept = call!(side, EVP_MD_CTX_new());
        must!(side, EVP_DigestInit_ex2(kept, method, NULL));
        Entrant::new(move || {
            let context = match kind {
                Context::Same => kept,
                _ => call!(side, EVP_MD_CTX_new()),
            };
            match kind {
                Context::Copied => must!(side, EVP_MD_CTX_copy_ex(context, kept)),
                _ => must!(side, EVP_DigestInit_ex2(context, method, NULL)),
            }
            let mut written = 0;
            must!(side, EVP_DigestUpdate(context, message, len));
            must!(side, EVP_DigestFinal_ex(context, output, &mut written));
            if context != kept {
                call!(side, EVP_MD_CTX_free(context));
            }
            written as usize
        })
    }
}
