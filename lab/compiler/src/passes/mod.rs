//! The passes. Each takes one form of `ir` to the next, and none knows of another: the back ends
//! put them in order.

pub(crate) mod allocate;
pub(crate) mod emit;
pub(crate) mod fuse;
pub(crate) mod lower;
pub(crate) mod permutations;
pub(crate) mod place;
pub(crate) mod reassociate;
pub(crate) mod schedule;
pub(crate) mod select;
pub(crate) mod synchronise;
pub(crate) mod vectorise;
