//! Hands libFuzzer the target that `FUZZ_TARGET` names. With `FUZZ_SEEDS`, it writes that
//! target's seeds to that folder instead.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use cyclesmith_fuzz::Fuzzer;

static FUZZER: LazyLock<&Fuzzer> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    cyclesmith_fuzz::find(&name).unwrap_or_else(|| {
        eprintln!("there is no fuzz target `{name}`; docs/contributing.md lists them");
        process::exit(2)
    })
});

fn write_seeds(folder: &Path) {
    for (number, seed) in (FUZZER.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).expect("a writable folder");
    }
}

libfuzzer_sys::fuzz_target!(
    init: {
        if let Some(folder) = env::var_os("FUZZ_SEEDS") {
            write_seeds(folder.as_ref());
            process::exit(0);
        }
    },
    |input: &[u8]| {
        (FUZZER.check)(input);
    }
);
