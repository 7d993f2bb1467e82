//! Kernels on a vector unit.

use cyclesmith_catalog::Kind;
use cyclesmith_compiler::{Compiled, compile_checked};
use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::Interpreter;
use cyclesmith_target::{Target, files};

use crate::generator::Generator;
use crate::random::seeds;
use crate::rig::{
    build, checked, compare, count, custom_on, in_loop, load, passes, per_block, vectors_hold,
};

fn target(isa: &str, length: u32) -> Target {
    let machine = if isa.starts_with("rv32") {
        "ibex"
    } else {
        "p550"
    };
    passes(Target::load(
        machine,
        Some(isa),
        &[format!("vector.length={length}")],
    ))
}

fn x280(isa: &str) -> Target {
    passes(Target::load("x280", Some(isa), &[]))
}

fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let extremes = random.u8(..3);
    let byte = |_| {
        if random.u8(..3) < extremes {
            [0, 0xff][random.usize(..2)]
        } else {
            random.u8(..)
        }
    };
    (0..count).map(byte).collect()
}

fn agree(targets: &[Target], usual: std::ops::Range<u64>, kernel: impl Fn(u64, &Target) -> String) {
    for (seed, target) in seeds(usual).map(|seed| (seed, &targets[seed as usize % targets.len()])) {
        let text = kernel(seed, target);
        let calls = [64, 201, 1500].map(|length| {
            (
                "encrypt",
                vec![random_bytes(seed + length, length as usize)],
            )
        });
        let outcome = load(&Source::new("random.kernel", text.as_str()), target)
            .and_then(|program| Ok((compile_checked(&program, target)?, program)))
            .map_err(|error| error.to_string())
            .and_then(|(compiled, program)| compare(&program, &compiled, target, &calls));
        if let Err(difference) = outcome {
            panic!("seed {seed} on {}\n{text}\n{difference}", target.isa_name());
        }
    }
}

#[test]
fn random_words_in_lanes_give_the_interpreters_bytes() {
    let targets = [
        x280("rv64+v"),
        target("rv64+zbb+v+zvbb+zvbc", 128),
        target("rv32+v+zvkb", 1024),
    ];
    agree(&targets, 0..90, |seed, target| {
        Generator::of_words(seed, target.isa().word_bits)
    });
}

#[test]
fn random_groups_give_the_interpreters_bytes() {
    let targets = [
        x280("rv64+zvkned+zvkb"),
        target("rv64+zvkned", 128),
        target("rv32+zvkned", 256),
    ];
    agree(&targets, 0..90, |seed, _| Generator::of_groups(seed));
}

fn uses_vectors(compiled: &Compiled, target: &Target) -> bool {
    (compiled.instructions.iter()).any(|placed| {
        target.isa().instructions[placed.instruction]
            .vector
            .is_some()
    })
}

