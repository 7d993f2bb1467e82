//! `cipher` against `openssl enc`, for the legacy ciphers.

use crate::openssl::check_cipher;

const PROVIDERS: &str = "-provider legacy -provider default";

/// Debian builds OpenSSL without IDEA and RC5.
#[test]
fn legacy_ciphers_give_the_bytes_of_openssl_enc() {
    for (stem, key_len) in [("des", 8), ("des-ede", 16), ("des-ede3", 24), ("bf", 16)] {
        check_cipher(&format!("{stem}-ecb"), key_len, 0, PROVIDERS);
        check_cipher(&format!("{stem}-cbc"), key_len, 8, PROVIDERS);
    }
    check_cipher("rc4", 16, 0, PROVIDERS);
}

#[test]
fn a_name_with_no_mode_means_what_it_does_in_openssl() {
    for (name, key_len, iv_len) in [
        ("des", 8, 8),
        ("des-ede", 16, 0),
        ("des-ede3", 24, 0),
        ("des3", 24, 8),
        ("bf", 16, 8),
        ("blowfish", 16, 8),
    ] {
        check_cipher(name, key_len, iv_len, PROVIDERS);
    }
}
