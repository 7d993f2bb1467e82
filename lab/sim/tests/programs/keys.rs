//! Every key of a machine moves some program's result on each model, or is refused there.

use std::sync::LazyLock;

use cyclesmith_sim::Simulator;
use cyclesmith_target::{Machine, Target};

use crate::rig::{ALPHA, assemble, run_code};
use crate::{bundles, mechanisms, vectors};

/// Each key, with values of which one differs from what any machine below has.
const TRIALS: &[(&str, &str)] = &[
    ("barrier_penalty", "9"),
    ("branch.counters", "1"),
    ("branch.jump_penalty", "30"),
    ("branch.penalty", "30"),
    ("branch.predictor", "perfect none gshare"),
    ("branch.return_stack", "0"),
    ("branch.target_buffer", "1"),
    ("clock", "3GHz"),
    ("commit_width", "1"),
    ("dram.bus_cycles", "99"),
    ("dram.latency", "7"),
    ("dtlb.entries", "1"),
    ("dtlb.page", "256"),
    ("dtlb.penalty", "99"),
    ("dtlb.ways", "1"),
    ("fetch_blocks", "4"),
    ("fetch_width", "1"),
    ("fuse_multiplies", "true"),
    ("issue_width", "2"),
    ("itlb.entries", "unlimited 1"),
    ("itlb.page", "256"),
    ("itlb.penalty", "99"),
    ("itlb.ways", "1"),
    ("l1d.line", "16"),
    ("l1d.prefetch", "none next-line"),
    ("l1d.replacement", "random"),
    ("l1d.size", "64"),
    ("l1d.ways", "1"),
    ("l1i.line", "16"),
    ("l1i.miss_penalty", "9"),
    ("l1i.replacement", "random"),
    ("l1i.size", "64"),
    ("l1i.ways", "1"),
    ("l2.latency", "99"),
    ("l2.line", "256"),
    ("l2.replacement", "random"),
    ("l2.size", "128"),
    ("l2.ways", "1"),
    ("latencies.xor", "9"),
    ("load_ordering", "perfect"),
    ("load_store_queue", "1"),
    ("logic_per_cycle", "0.3"),
    ("max_latency", "1"),
    ("preload", "false true"),
    ("sbox_caches.count", "0 1"),
    ("sbox_caches.latency", "9"),
    ("sbox_caches.ports", "4"),
    ("sbox_caches.sector", "1024"),
    ("units.alu.address_unit", "memory"),
    ("units.alu.count", "1"),
    ("units.alu.interval", "3"),
    ("units.alu.latency", "3"),
    ("units.alu.shares", "memory"),
    ("units.alu.split", "2"),
    ("units.memory.address_unit", "none alu"),
    ("units.memory.count", "4"),
    ("units.memory.interval", "3"),
    ("units.memory.latency", "9"),
    ("units.branch.latency", "9"),
    ("units.multiplier32.split", "1"),
    ("vliw.bypass", "half"),
    ("vliw.code_size", "64"),
    ("vliw.combining", "false"),
    ("vliw.data_size", "1024"),
    ("window", "2"),
];

/// Small enough that a short program fills them.
const SMALL: &str = "preload = false
l1i.size = 256\nl1d.size = 256\nl2.size = 4096
itlb = { entries = 2, ways = 2, page = 512 }\ndtlb = { entries = 2, ways = 2, page = 512 }";

static SCALAR_PROGRAMS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(scalar_programs);

