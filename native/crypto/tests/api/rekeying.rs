//! The types that take a new key where they lie, against the RustCrypto backend.

use cyclesmith_crypto::hazmat::GcmStream;
use cyclesmith_crypto::{AesGcm, Backend, Cipher};

use crate::backends::with_scalar;
use crate::support::{bytes, pieces};

/// Each key follows both a longer and a shorter one.
const KEY_LENS: [usize; 6] = [32, 16, 24, 32, 24, 16];

#[test]
fn a_restarted_gcm_stream_forgets_its_message_and_spares_its_clones() {
    for backend in with_scalar(Cipher::Aes.backends()) {
        let mut stream =
            GcmStream::new(AesGcm::with_backend(backend, &[0; 16]).unwrap(), b"0").unwrap();
        for len in 0..300 {
            let (key, nonce) = (bytes(len as u64, KEY_LENS[len % 6]), bytes(1, 11 + len % 3));
            let (mut associated, mut data) = (bytes(2, len % 53), bytes(3, len));
            let (reference, mut expected) = (
                AesGcm::with_backend(Backend::Rustcrypto, &key),
                data.clone(),
            );
            let tag = reference.unwrap().seal(&nonce, &associated, &mut expected);

            let clone = (len % 5 == 0).then(|| (stream.clone(), stream.tag()));
            stream.restart_with_key(&key, &nonce).unwrap();
            if len % 2 == 0 {
                stream.encrypt(&mut [0; 21]).unwrap();
                stream.restart(&nonce).unwrap();
            }
            for piece in pieces(len as u64, &mut associated) {
                stream.add_associated_data(piece).unwrap();
            }
            for piece in pieces(len as u64, &mut data) {
                stream.encrypt(piece).unwrap();
            }
            assert_eq!((data, Ok(stream.tag())), (expected, tag), "{backend}");
            assert!(clone.is_none_or(|(clone, tag)| clone.finish() == tag));
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod schedule {
    use cyclesmith_crypto::hazmat::AesSchedule;
    use cyclesmith_crypto::{AesXts, BlockCipher, Error};

    use super::*;
    use crate::support::Placements;

    fn on_each_backend() -> impl Iterator<Item = AesSchedule> {
        (Cipher::Aes.backends().into_iter()).flat_map(AesSchedule::with_backend)
    }

    fn set(schedule: &mut AesSchedule, key: &[u8], to_decrypt: bool) {
        match to_decrypt {
            true => schedule.set_decryption_key(key).unwrap(),
            false => schedule.set_encryption_key(key).unwrap(),
        }
    }

    #[test]
    fn every_key_runs_every_mode_in_both_directions() {
        for mut aes in on_each_backend() {
            for blocks in 0..84 {
                let key = bytes(blocks as u64, KEY_LENS[blocks % 6]);
                let reference =
                    BlockCipher::with_backend(Cipher::Aes, Backend::Rustcrypto, &key).unwrap();
                set(&mut aes, &key, blocks / 6 % 2 == 0);
                let (mut data, mut iv) = (bytes(4, 16 * blocks), [0xff; 16]);
                let (mut expected, mut expected_iv) = (data.clone(), iv);
                macro_rules! both {
                    ($mode:ident($($ours:expr, $theirs:expr)?)) => {
                        aes.$mode($($ours,)? &mut data).unwrap();
                        reference.$mode($($theirs,)? &mut expected).unwrap();
                        assert_eq!((&data, iv), (&expected, expected_iv), stringify!($mode));
                    };
                }
                both!(apply_ctr(&mut iv, &mut expected_iv));
                both!(decrypt_ecb());
                both!(encrypt_cbc(&mut iv, &mut expected_iv));
                both!(encrypt_ecb());
                both!(decrypt_cbc(&mut iv, &mut expected_iv));
            }
        }
    }

    #[test]
    fn xts_matches_at_every_length_and_place() {
        let mut placements = Placements::new();
        for mut aes in on_each_backend() {
            let mut tweak_key = aes.clone();
            for len in 16..=1100 {
                let (key, plain, tweak) = (
                    bytes(5, 2 * KEY_LENS[len % 6]),
                    bytes(6, len),
                    [len as u8; 16],
                );
                let (reference, mut sealed) = (
                    AesXts::with_backend(Backend::Rustcrypto, &key),
                    plain.clone(),
                );
                reference.unwrap().encrypt(&tweak, &mut sealed).unwrap();
                aes.set_xts_keys(&mut tweak_key, &key, len % 5 == 0)
                    .unwrap();
                placements.check("encrypt", &plain, &sealed, |data| {
                    (aes.clone()
                        .encrypt_xts(&mut tweak_key.clone(), &tweak, data))
                    .unwrap()
                });
                placements.check("decrypt", &sealed, &plain, |data| {
                    (aes.clone()
                        .decrypt_xts(&mut tweak_key.clone(), &tweak, data))
                    .unwrap()
                });
            }
        }
    }

    #[test]
    fn a_missing_key_and_wrong_lengths_are_refused() {
        for mut aes in on_each_backend() {
            assert!(matches!(
                aes.encrypt_ecb(&mut [0; 16]),
                Err(Error::KeyLength { actual: 0, .. })
            ));
            assert!(aes.set_encryption_key(&[0; 17]).is_err());
            set(&mut aes, &[0; 16], false);
            assert!(matches!(
                aes.encrypt_ecb(&mut [0; 17]),
                Err(Error::PartialBlock { .. })
            ));
            let short = aes.clone().encrypt_xts(&mut aes, &[0; 16], &mut [0; 15]);
            assert!(matches!(short, Err(Error::TooShort { .. })));
        }
    }
}
