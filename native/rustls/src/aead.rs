//! The three ciphers, for records and for packets.

use cyclesmith_crypto::{AesGcm, ChaCha20Poly1305};
use rustls::crypto::cipher::{AeadKey, Iv, Nonce};
use rustls::{ConnectionTrafficSecrets, Error};

pub(crate) const TAG: usize = 16;
pub(crate) const LENGTH_IS_RIGHT: &str = "rustls derives a key of the length that it is told";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cipher {
    Aes128Gcm,
    Aes256Gcm,
    ChaCha20Poly1305,
}

impl Cipher {
    pub(crate) fn key_len(self) -> usize {
        if self == Self::Aes128Gcm { 16 } else { 32 }
    }

    pub(crate) fn keyed(self, key: &AeadKey, iv: Iv) -> Key {
        let expanded = match self {
            Self::ChaCha20Poly1305 => ChaCha20Poly1305::new(key.as_ref()).map(Expanded::ChaCha),
            _ => AesGcm::new(key.as_ref()).map(Expanded::Gcm),
        };
        let expanded = expanded.expect(LENGTH_IS_RIGHT);
        Key { expanded, iv }
    }

    /// For kernel TLS.
    pub(crate) fn secrets(self, key: AeadKey, iv: Iv) -> ConnectionTrafficSecrets {
        match self {
            Self::Aes128Gcm => ConnectionTrafficSecrets::Aes128Gcm { key, iv },
            Self::Aes256Gcm => ConnectionTrafficSecrets::Aes256Gcm { key, iv },
            Self::ChaCha20Poly1305 => ConnectionTrafficSecrets::Chacha20Poly1305 { key, iv },
        }
    }
}

enum Expanded {
    Gcm(AesGcm),
    ChaCha(ChaCha20Poly1305),
}

/// One direction of a connection.
pub(crate) struct Key {
    expanded: Expanded,
    pub(crate) iv: Iv,
}

impl Key {
    #[inline]
    pub(crate) fn seal(
        &self,
        Nonce(nonce): &Nonce,
        header: &[u8],
        data: &mut [u8],
    ) -> Result<[u8; TAG], Error> {
        let tag = match &self.expanded {
            Expanded::Gcm(key) => key.seal(nonce, header, data),
            Expanded::ChaCha(key) => key.seal(nonce, header, data),
        };
        tag.map_err(|_| Error::EncryptError)
    }

    /// `sealed` ends in its tag. Returns the length of the rest.
    #[inline]
    pub(crate) fn open(
        &self,
        Nonce(nonce): &Nonce,
        header: &[u8],
        sealed: &mut [u8],
    ) -> Result<usize, Error> {
        let (data, tag) = sealed
            .split_last_chunk_mut::<TAG>()
            .ok_or(Error::DecryptError)?;
        let opened = match &self.expanded {
            Expanded::Gcm(key) => key.open(nonce, header, &mut *data, tag),
            Expanded::ChaCha(key) => key.open(nonce, header, &mut *data, tag),
        };
        opened.map(|()| data.len()).map_err(|_| Error::DecryptError)
    }
}
