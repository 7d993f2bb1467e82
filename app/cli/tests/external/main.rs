//! The command line against outside programs.

mod coreutils;
mod legacy;
mod old_cpus;
mod openssl;
#[path = "../support/mod.rs"]
mod support;
mod tink;
