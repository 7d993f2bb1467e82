//! The registry of algorithms, and the studies that run them. Internal to Cyclesmith: no stable
//! interface. Nothing here prints: a study returns rows.

#![forbid(unsafe_code)]

pub mod catalog;
pub mod compare;
pub mod compare_machines;
mod error;
pub mod explain;
pub mod header;
pub mod memo;
pub mod parallel;
mod public_key;
pub mod reads;
pub mod registry;
pub mod run;
pub mod sessions;
pub mod sim;
mod sort;
pub mod speed;
pub mod sweep;
pub mod synth;
pub mod threads;
pub mod transform;
pub mod trial;
pub mod try_extension;

pub use crate::error::{Error, unknown};
