//! ChaCha20, Poly1305 and the two together.

use cyclesmith_crypto::hazmat::Poly1305;
use cyclesmith_crypto::{Aead, ChaCha20, ChaCha20Poly1305, Error};

use crate::records::{Record, read, report, vectors};

#[test]
fn chacha20() {
    let records = read(&vectors("chacha20/rfc7539.txt"));
    for backend in ChaCha20::backends() {
        for record in &records {
            let mut stream =
                ChaCha20::with_backend(backend, &record.bytes("KEY"), &record.bytes("NONCE"))
                    .unwrap();
            let mut data = record.bytes("PLAINTEXT");
            stream
                .seek(64 * record.number("INITIAL_BLOCK_COUNTER") as u64)
                .unwrap();
            stream.apply(&mut data).unwrap();
            assert_eq!(data, record.bytes("CIPHERTEXT"), "{stream:?}");
        }
        report("chacha20/rfc7539.txt", backend, records.len());
    }
}

#[test]
fn poly1305() {
    let records = read(&vectors("poly1305/rfc7539.txt"));
    for backend in Poly1305::backends() {
        for record in &records {
            let mut mac = Poly1305::with_backend(backend, &record.bytes("KEY")).unwrap();
            mac.update(&record.bytes("MSG"));
            assert_eq!(mac.verify(&record.bytes("TAG")), Ok(()), "{record:?}");
        }
        report("poly1305/rfc7539.txt", backend, records.len());
    }
}

/// Hex, or text in quotes.
fn value(record: &Record, name: &str) -> Vec<u8> {
    match record.text(name).strip_prefix('"') {
        Some(text) => text.trim_end_matches('"').into(),
        None => record.bytes(name),
    }
}

#[test]
fn chacha20_poly1305() {
    for (path, names) in [
        (
            "chacha20-poly1305/boringssl.txt",
            ["KEY", "NONCE", "AD", "IN", "CT", "TAG"],
        ),
        (
            "chacha20-poly1305/openssl.txt",
            ["Key", "IV", "AAD", "Plaintext", "Ciphertext", "Tag"],
        ),
    ] {
        let records = read(&vectors(path));
        for backend in ChaCha20Poly1305::backends() {
            for record in &records {
                let [key, nonce, header, plain, sealed, tag] =
                    names.map(|name| value(record, name));
                let key = ChaCha20Poly1305::with_backend(backend, &key).unwrap();
                let mut data = sealed.clone();
                let opened = key.open(&nonce, &header, &mut data, &tag);
                if record.has("Result") {
                    assert_eq!(opened, Err(Error::Authentication));
                    continue;
                }
                assert_eq!((opened, &data), (Ok(()), &plain), "{key:?}: {record:?}");
                assert_eq!(key.seal(&nonce, &header, &mut data).unwrap()[..], tag);
                assert_eq!(data, sealed);
            }
            report(path, backend, records.len());
        }
    }
}
