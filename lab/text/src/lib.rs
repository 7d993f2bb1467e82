//! What users type, read in one way wherever they type it.

#![forbid(unsafe_code)]

mod encoding;
mod spelling;
pub mod units;

pub use encoding::{decode, decoder};
pub use spelling::{closest, did_you_mean};
