//! AES-GCM.

use aes_gcm::aead::consts::{U1, U12, U16, U60};
use aes_gcm::aead::{AeadInOut, KeyInit};
use cyclesmith_crypto::hazmat::{GcmStream, with_short_tags};
use cyclesmith_crypto::{Aead, AesGcm, Buffer, Cipher, Error, GcmSealer};

use crate::backends::with_scalar;
use crate::support::{Guarded, Placements, bytes, pieces, unhex};

fn every_backend(key: &[u8]) -> impl Iterator<Item = AesGcm> {
    with_scalar(Cipher::Aes.backends())
        .into_iter()
        .map(|backend| AesGcm::with_backend(backend, key).unwrap())
}

#[test]
fn the_specifications_test_case_2() {
    for gcm in every_backend(&[0; 16]) {
        let mut data = vec![0; 16];
        let tag = gcm.seal(&[0; 12], &[], &mut data).unwrap();
        assert_eq!(data, unhex("0388dace60b6a392f328c2b971b2fe78"));
        assert_eq!(tag[..], unhex("ab6e47d42cec13bdf53a67b21257bddf"));
    }
}

struct Checker(Placements, Guarded);

impl Checker {
    fn new() -> Self {
        Self(Placements::new(), Guarded::new())
    }

    fn check<R: AeadInOut + KeyInit>(&mut self, nonce: &[u8], aad_len: usize, len: usize) {
        let (key, mut aad, plain) = (bytes(7, R::key_size()), bytes(8, aad_len), bytes(9, len));
        let mut sealed = plain.clone();
        let reference = R::new_from_slice(&key).unwrap();
        let tag = reference.encrypt_inout_detached(
            nonce.try_into().unwrap(),
            &aad,
            sealed.as_mut_slice().into(),
        );
        let tag = tag.unwrap().to_vec();

        let guarded_aad = &*self.1.place(&aad, len % 2, 0);
        for gcm in every_backend(&key) {
            let label = format!("{gcm:?} with {aad_len} associated bytes");
            self.0.check(&label, &plain, &sealed, |data| {
                assert_eq!(
                    gcm.seal(nonce, guarded_aad, data).unwrap()[..],
                    tag,
                    "{label}, {len} bytes"
                );
            });
            self.0.check(&label, &sealed, &plain, |data| {
                gcm.open(nonce, guarded_aad, data, &tag).unwrap()
            });

            let mut sealer = GcmSealer::new(gcm.clone(), nonce).unwrap();
            let mut opener = GcmStream::new(gcm, nonce).unwrap();
            for piece in pieces(aad_len as u64, &mut aad) {
                sealer.add_associated_data(piece).unwrap();
                opener.add_associated_data(piece).unwrap();
            }
            let mut data = plain.clone();
            for piece in pieces(len as u64, &mut data) {
                sealer.encrypt(piece).unwrap();
            }
            assert!(
                data == sealed && sealer.finish()[..] == tag,
                "{label}, {len} bytes in pieces"
            );
            for piece in pieces(!(len as u64), &mut data) {
                opener.decrypt(piece).unwrap();
            }
            assert!(
                data == plain && opener.verify(&tag).is_ok(),
                "{label}, {len} bytes in pieces"
            );
        }
    }
}

#[test]
fn matches_rustcrypto_at_every_length_and_place() {
    let mut checker = Checker::new();
    for len in (0..=1060).chain([4096, 5000]) {
        checker.check::<aes_gcm::Aes128Gcm>(&bytes(10, 12), len % 29, len);
    }
    for len in (0..=800).step_by(7) {
        checker.check::<aes_gcm::AesGcm<aes::Aes192, U12>>(&bytes(11, 12), 13, len);
        checker.check::<aes_gcm::Aes256Gcm>(&bytes(12, 12), 0, len);
    }
    for aad_len in 0..=540 {
        checker.check::<aes_gcm::Aes128Gcm>(&bytes(13, 12), aad_len, aad_len % 3 * 20);
    }
}

#[test]
fn other_nonce_lengths_match_rustcrypto() {
    let mut checker = Checker::new();
    checker.check::<aes_gcm::AesGcm<aes::Aes128, U1>>(&[9], 5, 600);
    checker.check::<aes_gcm::AesGcm<aes::Aes256, U60>>(&bytes(14, 60), 5, 600);
}

/// Multiplication in GCM's field, from the definition.
fn multiply(x: u128, mut y: u128) -> u128 {
    (0..128).rev().fold(0, |sum, bit| {
        let term = (x >> bit & 1) * y;
        y = (y >> 1) ^ ((y & 1) * (0xe1 << 120));
        sum ^ term
    })
}

