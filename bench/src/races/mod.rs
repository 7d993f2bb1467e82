//! The list of races.

mod aes;
mod batch;
mod engine;
mod hashes;
mod legacy;
mod public_key;

use crate::race::Race;

pub fn all() -> Vec<Race> {
    [
        aes::races(),
        hashes::races(),
        batch::races(),
        engine::races(),
        legacy::races(),
        public_key::races(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
