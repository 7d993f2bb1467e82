//! AES-CBC, the hashes and HMAC on many sessions.

use cyclesmith_crypto::batch::{self, CbcHmac, CbcHmacJob};
use cyclesmith_crypto::{Cipher, Hash, HashOutput, Hmac};
use cyclesmith_measure::Work;

use super::hashes::HASHES;
use crate::race::{Entrant, Race};
use crate::sessions::{HEADROOM, Layout, Session, in_turn, ipsec_mb};
use crate::symmetric::{AAD, Mode, Spec};

pub fn races() -> Vec<Race> {
    let usual = Layout::equal(32, 1024);
    let mut rng = fastrand::Rng::with_seed(1);
    let mixed = Layout {
        name: "32 x 64..1504".into(),
        lengths: (0..32).map(|_| 16 * rng.usize(4..=94)).collect(),
        stride: 1600,
    };
    let apart = |stride: usize| Layout {
        name: format!("32 x 1024, {stride} apart"),
        stride,
        ..usual.clone()
    };
    let layouts = [usual.clone(), mixed, apart(4096), apart(16384)];
    let mut races = Vec::from(
        layouts.map(|layout| layout.cbc_race("batch aes-128-cbc", Cipher::Aes, "AES", 16)),
    );
    for (hash, algorithm) in HASHES {
        let name = hash.name();
        races.push(usual.clone().race(&format!("batch {name}"), move |layout| {
            digests(layout, hash, algorithm)
        }));
        races.push(
            usual
                .clone()
                .race(&format!("batch hmac-{name}"), move |layout| {
                    macs(layout, hash)
                }),
        );
    }
    races.push(usual.race("batch aes-128-cbc + hmac-sha1", cbc_hmac));
    races
}

/// Cyclesmith's entrant, whose call returns the tags where the peers write theirs in the sessions.
fn returning(
    sessions: Vec<Session>,
    run: impl Fn(&[Session]) -> Vec<HashOutput> + 'static,
) -> Entrant {
    let padded = |(session, tag): (&Session, HashOutput)| {
        [&*session.data, &tag[..], &session.tag[tag.len()..]].concat()
    };
    let output = sessions
        .iter()
        .zip(run(&sessions))
        .flat_map(padded)
        .collect();
    Entrant {
        name: "Cyclesmith",
        output,
        work: Work::new(move || run(&sessions)),
    }
}

fn digests(layout: &Layout, hash: Hash, algorithm: &'static str) -> Vec<Entrant> {
    let sessions = || layout.sessions(0, 0);
    let mut entrants = vec![returning(sessions(), move |sessions| {
        batch::digest(
            hash,
            &sessions
                .iter()
                .map(|session| &*session.data)
                .collect::<Vec<_>>(),
        )
    })];
    entrants.extend(ipsec_mb("", hash.name(), 0, sessions));
    entrants.extend(in_turn(
        &Spec::cipher(algorithm, Mode::Hash, true, 0, 0),
        sessions,
    ));
    entrants
}

fn macs(layout: &Layout, hash: Hash) -> Vec<Entrant> {
    let sessions = || layout.sessions(16, 0);
    let keys: Vec<_> = sessions()
        .iter()
        .map(|session| Hmac::new(hash, &session.key))
        .collect();
    let mut entrants = vec![returning(sessions(), move |sessions| {
        batch::hmac(
            &keys
                .iter()
                .zip(sessions.iter().map(|session| &*session.data))
                .collect::<Vec<_>>(),
        )
    })];
    entrants.extend(ipsec_mb("", &format!("hmac-{}", hash.name()), 0, sessions));
    entrants
}

/// A TLS record's shape. intel-ipsec-mb doesn't pad, so it is handed the padding and the header.
fn cbc_hmac(layout: &Layout) -> Vec<Entrant> {
    let header = AAD.len() + 16;
    let padded = || {
        let mut sessions = layout.sessions(16, 16);
        for session in &mut sessions {
            session.headroom[HEADROOM - header..].copy_from_slice(&[AAD, &session.iv].concat());
            *session.data.last_mut().unwrap() = 1;
        }
        sessions
    };
    let ours = padded().into_iter().map(|session| {
        // The peer's shim has one key a session. HMAC pads keys with zeros, so this is that key.
        let mac_key = [&session.key[..], &[0]].concat();
        let key = CbcHmac::new(Cipher::Aes, &session.key, Hash::Sha1, &mac_key).unwrap();
        let mut data = Vec::with_capacity(session.data.len() + 32);
        data.extend_from_slice(session.data);
        (
            key.fixed_associated_len(AAD.len()),
            session.iv,
            session.data.len() - 1,
            data,
        )
    });
    let mut ours: Vec<_> = ours.collect();
    let seal = |sessions: &mut [(CbcHmac, Vec<u8>, usize, Vec<u8>)]| {
        let jobs = sessions.iter_mut().map(|(key, iv, len, data)| {
            data.truncate(*len);
            CbcHmacJob::new(key, iv, AAD, data).unwrap()
        });
        batch::seal_cbc_hmac(&mut jobs.collect::<Vec<_>>());
    };
    seal(&mut ours);
    let output = ours
        .iter()
        .flat_map(|(.., data)| [&data[..], &[0; 44]].concat())
        .collect();
    let mut entrants = vec![Entrant {
        name: "Cyclesmith",
        output,
        work: Work::new(move || seal(&mut ours)),
    }];
    entrants.extend(ipsec_mb("AES", "hmac-sha1", header, padded));
    entrants
}
