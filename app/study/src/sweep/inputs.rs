//! Loads what a study names, and notes every file of the user's that went into it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::Source;
use cyclesmith_lang::isa::{self, InstructionSet};
use cyclesmith_target::machine::{MachineFiles, is_run_time_key};
use cyclesmith_target::{Target, files};

use super::study::{Point, Role, Study, text};
use crate::Error;
use crate::memo::Memo;
use crate::sim::{Builder, Built, COMPACT, Job, Kernel, Message, Request, Subject};

type Files = Vec<Arc<Source>>;
/// An instruction set's name, and the file that gives it.
type IsaKey = (String, PathBuf);
/// A kernel's name with its parameters, and the instruction set that it is checked for.
type KernelKey = (String, IsaKey);
/// A kernel, and what it is compiled for.
type CodeKey = (KernelKey, Vec<String>);
/// A kernel, and what is run on it.
type JobKey = (KernelKey, String);

/// Longer messages are not kept from point to point.
const LONGEST_KEPT: u64 = 256 << 10;

/// All that a point runs, but for its operation and size.
pub(super) struct Design {
    subject: Subject,
    key: KernelKey,
    /// The texts and overrides of the machine that could change the code.
    compiled_for: Vec<String>,
    pub(super) target: Target,
    /// The instruction set as the study or the machine writes it.
    pub(super) isa: String,
    /// Built-in files are left out, since they are part of the program.
    pub(super) files: Files,
    pub(super) named: Named,
}

/// A design as the options of a command in the working folder would give it.
pub(super) struct Named {
    pub(super) machine: PathBuf,
    pub(super) isa: String,
    pub(super) overrides: Vec<String>,
}

