//! ChaCha20, Poly1305 and their AEADs, against RustCrypto's.

use aead::{AeadInOut, KeyInit};
use cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use cyclesmith_crypto::hazmat::{ChaChaStream, Poly1305};
use cyclesmith_crypto::{
    Aead, AsconAead128, Buffer, ChaCha20, ChaCha20Poly1305, Error, XChaCha20Poly1305, rustcrypto,
};

use crate::support::{Placements, bytes, pieces};

/// Every length up to the longest short pass, and those around each vector and each pass after it.
fn lengths() -> impl Iterator<Item = usize> {
    (0..300).chain((5..52).flat_map(|blocks| [64 * blocks - 1, 64 * blocks, 64 * blocks + 17]))
}

fn check_aead<A: Aead, R: KeyInit + AeadInOut>() {
    let mut placements = Placements::new();
    for len in lengths() {
        let secret = bytes(len as u64, 32);
        let header = bytes(1, [0, 13, 16, 700][len % 4]);
        let plain = bytes(2, len);
        let nonce = aead::Nonce::<R>::from_fn(|index| (len + index) as u8);
        let mut sealed = plain.clone();
        let tag = R::new_from_slice(&secret)
            .unwrap()
            .encrypt_inout_detached(&nonce, &header, sealed.as_mut_slice().into())
            .unwrap();
        for backend in A::backends() {
            let key = A::with_backend(backend, &secret).unwrap();
            let label = format!("{key:?}");
            placements.check(&label, &plain, &sealed, |data| {
                assert_eq!(
                    key.seal(&nonce, &header, data).unwrap()[..],
                    tag[..],
                    "{label}, {len}"
                )
            });
            placements.check(&label, &sealed, &plain, |data| {
                key.open(&nonce, &header, data, &tag).unwrap()
            });
            let forged = |data: Buffer<'_>| {
                assert_eq!(
                    key.open(&nonce, b"other", data, &tag),
                    Err(Error::Authentication)
                )
            };
            placements.check(&label, &sealed, &vec![0; len], forged);
        }
    }
}

#[test]
fn both_aeads_match_rustcrypto_at_every_length_and_place() {
    check_aead::<ChaCha20Poly1305, chacha20poly1305::ChaCha20Poly1305>();
    check_aead::<XChaCha20Poly1305, chacha20poly1305::XChaCha20Poly1305>();
}

#[test]
fn the_stream_matches_rustcrypto_in_pieces_from_any_position() {
    let (key, nonce) = ([7; 32], [9; 12]);
    for len in lengths() {
        let start = [0, 5, 64, (64 << 32) - 4000][len % 4];
        let mut expected = bytes(1, len);
        let mut theirs = chacha20::ChaCha20::new(&key.into(), &nonce.into());
        theirs.seek::<u64>(start);
        theirs.apply_keystream(&mut expected);
        for backend in ChaCha20::backends() {
            let mut ours = ChaCha20::with_backend(backend, &key, &nonce).unwrap();
            let mut whole = bytes(1, len);
            let mut cut = bytes(1, len);
            ours.seek(start)
                .and_then(|()| ours.apply(&mut whole))
                .unwrap();
            ours.seek(start).unwrap();
            pieces(len as u64, &mut cut)
                .into_iter()
                .for_each(|piece| ours.apply(piece).unwrap());
            assert!(
                whole == expected && cut == expected,
                "{ours:?}, {len} bytes from {start}"
            );
        }
        let mut wrapped = rustcrypto::ChaCha20::new(&key.into(), &nonce.into());
        wrapped.seek(start);
        wrapped.apply_keystream(&mut expected);
        assert!(
            expected == bytes(1, len)
                && wrapped.current_pos::<u64>() == theirs.current_pos::<u64>()
        );
    }
}

#[test]
fn the_keystream_never_comes_round_again() {
    let (mut stream, end) = (ChaCha20::new(&[7; 32], &[9; 12]).unwrap(), 64 << 32);
    stream.seek(end - 70).unwrap();
    assert_eq!(
        stream.apply(&mut [0; 71]),
        Err(Error::TooLong { maximum: end })
    );
    assert_eq!(stream.apply(&mut [0; 70]), Ok(()));
    assert!(stream.apply(&mut [0]).is_err() && stream.seek(end + 1).is_err());
}

