//! Why a request was refused, or failed.

use crate::Request;

/// Why an accepted request failed.
///
/// ```
/// use cyclesmith_engine::crypto::{Hash, Hmac};
/// use cyclesmith_engine::{Config, Engine, Error, Key, Request};
///
/// let engine = Engine::new(Config::default())?;
/// let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, b"key")));
/// engine.delete_session(session);
/// engine.submit(Request::mac(1, session, Vec::new()))?;
/// assert_eq!(engine.receive().unwrap().result, Err(Error::UnknownSession));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
// With a narrower tag, a result moves in overlapping pieces, which stalls.
#[repr(usize)]
pub enum Error {
    /// The session was deleted before the request was submitted, or belongs to another engine.
    #[error("the session is unknown or was deleted")]
    UnknownSession,
    /// The request doesn't suit the session's kind of key.
    #[error("the session's key {0}")]
    Unsuitable(&'static str),
    /// The algorithm refused it: a wrong length or a bad tag, say.
    #[error(transparent)]
    Crypto(#[from] cyclesmith_crypto::Error),
    /// A public-key operation failed: the scheme doesn't suit the key, or a peer's key is bad, say.
    #[error(transparent)]
    PublicKey(#[from] cyclesmith_crypto::public_key::Error),
    /// The engine was shut down before it accepted a request that was awaited.
    #[error("the engine has been shut down")]
    ShutDown,
    /// A fault in Cyclesmith stopped its batch. The data is lost.
    #[error("the worker failed; this is a fault in Cyclesmith")]
    Internal,
}

/// A request that wasn't accepted, handed back.
///
/// ```
/// use cyclesmith_engine::crypto::{Hash, Hmac};
/// use cyclesmith_engine::{Config, Engine, Key, Request};
///
/// let engine = Engine::new(Config::default().capacity(1))?;
/// let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, b"key")));
/// engine.try_submit(Request::mac(1, session, Vec::new()))?;
/// let refused = engine.try_submit(Request::mac(2, session, Vec::new())).unwrap_err();
/// engine.receive();
/// engine.try_submit(refused.into_request())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// The engine is at its capacity. Receiving a completion makes room.
    #[error("the engine's queue is full")]
    Full(Request),
    /// The engine has been shut down.
    #[error("the engine has been shut down")]
    ShutDown(Request),
}

impl Refused {
    /// The request, untouched.
    pub fn into_request(self) -> Request {
        match self {
            Self::Full(request) | Self::ShutDown(request) => request,
        }
    }
}
