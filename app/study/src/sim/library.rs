//! `compile --emit library`.

use std::sync::Arc;

use cyclesmith_compiler::{Library, Restraint, compile_for_c};
use cyclesmith_lang::kernel::{Interpreter, Program};
use cyclesmith_sim::Simulator;
use cyclesmith_target::Target;

use super::job::entries;
use super::{Build, Kernel, Subject};
use crate::Error;

/// Assembly and a header for a C program whose buffers are aligned to `alignment` bytes. With an
/// `operation`, it has only that entry point and its key setup.
pub fn library(
    subject: &Subject,
    target: &Target,
    operation: Option<&str>,
    alignment: u32,
) -> Result<Library, Error> {
    let compile = |kernel: Arc<Kernel>, restraint: &Restraint| {
        let mut program = kernel.program.clone();
        if operation.is_some() {
            let (setup, main) = entries(&kernel, operation)?;
            program.entries = setup.into_iter().chain([main]).cloned().collect();
        }
        let compiled =
            compile_for_c(&program, target, alignment, restraint).map_err(Error::DoesNotFit)?;
        Ok::<_, Error>((kernel, program, compiled))
    };
    let (mut kernel, mut program, mut compiled) =
        compile(Kernel::load(subject, target)?, &Restraint::default())?;
    if !compiled.doubtful.is_empty() {
        let raced = Build::compile(kernel, target)?;
        (kernel, program, compiled) = compile(raced.kernel, &raced.compiled.restraint)?;
    }
    let build = Build {
        kernel,
        target: target.clone(),
        compiled: compiled.into(),
    };
    check(&build, &program)?;
    let file = subject
        .name
        .rsplit(std::path::is_separator)
        .next()
        .unwrap_or_default();
    let name = file.strip_suffix(".kernel").unwrap_or(file);
    Ok(build.compiled.library(target, name, alignment)?)
}

/// Makes those of the tests' calls that the library has, on its code and on the interpreter.
fn check(build: &Build, kept: &Program) -> Result<(), Error> {
    let whole = &build.kernel.program;
    for test in &whole.tests {
        let mut simulator = Simulator::functional(&build.target)?;
        build.load(&mut simulator)?;
        // The calls that are left out may change the state, and give later calls their inputs.
        let (mut all_calls, mut kept_calls) =
            (Interpreter::new(whole), Some(Interpreter::new(kept)));
        test.run(|entry, inputs| {
            if let Some(interpreter) = kept_calls.as_mut().filter(|_| kept.entry(entry).is_some()) {
                match interpreter.call(entry, inputs) {
                    Ok(expected) if build.call(&mut simulator, entry, inputs, None)?.0 == expected => {}
                    Ok(_) => {
                        return Err(Error::Mismatch(format!(
                            "the library's `{entry}` and the interpreter disagree in the test \"{}\"; this is a fault in Cyclesmith",
                            test.name
                        )));
                    }
                    // It needed a call that was left out.
                    Err(_) => kept_calls = None,
                }
            }
            Ok(all_calls.call(entry, inputs)?)
        })?;
    }
    Ok(())
}
