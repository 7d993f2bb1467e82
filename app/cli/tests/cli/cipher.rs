//! `cipher`.

use crate::support::{Folder, bytes};

const KEY: &str = "2b7e151628aed2a6abf7158809cf4f3c";
const IV: &str = "000102030405060708090a0b0c0d0e0f";

#[test]
fn sp_800_38a_with_the_key_in_any_form() {
    let folder = Folder::new();
    folder.write("raw", hex::decode(KEY).unwrap());
    folder.write("text", format!("\u{feff}{}\r\n", KEY.to_uppercase()));
    let plain = hex::decode("6bc1bee22e409f96e93d7e117393172a").unwrap();
    for key in [&format!("--key-hex {KEY}"), "--key raw", "--key text"] {
        let sealed = folder.pipe(
            &format!("cipher AES-128-CBC {key} --iv {IV} --no-pad"),
            plain.clone(),
        );
        assert_eq!(
            hex::encode(sealed.bytes()),
            "7649abac8119b246cee98e9b12e9197d"
        );
    }
}

#[test]
fn every_mode_round_trips_with_a_generated_key_across_the_read_buffer() {
    let folder = Folder::new();
    for (mode, iv) in [("ecb", ""), ("cbc", IV), ("ctr", IV), ("xts", IV)] {
        folder
            .run(&format!("keygen aes-256-{mode} -o {mode}"))
            .succeeds();
        let command = format!("cipher aes-256-{mode} --key {mode} --iv={iv}");
        for len in [
            17,
            (256 << 10) - 16,
            (256 << 10) - 1,
            256 << 10,
            (512 << 10) + 1,
        ] {
            let sealed = folder.pipe(&command, bytes(1, len)).bytes();
            assert!(folder.pipe(&format!("{command} --decrypt"), sealed).bytes() == bytes(1, len));
        }
    }
}

#[test]
fn wrong_calls_and_bad_data_are_refused() {
    let folder = Folder::new();
    for (arguments, len, status, message) in [
        (
            format!("aes-256-cbc --key-hex {KEY} --iv {IV}"),
            0,
            2,
            "the key is 16 bytes long, but aes-256-cbc needs 32",
        ),
        (
            format!("aes-128-cbc --key-hex {KEY} --iv 00"),
            0,
            2,
            "the IV is 1 bytes long",
        ),
        (
            format!("aes-128-ctr --key-hex {KEY}"),
            0,
            2,
            "needs a 16-byte IV",
        ),
        (
            format!("aes-128-ecb --key-hex {KEY} --iv {IV}"),
            0,
            2,
            "takes no IV",
        ),
        ("aes-128-ecb --key-hex 0g".into(), 0, 2, "character 2"),
        (
            format!("aes-128-gcm --key-hex {KEY} --iv {IV}"),
            0,
            2,
            "use `encrypt`",
        ),
        (
            format!("sha256 --key-hex {KEY}"),
            0,
            2,
            "not a symmetric cipher",
        ),
        (
            format!("aes-128-xts --key-hex {KEY}{KEY} --iv {IV}"),
            16,
            2,
            "halves of an XTS key must differ",
        ),
        (
            format!("aes-128-xts --key-hex {KEY}{IV} --iv {IV}"),
            15,
            1,
            "the minimum is 16",
        ),
        (
            format!("aes-128-xts --key-hex {KEY}{IV} --iv {IV}"),
            (16 << 20) + 1,
            1,
            "limit of 16777216 bytes",
        ),
        (
            format!("aes-128-ecb --key-hex {KEY} --no-pad"),
            300_001,
            1,
            "300001 bytes long, which is not a multiple",
        ),
        (
            format!("aes-128-ecb --key-hex {KEY} --decrypt"),
            32,
            1,
            "bad padding",
        ),
    ] {
        folder
            .pipe(&format!("cipher {arguments} -o out"), vec![0; len])
            .fails(status, message);
    }
    assert!(folder.names().is_empty());
}

#[test]
fn a_mistyped_key_is_not_taken_as_text() {
    let folder = Folder::new();
    folder.write("key", KEY.replace('1', "l"));
    folder
        .run("cipher aes-256-ecb --key key")
        .fails(1, "key: looks like hex, but line 1, column 5");
}

#[test]
fn openssls_salt_header_is_skipped_or_named() {
    let folder = Folder::new();
    let command = format!("cipher aes-128-cbc --key-hex {KEY} --iv {IV}");
    // Plaintext that starts so is left alone.
    let sealed = folder.pipe(&command, "Salted__ peanuts, 200 g").bytes();
    let (salted, decrypt) = (
        [b"Salted__12345678", &sealed[..]].concat(),
        format!("{command} -d"),
    );
    assert_eq!(
        folder.pipe(&decrypt, &*salted).text(),
        "Salted__ peanuts, 200 g"
    );
    folder.pipe(&decrypt, &salted[..12]).fails(1, "Salted__");
    folder.run("keygen -o key").succeeds();
    folder
        .pipe("decrypt --key key", salted)
        .fails(1, "Salted__");
}
