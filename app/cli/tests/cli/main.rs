//! The command line, driven as a user drives it.

mod cipher;
mod encrypt;
mod hash;
mod measuring;
mod output;
#[path = "../support/mod.rs"]
mod support;
