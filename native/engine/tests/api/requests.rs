//! Bad requests among good ones.

use cyclesmith_engine::crypto::{AesGcm, Error as CryptoError};
use cyclesmith_engine::{Config, Engine, Error, Key, Request};

use crate::suite::{Message, key};

#[test]
fn a_bad_request_fails_alone_and_in_its_place() {
    let engine = Engine::new(Config::default().workers(1).offload_all()).unwrap();
    let other = Engine::new(Config::default().workers(3).offload_all()).unwrap();
    let foreign = [0, 0, 0].map(|number| other.create_session(key(number)))[2];
    let [gcm, xts, ecb, cbc, both, hmac, deleted] =
        [0, 2, 3, 4, 8, 9, 4].map(|number| engine.create_session(key(number)));
    engine.delete_session(deleted);

    let forged = Error::Crypto(CryptoError::Authentication);
    let data = || vec![1; 52];
    let bad = [
        (
            Request::encrypt(1, foreign, &[0; 12], data()),
            Error::UnknownSession,
        ),
        (
            Request::encrypt(1, deleted, &[0; 16], data()),
            Error::UnknownSession,
        ),
        (
            Request::encrypt(1, cbc, &[0; 16], data()),
            CryptoError::PartialBlock {
                actual: 52,
                block: 16,
            }
            .into(),
        ),
        (
            Request::encrypt(1, xts, &[0; 8], data()),
            CryptoError::IvLength {
                actual: 8,
                expected: 16,
            }
            .into(),
        ),
        (
            Request::encrypt(1, gcm, &[], data()),
            CryptoError::EmptyNonce.into(),
        ),
        (
            Request::encrypt(1, ecb, &[0; 8], data()),
            Error::Unsuitable("takes no IV"),
        ),
        (
            Request::encrypt(1, xts, &[0; 16], data()).associated_data(b"x"),
            Error::Unsuitable("takes no associated data"),
        ),
        (
            Request::mac(1, gcm, data()),
            Error::Unsuitable("can't do this operation"),
        ),
        (Request::decrypt(1, both, &[0; 16], data()), forged),
        (Request::verify(1, hmac, data()), forged),
    ];
    let good = Message::new(&key(4), 1);
    let (mut requests, mut expected) = (Vec::new(), Vec::new());
    for (request, error) in bad {
        requests.extend([request, good.forward(&key(4), 0, cbc)]);
        expected.extend([(Err(error), data()), (Ok(()), good.sealed(&mut key(4)))]);
    }
    requests.extend([
        Request::decrypt(1, gcm, &[0; 12], data()),
        Request::decrypt(1, gcm, &[0; 12], vec![]),
        Request::verify(1, hmac, vec![]),
    ]);
    expected.extend([
        (Err(forged), vec![0; 52]),
        (Err(forged), vec![]),
        (Err(forged), vec![]),
    ]);

    assert_eq!(engine.try_submit_many(&mut requests), expected.len());
    for expected in expected {
        let completion = engine.receive().unwrap();
        assert_eq!((completion.result, completion.data), expected);
    }
}

#[test]
fn gcm_tags_have_the_length_that_the_key_was_made_for() {
    let engine = Engine::new(Config::default()).unwrap();
    let key = AesGcm::new(&[7; 16]).unwrap();
    let short = engine.create_session(Key::Gcm(key.clone().with_tag_len(12).unwrap()));
    let whole = engine.create_session(Key::Gcm(key));
    let serve = |request| {
        engine.submit(request).unwrap();
        let completion = engine.receive().unwrap();
        completion.result.map(|()| completion.data)
    };
    let seal =
        |session| serve(Request::encrypt(0, session, &[1; 12], b"message".to_vec())).unwrap();
    let open = |session, data| serve(Request::decrypt(0, session, &[1; 12], data));
    assert_eq!(seal(short), seal(whole)[..7 + 12]);
    assert_eq!(open(short, seal(short)).unwrap(), b"message");
    assert!(open(whole, seal(short)).is_err() && open(short, seal(whole)).is_err());
}
