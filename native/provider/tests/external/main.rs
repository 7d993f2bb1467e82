//! The provider inside the system's OpenSSL 3.0, inside the OpenSSL 4 that `CYCLESMITH_OPENSSL4`
//! names, and inside nginx. OpenSSL's own providers are the reference.

#![allow(unsafe_code)]

mod ciphers;
mod commands;
mod configuration;
mod digests;
mod handshakes;
mod harm;
mod keys;
mod libcrypto;
mod nginx;
mod rsa;
mod support;
mod tls_records;
