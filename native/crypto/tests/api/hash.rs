//! Hashes, HMAC and HKDF.

use cyclesmith_crypto::{Error, Hash, Hasher, Hkdf, Hmac};
use digest::common::BlockSizeUser;
use digest::{Digest, KeyInit, Mac};

use crate::support::{Guarded, bytes, pieces, unhex};

#[test]
fn the_standards_digests_of_abc() {
    for (hash, start) in [
        (Hash::Md5, "900150983cd24fb0d6963f7d28e17f72"),
        (Hash::Sha1, "a9993e364706816aba3e25717850c26c"),
        (Hash::Sha224, "23097d223405d8228642a477bda255b3"),
        (Hash::Sha256, "ba7816bf8f01cfea414140de5dae2223"),
        (Hash::Sha384, "cb00753f45a35e8bb5a03d699ac65007"),
        (Hash::Sha512, "ddaf35a193617abacc417349ae204131"),
        (Hash::Sha512_224, "4634270f707b6a54daae7530460842e2"),
        (Hash::Sha512_256, "53048e2681941ef99b2e29b76b4c7dab"),
    ] {
        assert_eq!(hash.digest(b"abc")[..16], unhex(start), "{hash:?}");
    }
}

fn check<R: Digest + BlockSizeUser + Clone>(hash: Hash) {
    let mut guarded = Guarded::new();
    // Every padding case after every count of blocks in a vector's lanes, twice over.
    for len in 0..=700 {
        let mut message = bytes(len as u64, len);
        let expected = R::digest(&message);
        for backend in hash.backends() {
            let fresh = Hasher::with_backend(hash, backend).unwrap();
            for place in 0..3 {
                let mut hasher = fresh.clone();
                hasher.update(guarded.place(&message, place, 0));
                assert_eq!(*hasher.finish(), *expected, "{fresh:?}, {len} bytes");
            }
            let mut hasher = fresh.clone();
            pieces(len as u64, &mut message)
                .into_iter()
                .for_each(|piece| hasher.update(piece));
            assert_eq!(
                *hasher.finish(),
                *expected,
                "{fresh:?}, {len} bytes in pieces"
            );

            let key = bytes(1, len % 260);
            let mac = hmac::SimpleHmac::<R>::new_from_slice(&key)
                .unwrap()
                .chain_update(&message);
            let hmac = Hmac::with_backend(hash, backend, &key).unwrap();
            assert_eq!(
                *hmac.tag(&message),
                *mac.finalize().into_bytes(),
                "{hmac:?}, {len} bytes"
            );
        }
    }
    for len in [0, 1, 65, 255 * hash.output_len()] {
        let (mut ours, mut theirs) = (vec![0; len], vec![0; len]);
        Hkdf::new(hash, b"salt", b"secret")
            .expand(b"info", &mut ours)
            .unwrap();
        hkdf::SimpleHkdf::<R>::new(Some(b"salt"), b"secret")
            .expand(b"info", &mut theirs)
            .unwrap();
        assert_eq!(ours, theirs);
    }
}

#[test]
fn hashes_hmac_and_hkdf_match_rustcrypto_at_every_length_and_place() {
    check::<md5::Md5>(Hash::Md5);
    check::<sha1::Sha1>(Hash::Sha1);
    check::<sha2::Sha224>(Hash::Sha224);
    check::<sha2::Sha256>(Hash::Sha256);
    check::<sha2::Sha384>(Hash::Sha384);
    check::<sha2::Sha512>(Hash::Sha512);
    check::<sha2::Sha512_224>(Hash::Sha512_224);
    check::<sha2::Sha512_256>(Hash::Sha512_256);
}

#[test]
fn rfc_5869_test_case_3() {
    let mut key = [0; 42];
    let hkdf = Hkdf::new(Hash::Sha256, &[], &[0x0b; 22]);
    hkdf.expand(&[], &mut key).unwrap();
    let expected =
        "8da4e775a563c18f715f802a063c5a31b8a11f5c5ee1879ec3454e5f3c738d2d9d201395faa4b61a96c8";
    assert_eq!(key[..], unhex(expected));
    assert_eq!(
        hkdf.expand(&[], &mut [0; 8161]),
        Err(Error::TooLong { maximum: 8160 })
    );
}

#[test]
fn hmac_refuses_a_changed_or_shortened_tag() {
    let key = Hmac::new(Hash::Sha1, b"key");
    let tag = key.tag(b"message");
    assert_eq!(key.verify(b"message", &tag), Ok(()));
    assert_eq!(key.verify(b"massage", &tag), Err(Error::Authentication));
    assert_eq!(
        key.verify(b"message", &tag[..19]),
        Err(Error::Authentication)
    );
    assert_eq!(key.verify(b"message", &[]), Err(Error::Authentication));
}
