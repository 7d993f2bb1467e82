//! Public-key operations, on private keys that are already loaded. With the curves and the lattices, whose
//! public keys are mostly used once, our time includes reading the peer's.

use cyclesmith_crypto::Backend;
use cyclesmith_crypto::public_key::{
    self, Error, KeyKind, PrivateKey, PublicKey, Scheme, SignRequest, VerifyRequest,
};
use cyclesmith_measure::Work;
use cyclesmith_registry::{self as registry, Algorithm, Family, Operation, Suite};

use crate::peers::public_key::{Call, MESSAGE, Output, PEERS, Task, hash_for, keep};
use crate::race::{Entrant, Race};

const BATCH: usize = 8;

/// ML-DSA makes attempts until one passes, so the best sample of a few signatures would be a lucky one.
const TO_AVERAGE_OVER: usize = 512;

/// The operations that the peers are set up for.
const OPERATIONS: [Operation; 6] = [
    Operation::Keygen,
    Operation::Sign,
    Operation::Verify,
    Operation::Agree,
    Operation::Encapsulate,
    Operation::Decapsulate,
];

pub fn races(algorithm: &'static Algorithm) -> Vec<Race> {
    let Family::PublicKey(suite) = &algorithm.family else {
        return Vec::new();
    };
    let kind = suite.keys.kind();
    let race = |operation, count| {
        let task = suite.task(operation)?;
        let suffix = match count {
            1 => String::new(),
            _ => format!(" x{count}"),
        };
        let calls = match task {
            // It is the same as ECDH's.
            registry::Task::Generate if algorithm.primitive == "ECDSA" => return None,
            registry::Task::Sign(signature) if signature.raw_scheme() == Scheme::MlDsa => {
                TO_AVERAGE_OVER / count
            }
            _ => 1,
        };
        Some(Race {
            name: format!("{} {operation}{suffix}", algorithm.name),
            bytes: None,
            operations: count * calls,
            entrants: Box::new(move || entrants(suite, task, count, calls)),
        })
    };
    let is_batched = |operation: &Operation| match (kind, operation) {
        (KeyKind::MlKem512 | KeyKind::MlKem1024 | KeyKind::MlDsa44 | KeyKind::MlDsa87, _) => false,
        (_, Operation::Sign) => Backend::ALL
            .iter()
            .any(|&backend| suite.keys.signs_in_lanes(backend)),
        (_, Operation::Verify) => algorithm.primitive == "ECDSA" && kind.secret_len().is_some(),
        (_, Operation::Keygen) => kind != KeyKind::MlDsa65,
        _ => kind.secret_len().is_some(),
    };
    let alone = OPERATIONS
        .into_iter()
        .filter_map(|operation| race(operation, 1));
    alone
        .chain(
            OPERATIONS
                .into_iter()
                .filter(is_batched)
                .filter_map(|operation| race(operation, BATCH)),
        )
        .collect()
}

/// A call of ours does `count` operations at once, each with its own key. A peer repeats the last.
fn entrants(
    suite: &'static Suite,
    task: registry::Task,
    count: usize,
    calls: usize,
) -> Vec<Entrant> {
    let hash = hash_for(suite.keys.kind());
    let scheme = match task {
        registry::Task::Sign(signature) | registry::Task::Verify(signature) => {
            signature.scheme(hash)
        }
        _ => Scheme::Pss(hash),
    };
    let job = |_| {
        let key = suite.keys.generate().unwrap();
        let task = match task {
            registry::Task::Sign(_) => Task::Sign,
            registry::Task::Verify(_) => Task::Verify(key.sign(scheme, MESSAGE).unwrap()),
            registry::Task::Agree(_) => {
                Task::Agree(suite.keys.generate().unwrap().public_key().clone().into())
            }
            registry::Task::Generate => Task::Generate,
            registry::Task::Encapsulate => Task::Encapsulate,
            registry::Task::Decapsulate => {
                Task::Decapsulate(key.public_key().encapsulate().unwrap().0)
            }
            _ => unreachable!("no peer is set up to encrypt"),
        };
        (key, task)
    };
    let jobs = Vec::from_iter((0..count).map(job));
    let (key, task) = &jobs[count - 1];
    let entrant = |name, mut call: Call, repeats| {
        let mut out = Box::new([0; _]);
        let len = call(&mut out);
        let output = comparable(key, scheme, task, &out[..len]);
        let work = Work::new(move || (0..repeats).map(|_| call(&mut out)).sum::<usize>());
        Entrant { name, output, work }
    };
    let ours = entrant("Cyclesmith", ours(jobs.clone(), scheme), calls);
    let peers = PEERS
        .iter()
        .filter_map(|(name, open)| Some(entrant(name, open(key, task)?, count * calls)));
    [ours].into_iter().chain(peers).collect()
}

