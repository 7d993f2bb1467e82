//! The registry of algorithms, and the studies that run them. Internal to Cyclesmith: no stable
//! interface. Nothing here prints: a study returns rows.

#![forbid(unsafe_code)]

pub mod compare;
mod error;
pub mod explain;
pub mod lab;
mod memo;
pub mod plan;
mod public_key;
pub mod reads;
pub mod registry;
pub mod reproduce;
mod sessions;
pub mod speed;
pub mod sweep;
pub mod threads;
pub mod transform;
mod trial;

pub use crate::error::{Error, unknown};
