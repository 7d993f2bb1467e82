//! From a name to a checked kernel.

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::Source;
use cyclesmith_lang::isa::{InstructionSet, Meaning};
use cyclesmith_lang::kernel::{self, Options, Program, Test};
use cyclesmith_registry::{self as registry, Algorithm};
use cyclesmith_target::{Target, files};

use crate::Error;

const SOURCE_ENDINGS: [&str; 6] = [".c", ".cc", ".cpp", ".cxx", ".s", ".S"];

/// What `ALG|FILE` names.
#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    source: Arc<Source>,
    parameters: Vec<(String, i128)>,
    /// The registry's entry, if it is built in.
    pub(crate) algorithm: Option<&'static Algorithm>,
}

impl Subject {
    /// Itself with the kernel's own values, if it sets any besides the one for small code.
    pub(crate) fn without_parameters(&self) -> Option<Self> {
        let mut usual = self.clone();
        usual.parameters.retain(|(name, _)| name == kernel::COMPACT);
        (usual.parameters.len() < self.parameters.len()).then_some(usual)
    }

    /// An algorithm of the registry, another built-in kernel, or a file.
    pub fn find(given: impl AsRef<OsStr>) -> Result<Self, Error> {
        let given = given.as_ref();
        let name = &*given.to_string_lossy();
        let is_kernel =
            catalog::find(Kind::Kernel, name).is_some() || std::path::Path::new(given).is_file();
        match registry::find(name) {
            Ok(algorithm) => Self::built_in(algorithm),
            Err(unknown) if !is_kernel && !files::is_path(name) => Err(unknown.into()),
            Err(_) if SOURCE_ENDINGS.iter().any(|end| name.ends_with(end)) => {
                Err(Error::Usage(format!(
                    "`{name}` is a program's source, not a kernel: compile it, as in \
                 `riscv64-linux-gnu-gcc -O2 -static {name} -o program`, and give that program to \
                 `run`, `explain`, `try` or `discover`"
                )))
            }
            Err(_) => Ok(Subject {
                name: name.to_owned(),
                source: files::open(Kind::Kernel, given, None).map_err(Error::unopened)?,
                parameters: Vec::new(),
                algorithm: None,
            }),
        }
    }

    pub fn built_in(algorithm: &'static Algorithm) -> Result<Self, Error> {
        let name = &algorithm.name;
        let file = catalog::find(Kind::Kernel, name).ok_or_else(|| {
            let others = registry::all().iter().map(|other| other.name.as_str());
            let others: Vec<&str> = others
                .filter(|other| catalog::find(Kind::Kernel, other).is_some())
                .collect();
            Error::Usage(format!(
                "{name} has no kernel to simulate, though `speed` and `compare` can time it on this \
                 CPU. These algorithms have a kernel: {}",
                others.join(" ")
            ))
        })?;
        Ok(Subject {
            name: name.clone(),
            source: Source::new(file.path, file.text),
            parameters: Vec::new(),
            algorithm: Some(algorithm),
        })
    }

    /// Sets one of the kernel's `param` items.
    #[must_use]
    pub fn with_parameter(mut self, name: &str, value: i128) -> Self {
        self.parameters.retain(|(other, _)| other != name);
        self.parameters.push((name.to_owned(), value));
        self
    }

    #[must_use]
    pub fn with_parameters(self, parameters: &[(String, i128)]) -> Self {
        let set =
            |subject: Self, (name, value): &(String, i128)| subject.with_parameter(name, *value);
        parameters.iter().fold(self, set)
    }

    pub(crate) fn sets(&self, parameter: &str) -> bool {
        self.parameters.iter().any(|(name, _)| name == parameter)
    }

    /// The native algorithm that must give the same bytes. A parameter may make it another one.
    pub(crate) fn reference(&self) -> Option<&'static Algorithm> {
        self.algorithm
            .filter(|_| self.without_parameters().is_none())
    }

    /// The name, with any parameters: `rc6-cbc(rounds=18)`.
    pub fn label(&self) -> String {
        let parameters: Vec<String> = self
            .parameters
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        match parameters.is_empty() {
            true => self.name.clone(),
            false => format!("{}({})", self.name, parameters.join(",")),
        }
    }
}

/// A subject, checked for one instruction set, that has passed its own tests on the interpreter.
/// It serves every machine that runs that instruction set.
pub struct Kernel {
    pub subject: Subject,
    pub program: Program,
    /// Its own file, and all that it imports.
    pub sources: Vec<Arc<Source>>,
    /// The same with its tables in memory, if they are on chip and the library can't check it.
    pub(super) off_chip: Option<Program>,
    /// The jobs on which its builds are raced.
    pub(super) trials: OnceLock<Vec<super::Job>>,
}

