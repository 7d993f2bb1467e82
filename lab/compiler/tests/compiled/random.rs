//! Random kernels give the interpreter's result on every instruction set.

use cyclesmith_compiler::compile_checked;
use cyclesmith_lang::Source;
use cyclesmith_target::Target;

use crate::generator::{Generator, INPUT_BYTES};
use crate::rig::{alpha, compare, custom, load, passes, vliw, wide};

/// `CYCLESMITH_SEEDS=FIRST..END` runs other seeds, or more.
pub(crate) fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(given) = std::env::var("CYCLESMITH_SEEDS") else {
        return usual;
    };
    let (first, end) = given.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

pub(crate) fn calls(seed: u64) -> [(&'static str, Vec<Vec<u8>>); 6] {
    let mut random = fastrand::Rng::with_seed(seed);
    // Bytes at the extremes make carries, zeros and equal values common.
    ["first", "second", "second", "first", "second", "first"].map(|entry| {
        let extremes = random.u8(..4);
        let byte = |_| {
            if random.u8(..3) < extremes {
                [0, 0, 0xff, 0xff, 0x80, 1][random.usize(..2 * (4 - usize::from(extremes)))]
            } else {
                random.u8(..)
            }
        };
        (entry, vec![(0..INPUT_BYTES).map(byte).collect()])
    })
}

fn agree(target: &Target, usual: std::ops::Range<u64>) {
    let by_name = (target.isa().instructions.iter()).any(|each| each.mnemonic == "butterfly");
    for seed in seeds(usual) {
        let text = Generator::kernel(seed, by_name);
        let program = passes(load(&Source::new("random.kernel", text.as_str()), target));
        let calls = calls(seed);
        let compiled = compile_checked(&program, target).map_err(|error| error.to_string());
        if let Err(difference) =
            compiled.and_then(|compiled| compare(&program, &compiled, target, &calls))
        {
            panic!("seed {seed} on {}\n{text}\n{difference}", target.isa_name());
        }
    }
}

#[test]
fn on_alpha() {
    agree(&alpha("alpha"), 0..80);
}

#[test]
fn on_alpha_with_rotates() {
    agree(&alpha("alpha+rotate"), 100..140);
}

#[test]
fn on_alpha_with_burke() {
    agree(&alpha("alpha+burke"), 200..300);
}

#[test]
fn on_a_two_wide_vliw() {
    agree(&vliw(), 300..380);
}

#[test]
fn on_a_128_bit_machine() {
    agree(&wide(), 400..480);
}

#[test]
fn on_a_vliw_with_64_bit_words() {
    agree(
        &custom(
            "base middle; include small(bits = 64, rich = true);",
            "",
            "vliw",
        ),
        500..540,
    );
}

#[test]
fn on_pax() {
    for (machine, isa, usual) in [
        ("pax", "pax32", 600..630),
        ("pax-2way", "pax64+ptlu", 630..660),
        ("pax-8way", "pax128", 660..680),
    ] {
        let fused = format!("fuse_multiplies={}", machine != "pax");
        agree(&passes(Target::load(machine, Some(isa), &[fused])), usual);
    }
}

#[test]
fn on_rv64() {
    for (isa, usual) in [
        ("rv64", 700..760),
        ("rv64+zba+zbb+zbc+zbs+zkn", 760..820),
        ("rv64+burke", 820..840),
    ] {
        agree(&passes(Target::load("p550", Some(isa), &[])), usual);
    }
}

#[test]
fn on_rv32() {
    for (machine, isa, usual) in [
        ("ibex", "rv32", 840..880),
        ("cv32e40x", "rv32+zba+zbb+zbc+zbs+zkn+zicond+zcb", 880..920),
    ] {
        agree(&passes(Target::load(machine, Some(isa), &[])), usual);
    }
}
