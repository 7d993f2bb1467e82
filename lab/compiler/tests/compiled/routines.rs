//! Calls. The random kernels have many more.

use cyclesmith_target::Target;

use crate::rig::{alpha, build, checked, passes, per_block, vliw};

fn ibex() -> Target {
    passes(Target::load("ibex", None, &[]))
}

#[test]
fn references_may_overlap_one_another_and_the_state() {
    let items = "
        state kept: [u32; 4];
        routine mix(to: &mut [u32; 2], a: &[u32; 2], b: &[u32; 2]) {
            to[0] = a[1] + b[0] + kept[0];
            to[1] = a[0] ^ b[0] * a[1] + kept[0] + kept[1];
        }
        routine twice(to: &mut [u32; 2], a: &[u32; 2]) { mix(to, a, a); mix(to, a, kept[2..]) }";
    let body = "
        buffer b: [u32; 4];
        b = x;
        twice(b[..2], b[..2]);
        twice(b[1..3], b[..2]);
        twice(kept[..2], b[2..]);
        y = b ^ kept";
    for target in [ibex(), alpha("alpha"), vliw()] {
        checked(&per_block(items, body), &target);
    }
}

#[test]
fn an_entry_points_size_counts_each_routine_that_it_reaches_once() {
    let text = "
        routine inner(a: &mut [u8; 8]) { unroll for i in 0..64 { a[i % 8] += a[(i + 3) % 8] * 7 } }
        routine outer(a: &mut [u8; 8]) { inner(a); inner(a) }
        entry often(output: &mut [u8; 8]) { output = [1; 8]; unroll for _ in 0..10 { outer(output) } }
        entry never(output: &mut [u8; 8]) { output = [1; 8] }";
    let (_, compiled) = build(text, &ibex());
    let names = Vec::from_iter(compiled.symbols.iter().map(|symbol| &symbol.name));
    assert_eq!(names, ["often", "never", "outer", "inner"]);
    let [often, never] = [0, 1].map(|entry| compiled.entries[entry].code_bytes());
    assert_eq!(often + never, compiled.code.len() as u64);
    assert!(never < 64 && often > 256);
}

#[test]
fn a_caller_keeps_its_values_in_the_registers_that_a_callee_leaves() {
    let body = "y[0] = square(x[0]) + x[1]; y[1] = square(x[1]) ^ x[2]; y[2] = square(y[0]) + x[3]";
    let target = ibex();
    let compiled = checked(
        &per_block("routine square(a: u32) -> u32 { a * a }", body),
        &target,
    );
    let meanings = (compiled.instructions.iter())
        .map(|placed| &target.isa().instructions[placed.instruction].meaning);
    assert_eq!(
        meanings.filter(|meaning| meaning.reaches_memory()).count(),
        8
    );
}

#[test]
fn bytes_are_loaded_as_widely_as_every_caller_aligns_them() {
    let target = ibex();
    for (offset, loads) in [(4, 1), (1, 4)] {
        let body = format!("y[0] = first(input[i..]) + first(input[i + {offset}..])");
        let compiled = checked(
            &per_block("routine first(a: &[u8]) -> u32 { load_le(u32, a) }", &body),
            &target,
        );
        let code = (compiled.instructions.iter())
            .filter(|placed| &*compiled.origin(placed.origin).function == "first");
        let found = code.filter(|placed| {
            target.isa().instructions[placed.instruction]
                .meaning
                .loads()
        });
        assert_eq!(found.count(), loads);
    }
}
