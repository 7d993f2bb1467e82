//! AES in ECB, CBC and CTR.

use aes::cipher::consts::U16;
use aes::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeEncrypt, KeyInit, KeyIvInit,
    StreamCipher,
};
use cyclesmith_crypto::{Backend, BlockCipher, Buffer, Cipher, Ctr, Error, hazmat};

use crate::backends::with_scalar;
use crate::support::{Placements, bytes, pieces, unhex};

fn every_backend(key: &[u8]) -> impl Iterator<Item = BlockCipher> {
    let backends = with_scalar(Cipher::Aes.backends()).into_iter();
    backends.map(|backend| BlockCipher::with_backend(Cipher::Aes, backend, key).unwrap())
}

#[test]
fn fips_197_examples() {
    let key: Vec<u8> = (0..32).collect();
    for (len, expected) in [
        (16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        (24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        (32, "8ea2b7ca516745bfeafc49904b496089"),
    ] {
        for aes in every_backend(&key[..len]) {
            let mut block = unhex("00112233445566778899aabbccddeeff");
            aes.encrypt_ecb(&mut block).unwrap();
            assert_eq!(block, unhex(expected), "{aes:?}");
        }
    }
}

fn check_modes<R: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + KeyInit>() {
    let (key, iv) = (bytes(1, R::key_size()), bytes(2, 16));
    let mut placements = Placements::new();
    // Every tail after the widest batches, and after the deeper ones of a long message.
    for len in (0..=1024).chain(4080..=5120).filter(|len| len % 16 == 0) {
        let plain = bytes(len as u64, len);
        let (mut ecb, mut cbc) = (plain.clone(), plain.clone());
        R::new_from_slice(&key)
            .unwrap()
            .encrypt_blocks(Array::slice_as_chunks_mut(&mut ecb).0);
        let mut chain = cbc::Encryptor::<R>::new_from_slices(&key, &iv).unwrap();
        chain.encrypt_blocks(Array::slice_as_chunks_mut(&mut cbc).0);
        let last = cbc.rchunks(16).next().unwrap_or(&iv);

        for aes in every_backend(&key) {
            let label = format!("{aes:?}");
            placements.check(&label, &plain, &ecb, |data| aes.encrypt_ecb(data).unwrap());
            placements.check(&label, &ecb, &plain, |data| aes.decrypt_ecb(data).unwrap());
            placements.check(&label, &plain, &cbc, |data| {
                let mut iv = iv.clone();
                aes.encrypt_cbc(&mut iv, data).unwrap();
                assert_eq!(iv, last);
            });
            placements.check(&label, &cbc, &plain, |data| {
                let mut iv = iv.clone();
                aes.decrypt_cbc(&mut iv, data).unwrap();
                assert_eq!(iv, last);
            });
        }
    }
}

#[test]
fn ecb_and_cbc_match_rustcrypto_at_every_length_and_place() {
    check_modes::<aes::Aes128>();
    check_modes::<aes::Aes192>();
    check_modes::<aes::Aes256>();
}

fn check_ctr<R: BlockCipherEncrypt<BlockSize = U16> + KeyInit>(
    placements: &mut Placements,
    start: u128,
    len: usize,
) {
    let (key, plain) = (bytes(3, R::key_size()), bytes(4, len));
    let mut expected = plain.clone();
    let mut reference = ctr::Ctr128BE::<R>::new_from_slices(&key, &start.to_be_bytes()).unwrap();
    reference.apply_keystream(&mut expected);
    for aes in every_backend(&key) {
        placements.check(
            &format!("{aes:?} from {start:x}"),
            &plain,
            &expected,
            |data| {
                let mut counter = start.to_be_bytes();
                aes.apply_ctr(&mut counter, data).unwrap();
                assert_eq!(
                    counter,
                    start.wrapping_add(len.div_ceil(16) as u128).to_be_bytes()
                );
            },
        );
        let mut stream = Ctr::new(aes, &start.to_be_bytes()).unwrap();
        let mut data = plain.clone();
        pieces(len as u64, &mut data)
            .into_iter()
            .for_each(|piece| stream.apply(piece));
        assert!(data == expected, "{stream:?}, {len} bytes in pieces");
    }
}

#[test]
fn ctr_matches_rustcrypto_at_every_length_and_place() {
    let mut placements = Placements::new();
    for len in (0..=1100).chain([4095, 4096, 4097, 9000]) {
        let start = fastrand::Rng::with_seed(len as u64).u128(..);
        check_ctr::<aes::Aes128>(&mut placements, start, len);
    }
}

#[test]
fn ctr_carries_out_of_every_byte_at_every_place_in_a_batch() {
    let mut placements = Placements::new();
    for bits in (8..=128).step_by(8) {
        for before in 0..36 {
            let start = (u128::MAX >> (128 - bits)) - before;
            check_ctr::<aes::Aes192>(&mut placements, start, 47 * 16 + 5);
            check_ctr::<aes::Aes256>(&mut placements, start, 32 * 16);
        }
    }
}

#[test]
fn wrong_lengths_are_refused_by_name() {
    let error = BlockCipher::new(Cipher::Aes, &[0; 15]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the key is 15 bytes long; it must be 16, 24 or 32"
    );
    let aes = BlockCipher::new(Cipher::Aes, &[0; 16]).unwrap();
    let (actual, block, expected) = (17, 16, 16);
    assert_eq!(
        aes.encrypt_ecb(&mut [0; 17]),
        Err(Error::PartialBlock { actual, block })
    );
    assert_eq!(
        aes.decrypt_cbc(&mut [0; 17], &mut [0; 16]),
        Err(Error::IvLength { actual, expected })
    );
    assert_eq!(
        aes.apply_ctr(&mut [0; 17], &mut [0; 1]),
        Err(Error::IvLength { actual, expected })
    );
    assert!(Buffer::separate(&[0; 2], &mut [0; 3]).is_err());
    let foreign = BlockCipher::with_backend(Cipher::Aes, Backend::Shani, &[0; 16]);
    assert_eq!(
        foreign.unwrap_err(),
        Error::BackendUnavailable(Backend::Shani)
    );
}

#[test]
fn padding_round_trips_and_any_changed_byte_of_it_is_refused() {
    for len in 0..40 {
        let mut data = vec![0x77; len];
        hazmat::pad(Cipher::Aes, &mut data);
        assert_eq!(data.len(), len / 16 * 16 + 16);
        assert_eq!(hazmat::unpadded_len(Cipher::Aes, &data), Ok(len));
        for index in len..data.len() {
            let mut changed = data.clone();
            changed[index] ^= 0x20;
            assert_eq!(
                hazmat::unpadded_len(Cipher::Aes, &changed),
                Err(Error::Padding)
            );
        }
    }
    assert_eq!(
        hazmat::unpadded_len(Cipher::Aes, &[0; 16]),
        Err(Error::Padding)
    );
    assert_eq!(hazmat::unpadded_len(Cipher::Aes, &[]), Err(Error::Padding));
}
