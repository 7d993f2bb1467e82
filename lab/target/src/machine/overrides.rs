//! Many machines that differ from one file only by their overrides.

use std::ffi::OsStr;
use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::{Diagnostic, Source};

use super::{Machine, layers, read};
use crate::files;

/// A machine's file and all that it extends, read once for any number of overrides.
pub struct MachineFiles {
    name: String,
    settings: layers::Settings,
}

impl MachineFiles {
    pub fn read(name_or_path: &OsStr) -> Result<Self, Diagnostic> {
        let source = files::open(Kind::Machine, name_or_path, None)?;
        Ok(MachineFiles {
            name: name_or_path.to_string_lossy().into(),
            settings: layers::read(&source)?,
        })
    }

    pub fn machine(&self, overrides: &[String]) -> Result<Machine, Diagnostic> {
        read::machine(&self.name, self.settings.clone().with(overrides)?)
    }

    /// Its own file first, and then each that the one before extends.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.settings.sources.iter().rev()
    }

    /// The one that names its instruction set, if any does.
    pub fn names_isa(&self) -> Option<&Arc<Source>> {
        self.settings.isas.last().map(|(_, place)| place.source())
    }
}

/// Whether a key, or a `KEY=VALUE`, is one that only the simulator reads. No instruction's cost
/// depends on it, and so no compiled code does.
pub fn is_run_time_key(key: &str) -> bool {
    const TABLES: &str = "barrier_penalty branch clock commit_width dram dtlb fetch_blocks fetch_width \
        in_order itlb l1d l1i l2 load_ordering load_store_queue window";
    let table = key.split(['.', '=']).next();
    TABLES.split(' ').any(|each| Some(each) == table)
}