/// Keys and messages of all ones put every limb at its bound.
#[test]
fn poly1305_matches_rustcrypto_in_pieces() {
    for len in lengths() {
        for (key, mut message) in [
            (bytes(len as u64, 32), bytes(1, len)),
            (vec![0xff; 32], vec![0xff; len]),
        ] {
            let expected = poly1305::Poly1305::new_from_slice(&key)
                .unwrap()
                .compute_unpadded(&message);
            for backend in Poly1305::backends() {
                let [mut whole, mut cut] =
                    [(); 2].map(|()| Poly1305::with_backend(backend, &key).unwrap());
                whole.update(&message);
                pieces(len as u64, &mut message)
                    .into_iter()
                    .for_each(|piece| cut.update(piece));
                assert_eq!(
                    (whole.verify(&expected), &cut.finish()[..]),
                    (Ok(()), &expected[..]),
                    "{backend}, {len} bytes"
                );
            }
        }
    }
}

#[test]
fn wrong_lengths_are_refused() {
    let keys: [Box<dyn Aead>; 3] = [
        Box::new(ChaCha20Poly1305::new(&[1; 32]).unwrap()),
        Box::new(XChaCha20Poly1305::new(&[1; 32]).unwrap()),
        Box::new(AsconAead128::new(&[1; 16]).unwrap()),
    ];
    for key in keys {
        let (expected, data) = (key.nonce_len(), &mut [7; 5]);
        assert_eq!(
            key.seal(&[0; 8], b"", data.into()),
            Err(Error::IvLength {
                actual: 8,
                expected
            })
        );
        assert!(matches!(
            key.open(&vec![0; expected], b"", data.into(), &[0; 12]),
            Err(Error::TagLength { .. })
        ));
        assert_eq!(*data, [7; 5]);
    }
    assert!(matches!(
        ChaCha20Poly1305::new(&[0; 16]),
        Err(Error::KeyLength { actual: 16, .. })
    ));
}

#[test]
fn a_failed_decryption_under_the_traits_changes_nothing() {
    fn check<R: KeyInit + AeadInOut>() {
        let key = R::new(&Default::default());
        let nonce = Default::default();
        let tag = Default::default();
        let (mut data, mut output) = ([7; 100], [9; 100]);
        assert!(
            key.decrypt_inout_detached(
                &nonce,
                b"",
                aead::inout::InOutBuf::new(&data, &mut output).unwrap(),
                &tag
            )
            .is_err()
        );
        assert!(
            key.decrypt_inout_detached(&nonce, b"", data.as_mut_slice().into(), &tag)
                .is_err()
        );
        assert!(data == [7; 100] && output == [9; 100]);
    }
    check::<chacha20poly1305::ChaCha20Poly1305>();
    check::<rustcrypto::ChaCha20Poly1305>();
    check::<rustcrypto::XChaCha20Poly1305>();
    check::<rustcrypto::AsconAead128>();
}

#[test]
fn a_message_in_pieces_is_the_whole_one() {
    let (secret, nonce) = (bytes(1, 32), [9; 12]);
    for (len, backend) in lengths().flat_map(|len| {
        let backends = ChaCha20Poly1305::backends().into_iter();
        backends.map(move |backend| (len, backend))
    }) {
        let (mut header, mut sealed) = (bytes(2, [0, 13, 48, 49, 700][len % 5]), bytes(3, len));
        let key = ChaCha20Poly1305::new(&secret).unwrap();
        let tag = key.seal(&nonce, &header, &mut sealed).unwrap();
        let mut stream = ChaChaStream::with_backend(backend, &secret, &[0; 12]).unwrap();
        let mut data = bytes(3, len);
        for (is_sealing, expected) in [(true, sealed), (false, bytes(3, len))] {
            stream.restart(&nonce).unwrap();
            for piece in pieces(len as u64, &mut header) {
                stream.add_associated_data(piece).unwrap();
            }
            for piece in pieces(len as u64 + u64::from(is_sealing), &mut data) {
                match is_sealing {
                    true => stream.encrypt(piece).unwrap(),
                    false => stream.decrypt(piece).unwrap(),
                }
            }
            assert!(
                data == expected && stream.verify(&tag).is_ok(),
                "{stream:?}, {len} bytes"
            );
        }
        assert_eq!(stream.add_associated_data(b"late").is_err(), len > 0);
    }
}
