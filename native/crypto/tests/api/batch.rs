//! The batch calls against the one-message calls, which the other modules check.

use cyclesmith_crypto::batch::{self, BatchHasher, CbcHmac, CbcHmacJob, CbcJob};
use cyclesmith_crypto::{BlockCipher, Buffer, Cipher, Error, Hash, Hmac};

use crate::support::{Guarded, bytes, unhex};

/// Seeded lengths in `unit`s. By turns they are equal, tiny, mixed, and mixed with a straggler that
/// outlives every other lane.
fn lengths(count: usize, shape: usize, unit: usize) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed((count * 4 + shape) as u64);
    let equal = rng.usize(..1100);
    let length = |index| match shape {
        0 => equal,
        1 => rng.usize(..140),
        3 if index == count / 2 => 5000,
        _ => rng.usize(..1600),
    };
    (0..count)
        .map(length)
        .map(|len| len / unit * unit)
        .collect()
}

/// Runs batches of every size up to `most`, whose jobs take `keys` in turn. Buffers lie against
/// guard pages, which also puts them all in one cache set.
pub(crate) fn check_cbc(keys: &[BlockCipher], most: usize) {
    let mut memory: Vec<_> = (0..most).map(|_| Guarded::new()).collect();
    for (count, shape) in (0..=most).flat_map(|count| (0..4).map(move |shape| (count, shape))) {
        let plain: Vec<_> = lengths(count, shape, 16)
            .into_iter()
            .map(|len| bytes(len as u64, len))
            .collect();
        let key = |index: usize| &keys[index % keys.len()];
        let iv = |index: usize| bytes(index as u64, key(index).cipher().block_len());
        let mut outputs: Vec<_> = memory
            .iter_mut()
            .zip(&plain)
            .map(|(memory, plain)| memory.place(plain, count % 3, 0))
            .collect();
        let mut jobs = Vec::new();
        for (index, output) in outputs.iter_mut().enumerate() {
            let data = match index % 3 {
                0 => {
                    output.fill(0xa5);
                    Buffer::separate(&plain[index], output).unwrap()
                }
                _ => (&mut **output).into(),
            };
            jobs.push(CbcJob::new(key(index), &iv(index), data).unwrap());
        }
        batch::encrypt_cbc(&mut jobs);
        let next_ivs: Vec<_> = jobs.iter().map(|job| job.iv().to_vec()).collect();
        for (index, output) in outputs.iter().enumerate() {
            let (mut iv, mut expected) = (iv(index), plain[index].clone());
            key(index).encrypt_cbc(&mut iv, &mut expected).unwrap();
            assert!(
                **output == expected && next_ivs[index] == iv,
                "{:?}: job {index} of {count}, shape {shape}",
                key(index)
            );
        }
    }
}

#[test]
fn messages_too_long_for_a_lanes_counter_share_a_batch() {
    for backend in Cipher::Aes.backends() {
        let key = BlockCipher::with_backend(Cipher::Aes, backend, &[1; 16]).unwrap();
        let plain =
            Vec::from_iter((0..10).map(|index| bytes(index, (1 << 20) - 48 + 16 * index as usize)));
        let mut outputs = plain.clone();
        let jobs = outputs
            .iter_mut()
            .map(|data| CbcJob::new(&key, &[2; 16], data).unwrap());
        batch::encrypt_cbc(&mut Vec::from_iter(jobs));
        for (mut output, plain) in outputs.into_iter().zip(plain) {
            key.decrypt_cbc(&mut [2; 16], &mut output).unwrap();
            assert!(output == plain, "{backend}");
        }
    }
}

#[test]
fn aes_cbc_batches_of_every_size_and_mix() {
    let mut mixed = Vec::new();
    for backend in Cipher::Aes.backends() {
        for len in [16, 24, 32] {
            let key =
                |seed| BlockCipher::with_backend(Cipher::Aes, backend, &bytes(seed, len)).unwrap();
            check_cbc(&(0..50).map(key).collect::<Vec<_>>(), 35);
            mixed.push(key(99));
        }
    }
    check_cbc(&mixed, 50);
}

#[test]
fn a_bad_cbc_job_is_refused_when_it_is_made() {
    let key = BlockCipher::new(Cipher::Aes, &[0; 16]).unwrap();
    assert!(matches!(
        CbcJob::new(&key, &[0; 8], &mut [0; 16]),
        Err(Error::IvLength { .. })
    ));
    assert!(matches!(
        CbcJob::new(&key, &[0; 16], &mut [0; 17]),
        Err(Error::PartialBlock { .. })
    ));
}

#[test]
fn hash_and_hmac_batches_of_every_size_and_mix() {
    let mut memory: Vec<_> = (0..300).map(|_| Guarded::new()).collect();
    let shapes = (0..=35).flat_map(|count| (0..4).map(move |shape| lengths(count, shape, 1)));
    for lengths in shapes.chain([(0..300).collect()]) {
        let placed = memory.iter_mut().zip(&lengths).enumerate();
        let messages: Vec<_> = placed
            .map(|(index, (memory, &len))| &*memory.place(&bytes(index as u64, len), index % 3, 0))
            .collect();
        // SHA-3 has no lanes to fill, so a few small batches cover it.
        let suits = |hash: &&Hash| lengths.len() < 4 || !hash.name().starts_with("sha3-");
        for &hash in Hash::ALL.iter().filter(suits) {
            let keys: Vec<_> = (0..messages.len())
                .map(|index| Hmac::new(hash, &bytes(index as u64, 20)))
                .collect();
            let jobs: Vec<_> = keys.iter().zip(messages.iter().copied()).collect();
            let digests: Vec<_> = messages
                .iter()
                .map(|message| hash.digest(message))
                .collect();
            let tags: Vec<_> = jobs.iter().map(|(key, message)| key.tag(message)).collect();
            for backend in BatchHasher::backends(hash) {
                let hasher = BatchHasher::with_backend(hash, backend).unwrap();
                assert!(
                    hasher.digest(&messages) == digests,
                    "{hasher:?} on {lengths:?}"
                );
                assert!(
                    hasher.hmac(&jobs) == tags,
                    "HMAC with {hasher:?} on {lengths:?}"
                );
            }
        }
    }
}

