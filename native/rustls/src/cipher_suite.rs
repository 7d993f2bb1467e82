//! The cipher suites, under the names that rustls gives them.

use rustls::crypto::tls12::PrfUsingHmac;
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{CipherSuiteCommon, KeyExchangeAlgorithm};
use rustls::{
    CipherSuite, SignatureScheme, SupportedCipherSuite, Tls12CipherSuite, Tls13CipherSuite,
};

use crate::aead::Cipher;
use crate::hash::{Function, SHA256, SHA384};

const ECDSA: &[SignatureScheme] = &[
    SignatureScheme::ED25519,
    SignatureScheme::ECDSA_NISTP384_SHA384,
    SignatureScheme::ECDSA_NISTP256_SHA256,
];
const RSA: &[SignatureScheme] = &[
    SignatureScheme::RSA_PSS_SHA512,
    SignatureScheme::RSA_PSS_SHA384,
    SignatureScheme::RSA_PSS_SHA256,
    SignatureScheme::RSA_PKCS1_SHA512,
    SignatureScheme::RSA_PKCS1_SHA384,
    SignatureScheme::RSA_PKCS1_SHA256,
];

const fn common(suite: CipherSuite, cipher: Cipher, hash: &'static Function) -> CipherSuiteCommon {
    CipherSuiteCommon {
        suite,
        hash_provider: hash,
        // The records under one key, from RFC 8446, section 5.5.
        confidentiality_limit: match cipher {
            Cipher::ChaCha20Poly1305 => u64::MAX,
            _ => 1 << 24,
        },
    }
}

macro_rules! suites {
    ($($name:ident: $cipher:ident, $hash:ident $(, $sign:ident)?;)+) => {
        $(
            #[doc = concat!("`", stringify!($name), "`")]
            pub static $name: SupportedCipherSuite = suites!(@one $name $cipher $hash $($sign)?);
        )+

        /// Every suite, in the order that rustls prefers them.
        pub static ALL_CIPHER_SUITES: &[SupportedCipherSuite] = &[$($name),+];
    };
    (@one $name:ident $cipher:ident $hash:ident) => {
        SupportedCipherSuite::Tls13(&Tls13CipherSuite {
            common: common(CipherSuite::$name, Cipher::$cipher, &$hash),
            hkdf_provider: &HkdfUsingHmac(&$hash),
            aead_alg: &Cipher::$cipher,
            quic: Some(&Cipher::$cipher),
        })
    };
    (@one $name:ident $cipher:ident $hash:ident $sign:ident) => {
        SupportedCipherSuite::Tls12(&Tls12CipherSuite {
            common: common(CipherSuite::$name, Cipher::$cipher, &$hash),
            prf_provider: &PrfUsingHmac(&$hash),
            kx: KeyExchangeAlgorithm::ECDHE,
            sign: $sign,
            aead_alg: &Cipher::$cipher,
        })
    };
}

suites! {
    TLS13_AES_256_GCM_SHA384: Aes256Gcm, SHA384;
    TLS13_AES_128_GCM_SHA256: Aes128Gcm, SHA256;
    TLS13_CHACHA20_POLY1305_SHA256: ChaCha20Poly1305, SHA256;
    TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384: Aes256Gcm, SHA384, ECDSA;
    TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: Aes128Gcm, SHA256, ECDSA;
    TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: ChaCha20Poly1305, SHA256, ECDSA;
    TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384: Aes256Gcm, SHA384, RSA;
    TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256: Aes128Gcm, SHA256, RSA;
    TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256: ChaCha20Poly1305, SHA256, RSA;
}
