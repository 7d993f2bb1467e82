//! A kernel compiled for a target, and checked runs of it.

use std::ops::Range;
use std::sync::Arc;

use cyclesmith_compiler::{Compiled, ElfOptions, EntryPoint, compile_checked, compile_optimally};
use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Program, Role};
use cyclesmith_sim::{Counters, Observer, Permissions, Simulator};
use cyclesmith_target::{Machine, Target};

use super::arguments::input_roles;
use super::builder::Builder;
use super::job::entries;
use super::{Job, Kernel, Row, Subject};
use crate::Error;
use crate::sort::distinct;

/// The interpreter has already finished each call, so only wrong code could reach this limit.
const BASE_INSTRUCTIONS: u64 = 4_000_000_000;
const INSTRUCTIONS_PER_BYTE: u64 = 200_000;

pub struct Build {
    pub kernel: Arc<Kernel>,
    pub target: Target,
    pub compiled: Arc<Compiled>,
}

/// A run whose output was right.
pub struct Run {
    pub output: Vec<u8>,
    pub setup: Counters,
    pub message: Counters,
}

/// An observer of the message's run that is first told where the message lies.
pub(crate) trait Watcher: Observer {
    fn message_at(&mut self, _: Range<u64>) {}
}

impl Watcher for () {}

impl Build {
    pub fn new(subject: &Subject, target: &Target) -> Result<Self, Error> {
        Self::compile(Kernel::load(subject, target)?, target)
    }

    /// As `new`, with a check of the code after each of the compiler's passes.
    pub fn checking_passes(subject: &Subject, target: &Target) -> Result<Self, Error> {
        Self::compiled_by(subject, target, |program| compile_checked(program, target))
    }

    /// Compiles a kernel that was loaded for this instruction set.
    pub fn compile(kernel: Arc<Kernel>, target: &Target) -> Result<Self, Error> {
        Ok(Builder::new(kernel).build(target)?.build)
    }

    /// Compiles with an exact search of each loop's schedule, for up to `limit` in each entry point.
    pub fn optimal(
        subject: &Subject,
        target: &Target,
        limit: std::time::Duration,
    ) -> Result<Self, Error> {
        Self::compiled_by(subject, target, |program| {
            compile_optimally(program, target, limit)
        })
    }

    fn compiled_by(
        subject: &Subject,
        target: &Target,
        compile: impl FnOnce(&Program) -> Result<Compiled, Diagnostic>,
    ) -> Result<Self, Error> {
        let kernel = Kernel::load(subject, target)?;
        let compiled = compile(&kernel.program).map_err(Error::DoesNotFit)?;
        let builder = Builder::starting_from(kernel, compiled);
        Ok(builder.build(target)?.build)
    }

    /// Runs the kernel's tests on the code.
    pub(super) fn run_tests(&self) -> Result<(), Error> {
        let target = &self.target;
        for test in &self.kernel.program.tests {
            let mut simulator = Simulator::functional(target)?;
            self.load(&mut simulator)?;
            test.run(|entry, inputs| {
                self.call(&mut simulator, entry, inputs, None)
                    .map(|(outputs, _)| outputs)
            })
            .map_err(|error| {
                Error::Mismatch(format!(
                    "this test passes in the interpreter but fails when compiled for {}, which is a fault in Cyclesmith: {error}",
                    target.isa_name()
                ))
            })?;
        }
        Ok(())
    }

    /// The size of the code of all its entry points.
    pub fn code_bytes(&self) -> u64 {
        // Entry points share routines, and on a CryptoManiac there are gaps between them.
        let parts = self.compiled.entries.iter().flat_map(EntryPoint::code);
        let parts = distinct(parts.map(|part| (part.start, part.end)).collect());
        parts.iter().map(|(start, end)| end - start).sum()
    }

    pub fn assembly(&self) -> String {
        self.compiled.assembly(&self.target)
    }

    /// A static Linux program that reads the key, the IV, any associated data and the message, and
    /// writes the result.
    pub fn elf(
        &self,
        operation: Option<&str>,
        key_bytes: Option<usize>,
        ad_bytes: Option<usize>,
    ) -> Result<Vec<u8>, Error> {
        let algorithm = self.kernel.subject.algorithm;
        let key_bytes = key_bytes.or(algorithm.map(|algorithm| algorithm.key_len()));
        // With one key setup and one other entry point left, the program runs those.
        let (setup, main) = entries(&self.kernel, operation)?;
        let roles = input_roles(main)?;
        if ad_bytes > Some(0) && roles.iter().all(|&(_, role)| role != Role::AssociatedData) {
            let name = &self.kernel.subject.name;
            return Err(Error::Usage(format!("{name} takes no associated data")));
        }
        let mut compiled = Compiled::clone(&self.compiled);
        compiled.entries.retain_mut(|entry| {
            let is_setup = setup.is_some_and(|setup| setup.name == entry.name);
            if is_setup {
                entry.name = "setup".into();
            }
            is_setup || entry.name == main.name
        });
        let options = ElfOptions {
            decrypt: false,
            key_bytes,
            ad_bytes,
        };
        Ok(compiled.elf(&self.target, options)?)
    }

