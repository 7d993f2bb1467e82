//! A message that grows leaves no plaintext where it was. This has a program of its own, since it
//! replaces the allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use cyclesmith_engine::crypto::batch::CbcHmac;
use cyclesmith_engine::crypto::public_key::{PrivateKey, Scheme};
use cyclesmith_engine::crypto::{AesGcm, Cipher, Hash, Hmac, hazmat};
use cyclesmith_engine::{Config, Engine, Key, Request};

const PLAINTEXT: u8 = 0xa7;

static COPIES: AtomicUsize = AtomicUsize::new(0);

/// Counts the freed blocks that hold plaintext. It has no `realloc`, so all that grows moves.
struct Inspector;

#[global_allocator]
static INSPECTOR: Inspector = Inspector;

// SAFETY: every block is the system's.
unsafe impl GlobalAlloc for Inspector {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // Only bytes: other types may carry stack contents in their padding.
        if layout.align() == 1 {
            // SAFETY: the block is still allocated, and began as zeros.
            let bytes = unsafe { std::slice::from_raw_parts(block, layout.size()) };
            let found = bytes.windows(8).any(|run| run == [PLAINTEXT; 8]);
            COPIES.fetch_add(found.into(), SeqCst);
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Has `grow` take a message that was cut from a longer one, with too little room left.
#[track_caller]
fn copies_left_by(grow: impl FnOnce(Vec<u8>) -> Vec<u8>) -> usize {
    let mut message = vec![PLAINTEXT; 106];
    message.truncate(96);
    COPIES.store(0, SeqCst);
    let grown = grow(message);
    assert!(grown.len() > 106);
    COPIES.load(SeqCst)
}

#[test]
fn growing_leaves_no_plaintext_in_freed_memory() {
    let carelessly = |mut data: Vec<u8>| {
        data.resize(200, 0);
        data
    };
    assert_eq!(copies_left_by(carelessly), 1);
    let pad = |mut data| {
        hazmat::pad(Cipher::Aes, &mut data);
        data
    };
    assert_eq!(copies_left_by(pad), 0);

    let engine = Engine::new(Config::default()).unwrap();
    let cbc = CbcHmac::new(Cipher::Aes, &[1; 16], Hash::Sha256, &[2; 32]).unwrap();
    let signer = Box::new(PrivateKey::generate_legacy_rsa(1024).unwrap());
    for key in [
        Key::CbcHmac(cbc),
        Key::Gcm(AesGcm::new(&[1; 16]).unwrap()),
        Key::Hmac(Hmac::new(Hash::Sha256, b"key")),
        Key::Signing(signer, Scheme::Pkcs1v15(Hash::Sha256)),
    ] {
        let name = format!("{key:?}");
        let request = match key {
            Key::Hmac(_) => Request::mac,
            Key::Signing(..) => Request::sign,
            _ => |tag, session, data| Request::encrypt(tag, session, &[3; 16], data),
        };
        let session = engine.create_session(key);
        let serve = |data| {
            engine.submit(request(0, session, data)).unwrap();
            engine.receive().unwrap().data
        };
        assert_eq!(copies_left_by(serve), 0, "{name}");
    }
}
