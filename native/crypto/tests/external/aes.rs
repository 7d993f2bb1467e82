//! AES in every mode.

use std::collections::HashMap;

use cyclesmith_crypto::hazmat::{GcmStream, with_short_tags};
use cyclesmith_crypto::{AesGcm, AesXts, Backend, BlockCipher, Cipher};

use crate::backends::with_scalar;
use crate::records::{read_all, report, text, vectors};

#[test]
fn ecb_cbc_and_ctr() {
    for (mode, folder, prefix) in [
        ("ECB", "cavp/aes", "ECB"),
        ("CBC", "cavp/aes", "CBC"),
        ("CTR", "pyca/aes-ctr", "aes"),
    ] {
        let records = read_all(folder, prefix);
        for backend in with_scalar(Cipher::Aes.backends()) {
            for record in &records {
                let aes =
                    BlockCipher::with_backend(Cipher::Aes, backend, &record.bytes("KEY")).unwrap();
                let (mut sealed, mut opened) =
                    (record.bytes("PLAINTEXT"), record.bytes("CIPHERTEXT"));
                let iv = || record.bytes("IV");
                match mode {
                    "ECB" => aes
                        .encrypt_ecb(&mut sealed)
                        .and(aes.decrypt_ecb(&mut opened)),
                    "CBC" => aes
                        .encrypt_cbc(&mut iv(), &mut sealed)
                        .and(aes.decrypt_cbc(&mut iv(), &mut opened)),
                    _ => aes
                        .apply_ctr(&mut iv(), &mut sealed)
                        .and(aes.apply_ctr(&mut iv(), &mut opened)),
                }
                .unwrap();
                assert_eq!(
                    (sealed, opened),
                    (record.bytes("CIPHERTEXT"), record.bytes("PLAINTEXT"))
                );
            }
            report(&format!("AES-{mode}"), backend, records.len());
        }
    }
}

#[test]
fn xts() {
    let mut records = [
        read_all("cavp/xts/tweak-hex", ""),
        read_all("cavp/xts/tweak-seqno", ""),
    ]
    .concat();
    // The library takes bytes, and the others end in part of one.
    records.retain(|record| record.number("DataUnitLen") % 8 == 0);
    for backend in with_scalar(Cipher::Aes.backends()) {
        for record in &records {
            let xts = AesXts::with_backend(backend, &record.bytes("Key")).unwrap();
            let tweak = match record.has("i") {
                true => record.bytes("i").try_into().unwrap(),
                false => (record.number("DataUnitSeqNumber") as u128).to_le_bytes(),
            };
            let (mut sealed, mut opened) = (record.bytes("PT"), record.bytes("CT"));
            xts.encrypt(&tweak, &mut sealed).unwrap();
            xts.decrypt(&tweak, &mut opened).unwrap();
            assert_eq!((sealed, opened), (record.bytes("CT"), record.bytes("PT")));
        }
        report("AES-XTS", backend, records.len());
    }
}

/// Takes the key, nonce, associated data, ciphertext and tag. `plain` is absent for a forgery.
fn check_gcm(
    backend: Backend,
    [key, nonce, aad, sealed, tag]: [Vec<u8>; 5],
    plain: Option<Vec<u8>>,
) {
    let gcm = AesGcm::with_backend(backend, &key).unwrap();
    let gcm = with_short_tags(gcm, tag.len()).unwrap();
    let mut stream = GcmStream::new(gcm.clone(), &nonce).unwrap();
    let mut data = sealed.clone();
    stream.add_associated_data(&aad).unwrap();
    stream.decrypt(&mut data).unwrap();
    assert_eq!(stream.verify(&tag).ok().map(|()| data), plain);
    let mut data = sealed.clone();
    assert_eq!(
        gcm.open(&nonce, &aad, &mut data, &tag).ok().map(|()| data),
        plain
    );
    if let Some(mut data) = plain {
        assert!(gcm.seal(&nonce, &aad, &mut data).unwrap().starts_with(&tag));
        assert_eq!(data, sealed);
    }
}

#[test]
fn gcm_from_cavp() {
    let records = read_all("cavp/gcm", "");
    for backend in with_scalar(Cipher::Aes.backends()) {
        for record in &records {
            let fields = ["Key", "IV", "AAD", "CT", "Tag"].map(|name| record.bytes(name));
            check_gcm(
                backend,
                fields,
                (!record.has("FAIL")).then(|| record.bytes("PT")),
            );
        }
        report("AES-GCM (CAVP)", backend, records.len());
    }
}

#[test]
fn gcm_from_cryptopp() {
    let text = text(&vectors("cryptopp/gcm.txt"))
        .replace('\r', "")
        .replace("\\\n", "");
    for backend in with_scalar(Cipher::Aes.backends()) {
        let (mut fields, mut count) = (HashMap::new(), 0);
        for (name, value) in text.lines().filter_map(|line| line.split_once(':')) {
            fields.insert(name, value.trim());
            if name == "Test" {
                let bytes = |name: &str| cryptopp_value(fields.get(name).unwrap_or(&""));
                let plain = (fields["Test"] != "NotVerify").then(|| bytes("Plaintext"));
                check_gcm(
                    backend,
                    ["Key", "IV", "Header", "Ciphertext", "MAC"].map(bytes),
                    plain,
                );
                count += 1;
            }
        }
        report("AES-GCM (Crypto++)", backend, count);
    }
}

/// Hex words, each repeated if `rN` comes before it.
fn cryptopp_value(text: &str) -> Vec<u8> {
    let (mut bytes, mut repeats) = (Vec::new(), 1);
    for word in text.split_whitespace() {
        match word.strip_prefix('r') {
            Some(count) => repeats = count.parse().unwrap(),
            None => bytes.extend(
                hex::decode(word)
                    .unwrap()
                    .repeat(std::mem::replace(&mut repeats, 1)),
            ),
        }
    }
    bytes
}
