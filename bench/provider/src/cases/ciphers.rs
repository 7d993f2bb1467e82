//! Each cipher in both directions, in every way that programs use a context.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use super::{Buffers, Case, Entrant, Row};
use crate::api::{Handle, NULL, call, must};
use crate::side::Side;

const GET_TAG: c_int = 0x10;
const SET_TAG: c_int = 0x11;
const ASSOCIATED_LEN: c_int = 13;

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// A whole message under the key that the context has.
    NewIv,
    /// A whole message, under each of two keys in turn.
    NewKey,
    NewContext,
    CopiedContext,
    /// One `EVP_CipherUpdate` in the middle of a message.
    Update,
    /// One `EVP_Cipher`, as SSH and CMAC use it.
    Bare,
}

const USAGES: [(Usage, &str); 6] = [
    (Usage::NewIv, "new IV"),
    (Usage::NewKey, "new key"),
    (Usage::NewContext, "new context"),
    (Usage::CopiedContext, "copied context"),
    (Usage::Update, "update"),
    (Usage::Bare, "EVP_Cipher"),
];

pub(super) fn rows(lengths: &[usize]) -> Vec<Row> {
    let aes = |mode: &str, sizes: &[u32]| {
        let names = sizes.iter().map(|bits| format!("AES-{bits}-{mode}"));
        (format!("AES-{mode}"), names.collect())
    };
    let des = |mode: &str| {
        let names = ["EDE3", "EDE"].map(|keys| format!("DES-{keys}-{mode}"));
        (format!("3DES-{mode}"), names.to_vec())
    };
    let families: [(String, Vec<String>); _] = [
        aes("GCM", &[128, 192, 256]),
        aes("CTR", &[128, 192, 256]),
        aes("ECB", &[128, 192, 256]),
        aes("CBC", &[128, 192, 256]),
        aes("XTS", &[128, 256]),
        ("ChaCha20-Poly1305".into(), vec!["ChaCha20-Poly1305".into()]),
        des("CBC"),
        des("ECB"),
    ];
    let mut rows = Vec::new();
    for (family, names) in families {
        for (encrypt, direction) in [(true, "encrypt"), (false, "decrypt")] {
            if encrypt || !family.ends_with("CTR") {
                let cases = names.iter().flat_map(|name| cases(name, encrypt, lengths));
                rows.push(Row::new(
                    format!("{family} {direction}"),
                    !family.starts_with("AES"),
                    cases,
                ));
            }
        }
    }
    let quic = ["AES-128-ECB", "AES-256-ECB"]
        .map(|name| Case::new(name, move |side| enter(side, name, true, Usage::Update, 16)));
    rows.push(Row::new("One ECB block", false, quic));
    rows
}

fn cases(name: &str, encrypt: bool, lengths: &[usize]) -> Vec<Case> {
    let mut cases = Vec::new();
    for (usage, label) in USAGES {
        for &len in lengths {
            let (name, text) = (name.to_owned(), format!("{name}, {len} B, {label}"));
            if usage != Usage::Bare || len % 16 == 0 {
                cases.push(Case::new(text, move |side| {
                    enter(side, &name, encrypt, usage, len)
                }));
            }
        }
    }
    cases
}

#[derive(Clone, Copy)]
struct Cipher {
    side: &'static Side,
    method: Handle,
    authenticates: bool,
}

/// What goes in, under one key.
struct Message {
    key: [u8; 64],
    input: *const u8,
    len: c_int,
    tag: [u8; 16],
}

const IV: &[u8; 16] = b"sixteen bytes iv";

impl Cipher {
    /// A null `key` keeps the context's, and a null `method` its cipher.
    unsafe fn begin(self, context: Handle, method: Handle, key: *const u8, encrypt: bool) {
        // SAFETY: the caller's handles are live, and no cipher needs a longer IV.
        unsafe {
            must!(
                self.side,
                EVP_CipherInit_ex2(context, method, key, IV.as_ptr(), encrypt.into(), NULL)
            );
        }
    }

