//! The private-key operations.

use std::hint::black_box;
use std::sync::LazyLock;

use cyclesmith_crypto::public_key::{
    Curve, Group, KeyKind, NamedGroup, Oaep, PrivateKey, Scheme, SignRequest, Zeroizing, sign_batch,
};
use cyclesmith_crypto::{Backend, Hash, hazmat};

use super::{Compared, List};
use crate::residue::watched;
use crate::secrets::Secrets;

const DIGEST: &[u8] = &[7; 32];

pub(super) fn add(list: &mut List) {
    static DSA_GROUP: LazyLock<Group> = LazyLock::new(|| Group::generate(1024).unwrap());

    rsa(list);
    for name in [NamedGroup::Ffdhe2048, NamedGroup::Ffdhe3072] {
        let key = move |secret: &[u8]| {
            let group = Group::named(name);
            watched(|| PrivateKey::dh(&group, secret)).unwrap()
        };
        agreement(list, &format!("dh {}", name.name()), KeyKind::Dh, 32, key);
    }
    let key = |secret: &[u8]| watched(|| PrivateKey::dsa(&DSA_GROUP, secret)).unwrap();
    signatures(list, "dsa", KeyKind::Dsa, key);
    for &curve in Curve::ALL {
        let name = format!("ec {}", curve.name());
        let key = move |secret: &[u8]| watched(|| PrivateKey::ec(curve, secret)).unwrap();
        agreement(list, &name, KeyKind::Ec, 20, key);
        signatures(list, &name, KeyKind::Ec, key);
    }
}

fn on(backend: Backend, key: PrivateKey) -> PrivateKey {
    let key = key.with_backend(backend).unwrap();
    assert_eq!(key.public_key().backend(), backend);
    key
}

fn sign(key: &PrivateKey, scheme: Scheme) {
    black_box(Zeroizing::new(
        watched(|| key.sign_digest(scheme, DIGEST)).unwrap(),
    ));
}

/// The slower backends take many millions of steps, and Valgrind runs them.
fn stepped_if_fast(backend: Backend) -> Compared {
    match backend {
        Backend::Ifma | Backend::Pclmul => Compared::StepsAndTime,
        _ => Compared::Time,
    }
}

fn rsa(list: &mut List) {
    const PKCS1: Scheme = Scheme::Pkcs1v15(Hash::Sha256);
    let (backends, blinded) = (|| KeyKind::Rsa.backends(), |_| Compared::Time);

    list.add("rsa sign", backends(), true, blinded, |backend, secrets| {
        let key = on(backend, secrets.rsa());
        move || sign(&key, PKCS1)
    });
    let batch = |backend, secrets: &mut Secrets| {
        let key = on(backend, secrets.rsa());
        move || {
            let requests = [SignRequest::new(&key, PKCS1, DIGEST); 4];
            for signature in watched(|| sign_batch(&requests)) {
                black_box(Zeroizing::new(signature.unwrap()));
            }
        }
    };
    list.add("rsa batch", backends(), true, blinded, batch);
    let decrypt = |backend, secrets: &mut Secrets| {
        let (key, oaep) = (on(backend, secrets.rsa()), Oaep::new(Hash::Sha256));
        let mut sealed = Zeroizing::new(key.public_key().encrypt(oaep, &[7; 32]).unwrap());
        move || {
            black_box(watched(|| key.decrypt(oaep, &sealed)).unwrap());
            sealed[255] ^= 1;
            assert!(watched(|| key.decrypt(oaep, &sealed)).is_err());
        }
    };
    list.add("rsa decrypt", backends(), true, blinded, decrypt);
}

fn agreement(
    list: &mut List,
    name: &str,
    kind: KeyKind,
    secret_len: usize,
    key_from: impl Fn(&[u8]) -> PrivateKey + Copy + 'static,
) {
    let agree = move |backend, secrets: &mut Secrets| {
        let key = on(backend, key_from(&secrets.bytes(secret_len)));
        let peer = key_from(&[7; 8]);
        move || drop(black_box(watched(|| key.agree(peer.public_key())).unwrap()))
    };
    let name = format!("{name} agree");
    list.add(&name, kind.backends(), true, stepped_if_fast, agree);
}

/// DSA or ECDSA, once whole and once from a secret nonce, of which none is discarded.
fn signatures(
    list: &mut List,
    name: &str,
    kind: KeyKind,
    key_from: impl Fn(&[u8]) -> PrivateKey + Copy + 'static,
) {
    const DSA: Scheme = Scheme::DsaFixed(Hash::Sha256);

    let whole = move |backend, secrets: &mut Secrets| {
        let key = on(backend, key_from(&secrets.bytes(20)));
        move || sign(&key, DSA)
    };
    let (title, discards) = (format!("{name} sign"), |_| Compared::Neither);
    list.add(&title, kind.backends(), true, discards, whole);

    let given = move |backend, secrets: &mut Secrets| {
        let (key, mut nonce) = (on(backend, key_from(&secrets.bytes(20))), secrets.bytes(19));
        // The fixed nonce becomes 1, since a short one that showed would give the key away.
        nonce.reverse();
        move || {
            let signature = watched(|| hazmat::sign_with_nonce(&key, DSA, DIGEST, &nonce));
            black_box(Zeroizing::new(signature.unwrap()));
        }
    };
    let title = format!("{name} nonce");
    list.add(&title, kind.backends(), true, stepped_if_fast, given);
}
