//! The RustCrypto traits: the same generic code gives the same bytes with their type and ours.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};

use aead::inout::InOutBuf;
use aead::{Aead, AeadInOut, Payload};
use cipher::{AlgorithmName, StreamCipherSeek};
use cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher};
use cyclesmith_crypto::rustcrypto as ours;
use digest::block_api::{CoreProxy, EagerHash};
use digest::common::hazmat::SerializableState;
use digest::const_oid::AssociatedOid;
use digest::{Digest, FixedOutputReset, Mac};
use zeroize::ZeroizeOnDrop;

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

/// The usual length, and all that are taken.
pub(crate) fn key_lengths<C: KeyInit>() -> (usize, Vec<usize>) {
    let taken = (0..300).filter(|&len| C::new_from_slice(&bytes(1, len)).is_ok());
    (C::key_size(), taken.collect())
}

pub(crate) fn name<A: AlgorithmName>() -> String {
    struct Name<A>(PhantomData<A>);
    impl<A: AlgorithmName> fmt::Display for Name<A> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            A::write_alg_name(f)
        }
    }
    Name::<A>(PhantomData).to_string()
}

/// What programs ask of RustCrypto's types without naming it.
trait Ordinary: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Ordinary for T {}

const _: () = {
    const fn wiped<T: Ordinary + ZeroizeOnDrop>() {}
    wiped::<ours::Aes128>();
    wiped::<ours::Aes128Ctr>();
    wiped::<ours::Aes128Gcm>();
    wiped::<ours::Sha256>();
    wiped::<ours::HmacSha256>();
    const fn printable<T: Debug>() {}
    printable::<cbc::Encryptor<ours::Aes128>>();
    printable::<hkdf::Hkdf<ours::Sha256>>();
};

