//! The engine against the library's one-message calls.

mod exchange;
mod lifecycle;
mod requests;
mod signing;
mod stress;
mod suite;
