//! What the layers above a kernel cost. The baselines here are Cyclesmith's own plainer calls.

use cyclesmith_crypto::batch::{self, CbcJob};
use cyclesmith_crypto::{AesGcm, BlockCipher, Cipher};
use cyclesmith_engine::{Config, Engine, Key, LocalEngine, Request};
use cyclesmith_measure::Work;

use crate::race::{Entrant, Race};
use crate::sessions::{Layout, Session, entrant};

const LEN: usize = 1024;
const SESSIONS: usize = 32;
/// Requests in one timed call, which starts and ends with the engine idle.
const REQUESTS: usize = 1 << 15;
const IN_FLIGHT: usize = 384;

pub fn races() -> Vec<Race> {
    let engine = |name: &str, gcm| {
        Race::of_bytes(
            format!("engine {name} {SESSIONS} x {LEN}"),
            REQUESTS * LEN,
            move || vec![through_engine(gcm), direct(gcm)],
        )
    };
    let local = |name: &str, gcm| {
        Race::of_bytes(
            format!("engine, local {name} {SESSIONS} x {LEN}"),
            REQUESTS * LEN,
            move || vec![on_this_thread(gcm), direct(gcm)],
        )
    };
    vec![
        local("aes-128-cbc", false),
        local("aes-128-gcm", true),
        engine("aes-128-cbc", false),
        engine("aes-128-gcm", true),
        Layout::equal(1, LEN).race("batch aes-128-cbc", batch_of_one),
    ]
}

fn sessions(gcm: bool) -> Vec<Session> {
    Layout::equal(SESSIONS, LEN).sessions(16, if gcm { 12 } else { 16 })
}

fn aes(session: &Session) -> BlockCipher {
    BlockCipher::new(Cipher::Aes, &session.key).unwrap()
}

fn key(session: &Session, gcm: bool) -> Key {
    match gcm {
        true => Key::Gcm(AesGcm::new(&session.key).unwrap()),
        false => Key::Cbc(aes(session)),
    }
}

/// Each turn submits a message of every session, and flushes.
fn on_this_thread(gcm: bool) -> Entrant {
    let mut engine = LocalEngine::new();
    let mut open = |session: Session| {
        let id = engine.create_session(key(&session, gcm));
        (id, [&*session.data, &[0; 16]].concat(), session.iv)
    };
    let mut sessions = Vec::from_iter(sessions(gcm).into_iter().map(&mut open));
    let mut turn = move |sessions: &mut [(_, Vec<u8>, Vec<u8>)]| {
        for (tag, (id, data, iv)) in (0..).zip(&mut *sessions) {
            data.truncate(LEN);
            engine.submit(Request::encrypt(tag, *id, iv, std::mem::take(data)));
        }
        for done in engine.flush() {
            assert!(done.result.is_ok());
            sessions[done.tag as usize].1 = done.data;
        }
    };
    turn(&mut sessions);
    Entrant {
        name: "Cyclesmith",
        output: sessions
            .iter()
            .flat_map(|(_, data, _)| data[..LEN].to_vec())
            .collect(),
        work: Work::new(move || (0..REQUESTS / SESSIONS).for_each(|_| turn(&mut sessions))),
    }
}

/// One worker, which gets CBC. This thread submits each buffer again as it comes back.
fn through_engine(gcm: bool) -> Entrant {
    let (engine, sessions) = (
        Engine::new(Config::default().workers(1)).unwrap(),
        sessions(gcm),
    );
    let ids: Vec<_> = sessions
        .iter()
        .map(|session| (engine.create_session(key(session, gcm)), session.iv.clone()))
        .collect();
    let buffer = |index: usize| [&*sessions[index % SESSIONS].data, &[0; 16]].concat();
    let mut idle: Vec<_> = (0..IN_FLIGHT).map(buffer).collect();
    let (mut requests, mut completions) = (Vec::new(), Vec::new());
    let mut run = move |idle: &mut Vec<Vec<u8>>, total: usize| {
        let (mut sent, mut received) = (0, 0);
        while received < total {
            for mut data in idle.drain(..idle.len().min(total - sent)) {
                let (id, iv) = &ids[sent % SESSIONS];
                data.truncate(LEN);
                requests.push(Request::encrypt(0, *id, iv, data));
                sent += 1;
            }
            engine.try_submit_many(&mut requests);
            received += engine.receive_many(&mut completions);
            idle.extend(
                completions
                    .drain(..)
                    .map(|done| done.result.map(|()| done.data).unwrap()),
            );
        }
    };
    run(&mut idle, IN_FLIGHT);
    let output = idle[..SESSIONS]
        .iter()
        .flat_map(|data| data[..LEN].to_vec())
        .collect();
    Entrant {
        name: "Cyclesmith",
        output,
        work: Work::new(move || run(&mut idle, REQUESTS)),
    }
}

fn direct(gcm: bool) -> Entrant {
    let mut sessions = sessions(gcm);
    // Where the allocator puts them, as the engine's are.
    for session in &mut sessions {
        session.data = &mut [&*session.data, &[0; 16]].concat().leak()[..LEN];
    }
    let keys: Vec<_> = sessions
        .iter()
        .map(|session| (aes(session), AesGcm::new(&session.key).unwrap()))
        .collect();
    let run = move |sessions: &mut [Session]| {
        let pairs = sessions.iter_mut().zip(&keys);
        if gcm {
            pairs.for_each(|(session, (_, key))| {
                session.tag[..16]
                    .copy_from_slice(&key.seal(&session.iv, &[], &mut *session.data).unwrap())
            });
        } else {
            let jobs = pairs.map(|(session, (key, _))| {
                CbcJob::new(key, &session.iv, &mut *session.data).unwrap()
            });
            batch::encrypt_cbc(&mut jobs.collect::<Vec<_>>());
        }
    };
    run(&mut sessions);
    Entrant {
        name: if gcm {
            "our plain call"
        } else {
            "our batch call"
        },
        output: sessions
            .iter()
            .flat_map(|session| session.data.to_vec())
            .collect(),
        work: Work::new(move || (0..REQUESTS / SESSIONS).for_each(|_| run(&mut sessions))),
    }
}

fn batch_of_one(layout: &Layout) -> Vec<Entrant> {
    let key = aes(&layout.sessions(16, 16)[0]);
    let same = key.clone();
    vec![
        entrant("Cyclesmith", layout.sessions(16, 16), move |one| {
            batch::encrypt_cbc(&mut [CbcJob::new(&key, &one[0].iv, &mut *one[0].data).unwrap()]);
        }),
        entrant("our plain call", layout.sessions(16, 16), move |one| {
            let mut iv: [u8; 16] = one[0].iv[..].try_into().unwrap();
            same.encrypt_cbc(&mut iv, &mut *one[0].data).unwrap();
        }),
    ]
}
