//! `compile --emit header`: C wrappers for an extension's instructions.

use std::ffi::OsStr;
use std::path::Path;

use cyclesmith_target::{Extension, Machine};

use crate::Error;
use crate::sim::Subject;

/// The header for the extension in `file`, or else for those of `isa`, or else for the machine's.
/// A kernel in the place of `file` has no say in it.
pub fn header(
    file: Option<&OsStr>,
    machine: Option<&OsStr>,
    isa: Option<&OsStr>,
    overrides: &[String],
) -> Result<String, Error> {
    if machine.is_none() && !overrides.is_empty() {
        return Err(Error::Usage("`--set` needs a `--machine`".into()));
    }
    let machine = machine.map(|name| Machine::load(name, overrides));
    let machine = machine.transpose()?;
    let is_extension = |file: &&OsStr| {
        Path::new(file).extension() == Some("isa".as_ref()) || Subject::find(file).is_err()
    };
    let extension = match (file.filter(is_extension), isa, &machine) {
        (Some(file), ..) => Extension::load(file, isa, machine.as_ref()),
        (None, Some(isa), _) => Extension::load(isa, None, machine.as_ref()),
        (None, None, Some(machine)) => Extension::of_machine(machine),
        (None, None, None) => {
            return Err(Error::Usage(
                "name an extension, as in `compile mine.isa --emit header`".into(),
            ));
        }
    };
    Ok(cyclesmith_compiler::c_header(&extension?)?)
}