#[test]
fn one_hmac_batch_may_mix_hashes() {
    let keys: Vec<_> = (0..120)
        .map(|index| Hmac::new(Hash::ALL[index % Hash::ALL.len()], &[index as u8]))
        .collect();
    let data = bytes(1, 1200);
    let jobs: Vec<_> = keys
        .iter()
        .enumerate()
        .map(|(index, key)| (key, &data[..10 * index]))
        .collect();
    assert_eq!(
        batch::hmac(&jobs),
        jobs.iter()
            .map(|(key, message)| key.tag(message))
            .collect::<Vec<_>>()
    );
}

#[test]
fn cbc_hmac_gives_the_example_of_rfc_7518() {
    let key: Vec<u8> = (0..32).collect();
    let key = CbcHmac::new(Cipher::Aes, &key[16..], Hash::Sha256, &key[..16])
        .unwrap()
        .tag_len(16)
        .unwrap();
    let mut data = b"A cipher system must not be required to be secret, and it must be able to fall into the hands of the enemy without inconvenience".to_vec();
    let (iv, associated) = (
        unhex("1af38c2dc2b96ffdd86694092341bc04"),
        b"The second principle of Auguste Kerckhoffs",
    );
    batch::seal_cbc_hmac(&mut [CbcHmacJob::new(&key, &iv, associated, &mut data).unwrap()]);
    assert_eq!(data[144..], unhex("652c3fa36b0a7c5b3219fab3a30bc1c4"));
}

#[test]
fn cbc_hmac_batches_match_their_parts_and_a_forgery_fails_alone() {
    for (hash, fixed) in [
        (Hash::Sha1, true),
        (Hash::Sha256, false),
        (Hash::Sha512, false),
        (Hash::Md5, true),
    ] {
        let plain: Vec<_> = lengths(40, 2, 1)
            .into_iter()
            .map(|len| bytes(1, len))
            .collect();
        let secrets: Vec<_> = (0..40).map(|index| bytes(index, 48)).collect();
        let associated: Vec<_> = (0..40)
            .map(|index| bytes(2, if fixed { 13 } else { index * 7 }))
            .collect();
        let keys = secrets
            .iter()
            .map(|secret| CbcHmac::new(Cipher::Aes, &secret[..16], hash, &secret[16..32]).unwrap());
        let keys: Vec<_> = keys
            .map(|key| {
                if fixed {
                    key.fixed_associated_len(13)
                } else {
                    key
                }
            })
            .collect();
        let run = |data: &mut [Vec<u8>], call: &mut dyn FnMut(&mut [CbcHmacJob<'_>])| {
            let jobs = data.iter_mut().enumerate().map(|(i, data)| {
                CbcHmacJob::new(&keys[i], &secrets[i][32..], &associated[i], data)
            });
            call(&mut jobs.map(Result::unwrap).collect::<Vec<_>>());
        };

        let mut data = plain.clone();
        run(&mut data, &mut batch::seal_cbc_hmac);
        for (index, secret) in secrets.iter().enumerate() {
            let mut expected = plain[index].clone();
            cyclesmith_crypto::hazmat::pad(Cipher::Aes, &mut expected);
            let aes = BlockCipher::new(Cipher::Aes, &secret[..16]).unwrap();
            aes.encrypt_cbc(&mut secret[32..].to_vec(), &mut expected)
                .unwrap();
            let bits = (8 * associated[index].len() as u64).to_be_bytes();
            let covered = [
                &associated[index][..],
                &secret[32..],
                &expected,
                if fixed { &[] } else { &bits },
            ]
            .concat();
            expected.extend_from_slice(&Hmac::new(hash, &secret[16..32]).tag(&covered));
            assert!(data[index] == expected, "{hash:?}, job {index}");
        }

        data[3][0] ^= 1;
        data[4].truncate(5);
        *data[5].last_mut().unwrap() ^= 1;
        let (sealed, mut results) = (data.clone(), Vec::new());
        run(&mut data, &mut |jobs| results = batch::open_cbc_hmac(jobs));
        for index in 0..40 {
            let expected = if (3..=5).contains(&index) {
                (Err(Error::Authentication), &sealed[index])
            } else {
                (Ok(()), &plain[index])
            };
            assert!(
                (results[index], &data[index]) == expected,
                "{hash:?}, job {index}"
            );
        }
    }
}

#[test]
fn cbc_hmac_refuses_misuse() {
    assert!(CbcHmac::new(Cipher::Aes, &[1; 16], Hash::Sha1, &[1; 16]).is_err());
    let key = CbcHmac::new(Cipher::Aes, &[1; 16], Hash::Sha1, &[2; 16]).unwrap();
    assert!(key.clone().tag_len(11).is_err() && key.clone().tag_len(21).is_err());
    assert!(
        CbcHmacJob::new(
            &key.fixed_associated_len(13),
            &[0; 16],
            &[0; 29],
            &mut Vec::new()
        )
        .is_err()
    );
}
