//! The engine on the caller's thread.

use std::time::Duration;

use cyclesmith_engine::crypto::Error as CryptoError;
use cyclesmith_engine::{Error, LocalEngine, Request};

use crate::suite::{KINDS, Message, key};

#[test]
fn completions_come_right_and_in_order_however_many_are_taken() {
    let mut engine = LocalEngine::new();
    let mut sessions =
        Vec::from_iter((0..KINDS).map(|number| (engine.create_session(key(number)), key(number))));
    let (mut rng, mut expected, mut received) =
        (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for tag in 0..5000 {
        let (session, key) = &mut sessions[rng.usize(..KINDS as usize)];
        let message = Message::new(key, tag);
        let sealed = message.sealed(key);
        let (request, data) = match rng.bool() {
            true => (message.forward(key, tag, *session), sealed),
            false => (message.backward(key, tag, *session, sealed), message.plain),
        };
        engine.submit(request);
        expected.push((tag, Ok(()), data));
        if rng.u8(..100) == 0 {
            received.extend(engine.flush().take(rng.usize(..200)));
        }
    }
    received.extend(engine.flush());
    assert!(
        received
            .into_iter()
            .map(|done| (done.tag, done.result, done.data))
            .eq(expected)
    );
}

#[test]
fn a_forged_packet_in_a_batch_fails_alone() {
    let mut engine = LocalEngine::new();
    for kind in [0, 12] {
        let (session, message) = (
            engine.create_session(key(kind)),
            Message::new(&key(kind), 2),
        );
        let sealed = message.sealed(&mut key(kind));
        for tag in 0..8 {
            let mut data = sealed.clone();
            data[3] ^= u8::from(tag == 5);
            engine.submit(message.backward(&key(kind), tag, session, data));
        }
        let mut expected = vec![(Ok(()), message.plain); 8];
        expected[5] = (
            Err(CryptoError::Authentication.into()),
            vec![0; sealed.len()],
        );
        assert_eq!(
            Vec::from_iter(engine.flush().map(|done| (done.result, done.data))),
            expected
        );
    }
}

#[test]
fn a_poll_waits_only_for_lanes_and_only_until_its_deadline() {
    let mut engine = LocalEngine::with_max_wait(Duration::from_secs(3600));
    let [gcm, cbc] = [0, 4].map(|number| engine.create_session(key(number)));
    let request = |session| Request::encrypt(0, session, &[0; 16], vec![0; 16]);
    engine.submit(request(gcm));
    assert_eq!((engine.poll().count(), engine.deadline()), (1, None));
    for count in 1..=32 {
        engine.submit(request(cbc));
        assert_eq!(
            (engine.poll().count(), engine.deadline().is_some()),
            (count / 32 * 32, count < 32)
        );
    }

    let mut engine = LocalEngine::with_max_wait(Duration::from_millis(1));
    let cbc = engine.create_session(key(4));
    engine.submit(request(cbc));
    engine.delete_session(cbc);
    engine.submit(request(cbc));
    let mut results = Vec::from_iter(engine.poll().map(|done| done.result));
    std::thread::sleep(Duration::from_millis(2));
    results.extend(engine.poll().map(|done| done.result));
    assert_eq!(results, [Ok(()), Err(Error::UnknownSession)]);
}
