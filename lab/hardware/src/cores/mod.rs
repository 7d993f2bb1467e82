//! Real cores: where their RTL is, how it is built, and runs of it beside the simulator.

mod bench;
mod handover;
mod lockstep;
mod monitor;
mod socket;
pub(crate) mod sources;

use std::path::{Path, PathBuf};

use cyclesmith_target::Target;

pub use self::bench::Bench;
pub use self::lockstep::{Lockstep, StandIn};
use crate::Error;
use crate::coprocessor::Host;
use crate::workshop::Workshop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ibex,
    Cv32e40x,
    Cva6,
    Rocket,
}

impl Kind {
    const ALL: [Kind; 4] = [Kind::Ibex, Kind::Cv32e40x, Kind::Cva6, Kind::Rocket];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Ibex => "ibex",
            Kind::Cv32e40x => "cv32e40x",
            Kind::Cva6 => "cva6",
            Kind::Rocket => "rocket",
        }
    }

    /// Of the package that the model was checked against.
    fn version(self) -> &'static str {
        match self {
            Kind::Ibex => "0.0.post2937",
            Kind::Cv32e40x => "0.6.0.post161",
            Kind::Cva6 => "4.2.0.post435",
            Kind::Rocket => "0.0.post7146",
        }
    }

    pub(crate) fn word_bits(self) -> u32 {
        match self {
            Kind::Ibex | Kind::Cv32e40x => 32,
            Kind::Cva6 | Kind::Rocket => 64,
        }
    }

    /// If it has CV-X-IF.
    pub fn host(self) -> Option<Host> {
        (Host::ALL.into_iter()).find(|host| host.kind() == self)
    }

    fn has_caches(self) -> bool {
        matches!(self, Kind::Cva6 | Kind::Rocket)
    }

    fn install_command(self) -> String {
        let (name, version) = (self.name(), self.version());
        format!(
            "python3 -m venv rtl && . rtl/bin/activate && pip install pythondata-cpu-{name}=={version}"
        )
    }
}

/// A core's RTL on this computer, with the options that an instruction set needs of it.
#[derive(Clone, Debug)]
pub struct Core {
    pub kind: Kind,
    root: PathBuf,
    pub bit_manipulation: bool,
}

impl Core {
    /// The core that a target's machine names, from `checkout` or else from its Python package.
    pub fn of(target: &Target, checkout: Option<&Path>) -> Result<Self, Error> {
        let (machine, isa) = (target.machine(), target.isa());
        let is_named = |kind: &Kind| machine.rtl.as_deref() == Some(kind.name());
        let kind = Kind::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::Unsupported(format!(
                "there is no RTL for `{}`; try `--machine ibex`, `cv32e40x`, `cva6`, `rocket` or `cm-4wc`",
                machine.name
            ))
        })?;
        let is_riscv =
            target.descriptor().architecture() == Some(cyclesmith_target::Architecture::RiscV);
        if !is_riscv || isa.word_bits != kind.word_bits() {
            return Err(Error::Unsupported(format!(
                "the RTL of {} runs `rv{}`, and not `{}`",
                kind.name(),
                kind.word_bits(),
                target.isa_name()
            )));
        }
        if machine.vector.is_some() {
            return Err(Error::Unsupported(format!(
                "the RTL of {} has no vector unit",
                kind.name()
            )));
        }
        let root = match checkout {
            Some(folder) => folder.into(),
            None => installed(kind)?,
        };
        Ok(Core {
            kind,
            root,
            bit_manipulation: (0..isa.instructions.len()).any(|index| target.is_optional(index)),
        })
    }
}

fn installed(kind: Kind) -> Result<PathBuf, Error> {
    let name = kind.name();
    let script = format!("import pythondata_cpu_{name} as core; print(core.data_location, end='')");
    let found = Workshop::new()?.output(Path::new("python3"), ["-c", &script]);
    match found.ok().filter(|found| found.status.success()) {
        Some(found) => Ok(String::from_utf8_lossy(&found.stdout).as_ref().into()),
        None => Err(Error::NoRtl(format!(
            "the RTL of {name} is not installed; name a checkout with `--rtl-dir`, or run: {}",
            kind.install_command()
        ))),
    }
}
