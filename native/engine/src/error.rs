//! Why a request was refused, or failed.

use crate::Request;

/// Why an accepted request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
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
    /// Signing failed: the scheme doesn't suit the key, say.
    #[error(transparent)]
    PublicKey(#[from] cyclesmith_crypto::public_key::Error),
    /// A fault in Cyclesmith stopped its batch. The data is lost.
    #[error("the worker failed; this is a fault in Cyclesmith")]
    Internal,
}

/// A request that wasn't accepted, handed back.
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
