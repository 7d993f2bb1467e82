//! The studies that run algorithms, on this CPU and in the lab. Internal to Cyclesmith: no stable
//! interface. Nothing here prints: a study returns rows.
//!
//! Each command has a module of its name; `try` has [`try_extension`], and `list` and `show` have
//! [`catalog`]. The lab's commands are built on [`sim`], and those that time this CPU on [`trial`].

#![forbid(unsafe_code)]

pub mod catalog;
pub mod compare;
pub mod discover;
mod error;
pub mod explain;
pub mod header;
pub mod memo;
pub mod parallel;
pub mod reads;
pub mod run;
pub mod sim;
mod sort;
pub mod speed;
pub mod sweep;
pub mod synth;
pub mod threads;
pub mod trial;
pub mod try_extension;

pub use crate::error::{Error, unknown};
