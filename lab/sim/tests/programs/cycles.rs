//! Programs whose cycles follow by hand from the rules in `docs/processors/simulator.md`. The first
//! instruction is fetched in cycle 0 and issues in cycle 2.

use crate::rig::run;

#[track_caller]
pub(crate) fn check(machine: &str, text: &str, cycles: u64) {
    assert_eq!(
        run(machine, text).unwrap().cycles,
        cycles,
        "{machine}: {text}"
    );
}

#[test]
fn a_dependent_chain_takes_the_sum_of_its_latencies() {
    for (machine, text, latency) in [
        ("4w", "addq $1, 1, $1;", 1),
        ("4w", "rol.l $1, 3, $1;", 1),
        ("4w", "rolx.l $2, 3, $1;", 1),
        ("4w", "xbox.0 $1, $2, $1;", 1),
        ("4w", "mulq $1, 3, $1;", 7),
        ("4w", "mull $1, 3, $1;", 4),
        ("4w", "mulmod $1, $1, $1;", 4),
        ("4w-base", "mull $1, 3, $1;", 7),
        ("4w-base", "mulmod $1, $1, $1;", 7),
        ("4w", "ldq $16, 0($16);", 1 + 2),
        (
            "4w",
            "extbl $1, 0, $1; s4addq $1, $16, $1; ldl $1, 8($1);",
            5,
        ),
        ("4w", "sbox.0.0 $16, $1, $1;", 2),
        ("4w-plus", "sbox.aliased.0 $16, $1, $1;", 2),
        ("4w-plus", "sbox.4.0 $16, $1, $1;", 2),
        ("dataflow", "sbox.7.0 $16, $1, $1;", 1),
        ("4w latencies.xor=3", "xor $1, 1, $1;", 3),
        ("4w units.memory.latency=4", "ldq $16, 0($16);", 1 + 4),
    ] {
        check(machine, &text.repeat(10), 2 + 10 * latency);
    }
}

#[test]
fn independent_work_is_paced_by_the_narrowest_width_or_unit() {
    for (machine, text, per_cycle, latency) in [
        ("4w", "addq $1, 1, $2;", 4, 1),
        ("8w-plus", "addq $1, 1, $2;", 8, 1),
        ("dataflow", "addq $1, 1, $2;", 48, 1),
        ("4w fetch_width=3", "addq $1, 1, $2;", 3, 1),
        ("4w issue_width=2", "addq $1, 1, $2;", 2, 1),
        ("4w commit_width=1", "addq $1, 1, $2;", 1, 1),
        ("4w units.alu.count=3", "addq $1, 1, $2;", 3, 1),
        ("4w", "ror.q $1, 1, $2;", 2, 1),
        ("4w-plus", "ror.q $1, 1, $2;", 4, 1),
        ("4w", "mulq $1, 3, $2;", 1, 7),
        ("4w", "mull $1, 3, $2;", 2, 4),
        ("4w-base", "mull $1, 3, $2;", 1, 7),
        ("8w-plus", "mulmod $1, $1, $2;", 4, 4),
        ("4w", "ldq $2, 0($16);", 2, 3),
        ("8w-plus", "ldq $2, 0($16);", 4, 3),
        ("4w units.alu.count=1", "ldq $2, 0($16);", 1, 3),
        ("4w", "stq $2, 8($16);", 2, 1),
        ("4w", "sbox.0.0 $16, $1, $2;", 2, 2),
        ("4w units.alu.count=1", "bis $31, $31, $31;", 4, 1),
        ("1cpi", "mulq $1, 3, $1;", 1, 1),
        ("1cpi", "ldq $16, 0($16);", 1, 1),
    ] {
        check(
            machine,
            &text.repeat(48),
            2 + (48 / per_cycle - 1) + latency,
        );
    }
}

#[test]
fn a_long_multiply_needs_both_halves_of_the_multiplier() {
    // The short ones share cycle 2, so the long one starts in 3.
    check(
        "4w",
        "mull $1, 3, $2; mulq $1, 3, $3; mulmod $1, $1, $4",
        3 + 7,
    );
}

