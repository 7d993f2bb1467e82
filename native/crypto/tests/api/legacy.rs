//! The legacy ciphers in every mode.

use cipher::consts::{U12, U16, U18, U20};
use cipher::{BlockCipherEncrypt, KeyInit, StreamCipher};
use cyclesmith_crypto::batch::{self, CbcJob};
use cyclesmith_crypto::{Backend, BlockCipher, Cipher, Error, Rc4, rustcrypto as ours};

use crate::batch::check_cbc;
use crate::support::{Placements, bytes, pieces, unhex};
use crate::traits::{ecb, key_lengths, name};

/// Encrypts one block in place.
type Reference = Box<dyn Fn(&mut [u8])>;

fn reference<R: BlockCipherEncrypt + KeyInit + 'static>(key: &[u8]) -> Reference {
    let cipher = R::new_from_slice(key).unwrap();
    Box::new(move |block| cipher.encrypt_block(block.try_into().unwrap()))
}

/// RustCrypto has no MARS, so single blocks of the integer code stand in; published answers check
/// those.
fn scalar_mars(key: &[u8]) -> Reference {
    let mars = BlockCipher::with_backend(Cipher::Mars, Backend::Scalar, key).unwrap();
    Box::new(move |block| mars.encrypt_ecb(block).unwrap())
}

