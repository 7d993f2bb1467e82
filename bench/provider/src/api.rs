//! The functions of libssl and libcrypto, found at run time so that one process can hold two
//! versions of them.

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

pub(crate) type Handle = *mut c_void;
type Text = *const c_char;
type In = *const u8;
type Out = *mut u8;

pub(crate) const NULL: Handle = ptr::null_mut();

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Api {
            $(pub(crate) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            /// libssl brings its own libcrypto.
            pub(crate) fn open(libssl: &Path) -> Result<Self, String> {
                // SAFETY: the names are C strings, and the types are those of OpenSSL's headers.
                unsafe {
                    let library = libc::dlopen(c_path(libssl).as_ptr(), libc::RTLD_NOW);
                    if library.is_null() {
                        return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
                    }
                    Ok(Self {$(
                        $name: std::mem::transmute::<
                            Handle,
                            Option<unsafe extern "C" fn($($argument),*) $(-> $result)?>,
                        >(libc::dlsym(library, concat!(stringify!($name), "\0").as_ptr().cast()))
                        .ok_or(concat!("OpenSSL has no ", stringify!($name)))?,
                    )*})
                }
            }
        }
    };
}

functions! {
    OpenSSL_version(c_int) -> Text;
    OSSL_LIB_CTX_new() -> Handle;
    OSSL_LIB_CTX_load_config(Handle, Text) -> c_int;
    OSSL_PROVIDER_available(Handle, Text) -> c_int;
    RAND_bytes_ex(Handle, Out, usize, c_uint) -> c_int;

    EVP_CIPHER_fetch(Handle, Text, Text) -> Handle;
    EVP_CIPHER_CTX_new() -> Handle;
    EVP_CIPHER_CTX_free(Handle);
    EVP_CIPHER_CTX_copy(Handle, Handle) -> c_int;
    EVP_CIPHER_CTX_ctrl(Handle, c_int, c_int, Out) -> c_int;
    EVP_CipherInit_ex2(Handle, Handle, In, In, c_int, Handle) -> c_int;
    EVP_CipherUpdate(Handle, Out, *mut c_int, In, c_int) -> c_int;
    EVP_CipherFinal_ex(Handle, Out, *mut c_int) -> c_int;
    EVP_Cipher(Handle, Out, In, c_uint) -> c_int;

    EVP_MD_fetch(Handle, Text, Text) -> Handle;
    EVP_MD_CTX_new() -> Handle;
    EVP_MD_CTX_free(Handle);
    EVP_MD_CTX_copy_ex(Handle, Handle) -> c_int;
    EVP_DigestInit_ex2(Handle, Handle, Handle) -> c_int;
    EVP_DigestUpdate(Handle, In, usize) -> c_int;
    EVP_DigestFinal_ex(Handle, Out, *mut c_uint) -> c_int;

    EVP_MAC_fetch(Handle, Text, Text) -> Handle;
    EVP_MAC_CTX_new(Handle) -> Handle;
    EVP_MAC_CTX_free(Handle);
    EVP_MAC_init(Handle, In, usize, *const Param) -> c_int;
    EVP_MAC_update(Handle, In, usize) -> c_int;
    EVP_MAC_final(Handle, Out, *mut usize, usize) -> c_int;
    EVP_KDF_fetch(Handle, Text, Text) -> Handle;
    EVP_KDF_CTX_new(Handle) -> Handle;
    EVP_KDF_CTX_free(Handle);
    EVP_KDF_derive(Handle, Out, usize, *const Param) -> c_int;

    d2i_AutoPrivateKey_ex(Handle, *mut In, c_long, Handle, Text) -> Handle;
    d2i_PUBKEY_ex(Handle, *mut In, c_long, Handle, Text) -> Handle;
    i2d_PrivateKey(Handle, *mut Out) -> c_int;
    CRYPTO_free(Out, Text, c_int);
    EVP_PKEY_free(Handle);
    EVP_PKEY_CTX_new_from_name(Handle, Text, Text) -> Handle;
    EVP_PKEY_CTX_new_from_pkey(Handle, Handle, Text) -> Handle;
    EVP_PKEY_CTX_free(Handle);
    EVP_PKEY_CTX_set_group_name(Handle, Text) -> c_int;
    EVP_PKEY_keygen_init(Handle) -> c_int;
    EVP_PKEY_paramgen_init(Handle) -> c_int;
    EVP_PKEY_generate(Handle, *mut Handle) -> c_int;
    EVP_PKEY_get1_encoded_public_key(Handle, *mut Out) -> usize;
    EVP_PKEY_set1_encoded_public_key(Handle, In, usize) -> c_int;
    EVP_PKEY_derive_init(Handle) -> c_int;
    EVP_PKEY_derive_set_peer(Handle, Handle) -> c_int;
    EVP_PKEY_derive(Handle, Out, *mut usize) -> c_int;
    EVP_PKEY_encapsulate_init(Handle, Handle) -> c_int;
    EVP_PKEY_encapsulate(Handle, Out, *mut usize, Out, *mut usize) -> c_int;
    EVP_PKEY_decapsulate_init(Handle, Handle) -> c_int;
    EVP_PKEY_decapsulate(Handle, Out, *mut usize, In, usize) -> c_int;
    EVP_DigestSignInit_ex(Handle, Handle, Text, Handle, Text, Handle, Handle) -> c_int;
    EVP_DigestSign(Handle, Out, *mut usize, In, usize) -> c_int;
    EVP_DigestVerifyInit_ex(Handle, Handle, Text, Handle, Text, Handle, Handle) -> c_int;
    EVP_DigestVerify(Handle, In, usize, In, usize) -> c_int;

    BIO_new_bio_pair(*mut Handle, usize, *mut Handle, usize) -> c_int;
    TLS_method() -> Handle;
    SSL_CTX_new_ex(Handle, Text, Handle) -> Handle;
    SSL_CTX_ctrl(Handle, c_int, c_long, Handle) -> c_long;
    SSL_CTX_set_options(Handle, u64) -> u64;
    SSL_CTX_set_ciphersuites(Handle, Text) -> c_int;
    SSL_CTX_set_cipher_list(Handle, Text) -> c_int;
    SSL_CTX_use_certificate_chain_file(Handle, Text) -> c_int;
    SSL_CTX_use_PrivateKey_file(Handle, Text, c_int) -> c_int;
    SSL_CTX_load_verify_file(Handle, Text) -> c_int;
    SSL_CTX_set_verify(Handle, c_int, Handle);
    SSL_new(Handle) -> Handle;
    SSL_free(Handle);
    SSL_set_bio(Handle, Handle, Handle);
    SSL_connect(Handle) -> c_int;
    SSL_accept(Handle) -> c_int;
    SSL_write(Handle, In, c_int) -> c_int;
    SSL_read(Handle, Out, c_int) -> c_int;
}

