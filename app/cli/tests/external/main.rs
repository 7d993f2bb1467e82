//! The command line against outside programs.

mod advice;
mod bare_metal;
mod baseline;
mod browser;
mod capped;
mod charts;
mod cores;
mod coreutils;
mod discover;
mod extension;
mod gates;
mod legacy;
mod library;
mod linux;
mod manual;
mod old_cpus;
mod openssl;
mod openssl4;
mod outputs;
mod outside_programs;
mod profiles;
mod programs;
mod public_key;
mod public_key_programs;
mod released;
mod rewriting;
mod rtl;
mod sample_programs;
mod suite_programs;
#[path = "../support/mod.rs"]
mod support;
mod symmetric_programs;
mod synthesis;
mod tink;
mod vectors;
mod viewer;
