//! AES-XTS.

use aes::cipher::consts::U16;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use cyclesmith_crypto::{AesXts, Cipher, Error};

use crate::backends::with_scalar;
use crate::support::{Placements, bytes, unhex};

#[test]
fn ieee_1619_vector_2() {
    let xts = AesXts::new(&[[0x11; 16], [0x22; 16]].concat()).unwrap();
    let mut data = vec![0x44; 32];
    xts.encrypt(&0x33_3333_3333u128.to_le_bytes(), &mut data)
        .unwrap();
    assert_eq!(
        data,
        unhex("c454185e6a16936e39334038acef838bfb186fff7480adc4289382ecd6d394f0")
    );
}

fn check<R: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + KeyInit>() {
    let key = bytes(5, 2 * R::key_size());
    let (first, second) = key.split_at(R::key_size());
    let reference = xts_mode::Xts128::new(
        R::new_from_slice(first).unwrap(),
        R::new_from_slice(second).unwrap(),
    );
    let mut placements = Placements::new();
    for len in (16..=1100).chain([1536, 2047, 4096, 4101]) {
        let plain = bytes(len as u64, len);
        let tweak: [u8; 16] = bytes(!(len as u64), 16).try_into().unwrap();
        let mut expected = plain.clone();
        reference.encrypt_sector(&mut expected, tweak.into());
        for backend in with_scalar(Cipher::Aes.backends()) {
            let xts = AesXts::with_backend(backend, &key).unwrap();
            placements.check(backend.name(), &plain, &expected, |data| {
                xts.encrypt(&tweak, data).unwrap()
            });
            placements.check(backend.name(), &expected, &plain, |data| {
                xts.decrypt(&tweak, data).unwrap()
            });
        }
    }
}

#[test]
fn matches_an_independent_crate_at_every_length_and_place() {
    check::<aes::Aes128>();
    check::<aes::Aes192>();
    check::<aes::Aes256>();
}

#[test]
fn limits_are_refused() {
    let xts = AesXts::new(&bytes(6, 32)).unwrap();
    let error = xts.encrypt(&[0; 16], &mut [0; 15]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the data is 15 bytes long; the minimum is 16"
    );
    let error = xts.decrypt(&[0; 16], &mut vec![0; AesXts::MAX_LEN + 1]);
    assert_eq!(error, Err(Error::TooLong { maximum: 1 << 24 }));
    assert!(matches!(
        AesXts::new(&[0; 33]),
        Err(Error::KeyLength { actual: 33, .. })
    ));
}

#[test]
fn equal_halves_decrypt_old_data_but_encrypt_nothing() {
    let xts = AesXts::new(&[0; 32]).unwrap();
    assert_eq!(
        xts.encrypt(&[0; 16], &mut [0; 32]),
        Err(Error::EqualKeyHalves)
    );
    // IEEE 1619, vector 1.
    let mut data = unhex("917cf69ebd68b2ec9b9fe9a3eadda692cd43d2f59598ed858c02c2652fbf922e");
    xts.decrypt(&[0; 16], &mut data).unwrap();
    assert_eq!(data, [0; 32]);
}
