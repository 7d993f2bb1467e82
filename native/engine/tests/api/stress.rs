//! Mixed requests over many sessions from several threads. `CYCLESMITH_STRESS_REQUESTS=10000000`
//! makes it the long run.

use cyclesmith_engine::{Config, Engine};

use crate::suite::{Message, key};

const THREADS: u64 = 4;

#[test]
fn every_request_comes_back_right_once_and_in_its_sessions_order() {
    let requests: u64 =
        std::env::var("CYCLESMITH_STRESS_REQUESTS").map_or(200_000, |count| count.parse().unwrap());
    let sessions = requests / 100 / THREADS * THREADS;
    let engine = Engine::new(Config::default().workers(3).capacity(1000)).unwrap();
    let ids: Vec<_> = (0..sessions)
        .map(|number| engine.create_session(key(number)))
        .collect();
    // A tag is a session's number and the count of its earlier requests. Every third one decrypts.
    let backward = |tag: u64| tag.is_multiple_of(3);

    let submit = |thread: u64| {
        let mut own: Vec<_> = (thread..sessions)
            .step_by(THREADS as usize)
            .map(|number| (number, 0, key(number)))
            .collect();
        let mut rng = fastrand::Rng::with_seed(thread);
        for _ in 0..requests / THREADS {
            // Half of the traffic goes to a few sessions, so that one batch holds several of each.
            let among = if rng.bool() {
                own.len().min(12)
            } else {
                own.len()
            };
            let (number, count, key) = &mut own[rng.usize(..among)];
            let (tag, id) = (*number << 32 | *count, ids[*number as usize]);
            *count += 1;
            let message = Message::new(key, tag);
            let sealed = message.sealed(key);
            let request = if backward(tag) {
                message.backward(key, tag, id, sealed)
            } else {
                message.forward(key, tag, id)
            };
            engine.submit(request).unwrap();
        }
    };
    let check = || {
        let mut expected: Vec<_> = (0..sessions)
            .map(|number| (number << 32, key(number)))
            .collect();
        let (mut completions, mut total, mut wrong) = (Vec::new(), 0, 0);
        while engine.receive_many(&mut completions) > 0 {
            for completion in completions.drain(..) {
                let number = (completion.tag >> 32) as usize;
                let (tag, key) = &mut expected[number];
                let message = Message::new(key, *tag);
                let sealed = message.sealed(key);
                let data = if backward(*tag) {
                    message.plain
                } else {
                    sealed
                };
                // Counted and not asserted, since the submitters would wait for ever.
                wrong += u64::from(
                    (
                        completion.tag,
                        completion.session,
                        completion.result,
                        completion.data,
                    ) != (*tag, ids[number], Ok(()), data),
                );
                (*tag, total) = (*tag + 1, total + 1);
            }
        }
        (total, wrong)
    };
    std::thread::scope(|scope| {
        let checker = scope.spawn(check);
        let submitters: Vec<_> = (0..THREADS)
            .map(|thread| scope.spawn(move || submit(thread)))
            .collect();
        let all_submitted = submitters.into_iter().all(|thread| thread.join().is_ok());
        engine.shutdown();
        assert_eq!(
            (all_submitted, checker.join().unwrap()),
            (true, (requests / THREADS * THREADS, 0))
        );
    });
}
