mod backends;
mod checksums;
mod elf;
mod encrypted;
pub(crate) mod fast_paths;
mod isa;
mod kernel;
mod keys;
mod machine;
mod study;
mod trace;
mod translation;

use crate::Fuzzer;

macro_rules! fuzzers {
    ($($name:ident),*) => {
        &[$(Fuzzer { name: stringify!($name), check: $name::check, seeds: $name::seeds }),*]
    };
}

pub(crate) const ALL: &[Fuzzer] = fuzzers![
    backends,
    checksums,
    elf,
    encrypted,
    fast_paths,
    isa,
    kernel,
    keys,
    machine,
    study,
    trace,
    translation
];
