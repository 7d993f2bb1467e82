//! The legacy ciphers.

use std::collections::HashMap;

use cyclesmith_crypto::{Backend, BlockCipher, Cipher, Rc4};

use crate::records::{Record, read_all, report, text, vectors};

/// Copies of a vector that make even the widest kernel run, so that `avx2` can't pass on the
/// integer code that it keeps for short messages.
const COPIES: usize = 64;

fn check_ecb(key: &BlockCipher, plain: &[u8], sealed: &[u8]) {
    for copies in [1, COPIES] {
        let mut data = plain.repeat(copies);
        key.encrypt_ecb(&mut data).unwrap();
        assert!(data == sealed.repeat(copies), "{key:?} on {plain:x?}");
        key.decrypt_ecb(&mut data).unwrap();
        assert!(data == plain.repeat(copies), "{key:?} on {sealed:x?}");
    }
}

/// A record with an IV is CBC.
fn check_record(key: &BlockCipher, record: &Record) {
    let (plain, sealed) = (record.bytes("PLAINTEXT"), record.bytes("CIPHERTEXT"));
    if !record.has("IV") {
        return check_ecb(key, &plain, &sealed);
    }
    let (iv, mut data) = (record.bytes("IV"), plain.clone());
    key.encrypt_cbc(&mut iv.clone(), &mut data).unwrap();
    assert_eq!(data, sealed, "{key:?}");
    key.decrypt_cbc(&mut iv.clone(), &mut data).unwrap();
    assert_eq!(data, plain, "{key:?}");
    // Each copy follows its IV, as if that were ciphertext.
    let mut data = [&iv[..], &sealed].concat().repeat(COPIES);
    key.decrypt_cbc(&mut iv.clone(), &mut data).unwrap();
    assert!(
        data.chunks(iv.len() + plain.len())
            .all(|copy| copy.ends_with(&plain))
    );
}

#[test]
fn botans_files() {
    for (file, section, cipher) in [
        ("blowfish", "Blowfish", Cipher::Blowfish),
        ("des", "DES", Cipher::Des),
        ("des", "TripleDES", Cipher::TripleDes),
        ("idea", "IDEA", Cipher::Idea),
        ("mars", "MARS", Cipher::Mars),
        ("rc5", "RC5(12)", Cipher::RC5),
        ("rc5", "RC5(16)", Cipher::Rc5 { rounds: 16 }),
        ("rc6", "RC6", Cipher::RC6),
        ("serpent", "Serpent", Cipher::Serpent),
        ("twofish", "Twofish", Cipher::Twofish),
    ] {
        let mut records = read_all("botan", file);
        records.retain(|record| record.section == section);
        for backend in cipher.backends() {
            for record in &records {
                let key = BlockCipher::with_backend(cipher, backend, &record.bytes("Key")).unwrap();
                check_ecb(&key, &record.bytes("In"), &record.bytes("Out"));
            }
            report(&format!("{section} (Botan)"), backend, records.len());
        }
    }
}

#[test]
fn des_and_triple_des_from_cavp() {
    let records = read_all("cavp/tdes", "T");
    for backend in Cipher::Des.backends() {
        let mut counts = [0; 3];
        for record in &records {
            let names = match record.has("KEYs") {
                true => ["KEYs"; 3],
                false => ["KEY1", "KEY2", "KEY3"],
            };
            let keys = names.map(|name| record.bytes(name));
            let forms = [
                (Cipher::Des, keys[0] == keys[1] && keys[1] == keys[2]),
                (Cipher::TripleDes, keys[0] == keys[2]),
                (Cipher::TripleDes, true),
            ];
            for (last, (cipher, _)) in forms.into_iter().enumerate().filter(|(_, form)| form.1) {
                let key = BlockCipher::with_backend(cipher, backend, &keys[..=last].concat());
                check_record(&key.unwrap(), record);
                counts[last] += 1;
            }
        }
        for (name, count) in ["DES", "Two-key 3DES", "Three-key 3DES"].iter().zip(counts) {
            report(&format!("{name} (CAVP)"), backend, count);
        }
    }
}

#[test]
fn blowfish_and_idea_from_pyca() {
    for (folder, cipher) in [
        ("pyca/blowfish", Cipher::Blowfish),
        ("pyca/idea", Cipher::Idea),
    ] {
        let records = read_all(folder, "");
        for backend in cipher.backends() {
            for record in &records {
                let key = BlockCipher::with_backend(cipher, backend, &record.bytes("KEY")).unwrap();
                check_record(&key, record);
                for times in [100, 1000] {
                    let name = format!("CIPHERTEXT{times}");
                    if record.has(&name) {
                        let mut block = record.bytes("PLAINTEXT");
                        (0..times).for_each(|_| key.encrypt_ecb(&mut block).unwrap());
                        assert_eq!(block, record.bytes(&name));
                    }
                }
            }
            report(&format!("{cipher:?} (PyCA)"), backend, records.len());
        }
    }
}

#[test]
fn rc4_from_rfc_6229() {
    let records = read_all("pyca/rc4", "");
    for record in &records {
        let offset = record.number("OFFSET");
        let mut data = [vec![0; offset], record.bytes("PLAINTEXT")].concat();
        Rc4::new(&record.bytes("KEY")).unwrap().apply(&mut data);
        assert_eq!(data[offset..], record.bytes("CIPHERTEXT"));
    }
    report("RC4 (RFC 6229)", Backend::Scalar, records.len());
}

/// 400 runs of 10,000 blocks, after each of which the latest output changes the key.
fn monte_carlo(backend: Backend, mut key: Vec<u8>, mut block: Vec<u8>, encrypt: bool) -> Vec<u8> {
    for _ in 0..400 {
        let mars = BlockCipher::with_backend(Cipher::Mars, backend, &key).unwrap();
        let mut latest = Vec::new();
        for step in 0..10_000 {
            match encrypt {
                true => mars.encrypt_ecb(&mut block).unwrap(),
                false => mars.decrypt_ecb(&mut block).unwrap(),
            }
            if step >= 9_998 {
                latest.extend_from_slice(&block);
            }
        }
        let change = &latest[32 - key.len()..];
        key.iter_mut().zip(change).for_each(|(a, b)| *a ^= b);
    }
    block
}

#[test]
fn mars_from_cryptopp() {
    let text = text(&vectors("cryptopp/mars.txt"));
    for backend in Cipher::Mars.backends() {
        let (mut fields, mut count) = (HashMap::new(), 0);
        for (name, value) in text.lines().filter_map(|line| line.split_once(':')) {
            fields.insert(name, value.trim());
            if name != "Test" {
                continue;
            }
            let [key, plain, sealed] =
                ["Key", "Plaintext", "Ciphertext"].map(|name| hex::decode(fields[name]).unwrap());
            match value.trim() {
                "EncryptionMCT" => assert_eq!(monte_carlo(backend, key, plain, true), sealed),
                "DecryptionMCT" => assert_eq!(monte_carlo(backend, key, sealed, false), plain),
                _ => {
                    let mars = BlockCipher::with_backend(Cipher::Mars, backend, &key).unwrap();
                    check_ecb(&mars, &plain, &sealed);
                }
            }
            count += 1;
        }
        report("MARS (Crypto++)", backend, count);
    }
}
