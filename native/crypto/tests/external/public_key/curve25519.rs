//! X25519 and Ed25519, one at a time and in batches.

use cyclesmith_crypto::public_key::{
    KeyGenerator, KeyKind, Scheme, SignRequest, agree_batch, sign_batch,
};

use crate::records::{read, report, text, vectors};

#[test]
fn x25519() {
    let records = read(&vectors("x25519/rfc7748.txt"));
    for backend in KeyKind::X25519.backends() {
        let keys = KeyGenerator::with_backend(KeyKind::X25519, backend).unwrap();
        for record in &records {
            let ours = keys.private_key(&record.bytes("INPUT_SCALAR")).unwrap();
            let theirs = keys.public_key(&record.bytes("INPUT_U")).unwrap();
            for shared in agree_batch(&[(&ours, &theirs); 9]) {
                assert_eq!(*shared.unwrap(), record.bytes("OUTPUT_U"), "{ours:?}");
            }
        }
        report("x25519/rfc7748.txt", backend, records.len());
    }
}

#[test]
fn ed25519() {
    let file = text(&vectors("ed25519/sign.input"));
    let fields =
        |line: &str| Vec::from_iter(line.split(':').map(|field| hex::decode(field).unwrap()));
    let cases = Vec::from_iter(file.lines().map(fields));
    for backend in KeyKind::Ed25519.backends() {
        let keys = KeyGenerator::with_backend(KeyKind::Ed25519, backend).unwrap();
        let private = Vec::from_iter(
            cases
                .iter()
                .map(|case| keys.private_key(&case[0][..32]).unwrap()),
        );
        let requests = private
            .iter()
            .zip(&cases)
            .map(|(key, case)| SignRequest::for_message(key, Scheme::Ed25519, &case[2]));
        for ((case, key), in_batch) in cases
            .iter()
            .zip(&private)
            .zip(sign_batch(&Vec::from_iter(requests)))
        {
            let (public, signature) = (keys.public_key(&case[1]).unwrap(), &case[3][..64]);
            assert_eq!(key.public_key(), &public);
            assert_eq!(key.sign(Scheme::Ed25519, &case[2]).unwrap(), signature);
            assert_eq!(in_batch.unwrap(), signature);
            assert_eq!(
                public.verify(Scheme::Ed25519, &case[2], signature),
                Ok(()),
                "{public:?}"
            );
        }
        report("ed25519/sign.input", backend, cases.len());
    }
}
