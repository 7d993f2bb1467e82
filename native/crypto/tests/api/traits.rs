//! The RustCrypto traits: the same generic code gives the same bytes with their type and ours.

use aead::{Aead, Payload};
use cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher};
use cyclesmith_crypto::rustcrypto as ours;
use digest::{Digest, FixedOutputReset, Mac};

use crate::support::bytes;

pub(crate) fn ecb<C: BlockCipherEncrypt + BlockCipherDecrypt + KeyInit>() -> Vec<u8> {
    let cipher = C::new_from_slice(&bytes(1, C::key_size())).unwrap();
    let (plain, mut output) = (bytes(2, 37 * 16), vec![0; 37 * 16]);
    let blocks = Array::slice_as_chunks_mut(&mut output).0;
    cipher
        .encrypt_blocks_b2b(Array::slice_as_chunks(&plain).0, blocks)
        .unwrap();
    cipher.decrypt_blocks(&mut blocks[1..20]);
    cipher.encrypt_block(&mut blocks[0]);
    output
}

#[test]
fn block_ciphers() {
    assert_eq!(ecb::<ours::Aes128>(), ecb::<aes::Aes128>());
    assert_eq!(ecb::<ours::Aes192>(), ecb::<aes::Aes192>());
    assert_eq!(ecb::<ours::Aes256>(), ecb::<aes::Aes256>());
    assert!(ours::Aes128::new_from_slice(&[0; 32]).is_err());
}

#[test]
fn stream_ciphers() {
    fn run<C: StreamCipher + KeyIvInit>() -> Vec<u8> {
        let mut cipher = C::new_from_slices(&bytes(1, 32), &bytes(2, 16)).unwrap();
        let mut data = bytes(3, 100);
        cipher.apply_keystream(&mut data[..33]);
        cipher.write_keystream(&mut data[33..]);
        data
    }
    assert_eq!(
        run::<ours::Aes256Ctr>(),
        run::<ctr::Ctr128BE<aes::Aes256>>()
    );
    assert_eq!(
        run::<ctr::Ctr128BE<ours::Aes256>>(),
        run::<ctr::Ctr128BE<aes::Aes256>>()
    );
}

#[test]
fn aeads() {
    fn run<A: Aead + KeyInit>() -> Vec<u8> {
        let cipher = A::new_from_slice(&bytes(1, 16)).unwrap();
        let (nonce, aad) = (Array::default(), b"aad".as_slice());
        let sealed = cipher
            .encrypt(
                &nonce,
                Payload {
                    msg: b"message",
                    aad,
                },
            )
            .unwrap();
        assert_eq!(
            cipher
                .decrypt(&nonce, Payload { msg: &sealed, aad })
                .unwrap(),
            b"message"
        );
        assert!(cipher.decrypt(&nonce, sealed.as_slice()).is_err());
        sealed
    }
    assert_eq!(run::<ours::Aes128Gcm>(), run::<aes_gcm::Aes128Gcm>());
}

#[test]
fn digests_and_macs() {
    fn digest<D: Digest + FixedOutputReset>() -> Vec<u8> {
        let mut hasher = D::new_with_prefix(b"first");
        let first = hasher.finalize_reset();
        hasher.chain_update(first).finalize().to_vec()
    }
    fn mac<M: Mac + KeyInit + FixedOutputReset>() -> Vec<u8> {
        let mut mac = M::new_from_slice(b"key").unwrap().chain_update(b"first");
        let first = mac.finalize_reset().into_bytes();
        mac.chain_update(first).finalize().into_bytes().to_vec()
    }
    assert_eq!(digest::<ours::Md5>(), digest::<md5::Md5>());
    assert_eq!(digest::<ours::Sha384>(), digest::<sha2::Sha384>());
    assert_eq!(
        mac::<ours::HmacSha256>(),
        mac::<hmac::HmacReset<sha2::Sha256>>()
    );
}
