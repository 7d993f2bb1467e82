//! Key exchange at both ends, in the calls that libssl makes, and a new key that is saved.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use super::{Buffers, Case, Entrant, LONG, Row};
use crate::api::{Handle, NULL, call, must};
use crate::side::Side;

/// The provider only passes the last on.
const GROUPS: [&str; 6] = [
    "X25519",
    "X25519MLKEM768",
    "ML-KEM-768",
    "P-256",
    "P-384",
    "P-521",
];

pub(super) fn rows(_: &[usize]) -> Vec<Row> {
    let case = |text, name: &'static str, work: unsafe fn(&Group)| {
        Case::new(text, move |side| enter(side, name, work))
    };
    let exchange = |name: &'static str| {
        Row::new(
            format!("{name} exchange"),
            name.starts_with("P-"),
            [case("both ends", name, Group::exchange)],
        )
    };
    let saving = |name: &'static str| Row {
        is_judged: false,
        ..Row::new(
            format!("{name} key, made and saved"),
            name.starts_with("P-"),
            [case("DER", name, Group::save)],
        )
    };
    let savings = ["X25519", "ML-KEM-768", "P-256"].map(saving);
    GROUPS.map(exchange).into_iter().chain(savings).collect()
}

fn enter(side: &'static Side, name: &str, work: unsafe fn(&Group)) -> Entrant {
    let group = Group {
        side,
        name: CString::new(name).expect("it has no zero byte"),
        is_curve: name.starts_with("P-"),
        encapsulates: name.contains("ML"),
    };
    Entrant::new(move || {
        // SAFETY: the side is live.
        unsafe { work(&group) };
        0
    })
}

struct Group {
    side: &'static Side,
    name: CString,
    is_curve: bool,
    encapsulates: bool,
}

impl Group {
    /// A new key, or with no `numbers` the place for a peer's.
    unsafe fn make(&self, numbers: bool) -> Handle {
        let (side, mut key) = (self.side, NULL);
        let algorithm = if self.is_curve { c"EC" } else { &self.name };
        // SAFETY: the handles are live, and the strings are C's.
        unsafe {
            let context = call!(
                side,
                EVP_PKEY_CTX_new_from_name(side.context, algorithm.as_ptr(), null())
            );
            match numbers {
                true => must!(side, EVP_PKEY_keygen_init(context)),
                false => must!(side, EVP_PKEY_paramgen_init(context)),
            }
            if self.is_curve {
                must!(
                    side,
                    EVP_PKEY_CTX_set_group_name(context, self.name.as_ptr())
                );
            }
            must!(side, EVP_PKEY_generate(context, &mut key));
            call!(side, EVP_PKEY_CTX_free(context));
        }
        key
    }

    /// The public half of `key`, as its peer receives it.
    unsafe fn send(&self, key: Handle) -> Handle {
        let (side, mut share) = (self.side, null_mut());
        // SAFETY: the caller's key is live, and the share is as long as OpenSSL says.
        unsafe {
            let (len, received) = (
                call!(side, EVP_PKEY_get1_encoded_public_key(key, &mut share)),
                self.make(false),
            );
            must!(side, EVP_PKEY_set1_encoded_public_key(received, share, len));
            call!(side, CRYPTO_free(share, null(), 0));
            received
        }
    }

    unsafe fn exchange(&self) {
        let (side, sent) = (self.side, Buffers::get().output);
        let (mut secret, mut len, mut secret_len) = ([0; 66], LONG, 66);
        let secret = secret.as_mut_ptr();
        // SAFETY: the keys are live until the end, and each buffer goes with its length.
        unsafe {
            let with = |key, work: &mut dyn FnMut(Handle)| {
                let context = call!(side, EVP_PKEY_CTX_new_from_pkey(side.context, key, null()));
                work(context);
                call!(side, EVP_PKEY_CTX_free(context));
            };
            let client = self.make(true);
            let mut keys = vec![client, self.send(client)];
            if self.encapsulates {
                with(keys[1], &mut |context| {
                    must!(side, EVP_PKEY_encapsulate_init(context, NULL));
                    must!(
                        side,
                        EVP_PKEY_encapsulate(context, sent, &mut len, secret, &mut secret_len)
                    );
                });
                with(client, &mut |context| {
                    must!(side, EVP_PKEY_decapsulate_init(context, NULL));
                    must!(
                        side,
                        EVP_PKEY_decapsulate(context, secret, &mut secret_len, sent, len)
                    );
                });
            } else {
                let server = self.make(true);
                keys.extend([server, self.send(server)]);
                for (ours, theirs) in [(server, keys[1]), (client, keys[3])] {
                    with(ours, &mut |context| {
                        must!(side, EVP_PKEY_derive_init(context));
                        must!(side, EVP_PKEY_derive_set_peer(context, theirs));
                        must!(side, EVP_PKEY_derive(context, secret, &mut secret_len));
                    });
                }
            }
            keys.into_iter()
                .for_each(|key| call!(side, EVP_PKEY_free(key)));
        }
    }

    unsafe fn save(&self) {
        // SAFETY: the key is live, and the buffer has room.
        unsafe {
            let key = self.make(true);
            must!(self.side, i2d_PrivateKey(key, &mut Buffers::get().output));
            call!(self.side, EVP_PKEY_free(key));
        }
    }
}