#[test]
fn a_unit_that_is_not_pipelined_stays_busy() {
    check(
        "4w units.multiplier.interval=3",
        &"mulq $1, 3, $2;".repeat(4),
        2 + 3 * 3 + 7,
    );
}

#[test]
fn a_full_window_or_queue_holds_fetch_until_a_commit() {
    // The multiply commits in 9; the fifth instruction enters the window then, and issues in 10.
    let text = format!("mulq $1, 3, $1; {}", "addq $2, 1, $3;".repeat(4));
    check("4w window=4", &text, 11);
    check("4w window=5 commit_width=8", &text, 9);
    // The first load commits in 5, so the second issues in 6.
    check("4w load_store_queue=1", &"ldq $2, 0($16);".repeat(2), 6 + 3);
    check(
        "4w load_store_queue=1",
        &"sbox.0.0 $16, $1, $2;".repeat(2),
        2 + 2,
    );
}

#[test]
fn a_load_waits_for_the_addresses_of_earlier_stores() {
    // The store's address is known in 9 + 1.
    let text = "mulq $16, 1, $1; stq $31, 8($1); ldq $2, 16($16)";
    check("4w", text, 10 + 2);
    check("4w load_ordering=perfect", text, 10);
    check(
        "4w",
        "mulq $16, 1, $1; stq $31, 8($1); sbox.aliased.0 $16, $31, $2",
        10 + 2,
    );
    check(
        "4w",
        "mulq $16, 1, $1; stq $31, 8($1); sbox.0.0 $16, $31, $2",
        10,
    );
}

#[test]
fn a_load_waits_for_the_data_of_just_the_stores_that_it_reads() {
    check(
        "4w",
        "mulq $1, 3, $1; stl $1, 8($16); ldl $2, 8($16)",
        9 + 2,
    );
    check("4w", "mulq $1, 3, $1; stl $1, 8($16); ldl $2, 12($16)", 9);
    check(
        "4w",
        "mulq $1, 3, $1; stb $1, 15($16); ldq $2, 8($16)",
        9 + 2,
    );
    check(
        "4w",
        "mulq $1, 3, $1; stl $1, 8($16); stl $31, 8($16); ldl $2, 8($16)",
        9,
    );
    // The queue supplies it, though its line is still in main memory.
    check(
        "4w",
        "mulq $1, 3, $1; stl $1, 8($17); ldl $2, 8($17)",
        9 + 2,
    );
}

#[test]
fn a_misprediction_costs_its_penalty() {
    // Counters start weakly taken. Unpunished, the next fetch would come in cycle 1.
    let text = "bne $1, 1; addq $1, 1, $1";
    check("4w", text, 1 + 8 + 3);
    check("4w branch.penalty=20", text, 1 + 20 + 3);
    check("4w branch.predictor=perfect", text, 3);
    check("4w", &format!("mulq $1, 3, $1; {text}"), 7 + 1 + 8 + 3);
}

#[test]
fn a_taken_branch_ends_a_fetch_block() {
    let text = "br $31, 1; halt;".repeat(8);
    check("4w", &text, 7 + 3);
    check("8w-plus", &text, 3 + 3);
    check("dataflow", &text, 3);
}

#[test]
fn predictors_learn_what_they_can() {
    let misses = |machine, text| run(machine, text).unwrap().mispredictions;
    let nested =
        "lda $1, 200($31); lda $2, 3($31); subq $2, 1, $2; bne $2, -2; subq $1, 1, $1; bne $1, -5";
    assert_eq!(misses("4w", nested), 200 + 1);
    assert!(misses("4w branch.predictor=gshare", nested) < 10);
    let two_calls = "bsr $26, 2; bsr $26, 1; br $31, 1; ret $31, ($26)";
    assert_eq!(misses("4w", two_calls), 0);
    assert_eq!(misses("4w branch.return_stack=0", two_calls), 2);
}

