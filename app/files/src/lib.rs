//! The files that Cyclesmith reads and writes. Internal to Cyclesmith: no stable interface, though
//! the formats are permanent.
//!
//! Errors are [`std::io::Error`]s whose message names the file. Bad content has the kind
//! `InvalidData`.

#![forbid(unsafe_code)]

pub mod checksums;
mod dialogue;
mod error;
pub mod function;
pub mod hashing;
mod input;
pub mod ledger;
mod output;
pub mod raw_key;
pub mod results;
pub mod salted;
pub mod signature;
mod text;
pub mod tink;

pub use crate::dialogue::dialogue;
pub use crate::input::Input;
pub use crate::output::{Output, disk, write_secret};