#[test]
fn the_built_in_kernels_run_at_any_length_of_register_and_across_a_carry() {
    let isa = "rv64+zbb+zvkng+zvknhb";
    let (compiled_for, others) = (target(isa, 256), [target(isa, 128), target(isa, 1024)]);
    // Either kind of counter is three blocks from carrying out of its lowest word.
    let iv = [&[0xfd][..], &[0xff; 14], &[0xfd]].concat();
    for (name, key, iv) in [
        ("aes-128-ctr", 16, &iv[..]),
        ("aes-192-ecb", 24, &[]),
        ("aes-256-gcm", 32, &iv[..12]),
        ("aes-256-cbc", 32, &iv),
        ("chacha20", 32, &[&[0xfa], &iv[1..]].concat()),
        ("chacha20-poly1305", 32, &iv[..12]),
        ("sha256", 0, &[]),
        ("sha512", 0, &[]),
        ("ntt-ml-kem", 0, &[]),
    ] {
        let program = passes(load(
            &files::open(Kind::Kernel, name, None).unwrap(),
            &compiled_for,
        ));
        let compiled = passes(compile_checked(&program, &compiled_for));
        assert!(uses_vectors(&compiled, &compiled_for), "{name}");
        let branches_on_a_secret = compiled.instructions.iter().any(|each| each.secret_branch);
        assert!(!branches_on_a_secret, "{name}");
        vectors_hold(&program, &compiled, &compiled_for);
        let setup = [random_bytes(1, key), iv.to_vec()]
            .into_iter()
            .filter(|part| !part.is_empty());
        let mut calls = Vec::from_iter((key > 0).then(|| ("setup", setup.collect())));
        let work = program
            .entries
            .iter()
            .find(|entry| !entry.name.starts_with("setup"))
            .unwrap();
        let message = work
            .parameters
            .iter()
            .find(|each| each.name == "input")
            .unwrap();
        for length in [1024, 16, 272, 1029, 512]
            .into_iter()
            .filter(|&length| message.length.allows(length))
        {
            let inputs = work.parameters.iter().filter(|each| !each.output);
            calls.push((
                &work.name,
                inputs.map(|_| random_bytes(3, length)).collect(),
            ));
        }
        // The kernel as it is without vectors shares none of that code.
        let scalar = passes(Target::load("p550", Some("rv64"), &[]));
        let plain = passes(load(
            &files::open(Kind::Kernel, name, None).unwrap(),
            &scalar,
        ));
        for target in others.iter().chain([&compiled_for]) {
            compare(&plain, &compiled, target, &calls)
                .unwrap_or_else(|difference| panic!("{name}: {difference}"));
        }
    }
}

fn in_lanes(items: &str, body: &str) -> String {
    per_block(items, body).replace("for i in 0..input", "lanes for i in 0..input")
}

#[test]
fn instructions_are_chosen_by_their_meaning() {
    let target = x280("rv64+v+zvbb");
    for (body, wanted) in [
        ("y[0] = x[1] <<< 7", "vror.vi"),
        ("y[0] = x[1] + 5", "vadd.vi"),
        ("y[0] = x[1] ^ 0x12345", "vxor.vx"),
        ("y[0] = input.len().u32 - x[1]", "vrsub.vx"),
        ("y[0] = x[1] & !x[2]", "vandn.vv"),
        ("y[0] -= x[1] * x[2]", "vnmsac.vv"),
        ("y[0] = if x[1] < x[2] { x[1] } else { x[2] }", "vminu.vv"),
        ("y[0] = if x[1] == 3 { x[2] } else { x[3] }", "vmerge.vvm"),
        ("y[0] = x[1].swap_bytes()", "vrev8.v"),
        ("y[0] = x[1].count_ones()", "vcpop.v"),
        ("y[0] = x[1]", "vsseg4e32.v"),
        (
            "y[0] = input[x[0].word * x[1].word % input.len()].u32",
            "vluxei64.v",
        ),
        // Only an element that holds the whole dividend divides it in one instruction.
        (
            "y[0] = (concat(x[1], x[2]) / (x[3] | 1).u64).u32",
            "vdivu.vv",
        ),
        ("y[0] = T[x[1].u8]", "vluxei32.v"),
    ] {
        let compiled = checked(
            &in_lanes("const T = [(i * i).u32 for i in 0..256];", body),
            &target,
        );
        assert_eq!(
            count(&in_loop(&compiled, &target), &target, wanted),
            1,
            "{body}"
        );
    }
}

#[test]
fn a_users_own_instruction_is_found_and_can_be_named() {
    let extension = "extension mine; include v;
        insn \"vxorrot.vv\"(vd: out v, vs2: in v, vs1: in v) elements 32 encoding r_type(0x0b, 0, 0, vd, vs1, vs2) { vd = (vs2 ^ vs1) <<< 7 }";
    let target = custom_on("x280", "rv64", extension);
    for body in [
        "y[0] = (x[1] ^ x[2]) <<< 7",
        "y[0] = instruction(\"vxorrot.vv\", x[1], x[2])",
    ] {
        let compiled = checked(&in_lanes("", body), &target);
        assert_eq!(
            count(&in_loop(&compiled, &target), &target, "vxorrot.vv"),
            1,
            "{body}"
        );
    }
}

