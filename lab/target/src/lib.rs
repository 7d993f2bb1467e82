//! An instruction set and a machine, resolved to the one checked [`Target`] that the compiler, the
//! encoder and the simulator all read.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod costs;
pub mod cryptomaniac;
pub mod delay;
mod demands;
mod descriptor;
mod early_out;
mod encoding;
mod extension;
pub mod files;
pub mod machine;
mod native;
mod opcodes;
mod parts;
mod patterns;
mod products;
pub mod records;
mod text;
mod unused;

use std::ffi::OsStr;
use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{InstructionSet, OperandKind};
use cyclesmith_lang::{Diagnostic, Source};

pub use costs::{Basis, Cost, Pool, Step};
pub use descriptor::{Abi, Architecture, BackEnd, Convention, Descriptor};
pub use early_out::{EarlyOut, Varying};
pub use encoding::Decoded;
pub use extension::{Extension, identifiers};
pub use machine::{Limit, Machine};
pub use opcodes::FreeOpcodes;
pub use products::ProductHalf;

use crate::encoding::Encodings;
use crate::parts::Parts;

#[derive(Clone, Debug)]
pub struct Target {
    isa: Arc<InstructionSet>,
    descriptor: Descriptor,
    isa_name: String,
    isa_sources: Vec<Arc<Source>>,
    /// What the instruction set was read from, if it was named.
    parts: Option<Parts>,
    machine: Arc<Machine>,
    encodings: Arc<Encodings>,
    alignment: u32,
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
    /// The target that `--machine`, `--isa` and each `--set` name. Unless `isa` starts with a base,
    /// it lies over the machine's own instruction set.
    pub fn load(
        machine: &str,
        isa: Option<&str>,
        overrides: &[String],
    ) -> Result<Target, Diagnostic> {
        Self::open(machine.as_ref(), isa.map(OsStr::new), overrides)
    }

    /// As [`Target::load`], for paths that need not be UTF-8.
    pub fn open(
        machine: &OsStr,
        isa: Option<&OsStr>,
        overrides: &[String],
    ) -> Result<Target, Diagnostic> {
        let machine = Machine::load(machine, overrides)?;
        Self::of_parts(Parts::chosen(isa, Some(&machine))?, machine)
    }

    /// A machine with these built-in extensions over its own base, in place of its own extensions.
    pub fn with_extensions(machine: Machine, extensions: &[&str]) -> Result<Target, Diagnostic> {
        let mut parts = Parts::chosen(None, Some(&machine))?.map(|own| own.base());
        for extension in extensions {
            let extension = Parts::given(extension.as_ref())?;
            parts = parts.map(|parts| parts.with(&extension));
        }
        Self::of_parts(parts, machine)
    }

    fn of_parts(parts: Option<Parts>, machine: Machine) -> Result<Target, Diagnostic> {
        let parts = parts.ok_or_else(|| {
            Diagnostic::new(format!(
                "machine `{}` names no instruction set",
                machine.name
            ))
            .help("add `isa = \"alpha\"` to it, or pass `--isa`")
        })?;
        let included = files::Recorder::new(Kind::Isa);
        let isa = parts.load(&included)?;
        Ok(Target {
            isa_name: parts.name.clone(),
            isa_sources: [parts.files.clone(), included.finish()].concat(),
            parts: Some(parts),
            ..Target::new(isa, machine)?
        })
    }

    /// With the instructions that a bare-metal RISC-V program expects, and under the same name.
    pub fn in_machine_mode(&self) -> Result<Target, Diagnostic> {
        let extension = Parts::given("machine_mode".as_ref())?;
        let parts = self.parts.as_ref().map(|parts| parts.with(&extension));
        Ok(Target {
            isa_name: self.isa_name.clone(),
            ..Self::of_parts(parts, self.machine().clone())?
        })
    }

