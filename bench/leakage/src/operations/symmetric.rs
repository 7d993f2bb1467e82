//! The registry's ciphers, AEADs, hashes and MACs.

use std::hint::black_box;

use cyclesmith_crypto::public_key::Zeroizing;
use cyclesmith_crypto::{Backend, Error, Hash};
use cyclesmith_registry::{Aead, Algorithm, Cipher, Digest, Direction, Message};

use super::{LENGTHS, List, SESSION_BYTES, SESSIONS};
use crate::residue::watched;

/// A counter that starts here carries through several bytes.
const IV: [u8; 32] = [0xfe; 32];

pub(super) fn add_cipher(list: &mut List, algorithm: &Algorithm, cipher: &'static dyn Cipher) {
    let (name, constant_time) = (&algorithm.name, cipher.is_constant_time());
    let alone = move |backend, key: &[u8], data: &mut [u8]| messages(cipher, backend, key, data);
    list.keyed(name, cipher.backends(), constant_time, alone);
    // One batch kernel serves all the key sizes of a cipher.
    if (algorithm.representative || algorithm.benchmarked)
        && cipher.batch(None, &[]).unwrap().is_some()
    {
        let batch = move |backend, key: &[u8], data: &mut [u8]| batch(cipher, backend, key, data);
        let name = format!("{name} batch");
        list.keyed(&name, cipher.backends(), constant_time, batch);
    }
}

fn messages(cipher: &dyn Cipher, backend: Backend, key: &[u8], message: &mut [u8]) {
    let (key, iv) = (&key[..cipher.key_len().usual()], &IV[..cipher.iv_len()]);
    let mut key = watched(|| cipher.key(Some(backend), key)).unwrap();
    assert_eq!(key.backend(), backend);
    if cipher.is_its_own_inverse() {
        let mut stream = key.stream(Direction::Encrypt, iv).unwrap();
        for length in LENGTHS {
            stream.apply((&mut message[3..length]).into()).unwrap();
        }
        return key.encrypt(iv, (&mut message[..53]).into()).unwrap();
    }
    let tails: &[usize] = match cipher.padding() {
        Some(_) => &[0],
        None => &[0, 5],
    };
    for length in LENGTHS {
        for tail in tails {
            let data = &mut message[..length + tail];
            key.encrypt(iv, data.into()).unwrap();
            key.decrypt(iv, data.into()).unwrap();
        }
    }
}

/// Each session's key, which is one of three.
fn session_keys(secret: &[u8], len: usize) -> [&[u8]; SESSIONS] {
    std::array::from_fn(|session| &secret[session % 3..][..len])
}

/// A message for each session, of `len(session)` bytes.
fn sessions<'a>(
    iv: &'a [u8],
    bytes: &'a mut [u8],
    len: impl Fn(usize) -> usize,
) -> Vec<Message<'a>> {
    let slots = bytes.chunks_mut(SESSION_BYTES).enumerate();
    let message = |(session, slot): (usize, &'a mut [u8])| Message {
        iv,
        data: &mut slot[..len(session)],
    };
    slots.map(message).collect()
}

fn batch(cipher: &dyn Cipher, backend: Backend, key: &[u8], message: &mut [u8]) {
    let keys = session_keys(key, cipher.key_len().usual());
    let batch = watched(|| cipher.batch(Some(backend), &keys));
    let (batch, iv) = (batch.unwrap().unwrap(), &IV[..cipher.iv_len()]);
    let mut messages = sessions(iv, message, |session| 128 - session % 4 * 16);
    // A small batch has a kernel of its own.
    for count in [SESSIONS, 4] {
        let mut chained = Zeroizing::new(Vec::with_capacity(count * iv.len()));
        (batch.encrypt(&mut messages[..count], Some(&mut chained))).unwrap();
    }
}

pub(super) fn add_aead(list: &mut List, algorithm: &Algorithm, aead: &'static dyn Aead) {
    // One key size is enough to check the nonces of another length.
    let lens = aead.nonce_lens();
    let unusual = lens[1..].last().filter(|_| algorithm.representative);
    for (suffix, len) in [("", Some(&lens[0])), (" long nonce", unusual)] {
        if let Some(&len) = len {
            let work = move |backend, key: &[u8], data: &mut [u8]| {
                seal_and_open(aead, backend, key, &IV[..len], data);
            };
            let name = format!("{}{suffix}", algorithm.name);
            list.keyed(&name, aead.backends(), true, work);
        }
    }
}

fn seal_and_open(aead: &dyn Aead, backend: Backend, key: &[u8], nonce: &[u8], message: &mut [u8]) {
    let (secret, header) = (&key[..aead.key_len()], &key[40..]);
    let key = watched(|| aead.key(Some(backend), secret)).unwrap();
    assert_eq!(key.backend(), backend);
    let mut stream = aead.stream(backend, secret, nonce, b"").unwrap();
    for length in LENGTHS {
        let data = &mut message[..length + 5];
        let tag = key.seal(nonce, header, data.into()).unwrap();
        (key.open(nonce, header, data.into(), &tag[..key.tag_len()])).unwrap();
        if let Some(stream) = &mut stream {
            stream.encrypt(data.into()).unwrap();
        }
    }
    let forged = key.open(nonce, b"", (&mut [0; 5]).into(), &header[..key.tag_len()]);
    assert_eq!(forged, Err(Error::Authentication));
}

pub(super) fn add_digest(list: &mut List, algorithm: &Algorithm, digest: &'static dyn Digest) {
    let alone = move |backend, key: &[u8], message: &mut [u8]| match digest.key_len() {
        0 => hash(digest, backend, message),
        _ => authenticate(digest, backend, key, message),
    };
    list.keyed(&algorithm.name, digest.backends(), true, alone);
    if let Some(backends) = digest.batch_backends() {
        let together = move |backend, key: &[u8], message: &mut [u8]| {
            let batch = digest.batch(Some(backend), &session_keys(key, 32));
            let messages = sessions(&[], message, |session| session * 9);
            let mut outputs = batch.unwrap().unwrap().digests(&messages);
            // Results are the caller's to wipe.
            outputs.fill(Hash::Sha512.digest(b""));
            black_box(outputs);
        };
        let name = format!("{} batch", algorithm.name);
        list.keyed(&name, backends, true, together);
    }
}

fn hash(digest: &dyn Digest, backend: Backend, message: &[u8]) {
    let key = digest.key(Some(backend), &[]).unwrap();
    assert_eq!(key.backend(), backend);
    let mut stream = key.stream();
    for length in LENGTHS {
        stream.update(&message[..length]);
    }
    stream.digest(black_box(&mut [0; 64]));
}

/// Key setup is not watched here. A MAC's key holds its state inline, and the registry's move of it
/// to the heap leaves a copy on the stack, so `library.rs` watches the constructor itself.
fn authenticate(digest: &dyn Digest, backend: Backend, secret: &[u8], message: &[u8]) {
    let message = &message[..200];
    let key = digest.key(Some(backend), &secret[..digest.key_len()]);
    let (key, mut tag) = (key.unwrap(), [0; 64]);
    assert_eq!(key.backend(), backend);
    key.digest(message, &mut tag);
    let mut stream = key.stream();
    stream.update(message);
    black_box(&stream);
    let tag = &tag[..digest.output_len()];
    assert_eq!(key.verify(message, tag), Some(true));
    assert_eq!(key.verify(b"", tag), Some(false));
}
