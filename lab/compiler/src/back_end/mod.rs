//! The two ways from a lowered function to machine code, behind one interface.

pub(crate) mod cryptomaniac;
pub(crate) mod general;
pub(crate) mod interface;
mod link;
