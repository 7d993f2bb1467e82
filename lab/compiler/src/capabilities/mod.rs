//! What an instruction set can do, worked out from its instructions' meanings. The passes ask
//! these modules, which know of no pass.

pub(crate) mod abilities;
pub(crate) mod bitwise;
pub(crate) mod compounds;
pub(crate) mod compress;
pub(crate) mod doubt;
pub(crate) mod expand;
pub(crate) mod forms;
pub(crate) mod inputs;
pub(crate) mod jumps;
pub(crate) mod lanes;
pub(crate) mod matcher;
mod meanings;
pub(crate) mod patterns;
pub(crate) mod probe;
pub(crate) mod search;
pub(crate) mod timing;
pub(crate) mod toolkit;
