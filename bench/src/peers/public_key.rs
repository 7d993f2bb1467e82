//! The peers' public-key operations. Each loads our key, and keeps one context for every call.

use std::ffi::{c_int, c_long, c_void};
use std::ptr::{null, null_mut};

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey};
use pkcs8::der::Decode;
use pkcs8::der::asn1::UintRef;

/// What every entrant signs, with SHA-256.
pub const MESSAGE: &[u8] = b"the transcript of a handshake";

#[derive(Clone)]
pub enum Task {
    Sign,
    Verify(Vec<u8>),
    Agree(Box<PublicKey>),
}

/// Does the task once, writes any result to the buffer, and returns its length.
pub type Call = Box<dyn FnMut(&mut [u8; 1024]) -> usize>;

/// Gives `None` if the peer lacks the algorithm.
type Open = fn(&PrivateKey, &Task) -> Option<Call>;

pub const PEERS: &[(&str, Open)] = &[
    (super::openssl::NAME, openssl::open),
    ("AWS-LC", aws_lc),
    ("graviola", graviola),
];

type Handle = *mut c_void;

/// Declares C functions whose symbols begin with `$prefix`.
macro_rules! declare {
    ($prefix:literal $(fn $name:ident($($argument:ty),*) -> $result:ty;)+) => {
        unsafe extern "C" {$(
            #[link_name = concat!($prefix, stringify!($name))]
            fn $name($(_: $argument),*) -> $result;
        )+}
    };
}

/// The EVP calls, which OpenSSL and AWS-LC share.
macro_rules! evp {
    ($prefix:literal) => {
        use super::*;

        declare! { $prefix
            fn d2i_AutoPrivateKey(Handle, *mut *const u8, c_long) -> Handle;
            fn d2i_PUBKEY(Handle, *mut *const u8, c_long) -> Handle;
            fn EVP_sha256() -> Handle;
            fn EVP_PKEY_CTX_new(Handle, Handle) -> Handle;
            fn EVP_PKEY_CTX_set_signature_md(Handle, Handle) -> c_int;
            fn EVP_PKEY_sign_init(Handle) -> c_int;
            fn EVP_PKEY_sign(Handle, *mut u8, *mut usize, *const u8, usize) -> c_int;
            fn EVP_PKEY_verify_init(Handle) -> c_int;
            fn EVP_PKEY_verify(Handle, *const u8, usize, *const u8, usize) -> c_int;
            fn EVP_PKEY_derive_init(Handle) -> c_int;
            fn EVP_PKEY_derive_set_peer(Handle, Handle) -> c_int;
            fn EVP_PKEY_derive(Handle, *mut u8, *mut usize) -> c_int;
        }

        pub fn open(key: &PrivateKey, task: &Task) -> Option<Call> {
            let (der, task) = (key.to_der(), task.clone());
            // SAFETY: each buffer goes with its length, and each handle is checked before its use.
            let context = unsafe {
                let key = d2i_AutoPrivateKey(null_mut(), &mut der.as_ptr(), der.len() as _);
                assert!(!key.is_null(), "a peer rejected our private key");
                let context = EVP_PKEY_CTX_new(key, null_mut());
                assert!(!context.is_null());
                let with_hash =
                    |ready| ready & EVP_PKEY_CTX_set_signature_md(context, EVP_sha256());
                let ready = match &task {
                    Task::Sign => with_hash(EVP_PKEY_sign_init(context)),
                    Task::Verify(_) => with_hash(EVP_PKEY_verify_init(context)),
                    Task::Agree(peer) => {
                        let der = peer.to_der();
                        let peer = d2i_PUBKEY(null_mut(), &mut der.as_ptr(), der.len() as _);
                        assert!(!peer.is_null(), "a peer rejected our public key");
                        EVP_PKEY_derive_init(context) & EVP_PKEY_derive_set_peer(context, peer)
                    }
                };
                assert_eq!(ready, 1);
                context
            };
            Some(Box::new(move |out| {
                let (digest, mut len) = (Hash::Sha256.digest(MESSAGE), out.len());
                let (out, digest) = (out.as_mut_ptr(), digest.as_ptr());
                // SAFETY: the context was readied for this task, and each buffer goes with its length.
                let status = unsafe {
                    match &task {
                        Task::Sign => EVP_PKEY_sign(context, out, &mut len, digest, 32),
                        Task::Verify(signature) => {
                            len = 0;
                            EVP_PKEY_verify(
                                context,
                                signature.as_ptr(),
                                signature.len(),
                                digest,
                                32,
                            )
                        }
                        Task::Agree(_) => EVP_PKEY_derive(context, out, &mut len),
                    }
                };
                assert_eq!(status, 1);
                len
            }))
        }
    };
}

mod openssl {
    evp!("");
}

mod aws_lc {
    evp!("aws_lc_0_48_0_");

    declare! { "aws_lc_0_48_0_"
        fn BN_bin2bn(*const u8, usize, Handle) -> Handle;
        fn DH_new() -> Handle;
        fn DH_set0_pqg(Handle, Handle, *const c_void, Handle) -> c_int;
        fn DH_set0_key(Handle, Handle, Handle) -> c_int;
        fn DH_compute_key_padded(*mut u8, Handle, Handle) -> c_int;
    }

    /// Without `q`, which would make each call test the peer's order.
    pub fn dh(key: &PrivateKey, peer: &PublicKey) -> Call {
        let der = key.to_der();
        let info = pkcs8::PrivateKeyInfoRef::try_from(&der[..]).unwrap();
        let group: Vec<UintRef<'_>> = info.algorithm.parameters.unwrap().decode_as().unwrap();
        let x = UintRef::from_der(info.private_key.as_bytes()).unwrap();
        // SAFETY: the buffer goes with its length.
        let number = |bytes: &[u8]| unsafe { BN_bin2bn(bytes.as_ptr(), bytes.len(), null_mut()) };
        let [p, g, x] = [group[0], group[1], x].map(|value| number(value.as_bytes()));
        // SAFETY: the key takes over the new numbers.
        let dh = unsafe {
            let dh = DH_new();
            assert_eq!(
                DH_set0_pqg(dh, p, null(), g) & DH_set0_key(dh, null_mut(), x),
                1
            );
            dh
        };
        let y = number(&peer.value());
        // SAFETY: the buffer holds the longest modulus.
        Box::new(move |out| unsafe { DH_compute_key_padded(out.as_mut_ptr(), y, dh) } as usize)
    }
}

fn aws_lc(key: &PrivateKey, task: &Task) -> Option<Call> {
    match (key.public_key().kind(), task) {
        (KeyKind::Ec, _) => None,
        (_, Task::Agree(peer)) => Some(aws_lc::dh(key, peer)),
        _ => aws_lc::open(key, task),
    }
}

fn graviola(key: &PrivateKey, task: &Task) -> Option<Call> {
    if key.public_key().kind() != KeyKind::Rsa {
        return None;
    }
    let key = graviola::signing::rsa::SigningKey::from_pkcs8_der(&key.to_der()).unwrap();
    let public = key.public_key();
    Some(match task.clone() {
        Task::Verify(signature) => Box::new(move |_| {
            public.verify_pkcs1_sha256(&signature, MESSAGE).unwrap();
            0
        }),
        _ => Box::new(move |out| key.sign_pkcs1_sha256(out, MESSAGE).unwrap().len()),
    })
}
