//! What an extension's custom instructions add to a core, as one circuit.

use std::ops::Range;

use cyclesmith_target::Target;
use cyclesmith_target::machine::Attach;

use super::{Circuit, Configuration, Cycle, DataPorts};
use crate::Error;
use crate::coprocessor::{Coprocessor, File, Unit};
use crate::cores::Core;

pub struct Addition {
    /// A unit for the ALU or a whole coprocessor, as the machine attaches it.
    pub circuit: Circuit,
    /// How many registers it is given at once.
    pub reads: usize,
    adapter: Option<File>,
}

impl Addition {
    /// `added` are the places of the extension's instructions. Those beneath it are not counted.
    pub fn of(target: &Target, added: Range<usize>) -> Result<Self, Error> {
        let with_ports = |circuit, operands, results| Circuit {
            data_ports: Some(DataPorts { operands, results }),
            cycle: Some(Cycle {
                adders: target.machine().logic_per_cycle,
                bits: target.isa().word_bits,
            }),
            ..circuit
        };
        Ok(match target.machine().custom.attach {
            Attach::Alu => {
                let unit = Unit::of(target, added)?;
                Addition {
                    circuit: with_ports(unit.in_alu(target.isa().word_bits), "rs_i*", "result_o*"),
                    reads: unit.reads(),
                    adapter: None,
                }
            }
            Attach::CvXIf => {
                let coprocessor = Coprocessor::of_some(target, added)?;
                Addition {
                    circuit: with_ports(coprocessor.circuit(), "issue_rs_i*", "result_data_o*"),
                    reads: coprocessor.read_ports(),
                    adapter: Some(coprocessor.host().adapter()),
                }
            }
        })
    }

    /// The logic between a coprocessor and its core, without either.
    pub fn adapter(&self, core: &Core) -> Result<Option<Circuit>, Error> {
        let Some(adapter) = &self.adapter else {
            return Ok(None);
        };
        let mut circuit = core.circuit(&Configuration::default().with_interface(self.reads))?;
        circuit.sources.extend_from_slice(&self.circuit.sources);
        circuit.sources.push(adapter.clone());
        circuit.top = "coprocessor_adapter".into();
        circuit.parameters.clear();
        if let Some(slang) = &mut circuit.slang {
            slang.left_out = Some("coprocessor");
        }
        Ok(Some(circuit))
    }
}
