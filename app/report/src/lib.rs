//! Rows in; a table, JSON, CSV or a page of charts out. Internal to Cyclesmith: no stable
//! interface.
//!
//! A row is a flat struct that derives `Serialize`. Its field names are the columns that scripts
//! see, and they never change. A [`Table`] is the same rows for a person.

#![forbid(unsafe_code)]

mod chart;
mod data;
pub mod figures;
mod markup;
mod page;
pub mod pipeline;
mod table;

pub use crate::chart::{Chart, Flow, Scatter, Spot, Style};
pub use crate::data::{as_text, columns, csv, json};
pub use crate::page::Page;
pub use crate::table::Table;
