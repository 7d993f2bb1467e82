use cyclesmith_crypto::public_key::{
    Error, Group, KeyKind, NamedGroup, Oaep, PrivateKey, PublicKey, Scheme, SignRequest, sign_batch,
};
use cyclesmith_crypto::{Backend, Hash, hazmat};
use num_bigint::BigUint;

use super::RSA;
use crate::support::{bytes, unhex};

const V15: Scheme = Scheme::Pkcs1v15(Hash::Sha256);

/// `n`, `e`, `d`, `p` and `q`.
fn numbers(key: &PrivateKey) -> [BigUint; 5] {
    let der = key.to_der();
    let info = pkcs8::PrivateKeyInfoRef::try_from(&der[..]).unwrap();
    let key = pkcs1::RsaPrivateKeyRef::try_from(info.private_key).unwrap();
    [
        key.modulus,
        key.public_exponent,
        key.private_exponent,
        key.prime1,
        key.prime2,
    ]
    .map(|number| BigUint::from_bytes_be(number.as_bytes()))
}

fn assemble(numbers: [&BigUint; 5]) -> Result<PrivateKey, Error> {
    let [n, e, d, p, q] = numbers.map(BigUint::to_bytes_be);
    PrivateKey::rsa(&n, &e, &d, Some([&p, &q]))
}

#[test]
fn raw_operations_agree_with_an_independent_crate() {
    let odd_size = PrivateKey::generate_rsa(2051).unwrap();
    assert_eq!(odd_size.public_key().bits(), 2051);
    // One prime of each key, so that the two differ in their counts of limbs, either way round.
    let ([_, e, _, p, _], [.., q, _]) = (numbers(&RSA), numbers(&odd_size));
    let (n, d) = (&p * &q, e.modinv(&((&p - 1u8) * (&q - 1u8))).unwrap());
    let mixed = [[&n, &e, &d, &p, &q], [&n, &e, &d, &q, &p]].map(|all| assemble(all).unwrap());
    for key in [&*RSA, &odd_size, &mixed[0], &mixed[1]] {
        let ([n, _, d, p, q], len) = (numbers(key), key.public_key().value().len());
        let fixed = |number: &BigUint| {
            let bytes = number.to_bytes_be();
            [vec![0; len - bytes.len()], bytes].concat()
        };
        let random = BigUint::from_bytes_be(&bytes(1, len)) % &n;
        for input in [0u8.into(), 1u8.into(), &n - 1u8, p, q, random] {
            let expected = fixed(&input.modpow(&d, &n));
            for backend in KeyKind::Rsa.backends() {
                let key = key.clone().with_backend(backend).unwrap();
                assert_eq!(
                    *hazmat::rsa_private(&key, &fixed(&input)).unwrap(),
                    expected
                );
                assert_eq!(
                    hazmat::rsa_public(key.public_key(), &expected),
                    Ok(fixed(&input))
                );
            }
        }
    }
}

#[test]
fn a_batch_of_mixed_keys_gives_what_single_calls_do() {
    let longer = PrivateKey::generate_rsa(2300).unwrap();
    let scalar = RSA.clone().with_backend(Backend::Scalar).unwrap();
    let dh = PrivateKey::generate_dh(&Group::named(NamedGroup::Ffdhe2048)).unwrap();
    let keys = [
        &*RSA, &longer, &RSA, &dh, &RSA, &scalar, &longer, &RSA, &RSA,
    ];
    let digests: Vec<_> = (0..9)
        .map(|i| bytes(i, if i == 4 { 31 } else { 32 }))
        .collect();
    let both = || keys.iter().zip(&digests);
    let singly: Vec<_> = both()
        .map(|(key, digest)| key.sign_digest(V15, digest))
        .collect();
    assert_eq!(singly.iter().flatten().count(), 7);
    let requests: Vec<_> = both()
        .map(|(key, digest)| SignRequest::new(key, V15, digest))
        .collect();
    for count in 0..=requests.len() {
        assert_eq!(sign_batch(&requests[..count]), singly[..count]);
    }
}

#[test]
fn a_batch_takes_messages_beside_digests() {
    let scheme = Scheme::Pkcs1v15(Hash::Sha3_256);
    let digest = Hash::Sha3_256.digest(b"m");
    let signatures = sign_batch(&[
        SignRequest::for_message(&RSA, scheme, b"m"),
        SignRequest::new(&RSA, scheme, &digest),
    ]);
    let signature = RSA.sign(scheme, b"m").unwrap();
    assert_eq!(signatures, [Ok(signature.clone()), Ok(signature.clone())]);
    // The `DigestInfo` names 2.16.840.1.101.3.4.2.8.
    let padded = hazmat::rsa_public(RSA.public_key(), &signature).unwrap();
    let head = unhex("003031300d060960864801650304020805000420");
    assert!(padded.ends_with(&[&head, &*digest].concat()));
}

