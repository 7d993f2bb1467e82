//! Vector instructions. A lane's meaning is lowered as any other is, and runs once for each element.

mod call;
mod elements;
mod plan;
mod registers;

pub(super) use call::{VectorCall, VectorCalls};
pub(super) use registers::Vectors;
