//! An extension's instructions by themselves: their Verilog and their gates.

use cyclesmith_hardware::Datapath;
use cyclesmith_target::{Extension, delay};

use super::{Gates, Library};
use crate::{Error, parallel};

struct Design {
    label: String,
    datapath: Datapath,
    lane_bits: Option<u32>,
}

/// Each instruction that computes something.
fn designs(extension: &Extension) -> Vec<Design> {
    let named = extension.instructions().iter().zip(extension.identifiers());
    named
        .filter_map(|(instruction, name)| {
            let vector = instruction.vector.as_ref();
            let lane = vector.map(|vector| format!(" (one lane at e{})", vector.widest_bits()));
            Some(Design {
                label: extension.label(instruction) + &lane.unwrap_or_default(),
                datapath: Datapath::of(instruction, &name)?,
                lane_bits: vector
                    .map(|vector| vector.widest_bits() * vector.widest().group() as u32),
            })
        })
        .collect()
}

/// A module for each instruction.
pub(super) fn verilog(extension: &Extension) -> Result<String, Error> {
    let modules = designs(extension)
        .into_iter()
        .map(|design| design.datapath.verilog());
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
    /// The share of a vector datapath that these gates serve.
    pub lane_bits: Option<u32>,
}

/// Each instruction's gates, and last those of an adder of one word.
pub(super) fn costs(extension: &Extension, library: &Library) -> Result<Vec<Cost>, Error> {
    let bits = extension.isa().word_bits;
    let mut designs = designs(extension);
    designs.push(Design {
        label: format!("{bits}-bit adder"),
        datapath: Datapath::adder(bits),
        lane_bits: None,
    });
    let gates = parallel::map(&designs, |design| {
        Gates::of_circuit(&design.label, &design.datapath.circuit()?, library)
    })?;
    let adder = &gates[gates.len() - 1];
    let cost = |(gates, design): (&Gates, &Design)| Cost {
        design: gates.design.clone(),
        delay_ns: gates.delay_ns,
        area_mm2: gates.area_mm2,
        power_mw: gates.power_mw,
        delay_in_adders: gates.delay_ns / adder.delay_ns,
        area_in_adders: gates.area_mm2 / adder.area_mm2,
        area_kge: gates.area_kge,
        estimated_delay_in_adders: delay::in_adders(extension.isa(), design.datapath.meaning()),
        lane_bits: design.lane_bits,
    };
    Ok(gates.iter().zip(&designs).map(cost).collect())
}