#[test]
fn each_level_of_memory_adds_its_latency() {
    let load = "ldq $1, 0($17)";
    check("4w", load, 3 + 30 + 12 + 120 + 2);
    check("4w dtlb.entries=unlimited", load, 3 + 12 + 120 + 2);
    check("4w dtlb.entries=unlimited l2.size=0", load, 3 + 120 + 2);
    check(
        "4w dtlb.entries=unlimited l2.size=unlimited",
        load,
        3 + 12 + 2,
    );
    check("4w l1d.size=unlimited", load, 3 + 30 + 2);
    check("4w preload=false", "addq $1, 1, $1", 30 + 12 + 120 + 3);
    // Nine instructions span two lines: the second is asked for in cycle 12 + 2.
    let machine = "4w preload=false itlb.entries=unlimited l2.size=unlimited";
    check(machine, &"addq $1, 1, $2;".repeat(9), 12 + 2 + 12 + 3);
}

#[test]
fn misses_overlap_but_share_the_bus() {
    let machine = "4w dtlb.entries=unlimited l1d.prefetch=none";
    check(machine, "ldq $1, 0($17); ldq $2, 8($17)", 137);
    check(
        machine,
        "ldq $1, 0($17); ldq $2, 64($17); ldq $3, 128($17)",
        137 + 2 * 10,
    );
}

#[test]
fn the_next_line_is_prefetched() {
    let text = "ldq $1, 0($17); addq $1, $17, $1; ldq $2, 32($1)";
    check("4w dtlb.entries=unlimited", text, 137 + 10);
    check(
        "4w dtlb.entries=unlimited l1d.prefetch=none",
        text,
        137 + 1 + 135,
    );
}

#[test]
fn a_set_evicts_its_least_recently_used_line() {
    let misses = |offsets: &[u32]| {
        let text: String = offsets
            .iter()
            .map(|offset| format!("ldq $1, {offset}($17);"))
            .collect();
        run("4w l1d.size=1KiB l1d.prefetch=none", &text)
            .unwrap()
            .l1d_misses
    };
    assert_eq!(misses(&[0, 512, 0, 1024, 0]), 3);
    assert_eq!(misses(&[0, 512, 1024, 0]), 4);
}

#[test]
fn sbox_caches_fill_by_sector_and_flush_on_a_sync_or_a_new_table() {
    // The first access finds its sector absent in cycle 3, and has it from the data cache in 5.
    let first = "sbox.0.0 $16, $1, $1;";
    check("4w-plus", &first.repeat(11), 5 + 10);
    let misses = |text: &str| {
        run("4w-plus", &format!("{first} {text}"))
            .unwrap()
            .sbox_misses
    };
    assert_eq!(misses("lda $2, 7($31); sbox.0.0 $16, $2, $3"), 1);
    assert_eq!(misses("lda $2, 8($31); sbox.0.0 $16, $2, $3"), 2);
    assert_eq!(misses(&format!("sboxsync.0; {first}")), 2);
    assert_eq!(misses(&format!("sboxsync.1; {first}")), 1);
    assert_eq!(misses(&format!("sbox.0.0 $17, $1, $3; {first}")), 3);
    assert_eq!(misses(&format!("sbox.1.0 $17, $1, $3; {first}")), 2);
}

#[test]
fn each_sbox_cache_has_its_own_ports() {
    check("4w-plus", &"sbox.0.0 $16, $1, $2;".repeat(24), 2 + 23 + 1);
    check("8w-plus", &"sbox.0.0 $16, $1, $2;".repeat(24), 2 + 11 + 1);
    check(
        "4w-plus",
        &"sbox.0.0 $16, $1, $2; sbox.1.0 $16, $1, $3;".repeat(12),
        2 + 11 + 1,
    );
}

#[test]
fn syncs_and_barriers_wait_for_what_came_before() {
    check(
        "4w",
        "mulq $1, 3, $1; stl $1, 0($16); sboxsync.0; sbox.0.0 $16, $31, $2",
        9 + 1 + 2,
    );
    check("4w", "mulq $1, 3, $1; mb; addq $2, 1, $2", 9 + 1 + 3);
}
