//! The engine against the library's one-message calls.

mod lifecycle;
mod requests;
mod signing;
mod stress;
mod suite;
