//! `encrypt` and `decrypt` against the Python package `tink`.

use crate::support::{Folder, bytes};

const TINK: &str = concat!(
    "python3 '",
    env!("CARGO_MANIFEST_DIR"),
    "/tests/external/tink_peer.py'"
);

/// Lengths around the ends of the first two segments, under the key in `key`.
fn pass_both_ways(folder: &Folder, segment: usize, header: usize, associated: &str) {
    let (first, second) = (segment - header - 16, 2 * segment - header - 32);
    let lengths = [
        0,
        1,
        first - 1,
        first,
        first + 1,
        second,
        second + 1,
        3_500_000,
    ];
    let options = format!("--key key --associated-data={associated}");
    for len in lengths {
        folder.write(&format!("plain{len}"), bytes(1, len));
        folder
            .run(&format!("encrypt {options} plain{len} -o ours{len}"))
            .succeeds();
    }
    let names = |stem: &str| lengths.map(|len| format!("{stem}{len}")).join(" ");
    folder
        .shell(&format!(
            "{TINK} decrypt key '{associated}' {}",
            names("ours")
        ))
        .succeeds();
    folder
        .shell(&format!(
            "{TINK} encrypt key '{associated}' {}",
            names("plain")
        ))
        .succeeds();
    for len in lengths {
        assert!(
            folder.read(&format!("ours{len}.out")) == bytes(1, len),
            "Tink read {len} bytes wrongly"
        );
        assert!(
            folder
                .run(&format!("decrypt {options} plain{len}.out"))
                .bytes()
                == bytes(1, len),
            "{len} bytes"
        );
    }
}

#[test]
fn files_pass_both_ways_under_our_keys() {
    for (algorithm, header) in [("", 40), ("aes-128-gcm", 24)] {
        let folder = Folder::new();
        folder.run(&format!("keygen {algorithm} -o key")).succeeds();
        pass_both_ways(&folder, 1 << 20, header, "");
    }
}

#[test]
fn files_pass_both_ways_under_tinks_keys() {
    for (templates, segment, header) in [
        ("AES256_GCM_HKDF_1MB", 1 << 20, 40),
        ("AES256_GCM_HKDF_1MB AES128_GCM_HKDF_4KB", 4096, 24),
    ] {
        let folder = Folder::new();
        folder
            .shell(&format!("{TINK} keygen {templates} > key"))
            .succeeds();
        pass_both_ways(&folder, segment, header, "context");
    }
}

#[test]
fn a_keyset_with_numbers_for_its_enums_passes_both_ways() {
    let folder = Folder::new();
    let templates = "AES256_GCM_HKDF_1MB AES128_GCM_HKDF_4KB";
    folder
        .shell(&format!("{TINK} keygen-numeric {templates} > key"))
        .succeeds();
    assert!(
        String::from_utf8(folder.read("key"))
            .unwrap()
            .contains("\"status\": 1")
    );
    pass_both_ways(&folder, 4096, 24, "");
}
