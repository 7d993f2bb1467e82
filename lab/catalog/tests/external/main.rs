//! The built-in ciphers, in the interpreter, against published vectors.

#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;

use cyclesmith_lang::kernel::Interpreter;

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/vectors");

/// Checks every record of `file` both ways, on the kernel that `kernel` names for its key's
/// length. `fields` are the file's names for the key, the plaintext and the ciphertext.
fn check(file: &str, fields: [&str; 3], at_least: usize, kernel: impl Fn(usize) -> &'static str) {
    let text = std::fs::read_to_string(format!("{VECTORS}/{file}")).unwrap();
    let mut programs = HashMap::new();
    let mut record = HashMap::new();
    let mut count = 0;
    // Each kernel is loaded with its usual number of rounds.
    let lines = text.lines().take_while(|&line| line != "[RC5(16)]");
    for (name, value) in lines.filter_map(|line| line.split_once(" = ")) {
        if fields.contains(&name) {
            record.insert(name, hex::decode(value.trim()).unwrap());
        }
        if record.len() < fields.len() {
            continue;
        }
        let [key, plain, cipher] = fields.map(|name| record.remove(name).unwrap());
        let name = kernel(key.len());
        let program = (programs.entry(name)).or_insert_with(|| support::load(name, &[]));
        let mut interpreter = Interpreter::new(program);
        let mut call = |entry, input: &[u8]| interpreter.call(entry, &[input]).unwrap().concat();
        call("setup", &key);
        assert_eq!(call("encrypt", &plain), cipher, "{file}: {key:02x?}");
        if program.entry("setup_decrypt").is_some() {
            call("setup_decrypt", &key);
        }
        assert_eq!(call("decrypt", &cipher), plain, "{file}: {key:02x?}");
        count += 1;
    }
    assert!(count >= at_least, "{file} gave only {count} records");
}

#[test]
fn botan() {
    let fields = ["Key", "In", "Out"];
    for (name, records) in [
        ("blowfish", 50),
        ("idea", 500),
        ("mars", 1000),
        ("rc5", 40),
        ("rc6", 1000),
        ("serpent", 1000),
        ("twofish", 700),
    ] {
        check(&format!("botan/{name}.vec"), fields, records, |_| name);
    }
    check("botan/des.vec", fields, 315, |key| {
        ["des-ecb", "des-ede-ecb", "des-ede3-ecb"][key / 8 - 1]
    });
}

#[test]
fn nist_aes() {
    let fields = ["KEY", "PLAINTEXT", "CIPHERTEXT"];
    for (bits, name) in [
        (128, "aes-128-ecb"),
        (192, "aes-192-ecb"),
        (256, "aes-256-ecb"),
    ] {
        check(&format!("cavp/aes/ECBMMT{bits}.rsp"), fields, 20, |_| name);
    }
}

type Record = HashMap<String, Vec<u8>>;

/// Each paragraph of `file` that has the field `last`, with its names in lower case.
fn records(file: &str, last: &str) -> Vec<Record> {
    let text = std::fs::read_to_string(format!("{VECTORS}/{file}")).unwrap();
    let field = |line: &str| {
        let (name, value) = line.split_once('=')?;
        let bytes = match (name.trim(), value.trim()) {
            ("Len", bits) => vec![0; bits.parse::<usize>().ok()? / 8],
            (_, text) if text.starts_with('"') => text.trim_matches('"').into(),
            (_, digits) => hex::decode(digits).ok()?,
        };
        Some((name.trim().to_lowercase(), bytes))
    };
    let text = text.replace('\r', "");
    let all = text
        .split("\n\n")
        .map(|lines| Record::from_iter(lines.lines().filter_map(field)));
    let found = Vec::from_iter(all.filter(|record| record.contains_key(last)));
    assert!(found.len() > 10, "{file} gave only {} records", found.len());
    found
}

#[test]
fn sponges_and_poly1305() {
    for (name, file, digest) in [
        ("sha3-224", "sha3/SHA3_224ShortMsg.rsp", "md"),
        ("sha3-256", "sha3/SHA3_256ShortMsg.rsp", "md"),
        ("sha3-384", "sha3/SHA3_384ShortMsg.rsp", "md"),
        ("sha3-512", "sha3/SHA3_512ShortMsg.rsp", "md"),
        ("shake128", "shake/SHAKE128ShortMsg.rsp", "output"),
        ("shake256", "shake/SHAKE256ShortMsg.rsp", "output"),
        ("ascon-hash256", "ascon/LWC_HASH_KAT_128_256.txt", "md"),
        ("ascon-xof128", "ascon/LWC_XOF_KAT_128_512.txt", "md"),
        ("poly1305", "poly1305/rfc7539.txt", "tag"),
    ] {
        let program = support::load(name, &[]);
        for record in records(file, digest).iter().take(200) {
            let mut interpreter = Interpreter::new(&program);
            let message = &record["msg"][..record.get("len").unwrap_or(&record["msg"]).len()];
            let mut entry = "hash";
            if let Some(key) = record.get("key") {
                interpreter.call("setup", &[key]).unwrap();
                entry = "mac";
            }
            let output = interpreter.call(entry, &[message]).unwrap().concat();
            let both = output.len().min(record[digest].len());
            assert_eq!(
                output[..both],
                record[digest][..both],
                "{name}: {message:02x?}"
            );
        }
    }
}

#[test]
fn authenticated_ciphers() {
    for (name, file, fields) in [
        (
            "aes-128-gcm",
            "cavp/gcm/gcmEncryptExtIV128.rsp",
            ["iv", "aad", "pt"],
        ),
        (
            "chacha20-poly1305",
            "chacha20-poly1305/boringssl.txt",
            ["nonce", "ad", "in"],
        ),
        (
            "ascon-aead128",
            "ascon/LWC_AEAD_KAT_128_128.txt",
            ["nonce", "ad", "pt"],
        ),
    ] {
        let (program, mut count) = (support::load(name, &[]), 0);
        for record in records(file, "ct") {
            let [nonce, ad, plain] = fields.map(|field| &record[field][..]);
            let mut interpreter = Interpreter::new(&program);
            // Our GCM takes only the usual nonce.
            if interpreter.call("setup", &[&record["key"], nonce]).is_err() {
                continue;
            }
            let sealed = [
                &record["ct"][..],
                record.get("tag").map_or(&[], Vec::as_slice),
            ]
            .concat();
            let ours = interpreter.call("encrypt", &[ad, plain]).unwrap();
            assert!(ours.concat().starts_with(&sealed), "{name}: {record:02x?}");
            let opened = interpreter.call("decrypt", &[ad, &ours[0]]).unwrap();
            assert_eq!(opened, [plain, &ours[1]], "{name}: {record:02x?}");
            count += 1;
        }
        assert!(count >= 60, "{file} gave only {count} records");
    }
}
