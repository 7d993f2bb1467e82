//! The remaining calls that must clear the stack and the registers. None claims constant time.

use std::sync::LazyLock;

use cyclesmith_crypto::public_key::{
    Curve, Group, KeyKind, NamedGroup, Oaep, PrivateKey, Scheme, Zeroizing,
};
use cyclesmith_crypto::rustcrypto::digest::KeyInit;
use cyclesmith_crypto::rustcrypto::{HmacSha256, HmacSha512};
use cyclesmith_crypto::{Backend, Hash, Hmac, hazmat};

use super::{Compared, List};
use crate::residue::watched;
use crate::secrets::Secrets;

pub(super) fn add(list: &mut List) {
    list.keyed("hmac keys", vec![Backend::Scalar], false, |_, key, _| {
        for key in [&key[..32], key] {
            for &hash in Hash::ALL {
                watched(|| Hmac::new(hash, key));
            }
            watched(|| HmacSha256::new_from_slice(key)).unwrap();
            watched(|| HmacSha512::new_from_slice(key)).unwrap();
        }
    });
    add_one(
        list,
        "new keys",
        KeyKind::Rsa.backends()[..1].into(),
        new_keys,
    );
    add_one(list, "rsa keys", KeyKind::Rsa.backends(), rsa);
    add_one(
        list,
        "elgamal dh",
        KeyKind::Dh.backends(),
        |backend, secrets| {
            let group = Group::named(NamedGroup::Ffdhe2048);
            elgamal(PrivateKey::dh(&group, &secrets.bytes(32)).unwrap(), backend);
        },
    );
    add_one(
        list,
        "elgamal ec",
        KeyKind::Ec.backends(),
        |backend, secrets| {
            let key = PrivateKey::ec(Curve::B163, &secrets.bytes(20)).unwrap();
            let key = elgamal(key, backend);
            watched(|| key.agree_cofactor(key.public_key())).unwrap();
        },
    );
}

/// These free public numbers that differ with the key, so their heaps can't be compared.
fn add_one(list: &mut List, name: &str, backends: Vec<Backend>, work: fn(Backend, &mut Secrets)) {
    let prepare = move |backend, secrets: &mut Secrets| {
        work(backend, secrets);
        || ()
    };
    list.add(name, backends, false, |_| Compared::StackAlone, prepare);
}

fn new_keys(_: Backend, _: &mut Secrets) {
    static DSA_GROUP: LazyLock<Group> = LazyLock::new(|| Group::generate(1024).unwrap());
    let (dh_group, dsa_group) = (Group::named(NamedGroup::Ffdhe2048), &*DSA_GROUP);
    watched(|| PrivateKey::generate_dh(&dh_group)).unwrap();
    watched(|| PrivateKey::generate_dsa(dsa_group)).unwrap();
    watched(|| PrivateKey::generate_ec(Curve::B163)).unwrap();
    watched(|| PrivateKey::generate_legacy_rsa(1024)).unwrap();
    watched(|| PrivateKey::generate_rsa(2048)).unwrap();
}

fn rsa(backend: Backend, secrets: &mut Secrets) {
    let (key, message) = (secrets.rsa(), secrets.bytes(256));
    let key = watched(|| key.clone()).with_backend(backend).unwrap();
    let oaep = Oaep::new(Hash::Sha512);
    // Whatever is passed has one address and one length, for every key.
    let (mut file, mut input) = (Zeroizing::new([b'\n'; 2048]), Zeroizing::new([0; 256]));
    input.copy_from_slice(&message);
    let pem = watched(|| key.to_pem());
    file[..pem.len()].copy_from_slice(pem.as_bytes());
    watched(|| PrivateKey::parse(&*file)).unwrap();
    watched(|| key.to_der());
    watched(|| hazmat::rsa_private(&key, &*input)).unwrap();
    watched(|| key.sign(Scheme::Pss(Hash::Sha512), b"message")).unwrap();
    watched(|| key.public_key().encrypt(oaep, &input[..32])).unwrap();
    watched(|| hazmat::encrypt_with_seed(key.public_key(), oaep, b"", &input[..64])).unwrap();
}

fn elgamal(key: PrivateKey, backend: Backend) -> PrivateKey {
    let key = key.with_backend(backend).unwrap();
    let sealed = watched(|| hazmat::elgamal_encrypt(key.public_key(), b"text", None)).unwrap();
    let mut fixed = [0; 512];
    fixed[..sealed.len()].copy_from_slice(&sealed);
    watched(|| hazmat::elgamal_decrypt(&key, &fixed[..sealed.len()])).unwrap();
    key
}