/// Calls a function of `side`'s OpenSSL.
macro_rules! call {
    ($side:expr, $function:ident($($argument:expr),*)) => {
        ($side.api.$function)($($argument),*)
    };
}
pub(crate) use call;

/// As [`call`], for a function that must succeed.
macro_rules! must {
    ($side:expr, $function:ident($($argument:expr),*)) => {
        assert!(($side.api.$function)($($argument),*) > 0, concat!(stringify!($function), " failed"))
    };
}
pub(crate) use must;

/// `OSSL_PARAM`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Param(Text, c_uint, *const c_void, usize, usize);

impl Param {
    pub(crate) const END: Self = Self(ptr::null(), 0, ptr::null(), 0, 0);

    pub(crate) fn number(key: &'static CStr, value: &'static u32) -> Self {
        Self(key.as_ptr(), 2, ptr::from_ref(value).cast(), 4, 0)
    }

    pub(crate) fn text(key: &'static CStr, value: &'static CStr) -> Self {
        Self(
            key.as_ptr(),
            4,
            value.as_ptr().cast(),
            value.count_bytes(),
            0,
        )
    }

    pub(crate) fn octets(key: &'static CStr, value: &'static [u8]) -> Self {
        Self(key.as_ptr(), 5, value.as_ptr().cast(), value.len(), 0)
    }
}

pub(crate) fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).expect("a path has no zero byte")
}
