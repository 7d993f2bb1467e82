//! OpenSSL and AWS-LC, which each keep one context for every call.

use std::ffi::{c_char, c_int, c_long, c_void};
use std::ptr::{null, null_mut};

use cyclesmith_crypto::public_key::{KeyForm, KeyKind, PrivateKey, PublicKey};
use pkcs8::der::Decode;
use pkcs8::der::asn1::UintRef;

use super::{Call, MESSAGE, Task, hash_for};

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

/// The EVP calls, which OpenSSL and AWS-LC share. They ready a context for a KEM in different ways.
macro_rules! evp {
    ($prefix:literal) => {
        use super::*;

        declare! { $prefix
            fn d2i_AutoPrivateKey(Handle, *mut *const u8, c_long) -> Handle;
            fn d2i_PUBKEY(Handle, *mut *const u8, c_long) -> Handle;
            fn EVP_sha256() -> Handle;
            fn EVP_sha384() -> Handle;
            fn EVP_PKEY_free(Handle) -> ();
            fn EVP_PKEY_CTX_new(Handle, Handle) -> Handle;
            fn EVP_PKEY_CTX_set_signature_md(Handle, Handle) -> c_int;
            fn EVP_PKEY_sign_init(Handle) -> c_int;
            fn EVP_PKEY_sign(Handle, *mut u8, *mut usize, *const u8, usize) -> c_int;
            fn EVP_PKEY_verify_init(Handle) -> c_int;
            fn EVP_PKEY_verify(Handle, *const u8, usize, *const u8, usize) -> c_int;
            fn EVP_PKEY_derive_init(Handle) -> c_int;
            fn EVP_PKEY_derive_set_peer(Handle, Handle) -> c_int;
            fn EVP_PKEY_derive(Handle, *mut u8, *mut usize) -> c_int;
            fn EVP_PKEY_keygen_init(Handle) -> c_int;
            fn EVP_PKEY_keygen(Handle, *mut Handle) -> c_int;
            fn EVP_PKEY_encapsulate(Handle, *mut u8, *mut usize, *mut u8, *mut usize) -> c_int;
            fn EVP_PKEY_decapsulate(Handle, *mut u8, *mut usize, *const u8, usize) -> c_int;
            fn EVP_MD_CTX_new() -> Handle;
            fn EVP_DigestSignInit(Handle, Handle, Handle, Handle, Handle) -> c_int;
            fn EVP_DigestSign(Handle, *mut u8, *mut usize, *const u8, usize) -> c_int;
            fn EVP_DigestVerifyInit(Handle, Handle, Handle, Handle, Handle) -> c_int;
            fn EVP_DigestVerify(Handle, *const u8, usize, *const u8, usize) -> c_int;
        }

        fn load(key: &PrivateKey) -> Handle {
            let forms = [KeyForm::Seed, KeyForm::Expanded]
                .into_iter()
                .flat_map(|form| key.to_der_in(form));
            // SAFETY: the buffer goes with its length.
            let mut keys = forms.chain([key.to_der()]).map(|der| unsafe {
                d2i_AutoPrivateKey(null_mut(), &mut der.as_ptr(), der.len() as _)
            });
            keys.find(|key| !key.is_null())
                .expect("a peer rejected our private key")
        }

        /// For a scheme that signs a whole message.
        pub fn whole_message(key: &PrivateKey, task: &Task) -> Call {
            let (key, task) = (load(key), task.clone());
            // SAFETY: it takes nothing.
            let context = unsafe { EVP_MD_CTX_new() };
            Box::new(move |out| {
                let (mut len, none) = (out.len(), null_mut());
                // SAFETY: the handles are live, and each buffer goes with its length.
                let status = unsafe {
                    if let Task::Verify(signature) = &task {
                        len = 0;
                        EVP_DigestVerifyInit(context, none, none, none, key);
                        EVP_DigestVerify(
                            context,
                            signature.as_ptr(),
                            signature.len(),
                            MESSAGE.as_ptr(),
                            MESSAGE.len(),
                        )
                    } else {
                        EVP_DigestSignInit(context, none, none, none, key);
                        EVP_DigestSign(
                            context,
                            out.as_mut_ptr(),
                            &mut len,
                            MESSAGE.as_ptr(),
                            MESSAGE.len(),
                        )
                    }
                };
                assert_eq!(status, 1);
                len
            })
        }

        pub fn open(key: &PrivateKey, task: &Task) -> Call {
            with_key(load(key), key, task)
        }

        pub(super) fn with_key(loaded: Handle, key: &PrivateKey, task: &Task) -> Call {
            let (hash, task) = (hash_for(key.public_key().kind()), task.clone());
            // SAFETY: each buffer goes with its length, and each handle is checked before its use.
            let context = unsafe {
                let context = EVP_PKEY_CTX_new(loaded, null_mut());
                assert!(!context.is_null());
                let digest = if hash.output_len() == 32 {
                    EVP_sha256()
                } else {
                    EVP_sha384()
                };
                let with_hash = |ready| ready & EVP_PKEY_CTX_set_signature_md(context, digest);
                let ready = match &task {
                    Task::Sign => with_hash(EVP_PKEY_sign_init(context)),
                    Task::Verify(_) => with_hash(EVP_PKEY_verify_init(context)),
                    Task::Agree(peer) => {
                        let der = peer.to_der();
                        let peer = d2i_PUBKEY(null_mut(), &mut der.as_ptr(), der.len() as _);
                        assert!(!peer.is_null(), "a peer rejected our public key");
                        EVP_PKEY_derive_init(context) & EVP_PKEY_derive_set_peer(context, peer)
                    }
                    Task::Generate => EVP_PKEY_keygen_init(context),
                    Task::Encapsulate | Task::Decapsulate(_) => ready_kem(context, &task),
                };
                assert_eq!(ready, 1);
                context
            };
            Box::new(move |out| {
                let (mut len, mut shared, mut shared_len) = (out.len(), [0; 64], 64);
                // SAFETY: the context was readied for this task, and each buffer goes with its length.
                let status = unsafe {
                    match &task {
                        Task::Sign => {
                            let digest = hash.digest(MESSAGE);
                            EVP_PKEY_sign(
                                context,
                                out.as_mut_ptr(),
                                &mut len,
                                digest.as_ptr(),
                                digest.len(),
                            )
                        }
                        Task::Verify(signature) => {
                            let digest = hash.digest(MESSAGE);
                            len = 0;
                            EVP_PKEY_verify(
                                context,
                                signature.as_ptr(),
                                signature.len(),
                                digest.as_ptr(),
                                digest.len(),
                            )
                        }
                        Task::Agree(_) => EVP_PKEY_derive(context, out.as_mut_ptr(), &mut len),
                        Task::Generate => {
                            let mut key = null_mut();
                            let status = EVP_PKEY_keygen(context, &mut key);
                            EVP_PKEY_free(key);
                            len = 0;
                            status
                        }
                        Task::Encapsulate => {
                            let status = EVP_PKEY_encapsulate(
                                context,
                                out.as_mut_ptr(),
                                &mut len,
                                shared.as_mut_ptr(),
                                &mut shared_len,
                            );
                            out[len..][..64].copy_from_slice(&shared);
                            len += shared_len;
                            status
                        }
                        Task::Decapsulate(ciphertext) => EVP_PKEY_decapsulate(
                            context,
                            out.as_mut_ptr(),
                            &mut len,
                            ciphertext.as_ptr(),
                            ciphertext.len(),
                        ),
                    }
                };
                assert_eq!(status, 1);
                len
            })
        }
    };
}

