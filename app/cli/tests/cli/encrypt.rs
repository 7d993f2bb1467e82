//! `keygen`, `encrypt` and `decrypt`.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, bytes};

const SEGMENT: usize = 1 << 20;
/// The plaintext in the first segment, after the header and the tag.
const FIRST: usize = SEGMENT - 56;

pub(crate) fn with_key() -> Folder {
    let folder = Folder::new();
    folder.run("keygen -o key").succeeds();
    folder
}

#[test]
fn keygen_writes_a_private_file_and_replaces_nothing() {
    let folder = with_key();
    assert_eq!(
        folder.path("key").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    let key = folder.read("key");
    folder.run("keygen -o key").fails(1, "already exists");
    assert_eq!(folder.read("key"), key);
    std::os::unix::fs::symlink("elsewhere", folder.path("link")).unwrap();
    folder.run("keygen -o link").fails(1, "already exists");
    assert_eq!(folder.names(), ["key", "link"]);
}

#[test]
fn pipes_round_trip_around_each_segment_boundary() {
    let folder = with_key();
    for (len, segments) in [
        (0, 1),
        (1, 1),
        (FIRST, 1),
        (FIRST + 1, 2),
        (FIRST + SEGMENT - 16, 2),
        (5 * SEGMENT, 6),
    ] {
        let plain = bytes(1, len);
        let sealed = folder.pipe("encrypt --key key", plain.clone()).bytes();
        assert_eq!(sealed.len(), 40 + len + 16 * segments);
        assert!(folder.pipe("decrypt --key key", sealed).bytes() == plain);
    }
}

#[test]
fn damage_and_wrong_keys_fail_and_leave_the_output_as_it_was() {
    let folder = with_key();
    folder.run("keygen -o other").succeeds();
    let plain = bytes(2, 3 * SEGMENT);
    let sealed = folder.pipe("encrypt --key key", plain.clone()).bytes();
    let mut altered = sealed.clone();
    altered[SEGMENT + 5] ^= 1;
    folder.write("out", "precious");
    for (key, input, message) in [
        (
            "other",
            &sealed[..],
            "the key or the associated data is wrong",
        ),
        (
            "key --associated-data x",
            &sealed,
            "associated data is wrong",
        ),
        ("key", &sealed[..2 * SEGMENT], "cut short"),
        ("key", &sealed[..30], "cut short"),
        ("key", &[&sealed[..], b"x"].concat(), "extended"),
        ("key", &altered, "after byte 1048576: the file was altered"),
        ("key", b"", "is empty"),
        ("key", b"plain text", "not an encrypted file"),
    ] {
        folder
            .pipe(&format!("decrypt --key {key} -o out"), input)
            .fails(1, message);
        assert_eq!(folder.read("out"), b"precious");
    }
    assert_eq!(folder.names(), ["key", "other", "out"]);
    assert!(
        folder
            .pipe("decrypt --key key", altered)
            .fails(1, "altered")
            == plain[..FIRST]
    );
}

#[test]
fn a_key_file_saved_on_windows_loads() {
    let folder = with_key();
    let sealed = folder.pipe("encrypt --key key", "secret").bytes();
    let text = format!(
        "\u{feff}{}",
        String::from_utf8(folder.read("key"))
            .unwrap()
            .replace('\n', "\r\n")
    );
    for saved in [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        folder.write("saved", saved);
        assert_eq!(
            folder.pipe("decrypt --key saved", sealed.clone()).text(),
            "secret"
        );
    }
}

#[test]
fn key_numbers_may_be_quoted() {
    let folder = with_key();
    let mut keyset: serde_json::Value = serde_json::from_slice(&folder.read("key")).unwrap();
    keyset["primaryKeyId"] = keyset["primaryKeyId"].to_string().into();
    folder.write("quoted", keyset.to_string());
    let sealed = folder.pipe("encrypt --key quoted", "secret").bytes();
    assert_eq!(folder.pipe("decrypt --key key", sealed).text(), "secret");
}

#[test]
fn enums_may_be_numbers() {
    let folder = with_key();
    let key = String::from_utf8(folder.read("key")).unwrap();
    let key = key.replace("\"RAW\"", "3").replace("\"SYMMETRIC\"", "1");
    folder.write("enabled", key.replace("\"ENABLED\"", "1"));
    folder.write("disabled", key.replace("\"ENABLED\"", "2"));
    let sealed = folder.pipe("encrypt --key enabled", "secret").bytes();
    assert_eq!(folder.pipe("decrypt --key key", sealed).text(), "secret");
    folder
        .run("encrypt --key disabled")
        .fails(1, "no enabled primary key");
}

#[test]
fn a_bad_key_file_is_named_with_its_fault() {
    let folder = with_key();
    let key = String::from_utf8(folder.read("key")).unwrap();
    for (content, message) in [
        (String::new(), "bad: not a Tink JSON keyset"),
        (key.replace("ENABLED", "DISABLED"), "no enabled primary key"),
        (
            key.replace("AesGcmHkdfStreamingKey", "AesGcmKey"),
            "is of type \"AesGcmKey\"",
        ),
        (key.replace("\"value\": \"", "\"value\": \"!"), "not base64"),
        (
            r#"{"encryptedKeyset": "AAAA"}"#.into(),
            "encrypted by a key service",
        ),
    ] {
        folder.write("bad", content);
        folder.run("encrypt --key bad").fails(1, message);
    }
    folder
        .run("encrypt --key missing")
        .fails(1, "can't read missing: No such file");
    folder
        .run("encrypt --key /dev/zero")
        .fails(1, "too large for a key file");
}