#[test]
fn block_ciphers() {
    assert_eq!(ecb::<ours::Aes128>(), ecb::<aes::Aes128>());
    assert_eq!(ecb::<ours::Aes192>(), ecb::<aes::Aes192>());
    assert_eq!(ecb::<ours::Aes256>(), ecb::<aes::Aes256>());
    assert_eq!(key_lengths::<ours::Aes128>(), key_lengths::<aes::Aes128>());
    assert_eq!(name::<ours::Aes192>(), name::<aes::Aes192>());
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

#[test]
fn counter_mode_seeks() {
    fn run<C: StreamCipher + StreamCipherSeek + KeyIvInit>(iv: [u8; 16]) -> Vec<String> {
        let mut cipher = C::new_from_slices(&bytes(1, 16), &iv).unwrap();
        let mut log = vec![format!("{:?}", cipher.try_current_pos::<u64>())];
        for place in [
            5,
            0,
            16,
            47,
            1 << 31,
            (1 << 36) - 3,
            (1 << 68) - 20,
            u128::MAX - 40,
        ] {
            cipher.seek(place);
            for len in [0, 1, 10, 16, 300] {
                let mut data = bytes(2, len);
                let applied = cipher.try_apply_keystream(&mut data);
                let places = (
                    cipher.try_current_pos::<i32>(),
                    cipher.try_current_pos::<u128>(),
                );
                log.push(format!("{applied:?} {data:?} {places:?}"));
            }
        }
        log.push(format!("{:?}", cipher.try_seek(-16)));
        log
    }
    for iv in [[0; 16], [0x5a; 16], [0xff; 16]] {
        assert_eq!(
            run::<ours::Aes128Ctr>(iv),
            run::<ctr::Ctr128BE<aes::Aes128>>(iv)
        );
    }
}

#[test]
fn a_failed_decryption_leaves_its_buffers_as_they_were() {
    fn run<A: AeadInOut + KeyInit>(len: usize) -> Vec<(bool, Vec<u8>)> {
        let (cipher, nonce) = (A::new_from_slice(&bytes(1, 32)).unwrap(), Array::default());
        let mut sealed = bytes(2, len);
        cipher
            .encrypt_in_place(&nonce, b"right", &mut sealed)
            .unwrap();
        let tag = sealed[len..].try_into().unwrap();
        let mut log = Vec::new();
        // The same buffers serve again, as in a program that tries several keys.
        let (mut data, mut output, mut cut) =
            (sealed.clone(), bytes(3, len), sealed[..15].to_vec());
        for aad in [b"wrong", b"right"] {
            let in_place = cipher.decrypt_in_place(&nonce, aad, &mut data);
            let apart = InOutBuf::new(&sealed[..len], &mut output).unwrap();
            let apart = cipher.decrypt_inout_detached(&nonce, aad, apart, &tag);
            let short = cipher.decrypt_in_place(&nonce, aad, &mut cut);
            log.push((in_place.is_ok(), data.clone()));
            log.push((apart.is_ok(), output.clone()));
            log.push((short.is_ok(), cut.clone()));
        }
        log
    }
    for len in [0, 1, 16, 77, 1000] {
        assert_eq!(run::<ours::Aes256Gcm>(len), run::<aes_gcm::Aes256Gcm>(len));
    }
}

/// What other crates build on a hash.
fn built_on<D>() -> Vec<Vec<u8>>
where
    D: EagerHash + CoreProxy + AssociatedOid + AlgorithmName + SerializableState,
    <D as EagerHash>::Core: Sync,
{
    let mut log = vec![D::OID.as_bytes().to_vec(), name::<D>().into_bytes()];
    for len in [0, 1, 55, 64, 111, 128, 300] {
        let (secret, mut key) = (bytes(1, len), vec![0; 150]);
        let hkdf = hkdf::Hkdf::<D>::new(Some(b"salt"), &secret);
        hkdf.expand(&secret, &mut key).unwrap();
        log.push(key.clone());
        pbkdf2::pbkdf2_hmac::<D>(&secret, b"salt", 3, &mut key);
        log.push(key);

        let saved = D::new_with_prefix(&secret).serialize();
        let (core, buffer) = D::deserialize(&saved).unwrap().decompose();
        let resumed = D::compose(core, buffer).chain_update(&secret);
        log.extend([saved.to_vec(), resumed.finalize().to_vec()]);
    }
    let damaged = Array::from_fn(|_| 0xff);
    assert!(D::deserialize(&damaged).is_err());
    log
}

#[test]
fn other_crates_take_our_hashes() {
    macro_rules! alike {
        ($($name:ident $mac:ident in $theirs:ident),+) => {$(
            assert_eq!(built_on::<ours::$name>(), built_on::<$theirs::$name>());
            assert_eq!(name::<ours::$mac>(), name::<hmac::Hmac<$theirs::$name>>());
            assert_eq!(key_lengths::<ours::$mac>(), key_lengths::<hmac::Hmac<$theirs::$name>>());
        )+};
    }
    alike!(Md5 HmacMd5 in md5, Sha1 HmacSha1 in sha1);
    alike!(Sha224 HmacSha224 in sha2, Sha256 HmacSha256 in sha2);
    alike!(Sha384 HmacSha384 in sha2, Sha512 HmacSha512 in sha2);
    alike!(Sha512_224 HmacSha512_224 in sha2, Sha512_256 HmacSha512_256 in sha2);
}

#[test]
fn sponges() {
    fn fixed<D: Digest + FixedOutputReset + AssociatedOid>() -> (Vec<u8>, String) {
        let mut hasher = D::new_with_prefix(b"forgotten");
        hasher.finalize_reset();
        let digest = hasher.chain_update(bytes(1, 300)).finalize();
        (digest.to_vec(), D::OID.to_string())
    }
    fn extendable<X: digest::ExtendableOutput + Default>() -> Vec<u8> {
        let mut output = vec![0; 400];
        X::digest_xof(bytes(1, 300), &mut output);
        output
    }
    assert_eq!(fixed::<ours::Sha3_224>(), fixed::<sha3::Sha3_224>());
    assert_eq!(fixed::<ours::Sha3_256>(), fixed::<sha3::Sha3_256>());
    assert_eq!(fixed::<ours::Sha3_384>(), fixed::<sha3::Sha3_384>());
    assert_eq!(fixed::<ours::Sha3_512>(), fixed::<sha3::Sha3_512>());
    assert_eq!(
        extendable::<ours::Shake128>(),
        extendable::<sha3::Shake128>()
    );
    assert_eq!(
        extendable::<ours::Shake256>(),
        extendable::<sha3::Shake256>()
    );
}

#[test]
fn encapsulation_keys_are_the_librarys() {
    use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
    use ours::kem::{Decapsulate, FromSeed, KeyExport, TryKeyInit};

    let (private, public) = ours::MlKem768::from_seed(&[7; 64].into());
    let key = PrivateKey::from_bytes(KeyKind::MlKem768, &[7; 64]).unwrap();
    let (ciphertext, secret) = key.public_key().encapsulate().unwrap();
    assert_eq!(public.to_bytes()[..], key.public_key().value());
    assert_eq!(private.decapsulate_slice(&ciphertext).unwrap()[..], *secret);
    assert!(ours::EncapsulationKey::<ours::MlKem768>::new(&[0xff; 1184].into()).is_err());
}
