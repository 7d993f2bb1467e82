//! What the compiler hands back, and the files that are written from it.

pub(crate) mod call;
pub(crate) mod compiled;
pub(crate) mod dataflow;
pub(crate) mod element;
pub(crate) mod header;
pub(crate) mod library;
pub(crate) mod linux;
mod listing;
pub(crate) mod memory_map;
pub(crate) mod sites;