#[test]
fn a_secret_index_in_lanes_is_a_secret_address() {
    let target = x280("rv64+v");
    for (index, leaks) in [("x[1].u8", 1), ("(i * i).u8", 0)] {
        let (_, compiled) = build(
            &in_lanes(
                "const T = [(i * i).u32 for i in 0..256];",
                &format!("y[0] = T[{index}]"),
            ),
            &target,
        );
        assert_eq!(
            compiled
                .instructions
                .iter()
                .filter(|placed| placed.secret_address)
                .count(),
            leaks
        );
    }
}

#[test]
fn without_a_vector_unit_lanes_are_a_plain_loop() {
    let target = passes(Target::load("u74", None, &[]));
    let [lanes, plain] =
        [in_lanes, per_block].map(|kernel| checked(&kernel("", "y[0] += x[1]"), &target).code);
    assert_eq!(lanes, plain);
}

#[test]
fn what_lanes_cannot_do_is_refused_at_its_source() {
    let target = x280("rv64+zkn+zvkned");
    for (body, message) in [
        ("if x[0] == 1 { y[1] = T[x[1].u8] }", "the same way"),
        (
            "let mut go = true; while go { y[0] >>= 1; go = y[0] > 9 }",
            "leave this loop together",
        ),
        (
            "buffer b: [u32; 4]; b = x; y[0] = b[x[0] & 3]",
            "share the buffer `b`",
        ),
        ("total = x[0]", "this one place"),
        ("y[0] = load_le(u128, input[i..]).u32", "moves 128 bits"),
        (
            "y[0] = input[instruction(\"vadd.vv\", x[0], x[1]).word * x[1].word].u32",
            "may differ by more",
        ),
        (
            "y[0] = instruction(\"aes64im\", x[0].word).u32",
            "can't work in lanes",
        ),
        ("y = instruction(\"vaesz.vs\", x, x)", "serves every lane"),
        (
            "y = instruction(\"vaesem.vv\", x, x); y[0] = instruction(\"vadd.vv\", y[0], y[1])",
            "4 x 32 bits",
        ),
        (
            "y = instruction(\"vaesem.vv\", x, x); output[i] = 0",
            "only part of one",
        ),
        ("y = instruction(\"vaesem.vv\", x)", "do not fit"),
        (
            "y[0] = instruction(\"vredsum.vs\", x[0], x[1])",
            "cannot be called by name",
        ),
        (
            "lanes for j in 0..4 { output[i + j] = 0 }",
            "within another",
        ),
    ] {
        let text = in_lanes("const T = [i.u32 for i in 0..256]; state total: u32;", body);
        let compiled = load(&Source::new("test.kernel", text), &target)
            .and_then(|program| compile_checked(&program, &target));
        let error = compiled.err().map(|error| error.to_string());
        assert!(
            error
                .as_ref()
                .is_some_and(|error| error.contains(message) && error.contains("test.kernel")),
            "{body}: {error:?}"
        );
    }
}

#[test]
fn lanes_that_depend_on_each_other_are_an_error_on_any_machine() {
    let target = passes(Target::load("u74", None, &[]));
    let run = |body: &str| {
        let text = format!(
            "entry run(input: &[u8; 8], output: &mut [u8; 8]) {{ output = input; let mut sum = 0u8; lanes for i in 1..7 {{ {body} }} }}"
        );
        let program = load(&Source::new("test.kernel", text), &target)?;
        Interpreter::new(&program).call("run", &[&[1; 8]])
    };
    assert_eq!(
        passes(run("output[i] += output[0] + input[i + 1]")),
        [[1, 3, 3, 3, 3, 3, 3, 1]]
    );
    for (body, message) in [
        (
            "output[i] = output[i - 1]",
            "one lane writes element 1 of `output`",
        ),
        (
            "output[i] = output[i + 1]",
            "one lane writes element 2 of `output`",
        ),
        ("output[i / 2] = 0", "one lane writes element 1 of `output`"),
        ("sum += input[i]", "every lane would change `sum`"),
    ] {
        let error = run(body).unwrap_err().to_string();
        assert!(error.contains(message), "{body}: {error}");
    }
}
