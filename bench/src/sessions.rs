//! A race on one message from each of many sessions, every one with its own key.

use cyclesmith_measure::Work;

use crate::peers::{self, shims};
use crate::race::{Entrant, Race, aligned, seeded};
use crate::symmetric::Spec;

/// Room before each message, for what a peer's MAC must find there.
pub const HEADROOM: usize = 64;

#[derive(Clone)]
pub struct Layout {
    pub name: String,
    pub lengths: Vec<usize>,
    /// From the start of one message to the start of the next.
    pub stride: usize,
}

pub struct Session {
    pub key: Vec<u8>,
    pub iv: Vec<u8>,
    pub headroom: &'static mut [u8],
    pub data: &'static mut [u8],
    pub tag: [u8; 64],
}

impl Layout {
    /// Messages of `len` bytes, about as far apart as an allocator would put them.
    pub fn equal(count: usize, len: usize) -> Self {
        Self {
            name: format!("{count} x {len}"),
            lengths: vec![len; count],
            stride: len + HEADROOM,
        }
    }

    pub fn mixed() -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        Self {
            name: "32 x 64..1504".into(),
            lengths: (0..32).map(|_| 16 * rng.usize(4..=94)).collect(),
            stride: 1600,
        }
    }

    /// The race of `entrants`, which each call [`Layout::sessions`] for their own copy of the work.
    pub fn race(self, label: &str, entrants: impl Fn(&Self) -> Vec<Entrant> + 'static) -> Race {
        Race::of_bytes(
            format!("{label} {}", self.name),
            self.lengths.iter().sum(),
            move || entrants(&self),
        )
    }

    pub fn sessions(&self, key_len: usize, iv_len: usize) -> Vec<Session> {
        let memory = aligned(&seeded(3, self.stride * self.lengths.len()));
        let slots = memory.chunks_mut(self.stride).zip(&self.lengths).zip(0..);
        let session = |((slot, &len), index): ((&'static mut [u8], _), u64)| {
            let (headroom, data) = slot.split_at_mut(HEADROOM);
            let (key, iv) = (seeded(1000 + index, key_len), seeded(2000 + index, iv_len));
            Session {
                key,
                iv,
                headroom,
                data: &mut data[..len],
                tag: [0; 64],
            }
        };
        slots.map(session).collect()
    }
}

/// An entrant whose output is every session's data and tag after one `run`.
pub fn entrant(
    name: &'static str,
    mut sessions: Vec<Session>,
    mut run: impl FnMut(&mut [Session]) + 'static,
) -> Entrant {
    run(&mut sessions);
    let output = sessions
        .iter()
        .flat_map(|session| [&*session.data, &session.tag].concat())
        .collect();
    Entrant {
        name,
        output,
        work: Work::new(move || run(&mut sessions)),
    }
}

/// Each one-message peer that has `spec`, with a context for every session.
pub fn in_turn(spec: &Spec, sessions: impl Fn() -> Vec<Session>) -> Vec<Entrant> {
    let entrant = |&(name, open): &(&'static str, fn(&Spec) -> _)| {
        let sessions = sessions();
        let runs = sessions.iter().map(|session| {
            open(&Spec {
                key: session.key.clone(),
                ..spec.clone()
            })
        });
        let mut runs: Vec<crate::symmetric::Run> = runs.collect::<Option<_>>()?;
        Some(entrant(name, sessions, move |sessions| {
            for (session, run) in sessions.iter_mut().zip(&mut runs) {
                run(&session.iv, session.data, &mut session.tag);
            }
        }))
    };
    peers::SYMMETRIC.iter().filter_map(entrant).collect()
}

/// intel-ipsec-mb through both of its managers. Its MAC covers the last `header` bytes of headroom.
pub fn ipsec_mb(
    cipher: &str,
    digest: &str,
    header: usize,
    sessions: impl Fn() -> Vec<Session>,
) -> Vec<Entrant> {
    let entrant = |(name, sse)| {
        let mut sessions = sessions();
        let keys: Vec<_> = sessions.iter().map(|session| session.key.clone()).collect();
        let messages = sessions.iter_mut().map(|session| shims::Message {
            iv: session.iv.as_ptr(),
            data: session.data.as_mut_ptr(),
            len: session.data.len(),
            header,
            tag: session.tag.as_mut_ptr(),
        });
        // SAFETY: the entrant owns the sessions, whose heap memory doesn't move.
        let mut run =
            unsafe { shims::ipsec_mb_batch(cipher, digest, sse, &keys, messages.collect()) }?;
        Some(entrant(name, sessions, move |_| run()))
    };
    [("intel-ipsec-mb", false), ("intel-ipsec-mb (SSE)", true)]
        .into_iter()
        .filter_map(entrant)
        .collect()
}