mod openssl {
    evp!("");

    declare! { ""
        fn EVP_PKEY_encapsulate_init(Handle, Handle) -> c_int;
        fn EVP_PKEY_decapsulate_init(Handle, Handle) -> c_int;
        fn EVP_PKEY_new_raw_private_key_ex(Handle, *const c_char, Handle, *const u8, usize) -> Handle;
    }

    /// It has no file form.
    pub(super) fn load_hybrid(key: &PrivateKey) -> Handle {
        let (raw, name) = (key.to_expanded_bytes().unwrap(), c"X25519MLKEM768".as_ptr());
        // SAFETY: the buffer goes with its length.
        unsafe {
            EVP_PKEY_new_raw_private_key_ex(null_mut(), name, null_mut(), raw.as_ptr(), raw.len())
        }
    }

    unsafe fn ready_kem(context: Handle, task: &Task) -> c_int {
        let ready = if matches!(task, Task::Encapsulate) {
            EVP_PKEY_encapsulate_init
        } else {
            EVP_PKEY_decapsulate_init
        };
        // SAFETY: the caller's context is live.
        unsafe { ready(context, null_mut()) }
    }
}

mod aws_lc {
    evp!("aws_lc_0_48_0_");

    unsafe fn ready_kem(_: Handle, _: &Task) -> c_int {
        1
    }

