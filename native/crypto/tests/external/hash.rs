//! Hashes and HMAC.

use cyclesmith_crypto::{Hash, Hasher, Hmac};

use crate::backends::with_scalar;
use crate::records::{read_all, report};

#[test]
fn digests() {
    for &hash in Hash::ALL {
        let name = hash.name().to_uppercase().replace('-', "_");
        let records = match hash {
            Hash::Md5 => read_all("pyca/md5", ""),
            _ if name.starts_with("SHA3_") => read_all("sha3", &format!("{name}Short")),
            _ => ["Short", "Long"]
                .map(|size| read_all("cavp/sha", &format!("{name}{size}")))
                .concat(),
        };
        for backend in with_scalar(hash.backends()) {
            for record in &records {
                let mut hasher = Hasher::with_backend(hash, backend).unwrap();
                hasher.update(&record.bytes("Msg")[..record.number("Len") / 8]);
                assert_eq!(
                    *hasher.finish(),
                    record.bytes("MD"),
                    "{hash:?} on {backend}"
                );
            }
            report(&name, backend, records.len());
        }
    }
}

#[test]
fn hmac() {
    let cavp = read_all("cavp/hmac", "");
    for &hash in &Hash::ALL[..6] {
        let rfc = if hash.output_len() <= 20 { 2202 } else { 4231 };
        let mut records = read_all("pyca/hmac", &format!("rfc-{rfc}-{}", hash.name()));
        records.extend(
            cavp.iter()
                .filter(|r| r.section == format!("L={}", hash.output_len()))
                .cloned(),
        );
        for backend in with_scalar(hash.backends()) {
            for record in &records {
                let key = Hmac::with_backend(hash, backend, &record.bytes("Key")).unwrap();
                let expected = record.bytes(if record.has("Mac") { "Mac" } else { "MD" });
                assert_eq!(
                    key.tag(&record.bytes("Msg"))[..expected.len()],
                    expected,
                    "{key:?}"
                );
            }
            report(
                &format!("HMAC-{}", hash.name().to_uppercase()),
                backend,
                records.len(),
            );
        }
    }
}
