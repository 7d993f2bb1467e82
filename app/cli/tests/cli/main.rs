//! The command line, driven as a user drives it.

mod cipher;
mod encrypt;
mod explain;
mod hash;
mod measuring;
mod output;
mod sign;
mod sim;
#[path = "../support/mod.rs"]
mod support;
