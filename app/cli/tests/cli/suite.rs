//! The built-in kernels, compiled and simulated, against the native library.

use cyclesmith_study::sim::{self, Build, Job, Kernel, Subject};

use crate::support::suite::Case;
use crate::support::{BURKE_CIPHERS, Folder, bytes};

const MACHINES: [&str; 6] = ["1cpi", "4w-base", "4w", "4w-plus", "8w-plus", "dataflow"];
const ISAS: [&str; 3] = ["alpha", "alpha+rotate", "alpha+burke"];

pub(crate) fn check(case: &Case, machine: &str, isa: &str, message: &[u8], expected: &[u8]) {
    let target = format!("--machine {machine} --isa {isa}");
    let command = format!("sim {} {target} --input - -o -", case.keyed());
    let written = Folder::new().pipe(&command, message).bytes();
    assert!(written == expected, "{command}");
}

/// A run is checked against the interpreter, and a job against the native library. This calls the
/// study itself, so that one kernel serves every machine and one build both directions.
#[test]
fn every_cipher_runs_both_ways_as_the_library_does_on_every_target() {
    for (name, ..) in BURKE_CIPHERS {
        for isa in ISAS {
            let targets = MACHINES.map(|machine| sim::target(machine, Some(isa), &[]).unwrap());
            let kernel = Kernel::load(&Subject::find(name).unwrap(), &targets[0]).unwrap();
            let jobs = [false, true].map(|decrypt| Job::standard(&kernel, 208, decrypt).unwrap());
            for target in &targets {
                let place = format!("{name} on {} with {isa}", target.machine().name);
                let build = Build::compile(kernel.clone(), target).expect(&place);
                for job in &jobs {
                    assert_eq!(build.run(job).expect(&place).output.len(), 208);
                }
            }
        }
    }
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
