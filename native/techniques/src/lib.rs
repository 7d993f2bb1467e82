//! Rival ways to write a kernel, from Gueron's tutorial (Indocrypt 2011), kept only to be timed
//! against each other and against the library. Internal to Cyclesmith: no stable interface.
//!
//! **Nothing here may protect data.** Some forms index tables by secrets, none wipes a key, and
//! each takes only the sizes that it is timed at.

#![allow(unsafe_code)]
// The tutorial is about x86-64, and elsewhere there is no experiment to build.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

mod buffer;
mod experiment;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use crate::experiment::{Experiment, Figure, Form, Kind, Lack, Unit, WrongOutput};

/// A part of the tutorial.
#[derive(Clone, Copy, Debug)]
pub enum Topic {
    Aes,
    Gcm,
    Sha,
    Exponentiation,
}

impl Topic {
    pub const ALL: [Self; 4] = [Self::Aes, Self::Gcm, Self::Sha, Self::Exponentiation];

    /// Builds its experiments from the inputs that `seed` picks, and checks every form that this
    /// CPU can run. There are none but on x86-64.
    pub fn experiments(self, seed: u64) -> Result<Vec<Experiment>, WrongOutput> {
        #[cfg(target_arch = "x86_64")]
        let experiments = x86::experiments(self, seed);
        #[cfg(not(target_arch = "x86_64"))]
        let (experiments, _) = (Vec::new(), seed);
        experiments.into_iter().map(Experiment::checked).collect()
    }
}
