//! Every backend against published answers and independent crates.

mod aes;
mod batch;
mod gcm;
mod hash;
mod support;
mod traits;
mod xts;
