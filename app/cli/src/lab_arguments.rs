//! Arguments that the lab's commands share.

use cyclesmith_study::lab::{self, Target};

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct TargetOptions {
    /// A machine from `list machines`, or a .toml file
    #[arg(long, value_name = "NAME|FILE")]
    machine: String,
    /// A base and its extensions, each from `list isas` or a file [default: the machine's]
    #[arg(long, value_name = "BASE+EXT...")]
    isa: Option<String>,
    /// Override a key of the machine, as in window=64 or units.alu.count=unlimited
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl TargetOptions {
    pub(crate) fn load(&self) -> Result<Target, Failure> {
        Ok(lab::target(&self.machine, self.isa.as_deref(), &self.set)?)
    }
}
