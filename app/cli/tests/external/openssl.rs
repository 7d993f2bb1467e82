//! `cipher` against `openssl enc`.

use crate::support::{Folder, bytes};

/// `options` go to OpenSSL alone.
pub(crate) fn check_cipher(name: &str, key_len: usize, iv_len: usize, options: &str) {
    let folder = Folder::new();
    // The counter carries through all its bytes within the input.
    let (key, iv) = (
        hex::encode(bytes(1, key_len)),
        "ff".repeat(iv_len).replacen("ff", "7f", 1),
    );
    let (our_iv, their_iv) = if iv.is_empty() {
        Default::default()
    } else {
        (format!("--iv {iv}"), format!("-iv {iv}"))
    };
    for (len, ours, theirs) in [
        (0, "", ""),
        (33, "", ""),
        (256 << 10, "", ""),
        (600_001, "", ""),
        (4096, "--no-pad", "-nopad"),
    ] {
        let plain = bytes(2, len);
        folder.write("plain", &plain);
        let expected = folder
            .shell(&format!(
                "openssl enc {options} -{name} -K {key} {their_iv} {theirs} -in plain"
            ))
            .bytes();
        let command = format!("cipher {name} --key-hex {key} {our_iv} {ours}");
        assert!(
            folder.run(&format!("{command} plain")).bytes() == expected,
            "{name}, {len} bytes"
        );
        assert!(
            folder
                .pipe(&format!("{command} --decrypt"), expected)
                .bytes()
                == plain,
            "{name}, {len} bytes"
        );
    }
}

#[test]
fn aes_gives_the_bytes_of_openssl_enc() {
    for bits in [128, 192, 256] {
        for (mode, iv_len) in [("ecb", 0), ("cbc", 16), ("ctr", 16)] {
            check_cipher(&format!("aes-{bits}-{mode}"), bits / 8, iv_len, "");
        }
    }
}
