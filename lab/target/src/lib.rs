//! An instruction set and a machine, resolved to the one checked [`Target`] that the compiler, the
//! encoder and the simulator all read.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod costs;
pub mod cryptomaniac;
mod encoding;
mod extension;
pub mod files;
pub mod machine;
mod opcodes;
mod products;
mod text;

use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{self, Encoding, InstructionSet};
use cyclesmith_lang::{Diagnostic, Source};

pub use costs::{Cost, Pool, Step};
pub use encoding::Decoded;
pub use extension::Extension;
pub use machine::{Limit, Machine};
pub use products::ProductHalf;

#[derive(Clone, Debug)]
pub struct Target {
    isa: Arc<InstructionSet>,
    isa_name: String,
    isa_sources: Vec<Arc<Source>>,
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

/// Each part of `A+B+...` is a built-in name, or a path relative to `from`.
fn open_parts(parts: &str, from: Option<&Source>) -> Result<Vec<Arc<Source>>, Diagnostic> {
    let named = parts
        .split('+')
        .map(|part| files::open(Kind::Isa, part.trim(), from));
    named.collect::<Result<_, _>>().map_err(Diagnostic::new)
}

/// Loads a base and its extensions. Also returns every file that was read.
fn load_isa(named: Vec<Arc<Source>>) -> Result<(InstructionSet, Vec<Arc<Source>>), Diagnostic> {
    let included = files::Recorder::new(Kind::Isa);
    let isa = isa::load(&named, &included)?;
    Ok((isa, [named, included.finish()].concat()))
}

impl Target {
    /// The target that `--machine`, `--isa` and each `--set` name. Unless `isa` starts with a base,
    /// it lies over the machine's own instruction set.
    pub fn load(
        machine: &str,
        isa: Option<&str>,
        overrides: &[String],
    ) -> Result<Target, Diagnostic> {
        let machine = Machine::load(machine, overrides)?;
        let isa = isa.map(|parts| parts.strip_prefix('+').unwrap_or(parts));
        let given = isa.map_or(Ok(Vec::new()), |parts| open_parts(parts, None))?;
        let has_base = given.first().map_or(Ok(false), isa::is_base)?;
        let (name, (loaded, isa_sources)) = match (isa, machine.origin("isa")) {
            (Some(name), own) if has_base || own.is_none() => (name.to_owned(), load_isa(given)?),
            (_, Some(origin)) => {
                let loaded = open_parts(&machine.isa, Some(origin.value.source()))
                    .and_then(|own| load_isa([own, given].concat()));
                let place = |error: Diagnostic| match error.location() {
                    Some(_) => error,
                    None => error.at(origin.value.clone()),
                };
                let parts = Vec::from_iter([machine.isa.as_str()].into_iter().chain(isa));
                (parts.join("+"), loaded.map_err(place)?)
            }
            (_, None) => {
                return Err(Diagnostic::new(format!(
                    "machine `{}` names no instruction set",
                    machine.name
                ))
                .help("add `isa = \"alpha\"` to it, or pass `--isa`"));
            }
        };
        Ok(Target {
            isa_name: name,
            isa_sources,
            ..Target::new(loaded, machine)?
        })
    }

    /// Checks that the encodings are unambiguous and that the machine has every unit they need.
    pub fn new(
        isa: impl Into<Arc<InstructionSet>>,
        machine: Machine,
    ) -> Result<Target, Diagnostic> {
        let mut isa = isa.into();
        if isa.instructions.iter().any(|each| each.encoding.is_none()) {
            opcodes::assign(Arc::make_mut(&mut isa))?;
        }
        let encodings = encoding::check(&isa)?.into();
        let (pools, costs) = costs::resolve(&isa, &machine)?;
        Ok(Target {
            isa_name: isa_name(&isa),
            isa_sources: Vec::new(),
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
