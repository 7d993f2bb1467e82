//! Code for a library counts on no more alignment than it says, and leaves C's registers alone.

use cyclesmith_compiler::compile_for_c;
use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::Interpreter;
use cyclesmith_sim::{Permissions, Simulator};
use cyclesmith_target::Target;

use crate::generator::Generator;
use crate::random::{calls, seeds};
use crate::rig::{load, passes};

const DATA_REGISTER: u32 = 27;

#[test]
fn random_kernels_run_on_data_and_buffers_that_are_barely_aligned() {
    let targets = [("ibex", "rv32"), ("cva6", "rv64+zba+zbb")]
        .map(|(machine, isa)| passes(Target::load(machine, Some(isa), &[])));
    for seed in seeds(1100..1120) {
        let (target, text) = (&targets[seed as usize % 2], Generator::kernel(seed, false));
        let program = passes(load(&Source::new("random.kernel", text.as_str()), target));
        let compiled = passes(compile_for_c(&program, target, 1, &Default::default()));
        let listing = compiled.assembly(target);
        let mut words = listing.split(|c: char| !c.is_alphanumeric());
        assert!(
            !words.any(|word| ["sp", "gp", "tp"].contains(&word)),
            "seed {seed}"
        );

        let skew = u64::from(target.isa().word_bits / 8) * 127;
        let (mut simulator, mut interpreter) = (
            passes(Simulator::functional(target)),
            Interpreter::new(&program),
        );
        let memory = simulator.memory_mut();
        memory
            .map(compiled.code_address, &compiled.code, Permissions::CODE)
            .unwrap();
        memory
            .map(
                compiled.data_address + skew,
                &compiled.data,
                Permissions::DATA,
            )
            .unwrap();
        for (entry, inputs) in calls(seed) {
            let call = passes(compiled.call(entry, &[&inputs[0]]));
            for buffer in &call.buffers {
                simulator
                    .memory_mut()
                    .map(buffer.address + 7, &buffer.bytes, Permissions::DATA)
                    .unwrap();
            }
            for &(register, value) in &call.registers {
                let is_buffer = call
                    .buffers
                    .iter()
                    .any(|buffer| value == buffer.address.into());
                let moved = if register == DATA_REGISTER {
                    skew
                } else {
                    7 * u64::from(is_buffer)
                };
                simulator.set_register(register, value + u128::from(moved));
            }
            simulator
                .call(call.start, call.stop, 50_000_000, &mut ())
                .unwrap();
            let output = simulator
                .memory()
                .read(call.outputs[0].address + 7, call.outputs[0].length);
            let expected = passes(interpreter.call(entry, &[&inputs[0]]));
            assert!(
                output.unwrap_or_default()[..] == expected[0],
                "seed {seed}\n{text}"
            );
        }
    }
}
