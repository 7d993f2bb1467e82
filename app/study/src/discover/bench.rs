//! The machine and the workload that every design is measured on.

use std::ffi::OsString;
use std::sync::Arc;

use cyclesmith_lang::Source;
use cyclesmith_search::{Instruction, Limits};
use cyclesmith_target::machine::{Attach, Limit, Model};
use cyclesmith_target::{Cost, Extension, Machine, Target};

use super::Request;
use super::budget::Allowance;
use super::work::Work;
use crate::Error;
use crate::synth::{self, Library};

/// The ports of a usual register file, for a machine that says nothing of its own.
const USUAL_READS: usize = 2;
const USUAL_WRITES: usize = 1;
/// The compiler selects no instruction with more.
const MOST_READS: usize = 4;

/// An extension on the machine.
pub(super) struct Laid {
    pub extension: Extension,
    /// Without it, and with it.
    pub targets: [Target; 2],
}

pub(super) struct Bench {
    machine: Machine,
    over: Option<OsString>,
    /// One instruction with as many registers as any may have.
    pub probe: Laid,
    ports: [usize; 2],
    pub works: Vec<Box<dyn Work>>,
    /// Or why nothing is synthesised.
    pub library: Result<Arc<Library>, Error>,
}

fn lay(text: String, over: Option<&OsString>, machine: &Machine) -> Result<Laid, Error> {
    let source = Source::new("discovered.isa", text);
    let extension = Extension::of_source(source, over.map(OsString::as_os_str), machine)?;
    let targets = extension.targets(machine)?;
    Ok(Laid { extension, targets })
}

/// How many registers an instruction may read, and how many it may write.
fn ports(request: &Request<'_>, machine: &Machine) -> Result<[usize; 2], Error> {
    let custom = &machine.custom;
    let count = |flag: &str, asked: Option<usize>, own: Limit, usual: usize| {
        let own = own.finite().map(|count| count as usize);
        match (asked, own) {
            (Some(asked), Some(own)) if asked > own && custom.attach == Attach::CvXIf => {
                Err(Error::Usage(format!(
                    "a coprocessor of `{}` takes `--{flag} {own}` at most; for more, attach the instructions with `--set custom.attach=alu`",
                    machine.name
                )))
            }
            _ => Ok(asked.or(own).unwrap_or(usual).min(MOST_READS)),
        }
    };
    Ok([
        count("reads", request.reads, custom.reads, USUAL_READS)?,
        count("writes", request.writes, custom.writes, USUAL_WRITES)?,
    ])
}

impl Bench {
    pub(super) fn new(request: &Request<'_>) -> Result<Self, Error> {
        let machine = request.target.machine()?;
        let has_opcodes = machine
            .own_descriptor()?
            .is_none_or(|own| own.free_opcodes.is_some());
        if machine.model == Model::Vliw || !has_opcodes && request.target.isa.is_none() {
            return Err(Error::Usage(format!(
                "`{}` has no opcodes free for new instructions; choose a RISC-V or an Alpha machine",
                machine.name
            )));
        }
        let (over, ports) = (
            request.target.isa.map(OsString::from),
            ports(request, &machine)?,
        );
        let registers = &["a", "b", "c"][..ports[0].min(3)];
        let probe = format!(
            "insn probe(rd: out, {}) {{ rd = ~({}) }}",
            registers.join(", "),
            registers.join(" ^ ")
        );
        Ok(Bench {
            probe: lay(probe, over.as_ref(), &machine)?,
            library: match request.synthesise {
                true => synth::library(&[]).map(Arc::new),
                false => Err(Error::Usage("`--no-gates` was given".into())),
            },
            works: Vec::new(),
            machine,
            over,
            ports,
        })
    }

    pub(super) fn take(&mut self, works: Vec<Box<dyn Work>>) -> Result<(), Error> {
        for (place, work) in works.iter().enumerate() {
            if works[..place]
                .iter()
                .any(|other| other.name() == work.name())
            {
                return Err(Error::Usage(format!(
                    "{} is named twice; name it once",
                    work.name()
                )));
            }
        }
        self.works = works;
        Ok(())
    }

    pub(super) fn base(&self) -> &Target {
        &self.probe.targets[0]
    }

    fn is_coprocessor(&self) -> bool {
        self.machine.custom.attach == Attach::CvXIf
    }

    pub(super) fn limits(&self, request: &Request<'_>, kge: f64) -> Result<Limits, Error> {
        let (base, isa) = (self.base(), self.base().isa());
        let free = (base.descriptor().free_opcodes.as_ref())
            .ok_or_else(|| Error::Usage(format!("`{}` has no free opcodes", base.isa_name())))?;
        Ok(Limits {
            word_bits: isa.word_bits,
            reads: self.ports[0],
            writes: self.ports[1],
            may_load: request.may_load && !self.is_coprocessor(),
            instructions: request.instructions,
            gates: 1000.0 * kge,
            is_coprocessor: self.is_coprocessor(),
            opcodes: free.count(),
            operand_bits: free.room(),
            taken_names: isa
                .instructions
                .iter()
                .map(|each| each.mnemonic.clone())
                .collect(),
        })
    }

    pub(super) fn appraise(&self, text: String) -> Result<Vec<Cost>, Error> {
        let source = Source::new("candidates.isa", text);
        Ok(self.probe.extension.appraise(source, &self.machine)?)
    }

    pub(super) fn lay(&self, instructions: &[(usize, Instruction)]) -> Result<Laid, Error> {
        let text = instructions.iter().map(|(_, each)| each.text.as_str());
        lay(text.collect(), self.over.as_ref(), &self.machine)
    }

    /// In thousands of gates, if anything can be synthesised.
    pub(super) fn area(&self, laid: &Laid) -> Result<Option<f64>, Error> {
        let Ok(library) = &self.library else {
            return Ok(None);
        };
        Ok(synth::unit(&laid.targets, library)?.kge)
    }

    pub(super) fn comparison(&self) -> String {
        let [reads, writes] = self.ports;
        format!(
            "The speedups are over {} on {}, at the same clock rate and without key setup. An instruction could read {reads} \
             register{} and write {writes}.",
            self.base().isa_name(),
            self.machine.name,
            if reads == 1 { "" } else { "s" }
        )
    }

    pub(super) fn area_notes(&self, allowance: &Allowance) -> Vec<String> {
        let mut notes = Vec::from_iter(self.library.as_ref().err().map(|cause| {
            format!("The areas are estimates, which may be off by half, since nothing was synthesised: {cause}.")
        }));
        notes.extend(allowance.core.map(|each| match self.is_coprocessor() {
            true => format!("The core takes {:.1} kGE. Each share counts {:.2} kGE more, for its side of CV-X-IF.", each.core, each.interface),
            false => format!("The core takes {:.1} kGE.", each.core),
        }));
        if !self.is_coprocessor() && self.base().issue_width() != Limit::Finite(1) {
            notes.push("The area is of one unit, and the speedup is with a copy in each pipe that can run it.".into());
        }
        notes
    }
}