fn scalar_programs() -> Vec<Vec<u8>> {
    let loop_of = |body: &str| {
        let back = body.matches(';').count() + 2;
        format!("lda $9, 6($31); {body} subq $9, 1, $9; bne $9, -{back}")
    };
    let loads = |offsets: &[u32]| {
        let load = |offset| format!("ldq $1, {offset}($17); addq $1, $17, $17;");
        loop_of(&offsets.iter().map(load).collect::<String>())
    };
    let skip = |count: usize| format!("br $31, {count}; {}", "halt;".repeat(count));
    let repeated = [
        "xor $1, 1, $1; addq $1, 1, $1;",
        "addq $1, 1, $2; addq $1, 1, $3; addq $1, 1, $4; addq $1, 1, $5;",
        "mulq $1, $2, $3; umulh $1, $2, $4;",
        "mull $1, 3, $2; mull $1, 3, $3; mull $1, 3, $4;",
        &String::from_iter((18..30).map(|register| format!("ldq ${register}, 0($16);"))),
        "mulq $16, 1, $1; stq $31, 8($1); ldq $2, 16($16); addq $2, $16, $16;",
        "sbox.0.0 $16, $1, $2; sbox.0.0 $16, $1, $3; lda $4, 99($31); sbox.0.0 $16, $4, $1;",
        "br $31, 1; halt; br $31, 1; halt; br $31, 1; halt;",
        "bne $31, 0; bne $31, 0;",
        "mb;",
        "bsr $26, 2; bsr $26, 1; br $31, 1; ret $31, ($26);",
        "br $1, 0; lda $1, 12($1); jmp $31, ($1); halt; lda $1, 12($1); jmp $31, ($1); halt;",
        &skip(61),
        &[skip(125), "addq $1, 1, $1;".into()].concat(),
        &skip(253),
        "ldq $1, 0($17); ldq $2, 64($17); ldq $3, 128($17); lda $17, 256($17);",
    ];
    let conflicts: [&[u32]; 5] = [
        &[0, 16, 32, 48, 64],
        &[0, 256],
        &[0, 1024],
        &[0, 256, 512],
        &[0, 4096, 8192],
    ];
    (repeated.into_iter().map(loop_of))
        .chain(conflicts.map(loads))
        .map(|text| assemble(&ALPHA, &text))
        .collect()
}

const BUNDLES: [&str; 7] = [
    "xor r1, r1, r2 / add r1, r1, r1 / mul r1, r1, r1 / ldw r1, 0(r0) / add-xor r1, r1, r1, r1",
    "inc r1, r1; inc r2, r2; inc r3, r3 / inc r4, r3",
    "inc r1, r1; ldw r2, 0(r0)",
    "ldw r1, 0(r0); ldw r2, 0(r0)",
    "ldw r1, 2048(r0)",
    "addi r1, r0, 5 / addi r1, r1, -1 / beq r0, r0, 8 / nop / bne r1, r0, -12",
    "inc r1, r1 / inc r1, r1 / inc r1, r1 / inc r1, r1 / inc r1, r1",
];

/// The cycles or the fault of each program, and the clock; or the refusal.
fn results(own: &Target, machine: &str, overrides: &[String]) -> Result<Vec<String>, String> {
    let machine =
        Machine::parse("m.toml", machine, overrides).map_err(|error| error.to_string())?;
    let target = own
        .with_machine(machine)
        .map_err(|error| error.to_string())?;
    let mut results = vec![target.machine().clock_hz.to_string()];
    if target.bundle_width() > 1 {
        let fits = |text: &&str| {
            text.split('/')
                .all(|bundle| bundle.split(';').count() <= target.bundle_width())
        };
        let cycles = |text| bundles::run_on(&target, text).map_err(|fault| fault.to_string());
        results.extend(
            BUNDLES
                .into_iter()
                .filter(fits)
                .map(|text| format!("{:?}", cycles(text))),
        );
    } else {
        results.extend(SCALAR_PROGRAMS.iter().map(|code| {
            let counters = run_code(&mut Simulator::timed(&target).unwrap(), code, &mut ());
            counters.unwrap().cycles.to_string()
        }));
    }
    Ok(results)
}

/// The keys under a name, as the errors list them.
fn keys(name: &str) -> Vec<String> {
    let help = |key: &str| {
        Machine::load("4w", &[format!("{key}=?")])
            .err()
            .unwrap()
            .to_string()
    };
    let listed = |help: &str, start: &str| {
        let list = help.split_once(start)?.1.lines().next()?;
        Some(Vec::from_iter(list.split(", ").map(String::from)))
    };
    match name {
        "" => {
            let names = listed(&help("nothing_like_a_key"), "use one of: ").unwrap();
            names.iter().flat_map(|name| keys(name)).collect()
        }
        // These choose what is run, or name it.
        "description"
        | "evidence"
        | "extends"
        | "isa"
        | "model"
        | "optional_extensions"
        | "rtl" => Vec::new(),
        _ => listed(&help(name), "is a table: set one of ").unwrap_or_else(|| vec![name.into()]),
    }
}

#[test]
fn every_key_is_tried() {
    let keys = keys("");
    assert!(keys.len() > TRIALS.len());
    for key in keys {
        let like = match key.split('.').collect::<Vec<_>>()[..] {
            ["units", _, field] => format!("units.alu.{field}"),
            // Only code with instructions of two lengths meets it, as in `small_cores`.
            ["branch", "split_penalty"] => continue,
            // Only several cores meet it, as in the tests of threads.
            ["l1d", "transfer_penalty"] => continue,
            ["latencies", _] => "latencies.xor".into(),
            _ => key,
        };
        let is_tried = TRIALS.iter().any(|(tried, _)| *tried == like);
        assert!(
            is_tried || mechanisms::tries(&like) || vectors::tries(&like),
            "try {like}"
        );
    }
}

