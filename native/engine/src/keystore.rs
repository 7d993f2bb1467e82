//! Sessions and their expanded keys.

use std::sync::atomic::{AtomicU64, Ordering};

use cyclesmith_crypto::batch::CbcHmac;
use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, Scheme};
use cyclesmith_crypto::{
    Aead, AesGcm, AesXts, AsconAead128, BlockCipher, ChaCha20Poly1305, Hmac, XChaCha20Poly1305,
};
use rustc_hash::FxHashMap;

use crate::{Counted, Request};

/// A session's expanded key, and what to do with it. It is wiped when the session is deleted or the
/// engine stops, unless you hold a clone.
///
/// ```
/// use cyclesmith_engine::crypto::{BlockCipher, Cipher};
/// use cyclesmith_engine::{Config, Engine, Key, Request};
///
/// let engine = Engine::new(Config::default())?;
/// let session = engine.create_session(Key::Cbc(BlockCipher::new(Cipher::Aes, &[7; 16])?));
/// engine.submit(Request::encrypt(1, session, b"unpredictable IV", vec![0; 64]))?;
/// engine.receive().unwrap().result?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Key {
    /// Takes a nonce and any associated data. The tag, of the key's length, follows the ciphertext.
    Gcm(AesGcm),
    /// As [`Key::Gcm`].
    ChaCha20Poly1305(ChaCha20Poly1305),
    /// As [`Key::Gcm`].
    XChaCha20Poly1305(XChaCha20Poly1305),
    /// As [`Key::Gcm`].
    Ascon(AsconAead128),
    /// One of those four, which counts its own nonces.
    Counted(Counted),
    /// Takes a 16-byte tweak.
    Xts(AesXts),
    /// Takes whole blocks and no IV.
    Ecb(BlockCipher),
    /// Takes whole blocks and an IV. Encryption runs in lanes.
    Cbc(BlockCipher),
    /// Takes the first counter block.
    Ctr(BlockCipher),
    /// Takes an IV and any associated data. It pads, and the tag follows the ciphertext. Runs in
    /// lanes.
    CbcHmac(CbcHmac),
    /// Serves [`Request::mac`](crate::Request::mac) and
    /// [`Request::verify`](crate::Request::verify). Runs in lanes.
    Hmac(Hmac),
    /// Serves [`Request::sign`](crate::Request::sign), in lanes. A public-key operation takes far longer
    /// than a record, and its worker's other sessions wait for it, so give these their own engine.
    Signing(Box<PrivateKey>, Scheme),
    /// Serves [`Request::agree`](crate::Request::agree) and
    /// [`Request::decapsulate`](crate::Request::decapsulate) with this key, in lanes.
    Exchange(Box<PrivateKey>),
    /// Serves [`Request::generate`](crate::Request::generate) and
    /// [`Request::encapsulate`](crate::Request::encapsulate) for keys of this kind, in lanes.
    Ephemeral(KeyKind),
    /// Takes no IV. One keystream runs through the session's requests.
    #[cfg(feature = "legacy")]
    Rc4(Box<cyclesmith_crypto::Rc4>),
}

impl Key {
    pub(crate) fn aead(&self) -> Option<&dyn Aead> {
        match self {
            Self::Gcm(key) => Some(key),
            Self::ChaCha20Poly1305(key) => Some(key),
            Self::XChaCha20Poly1305(key) => Some(key),
            Self::Ascon(key) => Some(key),
            _ => None,
        }
    }

    /// Whether one message fills the core, so that a worker would only add the cost of getting there.
    pub(crate) fn needs_no_worker(&self) -> bool {
        self.aead().is_some()
            || matches!(
                self,
                Self::Counted(_) | Self::Xts(_) | Self::Ecb(_) | Self::Ctr(_)
            )
    }
}

/// The name of a session. No name is ever used again, in any engine.
///
/// [`Key`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(u64);

/// A name's low bits say which worker holds the key, and the next two whether a worker and the callers do.
pub(crate) const MAX_WORKERS: usize = 1 << 12;
const AT_WORKER: u64 = MAX_WORKERS as u64;
const AT_CALLER: u64 = 2 * AT_WORKER;

impl SessionId {
    pub(crate) fn new(worker: Option<usize>, is_at_caller: bool) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let place = worker.map_or(0, |worker| AT_WORKER + worker as u64)
            + u64::from(is_at_caller) * AT_CALLER;
        Self(SERIAL.fetch_add(1, Ordering::Relaxed) * 2 * AT_CALLER + place)
    }

    #[inline]
    pub(crate) fn worker(self) -> Option<usize> {
        (self.0 & AT_WORKER != 0).then_some(self.0 as usize % MAX_WORKERS)
    }

    #[inline]
    pub(crate) fn is_at_caller(self) -> bool {
        self.0 & AT_CALLER != 0
    }
}

#[derive(Default)]
pub(crate) struct Keystore {
    sessions: FxHashMap<SessionId, Session>,
    retired: Vec<SessionId>,
}

struct Session {
    /// Boxed, so that the table's growth leaves no copy of a key behind.
    key: Box<Key>,
    /// The position among the requests in hand from which it counts as deleted.
    deleted_from: usize,
}

impl Keystore {
    pub(crate) fn insert(&mut self, id: SessionId, key: Box<Key>) {
        let deleted_from = usize::MAX;
        self.sessions.insert(id, Session { key, deleted_from });
    }

    /// Hides a session from the requests at `position` and after.
    pub(crate) fn retire(&mut self, id: SessionId, position: usize) {
        if let Some(session) = self.sessions.get_mut(&id) {
            session.deleted_from = session.deleted_from.min(position);
            self.retired.push(id);
        }
    }

    pub(crate) fn drop_retired(&mut self) {
        for id in self.retired.drain(..) {
            self.sessions.remove(&id);
        }
    }

    /// Finishes the requests that change their keys, which a batch only borrows.
    #[inline]
    pub(crate) fn apply_keystreams(&mut self, requests: &mut [Request]) {
        #[cfg(feature = "legacy")]
        for request in requests.iter_mut() {
            use crate::request::Ending;
            if let Ending::AwaitsKeystream = request.ending
                && let Some(Key::Rc4(stream)) = self
                    .sessions
                    .get_mut(&request.session)
                    .map(|session| &mut *session.key)
            {
                stream.apply(&mut request.data);
                request.ending = Ending::Done;
            }
        }
        let _ = requests;
    }

    #[inline]
    pub(crate) fn get(&self, id: SessionId, position: usize) -> Option<&Key> {
        let session = self.sessions.get(&id)?;
        (position < session.deleted_from).then_some(&*session.key)
    }
}
