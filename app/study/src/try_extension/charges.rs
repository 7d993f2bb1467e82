//! What the simulator charges for an extension's instructions.

use cyclesmith_target::{Basis, Extension, Target, delay};

#[derive(Clone)]
pub struct Charge {
    pub machine: String,
    pub instruction: String,
    pub unit: String,
    pub latency: u32,
    /// What decided the latency.
    pub basis: Basis,
    pub estimated_delay_in_adders: f64,
}

pub(super) fn charges(extension: &Extension, target: &Target) -> Vec<Charge> {
    let charge = |(index, instruction)| Charge {
        machine: target.machine().name.clone(),
        instruction: extension.label(instruction),
        unit: target.unit(index).into(),
        latency: target.charged_latency(index),
        basis: target.costs()[index].basis,
        estimated_delay_in_adders: delay::in_adders(target.isa(), instruction.logic()),
    };
    (extension.first()..)
        .zip(extension.instructions())
        .map(charge)
        .collect()
}
