//! Runs a program as it is or with patches, and keeps all that it puts out.

use cyclesmith_compiler::Patches;
use cyclesmith_sim::{Observer, Simulator, Streams};

use super::files::{Contents, Writable};
use crate::Error;
use crate::run::Program;

/// What a run took, in the functions that are measured and in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub cycles: u64,
    pub instructions: u64,
    pub program_cycles: u64,
    /// Zero unless it ran on a core's RTL.
    pub rtl_cycles: u64,
}

pub(super) struct Run {
    pub cost: Cost,
    pub status: u8,
    pub bytes_read: u64,
    pub code_bytes: u64,
    pub warnings: Vec<String>,
    output: Vec<u8>,
    errors: Vec<u8>,
    files: Contents,
}

pub(super) struct Runner<'a> {
    pub program: Program<'a>,
    input: &'a [u8],
    writable: Writable,
    /// Each loaded stretch's address, and its place in the file.
    pub segments: Vec<(u64, std::ops::Range<usize>)>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        program: Program<'a>,
        parsed: &cyclesmith_sim::Program,
        input: &'a [u8],
    ) -> Result<Self, Error> {
        Ok(Self {
            writable: Writable::read(&program.sandbox)?,
            segments: parsed.image(),
            program,
            input,
        })
    }

    pub(super) fn patched(&self, patches: &Patches) -> Vec<u8> {
        let mut file = self.program.invocation.file.to_vec();
        for (start, place) in &self.segments {
            for (address, bytes) in patches.range(start..&(start + place.len() as u64)) {
                let at = place.start + (address - start) as usize;
                file[at..at + bytes.len()].copy_from_slice(bytes);
            }
        }
        file
    }

    pub(super) fn run(
        &self,
        file: &[u8],
        simulator: Simulator,
        observer: &mut dyn Observer,
    ) -> Result<Run, Error> {
        let program = &self.program;
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let ((finished, program_cycles), files) =
            self.writable.lend(&program.sandbox, |sandbox| {
                let mut process = program.load_file(simulator, file, sandbox)?;
                let streams = Streams {
                    input: &mut { self.input },
                    output: &mut output,
                    errors: &mut errors,
                };
                let finished = program.finish(&mut process, true, streams, observer);
                Ok((finished, process.simulator().counters().cycles))
            })?;
        let total = finished.total.run;
        Ok(Run {
            cost: Cost {
                cycles: total.cycles.unwrap_or(0),
                instructions: total.instructions,
                program_cycles,
                rtl_cycles: total.rtl_cycles.unwrap_or(0),
            },
            status: finished.status?,
            bytes_read: total.bytes,
            code_bytes: total.code_bytes.unwrap_or(0),
            warnings: finished.warnings,
            output,
            errors,
            files,
        })
    }

    /// The cost of the patched program, which must do all that the `original` run did.
    pub(super) fn check(
        &self,
        patches: &Patches,
        simulator: Simulator,
        original: &Run,
    ) -> Result<Cost, Error> {
        let differs = |how: String| {
            Error::Mismatch(format!(
                "{} does not do the same once it is rewritten: {how}. If it reports the time or its cycles, \
                 or reads its own code, take that out; otherwise this is a fault in Cyclesmith",
                self.program.invocation.name
            ))
        };
        let run = self.run(&self.patched(patches), simulator, &mut ());
        let run = run.map_err(|error| match error {
            Error::Failed(cause) => differs(cause),
            other => other,
        })?;
        let how = if run.status != original.status {
            format!(
                "it exits with status {} in place of {}",
                run.status, original.status
            )
        } else if run.output != original.output {
            "its standard output differs".into()
        } else if run.errors != original.errors {
            "its standard error differs".into()
        } else if let Some(path) = self.writable.difference(&run.files, &original.files) {
            format!("{} differs", path.display())
        } else {
            return Ok(run.cost);
        };
        Err(differs(how))
    }
}
