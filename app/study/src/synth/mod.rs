//! `synth`: the delay, area and power of a machine, or of an extension's instructions.

mod coprocessor;
mod estimate;
mod extension;
mod instructions;
mod machine;
mod price;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cyclesmith_files::{Output, ledger};
use cyclesmith_hardware::Design;
use cyclesmith_hardware::cores::Core;
use cyclesmith_hardware::synthesis::Configuration;
pub use cyclesmith_hardware::synthesis::{DEFAULT_FEATURE_NM, Library};
use cyclesmith_target::machine::Model;
use cyclesmith_target::{Extension, Machine, Target};

pub use self::coprocessor::write_coprocessor;
pub use self::estimate::Estimate;
pub(crate) use self::estimate::unit;
pub use self::extension::{Kind, Row, Whole, rows};
pub use self::instructions::Cost;
pub use self::machine::{Gates, OnFpga};
pub use self::price::Area;
pub(crate) use self::price::{CoreArea, core_area};
use crate::{Error, parallel};

/// It names a machine, an instruction set, or both.
pub struct Request<'a> {
    pub machine: Option<&'a OsStr>,
    pub isa: Option<&'a OsStr>,
    pub overrides: &'a [String],
    /// Where to write the instructions' SystemVerilog.
    pub verilog: Option<&'a Path>,
    pub liberty: &'a [PathBuf],
    pub feature_nm: Option<f64>,
    /// A checkout of the machine's core, in place of its package.
    pub rtl_dir: Option<&'a Path>,
}

pub enum Outcome {
    /// The whole has no rows if no machine was named.
    Instructions(Vec<Cost>, Whole),
    Machine(Gates),
    Core(Gates),
}

/// The cells of Liberty files or the usual ones, or why nothing can be synthesised here.
pub fn library(liberty: &[PathBuf]) -> Result<Library, Error> {
    cyclesmith_hardware::synthesis::check_tools()?;
    Ok(Library::open(liberty)?)
}

impl Request<'_> {
    pub fn run(&self) -> Result<Outcome, Error> {
        (self.liberty.iter()).try_for_each(|path| ledger::protect(path))?;
        let machine = self.machine.map(|name| Machine::load(name, self.overrides));
        let machine = machine.transpose()?;
        // A VLIW is one design, whatever its instruction set.
        let is_vliw = (machine.as_ref()).is_some_and(|machine| machine.model == Model::Vliw);
        if is_vliw && self.rtl_dir.is_some() {
            return Err(Error::Usage(
                "a CryptoManiac's RTL is built in, so leave out --rtl-dir".into(),
            ));
        }
        match self.isa {
            Some(isa) if self.verilog.is_some() || !is_vliw => {
                let extension = Extension::load(isa, None, machine.as_ref())?;
                self.instructions(&extension, machine.as_ref().filter(|_| !is_vliw))
            }
            isa => self.whole(&Target::open(
                self.machine.unwrap_or_default(),
                isa,
                self.overrides,
            )?),
        }
    }

    fn instructions(
        &self,
        extension: &Extension,
        machine: Option<&Machine>,
    ) -> Result<Outcome, Error> {
        if self.feature_nm.is_some() {
            return Err(Error::Usage(
                "--feature-nm scales only a whole machine's RAM, and instructions have none; leave it out".into(),
            ));
        }
        if let Some(path) = self.verilog {
            Output::write_whole(Some(path), instructions::verilog(extension)?.as_bytes())?;
        }
        let library = library(self.liberty)?;
        let whole = |machine| Whole::of(extension, machine, &library, self.rtl_dir);
        let (whole, costs) = parallel::both(
            || machine.map_or(Ok(Whole::default()), whole),
            || instructions::costs(extension, &library),
        )?;
        Ok(Outcome::Instructions(costs, whole))
    }

    fn whole(&self, target: &Target) -> Result<Outcome, Error> {
        if target.machine().model != Model::Vliw {
            return self.core(target).map(Outcome::Core);
        }
        // A machine that has no RTL is refused before the library is read.
        Design::of(target)?;
        let library = Library::open(self.liberty)?;
        Gates::of_machine(target, &library, self.feature_nm).map(Outcome::Machine)
    }

    fn core(&self, target: &Target) -> Result<Gates, Error> {
        let core = Core::for_synthesis(target, self.rtl_dir)?;
        let name = core.kind.name();
        let is_idle = |setting: &&String| {
            let key = setting.split('=').next().unwrap_or_default();
            !["isa", "optional_extensions", "rtl"].contains(&key.trim())
        };
        if let Some(setting) = self.overrides.iter().find(is_idle) {
            return Err(Error::Usage(format!(
                "`--set {setting}` changes the model, and not the RTL of {name}; leave it out"
            )));
        }
        if self.feature_nm.is_some() {
            return Err(Error::Usage(format!(
                "--feature-nm scales only RAM, and {name} has none; leave it out"
            )));
        }
        let mut instructions = target.isa().instructions.iter().enumerate();
        if let Some((_, custom)) = instructions.find(|&(index, _)| target.is_custom(index)) {
            return Err(Error::Usage(format!(
                "the RTL of {name} lacks `{}`; to count that too, add `--isa {}`",
                custom.mnemonic,
                target.isa_name()
            )));
        }
        let configuration = Configuration::of(&core, target);
        Gates::of_core(&core, &configuration, &Library::open(self.liberty)?)
    }
}
