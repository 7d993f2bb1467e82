//! Compiles a kernel and runs it beside the interpreter.

use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_compiler::{Compiled, Placed, compile_checked};
use cyclesmith_lang::kernel::{self, Interpreter, Options, Program};
use cyclesmith_lang::{Diagnostic, Source, isa};
use cyclesmith_sim::{Permissions, Simulator};
use cyclesmith_target::files;
use cyclesmith_target::{Machine, Target};

#[track_caller]
pub(crate) fn passes<T>(result: Result<T, Diagnostic>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn alpha(isa: &str) -> Target {
    passes(Target::load("4w", Some(isa), &[]))
}

/// `base` with `extension` laid over it, on `4w`, `u74` or a small machine of the given model.
pub(crate) fn custom(base: &str, extension: &str, model: &str) -> Target {
    let resolve = |name: &str, from: &Source| match name {
        "small" => Ok(Source::new("small.isa", include_str!("small.isa"))),
        _ => files::open(Kind::Isa, name, Some(from)).map_err(|error| error.message().into()),
    };
    let isa = passes(isa::load(
        &[
            Source::new("base.isa", base),
            Source::new("mine.isa", extension),
        ],
        &resolve,
    ));
    let units = "alu = { count = 2 }\nmemory = { count = 1 }\nmultiplier = { count = 1 }\nbranch = { shares = \"alu\" }";
    let machine = match model {
        "4w" | "u74" => Machine::load(model, &[]),
        _ => Machine::parse(
            "test.toml",
            &format!("model = \"{model}\"\nissue_width = 2\n[units]\n{units}"),
            &[],
        ),
    };
    passes(Target::new(isa, passes(machine)))
}

/// A built-in base with `extension` laid over it, on a built-in machine.
pub(crate) fn custom_on(machine: &str, base: &str, extension: &str) -> Target {
    let sources = [
        passes(files::open(Kind::Isa, base, None)),
        Source::new("mine.isa", extension),
    ];
    let isa = passes(isa::load(&sources, &files::Recorder::new(Kind::Isa)));
    passes(Target::new(isa, passes(Machine::load(machine, &[]))))
}

/// Two instructions to a bundle, 32-bit words, 16 registers, short branches and no selection.
pub(crate) fn vliw() -> Target {
    custom(
        "base narrow; include small(bits = 32, rich = false);",
        "",
        "vliw",
    )
}

/// 128-bit words, with rotates, selection, division and counts.
pub(crate) fn wide() -> Target {
    custom(
        "base wide; include small(bits = 128, rich = true);",
        "",
        "4w",
    )
}

pub(crate) fn load(source: &Arc<Source>, target: &Target) -> Result<Program, Diagnostic> {
    let resolve = files::Recorder::new(Kind::Kernel);
    kernel::load(
        source,
        &resolve,
        Options {
            isa: Some(target.isa()),
            parameters: &[],
        },
    )
}

pub(crate) fn build(text: &str, target: &Target) -> (Program, Compiled) {
    let program = passes(load(&Source::new("test.kernel", text), target));
    let compiled = passes(compile_checked(&program, target));
    (program, compiled)
}

pub(crate) struct Runner<'a> {
    compiled: &'a Compiled,
    simulator: Simulator<'a>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(compiled: &'a Compiled, target: &'a Target) -> Self {
        Self::on(compiled, passes(Simulator::functional(target)))
    }

    pub(crate) fn cycles(&self) -> u64 {
        self.simulator.counters().cycles
    }

    pub(crate) fn on(compiled: &'a Compiled, mut simulator: Simulator<'a>) -> Self {
        simulator
            .memory_mut()
            .map(compiled.code_address, &compiled.code, Permissions::CODE)
            .unwrap();
        simulator
            .memory_mut()
            .map(compiled.data_address, &compiled.data, Permissions::DATA)
            .unwrap();
        Self {
            compiled,
            simulator,
        }
    }

    pub(crate) fn call(
        &mut self,
        entry: &str,
        inputs: &[&[u8]],
    ) -> Result<Vec<Vec<u8>>, Diagnostic> {
        let call = self.compiled.call(entry, inputs)?;
        let simulator = &mut self.simulator;
        for buffer in &call.buffers {
            simulator
                .memory_mut()
                .map(buffer.address, &buffer.bytes, Permissions::DATA)
                .unwrap();
        }
        // The code may count on no register but those that the call sets.
        let count = simulator.target().isa().register_files[0].names.len() as u32;
        let rubbish = (u128::MAX / 7) >> (128 - simulator.target().isa().word_bits);
        for (register, value) in (0..count)
            .map(|register| (register, rubbish))
            .chain(call.registers)
        {
            simulator.set_register(register, value);
        }
        simulator
            .call(call.start, call.stop, 50_000_000, &mut ())
            .map_err(|fault| Diagnostic::new(fault.to_string()))?;
        Ok(call
            .outputs
            .iter()
            .map(|output| {
                simulator
                    .memory()
                    .read(output.address, output.length)
                    .unwrap_or_default()
                    .to_vec()
            })
            .collect())
    }
}

