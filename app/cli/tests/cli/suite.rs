//! The built-in kernels, compiled and simulated, against the native library.

use crate::support::suite::{Case, cases};
use crate::support::{Folder, bytes};

const ISAS: [&str; 3] = ["alpha", "alpha+rotate", "alpha+burke"];

pub(crate) fn check(case: &Case, machine: &str, isa: &str, message: &[u8], expected: &[u8]) {
    let target = format!("--machine {machine} --isa {isa}");
    let command = format!("sim {} {target} --input - -o -", case.keyed());
    let written = Folder::new().pipe(&command, message).bytes();
    assert!(written == expected, "{command}");
}

fn check_every_target(decrypt: bool) {
    let message = bytes(1, 208);
    for case in cases().iter().filter(|case| case.decrypt == decrypt) {
        let expected = case.expected(&message);
        for machine in ["1cpi", "4w-base", "4w", "4w-plus", "8w-plus", "dataflow"] {
            for isa in ISAS {
                check(case, machine, isa, &message, &expected);
            }
        }
    }
}

#[test]
fn every_cipher_encrypts_as_the_library_does_on_every_target() {
    check_every_target(false);
}

#[test]
fn every_cipher_decrypts_as_the_library_does_on_every_target() {
    check_every_target(true);
}

#[test]
fn so_do_the_other_modes_and_key_sizes() {
    for (algorithm, key, iv, length) in [
        ("aes-192-ecb", 24, 0, 48),
        ("aes-256-ctr", 32, 16, 71),
        ("des-ctr", 8, 8, 5),
        ("des-ede-cbc", 16, 8, 24),
        ("bf-ctr", 5, 8, 43),
        ("bf-ecb", 72, 0, 16),
        ("idea-ecb", 16, 0, 0),
        ("mars-ecb", 56, 0, 32),
        ("rc4", 1, 0, 15),
        ("rc6-ctr", 255, 16, 33),
        ("twofish-ecb", 24, 0, 32),
        ("twofish-ctr", 32, 16, 64),
    ] {
        for (decrypt, isa) in [(false, ISAS[0]), (true, ISAS[2])] {
            let (case, message) = (Case::new(algorithm, key, iv, decrypt), bytes(2, length));
            check(&case, "4w-plus", isa, &message, &case.expected(&message));
        }
    }
}
