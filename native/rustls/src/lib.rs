//! Cyclesmith's cryptography for [rustls]: TLS 1.2 and 1.3, certificates, session tickets and QUIC. It needs
//! no C compiler. Nothing here has been audited.
//!
//! ```
//! cyclesmith_rustls::default_provider().install_default().expect("no other is installed");
//!
//! let config = rustls::ClientConfig::builder()
//!     .with_root_certificates(rustls::RootCertStore::empty())
//!     .with_no_client_auth();
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod aead;
pub mod cipher_suite;
mod hash;
pub mod kx_group;
mod quic;
mod records;
mod sign;
mod ticket;
mod verify;

use rustls::crypto::{CryptoProvider, GetRandomFailed, SecureRandom};

pub use crate::cipher_suite::ALL_CIPHER_SUITES;
pub use crate::kx_group::{ALL_KX_GROUPS, DEFAULT_KX_GROUPS};
pub use crate::ticket::Ticketer;

/// The suites and groups that rustls has by default. To offer others, change its fields.
pub fn default_provider() -> CryptoProvider {
    CryptoProvider {
        cipher_suites: ALL_CIPHER_SUITES.into(),
        kx_groups: DEFAULT_KX_GROUPS.into(),
        signature_verification_algorithms: verify::ALGORITHMS,
        secure_random: &System,
        key_provider: &sign::Keys,
    }
}

#[derive(Debug)]
struct System;

impl SecureRandom for System {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), GetRandomFailed> {
        getrandom::fill(bytes).map_err(|_| GetRandomFailed)
    }
}

fn random<const N: usize>() -> Result<[u8; N], GetRandomFailed> {
    let mut bytes = [0; N];
    System.fill(&mut bytes).map(|()| bytes)
}

/// For a failure that is not the peer's doing.
fn general(error: impl ToString) -> rustls::Error {
    rustls::Error::General(error.to_string())
}

/// The manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/systems/rustls.md")]
struct Manual;