    /// Checks that the encodings are unambiguous and that the machine has every unit they need.
    pub fn new(
        isa: impl Into<Arc<InstructionSet>>,
        machine: Machine,
    ) -> Result<Target, Diagnostic> {
        let mut isa = isa.into();
        let descriptor = Descriptor::of(&isa)?;
        if isa.instructions.iter().any(|each| each.encoding.is_none()) {
            opcodes::assign(Arc::make_mut(&mut isa), &descriptor)?;
        }
        let encodings = Arc::new(encoding::check(&isa)?);
        let lengths = (encodings.iter()).fold(16, |all, encoding| all | (encoding.width / 8));
        let (pools, costs) = costs::resolve(&isa, &machine)?;
        Ok(Target {
            isa_name: isa_name(&isa),
            isa_sources: Vec::new(),
            parts: None,
            isa,
            descriptor,
            machine: Arc::new(machine),
            encodings,
            alignment: 1 << lengths.trailing_zeros(),
            pools,
            costs,
        })
    }

    /// The same, for code that uses the registers in another way.
    #[must_use]
    pub fn with_convention(&self, convention: Convention) -> Target {
        let mut target = self.clone();
        target.descriptor.convention = Some(convention);
        target
    }

    /// The same instruction set on another machine.
    pub fn with_machine(&self, machine: Machine) -> Result<Target, Diagnostic> {
        let (pools, costs) = costs::resolve(&self.isa, &machine)?;
        Ok(Target {
            machine: Arc::new(machine),
            pools,
            costs,
            ..self.clone()
        })
    }

    /// The same, but sooner, for a machine that differs from its own only in
    /// [run-time keys](machine::is_run_time_key).
    pub fn retimed(&self, mut machine: Machine) -> Result<Target, Diagnostic> {
        machine.native = Arc::clone(&self.machine.native);
        unused::check_run_time_keys(&self.isa, &machine)?;
        Ok(Target {
            machine: Arc::new(machine),
            ..self.clone()
        })
    }

    pub fn isa(&self) -> &InstructionSet {
        &self.isa
    }

    /// All that depends on which base it is.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// The instruction set as it was asked for: `alpha+burke`.
    pub fn isa_name(&self) -> &str {
        &self.isa_name
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Every file and override that [`Target::load`] read.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.machine.sources.iter().chain(&self.isa_sources)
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

    /// The cycles that an instruction's logic has, without what its attachment adds.
    pub fn logic_cycles(&self, instruction: usize) -> u32 {
        self.costs[instruction].logic
    }

    /// The latency as the simulator charges it, where a store or an SBox cache's lookup has its own.
    pub fn charged_latency(&self, instruction: usize) -> u32 {
        let (cost, meaning) = (
            &self.costs[instruction],
            &self.isa.instructions[instruction].meaning,
        );
        if meaning.loads_from_table() && self.machine.sbox_caches.count != Limit::Finite(0) {
            cost.address_latency() + cost.table_latency
        } else if meaning.stores() && !meaning.loads() {
            cost.address_latency().max(1) + cost.store_delay
        } else {
            cost.latency()
        }
    }

    /// Whether the machine's core has to be extended to run an instruction.
    pub fn is_custom(&self, instruction: usize) -> bool {
        native::standing(&self.isa, &self.machine, instruction) == native::Standing::Custom
    }

    pub fn has_custom(&self) -> bool {
        (0..self.isa.instructions.len()).any(|instruction| self.is_custom(instruction))
    }

    /// Whether it is in one of the machine's `optional_extensions`.
    pub fn is_optional(&self, instruction: usize) -> bool {
        native::standing(&self.isa, &self.machine, instruction) == native::Standing::Optional
    }

    /// The kind of unit that runs an instruction.
    pub fn unit(&self, instruction: usize) -> &str {
        demands::unit(&self.isa, &self.machine, instruction)
    }

    /// Whether an instruction can hold the immediates among `fields`, whatever its registers.
    pub fn holds_immediates(&self, instruction: usize, fields: &[u64]) -> bool {
        let described = &self.isa.instructions[instruction];
        if described.excluded.is_empty() {
            return self.bits(instruction, fields).is_some();
        }
        let fields = (described.operands.iter().zip(fields).enumerate()).map(
            |(place, (operand, &field))| match operand.kind {
                OperandKind::Register { count, .. } => {
                    (0..count.into()).find(|&field| described.allows(place, field))
                }
                OperandKind::Immediate { .. } => Some(field),
            },
        );
        let fields: Option<Vec<u64>> = fields.collect();
        fields.is_some_and(|fields| self.bits(instruction, &fields).is_some())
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
        self.alignment
    }
}
