//! Both ends of a TLS connection through memory: whole handshakes, and records.

use std::ffi::{CStr, c_int, c_long};
use std::ptr::null;

use cyclesmith_measure::{Pauses, Work};

use super::{Buffers, Case, Entrant, LONG, Row};
use crate::api::{Handle, NULL, call, must};
use crate::side::Side;

const SET_CACHE_MODE: c_int = 44;
const SET_GROUPS: c_int = 92;
const SET_HIGHEST_VERSION: c_int = 124;
const NO_ENCRYPT_THEN_MAC: u64 = 1 << 19;
const PEM: c_int = 1;
const VERIFY_PEER: c_int = 1;

#[derive(Clone, Copy)]
struct Suite {
    name: &'static CStr,
    version: c_long,
    options: u64,
}

impl Suite {
    const fn new(name: &'static CStr, version: c_long, options: u64) -> Self {
        Self {
            name,
            version,
            options,
        }
    }
}

const TLS_1_3: [Suite; 3] = [
    Suite::new(c"TLS_AES_128_GCM_SHA256", 0x304, 0),
    Suite::new(c"TLS_AES_256_GCM_SHA384", 0x304, 0),
    Suite::new(c"TLS_CHACHA20_POLY1305_SHA256", 0x304, 0),
];
const TLS_1_2: [Suite; 4] = [
    Suite::new(c"ECDHE-RSA-AES128-GCM-SHA256", 0x303, 0),
    Suite::new(c"ECDHE-RSA-AES128-SHA256", 0x303, 0),
    Suite::new(c"ECDHE-RSA-AES256-SHA384", 0x303, NO_ENCRYPT_THEN_MAC),
    Suite::new(c"ECDHE-RSA-CHACHA20-POLY1305", 0x303, 0),
];

pub(super) fn rows(lengths: &[usize]) -> Vec<Row> {
    let handshakes = |suites: &[Suite], keys: &[&'static str]| {
        let mut cases = Vec::new();
        for &suite in suites {
            cases.extend(keys.iter().map(|&key| {
                let text = format!("{}, {key}", suite.name.to_string_lossy());
                Case::new(text, move |side| handshake(side, suite, key))
            }));
        }
        cases
    };
    let records = |suites: &[Suite]| {
        let mut cases = Vec::new();
        for &suite in suites {
            cases.extend(lengths.iter().map(|&len| {
                let text = format!("{}, {len} B", suite.name.to_string_lossy());
                Case::new(text, move |side| record(side, suite, len))
            }));
        }
        cases
    };
    vec![
        Row::new(
            "TLS 1.3 handshake",
            true,
            handshakes(&TLS_1_3, &["P-256", "RSA-2048"]),
        ),
        Row::new("TLS 1.3 server", true, [Case::new("P-256", serve)]),
        Row::new(
            "TLS 1.2 handshake",
            false,
            handshakes(&TLS_1_2, &["RSA-2048"]),
        ),
        Row::new("TLS 1.3 record", false, records(&TLS_1_3)),
        Row::new("TLS 1.2 record", false, records(&TLS_1_2)),
    ]
}

/// The contexts of a client, which verifies the certificate, and of a server.
fn contexts(side: &Side, suite: Suite, key: &str) -> [Handle; 2] {
    let path = |ending: &str| side.path(&format!("{key}{ending}"));
    // SAFETY: the handles are live, and the strings are C's.
    unsafe {
        let [client, server] = [(); 2].map(|()| {
            let context = call!(
                side,
                SSL_CTX_new_ex(side.context, null(), call!(side, TLS_method()))
            );
            must!(
                side,
                SSL_CTX_ctrl(context, SET_HIGHEST_VERSION, suite.version, NULL)
            );
            call!(side, SSL_CTX_ctrl(context, SET_CACHE_MODE, 0, NULL));
            // OpenSSL's own first choices, whatever the system's policy is. Version 3.0 lacks the hybrid.
            let set = |list: &CStr| {
                call!(
                    side,
                    SSL_CTX_ctrl(context, SET_GROUPS, 0, list.as_ptr().cast_mut().cast())
                ) == 1
            };
            assert!(set(c"*X25519MLKEM768/*X25519:P-256") || set(c"X25519:P-256"));
            call!(side, SSL_CTX_set_options(context, suite.options));
            match suite.version {
                0x304 => must!(side, SSL_CTX_set_ciphersuites(context, suite.name.as_ptr())),
                _ => must!(side, SSL_CTX_set_cipher_list(context, suite.name.as_ptr())),
            }
            context
        });
        must!(
            side,
            SSL_CTX_use_certificate_chain_file(server, path(".crt").as_ptr())
        );
        must!(
            side,
            SSL_CTX_use_PrivateKey_file(server, path(".key").as_ptr(), PEM)
        );
        must!(
            side,
            SSL_CTX_load_verify_file(client, path("-ca.crt").as_ptr())
        );
        call!(side, SSL_CTX_set_verify(client, VERIFY_PEER, NULL));
        [client, server]
    }
}

/// The client's end and the server's, after their handshake. The client's work goes in `pauses`.
unsafe fn connect(side: &Side, contexts: [Handle; 2], pauses: &mut Pauses) -> [Handle; 2] {
    // SAFETY: the caller's contexts are live, and each end takes over its half of the pipe.
    unsafe {
        let client = pauses.during(|| call!(side, SSL_new(contexts[0])));
        let server = call!(side, SSL_new(contexts[1]));
        let (mut near, mut far) = (NULL, NULL);
        must!(
            side,
            BIO_new_bio_pair(&mut near, 2 * LONG, &mut far, 2 * LONG)
        );
        call!(side, SSL_set_bio(client, near, near));
        call!(side, SSL_set_bio(server, far, far));
        let flight = |_| {
            [
                pauses.during(|| call!(side, SSL_connect(client))),
                call!(side, SSL_accept(server)),
            ]
        };
        assert!(
            (0..4).map(flight).any(|ends| ends == [1, 1]),
            "the handshake failed"
        );
        [client, server]
    }
}

fn handshake(side: &'static Side, suite: Suite, key: &str) -> Entrant {
    let contexts = contexts(side, suite, key);
    Entrant::new(move || {
        // SAFETY: the contexts are never freed, and each end is freed once.
        unsafe {
            for end in connect(side, contexts, &mut Pauses::default()) {
                call!(side, SSL_free(end));
            }
        }
        0
    })
}

/// The server's side alone of a full handshake in the default group, with its session tickets.
fn serve(side: &'static Side) -> Entrant {
    let contexts = contexts(side, TLS_1_3[0], "P-256");
    // SAFETY: the contexts are never freed, and each end is freed once.
    let work = Work::with_pauses(move |pauses| unsafe {
        let [client, server] = connect(side, contexts, pauses);
        pauses.during(|| call!(side, SSL_free(client)));
        call!(side, SSL_free(server));
    });
    let output = Vec::new();
    Entrant { output, work }
}

fn record(side: &'static Side, suite: Suite, len: usize) -> Entrant {
    let Buffers {
        message, output, ..
    } = Buffers::get();
    // SAFETY: neither end is ever freed, and the buffers have room for `len`.
    unsafe {
        let [client, server] = connect(
            side,
            contexts(side, suite, "RSA-2048"),
            &mut Pauses::default(),
        );
        Entrant::new(move || {
            must!(side, SSL_write(server, message, len as c_int));
            must!(side, SSL_read(client, output, len as c_int));
            len
        })
    }
}
