//! The records of TLS 1.3 (RFC 8446, section 5.2) and of TLS 1.2 (RFC 5288 and RFC 7905).

use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, KeyBlockShape, MessageDecrypter,
    MessageEncrypter, NONCE_LEN, Nonce, OutboundOpaqueMessage, OutboundPlainMessage,
    PrefixedPayload, Tls12AeadAlgorithm, Tls13AeadAlgorithm, UnsupportedOperationError,
    make_tls12_aad, make_tls13_aad,
};
use rustls::{ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion};

use crate::aead::{Cipher, Key, TAG};

const LONGEST_PLAINTEXT: usize = 1 << 14;

type Secrets = Result<ConnectionTrafficSecrets, UnsupportedOperationError>;

impl Tls13AeadAlgorithm for Cipher {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(Tls13(self.keyed(&key, iv)))
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        Box::new(Tls13(self.keyed(&key, iv)))
    }

    fn key_len(&self) -> usize {
        Self::key_len(*self)
    }

    fn extract_keys(&self, key: AeadKey, iv: Iv) -> Secrets {
        Ok(self.secrets(key, iv))
    }
}

struct Tls13(Key);

impl MessageEncrypter for Tls13 {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        number: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let len = self.encrypted_payload_len(message.payload.len());
        let mut record = PrefixedPayload::with_capacity(len);
        record.extend_from_chunks(&message.payload);
        record.extend_from_slice(&message.typ.to_array());
        let tag = (self.0).seal(
            &Nonce::new(&self.0.iv, number),
            &make_tls13_aad(len),
            record.as_mut(),
        )?;
        record.extend_from_slice(&tag);
        // Every record claims to be data of the version before.
        Ok(OutboundOpaqueMessage::new(
            ContentType::ApplicationData,
            ProtocolVersion::TLSv1_2,
            record,
        ))
    }

    fn encrypted_payload_len(&self, len: usize) -> usize {
        len + 1 + TAG
    }
}

impl MessageDecrypter for Tls13 {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        number: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let header = make_tls13_aad(record.payload.len());
        let len = (self.0).open(
            &Nonce::new(&self.0.iv, number),
            &header,
            &mut record.payload,
        )?;
        record.payload.truncate(len);
        record.into_tls13_unpadded_message()
    }
}

impl Cipher {
    /// The end of the nonce, which GCM sends before each record.
    fn explicit_len(self) -> usize {
        if self == Self::ChaCha20Poly1305 { 0 } else { 8 }
    }

    fn tls12(self, key: &AeadKey, fixed: &[u8], explicit: &[u8]) -> Box<Tls12> {
        Box::new(Tls12 {
            key: self.keyed(key, joined(fixed, explicit)),
            explicit_len: self.explicit_len(),
        })
    }
}

fn joined(fixed: &[u8], explicit: &[u8]) -> Iv {
    let mut iv = [0; NONCE_LEN];
    iv[..fixed.len()].copy_from_slice(fixed);
    iv[NONCE_LEN - explicit.len()..].copy_from_slice(explicit);
    Iv::new(iv)
}

impl Tls12AeadAlgorithm for Cipher {
    fn encrypter(&self, key: AeadKey, fixed: &[u8], explicit: &[u8]) -> Box<dyn MessageEncrypter> {
        self.tls12(&key, fixed, explicit)
    }

    fn decrypter(&self, key: AeadKey, fixed: &[u8]) -> Box<dyn MessageDecrypter> {
        self.tls12(&key, fixed, &[])
    }

    fn key_block_shape(&self) -> KeyBlockShape {
        KeyBlockShape {
            enc_key_len: Self::key_len(*self),
            fixed_iv_len: NONCE_LEN - self.explicit_len(),
            explicit_nonce_len: self.explicit_len(),
        }
    }

    fn extract_keys(&self, key: AeadKey, fixed: &[u8], explicit: &[u8]) -> Secrets {
        Ok(self.secrets(key, joined(fixed, explicit)))
    }
}

struct Tls12 {
    key: Key,
    explicit_len: usize,
}

impl MessageEncrypter for Tls12 {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        number: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let (nonce, len) = (Nonce::new(&self.key.iv, number), message.payload.len());
        let header = make_tls12_aad(number, message.typ, message.version, len);
        let mut record = PrefixedPayload::with_capacity(self.encrypted_payload_len(len));
        record.extend_from_slice(&nonce.0[NONCE_LEN - self.explicit_len..]);
        record.extend_from_chunks(&message.payload);
        let tag = self
            .key
            .seal(&nonce, &header, &mut record.as_mut()[self.explicit_len..])?;
        record.extend_from_slice(&tag);
        Ok(OutboundOpaqueMessage::new(
            message.typ,
            message.version,
            record,
        ))
    }

    fn encrypted_payload_len(&self, len: usize) -> usize {
        self.explicit_len + len + TAG
    }
}

impl MessageDecrypter for Tls12 {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        number: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let start = self.explicit_len;
        let len = (record.payload.len().checked_sub(start + TAG)).ok_or(Error::DecryptError)?;
        let header = make_tls12_aad(number, record.typ, record.version, len);
        let (explicit, sealed) = record.payload.split_at_mut(start);
        let mut nonce = Nonce::new(&self.key.iv, number);
        nonce.0[NONCE_LEN - start..].copy_from_slice(explicit);
        match self.key.open(&nonce, &header, sealed)? {
            ..=LONGEST_PLAINTEXT => Ok(record.into_plain_message_range(start..start + len)),
            _ => Err(Error::PeerSentOversizedRecord),
        }
    }
}
