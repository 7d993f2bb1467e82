//! Functional execution. Machine code is decoded once, a block at a time, and each instruction's
//! meaning is lowered to flat micro-operations on numbered 64-bit slots.

mod blocks;
mod clock;
mod context;
mod emit;
mod general;
mod interpret;
mod lower;
mod micro;
mod slots;
mod state;
mod translate;
mod vector;

pub(crate) use blocks::{Block, BlockCache, LONGEST_BLOCK};
pub(crate) use clock::Clock;
pub(crate) use context::Context;
pub(crate) use state::{State, SystemAction};
pub(crate) use translate::{Ran, Reach};
