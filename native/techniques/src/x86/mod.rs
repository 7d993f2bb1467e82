//! The forms. In each folder, `mod.rs` sets up the experiments and the other files are kernels.

mod aes;
mod gcm;
mod instructions;
mod power;
mod sha;

use fastrand::Rng;

use crate::{Experiment, Topic};

pub(crate) fn experiments(topic: Topic, seed: u64) -> Vec<Experiment> {
    let random = &mut Rng::with_seed(seed);
    match topic {
        Topic::Aes => aes::experiments(random),
        Topic::Gcm => gcm::experiments(random),
        Topic::Sha => sha::experiments(random),
        Topic::Exponentiation => power::experiments(random),
    }
}

fn bytes(random: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| random.u8(..)).collect()
}

fn block(random: &mut Rng) -> [u8; 16] {
    random.u128(..).to_le_bytes()
}

fn size_name(bytes: usize) -> String {
    match bytes % 1024 {
        0 => format!("{} KiB", bytes / 1024),
        _ => format!("{bytes} B"),
    }
}

/// Repeats a block for each index from 0 to 15 or 19, which is then known to the optimiser. It
/// would decline to unroll bodies this large.
macro_rules! unroll {
    ($index:ident in 0..16 $body:block) => {
        unroll!($index in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] $body)
    };
    ($index:ident in 0..20 $body:block) => {
        unroll!($index in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] $body)
    };
    ($index:ident in [$($value:literal)+] $body:block) => {$({
        let $index: usize = $value;
        $body
    })+};
}
use unroll;
