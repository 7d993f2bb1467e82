//! The batch calls, on many sessions: against intel-ipsec-mb, and against each other peer taking the
//! sessions in turn.

use cyclesmith_crypto::batch::{self, CbcHmac, CbcHmacJob};
use cyclesmith_crypto::{self as crypto, Hash};
use cyclesmith_measure::Work;
use cyclesmith_registry::{Algorithm, Cipher, Digest, Direction, Family, Message};

use crate::race::{Entrant, Race};
use crate::sessions::{HEADROOM, Layout, Session, in_turn, ipsec_mb};
use crate::symmetric::{AAD, Spec};

const MAC_KEY_LEN: usize = 16;

fn usual() -> Layout {
    Layout::equal(32, 1024)
}

/// The usual, one of mixed lengths, and two whose messages fall in the same cache sets.
fn layouts() -> [Layout; 4] {
    let apart = |stride: usize| Layout {
        name: format!("32 x 1024, {stride} apart"),
        stride,
        ..usual()
    };
    [usual(), Layout::mixed(), apart(4096), apart(16384)]
}

pub fn races(algorithm: &'static Algorithm) -> Vec<Race> {
    let label = format!("batch {}", algorithm.name);
    match &algorithm.family {
        Family::Cipher(cipher) if cipher.batch(None, &[]).unwrap().is_some() => {
            let entrants = move |layout: &Layout| ciphers(layout, algorithm, &**cipher);
            if algorithm.legacy {
                let label = format!("legacy {} batch", algorithm.name);
                return vec![Layout::equal(256, 1024).race(&label, entrants)];
            }
            layouts().map(|layout| layout.race(&label, entrants)).into()
        }
        Family::Digest(digest) if digest.batch_backends().is_some() => {
            vec![usual().race(&label, move |layout| digests(layout, algorithm, &**digest))]
        }
        _ => Vec::new(),
    }
}

pub fn record_race() -> Race {
    usual().race("batch aes-128-cbc + hmac-sha1", cbc_hmac)
}

fn keys(sessions: &[Session]) -> Vec<&[u8]> {
    sessions.iter().map(|session| &session.key[..]).collect()
}

fn messages(sessions: Vec<Session>) -> Vec<Message<'static>> {
    let message = |session: Session| Message {
        iv: session.iv.leak(),
        data: session.data,
    };
    sessions.into_iter().map(message).collect()
}

/// A session's data and tag, as the peers leave them.
fn output(message: &Message<'_>, tag: &[u8]) -> Vec<u8> {
    [message.data, tag, &[0; 64][tag.len()..]].concat()
}

fn ciphers(layout: &Layout, algorithm: &Algorithm, cipher: &dyn Cipher) -> Vec<Entrant> {
    let sessions = || layout.sessions(algorithm.key_len(), algorithm.iv_len());
    let batch = cipher.batch(None, &keys(&sessions())).unwrap().unwrap();
    let mut messages = messages(sessions());
    batch.encrypt(&mut messages, None).unwrap();
    let mut entrants = vec![Entrant {
        name: "Cyclesmith",
        output: messages.iter().flat_map(|each| output(each, &[])).collect(),
        work: Work::new(move || batch.encrypt(&mut messages, None).unwrap()),
    }];
    entrants.extend(ipsec_mb(algorithm.primitive, "", 0, sessions));
    entrants.extend(in_turn(&Spec::new(algorithm, Direction::Encrypt), sessions));
    entrants
}

fn digests(layout: &Layout, algorithm: &Algorithm, digest: &dyn Digest) -> Vec<Entrant> {
    let is_hash = digest.key_len() == 0;
    let sessions = || layout.sessions(if is_hash { 0 } else { MAC_KEY_LEN }, 0);
    let batch = digest.batch(None, &keys(&sessions())).unwrap().unwrap();
    let messages = messages(sessions());
    let tagged = messages.iter().zip(batch.digests(&messages));
    let mut entrants = vec![Entrant {
        name: "Cyclesmith",
        output: tagged.flat_map(|(each, tag)| output(each, &tag)).collect(),
        work: Work::new(move || batch.digests(&messages)),
    }];
    entrants.extend(ipsec_mb("", &algorithm.name, 0, sessions));
    if is_hash {
        entrants.extend(in_turn(&Spec::new(algorithm, Direction::Encrypt), sessions));
    }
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
        let key = CbcHmac::new(crypto::Cipher::Aes, &session.key, Hash::Sha1, &mac_key).unwrap();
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
