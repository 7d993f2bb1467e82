//! A compiled kernel as RISC-V assembly and a header, which a stock compiler links into a C program.

mod assembly;
mod header;
mod wrappers;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Architecture, Convention, Target};

use super::compiled::Compiled;

/// Below it are `sp`, `gp` and `tp`, which an interrupt handler may use at any moment.
const FIRST_FREE: u32 = 5;
const SCRATCH: u32 = 31;
/// `s11` points into the context, and `s10` reaches its far slots.
const DATA: u32 = 27;
const FAR: u32 = 26;
const FIRST_ARGUMENT: u32 = 10;
/// The functions that every library has, after its prefix.
const OWN_NAMES: [&str; 3] = ["context", "context_init", "context_wipe"];

pub struct Library {
    /// What every name starts with. The files are this, with `.S` and `.h`.
    pub prefix: String,
    pub assembly: String,
    pub header: String,
}

/// The base's convention, less the registers that C code must always be able to rely on.
pub(crate) fn convention(target: &Target, reaches_far: bool) -> Result<Convention, Diagnostic> {
    let descriptor = target.descriptor();
    let is_riscv =
        descriptor.architecture() == Some(Architecture::RiscV) && target.bundle_width() == 1;
    let Some(own) = descriptor.convention.as_ref().filter(|_| is_riscv) else {
        return Err(Diagnostic::new(format!(
            "there is no C library for `{}` on `{}`",
            target.isa_name(),
            target.machine().name
        ))
        .help("use a machine with the base `rv32` or `rv64`, such as `ibex`"));
    };
    let far = reaches_far.then_some(FAR);
    let is_free = |register: &u32| ![DATA, SCRATCH].contains(register) && Some(*register) != far;
    let allocatable: Vec<u32> = (FIRST_FREE..32).filter(is_free).chain([own.link]).collect();
    Ok(Convention {
        data: DATA,
        scratch: SCRATCH,
        far,
        arguments: (FIRST_ARGUMENT..32).filter(is_free).collect(),
        allocatable,
        ..own.clone()
    })
}

/// What the writers of both files share.
struct Parts<'a> {
    compiled: &'a Compiled,
    target: &'a Target,
    prefix: &'a str,
    /// What each buffer's address must be a multiple of.
    alignment: u32,
}

impl Parts<'_> {
    fn word_bytes(&self) -> usize {
        self.target.isa().word_bits as usize / 8
    }

    fn context_bytes(&self) -> usize {
        self.compiled
            .data
            .len()
            .next_multiple_of(self.compiled.data_alignment)
    }

    fn register(&self, number: u32) -> &str {
        &self.target.isa().register_files[0].names[number as usize]
    }

    /// The mnemonic of a load (`l`) or a store (`s`) of a whole register.
    fn word_access(&self, kind: char) -> String {
        format!("{kind}{}", if self.word_bytes() == 8 { 'd' } else { 'w' })
    }

    /// The local symbol for the code of an entry point or a routine.
    fn inner_name(&self, name: &str) -> String {
        format!("{}.{name}", self.prefix)
    }

    fn title(&self) -> String {
        let (isa, machine) = (self.target.isa_name(), &self.target.machine().name);
        comment_text(&format!(
            "Written by `cyclesmith compile --emit library` for {isa}, and scheduled for {machine}."
        ))
    }
}

impl Compiled {
    /// `self` comes from `compile_for_c`, with this `alignment`. Its names are made from `name`.
    ///
    /// # Errors
    /// If an entry point has the name of one of the library's own functions.
    pub fn library(
        &self,
        target: &Target,
        name: &str,
        alignment: u32,
    ) -> Result<Library, Diagnostic> {
        if let Some(entry) = self
            .entries
            .iter()
            .find(|entry| OWN_NAMES.contains(&&*entry.name))
        {
            return Err(
                Diagnostic::new(format!("a library has a `{}` of its own", entry.name))
                    .help("rename that entry point"),
            );
        }
        let mut prefix = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !prefix.starts_with(|c: char| c.is_ascii_alphabetic()) {
            prefix.insert_str(0, "kernel_");
        }
        let parts = Parts {
            compiled: self,
            target,
            prefix: &prefix,
            alignment,
        };
        let (assembly, header) = (assembly::write(&parts), header::write(&parts));
        Ok(Library {
            prefix,
            assembly,
            header,
        })
    }
}

/// Text that stays within a C comment, on one line.
fn comment_text(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace("*/", "* /")
        .replace("/*", "/ *")
}
