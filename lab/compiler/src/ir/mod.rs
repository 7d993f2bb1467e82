//! The forms that a kernel takes between the passes. Nothing here chooses an instruction.

pub(crate) mod call_graph;
pub(crate) mod class;
pub(crate) mod code;
pub(crate) mod function;
pub(crate) mod graph;
pub(crate) mod layout;
pub(crate) mod registers;
pub(crate) mod selection;
pub(crate) mod survey;
