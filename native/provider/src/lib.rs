//! The OpenSSL provider `cyclesmith`; `docs/systems/openssl.md` is its manual. As a Rust library this crate
//! is internal: all that it offers is the entry point that OpenSSL looks for.
//!
//! It does not link to libcrypto, so one file serves every OpenSSL from 3.0 on. A function that
//! OpenSSL calls may rely on its arguments being as provider(7) and the pages under it describe;
//! "by the contract" in a safety comment means that.

#![allow(unsafe_code)]

mod cipher;
mod config;
mod digest;
mod error;
mod ffi;
#[cfg_attr(target_os = "linux", path = "host/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "host/portable.rs")]
mod host;
mod keys;
mod memory;
mod offer;
mod provider;
mod rsa;
mod saved_digest;
mod trace;