/// Makes the calls on the simulator and on the interpreter, and says how they differ.
pub(crate) fn compare(
    program: &Program,
    compiled: &Compiled,
    target: &Target,
    calls: &[(&str, Vec<Vec<u8>>)],
) -> Result<(), String> {
    let (mut runner, mut interpreter) = (Runner::new(compiled, target), Interpreter::new(program));
    for (entry, inputs) in calls {
        let inputs: Vec<&[u8]> = inputs.iter().map(Vec::as_slice).collect();
        let expected = passes(interpreter.call(entry, &inputs));
        let found = runner
            .call(entry, &inputs)
            .map_err(|error| error.to_string())?;
        for (found, expected) in found.iter().zip(&expected) {
            if let Some(byte) = found.iter().zip(expected).position(|(a, b)| a != b) {
                return Err(format!(
                    "`{entry}` differs from byte {byte}:\n{found:02x?}\n{expected:02x?}"
                ));
            }
        }
        assert_eq!(found, expected);
    }
    Ok(())
}

/// A kernel whose entry point `run` sets `y` from `x`, both `[u32; 4]`, for each block of its input.
pub(crate) fn per_block(items: &str, body: &str) -> String {
    format!(
        "{items}
entry run(secret input: &[u8; 0.. step 16], output: &mut [u8; input.len()]) {{
    for i in 0..input.len() step 16 {{
        let x = load_le([u32; 4], input[i..]);
        let mut y = x;
        {body};
        store_le(output[i..], y);
    }}
}}"
    )
}

/// Compiles a kernel made by [`per_block`], and checks it on edge cases and random blocks.
pub(crate) fn checked(text: &str, target: &Target) -> Compiled {
    let (program, compiled) = build(text, target);
    let mut random = fastrand::Rng::with_seed(7);
    let edges = [0_u32, 1, 0xffff, u32::MAX];
    let pairs = edges
        .iter()
        .flat_map(|&a| edges.map(|b| [a, b, b, a]))
        .flatten();
    let input: Vec<u8> = pairs
        .flat_map(u32::to_le_bytes)
        .chain((0..4096).map(|_| random.u8(..)))
        .collect();
    let setup = program
        .entry("setup")
        .map(|_| ("setup", vec![input[256..272].to_vec()]));
    let calls: Vec<_> = setup.into_iter().chain([("run", vec![input])]).collect();
    compare(&program, &compiled, target, &calls)
        .unwrap_or_else(|difference| panic!("{text}\n{difference}"));
    compiled
}

/// The instructions that the first backward branch of `run` repeats.
pub(crate) fn in_loop<'a>(compiled: &'a Compiled, target: &Target) -> Vec<&'a Placed> {
    let entry = compiled.entry("run").unwrap();
    let within = |start, end| {
        compiled
            .instructions
            .iter()
            .filter(move |placed| (start..end).contains(&placed.address))
    };
    let repeated = within(entry.address, entry.end).find_map(|placed| {
        let start = target
            .jump_target(placed.instruction, &placed.fields, placed.address)
            .filter(|&to| to <= placed.address)?;
        Some(within(start, placed.address + 1).collect())
    });
    repeated.unwrap()
}

pub(crate) fn count(code: &[&Placed], target: &Target, mnemonic: &str) -> usize {
    code.iter()
        .filter(|placed| target.isa().instructions[placed.instruction].mnemonic == mnemonic)
        .count()
}

/// Runs a kernel's own tests on its compiled code.
pub(crate) fn vectors_hold(program: &Program, compiled: &Compiled, target: &Target) {
    assert!(!program.tests.is_empty());
    for test in &program.tests {
        let mut runner = Runner::new(compiled, target);
        passes(test.run(|entry, inputs| runner.call(entry, inputs)));
    }
}