#[test]
fn malformed_signatures_are_named() {
    let (public, signature) = (RSA.public_key(), RSA.sign(V15, b"m").unwrap());
    let verify = |signature: &[u8]| public.verify(V15, b"m", signature);
    assert_eq!(verify(&signature), Ok(()));
    assert_eq!(
        public.verify(V15, b"n", &signature),
        Err(Error::Verification)
    );
    for bad in [
        &[][..],
        &signature[1..],
        &[&[0], &signature[..]].concat(),
        &public.value(),
    ] {
        assert!(matches!(verify(bad), Err(Error::MalformedSignature(_))));
    }
}

#[test]
fn pss_salts_are_random_and_bounded() {
    let pss = |len| Scheme::PssWithSaltLen(Hash::Sha256, len);
    assert_ne!(RSA.sign(pss(32), b""), RSA.sign(pss(32), b""));
    let longest = RSA.sign(pss(222), b"").unwrap();
    let verify = |scheme| RSA.public_key().verify(scheme, b"", &longest);
    assert_eq!(verify(Scheme::Pss(Hash::Sha256)), Ok(()));
    assert_eq!(verify(pss(32)), Err(Error::Verification));
    for len in [223, usize::MAX] {
        assert_eq!(RSA.sign(pss(len), b""), Err(Error::KeyTooShort));
    }
}

#[test]
fn oaep_failures_are_alike() {
    let (public, oaep) = (RSA.public_key(), Oaep::new(Hash::Sha256));
    for message in [vec![], vec![0], vec![1, 0, 1], bytes(1, 190)] {
        let sealed = public.encrypt(oaep, &message).unwrap();
        assert_eq!(*RSA.decrypt(oaep, &sealed).unwrap(), message);
    }
    assert_eq!(
        public.encrypt(oaep, &[0; 191]),
        Err(Error::MessageTooLong { maximum: 190 })
    );

    // Pads by hand, with a zero seed, so that each check can be failed alone.
    let mask = |seed: &[u8], data: &[u8]| -> Vec<u8> {
        let blocks = (0u32..).map(|i| Hash::Sha256.digest(&[seed, &i.to_be_bytes()].concat()));
        let stream = blocks.flat_map(|block| block.to_vec());
        data.iter().zip(stream).map(|(a, b)| a ^ b).collect()
    };
    let open = |first: u8, label: &[u8], tail: &[u8]| {
        let block = [
            &Hash::Sha256.digest(label),
            &vec![0; 191 - tail.len()][..],
            tail,
        ]
        .concat();
        let block = mask(&[0; 32], &block);
        let padded = [vec![first], mask(&block, &[0; 32]), block].concat();
        let opened = RSA.decrypt(oaep, &hazmat::rsa_public(public, &padded).unwrap());
        opened.map(|message| message.to_vec())
    };
    assert_eq!(open(0, b"", &[1, 7]), Ok(vec![7]));
    for failure in [
        open(1, b"", &[1, 7]),
        open(0, b"x", &[1, 7]),
        open(0, b"", &[2, 1, 7]),
        open(0, b"", &[]),
    ] {
        assert_eq!(failure, Err(Error::Decryption));
    }
    for sealed in [vec![], vec![1; 255], vec![0xff; 256]] {
        assert_eq!(RSA.decrypt(oaep, &sealed), Err(Error::Decryption));
    }
}

#[test]
fn inconsistent_and_oversized_keys_are_refused() {
    let sound = numbers(&RSA);
    for wrong in 0..5 {
        for change in [
            &sound[wrong] + 1u8,
            &sound[wrong] + 2u8,
            0u8.into(),
            1u8.into(),
        ] {
            let mut numbers = sound.each_ref();
            numbers[wrong] = &change;
            let error = assemble(numbers).unwrap_err();
            assert!(matches!(
                error,
                Error::InconsistentKey(_) | Error::KeySize { .. }
            ));
        }
    }
    let [n, e, d, ..] = sound.each_ref().map(BigUint::to_bytes_be);
    let recovered = PrivateKey::rsa(&n, &e, &d, None).unwrap();
    assert_eq!(recovered.sign(V15, b""), RSA.sign(V15, b""));
    assert!(matches!(
        PrivateKey::rsa(&n, &[3], &d, None),
        Err(Error::InconsistentKey(_))
    ));
    assert!(matches!(
        PublicKey::rsa(&n, &[1; 9]),
        Err(Error::UnsupportedKey(_))
    ));
    for n in [vec![], vec![0x7f; 128], vec![1; 1025]] {
        assert!(matches!(PublicKey::rsa(&n, &e), Err(Error::KeySize { .. })));
    }
    for bits in [0, 2047, 8193] {
        assert!(matches!(
            PrivateKey::generate_rsa(bits),
            Err(Error::KeySize { .. })
        ));
    }
}
