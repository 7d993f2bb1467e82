//! `BASE+EXTENSION+...`, from the text of `--isa` or of a machine to the files that it names.

use std::ffi::OsStr;
use std::sync::Arc;

use clap_lex::OsStrExt;
use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{self, InstructionSet};
use cyclesmith_lang::{Diagnostic, Location, Source};

use crate::{Descriptor, Machine, files};

#[derive(Clone, Debug)]
pub(crate) struct Parts {
    /// As `--isa` would take it.
    pub(crate) name: String,
    pub(crate) files: Vec<Arc<Source>>,
    /// Where a machine names the base, for errors that have no place of their own.
    origin: Option<Location>,
}

impl Parts {
    /// What a user typed, which may start with `+`.
    pub(crate) fn given(text: &OsStr) -> Result<Self, Diagnostic> {
        Self::open(text.strip_prefix("+").unwrap_or(text), None)
    }

    pub(crate) fn of_source(source: Arc<Source>) -> Self {
        Self {
            name: source.name().into(),
            files: vec![source],
            origin: None,
        }
    }

    /// What `--isa` means on a machine: it adds to the machine's set, unless it starts with a base.
    pub(crate) fn chosen(
        isa: Option<&OsStr>,
        machine: Option<&Machine>,
    ) -> Result<Option<Self>, Diagnostic> {
        let given = isa.map(Self::given).transpose()?;
        let has_base = given.as_ref().map_or(Ok(false), Self::has_base)?;
        let own = machine.and_then(|machine| Some((&machine.isa, machine.origin("isa")?)));
        let Some((name, origin)) = own.filter(|_| !has_base) else {
            return Ok(given);
        };
        let own = Self::open(name.as_ref(), Some(&origin.value))?;
        Ok(Some(match given {
            Some(given) => own.with(&given),
            None => own,
        }))
    }

    /// Each part is a built-in name, or a path relative to `origin`'s file.
    pub(crate) fn open(text: &OsStr, origin: Option<&Location>) -> Result<Self, Diagnostic> {
        let from = origin.map(|origin| origin.source().as_ref());
        let open = |part: &OsStr| match part.to_str() {
            Some(part) => files::open(Kind::Isa, part.trim(), from),
            None => files::open(Kind::Isa, part, from),
        };
        let files = text.split("+").map(open).collect::<Result<_, _>>();
        Ok(Self {
            name: text.display().to_string(),
            files: files.map_err(|error| placed(error, origin))?,
            origin: origin.cloned(),
        })
    }

    pub(crate) fn has_base(&self) -> Result<bool, Diagnostic> {
        isa::is_base(&self.files[0])
    }

    /// The first part alone.
    pub(crate) fn base(&self) -> Self {
        Self {
            name: self.name.split('+').take(1).collect(),
            files: self.files[..1].to_vec(),
            origin: self.origin.clone(),
        }
    }

    pub(crate) fn without_base(&self) -> Result<Self, Diagnostic> {
        let skipped = usize::from(self.has_base()?);
        Ok(Self {
            name: Vec::from_iter(self.name.split('+').skip(skipped)).join("+"),
            files: self.files[skipped..].to_vec(),
            origin: self.origin.clone(),
        })
    }

    pub(crate) fn with(&self, laid: &Self) -> Self {
        Self {
            name: format!("{}+{}", self.name, laid.name),
            files: [&self.files[..], &laid.files].concat(),
            origin: self.origin.clone(),
        }
    }

    /// `included` notes every other file that is read.
    pub(crate) fn load(&self, included: &files::Recorder) -> Result<InstructionSet, Diagnostic> {
        isa::load(&self.files, included).map_err(|error| placed(error, self.origin.as_ref()))
    }
}

impl Machine {
    /// The instruction set that its `isa` names, if it names one.
    pub fn own_isa(&self) -> Result<Option<InstructionSet>, Diagnostic> {
        let included = files::Recorder::new(Kind::Isa);
        let parts = Parts::chosen(None, Some(self))?;
        parts.map(|parts| parts.load(&included)).transpose()
    }

    /// The descriptor of that set's base.
    pub fn own_descriptor(&self) -> Result<Option<Descriptor>, Diagnostic> {
        let included = files::Recorder::new(Kind::Isa);
        let describe = |parts: Parts| Descriptor::of(&parts.base().load(&included)?);
        Parts::chosen(None, Some(self))?.map(describe).transpose()
    }
}

fn placed(error: Diagnostic, origin: Option<&Location>) -> Diagnostic {
    match (error.location(), origin) {
        (None, Some(origin)) => error.at(origin.clone()),
        _ => error,
    }
}