pub(super) struct Loader<'a> {
    study: &'a Study,
    machines: Memo<PathBuf, Result<Arc<MachineFiles>, Error>>,
    isas: Memo<IsaKey, Result<(Arc<InstructionSet>, Files), Error>>,
    kernels: Memo<KernelKey, Result<Arc<Kernel>, Error>>,
    /// Points that differ only in run-time keys share these two.
    targets: Memo<(IsaKey, Vec<String>), Option<Arc<Target>>>,
    builders: Memo<CodeKey, Arc<Builder>>,
    /// The interpreter's result serves every machine.
    jobs: Memo<JobKey, Result<Arc<Job>, Error>>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(study: &'a Study) -> Self {
        Self {
            study,
            machines: Memo::default(),
            isas: Memo::default(),
            kernels: Memo::default(),
            targets: Memo::default(),
            builders: Memo::default(),
            jobs: Memo::default(),
        }
    }

    pub(super) fn design(&self, point: &Point<'_>) -> Result<Design, Error> {
        let machine_name = point.name(Role::Machine).unwrap_or_default();
        let fields = point.all(Role::Field);
        let fields: Vec<_> =
            (fields.map(|(key, value)| format!("{key}={}", text(value)))).collect();
        let path = self.located(Kind::Machine, machine_name);
        let read = || Ok(Arc::new(MachineFiles::read(path.as_os_str())?));
        let machine_files = self.machines.get(path.clone(), read)?;
        let mut machine = machine_files.machine(&fields)?;
        let mut files = Vec::from_iter(machine_files.sources().cloned());

        let affects_code = |field: &&String| !is_run_time_key(field);
        let texts = files.iter().map(|file| file.text().to_owned());
        let compiled_for = Vec::from_iter(texts.chain(fields.iter().filter(affects_code).cloned()));

        let (isa_name, from) = match (point.name(Role::Isa), machine_files.names_isa()) {
            (Some(name), _) => (name.to_owned(), &self.study.source),
            (None, Some(from)) => (machine.isa.clone(), from),
            (None, None) => {
                return Err(Error::Failed(format!(
                    "machine `{machine_name}` names no instruction set; add `isas` to the study"
                )));
            }
        };
        let isa_key = (isa_name.clone(), from.path().to_owned());
        let (isa, isa_files) = self.isa(&isa_name, from)?;
        files.extend(isa_files);
        let compared = self.study.axes.iter().filter(|axis| axis.role == Role::Isa);
        let compared = compared.flat_map(|axis| &axis.values);
        let compared = compared.filter_map(|name| self.isa(&text(name), from).ok());
        machine.also_runs = compared.map(|(isa, _)| isa).collect();

        let name = self.located(
            Kind::Kernel,
            point.name(Role::Algorithm).unwrap_or_default(),
        );
        let mut subject = Subject::find(&name)?;
        if point.is(Role::Small) {
            subject = subject.with_parameter(COMPACT, 1);
        }
        for (name, value) in point.all(Role::Parameter) {
            subject = subject.with_parameter(name, value.as_i64().unwrap_or_default().into());
        }
        let new = || Target::new(Arc::clone(&isa), machine.clone());
        let alike = (isa_key.clone(), compiled_for.clone());
        let target = match self.targets.get(alike, || new().ok().map(Arc::new)) {
            Some(alike) => alike.retimed(machine)?,
            None => new()?,
        };
        let mut design = Design {
            key: (subject.label(), isa_key),
            compiled_for,
            subject,
            target,
            named: Named {
                machine: path,
                isa: Vec::from_iter(
                    isa_name
                        .split('+')
                        .map(|part| located(from, Kind::Isa, part.trim()).display().to_string()),
                )
                .join("+"),
                overrides: fields,
            },
            isa: isa_name,
            files,
        };
        // Only loading a kernel shows what it imports.
        if files::is_path(&name) {
            let kernel = self.kernel(&design)?;
            design.files.extend(kernel.sources.iter().cloned());
        }
        design.files.retain(|file| !is_built_in(file));
        Ok(design)
    }

    fn isa(&self, name: &str, from: &Source) -> Result<(Arc<InstructionSet>, Files), Error> {
        let key = (name.to_owned(), from.path().to_owned());
        self.isas.get(key, || load_isa(name, from))
    }

    fn kernel(&self, design: &Design) -> Result<Arc<Kernel>, Error> {
        let load = || Kernel::load(&design.subject, &design.target);
        self.kernels.get(design.key.clone(), load)
    }

    pub(super) fn build(&self, design: &Design) -> Result<Built, Error> {
        let kernel = self.kernel(design)?;
        let key = (design.key.clone(), design.compiled_for.clone());
        let builder = self.builders.get(key, || Arc::new(Builder::new(kernel)));
        builder.build(&design.target)
    }

    pub(super) fn job(&self, design: &Design, point: &Point<'_>) -> Result<Arc<Job>, Error> {
        let (bytes, ad_bytes) = (point.bytes(), point.size(Role::AdBytes));
        let make = || {
            let kernel = self.kernel(design)?;
            let request = Request {
                input: match kernel.sample() {
                    Some(_) => Message::default(),
                    None => Message::Seeded(bytes),
                },
                operation: point.name(Role::Operation).map(str::to_owned),
                associated_data: ad_bytes.map(Message::Seeded),
                warm: point.is(Role::Warm),
                ..Request::default()
            };
            let job = Job::new(&kernel, request);
            job.map(Arc::new)
        };
        if bytes.max(ad_bytes.unwrap_or(0)) > LONGEST_KEPT {
            return make();
        }
        self.jobs.get((design.key.clone(), job_name(point)), make)
    }

    fn located(&self, kind: Kind, name: &str) -> PathBuf {
        located(&self.study.source, kind, name)
    }
}

/// What tells the jobs of one design apart.
pub(super) fn job_name(point: &Point<'_>) -> String {
    let values = point
        .0
        .iter()
        .filter(|(axis, _)| axis.role.keeps_the_code());
    format!("{:?}", Vec::from_iter(values.map(|(_, value)| text(value))))
}

/// `name` as seen from the working folder: a file's paths start at that file.
fn located(from: &Source, kind: Kind, name: &str) -> PathBuf {
    let folder = from.path().parent();
    let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
    let path = folder.unwrap_or(Path::new(".")).join(name);
    if catalog::find(kind, name).is_none() && (files::is_path(name) || path.is_file()) {
        path
    } else {
        name.into()
    }
}

fn is_built_in(source: &Source) -> bool {
    (catalog::all().iter()).any(|file| file.path == source.name() && file.text == source.text())
}

fn load_isa(name: &str, from: &Source) -> Result<(Arc<InstructionSet>, Files), Error> {
    let open = |part: &str| files::open(Kind::Isa, part.trim(), Some(from));
    let named: Files = name.split('+').map(open).collect::<Result<_, _>>()?;
    let included = files::Recorder::new(Kind::Isa);
    let isa = isa::load(&named, &included)?;
    Ok((Arc::new(isa), [named, included.finish()].concat()))
}