/// A 16-byte nonce is hashed to make the first counter, so it can be solved for any counter.
#[test]
fn the_counter_wraps_in_32_bits_at_every_place_in_a_batch() {
    let mut hash_key = [0; 16];
    let aes = cyclesmith_crypto::BlockCipher::new(Cipher::Aes, &bytes(7, 16)).unwrap();
    aes.encrypt_ecb(&mut hash_key).unwrap();
    let hash_key = u128::from_be_bytes(hash_key);
    // Its inverse is its power 2^128 - 2.
    let (mut inverse, mut square) = (1 << 127, hash_key);
    for _ in 1..128 {
        square = multiply(square, square);
        inverse = multiply(inverse, square);
    }
    let mut checker = Checker::new();
    for before in 0..48 {
        let counter = 0x1234_5678_ffff_ffff_ffff_ffff - before;
        let nonce = multiply(multiply(counter, inverse) ^ 128, inverse);
        assert_eq!(multiply(multiply(nonce, hash_key) ^ 128, hash_key), counter);
        checker.check::<aes_gcm::AesGcm<aes::Aes128, U16>>(&nonce.to_be_bytes(), 0, 47 * 16 + 3);
    }
}

#[test]
fn a_failed_open_leaves_no_plaintext() {
    for gcm in every_backend(&bytes(15, 32)) {
        let mut sealed = bytes(16, 300);
        let tag = gcm.seal(&[1; 12], b"aad", &mut sealed).unwrap();
        for bit in 0..128 {
            let forged = (u128::from_le_bytes(tag) ^ 1 << bit).to_le_bytes();
            let mut output = [0xff; 300];
            let data = Buffer::separate(&sealed, &mut output).unwrap();
            let tag = &forged[..12.max(bit / 8 + 1)];
            let gcm = gcm.clone().with_tag_len(tag.len()).unwrap();
            assert_eq!(
                gcm.open(&[1; 12], b"aad", data, tag),
                Err(Error::Authentication)
            );
            assert_eq!(output, [0; 300]);
        }
        assert_eq!(gcm.open(&[1; 12], b"aad", &mut sealed, &tag), Ok(()));
    }
}

#[test]
fn a_key_takes_tags_of_its_own_length_alone() {
    let whole = AesGcm::new(&[3; 16]).unwrap();
    let mut sealed = *b"message";
    let tag = whole.seal(&[1; 12], b"", &mut sealed).unwrap();
    let mut keys = vec![(whole.clone(), 16)];
    for len in [0, 3, 4, 8, 11, 12, 13, 14, 15, 16, 17, 256 + 12] {
        let usual = whole.clone().with_tag_len(len);
        let short = with_short_tags(whole.clone(), len);
        assert_eq!(usual.is_ok(), matches!(len, 12..=16));
        assert_eq!(short.is_ok(), matches!(len, 4 | 8 | 12..=16));
        keys.extend([usual, short].into_iter().flatten().map(|key| (key, len)));
    }
    for (key, own) in keys {
        for len in 0..=16 {
            let mut stream = GcmStream::new(key.clone(), &[1; 12]).unwrap();
            stream.decrypt(&mut sealed.clone()).unwrap();
            let opened = key.open(&[1; 12], b"", &mut sealed.clone(), &tag[..len]);
            assert_eq!(stream.verify(&tag[..len]), opened);
            match len == own {
                true => assert_eq!(opened, Ok(())),
                false => assert!(matches!(opened, Err(Error::TagLength { .. }))),
            }
        }
    }
}

#[test]
fn as_an_aead_it_appends_its_tag_and_zeroes_a_forgery() {
    for len in [12, 16] {
        let gcm = AesGcm::new(&[3; 16]).unwrap().with_tag_len(len).unwrap();
        let (key, mut expected): (&dyn Aead, _) = (&gcm, b"message".to_vec());
        let (nonce, mut data) = (vec![1; key.nonce_len()], expected.clone());
        let tag = gcm.seal(&nonce, b"aad", &mut expected).unwrap();
        expected.extend(&tag[..len]);
        key.seal_vec(&nonce, b"aad", &mut data).unwrap();
        assert_eq!(data, expected);
        assert_eq!(key.open_vec(&[], b"aad", &mut data), Err(Error::EmptyNonce));
        key.open_vec(&nonce, b"aad", &mut data).unwrap();
        assert_eq!(data, b"message");

        let failed = Err(Error::Authentication);
        assert_eq!(key.open_vec(&nonce, b"aad", &mut data), failed);
        assert_eq!(key.open_vec(&nonce, b"other", &mut expected), failed);
        assert_eq!(expected, vec![0; 7 + len]);
    }
}

#[test]
fn misuse_is_refused() {
    let gcm = AesGcm::new(&[0; 16]).unwrap();
    assert_eq!(gcm.seal(&[], &[], &mut [0; 4]), Err(Error::EmptyNonce));
    for len in [0, 8, 11, 17] {
        let opened = gcm.open(&[0; 12], &[], &mut [0; 4], &vec![0; len]);
        assert!(matches!(opened, Err(Error::TagLength { .. })));
    }
    let mut stream = GcmStream::new(gcm, &[0; 12]).unwrap();
    stream.encrypt(&mut [0; 1]).unwrap();
    assert_eq!(
        stream.add_associated_data(b"late"),
        Err(Error::LateAssociatedData)
    );
    assert!(matches!(stream.verify(&[]), Err(Error::TagLength { .. })));
}
