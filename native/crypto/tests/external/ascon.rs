//! The known answers of SP 800-232.

use cyclesmith_crypto::ascon::{Hash256, Xof128};
use cyclesmith_crypto::{Aead, AsconAead128, Backend};

use crate::records::{Record, read, report, vectors};

fn each(file: &str, check: impl Fn(&Record)) {
    let path = format!("ascon/LWC_{file}.txt");
    report(
        &path,
        Backend::Scalar,
        read(&vectors(&path)).iter().map(check).count(),
    );
}

#[test]
fn ascon_aead128() {
    each("AEAD_KAT_128_128", |record| {
        let key = AsconAead128::new(&record.bytes("Key")).unwrap();
        let [nonce, header, mut data] = ["Nonce", "AD", "PT"].map(|name| record.bytes(name));
        key.seal_vec(&nonce, &header, &mut data).unwrap();
        assert_eq!(data, record.bytes("CT"));
        key.open_vec(&nonce, &header, &mut data).unwrap();
        assert_eq!(data, record.bytes("PT"));
    });
}

#[test]
fn ascon_hash256() {
    each("HASH_KAT_128_256", |record| {
        let mut hasher = Hash256::new();
        record
            .bytes("Msg")
            .chunks(11)
            .for_each(|piece| hasher.update(piece));
        assert_eq!(hasher.finish()[..], record.bytes("MD"));
    });
}

#[test]
fn ascon_xofs() {
    for file in ["XOF_KAT_128_512", "CXOF_KAT_128_512"] {
        each(file, |record| {
            let mut hasher = match record.has("Z") {
                true => Xof128::customised(&record.bytes("Z")).unwrap(),
                false => Xof128::new(),
            };
            hasher.update(&record.bytes("Msg"));
            let (mut reader, mut output) = (hasher.finish(), [0; 64]);
            output.chunks_mut(11).for_each(|piece| reader.read(piece));
            assert_eq!(output[..], record.bytes("MD"));
        });
    }
}
