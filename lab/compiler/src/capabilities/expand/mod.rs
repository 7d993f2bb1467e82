//! Builds a source's operations in a graph, and writes out those that the target lacks. Kernels
//! and instructions' meanings both pass through it, so they come out in the same shapes.

mod idioms;
mod limbs;
mod modular;
mod words;

pub(crate) use limbs::Word;
pub(crate) use modular::ModularProducts;
pub(crate) use words::Builder;
