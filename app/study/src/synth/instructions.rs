//! An extension's instructions by themselves: their Verilog and their gates.

use cyclesmith_hardware::Datapath;
use cyclesmith_target::{Extension, delay};

use super::{Gates, Library};
use crate::{Error, parallel};

/// Each instruction that computes something, with its label.
fn datapaths(extension: &Extension) -> Vec<(String, Datapath)> {
    let named = extension.instructions().iter().zip(extension.identifiers());
    named
        .filter_map(|(instruction, name)| {
            let lane = instruction
                .vector
                .as_ref()
                .map(|vector| format!(" (one lane at e{})", vector.widest_bits()));
            let label = extension.label(instruction) + &lane.unwrap_or_default();
            Some((label, Datapath::of(instruction, &name)?))
        })
        .collect()
}

/// A module for each instruction.
pub(super) fn verilog(extension: &Extension) -> Result<String, Error> {
    let modules = datapaths(extension)
        .into_iter()
        .map(|(_, datapath)| datapath.verilog());
    Ok(modules.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// One synthesised instruction, or the adder that the others are measured against.
#[derive(Clone, Debug)]
pub struct Cost {
    pub design: String,
    pub delay_ns: f64,
    pub area_mm2: f64,
    pub power_mw: f64,
    pub delay_in_adders: f64,
    pub area_in_adders: f64,
    pub area_kge: Option<f64>,
    /// What a default latency rests on.
    pub estimated_delay_in_adders: f64,
}

/// Each instruction's gates, and last those of an adder of one word.
pub(super) fn costs(extension: &Extension, library: &Library) -> Result<Vec<Cost>, Error> {
    let bits = extension.isa().word_bits;
    let mut designs = datapaths(extension);
    designs.push((format!("{bits}-bit adder"), Datapath::adder(bits)));
    let gates = parallel::map(&designs, |(label, datapath)| {
        Gates::of_circuit(label, &datapath.circuit()?, library)
    })?;
    let adder = &gates[gates.len() - 1];
    let cost = |(gates, (_, datapath)): (&Gates, &(String, Datapath))| Cost {
        design: gates.design.clone(),
        delay_ns: gates.delay_ns,
        area_mm2: gates.area_mm2,
        power_mw: gates.power_mw,
        delay_in_adders: gates.delay_ns / adder.delay_ns,
        area_in_adders: gates.area_mm2 / adder.area_mm2,
        area_kge: gates.area_kge,
        estimated_delay_in_adders: delay::in_adders(extension.isa(), datapath.meaning()),
    };
    Ok(gates.iter().zip(&designs).map(cost).collect())
}
