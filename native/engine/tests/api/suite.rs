//! A session of every kind, with what it should make.

use cyclesmith_engine::crypto::batch::{self, CbcHmac, CbcHmacJob};
use cyclesmith_engine::crypto::{
    Aead, AesGcm, AesXts, BlockCipher, ChaCha20Poly1305, Cipher, Hash, Hmac, Rc4,
};
use cyclesmith_engine::{Key, Request, SessionId};

pub(crate) const KINDS: u64 = 13;

pub(crate) fn bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub(crate) fn key(number: u64) -> Key {
    let secret = bytes(number, 32);
    let block = |cipher, len| BlockCipher::new(cipher, &secret[..len]).unwrap();
    match number % KINDS {
        0 => Key::Gcm(AesGcm::new(&secret).unwrap()),
        1 => Key::Gcm(AesGcm::new(&secret[..16]).unwrap()),
        2 => Key::Xts(AesXts::new(&secret).unwrap()),
        3 => Key::Ecb(block(Cipher::Idea, 16)),
        4 => Key::Cbc(block(Cipher::Aes, 16)),
        5 => Key::Cbc(block(Cipher::Aes, 32)),
        6 => Key::Cbc(block(Cipher::TripleDes, 24)),
        7 => Key::Ctr(block(Cipher::Aes, 24)),
        8 => Key::CbcHmac(
            CbcHmac::new(Cipher::Aes, &secret[..16], Hash::Sha1, &secret[16..]).unwrap(),
        ),
        9 => Key::Hmac(Hmac::new(Hash::Sha256, &secret)),
        10 => Key::Hmac(Hmac::new(Hash::Md5, &secret)),
        12 => Key::ChaCha20Poly1305(ChaCha20Poly1305::new(&secret).unwrap()),
        _ => Key::Rc4(Box::new(Rc4::new(&secret).unwrap())),
    }
}

/// A seeded message for `key`.
pub(crate) struct Message {
    pub(crate) iv: Vec<u8>,
    associated_data: Vec<u8>,
    pub(crate) plain: Vec<u8>,
}

impl Message {
    pub(crate) fn new(key: &Key, seed: u64) -> Self {
        let (iv_len, associated_len, unit) = match key {
            Key::Gcm(_) => (12 + seed as usize % 2 * 9, seed as usize % 40, 1),
            Key::ChaCha20Poly1305(_) => (12, seed as usize % 40, 1),
            Key::CbcHmac(_) => (16, seed as usize % 40, 1),
            Key::Cbc(cipher) => (cipher.cipher().block_len(), 0, 16),
            Key::Xts(_) | Key::Ctr(_) => (16, 0, 1),
            _ => (0, 0, 8),
        };
        let len = fastrand::Rng::with_seed(seed).usize(16..200) / unit * unit;
        Self {
            iv: bytes(seed, iv_len),
            associated_data: bytes(!seed, associated_len),
            plain: bytes(seed ^ 1, len),
        }
    }

    /// The request that encrypts or authenticates it.
    pub(crate) fn forward(&self, key: &Key, tag: u64, session: SessionId) -> Request {
        match key {
            Key::Hmac(_) => Request::mac(tag, session, self.plain.clone()),
            _ => Request::encrypt(tag, session, &self.iv, self.plain.clone())
                .associated_data(&self.associated_data),
        }
    }

    /// The request that gets it back from `sealed`.
    pub(crate) fn backward(
        &self,
        key: &Key,
        tag: u64,
        session: SessionId,
        sealed: Vec<u8>,
    ) -> Request {
        match key {
            Key::Hmac(_) => Request::verify(tag, session, sealed),
            _ => Request::decrypt(tag, session, &self.iv, sealed)
                .associated_data(&self.associated_data),
        }
    }

    /// What [`Message::forward`] should give.
    pub(crate) fn sealed(&self, key: &mut Key) -> Vec<u8> {
        let (mut iv, mut data) = (self.iv.clone(), self.plain.clone());
        match key {
            Key::Gcm(gcm) => {
                let tag = gcm.seal(&iv, &self.associated_data, &mut data).unwrap();
                data.extend(tag);
            }
            Key::ChaCha20Poly1305(key) => {
                key.seal_vec(&iv, &self.associated_data, &mut data).unwrap()
            }
            Key::Xts(xts) => xts.encrypt(&iv.try_into().unwrap(), &mut data).unwrap(),
            Key::Ecb(cipher) => cipher.encrypt_ecb(&mut data).unwrap(),
            Key::Cbc(cipher) => cipher.encrypt_cbc(&mut iv, &mut data).unwrap(),
            Key::Ctr(cipher) => cipher.apply_ctr(&mut iv, &mut data).unwrap(),
            Key::CbcHmac(key) => batch::seal_cbc_hmac(&mut [CbcHmacJob::new(
                key,
                &iv,
                &self.associated_data,
                &mut data,
            )
            .unwrap()]),
            Key::Hmac(key) => data.extend_from_slice(&key.tag(&self.plain)),
            Key::Rc4(stream) => stream.apply(&mut data),
            _ => unreachable!("the suite has no such key"),
        }
        data
    }
}
