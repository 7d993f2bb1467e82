//! The command line against outside programs.

mod browser;
mod coreutils;
mod legacy;
mod old_cpus;
mod openssl;
mod programs;
#[path = "../support/mod.rs"]
mod support;
mod tink;
mod viewer;
