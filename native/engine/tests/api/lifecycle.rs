//! Back-pressure, deadlines, deletion and shutdown.

use std::time::Duration;

use cyclesmith_engine::{Config, Engine, Error, Refused, Request, SessionId};
use futures_lite::future;

use crate::suite::key;

const GCM: u64 = 0;
const CBC: u64 = 4;

fn request(tag: u64, session: SessionId) -> Request {
    Request::encrypt(tag, session, &[0; 16], vec![0; 64])
}

fn with_session(config: Config, kind: u64) -> (Engine, SessionId) {
    let engine = Engine::new(config).unwrap();
    let session = engine.create_session(key(kind));
    (engine, session)
}

#[test]
fn a_full_engine_hands_the_request_back_until_one_is_received() {
    let (engine, session) = with_session(Config::default().capacity(3), GCM);
    let mut requests = (0..5).map(|tag| request(tag, session)).collect();
    assert_eq!(engine.try_submit_many(&mut requests), 3);
    let Err(Refused::Full(returned)) = engine.try_submit(requests.remove(0)) else {
        panic!("accepted")
    };
    assert_eq!(returned.tag(), 3);

    let mut waiting = Box::pin(engine.submit_async(returned));
    assert!(future::block_on(future::poll_once(&mut waiting)).is_none());
    assert_eq!(engine.receive().unwrap().tag, 0);
    future::block_on(waiting).unwrap();
    assert_eq!(
        [(); 3].map(|()| future::block_on(engine.receive_async()).unwrap().tag),
        [1, 2, 3]
    );
    assert!(
        engine.try_receive().is_none()
            && engine.receive_timeout(Duration::from_millis(1)).is_none()
    );
}

#[test]
fn lanes_are_awaited_only_until_they_fill_or_the_deadline_passes() {
    let (engine, session) = with_session(Config::default().max_wait(Duration::from_millis(2)), CBC);
    engine.submit(request(0, session)).unwrap();
    assert_eq!(engine.receive().unwrap().tag, 0);

    let (engine, session) = with_session(
        Config::default()
            .workers(1)
            .offload_all()
            .max_wait(Duration::MAX),
        CBC,
    );
    engine
        .submit(request(0, engine.create_session(key(GCM))))
        .unwrap();
    assert_eq!(engine.receive().unwrap().tag, 0);
    engine.submit(request(1, session)).unwrap();
    assert!(engine.receive_timeout(Duration::from_millis(20)).is_none());
    (2..=32).for_each(|tag| engine.submit(request(tag, session)).unwrap());
    let first = engine.receive_timeout(Duration::from_secs(60));
    assert_eq!(first.unwrap().tag, 1);
}

#[test]
fn deletion_divides_the_requests_before_it_from_those_after() {
    let (engine, session) = with_session(Config::default().max_wait(Duration::MAX), CBC);
    engine.submit(request(0, session)).unwrap();
    engine.delete_session(session);
    engine.submit(request(1, session)).unwrap();
    engine.delete_session(session);
    engine.shutdown();
    let results: Vec<_> = std::iter::from_fn(|| engine.receive())
        .map(|completion| completion.result)
        .collect();
    assert_eq!(results, [Ok(()), Err(Error::UnknownSession)]);
}

#[test]
fn a_shutdown_amid_submissions_completes_exactly_what_was_accepted() {
    for round in 0..50 {
        let engine = Engine::new(Config::default().workers(3).capacity(8)).unwrap();
        let submit = |thread: u64| {
            let session = engine.create_session(key([CBC, GCM][thread as usize % 2]));
            let tags =
                (thread << 32..).take_while(|&tag| engine.submit(request(tag, session)).is_ok());
            tags.collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let submitters = [0, 1, 2].map(|thread| scope.spawn(move || submit(thread)));
            let mut received: Vec<_> = (0..round).map(|_| engine.receive().unwrap().tag).collect();
            engine.shutdown();
            let accepted = submitters.map(|thread| thread.join().unwrap()).concat();
            received
                .extend(std::iter::from_fn(|| engine.receive()).map(|completion| completion.tag));
            received.sort();
            assert_eq!(received, accepted);
        });
        let mut late = vec![request(0, engine.create_session(key(GCM)))];
        assert_eq!((engine.try_submit_many(&mut late), late.len()), (0, 1));
    }
}

#[test]
fn an_impossible_configuration_is_refused() {
    assert!(Engine::new(Config::default().workers(0)).is_err());
    assert!(Engine::new(Config::default().capacity(0)).is_err());
}
