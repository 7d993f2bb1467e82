//! The machine and the workload that every design is measured on.

use std::sync::Arc;

use cyclesmith_lang::Source;
use cyclesmith_search::{Instruction, Profile};
use cyclesmith_target::machine::{Attach, Model};
use cyclesmith_target::{Cost, Extension, Machine, Target};

use super::work::Work;
use super::{Request, kernel, program};
use crate::sim::{Kernel, Subject};
use crate::synth::{self, Library};
use crate::try_extension::usual;
use crate::{Error, parallel};

/// An extension on the machine.
pub(super) struct Laid {
    pub extension: Extension,
    /// Without it, and with it.
    pub targets: [Target; 2],
}

pub(super) struct Bench<'a> {
    pub machine: Machine,
    /// The kernels, and then the programs. Areas are over the first one's instruction set, as in `try`.
    pub works: Vec<Box<dyn Work + 'a>>,
    /// For each of those, an extension over its instruction set.
    probes: Vec<Arc<Extension>>,
    /// Or why nothing is synthesised.
    pub library: Result<Library, Error>,
}

impl Laid {
    fn new(extension: Extension, machine: &Machine) -> Result<Self, Error> {
        let targets = extension.targets(machine)?;
        Ok(Laid { extension, targets })
    }
}

fn source(text: String) -> Arc<Source> {
    Source::new("discovered.isa", text)
}

/// An instruction that stands for those to come, since a machine may have keys that only they use.
fn probe(reads: usize) -> String {
    let registers = &["a", "b", "c"][..reads.min(3)];
    let (operands, value) = (registers.join(", "), registers.join(" ^ "));
    format!("insn probe(rd: out, {operands}) {{ rd = ~({value}) }}")
}

fn check_alike(works: &[Box<dyn Work + '_>]) -> Result<(), Error> {
    let bits = |work: &dyn Work| work.base().isa().word_bits;
    for (place, work) in works.iter().enumerate() {
        let (name, first) = (work.name(), &*works[0]);
        if works[..place].iter().any(|other| other.name() == name) {
            return Err(Error::Usage(format!("{name} is named twice; name it once")));
        }
        if bits(&**work) != bits(first) {
            return Err(Error::Usage(format!(
                "{name} has registers of {} bits and {} of {}, so no instruction serves both",
                bits(&**work),
                first.name(),
                bits(first)
            )));
        }
    }
    Ok(())
}

impl<'a> Bench<'a> {
    /// Runs each kernel and program once.
    pub(super) fn new(
        request: &Request<'a>,
        machine: Machine,
    ) -> Result<(Self, Vec<Profile>), Error> {
        let has_opcodes = (machine.own_descriptor()?).is_none_or(|own| own.free_opcodes.is_some());
        if machine.model == Model::Vliw || !has_opcodes && request.target.isa.is_none() {
            return Err(Error::Usage(format!(
                "`{}` has no opcodes free for new instructions; choose a RISC-V or an Alpha machine",
                machine.name
            )));
        }
        let names = match (request.algorithms, request.programs) {
            ([], []) => usual(),
            (names, _) => names.iter().map(|name| name.as_os_str()).collect(),
        };
        let (mut profiled, mut probes) = (Vec::new(), Vec::new());
        if !names.is_empty() {
            let subjects: Vec<Subject> =
                names.iter().map(Subject::find).collect::<Result<_, _>>()?;
            let probe = Extension::of_source(source(probe(2)), request.target.isa, &machine)?;
            let [base, _] = probe.targets(&machine)?;
            probes.resize(names.len(), Arc::new(probe));
            let kernels = Kernel::load_each(&subjects, request.parameters, &|_| false, &base)?;
            profiled = parallel::map(&kernels, |kernel| kernel::profile(kernel, &base, request))?;
        }
        profiled.extend(parallel::map(request.programs, |each| {
            program::profile(each, request.input)
        })?);
        let (works, profiles): (Vec<_>, _) = profiled.into_iter().unzip();
        check_alike(&works)?;
        for work in &works[probes.len()..] {
            probes.push(Arc::new(Extension::of_source(
                source(probe(2)),
                work.isa(),
                &machine,
            )?));
        }
        let library = match request.synthesise {
            true => synth::library(&[]),
            false => Err(Error::Usage("--no-gates was given".into())),
        };
        let bench = Bench {
            machine,
            works,
            probes,
            library,
        };
        Ok((bench, profiles))
    }

    pub(super) fn base(&self) -> &Target {
        self.works[0].base()
    }

    /// What the speedups are over, which a program may add to.
    pub(super) fn base_names(&self) -> String {
        let first = self.base().isa_name();
        let others = self
            .works
            .iter()
            .filter(|work| work.base().isa_name() != first);
        let others =
            others.map(|work| format!(", and for {} {}", work.name(), work.base().isa_name()));
        first.to_owned() + &String::from_iter(others)
    }

    pub(super) fn is_coprocessor(&self) -> bool {
        self.machine.custom.attach == Attach::CvXIf
    }

    /// One instruction that reads this many registers.
    pub(super) fn probe(&self, reads: usize) -> Result<Laid, Error> {
        Laid::new(
            self.probes[0].replaced_by(source(probe(reads)))?,
            &self.machine,
        )
    }

    pub(super) fn appraise(&self, text: String) -> Result<Vec<Cost>, Error> {
        let source = Source::new("candidates.isa", text);
        Ok(self.probes[0].appraise(source, &self.machine)?)
    }

    /// Over the instruction set of the work of this number.
    pub(super) fn lay(
        &self,
        instructions: &[(usize, Instruction)],
        work: usize,
    ) -> Result<Laid, Error> {
        let text = instructions.iter().map(|(_, each)| each.text.as_str());
        Laid::new(
            self.probes[work].replaced_by(source(text.collect()))?,
            &self.machine,
        )
    }

    /// In thousands of gates, if anything can be synthesised.
    pub(super) fn area(&self, instructions: &[(usize, Instruction)]) -> Result<Option<f64>, Error> {
        let Ok(library) = &self.library else {
            return Ok(None);
        };
        Ok(synth::unit(&self.lay(instructions, 0)?.targets, library)?.kge)
    }
}
