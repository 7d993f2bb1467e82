//! Key exchange, and the other AEADs.

use cyclesmith_engine::crypto::ChaCha20Poly1305;
use cyclesmith_engine::crypto::public_key::{self, KeyKind, PrivateKey, PublicKey};
use cyclesmith_engine::{Completion, Config, Engine, Key, Request};

const COUNT: u64 = 20;
/// The request that is given bad input.
const BAD: u64 = 7;

fn run(
    key: Key,
    request: impl Fn(u64, cyclesmith_engine::SessionId) -> Request,
) -> Vec<Completion> {
    let engine = Engine::new(Config::default().workers(1)).unwrap();
    let session = engine.create_session(key);
    let mut requests = Vec::from_iter((0..COUNT).map(|tag| request(tag, session)));
    assert_eq!(engine.try_submit_many(&mut requests), COUNT as usize);
    Vec::from_iter((0..COUNT).map(|_| engine.receive().unwrap()))
}

fn new_keys(kind: KeyKind) -> Vec<PrivateKey> {
    let made = run(Key::Ephemeral(kind), Request::generate).into_iter();
    Vec::from_iter(made.map(|done| {
        let key = *done.key.unwrap();
        assert_eq!(
            PublicKey::from_bytes(kind, &done.data).as_ref(),
            Ok(key.public_key())
        );
        key
    }))
}

fn unless_bad(tag: u64, mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - usize::from(tag == BAD));
    bytes
}

#[test]
fn agreements_are_the_librarys_and_a_bad_peer_fails_alone() {
    for kind in [KeyKind::X25519, KeyKind::P256, KeyKind::P384] {
        let (ours, peers) = (PrivateKey::generate(kind).unwrap(), new_keys(kind));
        let share = |tag: u64| unless_bad(tag, peers[tag as usize].public_key().value());
        let agree = |tag, session| Request::agree(tag, session, share(tag));
        for done in run(Key::Exchange(ours.clone().into()), agree) {
            let expected = match done.tag {
                BAD => share(BAD),
                tag => peers[tag as usize]
                    .agree(ours.public_key())
                    .unwrap()
                    .to_vec(),
            };
            assert_eq!(
                (done.result.is_ok(), done.data),
                (done.tag != BAD, expected)
            );
        }
    }
}

#[test]
fn encapsulated_secrets_come_back_and_a_bad_request_fails_alone() {
    for (kind, len) in [(KeyKind::MlKem768, 32), (KeyKind::X25519MlKem768, 64)] {
        let key = new_keys(kind).remove(0);
        let share = |tag| unless_bad(tag, key.public_key().value());
        let encapsulate = |tag, session| Request::encapsulate(tag, session, share(tag));
        for done in run(Key::Ephemeral(kind), encapsulate) {
            assert_eq!(done.result.is_ok(), done.tag != BAD);
            let (ciphertext, secret) = done.data.split_at(done.data.len() - len);
            assert!(done.tag == BAD || *key.decapsulate(ciphertext).unwrap() == secret);
        }
        let made = public_key::encapsulate_batch(&[key.public_key(); COUNT as usize]);
        let made = Vec::from_iter(made.into_iter().map(Result::unwrap));
        let ciphertext = |tag: u64| unless_bad(tag, made[tag as usize].0.clone());
        let decapsulate = |tag, session| Request::decapsulate(tag, session, ciphertext(tag));
        for done in run(Key::Exchange(key.clone().into()), decapsulate) {
            assert_eq!(done.result.is_ok(), done.tag != BAD);
            assert_eq!(done.data == *made[done.tag as usize].1, done.tag != BAD);
        }
    }
}

#[test]
fn chacha_records_are_the_librarys() {
    let key = ChaCha20Poly1305::new(&[7; 32]).unwrap();
    let message = |tag: u64| vec![1; 70 * tag as usize];
    let seal = |tag, session| Request::encrypt(tag, session, &[tag as u8; 12], message(tag));
    for mut done in run(Key::ChaCha20Poly1305(key.clone()), seal) {
        let (data, tag) = done.data.split_last_chunk_mut::<16>().unwrap();
        key.open(&[done.tag as u8; 12], b"", &mut *data, tag)
            .unwrap();
        assert_eq!(data, message(done.tag));
    }
}
