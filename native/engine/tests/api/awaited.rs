//! Requests that tasks await, and sessions that count their nonces.

use std::sync::Arc;
use std::time::Duration;

use cyclesmith_engine::crypto::{Aead, AesGcm, Error as CryptoError, XChaCha20Poly1305};
use cyclesmith_engine::{Config, Counted, Engine, Error, Key, Request};
use futures_lite::future::{block_on, poll_once};

use crate::suite::{KINDS, Message, key};

#[test]
fn each_task_gets_its_own_completion_beside_the_queue() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    for config in [Config::default(), Config::default().offload_all()] {
        let engine = Arc::new(Engine::new(config.workers(2).capacity(20)).unwrap());
        engine
            .submit(Request::mac(7, engine.create_session(key(9)), vec![1]))
            .unwrap();
        let task = |number: u64| {
            let engine = engine.clone();
            runtime.spawn(async move {
                let (session, mut key) = (engine.create_session(key(number)), key(number));
                for tag in 0..40 {
                    let message = Message::new(&key, tag);
                    let sealed = message.sealed(&mut key);
                    let (request, expected) = match tag % 2 {
                        0 => (message.forward(&key, tag, session), sealed),
                        _ => (message.backward(&key, tag, session, sealed), message.plain),
                    };
                    let done = engine.run(request).await;
                    assert_eq!(
                        (done.tag, done.result, done.data),
                        (tag, Ok(()), expected),
                        "{key:?}"
                    );
                }
                engine.delete_session(session);
                let late = engine.run(Request::decrypt(0, session, &[], vec![])).await;
                assert_eq!(late.result, Err(Error::UnknownSession));
            })
        };
        for task in Vec::from_iter((0..5 * KINDS).map(task)) {
            runtime.block_on(task).unwrap();
        }
        assert_eq!(engine.receive().unwrap().tag, 7);
        assert!(engine.try_receive().is_none());
    }
}

#[test]
fn work_that_needs_no_lanes_is_done_when_its_call_returns() {
    // The worker would wait for ever for its lanes to fill.
    let engine = Engine::new(Config::default().workers(1).max_wait(Duration::MAX)).unwrap();
    let [gcm, cbc] = [0, 4].map(|number| engine.create_session(key(number)));
    engine
        .submit(Request::encrypt(0, cbc, &[0; 16], vec![0; 16]))
        .unwrap();
    engine
        .submit(Request::encrypt(1, gcm, &[0; 12], vec![]))
        .unwrap();
    assert_eq!(engine.try_receive().unwrap().tag, 1);
    for request in [
        Request::encrypt(2, gcm, &[1; 12], vec![]),
        Request::decrypt(3, cbc, &[0; 16], vec![0; 16]),
    ] {
        assert_eq!(
            block_on(poll_once(engine.run(request))).unwrap().result,
            Ok(())
        );
    }
}

#[test]
fn a_dropped_future_gives_back_its_room_and_a_shutdown_ends_the_wait() {
    let engine = Engine::new(Config::default().capacity(1)).unwrap();
    let [mac, gcm] = [9, 0].map(|number| engine.create_session(key(number)));
    let request = || Request::mac(0, mac, vec![1]);
    drop(block_on(poll_once(engine.run(request()))));
    engine.submit(request()).unwrap();
    let mut waiting = Box::pin(engine.run(request()));
    assert!(block_on(poll_once(&mut waiting)).is_none());
    engine.shutdown();
    for done in [
        block_on(waiting),
        block_on(engine.run(Request::encrypt(0, gcm, &[0; 12], vec![1]))),
    ] {
        assert_eq!((done.result, done.data), (Err(Error::ShutDown), vec![1]));
    }
}

#[test]
fn nonces_are_counted_as_in_tls_and_never_repeat() {
    let engine = Engine::new(Config::default()).unwrap();
    let (gcm, long) = (
        AesGcm::new(&[7; 16]).unwrap(),
        XChaCha20Poly1305::new(&[7; 32]).unwrap(),
    );
    for (key, plain) in [
        (Key::Gcm(gcm.clone()), &gcm as &dyn Aead),
        (Key::XChaCha20Poly1305(long.clone()), &long),
    ] {
        let iv = vec![0x55; plain.nonce_len()];
        let session = engine.create_session(Key::Counted(Counted::new(key, &iv).unwrap()));
        let seal = |_| block_on(engine.seal(session, b"header", vec![1; 20])).unwrap();
        let mut sealed = std::thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(|| Vec::from_iter((0..100).map(seal))));
            threads.map(|thread| thread.join().unwrap()).concat()
        });
        sealed.sort();
        assert!(sealed.iter().map(|(number, _)| *number).eq(0..300));

        let (nonce, mut expected) = ([&iv[2..], &[0x54, 0x57]].concat(), vec![1; 20]);
        plain.seal_vec(&nonce, b"header", &mut expected).unwrap();
        assert_eq!(sealed[0x102].1, expected);
        let open = |number| block_on(engine.open(session, number, b"header", expected.clone()));
        assert_eq!(
            [open(0x102), open(0x101)],
            [Ok(vec![1; 20]), Err(CryptoError::Authentication.into())]
        );
        let chosen = block_on(engine.run(Request::encrypt(0, session, &nonce, vec![])));
        assert!(matches!(chosen.result, Err(Error::Unsuitable(_))));
    }
    let uncounted = block_on(engine.seal(engine.create_session(key(0)), b"", vec![]));
    assert!(uncounted.unwrap_err().to_string().contains("Key::Counted"));
    assert!(Counted::new(key(4), &[0; 16]).is_err() && Counted::new(key(0), &[0; 16]).is_err());
}
