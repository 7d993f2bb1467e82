//! Signatures among other requests.

use cyclesmith_engine::crypto::Hash;
use cyclesmith_engine::crypto::public_key::{Curve, PrivateKey, Scheme};
use cyclesmith_engine::{Config, Engine, Error, Key, Request};

#[test]
fn signatures_are_the_librarys_and_a_bad_request_fails_alone() {
    let rsa = || PrivateKey::generate_legacy_rsa(1024).unwrap();
    let signers = [
        (rsa(), Scheme::Pkcs1v15(Hash::Sha256)),
        (rsa(), Scheme::Pkcs1v15(Hash::Sha512)),
        (
            PrivateKey::generate_ec(Curve::B163).unwrap(),
            Scheme::Dsa(Hash::Sha1),
        ),
        (rsa(), Scheme::Dsa(Hash::Sha256)),
    ];
    let engine = Engine::new(Config::default().workers(1)).unwrap();
    let sessions = (signers.clone())
        .map(|(key, scheme)| engine.create_session(Key::Signing(key.into(), scheme)));
    let message = |tag: u64| vec![tag as u8; 20 * tag as usize];
    let sign = |tag| Request::sign(tag, sessions[tag as usize % 4], message(tag));
    let mut requests: Vec<_> = (0..21).map(sign).collect();
    requests[8] = Request::mac(8, sessions[0], message(8));
    assert_eq!(engine.try_submit_many(&mut requests), 21);

    for _ in 0..21 {
        let done = engine.receive().unwrap();
        let (key, scheme) = &signers[done.tag as usize % 4];
        let expected = match key.sign(*scheme, &message(done.tag)) {
            _ if done.tag == 8 => (
                Err(Error::Unsuitable("can't do this operation")),
                message(8),
            ),
            Ok(signature) => (Ok(()), signature),
            Err(error) => (Err(error.into()), message(done.tag)),
        };
        assert_eq!(done.result.is_ok(), done.tag != 8 && done.tag % 4 != 3);
        assert_eq!((done.result, done.data), expected);
    }
}
