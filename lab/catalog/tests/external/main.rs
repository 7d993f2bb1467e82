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
