//! SHA-3's chained tests and SHAKE, by the procedures of NIST's SHA3VS. `hash` has SHA-3's plain digests.

use cyclesmith_crypto::{Backend, Hash, Hasher, Xof, XofHasher};

use crate::records::{read_all, report};

#[test]
fn sha3_monte_carlo() {
    for hash in [
        Hash::Sha3_224,
        Hash::Sha3_256,
        Hash::Sha3_384,
        Hash::Sha3_512,
    ] {
        let name = hash.name().to_uppercase().replace('-', "_");
        let records = read_all("sha3", &format!("{name}Monte"));
        for backend in hash.backends() {
            let mut digest = records[0].bytes("Seed");
            for record in &records[1..] {
                for _ in 0..1000 {
                    let mut hasher = Hasher::with_backend(hash, backend).unwrap();
                    hasher.update(&digest);
                    digest.copy_from_slice(&hasher.finish());
                }
                assert_eq!(digest, record.bytes("MD"), "{hash:?} on {backend}");
            }
            report(&format!("{name} Monte Carlo"), backend, records.len() - 1);
        }
    }
}

fn shake(xof: Xof, backend: Backend, message: &[u8], len: usize) -> Vec<u8> {
    let (mut hasher, mut output) = (XofHasher::with_backend(xof, backend).unwrap(), vec![0; len]);
    hasher.update(message);
    hasher.finish().read(&mut output);
    output
}

#[test]
fn shake_outputs() {
    for &xof in Xof::ALL {
        let name = xof.name().to_uppercase();
        let records = ["Short", "Variable"].map(|kind| read_all("shake", &format!("{name}{kind}")));
        let records = records.concat();
        for backend in xof.backends() {
            for record in &records {
                let (mut message, expected) = (record.bytes("Msg"), record.bytes("Output"));
                if record.has("Len") {
                    message.truncate(record.number("Len") / 8);
                }
                assert_eq!(shake(xof, backend, &message, expected.len()), expected);
            }
            report(&name, backend, records.len());
        }
    }
}

#[test]
fn shake_monte_carlo() {
    // The files' headers give the shortest and the longest output.
    for (xof, shortest, longest) in [(Xof::Shake128, 16, 140), (Xof::Shake256, 2, 250)] {
        let name = xof.name().to_uppercase();
        let records = read_all("shake", &format!("{name}Monte"));
        for backend in xof.backends() {
            let (mut output, mut len) = (records[0].bytes("Msg"), longest);
            for record in &records[1..] {
                for _ in 0..1000 {
                    output.resize(16, 0);
                    output = shake(xof, backend, &output, len);
                    let last = u16::from_be_bytes(*output.last_chunk().unwrap());
                    len = shortest + usize::from(last) % (longest - shortest + 1);
                }
                assert_eq!(output, record.bytes("Output"), "{xof:?} on {backend}");
            }
            report(&format!("{name} Monte Carlo"), backend, records.len() - 1);
        }
    }
}