type Case = (Cipher, &'static [usize], fn(&[u8]) -> Reference);

const CASES: &[Case] = &[
    (Cipher::Des, &[8], reference::<des::Des>),
    (Cipher::TripleDes, &[16], reference::<des::TdesEde2>),
    (Cipher::TripleDes, &[24], reference::<des::TdesEde3>),
    (
        Cipher::Blowfish,
        &[16, 4, 7, 56],
        reference::<blowfish::Blowfish>,
    ),
    (Cipher::Idea, &[16], reference::<idea::Idea>),
    (Cipher::Mars, &[16, 20, 56], scalar_mars),
    (Cipher::RC5, &[16], reference::<rc5::RC5<u32, U12, U16>>),
    (Cipher::RC6, &[16], reference::<rc6::RC6<u32, U20, U16>>),
    (
        Cipher::Rc6 { rounds: 18 },
        &[16],
        reference::<rc6::RC6<u32, U18, U16>>,
    ),
    (
        Cipher::Serpent,
        &[16, 17, 23, 31, 32],
        reference::<serpent::Serpent>,
    ),
    (
        Cipher::Twofish,
        &[16, 24, 32],
        reference::<twofish::Twofish>,
    ),
];

fn every_backend(cipher: Cipher, key: &[u8]) -> impl Iterator<Item = BlockCipher> {
    let backends = cipher.backends().into_iter();
    backends.map(move |backend| BlockCipher::with_backend(cipher, backend, key).unwrap())
}

/// Each cipher on each of its backends, with a length of key that it takes.
fn kernels() -> impl Iterator<Item = (Cipher, Backend, usize)> {
    CASES.iter().flat_map(|&(cipher, key_lens, _)| {
        (cipher.backends().into_iter()).map(move |backend| (cipher, backend, key_lens[0]))
    })
}

/// Every count of blocks through a group of the lane kernels, and those around DES's 256 and 512.
fn block_counts() -> impl Iterator<Item = usize> {
    (0..=110)
        .chain(253..=275)
        .chain(511..=530)
        .chain([191, 192, 777, 1024])
}

fn xor(target: &mut [u8], mask: &[u8]) {
    target.iter_mut().zip(mask).for_each(|(a, b)| *a ^= b);
}

#[test]
fn ecb_and_cbc_match_rustcrypto_at_every_length_and_place() {
    let mut placements = Placements::new();
    for &(cipher, key_lens, reference) in CASES {
        let block = cipher.block_len();
        for count in block_counts() {
            let key = bytes(count as u64, key_lens[count % key_lens.len()]);
            let (encrypt, iv, plain) = (reference(&key), bytes(1, block), bytes(2, count * block));
            let (mut ecb, mut cbc, mut last) = (plain.clone(), plain.clone(), iv.clone());
            ecb.chunks_mut(block).for_each(&encrypt);
            for chunk in cbc.chunks_mut(block) {
                xor(chunk, &last);
                encrypt(chunk);
                last.copy_from_slice(chunk);
            }
            for ours in every_backend(cipher, &key) {
                let label = format!("{ours:?}");
                placements.check(&label, &plain, &ecb, |data| ours.encrypt_ecb(data).unwrap());
                placements.check(&label, &ecb, &plain, |data| ours.decrypt_ecb(data).unwrap());
                placements.check(&label, &plain, &cbc, |data| {
                    let mut iv = iv.clone();
                    ours.encrypt_cbc(&mut iv, data).unwrap();
                    assert_eq!(iv, last);
                });
                placements.check(&label, &cbc, &plain, |data| {
                    let mut iv = iv.clone();
                    ours.decrypt_cbc(&mut iv, data).unwrap();
                    assert_eq!(iv, last);
                });
            }
        }
    }
}

#[test]
fn ctr_matches_rustcrypto_through_every_carry() {
    let mut placements = Placements::new();
    for &(cipher, key_lens, reference) in CASES {
        let (block, key) = (cipher.block_len(), bytes(3, key_lens[0]));
        let encrypt = reference(&key);
        for count in block_counts() {
            // The carry comes at some place in the message, and out of some byte.
            let before = fastrand::Rng::with_seed(count as u64).u128(..=count as u128);
            let start = (u128::MAX >> (count % 16 * 8)).wrapping_sub(before);
            let counter = |index: usize| {
                start.wrapping_add(index as u128).to_be_bytes()[16 - block..].to_vec()
            };
            let plain = bytes(4, count * block + count % 3);
            let mut expected = plain.clone();
            for (index, chunk) in expected.chunks_mut(block).enumerate() {
                let mut keystream = counter(index);
                encrypt(&mut keystream);
                xor(chunk, &keystream);
            }
            for ours in every_backend(cipher, &key) {
                placements.check(&format!("{ours:?}"), &plain, &expected, |data| {
                    let mut next = counter(0);
                    ours.apply_ctr(&mut next, data).unwrap();
                    assert_eq!(next, counter(plain.len().div_ceil(block)));
                });
            }
        }
    }
}

#[test]
fn cbc_batches_of_every_size_and_mix() {
    let mut mixed = Vec::new();
    for (cipher, backend, key_len) in kernels() {
        let key = |seed| BlockCipher::with_backend(cipher, backend, &bytes(seed, key_len)).unwrap();
        check_cbc(&(0..50).map(key).collect::<Vec<_>>(), 26);
        mixed.push(key(7));
    }
    check_cbc(&mixed, 50);
}

#[test]
fn cbc_batches_refill_every_lane() {
    for (cipher, backend, key_len) in kernels() {
        let (block, mut rng) = (cipher.block_len(), fastrand::Rng::with_seed(8));
        let key = |seed| BlockCipher::with_backend(cipher, backend, &bytes(seed, key_len)).unwrap();
        let keys: Vec<_> = (0..700).map(key).collect();
        let iv = |index: usize| bytes(index as u64, block);
        let plain: Vec<_> = (0..700)
            .map(|seed| bytes(seed, block * rng.usize(..24)))
            .collect();
        let mut data = plain.clone();
        let jobs = data.iter_mut().enumerate();
        let jobs = jobs.map(|(index, data)| CbcJob::new(&keys[index], &iv(index), data).unwrap());
        let mut jobs: Vec<_> = jobs.collect();
        batch::encrypt_cbc(&mut jobs);
        let next_ivs: Vec<_> = jobs.iter().map(|job| job.iv().to_vec()).collect();
        for (index, mut expected) in plain.into_iter().enumerate() {
            let mut iv = iv(index);
            keys[index].encrypt_cbc(&mut iv, &mut expected).unwrap();
            assert!(
                data[index] == expected && next_ivs[index] == iv,
                "{cipher:?}, job {index}"
            );
        }
    }
}

#[test]
fn idea_treats_zero_as_65536_in_keys_and_data() {
    let sparse = |seed, len| -> Vec<u8> {
        let words = bytes(seed, len).into_iter();
        (words.flat_map(|x| [[0, 0], [0, 0], [0, 1], [255, 255]][usize::from(x % 4)])).collect()
    };
    for seed in 0..50 {
        let (key, plain) = (sparse(seed, 8), sparse(seed + 99, 4 * 64));
        let mut expected = plain.clone();
        expected
            .chunks_mut(8)
            .for_each(reference::<idea::Idea>(&key));
        for idea in every_backend(Cipher::Idea, &key) {
            let mut data = plain.clone();
            idea.encrypt_ecb(&mut data).unwrap();
            assert!(data == expected, "{idea:?}");
            idea.decrypt_ecb(&mut data).unwrap();
            assert!(data == plain, "{idea:?}");
        }
    }
}

#[test]
fn mars_gives_its_published_answers() {
    for (key_len, plain, expected) in [
        (
            16,
            "00000000000000000000000000000000",
            "dcc07b8dfb0738d6e30a22dfcf27e886",
        ),
        (
            24,
            "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
            "97778747d60e425c2b4202599db856fb",
        ),
        (
            32,
            "62e45b4cf3477f1dd65063729d9aba8f",
            "0f4b897ea014d21fbc20f1054a42f719",
        ),
    ] {
        let mut block = unhex(plain);
        scalar_mars(&vec![0; key_len])(&mut block);
        assert_eq!(block, unhex(expected));
    }
}

#[test]
fn rc4_matches_rustcrypto_whole_and_in_pieces() {
    let mut placements = Placements::new();
    for len in (0..600).chain([60_000]) {
        let (key, plain) = (bytes(len as u64, 1 + len % 256), bytes(5, len));
        let mut expected = plain.clone();
        let mut reference = rc4::Rc4::new_from_slice(&key).unwrap();
        reference.apply_keystream(&mut expected);
        placements.check("RC4", &plain, &expected, |data| {
            Rc4::new(&key).unwrap().apply(data)
        });
        let (mut stream, mut data) = (ours::Rc4::new_from_slice(&key).unwrap(), plain);
        for piece in pieces(len as u64, &mut data) {
            stream.apply_keystream(piece);
        }
        assert!(data == expected, "{len} bytes in pieces");
    }
}

#[test]
fn every_key_length_works_or_is_refused_by_name() {
    for (cipher, accepted) in [
        (Cipher::Des, 1),
        (Cipher::TripleDes, 2),
        (Cipher::Blowfish, 72),
        (Cipher::Idea, 1),
        (Cipher::Mars, 11),
        (Cipher::Rc5 { rounds: 1 }, 255),
        (Cipher::Rc6 { rounds: 255 }, 255),
        (Cipher::Serpent, 17),
        (Cipher::Twofish, 3),
    ] {
        let works = |&len: &usize| match BlockCipher::new(cipher, &bytes(6, len)) {
            Ok(key) => {
                let mut data = [7; 400];
                key.encrypt_ecb(&mut data).unwrap();
                assert_ne!(data, [7; 400]);
                key.decrypt_ecb(&mut data).unwrap();
                data == [7; 400]
            }
            Err(Error::KeyLength { actual, .. }) if actual == len => false,
            Err(error) => panic!("{error}"),
        };
        assert_eq!((0..300).filter(works).count(), accepted, "{cipher:?}");
    }
    assert!(Rc4::new(&[]).is_err() && Rc4::new(&[0; 257]).is_err());
    let no_rounds = BlockCipher::new(Cipher::Rc5 { rounds: 0 }, &[0; 16]);
    assert!(matches!(no_rounds, Err(Error::Parameter(_))));
}

#[test]
fn the_traits_give_rustcryptos_bytes() {
    assert_eq!(ecb::<ours::Des>(), ecb::<des::Des>());
    assert_eq!(ecb::<ours::TdesEde2>(), ecb::<des::TdesEde2>());
    assert_eq!(ecb::<ours::TdesEde3>(), ecb::<des::TdesEde3>());
    assert_eq!(ecb::<ours::Blowfish>(), ecb::<blowfish::Blowfish>());
    assert_eq!(ecb::<ours::Idea>(), ecb::<idea::Idea>());
    assert_eq!(ecb::<ours::Rc5>(), ecb::<rc5::RC5<u32, U12, U16>>());
    assert_eq!(ecb::<ours::Rc6>(), ecb::<rc6::RC6<u32, U20, U16>>());
    assert_eq!(ecb::<ours::Serpent>(), ecb::<serpent::Serpent>());
    assert_eq!(ecb::<ours::Twofish>(), ecb::<twofish::Twofish>());
}

#[test]
fn the_traits_take_rustcryptos_keys_and_give_its_names() {
    macro_rules! alike {
        ($($name:ident in $theirs:ident),+) => {$(
            assert_eq!(key_lengths::<ours::$name>(), key_lengths::<$theirs::$name>());
            assert_eq!(name::<ours::$name>(), name::<$theirs::$name>());
        )+};
    }
    alike!(Des in des, TdesEde2 in des, TdesEde3 in des, Blowfish in blowfish, Idea in idea);
    alike!(Serpent in serpent, Twofish in twofish);
    assert_eq!(key_lengths::<ours::Rc4>(), key_lengths::<rc4::Rc4>());
}
