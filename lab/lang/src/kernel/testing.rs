//! Runs a kernel's tests, on the interpreter or through any other way to call it.

use super::{Interpreter, Program, Test, TestCall, TestInput};
use crate::Diagnostic;

impl Program {
    /// Runs the kernel's own tests on the interpreter.
    ///
    /// # Errors
    /// The first that fails.
    pub fn run_tests(&self) -> Result<(), Diagnostic> {
        self.tests.iter().try_for_each(|test| {
            let mut interpreter = Interpreter::new(self);
            test.run(|entry, inputs| interpreter.call(entry, inputs))
        })
    }
}

impl Test {
    /// Makes this test's calls through `call`, which should start from a fresh state.
    ///
    /// # Errors
    /// The first error from `call`, or the first output that is not the one expected.
    pub fn run<E: From<Diagnostic>>(
        &self,
        mut call: impl FnMut(&str, &[&[u8]]) -> Result<Vec<Vec<u8>>, E>,
    ) -> Result<(), E> {
        let mut earlier = Vec::new();
        for step in &self.calls {
            let inputs = step.arguments(&earlier);
            let outputs = call(&step.entry, &inputs)?;
            for (place, expected) in step.outputs.iter().enumerate() {
                let mut output = outputs.get(place).map_or(&[][..], Vec::as_slice);
                if expected.is_start {
                    output = output.get(..expected.bytes.len()).unwrap_or(output);
                }
                if output != expected.bytes {
                    let hex: String = output.iter().map(|byte| format!("{byte:02x}")).collect();
                    let error = Diagnostic::new(format!("test \"{}\" fails", self.name))
                        .at(expected.location.clone())
                        .label("expected this")
                        .help(format!("`{}` gave {hex}", step.entry));
                    return Err(error.into());
                }
            }
            earlier.extend(outputs);
        }
        Ok(())
    }

    /// The inputs of the call at `place`. If any is an output, the calls before it are made through `call`.
    ///
    /// # Errors
    /// The first from `call`.
    pub fn inputs<E>(
        &self,
        place: usize,
        mut call: impl FnMut(&str, &[&[u8]]) -> Result<Vec<Vec<u8>>, E>,
    ) -> Result<Vec<Vec<u8>>, E> {
        let (wanted, mut earlier) = (&self.calls[place], Vec::new());
        for step in &self.calls[..place] {
            let is_missing = |input: &TestInput| matches!(*input, TestInput::Output(output) if output >= earlier.len());
            if wanted.inputs.iter().any(is_missing) {
                let outputs = call(&step.entry, &step.arguments(&earlier))?;
                earlier.extend(outputs);
            }
        }
        Ok(wanted
            .arguments(&earlier)
            .into_iter()
            .map(Vec::from)
            .collect())
    }
}

impl TestCall {
    fn arguments<'a>(&'a self, earlier: &'a [Vec<u8>]) -> Vec<&'a [u8]> {
        Vec::from_iter(self.inputs.iter().map(|input| match input {
            TestInput::Bytes(bytes) => &bytes[..],
            TestInput::Output(place) => &earlier[*place],
        }))
    }
}