    /// Returns the length of the output.
    unsafe fn run(
        self,
        context: Handle,
        message: &mut Message,
        output: *mut u8,
        encrypt: bool,
    ) -> usize {
        let (side, tag, mut body, mut end) = (self.side, message.tag.as_mut_ptr(), 0, 0);
        // SAFETY: the caller's context is live, and the buffers have room for padding.
        unsafe {
            if self.authenticates {
                must!(
                    side,
                    EVP_CipherUpdate(context, null_mut(), &mut body, IV.as_ptr(), ASSOCIATED_LEN)
                );
            }
            must!(
                side,
                EVP_CipherUpdate(context, output, &mut body, message.input, message.len)
            );
            if self.authenticates && !encrypt {
                must!(side, EVP_CIPHER_CTX_ctrl(context, SET_TAG, 16, tag));
            }
            must!(
                side,
                EVP_CipherFinal_ex(context, output.add(body as usize), &mut end)
            );
            if self.authenticates && encrypt {
                must!(side, EVP_CIPHER_CTX_ctrl(context, GET_TAG, 16, tag));
            }
        }
        (body + end) as usize
    }
}

fn enter(side: &'static Side, name: &str, encrypt: bool, usage: Usage, len: usize) -> Entrant {
    let Buffers {
        message: plaintext,
        output,
        ciphertexts,
    } = Buffers::get();
    let c_name = CString::new(name).expect("a name has no zero byte");
    // SAFETY: every handle is live when it is used, and the buffers have room for `len` and padding.
    unsafe {
        let cipher = Cipher {
            side,
            method: call!(
                side,
                EVP_CIPHER_fetch(side.context, c_name.as_ptr(), null())
            ),
            authenticates: name.ends_with("GCM") || name.ends_with("Poly1305"),
        };
        let context = call!(side, EVP_CIPHER_CTX_new());
        let mut messages = [0, 1].map(|index| {
            let mut message = Message {
                key: std::array::from_fn(|at| (7 * at + 64 * index) as u8),
                input: plaintext,
                len: len as c_int,
                tag: [0; 16],
            };
            if !encrypt {
                cipher.begin(context, cipher.method, message.key.as_ptr(), true);
                message.len = cipher.run(context, &mut message, ciphertexts[index], true) as c_int;
                message.input = ciphertexts[index];
            }
            message
        });
        cipher.begin(context, cipher.method, messages[0].key.as_ptr(), encrypt);
        let (input, mut turn) = (messages[0].input, 0);
        match usage {
            Usage::NewIv => Entrant::new(move || {
                cipher.begin(context, NULL, null(), encrypt);
                cipher.run(context, &mut messages[0], output, encrypt)
            }),
            Usage::NewKey => Entrant::new(move || {
                turn ^= 1;
                cipher.begin(context, NULL, messages[turn].key.as_ptr(), encrypt);
                cipher.run(context, &mut messages[turn], output, encrypt)
            }),
            Usage::NewContext | Usage::CopiedContext => Entrant::new(move || {
                let fresh = call!(side, EVP_CIPHER_CTX_new());
                if usage == Usage::NewContext {
                    cipher.begin(fresh, cipher.method, messages[0].key.as_ptr(), encrypt);
                } else {
                    must!(side, EVP_CIPHER_CTX_copy(fresh, context));
                }
                let written = cipher.run(fresh, &mut messages[0], output, encrypt);
                call!(side, EVP_CIPHER_CTX_free(fresh));
                written
            }),
            Usage::Update => Entrant::new(move || {
                let mut written = 0;
                must!(
                    side,
                    EVP_CipherUpdate(context, output, &mut written, input, len as c_int)
                );
                written as usize
            }),
            Usage::Bare => Entrant::new(move || {
                must!(side, EVP_Cipher(context, output, input, len as u32));
                len
            }),
        }
    }
}
