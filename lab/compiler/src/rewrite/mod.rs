//! Passes that rebuild a function's graph.

mod linear;
mod permutations;
mod reassociate;

pub(crate) use permutations::permutations;
pub(crate) use reassociate::reassociate;
