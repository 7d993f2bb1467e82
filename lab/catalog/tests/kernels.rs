//! The built-in kernels, in the interpreter.

mod support;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::kernel::Interpreter;

use crate::support::load;

/// The kernels that hold a test, or that only name one that does.
fn tested() -> impl Iterator<Item = &'static str> {
    let files = cyclesmith_catalog::files(Kind::Kernel);
    files
        .filter(|file| file.text.contains("test \"") || file.name.ends_with("-ecb"))
        .map(|file| file.name)
}

#[test]
fn every_kernel_passes_its_own_vectors() {
    assert!(tested().count() >= 34);
    for name in tested() {
        let program = load(name, &[]);
        assert!(!program.tests.is_empty(), "{name}");
        (program.run_tests()).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn the_compact_forms_pass_too() {
    for name in tested().filter(|name| name.ends_with("-cbc") || *name == "rc4") {
        let program = load(name, &[("compact", 1)]);
        (program.run_tests()).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn rc6_has_vectors_for_18_rounds() {
    let program = load("rc6-cbc", &[("rounds", 18)]);
    assert_eq!(program.tests.len(), 1);
    program.run_tests().unwrap();
}

#[test]
fn a_stream_may_be_cut_anywhere() {
    let message: Vec<u8> = (0..50).collect();
    let (key, iv) = ([7; 16], [0xff; 16]);
    for (name, arguments) in [
        ("aes-128-ctr", &[&key[..], &iv][..]),
        ("idea-ctr", &[&key, &iv[..8]]),
        ("rc4", &[&key]),
    ] {
        let program = load(name, &[]);
        let in_pieces = |size: usize| -> Vec<u8> {
            let mut interpreter = Interpreter::new(&program);
            interpreter.call("setup", arguments).unwrap();
            (message.chunks(size))
                .flat_map(|piece| interpreter.call("encrypt", &[piece]).unwrap().remove(0))
                .collect()
        };
        let whole = in_pieces(message.len());
        for size in 1..=33 {
            assert_eq!(in_pieces(size), whole, "{name} in pieces of {size}");
        }
    }
}