    pub fn run(&self, job: &Job) -> Result<Run, Error> {
        self.watch(&self.target, job, &mut ())
    }

    /// Runs the same code on another machine.
    pub fn run_on(&self, machine: &Machine, job: &Job) -> Result<Run, Error> {
        self.watch(&self.target.with_machine(machine.clone())?, job, &mut ())
    }

    pub(crate) fn watch(
        &self,
        target: &Target,
        job: &Job,
        watcher: &mut dyn Watcher,
    ) -> Result<Run, Error> {
        self.run_in(&mut Simulator::timed(target)?, job, watcher)
    }

    pub(super) fn run_in(
        &self,
        simulator: &mut Simulator,
        job: &Job,
        watcher: &mut dyn Watcher,
    ) -> Result<Run, Error> {
        let target = simulator.target();
        if job.warm && !target.machine().memory.preload {
            return Err(Error::Usage(format!(
                "on `{}`, `preload = false` starts everything in main memory, so no message can be warm",
                target.machine().name
            )));
        }
        self.load(simulator)?;
        let mut setup = Counters::default();
        if let Some((entry, arguments)) = &job.setup {
            let arguments: Vec<&[u8]> = arguments.iter().map(Vec::as_slice).collect();
            setup = self.call(simulator, entry, &arguments, None)?.1;
        }
        let timed = Some((job, watcher));
        let (outputs, message) = self.call(simulator, &job.operation, &job.inputs(), timed)?;
        let output = outputs.concat();
        match output
            .iter()
            .zip(&job.expected)
            .position(|(ours, expected)| ours != expected)
        {
            None if output.len() == job.expected.len() => Ok(Run {
                output,
                setup,
                message,
            }),
            byte => Err(Error::Mismatch(format!(
                "the code for {} and the interpreter disagree on {}, from byte {}; this is a fault in Cyclesmith",
                target.isa_name(),
                self.kernel.subject.name,
                byte.unwrap_or(output.len().min(job.expected.len())),
            ))),
        }
    }

    pub fn row(&self, job: &Job, run: &Run) -> Row {
        Row {
            setup_cycles: Some(run.setup.cycles),
            operation: Some(job.operation.clone()),
            ad_bytes: job.ad_bytes(),
            warm: Some(job.warm),
            code_bytes: Some(self.code_bytes()),
            ..Row::new(
                &self.kernel.subject.label(),
                &self.target,
                job.bytes(),
                &run.message,
                true,
            )
        }
    }

    pub(super) fn load(&self, simulator: &mut Simulator) -> Result<(), Error> {
        let Compiled {
            code_address,
            code,
            data_address,
            data,
            ..
        } = &*self.compiled;
        map(simulator, *code_address, code, Permissions::CODE)?;
        map(simulator, *data_address, data, Permissions::DATA)?;
        simulator.preload(self.data(), false);
        Ok(())
    }

    fn data(&self) -> Range<u64> {
        let start = self.compiled.data_address;
        start..start + self.compiled.data.len() as u64
    }

    /// `timed` is given for the call that takes a job's message.
    pub(super) fn call(
        &self,
        simulator: &mut Simulator,
        entry: &str,
        inputs: &[&[u8]],
        timed: Option<(&Job, &mut dyn Watcher)>,
    ) -> Result<(Vec<Vec<u8>>, Counters), Error> {
        let call = self.compiled.call(entry, inputs)?;
        let (job, mut watcher) = timed.unzip();
        for buffer in &call.buffers {
            map(simulator, buffer.address, &buffer.bytes, Permissions::DATA)?;
            let range = buffer.address..buffer.address + buffer.bytes.len() as u64;
            if let Some((job, watcher)) = job.zip(watcher.as_mut())
                && job.message() == buffer.bytes
            {
                watcher.message_at(range.clone());
            }
            if job.is_some_and(|job| job.warm) {
                simulator.preload(range, false);
                // A long message must not push the tables out.
                simulator.preload(self.data(), false);
            }
        }
        for &(register, value) in &call.registers {
            simulator.set_register(register, value);
        }
        for code in self
            .compiled
            .entry(entry)
            .into_iter()
            .flat_map(EntryPoint::code)
        {
            simulator.preload(code, true);
        }
        let bytes: u64 = inputs.iter().map(|input| input.len() as u64).sum();
        let counters = simulator.call(
            call.start,
            call.stop,
            BASE_INSTRUCTIONS + INSTRUCTIONS_PER_BYTE * bytes,
            watcher.unwrap_or(&mut ()),
        )?;
        let outputs = call.outputs.iter().map(|output| {
            simulator
                .memory()
                .read(output.address, output.length)
                .unwrap_or_default()
                .to_vec()
        });
        Ok((outputs.collect(), counters))
    }
}

fn map(
    simulator: &mut Simulator,
    address: u64,
    bytes: &[u8],
    permissions: Permissions,
) -> Result<(), Error> {
    let mapped = simulator.memory_mut().map(address, bytes, permissions);
    mapped.map_err(|reason| Error::Failed(format!("the kernel can't be loaded: {reason}")))
}
