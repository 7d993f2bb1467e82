//! `show`.

use cyclesmith_study::catalog;

use crate::failure::Failure;
use crate::rows::print;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A machine, an instruction set, a kernel or an algorithm, such as 4w, burke or blowfish
    name: String,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        print(catalog::show(&self.name)?)
    }
}
