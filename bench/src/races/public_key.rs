//! Signing, verifying and key agreement, on keys that are already loaded and checked.

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{
    Curve, Group, KeyKind, NamedGroup, PrivateKey, Scheme, SignRequest, sign_batch,
};
use cyclesmith_measure::Work;

use crate::peers::public_key::{Call, MESSAGE, PEERS, Task};
use crate::race::{Entrant, Race};

const BATCH: usize = 8;

pub fn races() -> Vec<Race> {
    let mut races = Vec::new();
    for bits in [2048, 3072, 4096] {
        let key = move || PrivateKey::generate_rsa(bits).unwrap();
        races.extend(signatures(&format!("rsa{bits}"), key));
        races.push(race(format!("rsa{bits} sign x{BATCH}"), BATCH, move || {
            entrants(key(), Task::Sign, BATCH)
        }));
    }
    for name in [NamedGroup::Ffdhe2048, NamedGroup::Ffdhe4096] {
        races.push(agreement(name.name(), move || {
            PrivateKey::generate_dh(&Group::named(name)).unwrap()
        }));
    }
    for bits in [1024, 2048] {
        races.extend(signatures(&format!("dsa{bits}"), move || {
            PrivateKey::generate_dsa(&Group::generate(bits).unwrap()).unwrap()
        }));
    }
    for &curve in Curve::ALL {
        let name = curve.name().replace('-', "").to_lowercase();
        let key = move || PrivateKey::generate_ec(curve).unwrap();
        races.push(agreement(&format!("ecdh-{name}"), key));
        races.extend(signatures(&format!("ecdsa-{name}"), key));
    }
    races
}

fn race(name: String, operations: usize, entrants: impl Fn() -> Vec<Entrant> + 'static) -> Race {
    Race {
        name,
        bytes: None,
        operations,
        entrants: Box::new(entrants),
    }
}

fn signatures(name: &str, key: impl Fn() -> PrivateKey + Copy + 'static) -> [Race; 2] {
    [
        race(format!("{name} sign"), 1, move || {
            entrants(key(), Task::Sign, 1)
        }),
        race(format!("{name} verify"), 1, move || {
            let key = key();
            let signature = key.sign(scheme(&key), MESSAGE).unwrap();
            entrants(key, Task::Verify(signature), 1)
        }),
    ]
}

fn agreement(name: &str, key: impl Fn() -> PrivateKey + 'static) -> Race {
    race(format!("{name} agree"), 1, move || {
        entrants(key(), Task::Agree(Box::new(key().public_key().clone())), 1)
    })
}

fn scheme(key: &PrivateKey) -> Scheme {
    match key.public_key().kind() {
        KeyKind::Rsa => Scheme::Pkcs1v15(Hash::Sha256),
        _ => Scheme::Dsa(Hash::Sha256),
    }
}

/// A call of ours makes `count` signatures at once; a peer makes them in turn.
fn entrants(key: PrivateKey, task: Task, count: usize) -> Vec<Entrant> {
    let entrant = |name, mut call: Call, repeats| {
        let mut out = [0; 1024];
        let len = call(&mut out);
        // Nonces differ, so a signature only has to verify. OpenSSL drops a DH secret's leading zeros.
        let output = if let Task::Sign = task {
            let verdict = key.public_key().verify(scheme(&key), MESSAGE, &out[..len]);
            format!("{verdict:?}").into()
        } else {
            let bytes = out[..len].iter().copied();
            bytes.skip_while(|&byte| byte == 0).collect()
        };
        let work = Work::new(move || (0..repeats).map(|_| call(&mut out)).sum::<usize>());
        Entrant { name, output, work }
    };
    let ours = entrant("Cyclesmith", ours(key.clone(), task.clone(), count), 1);
    let peers = PEERS
        .iter()
        .filter_map(|(name, open)| Some(entrant(name, open(&key, &task)?, count)));
    [ours].into_iter().chain(peers).collect()
}

fn ours(key: PrivateKey, task: Task, count: usize) -> Call {
    let scheme = scheme(&key);
    Box::new(move |out| {
        let mut keep = |bytes: &[u8]| {
            out[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        };
        match &task {
            Task::Sign if count == 1 => keep(&key.sign(scheme, MESSAGE).unwrap()),
            Task::Sign => {
                let digests = [MESSAGE; BATCH].map(|message| Hash::Sha256.digest(message));
                let requests = digests
                    .each_ref()
                    .map(|digest| SignRequest::new(&key, scheme, digest));
                let signatures = sign_batch(&requests).into_iter();
                signatures.fold(0, |_, signature| keep(&signature.unwrap()))
            }
            Task::Verify(signature) => {
                key.public_key().verify(scheme, MESSAGE, signature).unwrap();
                0
            }
            Task::Agree(peer) => keep(&key.agree(peer).unwrap()),
        }
    })
}
