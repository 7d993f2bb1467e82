//! The engine against the library's one-message calls.

mod awaited;
mod exchange;
mod lifecycle;
mod local;
mod requests;
mod signing;
mod stress;
mod suite;
