//! What the request and the machine allow an instruction to be.

use cyclesmith_search::Limits;
use cyclesmith_target::Machine;
use cyclesmith_target::machine::{Attach, Limit};

use super::Request;
use super::bench::Bench;
use super::budget::{Allowance, Budget};
use crate::Error;

/// The ports of a usual register file, for a machine that says nothing of its own.
pub(super) const USUAL_READS: usize = 2;
const USUAL_WRITES: usize = 1;
/// The compiler selects no instruction that reads more.
const MOST_PORTS: usize = 4;

/// How many registers an instruction may read and write.
#[derive(Clone, Copy)]
pub(super) struct Ports {
    pub reads: usize,
    pub writes: usize,
}

impl Ports {
    pub(super) fn of(request: &Request<'_>, machine: &Machine) -> Result<Self, Error> {
        let custom = &machine.custom;
        let count = |flag: &str, asked: Option<usize>, own: Limit, usual: usize| match (
            asked,
            own.finite().map(|count| count as usize),
        ) {
            (Some(asked), Some(own)) if asked > own && custom.attach == Attach::CvXIf => {
                Err(Error::Usage(format!(
                    "a coprocessor of `{}` takes `--{flag} {own}` at most; for more, attach the instructions with `--set custom.attach=alu`",
                    machine.name
                )))
            }
            (asked, own) => Ok(asked.or(own).unwrap_or(usual).min(MOST_PORTS)),
        };
        // Only a share of the core pays for a coprocessor's third read.
        let is_unpaid = custom.attach == Attach::CvXIf && matches!(request.area, Budget::Kge(_));
        let reads = count("reads", request.reads, custom.reads, USUAL_READS)?;
        Ok(Ports {
            reads: if is_unpaid && request.reads.is_none() {
                reads.min(USUAL_READS)
            } else {
                reads
            },
            writes: count("writes", request.writes, custom.writes, USUAL_WRITES)?,
        })
    }
}

pub(super) fn limits(
    request: &Request<'_>,
    bench: &Bench<'_>,
    allowance: &Allowance,
    writes: usize,
) -> Result<Limits, Error> {
    let (base, isa) = (bench.base(), bench.base().isa());
    let free = (base.descriptor().free_opcodes.as_ref())
        .ok_or_else(|| Error::Usage(format!("`{}` has no free opcodes", base.isa_name())))?;
    let instructions = (bench.works.iter()).flat_map(|work| &work.base().isa().instructions);
    Ok(Limits {
        word_bits: isa.word_bits,
        reads: allowance.reads,
        writes,
        may_load: request.may_load && !bench.is_coprocessor(),
        lookup_unit: Some("sbox").filter(|&unit| bench.machine.units.contains_key(unit)),
        instructions: request.instructions,
        gates: 1000.0 * allowance.kge,
        is_coprocessor: bench.is_coprocessor(),
        opcodes: free.count(),
        operand_bits: free.room(),
        taken_names: instructions.map(|each| each.mnemonic.clone()).collect(),
    })
}
