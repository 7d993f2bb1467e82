//! The in-order model's cycles, by hand from `docs/processors/simulator.md`. The first issue is in cycle 2.

use crate::cycles::check;

#[test]
fn a_chain_takes_the_sum_of_its_latencies_at_any_width() {
    for machine in ["pax", "pax-2way", "pax-8way"] {
        for (text, latency) in [
            ("addi r1, r1, 1;", 1),
            ("load.4 r16, 0(r16);", 2),
            ("mul.hi r1, r1, r1;", 3),
            ("bfmul.lo r1, r1, r1;", 3),
            ("ptlu.1.3.0.1 r1, r1;", 1),
            ("ptw.0.0 r1, r1; ptlu.4.0.0.0 r1, r2;", 2),
            ("store.4 r1, 8(r16); load.4 r1, 8(r16);", 1 + 2),
        ] {
            check(machine, &text.repeat(10), 2 + 10 * latency);
        }
    }
}

#[test]
fn independent_work_is_paced_by_the_width_or_a_unit() {
    for (machine, operation, per_cycle, latency) in [
        ("pax", "add R, r0, r16", 1, 1),
        ("pax-2way", "add R, r0, r16", 2, 1),
        ("pax-8way", "add R, r0, r16", 8, 1),
        ("pax-8way fetch_width=3", "add R, r0, r16", 3, 1),
        ("pax issue_width=unlimited", "add R, r0, r16", 24, 1),
        ("pax-2way", "load.4 R, 0(r16)", 1, 2),
        ("pax-8way", "load.4 R, 0(r16)", 2, 2),
        ("pax-8way", "store.4 R, 0(r16)", 2, 1),
        ("pax-2way", "mul.lo R, r16, r16", 1, 3),
        ("pax-8way", "mul.lo R, r16, r16", 2, 3),
        ("pax-8way", "ptlu.4.0.0.0 R, r16", 1, 1),
    ] {
        let text: String = ((1..16).chain(17..26))
            .map(|number| operation.replace('R', &format!("r{number}")) + ";")
            .collect();
        check(machine, &text, 2 + (24 / per_cycle - 1) + latency);
    }
}

#[test]
fn one_instruction_fills_the_load_use_interlock() {
    let (load, user, other) = ("load.4 r1, 0(r16);", "add r2, r1, r1;", "add r3, r4, r4;");
    check("pax", &[load, user, other].concat(), 2 + 4);
    check("pax", &[load, other, user].concat(), 2 + 3);
}

#[test]
fn nothing_passes_a_stalled_instruction() {
    // The second multiply issues in cycle 5 beside the add. Out of order it issues in cycle 2.
    let text = "mul.lo r1, r2, r2; add r3, r1, r1; mul.lo r4, r2, r2";
    check("pax-8way", text, 5 + 3);
    check("pax-8way model=out-of-order", text, 5 + 1);
}

#[test]
fn a_register_is_written_in_order_and_a_store_needs_its_data() {
    check("pax", "mul.lo r1, r2, r2; add r1, r2, r2", 5 + 1);
    check(
        "pax",
        "mul.lo r1, r2, r2; store.4 r1, 8(r16); add r3, r2, r2",
        6 + 1,
    );
    check("pax", "store.4 r1, 8(r16); load.4 r2, 12(r16)", 3 + 2);
}

#[test]
fn the_halves_of_a_product_issue_as_one() {
    const FUSED: &str = "pax fuse_multiplies=true";
    for (text, issues) in [
        ("mul.lo r1, r2, r3; mul.hi r4, r2, r3", 1),
        ("mul.hi r1, r2, r3; mul.lo r2, r3, r2", 1),
        ("bfmul.lo r1, r2, r3; bfmul.hi r4, r2, r3", 1),
        ("mul.lo r1, r2, r3; mul.hi r4, r2, r3; mul.lo r5, r2, r3", 2),
        ("mul.lo r1, r2, r3; bfmul.hi r4, r2, r3", 2),
        ("mul.lo r1, r2, r3; mul.lo r4, r2, r3", 2),
        ("mul.lo r1, r2, r3; mul.hi r4, r2, r5", 2),
        ("mul.lo r1, r2, r3; add r6, r6, r6; mul.hi r4, r2, r3", 3),
        // The second reads the first's result, three cycles later.
        ("mul.lo r2, r2, r3; mul.hi r4, r2, r3", 1 + 3),
    ] {
        check(FUSED, text, 2 + (issues - 1) + 3);
    }
    check("pax", "mul.lo r1, r2, r3; mul.hi r4, r2, r3", 3 + 3);
    let pair = "mulq $1, $2, $3; umulh $1, $2, $4";
    check("4w", pair, 3 + 7);
    check("4w fuse_multiplies=true", pair, 2 + 7);
}

#[test]
fn branches_and_misses_cost_what_the_machine_says() {
    // Ten passes of two instructions. A taken branch ends its cycle's fetch.
    let looped = "addi r1, r0, 10; addi r1, r1, -1; bne r1, r0, -1; add r2, r2, r2";
    check("pax", looped, 2 + 1 + 20 + 1);
    // Only the exit is mispredicted.
    check(
        "pax branch.predictor=bimodal branch.penalty=5",
        looped,
        24 + 5,
    );
    // A miss holds up the first use, and nothing before it.
    let missing = "pax l1d.size=4KiB dram.latency=50";
    check(missing, "load.4 r1, 0(r17); add r2, r1, r1", 2 + 50 + 2 + 1);
    check(missing, "load.4 r1, 0(r17); load.4 r2, 64(r17)", 3 + 50 + 2);
}