    declare! { "aws_lc_0_48_0_"
        fn BN_bin2bn(*const u8, usize, Handle) -> Handle;
        fn DH_new() -> Handle;
        fn DH_set0_pqg(Handle, Handle, *const c_void, Handle) -> c_int;
        fn DH_set0_key(Handle, Handle, Handle) -> c_int;
        fn X25519(*mut u8, *const u8, *const u8) -> c_int;
        fn X25519_keypair(*mut u8, *mut u8) -> ();
        fn ED25519_keypair(*mut u8, *mut u8) -> ();
        fn ED25519_sign(*mut u8, *const u8, usize, *const u8) -> c_int;
        fn ED25519_verify(*const u8, usize, *const u8, *const u8) -> c_int;
        fn DH_compute_key_padded(*mut u8, Handle, Handle) -> c_int;
    }

    /// Its own calls for these curves are quicker than EVP's.
    pub fn curve25519(key: &PrivateKey, task: &Task) -> Call {
        let (public, task) = (key.public_key().value(), task.clone());
        let pair = [&key.to_bytes().unwrap()[..], &public].concat();
        let generate = if key.public_key().kind() == KeyKind::X25519 {
            X25519_keypair
        } else {
            ED25519_keypair
        };
        let peer = if let Task::Agree(peer) = &task {
            peer.value()
        } else {
            Vec::new()
        };
        Box::new(move |out| {
            let out = out.as_mut_ptr();
            // SAFETY: each buffer has the length that its call needs.
            let (status, len) = unsafe {
                match &task {
                    Task::Agree(_) => (X25519(out, pair.as_ptr(), peer.as_ptr()), 32),
                    Task::Sign => (
                        ED25519_sign(out, MESSAGE.as_ptr(), MESSAGE.len(), pair.as_ptr()),
                        64,
                    ),
                    Task::Verify(signature) => (
                        ED25519_verify(
                            MESSAGE.as_ptr(),
                            MESSAGE.len(),
                            signature.as_ptr(),
                            public.as_ptr(),
                        ),
                        0,
                    ),
                    _ => {
                        generate(out, out.add(32));
                        (1, 0)
                    }
                }
            };
            assert_eq!(status, 1);
            len
        })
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

fn signs_whole_messages(kind: KeyKind, task: &Task) -> bool {
    matches!(
        kind,
        KeyKind::Ed25519 | KeyKind::MlDsa44 | KeyKind::MlDsa65 | KeyKind::MlDsa87
    ) && !matches!(task, Task::Generate)
}

pub fn openssl(key: &PrivateKey, task: &Task) -> Option<Call> {
    Some(match key.public_key().kind() {
        kind if signs_whole_messages(kind, task) => openssl::whole_message(key, task),
        KeyKind::X25519MlKem768 => openssl::with_key(openssl::load_hybrid(key), key, task),
        _ => openssl::open(key, task),
    })
}

pub fn aws_lc(key: &PrivateKey, task: &Task) -> Option<Call> {
    Some(match (key.public_key().kind(), task) {
        (KeyKind::Ec | KeyKind::X25519MlKem768, _) => return None,
        (KeyKind::Dh, Task::Agree(peer)) => aws_lc::dh(key, peer),
        (KeyKind::X25519 | KeyKind::Ed25519, _) => aws_lc::curve25519(key, task),
        (kind, _) if signs_whole_messages(kind, task) => aws_lc::whole_message(key, task),
        _ => aws_lc::open(key, task),
    })
}
