//! Every backend against published answers and independent crates.

mod aes;
mod gcm;
mod hash;
mod support;
mod traits;
mod xts;
