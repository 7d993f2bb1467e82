//! The batch calls of the authenticated ciphers, against our own plain call and each peer's.

use cyclesmith_crypto::batch::{self, BatchAead, SealJob};
use cyclesmith_crypto::{AesGcm, ChaCha20Poly1305};
use cyclesmith_registry::{self as registry, Direction};

use crate::race::Race;
use crate::sessions::{Layout, entrant, in_turn};
use crate::symmetric::{AAD, Spec};

pub fn races() -> Vec<Race> {
    let layouts = || {
        [
            Layout::equal(32, 64),
            Layout::equal(32, 256),
            Layout::mixed(),
        ]
        .into_iter()
    };
    let gcm = layouts().map(|layout| race::<AesGcm>("aes-128-gcm", layout));
    gcm.chain(layouts().map(|layout| race::<ChaCha20Poly1305>("chacha20-poly1305", layout)))
        .collect()
}

fn race<K: BatchAead + 'static>(name: &'static str, layout: Layout) -> Race {
    layout.race(&format!("batch {name}"), move |layout| {
        let algorithm = registry::all()
            .iter()
            .find(|algorithm| algorithm.name == name)
            .unwrap();
        let sessions = || layout.sessions(algorithm.key_len(), 12);
        let [batched, plain] = [(); 2].map(|()| {
            Vec::from_iter(
                sessions()
                    .iter()
                    .map(|session| K::with_backend(K::backends()[0], &session.key).unwrap()),
            )
        });
        let mut entrants = vec![
            entrant("Cyclesmith", sessions(), move |sessions| {
                let mut tags = [const { None }; 32];
                let jobs = sessions.iter_mut().zip(&batched).zip(&mut tags).map(
                    |((session, key), tag)| {
                        *tag = Some(&mut session.tag);
                        SealJob::new(key, &session.iv, AAD, &mut *session.data).unwrap()
                    },
                );
                let mut jobs = Vec::from_iter(jobs);
                batch::seal(&mut jobs);
                for (job, tag) in jobs.iter().zip(tags.into_iter().flatten()) {
                    tag[..16].copy_from_slice(job.tag());
                }
            }),
            entrant("our plain call", sessions(), move |sessions| {
                for (session, key) in sessions.iter_mut().zip(&plain) {
                    let tag = key
                        .seal(&session.iv, AAD, (&mut *session.data).into())
                        .unwrap();
                    session.tag[..16].copy_from_slice(&tag);
                }
            }),
        ];
        entrants.extend(in_turn(&Spec::new(algorithm, Direction::Encrypt), sessions));
        entrants
    })
}
