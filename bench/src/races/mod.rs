//! The list of races.

mod aes;
mod batch;
mod hashes;
mod legacy;

use crate::race::Race;

pub fn all() -> Vec<Race> {
    [
        aes::races(),
        hashes::races(),
        batch::races(),
        legacy::races(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
