//! Rows in; a table, JSON or CSV out. Internal to Cyclesmith: no stable interface.
//!
//! A row is a flat struct that derives `Serialize`. Its field names are the columns that scripts
//! see, and they never change. A [`Table`] is the same rows for a person.

#![forbid(unsafe_code)]

mod data;
pub mod figures;
mod table;

pub use crate::data::{csv, json};
pub use crate::table::Table;
