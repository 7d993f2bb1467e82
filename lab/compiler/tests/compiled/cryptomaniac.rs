//! The back end for the CryptoManiac.

use std::time::Duration;

use cyclesmith_compiler::{Compiled, compile_checked, compile_optimally};
use cyclesmith_lang::Source;
use cyclesmith_target::Target;

use crate::generator::Generator;
use crate::random::{calls, seeds};
use crate::rig::{Runner, build, checked, compare, count, load, passes, per_block};

/// A machine's name, and then any number of `KEY=VALUE`.
fn machine(text: &str) -> Target {
    let words: Vec<String> = text.split(' ').map(str::to_owned).collect();
    passes(Target::load(&words[0], None, &words[1..]))
}

fn loop_cycles(compiled: &Compiled) -> Vec<u32> {
    let loops = &compiled.element().unwrap().handler("run").unwrap().loops;
    loops.iter().map(|each| each.cycles).collect()
}

#[test]
fn random_kernels_give_the_interpreters_result() {
    let roomy = "vliw.code_size=unlimited vliw.data_size=unlimited";
    let machines = [
        "cm-4wc",
        "cm-4wnc",
        "cm-2wc issue_width=1",
        "cm-3wc vliw.bypass=half",
        "cm-4wc issue_width=8",
    ];
    let targets = machines.map(|name| machine(&format!("{name} {roomy}")));
    let kernels = seeds(600..660).map(|seed| {
        let (target, text) = (
            &targets[seed as usize % targets.len()],
            Generator::within(4, seed, false),
        );
        let program = passes(load(&Source::new("random.kernel", text.as_str()), target));
        (seed, target, text, program)
    });
    // The generator is made for machines that spill. Its larger kernels take long, and rarely fit.
    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_by_cached_key(|(.., program)| {
        program.bodies().map(|body| body.nodes.len()).sum::<usize>()
    });
    kernels.truncate(kernels.len().div_ceil(3));
    let (tried, mut ran) = (kernels.len(), 0);
    for (seed, target, text, program) in kernels {
        match compile_checked(&program, target) {
            // Nothing is spilled, and the memories are small even when "unlimited".
            Err(error) => assert!(
                ["registers at once", "bytes of"]
                    .iter()
                    .any(|cause| error.message().contains(cause)),
                "seed {seed}: {error}"
            ),
            Ok(compiled) => {
                ran += 1;
                compare(&program, &compiled, target, &calls(seed))
                    .unwrap_or_else(|difference| panic!("seed {seed}\n{text}\n{difference}"));
            }
        }
    }
    assert!(2 * ran >= tried, "only {ran} of {tried} compiled");
}

#[test]
fn a_table_that_one_entry_point_writes_is_read_afresh_by_another() {
    let text = "
        state table: [u32; 256] = [i as u32 for i in 0..256];
        entry change(input: &[u8; 4]) { table[input[0]] = load_le(u32, input[0..]); }
        entry read(input: &[u8; 1], output: &mut [u8; 4]) { store_le(output[0..], table[input[0]]); }";
    let target = machine("cm-4wc");
    let (_, compiled) = build(text, &target);
    let mut runner = Runner::new(&compiled, &target);
    assert_eq!(passes(runner.call("read", &[&[9]])), [[9, 0, 0, 0]]);
    passes(runner.call("change", &[&[9, 8, 7, 6]]));
    assert_eq!(passes(runner.call("read", &[&[9]])), [[9, 8, 7, 6]]);
}

#[test]
fn what_the_machine_lacks_is_built_from_what_it_has() {
    for body in [
        "y[0] = x[0] | x[1]; y[1] = x[0] << (x[1] & 63); y[2] = x[0] >> (x[1] & 63); y[3] = x[0].shr_signed(x[1] & 63)",
        "y[0] = (x[0] < x[1]).u32; y[1] = (x[0] == x[1]).u32; y[2] = x[0].le_signed(x[1]).u32; y[3] = x[0].u8.sext(32)",
        "y[0] = x[0].swap_bytes(); y[1] = x[1].u16.swap_bytes().u32; y[2] = (x[2] >> 3) ^ (x[3] << 1)",
    ] {
        checked(&per_block("", body), &machine("cm-4wc"));
    }
}

