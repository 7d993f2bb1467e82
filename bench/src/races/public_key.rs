//! Signing, verifying and key agreement, on keys that are already loaded and checked.

use cyclesmith_crypto::public_key::{PrivateKey, Scheme, SignRequest, sign_batch};
use cyclesmith_crypto::{Backend, Hash};
use cyclesmith_measure::Work;
use cyclesmith_registry::{self as registry, Agreement, Algorithm, Family, Operation};

use crate::peers::public_key::{Call, MESSAGE, PEERS, Task};
use crate::race::{Entrant, Race};

const BATCH: usize = 8;

/// The operations that the peers are set up for.
const OPERATIONS: [Operation; 3] = [Operation::Sign, Operation::Verify, Operation::Agree];

pub fn races(algorithm: &'static Algorithm) -> Vec<Race> {
    let Family::PublicKey(suite) = &algorithm.family else {
        return Vec::new();
    };
    let race = |operation, count, suffix: &str| {
        let task = suite.task(operation)?;
        Some(Race {
            name: format!("{} {operation}{suffix}", algorithm.name),
            bytes: None,
            operations: count,
            entrants: Box::new(move || entrants(&|| suite.keys.generate().unwrap(), task, count)),
        })
    };
    let mut races = Vec::from_iter(OPERATIONS.into_iter().filter_map(|each| race(each, 1, "")));
    if (Backend::ALL.iter()).any(|&backend| suite.keys.signs_in_lanes(backend)) {
        races.extend(race(Operation::Sign, BATCH, &format!(" x{BATCH}")));
    }
    races
}

/// A call of ours makes `count` signatures at once; a peer makes them in turn.
fn entrants(new_key: &dyn Fn() -> PrivateKey, task: registry::Task, count: usize) -> Vec<Entrant> {
    let key = new_key();
    let (mut signed_with, own) = (None, key.clone());
    let (ours, task) = match task {
        registry::Task::Sign(signature) => {
            let scheme = *signed_with.insert(signature.scheme(Hash::Sha256));
            (signing(own, scheme, count), Task::Sign)
        }
        registry::Task::Verify(signature) => verifying(own, signature.scheme(Hash::Sha256)),
        registry::Task::Agree(scheme) => agreeing(own, new_key(), scheme),
        _ => unreachable!("no peer is set up to encrypt"),
    };
    let entrant = |name, mut call: Call, repeats| {
        let mut out = [0; 1024];
        let len = call(&mut out);
        // Nonces differ, so a signature only has to verify. OpenSSL drops a DH secret's leading zeros.
        let output = if let Some(scheme) = signed_with {
            let verdict = key.public_key().verify(scheme, MESSAGE, &out[..len]);
            format!("{verdict:?}").into()
        } else {
            let bytes = out[..len].iter().copied();
            bytes.skip_while(|&byte| byte == 0).collect()
        };
        let work = Work::new(move || (0..repeats).map(|_| call(&mut out)).sum::<usize>());
        Entrant { name, output, work }
    };
    let ours = entrant("Cyclesmith", ours, 1);
    let peers = PEERS
        .iter()
        .filter_map(|(name, open)| Some(entrant(name, open(&key, &task)?, count)));
    [ours].into_iter().chain(peers).collect()
}

fn keep(out: &mut [u8], bytes: &[u8]) -> usize {
    out[..bytes.len()].copy_from_slice(bytes);
    bytes.len()
}

fn signing(key: PrivateKey, scheme: Scheme, count: usize) -> Call {
    if count == 1 {
        return Box::new(move |out| keep(out, &key.sign(scheme, MESSAGE).unwrap()));
    }
    Box::new(move |out| {
        let digests = [MESSAGE; BATCH].map(|message| Hash::Sha256.digest(message));
        let requests = digests
            .each_ref()
            .map(|digest| SignRequest::new(&key, scheme, digest));
        let signatures = sign_batch(&requests).into_iter();
        signatures.fold(0, |_, signature| keep(out, &signature.unwrap()))
    })
}

fn verifying(key: PrivateKey, scheme: Scheme) -> (Call, Task) {
    let signature = key.sign(scheme, MESSAGE).unwrap();
    let task = Task::Verify(signature.clone());
    let call = move |_: &mut _| {
        let verdict = key.public_key().verify(scheme, MESSAGE, &signature);
        verdict.map(|()| 0).unwrap()
    };
    (Box::new(call), task)
}

fn agreeing(key: PrivateKey, peer: PrivateKey, scheme: &'static dyn Agreement) -> (Call, Task) {
    let task = Task::Agree(Box::new(peer.public_key().clone()));
    let call: Call =
        Box::new(move |out| keep(out, &scheme.agree(&key, peer.public_key()).unwrap()));
    (call, task)
}
