//! The batch calls of the authenticated ciphers against the one-message calls.

use cyclesmith_crypto::batch::{self, BatchAead, OpenJob, SealJob};
use cyclesmith_crypto::{Aead, AesGcm, Buffer, ChaCha20Poly1305, Error};

use crate::support::{Guarded, bytes};

/// Jobs take `keys` in turn. Every third has a separate output, and every seventh is forged.
fn check<K: BatchAead>(keys: &[K], lengths: &[usize], memory: &mut [Guarded]) {
    let key = |index: usize| &keys[index % keys.len()];
    let per_job = |make: &dyn Fn(usize) -> Vec<u8>| Vec::from_iter((0..lengths.len()).map(make));
    let nonces = per_job(&|index| bytes(index as u64, 12));
    let headers = per_job(&|index| bytes(3, [13, 0, 16, 17, 1, 5, 700][(index + lengths[0]) % 7]));
    // All ones make the longest carries.
    let plain = per_job(&|index| {
        if index % 5 == 0 {
            vec![0xff; lengths[index]]
        } else {
            bytes(4, lengths[index])
        }
    });
    let mut sealed = per_job(&|index| {
        let mut data = plain[index].clone();
        key(index)
            .seal_vec(&nonces[index], &headers[index], &mut data)
            .unwrap();
        data
    });
    let places = memory.iter_mut().zip(&plain);
    let mut outputs =
        Vec::from_iter(places.map(|(memory, plain)| memory.place(plain, lengths.len() % 3, 0)));
    fn buffer<'a>(index: usize, input: &'a [u8], output: &'a mut [u8]) -> Buffer<'a> {
        if index.is_multiple_of(3) {
            output.fill(0xa5);
            return Buffer::separate(input, output).unwrap();
        }
        output.into()
    }

    let mut jobs = Vec::from_iter(outputs.iter_mut().enumerate().map(|(index, output)| {
        SealJob::new(
            key(index),
            &nonces[index],
            &headers[index],
            buffer(index, &plain[index], output),
        )
        .unwrap()
    }));
    batch::seal(&mut jobs);
    let tags = Vec::from_iter(jobs.iter().map(|job| job.tag().to_vec()));
    assert!(
        per_job(&|index| [&*outputs[index], &tags[index]].concat()) == sealed,
        "{keys:?}, {lengths:?}"
    );

    sealed
        .iter_mut()
        .skip(2)
        .step_by(7)
        .for_each(|data| *data.last_mut().unwrap() ^= 1);
    let mut jobs = Vec::from_iter(outputs.iter_mut().enumerate().map(|(index, output)| {
        let (input, tag) = sealed[index].split_at(lengths[index]);
        OpenJob::new(
            key(index),
            &nonces[index],
            &headers[index],
            buffer(index, input, output),
            tag,
        )
        .unwrap()
    }));
    for (index, verdict) in batch::open(&mut jobs).into_iter().enumerate() {
        let expected = match index % 7 {
            2 => (Err(Error::Authentication), &vec![0; lengths[index]][..]),
            _ => (Ok(()), &plain[index][..]),
        };
        assert!(
            (verdict, &*outputs[index]) == expected,
            "{keys:?}: job {index} of {lengths:?}"
        );
    }
}

fn check_all<K: BatchAead>(make: impl Fn(cyclesmith_crypto::Backend, usize) -> K) {
    let (mut memory, mut rng) = (
        Vec::from_iter((0..70).map(|_| Guarded::new())),
        fastrand::Rng::with_seed(1),
    );
    for backend in K::backends() {
        let keys = [0, 1, 2, 3].map(|number| make(backend, number));
        for len in 0..=660 {
            check(&keys, &[len; 7], &mut memory);
        }
        for count in 0..70 {
            let longest = [100, 600, 1700][count % 3];
            check(
                &keys,
                &Vec::from_iter((0..count).map(|_| rng.usize(..longest))),
                &mut memory,
            );
        }
    }
    let mixed = K::backends()
        .into_iter()
        .flat_map(|backend| (0..5).map(move |number| (backend, number)));
    check(
        &Vec::from_iter(mixed.map(|(backend, number)| make(backend, number))),
        &[100; 70],
        &mut memory,
    );
}

#[test]
fn gcm_packets_match_the_plain_calls() {
    check_all(|backend, number| {
        let key =
            AesGcm::with_backend(backend, &bytes(number as u64, 16 + number % 3 * 8)).unwrap();
        key.with_tag_len(16 - number).unwrap()
    });
}

#[test]
fn chacha_packets_match_the_plain_calls() {
    check_all(|backend, number| {
        ChaCha20Poly1305::with_backend(backend, &bytes(number as u64, 32)).unwrap()
    });
}

#[test]
fn a_nonce_or_a_tag_of_the_wrong_length_is_refused() {
    let key = AesGcm::new(&[7; 16]).unwrap();
    assert!(matches!(
        SealJob::new(&key, &[0; 16], b"", &mut [0; 4]),
        Err(Error::IvLength { .. })
    ));
    let tag = &[0; 16][..Aead::tag_len(&key) - 1];
    assert!(matches!(
        OpenJob::new(&key, &[0; 12], b"", &mut [0; 4], tag),
        Err(Error::TagLength { .. })
    ));
}
