//! Sessions and their expanded keys.

use std::sync::atomic::{AtomicU64, Ordering};

use cyclesmith_crypto::batch::CbcHmac;
use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, Scheme};
use cyclesmith_crypto::{
    AesGcm, AesXts, AsconAead128, BlockCipher, ChaCha20Poly1305, Hmac, XChaCha20Poly1305,
};
use rustc_hash::FxHashMap;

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

/// The name of a session. No name is ever used again, in any engine.
///
/// [`Key`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(u64);

/// A name's low bits say which worker holds the key.
pub(crate) const MAX_WORKERS: usize = 1 << 12;

impl SessionId {
    pub(crate) fn new(worker: usize) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self(SERIAL.fetch_add(1, Ordering::Relaxed) * MAX_WORKERS as u64 + worker as u64)
    }

    #[inline]
    pub(crate) fn worker(self) -> usize {
        self.0 as usize % MAX_WORKERS
    }
}

/// One worker's sessions. Only that worker touches them, so they need no lock.
#[derive(Default)]
pub(crate) struct Keystore(FxHashMap<SessionId, Session>);

struct Session {
    /// Boxed, so that the table's growth leaves no copy of a key behind.
    key: Box<Key>,
    /// The position among the requests in hand from which it counts as deleted.
    deleted_from: usize,
}

impl Keystore {
    pub(crate) fn insert(&mut self, id: SessionId, key: Box<Key>) {
        self.0.insert(
            id,
            Session {
                key,
                deleted_from: usize::MAX,
            },
        );
    }

    /// Hides a session from the requests at `position` and after.
    pub(crate) fn retire(&mut self, id: SessionId, position: usize) {
        if let Some(session) = self.0.get_mut(&id) {
            session.deleted_from = session.deleted_from.min(position);
        }
    }

    pub(crate) fn remove(&mut self, id: SessionId) {
        self.0.remove(&id);
    }

    #[cfg(feature = "legacy")]
    pub(crate) fn get_mut(&mut self, id: SessionId) -> Option<&mut Key> {
        self.0.get_mut(&id).map(|session| &mut *session.key)
    }

    #[inline]
    pub(crate) fn get(&self, id: SessionId, position: usize) -> Option<&Key> {
        self.0
            .get(&id)
            .filter(|session| position < session.deleted_from)
            .map(|session| &*session.key)
    }
}
