//! Hashes, HMAC and HKDF.

use cyclesmith_crypto::{Error, Hash, Hasher, Hkdf, Hmac, hazmat};
use digest::common::BlockSizeUser;
use digest::{Digest, KeyInit, Mac};

use crate::backends::with_scalar;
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
        (Hash::Sha3_224, "e642824c3f8cf24ad09234ee7d3c766f"),
        (Hash::Sha3_256, "3a985da74fe225b2045c172d6bd390bd"),
        (Hash::Sha3_384, "ec01498288516fc926459f58e2c6ad8d"),
        (Hash::Sha3_512, "b751850b1a57168a5693cd924b6b096e"),
    ] {
        assert_eq!(hash.digest(b"abc")[..16], unhex(start), "{hash:?}");
    }
}

fn check<R: Digest + BlockSizeUser + Clone>(hash: Hash, longest: usize) {
    let mut guarded = Guarded::new();
    for len in 0..=longest {
        let mut message = bytes(len as u64, len);
        let expected = R::digest(&message);
        let key = bytes(1, len % 260);
        let mac = hmac::SimpleHmac::<R>::new_from_slice(&key).unwrap();
        let mac = mac.chain_update(&message).finalize().into_bytes();
        assert_eq!(*hash.digest(&message), *expected, "{hash:?}, {len} bytes");
        for backend in with_scalar(hash.backends()) {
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

            let hmac = Hmac::with_backend(hash, backend, &key).unwrap();
            assert_eq!(*hmac.tag(&message), *mac, "{hmac:?}, {len} bytes");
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
    // Every padding case after every count of blocks in a vector's lanes, twice over.
    check::<md5::Md5>(Hash::Md5, 700);
    check::<sha1::Sha1>(Hash::Sha1, 700);
    check::<sha2::Sha224>(Hash::Sha224, 700);
    check::<sha2::Sha256>(Hash::Sha256, 700);
    check::<sha2::Sha384>(Hash::Sha384, 700);
    check::<sha2::Sha512>(Hash::Sha512, 700);
    check::<sha2::Sha512_224>(Hash::Sha512_224, 700);
    check::<sha2::Sha512_256>(Hash::Sha512_256, 700);
}

#[test]
fn sha3_with_hmac_and_hkdf_matches_rustcrypto_at_every_length_and_place() {
    // Every padding case after no block and after one, and keys on both sides of a block.
    check::<sha3::Sha3_224>(Hash::Sha3_224, 290);
    check::<sha3::Sha3_256>(Hash::Sha3_256, 274);
    check::<sha3::Sha3_384>(Hash::Sha3_384, 210);
    check::<sha3::Sha3_512>(Hash::Sha3_512, 146);
}

#[test]
fn every_hash_goes_on_from_a_saved_state_and_refuses_a_damaged_one() {
    let message = bytes(2, 400);
    for &hash in Hash::ALL {
        for len in [0, 1, hash.block_len(), 300] {
            let mut hasher = Hasher::new(hash);
            hasher.update(&message[..len]);
            let (words, count, saved) = hazmat::save_hasher(&hasher);
            let mut restored = hazmat::restore_hasher(hash, words, count, saved).unwrap();
            restored.update(&message[len..]);
            assert_eq!(restored.finish(), hash.digest(&message), "{hash:?}");
            let longer = [saved, &[0]].concat();
            assert!(hazmat::restore_hasher(hash, words, count, &longer).is_err());
            assert!(hazmat::restore_hasher(hash, words, count + 201, saved).is_err());
        }
    }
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
