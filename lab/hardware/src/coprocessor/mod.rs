//! A CV-X-IF coprocessor for all of a target's custom instructions.

mod cases;
mod decoder;
mod member;
mod page;
mod ports;
mod unit;

use std::ops::Range;

use cyclesmith_target::Target;
use cyclesmith_target::machine::Attach;

pub use self::unit::Unit;
use crate::Error;
use crate::cores::Kind;
use crate::synthesis::Circuit;

/// A file's name and text.
pub type File = (String, String);

/// The first line of each file has this.
const MARK: &str = "Written by `cyclesmith";

const PIPELINE: &str = include_str!("../../rtl/coprocessor/coprocessor.sv");
const DRIVER: &str = include_str!("../../bench/coprocessor/coprocessor_driver.sv");
const BENCH: &str = include_str!("../../bench/coprocessor/coprocessor_bench.sv");

/// A core that has CV-X-IF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Cv32e40x,
    Cva6,
}

impl Host {
    pub const ALL: [Host; 2] = [Host::Cv32e40x, Host::Cva6];

    pub(crate) fn kind(self) -> Kind {
        match self {
            Host::Cv32e40x => Kind::Cv32e40x,
            Host::Cva6 => Kind::Cva6,
        }
    }

    /// That of its machine, and of its RTL.
    pub fn name(self) -> &'static str {
        self.kind().name()
    }

    pub fn word_bits(self) -> u32 {
        self.kind().word_bits()
    }

    /// The module `coprocessor_adapter`, which needs the core's own sources too.
    pub fn adapter(self) -> File {
        let text = match self {
            Host::Cv32e40x => include_str!("../../rtl/coprocessor/cv32e40x_adapter.sv"),
            Host::Cva6 => include_str!("../../rtl/coprocessor/cva6_adapter.sv"),
        };
        marked("coprocessor_adapter.sv", text)
    }

    /// The core that takes a target's custom instructions through CV-X-IF.
    pub fn of(target: &Target) -> Result<Host, Error> {
        let machine = target.machine();
        let is_named = |host: &Host| machine.rtl.as_deref() == Some(host.name());
        let cause = match Host::ALL.into_iter().find(is_named) {
            None => format!(
                "machine `{}` has no RTL with CV-X-IF to take a coprocessor; use `--machine cv32e40x` or `--machine cva6`",
                machine.name
            ),
            Some(_) if machine.custom.attach != Attach::CvXIf => format!(
                "machine `{}` has its custom instructions in the ALU; a coprocessor needs `--set custom.attach=cv-x-if`",
                machine.name
            ),
            Some(host) if host.word_bits() != target.isa().word_bits => format!(
                "`{}` has {}-bit registers, and `{}` does not; leave the base out of `--isa`",
                host.name(),
                host.word_bits(),
                target.isa_name()
            ),
            Some(host) => return Ok(host),
        };
        Err(Error::Unsupported(cause))
    }
}

pub struct Coprocessor {
    target: Target,
    host: Host,
    unit: Unit,
}

fn marked(name: &str, text: &str) -> File {
    (
        name.into(),
        format!("// {MARK} synth --coprocessor`.\n{text}"),
    )
}

impl Coprocessor {
    /// Refuses an instruction that the interface can't carry.
    pub fn of(target: &Target) -> Result<Coprocessor, Error> {
        Self::of_some(target, 0..target.isa().instructions.len())
    }

    /// With only the custom instructions at these places.
    pub(crate) fn of_some(target: &Target, places: Range<usize>) -> Result<Coprocessor, Error> {
        let host = Host::of(target)?;
        let mut members = member::members(target, member::custom(target, places).collect())?;
        for member in &mut members {
            ports::connect(target, member)?;
        }
        Ok(Coprocessor {
            unit: Unit::new(target, members, 2),
            target: target.clone(),
            host,
        })
    }

    pub fn host(&self) -> Host {
        self.host
    }

    /// The register file's read ports that the core must be built with: 2 or 3.
    pub fn read_ports(&self) -> usize {
        self.unit.sources
    }

    /// The module `coprocessor` and all that it needs, in the order to read them.
    pub fn sources(&self) -> Vec<File> {
        vec![
            marked("coprocessor_pkg.sv", &self.package()),
            marked("coprocessor_decoder.sv", &self.decoder()),
            marked("coprocessor_unit.sv", self.unit.verilog()),
            marked("coprocessor.sv", PIPELINE),
        ]
    }

    /// The module `coprocessor_bench`, its cases, and `coprocessor_bench.f`, which lists its sources.
    pub fn bench(&self) -> Vec<File> {
        let mut files = vec![
            marked("coprocessor_driver.sv", DRIVER),
            marked("coprocessor_bench.sv", BENCH),
        ];
        let sources = self.sources();
        let list = sources
            .iter()
            .chain(&files)
            .map(|(name, _)| format!("{name}\n"));
        files.push(marked("coprocessor_bench.f", &String::from_iter(list)));
        files.push(marked("coprocessor_cases.hex", &self.cases()));
        files
    }

    /// Everything but the C header.
    pub fn files(&self) -> Vec<File> {
        let page = ("coprocessor.md".into(), self.page());
        [
            self.sources(),
            vec![self.host.adapter()],
            self.bench(),
            vec![page],
        ]
        .concat()
    }

    /// The whole of it but the adapter, as the adapter sets it up.
    pub fn circuit(&self) -> Circuit {
        Circuit {
            sources: self.sources(),
            top: "coprocessor".into(),
            ..Circuit::default()
        }
    }
}