impl Kernel {
    pub fn load(subject: &Subject, target: &Target) -> Result<Arc<Self>, Error> {
        Self::load_for(subject, target.isa())
    }

    /// Whether any of these instructions chose its variant.
    pub(super) fn depends_on(&self, instructions: &[usize]) -> bool {
        (instructions.iter()).any(|index| self.program.variant_causes.contains(index))
    }

    /// The variant that it would be if the instructions `unused` did nothing.
    pub(super) fn without(
        self: &Arc<Self>,
        unused: &[usize],
        target: &Target,
    ) -> Result<Arc<Self>, Error> {
        if !self.depends_on(unused) {
            return Ok(Arc::clone(self));
        }
        let mut isa = target.isa().clone();
        for &index in unused {
            isa.instructions[index].meaning = Meaning::default();
        }
        Self::load_for(&self.subject, &isa)
    }

    fn load_for(subject: &Subject, isa: &InstructionSet) -> Result<Arc<Self>, Error> {
        let resolver = files::Recorder::new(Kind::Kernel);
        let options = Options {
            isa: Some(isa),
            parameters: &subject.parameters,
        };
        let program = kernel::load(&subject.source, &resolver, options)?;
        program.run_tests()?;
        let sources = [vec![subject.source.clone()], resolver.finish()].concat();
        let on_chip = !program.instructions.is_empty()
            && sources
                .iter()
                .any(|source| source.name() == "kernels/onchip.kernel");
        let mut off_chip = None;
        if on_chip && subject.reference().is_none() {
            let parameters = &subject.clone().with_parameter("on_chip", 0).parameters;
            let options = Options {
                isa: Some(isa),
                parameters,
            };
            off_chip = Some(kernel::load(
                &subject.source,
                &files::Recorder::new(Kind::Kernel),
                options,
            )?);
        }
        Ok(Arc::new(Kernel {
            off_chip,
            trials: OnceLock::new(),
            subject: subject.clone(),
            program,
            sources,
        }))
    }

    /// As `load`, with those of `parameters` that the kernel has and `subject` doesn't set.
    pub(crate) fn load_with_any(
        subject: &Subject,
        parameters: &[(String, i128)],
        target: &Target,
    ) -> Result<Arc<Self>, Error> {
        let mut offered = parameters.to_vec();
        offered.retain(|(name, _)| !subject.sets(name));
        loop {
            let loaded = Self::load(&subject.clone().with_parameters(&offered), target);
            let Err(Error::Description(mistake)) = &loaded else {
                return loaded;
            };
            let is_refused = |(name, _): &(String, _)| {
                (mistake.message()).contains(&format!("has no parameter `{name}` to set"))
            };
            match offered.iter().position(is_refused) {
                Some(place) => offered.remove(place),
                None => return loaded,
            };
        }
    }

    /// Each with those of `parameters` that it has. One that none has is refused, unless it `is_taken` elsewhere.
    pub(crate) fn load_each(
        subjects: &[Subject],
        parameters: &[(String, i128)],
        is_taken: &dyn Fn(&str) -> bool,
        target: &Target,
    ) -> Result<Vec<Arc<Self>>, Error> {
        let load = |subject| Self::load_with_any(subject, parameters, target);
        let kernels = crate::parallel::map(subjects, load)?;
        let is_set =
            |name: &str| is_taken(name) || kernels.iter().any(|each| each.subject.sets(name));
        if let Some((name, value)) = parameters.iter().find(|(name, _)| !is_set(name)) {
            // Its refusal suggests the name that was meant.
            Self::load(&subjects[0].clone().with_parameter(name, *value), target)?;
        }
        Ok(kernels)
    }

    /// With only the entry points that a job calls, which is quicker to compile.
    pub(crate) fn for_job(&self, job: &super::Job) -> Arc<Self> {
        let mut program = self.program.clone();
        let setup = job.setup.as_ref().map(|(name, _)| name);
        (program.entries).retain(|entry| entry.name == job.operation || Some(&entry.name) == setup);
        Arc::new(Kernel {
            program,
            subject: self.subject.clone(),
            sources: self.sources.clone(),
            off_chip: None,
            trials: OnceLock::new(),
        })
    }

    /// The test that gives the usual key and inputs, of a kernel that random bytes don't suit.
    pub(crate) fn sample(&self) -> Option<&Test> {
        (self.program.tests.iter()).find(|test| test.name.starts_with("sample:"))
    }
}
