//! The instructions that a call executes: the trap flag gives their addresses, and `objdump` their text.

use std::collections::HashMap;
use std::process::Command;
use std::sync::LazyLock;

use cyclesmith_measure::single_step;

pub(crate) struct Instruction {
    /// Without the `v` of an AVX encoding.
    pub(crate) name: String,
    pub(crate) operands: String,
}

/// This program's instructions, by their distance from its start.
static LISTING: LazyLock<HashMap<usize, Instruction>> = LazyLock::new(|| {
    let output = Command::new("objdump")
        .args(["-d", "-Mintel", "--no-show-raw-insn"])
        .arg(std::env::current_exe().unwrap())
        .output()
        .expect("objdump, from binutils");
    assert!(output.status.success());
    let parse = |line: &str| {
        let (address, text) = line.trim().split_once(":\t")?;
        let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
        let instruction = Instruction {
            name: name.trim_start_matches('v').into(),
            operands: operands.trim().into(),
        };
        Some((usize::from_str_radix(address, 16).ok()?, instruction))
    };
    let listing = String::from_utf8(output.stdout).unwrap();
    listing.lines().filter_map(parse).collect()
});

/// Leaves out what runs in shared libraries.
pub(crate) fn executed(call: &mut dyn FnMut()) -> Vec<&'static Instruction> {
    unsafe extern "C" {
        static __ehdr_start: u8;
    }
    let mut steps = Vec::with_capacity(1 << 19);
    single_step(call, &mut steps);
    let start = (&raw const __ehdr_start).addr();
    let offsets = steps.iter().map(|step| step.address.wrapping_sub(start));
    offsets.filter_map(|offset| LISTING.get(&offset)).collect()
}