/// A random result only has to be right. OpenSSL drops a DH secret's leading zeros.
fn comparable(key: &PrivateKey, scheme: Scheme, task: &Task, result: &[u8]) -> Vec<u8> {
    match task {
        Task::Sign => key
            .public_key()
            .verify(scheme, MESSAGE, result)
            .map(|()| Vec::new())
            .unwrap(),
        Task::Encapsulate => {
            let len = key.public_key().encapsulate().unwrap().0.len();
            let (ciphertext, shared) = result.split_at(len);
            assert_eq!(*key.decapsulate(ciphertext).unwrap(), shared);
            Vec::new()
        }
        _ => result
            .iter()
            .copied()
            .skip_while(|&byte| byte == 0)
            .collect(),
    }
}

fn last<T: AsRef<[u8]>>(out: &mut Output, results: Vec<Result<T, Error>>) -> usize {
    results
        .into_iter()
        .fold(0, |_, result| keep(out, [result.unwrap().as_ref()]))
}

fn ours(jobs: Vec<(PrivateKey, Task)>, scheme: Scheme) -> Call {
    let peers = Vec::from_iter(jobs.iter().map(|(key, task)| match task {
        Task::Agree(peer) => (**peer).clone(),
        _ => key.public_key().clone(),
    }));
    let (kind, values) = (
        peers[0].kind(),
        Vec::from_iter(peers.iter().map(PublicKey::value)),
    );
    Box::new(move |out| {
        let read = match (kind.secret_len(), &jobs[0].1) {
            (Some(_), Task::Verify(_) | Task::Agree(_) | Task::Encapsulate) => {
                let read = |value: &Vec<u8>| PublicKey::from_bytes(kind, value).unwrap();
                Vec::from_iter(values.iter().map(read))
            }
            _ => Vec::new(),
        };
        let peers = if read.is_empty() { &peers } else { &read };
        let keys = jobs.iter().map(|job| &job.0);
        let inputs = jobs.iter().map(|job| match &job.1 {
            Task::Verify(input) | Task::Decapsulate(input) => &input[..],
            _ => MESSAGE,
        });
        match &jobs[0].1 {
            Task::Sign => {
                let requests = keys.map(|key| SignRequest::for_message(key, scheme, MESSAGE));
                last(out, public_key::sign_batch(&Vec::from_iter(requests)))
            }
            Task::Verify(_) => {
                let request =
                    |(peer, input)| VerifyRequest::for_message(peer, scheme, MESSAGE, input);
                let requests = Vec::from_iter(peers.iter().zip(inputs).map(request));
                assert!(
                    public_key::verify_batch(&requests)
                        .iter()
                        .all(Result::is_ok)
                );
                0
            }
            Task::Agree(_) => last(
                out,
                public_key::agree_batch(&Vec::from_iter(keys.zip(peers))),
            ),
            Task::Generate => {
                for key in public_key::generate_batch(kind, jobs.len()).unwrap() {
                    std::hint::black_box(key.public_key().value());
                }
                0
            }
            Task::Encapsulate => {
                let made = public_key::encapsulate_batch(&Vec::from_iter(peers));
                let made = made.into_iter().map(Result::unwrap);
                made.fold(0, |_, (ciphertext, shared)| {
                    keep(out, [&ciphertext, &shared])
                })
            }
            Task::Decapsulate(_) => last(
                out,
                public_key::decapsulate_batch(&Vec::from_iter(keys.zip(inputs))),
            ),
        }
    })
}
