//! A machine is refused, or it runs a kernel to the right result.

use std::sync::LazyLock;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_study::sim::Build;
use cyclesmith_target::{Machine, Target};

use super::kernel;
use crate::support::{accepted, built_in, examples};

/// The instruction set of each built-in machine, loaded once.
static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let mut targets: Vec<Target> = Vec::new();
    for file in catalog::files(Kind::Machine) {
        let machine = Machine::load(file.name, &[]).expect("built in");
        if !(targets.iter()).any(|target| target.machine().isa == machine.isa) {
            targets.push(Target::load(file.name, None, &[]).expect("built in"));
        }
    }
    targets
});

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = examples(&["processors/machine-files"], "toml");
    seeds.extend(built_in(Kind::Machine));
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    build(input).is_some_and(|build| kernel::run(&build))
}

fn build(input: &[u8]) -> Option<Build> {
    // With no separators, `extends` can name nothing outside a folder that doesn't exist.
    let text = String::from_utf8_lossy(input).replace(['/', '\\'], "_");
    let machine = accepted(Machine::parse("nowhere/input.toml", &text, &[]))?;
    let same_isa = |target: &&Target| target.machine().isa == machine.isa;
    let target = accepted(TARGETS.iter().find(same_isa)?.with_machine(machine.clone()))?;
    kernel::build(kernel::SMALL.as_bytes(), &target)
}
