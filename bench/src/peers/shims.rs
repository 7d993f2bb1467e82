//! Botan, Crypto++ and intel-ipsec-mb, through the C++ in `shims/`.

use std::ffi::{CStr, CString, c_char, c_void};

use crate::symmetric::{AAD, Mode, Run, Spec};

/// `shim::Request`.
#[repr(C)]
struct Request {
    algorithm: *const c_char,
    mode: *const c_char,
    encrypt: bool,
    key: *const u8,
    key_len: usize,
    iv_len: usize,
    aad: *const u8,
    aad_len: usize,
}

/// `Message` in `ipsec_mb.cpp`.
#[repr(C)]
pub struct Message {
    pub iv: *const u8,
    pub data: *mut u8,
    pub len: usize,
    /// Bytes before `data` that the MAC covers too.
    pub header: usize,
    pub tag: *mut u8,
}

unsafe extern "C" {
    fn shim_ipsec_mb_batch(
        cipher: *const c_char,
        digest: *const c_char,
        sse: bool,
        keys: *const u8,
        key_len: usize,
        sessions: usize,
    ) -> *mut c_void;
    fn shim_ipsec_mb_run(batch: *mut c_void, messages: *const Message);
    fn shim_botan(request: &Request) -> *mut c_void;
    fn shim_cryptopp(request: &Request) -> *mut c_void;
    fn shim_ipsec_mb(request: &Request) -> *mut c_void;
    fn shim_run(run: *mut c_void, iv: *const u8, data: *mut u8, len: usize, tag: *mut u8);
    fn shim_botan_version() -> *const c_char;
    fn imb_get_version_str() -> *const c_char;
    fn shim_cryptopp_version() -> i32;
}

pub fn versions() -> String {
    // SAFETY: these take nothing, and the strings are static.
    let (botan, ipsec_mb, cryptopp) = unsafe {
        (
            CStr::from_ptr(shim_botan_version()),
            CStr::from_ptr(imb_get_version_str()),
            shim_cryptopp_version(),
        )
    };
    let (botan, ipsec_mb) = (botan.to_string_lossy(), ipsec_mb.to_string_lossy());
    format!(
        "Botan {botan}, Crypto++ {}.{}, intel-ipsec-mb {ipsec_mb}",
        cryptopp / 100,
        cryptopp / 10 % 10
    )
}

pub fn botan(spec: &Spec) -> Option<Run> {
    let name = match (spec.algorithm, spec.mode) {
        ("ChaCha20-Poly1305" | "ChaCha20" | "Poly1305" | "SHAKE128", _) => return None,
        ("SHA3-256", _) => "SHA-3(256)".into(),
        ("AES", Mode::Xts) => format!("AES-{}", 4 * spec.key.len()),
        ("AES", _) => format!("AES-{}", 8 * spec.key.len()),
        ("DES-EDE2" | "DES-EDE3", _) => "TripleDES".into(),
        (name, _) => name.into(),
    };
    open(shim_botan, &name, spec)
}

pub fn cryptopp(spec: &Spec) -> Option<Run> {
    let is_in_shim = ![
        "ChaCha20-Poly1305",
        "ChaCha20",
        "Poly1305",
        "SHAKE128",
        "SHA3-256",
    ]
    .contains(&spec.algorithm);
    (is_in_shim && spec.mode != Mode::Xts).then(|| open(shim_cryptopp, spec.algorithm, spec))?
}

pub fn ipsec_mb(spec: &Spec) -> Option<Run> {
    open(shim_ipsec_mb, spec.algorithm, spec)
}

fn open(
    peer: unsafe extern "C" fn(&Request) -> *mut c_void,
    name: &str,
    spec: &Spec,
) -> Option<Run> {
    let (name, mode) = (
        CString::new(name).ok()?,
        CString::new(spec.mode_name()).ok()?,
    );
    let request = Request {
        algorithm: name.as_ptr(),
        mode: mode.as_ptr(),
        encrypt: spec.encrypt,
        key: spec.key.as_ptr(),
        key_len: spec.key.len(),
        iv_len: spec.iv_len,
        aad: AAD.as_ptr(),
        aad_len: AAD.len(),
    };
    // SAFETY: the shim keeps only the pointer to the associated data, which is static.
    let run = unsafe { peer(&request) };
    if run.is_null() {
        return None;
    }
    // SAFETY: the IV has the length in the request, and no tag is longer than 64 bytes.
    Some(Box::new(move |iv, data, tag| unsafe {
        shim_run(
            run,
            iv.as_ptr(),
            data.as_mut_ptr(),
            data.len(),
            tag.as_mut_ptr(),
        );
    }))
}

/// intel-ipsec-mb's CBC encryption, hash or HMAC over one message for each of `keys`. Either name
/// may be empty. `sse` picks the manager that has its SHA-NI code.
///
/// # Safety
/// The messages' memory must be theirs alone for as long as the result is used.
pub unsafe fn ipsec_mb_batch(
    cipher: &str,
    digest: &str,
    sse: bool,
    keys: &[Vec<u8>],
    messages: Vec<Message>,
) -> Option<impl FnMut() + use<>> {
    assert_eq!(keys.len(), messages.len());
    let (cipher, digest) = (CString::new(cipher).ok()?, CString::new(digest).ok()?);
    // SAFETY: the shim copies what it needs of the keys, which are all of one length.
    let batch = unsafe {
        shim_ipsec_mb_batch(
            cipher.as_ptr(),
            digest.as_ptr(),
            sse,
            keys.concat().as_ptr(),
            keys[0].len(),
            keys.len(),
        )
    };
    // SAFETY: there is a message for each session, and the caller vouches for their memory.
    (!batch.is_null()).then_some(move || unsafe { shim_ipsec_mb_run(batch, messages.as_ptr()) })
}
