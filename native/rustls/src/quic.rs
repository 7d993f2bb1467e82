//! QUIC's packets and headers (RFC 9001, section 5).

use cyclesmith_crypto::{BlockCipher, ChaCha20};
use rustls::Error;
use rustls::crypto::cipher::{AeadKey, Iv, Nonce};
use rustls::quic::{Algorithm, HeaderProtectionKey, PacketKey, Tag};

use crate::aead::{Cipher, Key, LENGTH_IS_RIGHT, TAG};
use crate::general;

const SAMPLE: usize = 16;

impl Algorithm for Cipher {
    fn packet_key(&self, key: AeadKey, iv: Iv) -> Box<dyn PacketKey> {
        Box::new(Packets(self.keyed(&key, iv), *self))
    }

    fn header_protection_key(&self, key: AeadKey) -> Box<dyn HeaderProtectionKey> {
        Box::new(match self {
            Self::ChaCha20Poly1305 => Headers::ChaCha(key),
            _ => Headers::Aes(
                BlockCipher::new(cyclesmith_crypto::Cipher::Aes, key.as_ref())
                    .expect(LENGTH_IS_RIGHT),
            ),
        })
    }

    fn aead_key_len(&self) -> usize {
        self.key_len()
    }
}

struct Packets(Key, Cipher);

impl PacketKey for Packets {
    fn encrypt_in_place(
        &self,
        number: u64,
        header: &[u8],
        payload: &mut [u8],
    ) -> Result<Tag, Error> {
        self.encrypt_in_place_for_path(0, number, header, payload)
    }

    fn encrypt_in_place_for_path(
        &self,
        path: u32,
        number: u64,
        header: &[u8],
        payload: &mut [u8],
    ) -> Result<Tag, Error> {
        let tag = (self.0).seal(&Nonce::for_path(path, &self.0.iv, number), header, payload)?;
        Ok(tag[..].into())
    }

    fn decrypt_in_place<'a>(
        &self,
        number: u64,
        header: &[u8],
        payload: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        self.decrypt_in_place_for_path(0, number, header, payload)
    }

    fn decrypt_in_place_for_path<'a>(
        &self,
        path: u32,
        number: u64,
        header: &[u8],
        payload: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        let len = (self.0).open(&Nonce::for_path(path, &self.0.iv, number), header, payload)?;
        Ok(&payload[..len])
    }

    fn tag_len(&self) -> usize {
        TAG
    }

    /// This and the next are from section 6.6.
    fn confidentiality_limit(&self) -> u64 {
        match self.1 {
            Cipher::ChaCha20Poly1305 => u64::MAX,
            _ => 1 << 23,
        }
    }

    fn integrity_limit(&self) -> u64 {
        match self.1 {
            Cipher::ChaCha20Poly1305 => 1 << 36,
            _ => 1 << 52,
        }
    }
}

enum Headers {
    Aes(BlockCipher),
    ChaCha(AeadKey),
}

impl Headers {
    fn mask(&self, mut sample: [u8; SAMPLE]) -> Result<[u8; SAMPLE], cyclesmith_crypto::Error> {
        match self {
            Self::Aes(key) => key.encrypt_ecb(&mut sample).map(|()| sample),
            Self::ChaCha(key) => {
                let [a, b, c, d, nonce @ ..] = sample;
                let (mut stream, mut mask) = (ChaCha20::new(key.as_ref(), &nonce)?, [0; SAMPLE]);
                stream.seek(64 * u64::from(u32::from_le_bytes([a, b, c, d])))?;
                stream.apply(&mut mask).map(|()| mask)
            }
        }
    }

    /// The first byte, once it is plain, says how much of `number` is the packet's number.
    fn apply(
        &self,
        sample: &[u8],
        first: &mut u8,
        number: &mut [u8],
        is_protected: bool,
    ) -> Result<(), Error> {
        let sample = sample
            .try_into()
            .map_err(|_| general("a header's sample has 16 bytes"))?;
        if number.len() > 4 {
            return Err(general("a packet's number has at most 4 bytes"));
        }
        let [for_first, for_number @ ..] = self.mask(sample).map_err(general)?;
        let is_long = *first & 0x80 != 0;
        let before = *first;
        *first ^= for_first & if is_long { 0x0f } else { 0x1f };
        let last = if is_protected { *first } else { before } & 3;
        for (index, (byte, mask)) in (0..).zip(number.iter_mut().zip(for_number)) {
            // No branch, since the length is meant to be hidden.
            *byte ^= mask & !((last as i8 - index) >> 7) as u8;
        }
        Ok(())
    }
}

impl HeaderProtectionKey for Headers {
    fn encrypt_in_place(
        &self,
        sample: &[u8],
        first: &mut u8,
        number: &mut [u8],
    ) -> Result<(), Error> {
        self.apply(sample, first, number, false)
    }

    fn decrypt_in_place(
        &self,
        sample: &[u8],
        first: &mut u8,
        number: &mut [u8],
    ) -> Result<(), Error> {
        self.apply(sample, first, number, true)
    }

    fn sample_len(&self) -> usize {
        SAMPLE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes<const N: usize>(digits: &str) -> [u8; N] {
        hex::decode(digits).unwrap().try_into().unwrap()
    }

    /// RFC 9001, A.5.
    #[test]
    fn a_short_packet_under_chacha_is_the_rfcs() {
        let key = bytes::<32>("c6d98ff3441c3fe1b2182094f69caa2ed4b716b65488960a7a984979fb23e1c8");
        let iv = Iv::new(bytes("e0459b3474bdd0e44a41c144"));
        let packets = Cipher::ChaCha20Poly1305.packet_key(key.into(), iv);
        let (mut header, mut payload) = (bytes::<4>("4200bff4"), [1]);
        let tag = packets
            .encrypt_in_place(654_360_564, &header, &mut payload)
            .unwrap();
        assert_eq!(
            [&payload, tag.as_ref()].concat(),
            bytes::<17>("655e5cd55c41f69080575d7999c25a5bfb")
        );

        let key = bytes::<32>("25a282b9e82f06f21f488917a4fc8f1b73573685608597d0efcb076b0ab7a7a4");
        let headers = Cipher::ChaCha20Poly1305.header_protection_key(key.into());
        let [first, number @ ..] = &mut header;
        headers
            .encrypt_in_place(tag.as_ref(), first, number)
            .unwrap();
        assert_eq!(header, bytes("4cfe4189"));
        let [first, number @ ..] = &mut bytes::<5>("4cfe418965");
        headers
            .decrypt_in_place(tag.as_ref(), first, number)
            .unwrap();
        assert_eq!((*first, *number), (0x42, bytes("00bff465")));
    }

    /// RFC 9001, A.2.
    #[test]
    fn an_initial_header_is_the_rfcs() {
        let suite = crate::cipher_suite::TLS13_AES_128_GCM_SHA256
            .tls13()
            .unwrap()
            .quic_suite()
            .unwrap();
        let keys = suite.keys(
            &bytes::<8>("8394c8f03e515708"),
            rustls::Side::Client,
            rustls::quic::Version::V1,
        );
        let (sample, mut header) = (
            bytes::<16>("d1b1c98dd7689fb8ec11d242b123dc9b"),
            bytes::<5>("c300000002"),
        );
        let [first, number @ ..] = &mut header;
        keys.local
            .header
            .encrypt_in_place(&sample, first, number)
            .unwrap();
        assert_eq!(header, bytes("c07b9aec34"));
    }
}
