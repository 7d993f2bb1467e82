//! libgcrypt.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use crate::symmetric::{AAD, Mode, Run, Spec};

type Handle = *mut c_void;

unsafe extern "C" {
    fn gcry_check_version(wanted: *const c_char) -> *const c_char;
    fn gcry_cipher_open(
        handle: *mut Handle,
        algorithm: c_int,
        mode: c_int,
        flags: c_uint,
    ) -> c_uint;
    fn gcry_cipher_setkey(handle: Handle, key: *const u8, len: usize) -> c_uint;
    fn gcry_cipher_setiv(handle: Handle, iv: *const u8, len: usize) -> c_uint;
    fn gcry_cipher_setctr(handle: Handle, counter: *const u8, len: usize) -> c_uint;
    fn gcry_cipher_authenticate(handle: Handle, data: *const u8, len: usize) -> c_uint;
    fn gcry_cipher_encrypt(
        handle: Handle,
        output: *mut u8,
        room: usize,
        input: *const u8,
        len: usize,
    ) -> c_uint;
    fn gcry_cipher_decrypt(
        handle: Handle,
        output: *mut u8,
        room: usize,
        input: *const u8,
        len: usize,
    ) -> c_uint;
    fn gcry_cipher_gettag(handle: Handle, tag: *mut u8, len: usize) -> c_uint;
    fn gcry_cipher_checktag(handle: Handle, tag: *const u8, len: usize) -> c_uint;
    fn gcry_md_hash_buffer(algorithm: c_int, digest: *mut u8, data: *const u8, len: usize);
}

/// Asking also initialises the library.
pub fn version() -> String {
    // SAFETY: it returns a static string.
    unsafe { CStr::from_ptr(gcry_check_version(null())) }
        .to_string_lossy()
        .into_owned()
}

pub fn open(spec: &Spec) -> Option<Run> {
    let key_len = if spec.mode == Mode::Xts {
        spec.key.len() / 2
    } else {
        spec.key.len()
    };
    let algorithm = match (spec.algorithm, key_len) {
        ("MD5" | "IDEA", _) => 1,
        ("SHA-1" | "DES-EDE3", _) => 2,
        ("Blowfish", _) => 4,
        ("AES", 16) => 7,
        ("SHA-256", _) | ("AES", 24) => 8,
        ("AES", 32) => 9,
        ("SHA-512", _) | ("Twofish", 32) => 10,
        ("SHA3-256", _) => 313,
        ("ChaCha20" | "ChaCha20-Poly1305", _) => 316,
        ("RC4", _) => 301,
        ("DES", _) => 302,
        ("Twofish", 16) => 303,
        ("Serpent", 16) => 304,
        ("Serpent", 32) => 306,
        _ => return None,
    };
    let number = match spec.mode {
        Mode::Ecb => 1,
        Mode::Cbc => 3,
        Mode::Stream => 4,
        Mode::Ctr => 6,
        Mode::Aead if spec.algorithm == "AES" => 9,
        Mode::Aead => 10,
        Mode::Xts => 13,
        Mode::Hash => {
            // SAFETY: no digest is longer than 64 bytes.
            return Some(Box::new(move |_, data, digest| unsafe {
                gcry_md_hash_buffer(algorithm, digest.as_mut_ptr(), data.as_ptr(), data.len());
            }));
        }
    };
    let (mode, encrypt, mut handle) = (spec.mode, spec.encrypt, null_mut());
    let set_iv = if mode == Mode::Ctr {
        gcry_cipher_setctr
    } else {
        gcry_cipher_setiv
    };
    let crypt = if encrypt {
        gcry_cipher_encrypt
    } else {
        gcry_cipher_decrypt
    };
    // SAFETY: the handle is live, and each slice goes with its length.
    unsafe {
        assert_eq!(gcry_cipher_open(&mut handle, algorithm, number, 0), 0);
        assert_eq!(
            gcry_cipher_setkey(handle, spec.key.as_ptr(), spec.key.len()),
            0
        );
        Some(Box::new(move |iv, data, tag| {
            if !iv.is_empty() {
                set_iv(handle, iv.as_ptr(), iv.len());
            }
            if mode == Mode::Aead {
                gcry_cipher_authenticate(handle, AAD.as_ptr(), AAD.len());
            }
            assert_eq!(crypt(handle, data.as_mut_ptr(), data.len(), null(), 0), 0);
            match (mode, encrypt) {
                (Mode::Aead, true) => {
                    assert_eq!(gcry_cipher_gettag(handle, tag.as_mut_ptr(), 16), 0)
                }
                (Mode::Aead, false) => {
                    assert_eq!(gcry_cipher_checktag(handle, tag.as_ptr(), 16), 0)
                }
                _ => {}
            }
        }))
    }
}
