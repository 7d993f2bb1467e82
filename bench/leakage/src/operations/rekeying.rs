//! The AES keys that are set where they lie, as the provider uses them.

use std::hint::black_box;

use cyclesmith_crypto::hazmat::{AesSchedule, GcmStream};
use cyclesmith_crypto::{AesGcm, Backend, Cipher};

use super::{LENGTHS, List};
use crate::residue::watched;

pub(super) fn add(list: &mut List) {
    for backend in Cipher::Aes.backends() {
        if AesSchedule::with_backend(backend).is_ok() {
            list.keyed_on("aes rekeying", backend, true, rekey);
        }
    }
}

fn rekey(backend: Backend, key: &[u8], message: &mut [u8]) {
    let [mut aes, mut tweak_key] =
        [(); 2].map(|()| Box::new(AesSchedule::with_backend(backend).unwrap()));
    let first = AesGcm::with_backend(backend, &[0; 16]).unwrap();
    let mut stream = Box::new(GcmStream::new(first, &[1; 12]).unwrap());
    for (size, length) in [16, 24, 32, 16].into_iter().zip(LENGTHS) {
        let data = &mut message[..length + 5];
        watched(|| aes.set_decryption_key(&key[..size])).unwrap();
        watched(|| tweak_key.set_encryption_key(&key[32..][..size])).unwrap();
        watched(|| aes.set_xts_keys(&mut tweak_key, &key[..2 * size], size == 24)).unwrap();
        aes.decrypt_xts(&mut tweak_key, &[1; 16], &mut *data)
            .unwrap();
        aes.encrypt_xts(&mut tweak_key, &[2; 16], &mut *data)
            .unwrap();
        stream.restart_with_key(&key[..size], &[1; 12]).unwrap();
        stream.add_associated_data(&key[64..][..size + 1]).unwrap();
        stream.encrypt(data).unwrap();
        black_box(stream.tag());
    }
}
