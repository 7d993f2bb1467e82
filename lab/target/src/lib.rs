//! An instruction set and a machine, resolved to the one checked [`Target`] that the compiler, the
//! encoder and the simulator all read.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod costs;
mod encoding;
pub mod files;
pub mod machine;
mod text;

use std::sync::Arc;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Encoding, InstructionSet};

pub use costs::{Cost, Pool, Step};
pub use encoding::Decoded;
pub use machine::{Limit, Machine};

#[derive(Clone, Debug)]
pub struct Target {
    isa: Arc<InstructionSet>,
    isa_name: String,
    machine: Machine,
    encodings: Arc<[Encoding]>,
    pools: Vec<Pool>,
    costs: Vec<Cost>,
}

/// The base and every extension, as in `alpha+rotate+burke`.
fn isa_name(isa: &InstructionSet) -> String {
    let extensions = isa.extensions.iter().map(|name| format!("+{name}"));
    std::iter::once(isa.base.clone())
        .chain(extensions)
        .collect()
}

impl Target {
    /// Checks that the encodings are unambiguous and that the machine has every unit they need.
    pub fn new(
        isa: impl Into<Arc<InstructionSet>>,
        machine: Machine,
    ) -> Result<Target, Diagnostic> {
        let isa = isa.into();
        let encodings = encoding::check(&isa)?.into();
        let (pools, costs) = costs::resolve(&isa, &machine)?;
        Ok(Target {
            isa_name: isa_name(&isa),
            isa,
            machine,
            encodings,
            pools,
            costs,
        })
    }

    /// The same instruction set on another machine.
    pub fn with_machine(&self, machine: Machine) -> Result<Target, Diagnostic> {
        let (pools, costs) = costs::resolve(&self.isa, &machine)?;
        Ok(Target {
            machine,
            pools,
            costs,
            ..self.clone()
        })
    }

    pub fn isa(&self) -> &InstructionSet {
        &self.isa
    }

    /// The instruction set as it was asked for: `alpha+burke`.
    pub fn isa_name(&self) -> &str {
        &self.isa_name
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The hardware that some instruction uses.
    pub fn pools(&self) -> &[Pool] {
        &self.pools
    }

    /// Every instruction's cost, in the order of the instruction set.
    pub fn costs(&self) -> &[Cost] {
        &self.costs
    }

    /// Cycles from an instruction's issue to its result, if it hits in the data cache.
    pub fn latency(&self, instruction: usize) -> u32 {
        self.costs[instruction].latency()
    }

    pub fn issue_width(&self) -> Limit {
        self.machine.issue_width
    }

    /// Instructions in a bundle: 1 on a scalar machine.
    pub fn bundle_width(&self) -> usize {
        match (self.machine.model, self.machine.issue_width) {
            (machine::Model::Vliw, Limit::Finite(width)) => width as usize,
            _ => 1,
        }
    }

    /// The power of two that every instruction's length, and so its address, is a multiple of.
    pub fn alignment(&self) -> u32 {
        let lengths = self
            .encodings
            .iter()
            .fold(16, |all, encoding| all | (encoding.width / 8));
        1 << lengths.trailing_zeros()
    }
}
