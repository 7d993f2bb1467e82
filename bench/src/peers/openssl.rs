//! OpenSSL 4, through EVP.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use crate::symmetric::{AAD, Mode, Run, Spec};

pub const NAME: &str = "OpenSSL";

const GET_TAG: c_int = 0x10;
const SET_TAG: c_int = 0x11;

type Handle = *mut c_void;

unsafe extern "C" {
    fn OPENSSL_version_major() -> c_uint;
    fn OpenSSL_version(kind: c_int) -> *const c_char;
    fn OSSL_PROVIDER_load(library: Handle, name: *const c_char) -> Handle;
    fn EVP_CIPHER_fetch(library: Handle, name: *const c_char, properties: *const c_char) -> Handle;
    fn EVP_CIPHER_CTX_new() -> Handle;
    fn EVP_CIPHER_CTX_ctrl(context: Handle, command: c_int, len: c_int, data: *mut u8) -> c_int;
    fn EVP_CipherInit_ex2(
        context: Handle,
        cipher: Handle,
        key: *const u8,
        iv: *const u8,
        encrypt: c_int,
        parameters: Handle,
    ) -> c_int;
    fn EVP_CipherUpdate(
        context: Handle,
        output: *mut u8,
        written: *mut c_int,
        input: *const u8,
        len: c_int,
    ) -> c_int;
    fn EVP_CipherFinal_ex(context: Handle, output: *mut u8, written: *mut c_int) -> c_int;
    fn EVP_Cipher(context: Handle, output: *mut u8, input: *const u8, len: c_uint) -> c_int;
    fn EVP_MD_fetch(library: Handle, name: *const c_char, properties: *const c_char) -> Handle;
    fn EVP_MAC_fetch(library: Handle, name: *const c_char, properties: *const c_char) -> Handle;
    fn EVP_MAC_CTX_new(mac: Handle) -> Handle;
    fn EVP_MAC_init(context: Handle, key: *const u8, len: usize, parameters: Handle) -> c_int;
    fn EVP_MAC_update(context: Handle, data: *const u8, len: usize) -> c_int;
    fn EVP_MAC_final(context: Handle, tag: *mut u8, len: *mut usize, room: usize) -> c_int;
    fn EVP_DigestFinalXOF(context: Handle, output: *mut u8, len: usize) -> c_int;
    fn EVP_MD_CTX_new() -> Handle;
    fn EVP_DigestInit_ex2(context: Handle, digest: Handle, parameters: Handle) -> c_int;
    fn EVP_DigestUpdate(context: Handle, data: *const u8, len: usize) -> c_int;
    fn EVP_DigestFinal_ex(context: Handle, digest: *mut u8, len: *mut c_uint) -> c_int;
}

pub fn version() -> String {
    // SAFETY: both only return constants.
    let (major, text) = unsafe { (OPENSSL_version_major(), CStr::from_ptr(OpenSSL_version(6))) };
    assert!(
        major >= 4,
        "the system's OpenSSL was linked in place of ours"
    );
    format!("OpenSSL {}", text.to_string_lossy())
}

pub fn open(spec: &Spec) -> Option<Run> {
    let mode = spec.mode_name();
    let name = CString::new(match (spec.algorithm, spec.mode) {
        (name, Mode::Hash | Mode::Stream) | (name @ "ChaCha20-Poly1305", _) => name.to_owned(),
        ("AES", Mode::Xts) => format!("AES-{}-XTS", 4 * spec.key.len()),
        ("AES", _) => format!("AES-{}-{mode}", 8 * spec.key.len()),
        ("Blowfish", _) => format!("BF-{mode}"),
        ("DES-EDE2", _) => format!("DES-EDE-{mode}"),
        (name, _) => format!("{name}-{mode}"),
    })
    .ok()?;
    // SAFETY: the names are C strings.
    unsafe {
        for provider in [c"default", c"legacy"] {
            assert!(!OSSL_PROVIDER_load(null_mut(), provider.as_ptr()).is_null());
        }
    }
    match spec.mode {
        Mode::Hash if spec.key.is_empty() => hash(&name),
        Mode::Hash => mac(&name, spec.key.clone()),
        _ => cipher(&name, spec),
    }
}

fn mac(name: &CStr, key: Vec<u8>) -> Option<Run> {
    // SAFETY: the handles are live, and each buffer goes with its length.
    unsafe {
        let context = EVP_MAC_CTX_new(EVP_MAC_fetch(null_mut(), name.as_ptr(), null()));
        Some(Box::new(move |_, data, output| {
            EVP_MAC_init(context, key.as_ptr(), key.len(), null_mut());
            EVP_MAC_update(context, data.as_ptr(), data.len());
            EVP_MAC_final(context, output.as_mut_ptr(), &mut 0, output.len());
        }))
    }
}

fn hash(name: &CStr) -> Option<Run> {
    let is_extendable = name == c"SHAKE128";
    // SAFETY: the handles are live, and no digest is longer than 64 bytes.
    unsafe {
        let (digest, context) = (
            EVP_MD_fetch(null_mut(), name.as_ptr(), null()),
            EVP_MD_CTX_new(),
        );
        (!digest.is_null()).then_some(Box::new(
            move |_: &[u8], data: &mut [u8], output: &mut [u8; 64]| {
                EVP_DigestInit_ex2(context, digest, null_mut());
                EVP_DigestUpdate(context, data.as_ptr(), data.len());
                match is_extendable {
                    true => EVP_DigestFinalXOF(context, output.as_mut_ptr(), 32),
                    false => EVP_DigestFinal_ex(context, output.as_mut_ptr(), null_mut()),
                };
            },
        ))
    }
}

fn cipher(name: &CStr, spec: &Spec) -> Option<Run> {
    let (mode, encrypt) = (spec.mode, spec.encrypt);
    // SAFETY: the handles are live, and the key and IV have the cipher's default lengths.
    unsafe {
        let (cipher, context) = (
            EVP_CIPHER_fetch(null_mut(), name.as_ptr(), null()),
            EVP_CIPHER_CTX_new(),
        );
        if cipher.is_null() {
            return None;
        }
        assert_eq!(
            EVP_CipherInit_ex2(
                context,
                cipher,
                spec.key.as_ptr(),
                null(),
                encrypt.into(),
                null_mut()
            ),
            1
        );
        Some(Box::new(move |iv, data, tag| {
            let (len, data, mut written) = (data.len() as c_int, data.as_mut_ptr(), 0);
            if !iv.is_empty() {
                EVP_CipherInit_ex2(context, null_mut(), null(), iv.as_ptr(), -1, null_mut());
            }
            if mode != Mode::Aead {
                assert!(EVP_Cipher(context, data, data, len as c_uint) > 0);
                return;
            }
            EVP_CipherUpdate(
                context,
                null_mut(),
                &mut written,
                AAD.as_ptr(),
                AAD.len() as c_int,
            );
            EVP_CipherUpdate(context, data, &mut written, data, len);
            if !encrypt {
                EVP_CIPHER_CTX_ctrl(context, SET_TAG, 16, tag.as_mut_ptr());
            }
            assert_eq!(EVP_CipherFinal_ex(context, data, &mut written), 1);
            if encrypt {
                EVP_CIPHER_CTX_ctrl(context, GET_TAG, 16, tag.as_mut_ptr());
            }
        }))
    }
}