#[test]
fn constants_give_up_their_registers_when_there_are_too_many() {
    let body = "unroll for j in 0..36 { y[0] = (y[0] <<< 7) + (y[0] ^ 3 * j + 2) }";
    checked(
        &per_block("", body),
        &machine("cm-4wc vliw.code_size=64KiB"),
    );
}

#[test]
fn operations_pair_only_where_the_machine_combines() {
    let text = per_block(
        "",
        "for n in 0..9 { y[0] = (((y[0] + x[1]) ^ x[2]) + x[3]) ^ x[1] }",
    );
    for (name, pairs, cycles) in [("cm-4wc", 2, 2), ("cm-4wnc", 0, 4)] {
        let target = machine(name);
        let compiled = checked(&text, &target);
        assert_eq!(
            count(
                &compiled.instructions.iter().collect::<Vec<_>>(),
                &target,
                "add-xor"
            ),
            pairs
        );
        assert_eq!(loop_cycles(&compiled), [cycles]);
    }
}

#[test]
fn a_table_fills_spare_slots_and_others_overflow_into_data_memory() {
    let tables = "const T = [[(i * i * 40503 + t) as u32 for i in 0..256] for t in 0..3];";
    let placement = |body: &str, name: &str| {
        let compiled = checked(&per_block(tables, body), &machine(name));
        compiled.element().unwrap().handlers[0].placement.clone()
    };
    assert_eq!(
        placement("y[0] = T[1][x[0].byte(3)]", "cm-2wc"),
        "s0 = T[256..], s1 = T[256..]"
    );
    let all = "y[0] = T[0][x[0].byte(0)] ^ T[1][x[0].byte(1)] ^ T[2][x[1].byte(2)]";
    assert_eq!(
        placement(all, "cm-2wc"),
        "s0 = T[0..], s1 = T[256..], p3 = T[512..]"
    );
}

#[test]
fn a_key_is_loaded_during_the_pass_before_and_the_result_is_proven() {
    let items = "state k: [u32; 16] = [(i * 2654435761) as u32 for i in 0..16];";
    let text = per_block(items, "for n in 0..16 { y[0] = (y[0] * k[n]) ^ x[1] }");
    let target = machine("cm-4wc");
    // The product and the XOR alone take four cycles.
    assert_eq!(loop_cycles(&checked(&text, &target)), [4]);
    let program = passes(load(&Source::new("test.kernel", text.as_str()), &target));
    for (limit, proven) in [(60, true), (0, false)] {
        let compiled = passes(compile_optimally(
            &program,
            &target,
            Duration::from_secs(limit),
        ));
        assert_eq!(
            compiled.element().unwrap().handlers[0].loops[0].proven,
            Some(proven)
        );
    }
}

#[test]
fn what_does_not_fit_is_refused_with_the_fix() {
    let target = machine("cm-4wc");
    for (text, cause) in [
        (
            per_block("", "unroll for n in 0..80 { y[0] = (y[0] <<< 3) + x[1] }"),
            "--set vliw.code_size=4096",
        ),
        (
            per_block("state s: [u32; 2048];", "y[0] = s[x[0] & 2047]"),
            "--set vliw.data_size=16384",
        ),
        (
            "entry run(a: &[u8; 4], b: &[u8; 4], c: &mut [u8; 1]) { c[0] = a[0] ^ b[0] }".into(),
            "does not fit a request",
        ),
    ] {
        let program = passes(load(&Source::new("test.kernel", text.as_str()), &target));
        let error = compile_checked(&program, &target).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
