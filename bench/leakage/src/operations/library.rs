//! The library's calls that belong to no entry of the registry.

use std::hint::black_box;

use cyclesmith_crypto::batch::{self, BatchAead, CbcHmac, CbcHmacJob, OpenJob, SealJob};
use cyclesmith_crypto::public_key::{KeyKind, Oaep, PrivateKey, Zeroizing};
use cyclesmith_crypto::rustcrypto::digest::KeyInit;
use cyclesmith_crypto::rustcrypto::{HmacSha256, HmacSha512};
use cyclesmith_crypto::{
    Aead, AesGcm, Backend, ChaCha20Poly1305, Cipher, Error, GcmSealer, Hash, Hkdf, Hmac, hazmat,
};

use super::{LENGTHS, List, SESSION_BYTES};
use crate::residue::watched;

pub(super) fn add(list: &mut List) {
    let fastest = |backends: Vec<Backend>| backends[0];
    list.keyed_on("cbc-hmac", fastest(Cipher::Aes.backends()), true, cbc_hmac);
    list.keyed("gcm short tag", Cipher::Aes.backends(), true, short_tag);
    list.keyed("gcm packets", AesGcm::backends(), true, packets::<AesGcm>);
    let backends = ChaCha20Poly1305::backends;
    list.keyed(
        "chacha20-poly1305 packets",
        backends(),
        true,
        packets::<ChaCha20Poly1305>,
    );
    list.keyed("chacha20-poly1305 pieces", backends(), true, pieces);
    for &hash in Hash::ALL {
        let work = move |backend, key: &[u8], data: &mut [u8]| derive(hash, backend, key, data);
        let name = format!("{} keys", hash.name());
        list.keyed(&name, hash.backends(), true, work);
    }
    list.keyed_on("hmac keys", Backend::Scalar, false, |_, key, _| {
        for key in [&key[..32], key] {
            for &hash in Hash::ALL {
                watched(|| Hmac::new(hash, key));
            }
            watched(|| HmacSha256::new_from_slice(key)).unwrap();
            watched(|| HmacSha512::new_from_slice(key)).unwrap();
        }
    });
    let rsa = KeyKind::Rsa.backends();
    list.stack_alone("rsa new key", rsa[..1].into(), |_, _| {
        watched(|| PrivateKey::generate_rsa(2048)).unwrap();
    });
    list.stack_alone("rsa given seed", rsa, |backend, secrets| {
        let (key, oaep) = (secrets.rsa().with_backend(backend), Oaep::new(Hash::Sha512));
        let (key, mut seed) = (key.unwrap(), Zeroizing::new([0; 64]));
        seed.copy_from_slice(&secrets.bytes(64));
        watched(|| hazmat::encrypt_with_seed(key.public_key(), oaep, b"", &*seed)).unwrap();
    });
}

fn cbc_hmac(_: Backend, key: &[u8], message: &mut [u8]) {
    let key = watched(|| CbcHmac::new(Cipher::Aes, &key[..16], Hash::Sha256, &key[16..32]));
    let key = Box::new(key.unwrap());
    // With no room for the padding, so that it must move.
    let mut data = Zeroizing::new(message[..100].to_vec());
    let jobs = &mut [CbcHmacJob::new(&key, &[1; 16], b"header", &mut data).unwrap()];
    batch::seal_cbc_hmac(jobs);
    assert_eq!(batch::open_cbc_hmac(jobs), [Ok(())]);
}

fn packets<K: BatchAead>(backend: Backend, secret: &[u8], message: &mut [u8]) {
    const COUNT: usize = 9;
    let keys = [0, 1, 2].map(|start| K::with_backend(backend, &secret[start..][..32]).unwrap());
    let mut packets = Vec::from_iter(
        message
            .chunks_mut(SESSION_BYTES)
            .take(COUNT)
            .zip(1..)
            .map(|(slot, count)| &mut slot[..35 * count]),
    );
    // Not on the heap, since tags differ with the key.
    let mut pairs = packets.iter_mut().zip(keys.iter().cycle());
    let mut jobs = [(); COUNT].map(|()| {
        let (data, key) = pairs.next().unwrap();
        SealJob::new(key, &[1; 12], b"header", &mut **data).unwrap()
    });
    batch::seal(&mut jobs);
    let tags: [[u8; 16]; COUNT] =
        std::array::from_fn(|index| jobs[index].tag().try_into().unwrap());
    let jobs = packets.iter_mut().zip(keys.iter().cycle()).zip(&tags);
    let jobs = jobs.map(|((data, key), tag)| {
        OpenJob::new(key, &[1; 12], b"header", &mut **data, tag).unwrap()
    });
    assert_eq!(batch::open(&mut Vec::from_iter(jobs)), [Ok(()); COUNT]);
}

fn pieces(backend: Backend, secret: &[u8], message: &mut [u8]) {
    let mut stream =
        Box::new(hazmat::ChaChaStream::with_backend(backend, &secret[..32], &[1; 12]).unwrap());
    for length in LENGTHS {
        stream.encrypt(&mut message[..length + 5]).unwrap();
    }
    assert_eq!(stream.verify(&secret[40..56]), Err(Error::Authentication));
}

fn short_tag(backend: Backend, secret: &[u8], message: &mut [u8]) {
    let key = AesGcm::with_backend(backend, &secret[..16]).unwrap();
    let mut sealer = Box::new(GcmSealer::new(key.clone(), &[1; 12]).unwrap());
    sealer.encrypt(&mut message[..21]).unwrap();
    black_box(&sealer);
    let key = key.with_tag_len(12).unwrap();
    let forged = key.open(&[1; 12], b"", &mut [0; 5], &secret[40..52]);
    assert_eq!(forged, Err(Error::Authentication));
}

/// HMAC's setup from a short key and from one longer than any block, and HKDF.
fn derive(hash: Hash, backend: Backend, key: &[u8], output: &mut [u8]) {
    for key in [&key[..32], key] {
        let key = Box::new(watched(|| Hmac::with_backend(hash, backend, key)).unwrap());
        let tag = black_box(&key).tag(b"");
        black_box(black_box(tag) == tag);
    }
    let derived = black_box(Box::new(watched(|| Hkdf::new(hash, b"salt", key))));
    watched(|| derived.expand(b"", &mut output[..70])).unwrap();
}
