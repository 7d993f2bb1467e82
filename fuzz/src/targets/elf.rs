//! An ELF file is refused, or it runs to an exit or a fault. It has no file in its reach.

use std::io;
use std::sync::LazyLock;

use cyclesmith_sim::{Process, Simulator, Streams};
use cyclesmith_target::Target;

use super::kernel;
use crate::support::accepted;

static TARGETS: LazyLock<[Target; 4]> = LazyLock::new(|| {
    [
        ("4w", "alpha+burke"),
        ("u74", "rv64"),
        ("ibex", "rv32"),
        ("p550", "rv64+zba+zkn"),
    ]
    .map(|(machine, isa)| Target::load(machine, Some(isa), &[]).expect("built in"))
});

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let seed = |target| {
        let build = kernel::build(kernel::SMALL.as_bytes(), target).expect("a good kernel");
        build
            .elf(None, None, None)
            .expect("a base that Linux runs on")
    };
    TARGETS.iter().map(seed).collect()
}

pub(super) fn check(input: &[u8]) -> bool {
    TARGETS.iter().any(|target| {
        let simulator = match input.len() % 2 {
            0 => Simulator::timed(target),
            _ => Simulator::functional(target),
        };
        let loaded = Process::load(simulator.expect("built in"), input, &[b"input".into()]);
        let Some(mut process) = accepted(loaded) else {
            return false;
        };
        let streams = Streams {
            input: &mut &[7; 12][..],
            output: &mut io::sink(),
            errors: &mut io::sink(),
        };
        accepted(process.run(streams, 5000, &mut ())).is_some()
    })
}
