//! The command line, driven as a user drives it.

mod authenticated;
mod best_code;
mod charges;
mod cipher;
mod code_size;
mod coprocessor;
mod cryptomaniac;
mod curve_and_lattice_kernels;
mod discover;
mod encrypt;
mod explain;
mod extension;
mod hash;
mod hash_kernels;
mod hot_loop;
mod interrupted;
mod liberty;
mod library;
mod limits;
mod manual;
mod measuring;
mod output;
mod overlap;
#[cfg(target_os = "linux")]
mod paths;
mod pax;
mod plan;
mod print_after;
mod public_key_kernels;
mod reproduce;
mod result_folders;
mod run;
mod sign;
mod sim;
mod structure;
mod suite;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
mod sweep_charts;
mod trying;
