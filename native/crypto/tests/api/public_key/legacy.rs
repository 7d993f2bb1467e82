use cyclesmith_crypto::public_key::{
    Curve, Error, Group, KeyKind, NamedGroup, PrivateKey, PublicKey, Scheme,
};
use cyclesmith_crypto::{Hash, hazmat};

use super::files::check_round_trips;
use crate::support::{bytes, unhex};

/// From RFC 6979, appendix A.1.
#[test]
fn nonces_follow_rfc_6979() {
    let key = PrivateKey::ec(
        Curve::K163,
        &unhex("009A4D6792295A7F730FC3F2B49CBC0F62E862272F"),
    );
    let expected =
        "0113A63990598A3828C407C0F4D2438D990DF99A7F01313A2E03F5412DDB296A22E2C455335545672D9F";
    for backend in KeyKind::Ec.backends() {
        let key = key.clone().unwrap().with_backend(backend).unwrap();
        assert_eq!(
            key.sign(Scheme::DsaFixed(Hash::Sha256), b"sample"),
            Ok(unhex(expected))
        );
    }
}

#[test]
fn signatures_keep_their_zeros_and_malformed_ones_are_named() {
    let dsa = PrivateKey::generate_dsa(&Group::generate(1024).unwrap()).unwrap();
    let ec = Curve::ALL
        .iter()
        .map(|&curve| PrivateKey::generate_ec(curve).unwrap());
    for (key, len) in [dsa].into_iter().chain(ec).zip([20, 21, 21, 30, 36]) {
        check_round_trips(&key);
        let (der, fixed) = (Scheme::Dsa(Hash::Sha1), Scheme::DsaFixed(Hash::Sha1));
        let verify = |scheme, signature: &[u8]| key.public_key().verify(scheme, b"", signature);
        let mut signatures = (1u32..).map(|i| key.sign(fixed, &i.to_be_bytes()).unwrap());
        let other = signatures.find(|signature| signature[0] == 0).unwrap();
        assert_eq!(other.len(), 2 * len);
        assert_eq!(verify(fixed, &other), Err(Error::Verification));

        let signature = key.sign(der, b"").unwrap();
        assert_eq!(verify(der, &signature), Ok(()));
        for (scheme, bad) in [
            (der, [&signature[..], &[0]].concat()),
            (der, [&[0x30, 0x81], &signature[1..]].concat()),
            (der, unhex("3006020100020101")),
            (der, unhex("3006020181020101")),
            (der, unhex("300702020001020101")),
            (der, vec![]),
            (fixed, vec![0xff; 2 * len]),
            (fixed, other[1..].to_vec()),
        ] {
            assert!(matches!(
                verify(scheme, &bad),
                Err(Error::MalformedSignature(_))
            ));
        }
    }
}

#[test]
fn bad_points_are_refused_by_name() {
    // On K-163, (0, 1) is the point of order 2.
    let order_two = [&[4][..], &[0; 41], &[1]].concat();
    for point in [order_two, vec![0]] {
        assert_eq!(
            PublicKey::ec(Curve::K163, &point),
            Err(Error::SmallSubgroup)
        );
    }
    for &curve in Curve::ALL {
        let mut point = PrivateKey::generate_ec(curve).unwrap().public_key().value();
        assert!(matches!(
            PublicKey::ec(curve, &point[1..]),
            Err(Error::MalformedKey(_))
        ));
        point[9] ^= 1;
        assert_eq!(PublicKey::ec(curve, &point), Err(Error::NotOnCurve));

        // Half of all x are on the curve, and half of those points have twice the prime order.
        let outcomes: Vec<_> = (0..64)
            .map(|seed| [vec![2, 0], bytes(seed, curve.bits() / 8)].concat())
            .map(|point| PublicKey::ec(curve, &point))
            .collect();
        assert!(outcomes.contains(&Err(Error::SmallSubgroup)));
        assert!(outcomes.contains(&Err(Error::NotOnCurve)));
        let peer = outcomes.into_iter().flatten().next().unwrap();
        assert_eq!(PublicKey::ec(curve, &peer.value()), Ok(peer));
        for d in [&[0][..], &[0xff; 40]] {
            assert!(matches!(
                PrivateKey::ec(curve, d),
                Err(Error::OutOfRange(_))
            ));
        }
    }
}

#[test]
fn plain_ecdh_is_the_x_of_the_product() {
    for &curve in Curve::ALL {
        let key = |d: u8| PrivateKey::ec(curve, &[d]).unwrap();
        let x = |d| key(d).public_key().value()[1..][..curve.bits().div_ceil(8)].to_vec();
        assert_eq!(*key(5).agree(key(7).public_key()).unwrap(), x(35));
        assert_eq!(*key(5).agree_cofactor(key(7).public_key()).unwrap(), x(70));
    }
    let [b, k] = [Curve::B163, Curve::K163].map(|curve| PrivateKey::generate_ec(curve).unwrap());
    assert_eq!(b.agree(k.public_key()), Err(Error::DifferentGroups));
}

#[test]
fn elgamal_is_the_textbooks() {
    let key = PrivateKey::dh(&Group::named(NamedGroup::Modp1536), &[2]).unwrap();
    let number = |value| [&[0; 191][..], &[value]].concat();
    let sealed = hazmat::elgamal_encrypt(key.public_key(), &[3], Some(&[3])).unwrap();
    assert_eq!(sealed, [number(8), number(3 * 64)].concat());
    assert_eq!(*hazmat::elgamal_decrypt(&key, &sealed).unwrap(), number(3));
    assert!(hazmat::elgamal_encrypt(key.public_key(), &[0], None).is_err());
    assert!(hazmat::elgamal_decrypt(&key, &[number(1), number(3)].concat()).is_err());

    let key = PrivateKey::generate_dh(&Group::generate(1024).unwrap()).unwrap();
    let message = [vec![0], bytes(1, 127)].concat();
    let sealed = hazmat::elgamal_encrypt(key.public_key(), &message, None).unwrap();
    assert_eq!(*hazmat::elgamal_decrypt(&key, &sealed).unwrap(), message);
}

#[test]
fn elgamal_on_a_curve_carries_every_length() {
    for &curve in Curve::ALL {
        let (key, maximum) = (
            PrivateKey::generate_ec(curve).unwrap(),
            curve.bits() / 8 - 2,
        );
        let seal = |message: &[u8]| hazmat::elgamal_encrypt(key.public_key(), message, None);
        for message in (0..=maximum)
            .map(|len| bytes(len as u64, len))
            .chain([vec![0; 3]])
        {
            let mut sealed = seal(&message).unwrap();
            assert_eq!(*hazmat::elgamal_decrypt(&key, &sealed).unwrap(), message);
            sealed[5] ^= 1;
            assert_eq!(
                hazmat::elgamal_decrypt(&key, &sealed),
                Err(Error::NotOnCurve)
            );
        }
        assert_eq!(
            seal(&vec![0; maximum + 1]),
            Err(Error::MessageTooLong { maximum })
        );
    }
}

#[test]
fn short_rsa_keys_need_their_own_call() {
    for bits in [1024, 1025] {
        let key = PrivateKey::generate_legacy_rsa(bits).unwrap();
        let scheme = Scheme::Pss(Hash::Sha512);
        assert_eq!(key.public_key().bits(), bits);
        assert_eq!(
            key.public_key()
                .verify(scheme, b"", &key.sign(scheme, b"").unwrap()),
            Ok(())
        );
    }
    assert!(PrivateKey::generate_legacy_rsa(1023).is_err());
}