#[test]
fn every_key_moves_a_result_or_is_refused() {
    let with_misses = |machine: &str| vec![machine.to_owned(), format!("{machine}\n{SMALL}")];
    for (machines, most_refused) in [
        (with_misses("extends = '4w-plus'"), 7),
        (with_misses("extends = '4w-plus'\nmodel = 'in-order'"), 7),
        (vec!["extends = 'cm-4wc'".into()], 51),
    ] {
        let first = Machine::parse("m.toml", &machines[0], &[]).unwrap();
        let own = &Target::new(first.own_isa().unwrap().unwrap(), first).unwrap();
        let usual = Vec::from_iter(
            machines
                .iter()
                .map(|machine| results(own, machine, &[]).unwrap()),
        );
        let mut refused = Vec::new();
        for (key, values) in TRIALS {
            let mut moves = (machines.iter().zip(&usual)).flat_map(|(machine, usual)| {
                let tried = values
                    .split(' ')
                    .map(|value| results(own, machine, &[format!("{key}={value}")]));
                tried.flatten().map(move |results| results != *usual)
            });
            match moves.next() {
                None => refused.push(key),
                Some(moved) => assert!(
                    moved || moves.any(|moved| moved),
                    "{key} on {}",
                    machines[0]
                ),
            }
        }
        assert!(
            refused.len() <= most_refused,
            "{refused:?} on {}",
            machines[0]
        );
    }
}

#[test]
fn a_key_that_another_turns_off_is_refused() {
    for (machine, key, reason) in [
        ("pax", "branch.penalty=9", "the branch predictor is perfect"),
        ("ibex", "branch.counters=64", "there is no branch predictor"),
        ("4w", "branch.split_penalty=1", "can lie across two words"),
        ("pax", "l1d.line=64", "`l1d.size` is unlimited"),
        ("pax", "l1d.prefetch=next-line", "`l1d.size` is unlimited"),
        ("pax", "l2.size=1MiB", "first-level caches are unlimited"),
        ("pax", "dram.latency=9", "first-level caches are unlimited"),
        ("pax", "dtlb.penalty=9", "`dtlb.entries` is unlimited"),
        ("pax", "preload=false", "no cache or TLB can miss"),
        ("u74", "load_ordering=perfect", "one port in order"),
        ("4w", "sbox_caches.ports=2", "there are no SBox caches"),
        (
            "dataflow",
            "sbox_caches.sector=64",
            "the SBox caches are unlimited",
        ),
        ("u74", "sbox_caches.count=2", "uses `table_load`"),
        (
            "p550",
            "units.rotator.latency=2",
            "runs on a unit `rotator`",
        ),
        ("cva6", "units.divider.early_out=bytes", "can end early"),
        ("cva6", "custom.latency=9", "is a custom one"),
        ("cm-4wc", "latencies.stw=2", "writes a register"),
    ] {
        let error = Target::load(machine, None, &[key.into()])
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("no effect") && error.contains(reason),
            "{key}: {error}"
        );
    }
}

#[test]
fn a_file_may_describe_only_what_some_set_of_its_own_uses() {
    let load = |text: &str, isa: &str| {
        let machine = Machine::parse("m.toml", &format!("extends = 'u74'\n{text}"), &[]).unwrap();
        let target = Target::load("u74", Some(isa), &[]).unwrap();
        target
            .with_machine(machine)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    for (text, reason) in [
        (
            "units.fma = { count = 1 }",
            "its units are alu, branch, divider",
        ),
        ("units.mulmod.count = 1", "runs on a unit `mulmod`"),
        ("latencies.aes64es = 2", "is called `aes64es`"),
    ] {
        let error = load(text, "rv64").unwrap_err();
        assert!(
            error.contains("m.toml:2:") && error.contains(reason),
            "{error}"
        );
    }
    load("latencies.aes64es = 2", "rv64+zkne").unwrap();
    load("isa = 'rv64+zkne'\nlatencies.aes64es = 2", "rv64").unwrap();
    load(
        "optional_extensions = 'zkne'\nlatencies.aes64es = 2",
        "rv64",
    )
    .unwrap();
    load("units.tables.count = 1", "rv64").unwrap();
    load("branch = { predictor = 'perfect', penalty = 3 }", "rv64").unwrap();
}
