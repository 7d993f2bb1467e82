//! Serves cryptographic requests from many sessions, and fills vector lanes across them.
//!
//! Create a session for each key, and send it requests in one of three ways:
//!
//! - A task awaits each, as with [`Engine::seal`] and [`Engine::sign`], under any runtime.
//! - An event loop submits to a [`LocalEngine`], which has no worker, and then flushes it.
//! - Threads submit tagged requests to an [`Engine`], and receive their completions: in order within a
//!   session, and in any order across sessions.
//!
//! Every accepted request completes exactly once, and a bad one fails alone.
//!
//! ```
//! use cyclesmith_engine::crypto::AesGcm;
//! use cyclesmith_engine::{Config, Engine, Key, Request};
//!
//! let engine = Engine::new(Config::default())?;
//! let session = engine.create_session(Key::Gcm(AesGcm::new(&[7; 32])?));
//! engine.submit(Request::encrypt(1, session, b"unique nonce", b"hello".to_vec()))?;
//!
//! let completion = engine.receive().expect("the engine is running");
//! completion.result?;
//! assert_eq!((completion.tag, completion.data.len()), (1, 5 + 16));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod awaited;
mod completions;
mod config;
mod counted;
mod engine;
mod error;
mod execute;
mod inbox;
mod keystore;
mod local;
mod packets;
mod public_key;
mod request;
mod spin;
mod wait;
mod worker;

pub use cyclesmith_crypto as crypto;

pub use crate::config::Config;
pub use crate::counted::Counted;
pub use crate::engine::Engine;
pub use crate::error::{Error, Refused};
pub use crate::keystore::{Key, SessionId};
pub use crate::local::LocalEngine;
pub use crate::request::{Completion, Request};

/// No lock here is held over anything that can leave its data half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
