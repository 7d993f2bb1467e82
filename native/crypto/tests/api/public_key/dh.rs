use cyclesmith_crypto::Backend;
use cyclesmith_crypto::public_key::{Error, Group, NamedGroup, PrivateKey, PublicKey};
use num_bigint::BigUint;

use super::RSA;

/// The group's prime, read from a key in it.
fn prime(group: &Group) -> BigUint {
    let der = PublicKey::dh(group, &[4]).unwrap().to_der();
    let info = pkcs8::SubjectPublicKeyInfoRef::try_from(&der[..]).unwrap();
    let numbers: Vec<der::asn1::UintRef<'_>> =
        info.algorithm.parameters.unwrap().decode_as().unwrap();
    BigUint::from_bytes_be(numbers[0].as_bytes())
}

#[test]
fn named_groups_are_prime_and_agree() {
    for &name in NamedGroup::ALL {
        let group = Group::named(name);
        // With another generator it isn't known by name, and is tested.
        assert_eq!(
            Group::new(&prime(&group).to_bytes_be(), &[4], None)
                .unwrap()
                .bits(),
            name.bits()
        );
        let [a, b] = [(); 2].map(|()| PrivateKey::generate_dh(&group).unwrap());
        assert_eq!(
            a.agree(b.public_key()).unwrap(),
            b.agree(a.public_key()).unwrap()
        );
    }
}

#[test]
fn a_secret_keeps_its_leading_zeros() {
    let group = Group::named(NamedGroup::Ffdhe2048);
    let (key, peer) = (PrivateKey::dh(&group, &[3]), PublicKey::dh(&group, &[4]));
    let secret = key.unwrap().agree(&peer.unwrap()).unwrap();
    assert_eq!(*secret, [&[0; 255][..], &[64]].concat());
}

#[test]
fn public_keys_are_equal_only_in_one_group_and_on_any_backend() {
    let group = Group::named(NamedGroup::Ffdhe2048);
    let key = |group: &Group, y| PublicKey::dh(group, &[y]).unwrap();
    let scalar = key(&group, 4).with_backend(Backend::Scalar).unwrap();
    assert_eq!(key(&group, 4), scalar);
    assert_ne!(key(&group, 9), scalar);
    assert_ne!(key(&Group::named(NamedGroup::Modp2048), 4), scalar);
    assert_ne!(*RSA.public_key(), scalar);
}

#[test]
fn bad_values_and_groups_are_refused() {
    let group = Group::named(NamedGroup::Ffdhe2048);
    let p = prime(&group);
    for value in [0u8.into(), 1u8.into(), &p - 1u8, p.clone(), &p << 64] {
        let refusal = PublicKey::dh(&group, &value.to_bytes_be());
        assert_eq!(refusal, Err(Error::OutOfRange("the public value")));
    }
    for x in [0u8.into(), &p >> 1u8] {
        let refusal = PrivateKey::dh(&group, &x.to_bytes_be()).unwrap_err();
        assert_eq!(refusal, Error::OutOfRange("the private value"));
    }

    let [p, q, composite, minus_two] =
        [p.clone(), &p >> 1u8, &p + 2u8, &p - 2u8].map(|n| n.to_bytes_be());
    let with_order = Group::new(&p, &[4], Some(&q)).unwrap();
    assert_eq!(
        PublicKey::dh(&with_order, &minus_two),
        Err(Error::SmallSubgroup)
    );
    for (p, g, q) in [
        (&composite, &vec![2], None),
        (&p, &vec![1], None),
        (&p, &minus_two, Some(&q[..])),
        (&p, &vec![2], Some(&[7; 30][..])),
        (&p, &vec![2], Some(&[][..])),
    ] {
        assert!(matches!(Group::new(p, g, q), Err(Error::InvalidGroup(_))));
    }

    let [ours, theirs] = [group, with_order].map(|group| PrivateKey::generate_dh(&group).unwrap());
    assert_eq!(ours.agree(theirs.public_key()), Err(Error::DifferentGroups));
    assert!(matches!(
        RSA.agree(ours.public_key()),
        Err(Error::WrongKeyKind { .. })
    ));
}
