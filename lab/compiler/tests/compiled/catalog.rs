//! The built-in ciphers, on machines that they were not written with in mind.

use cyclesmith_catalog::Kind;
use cyclesmith_compiler::compile_checked;
use cyclesmith_target::files;

use crate::rig::{load, passes, vectors_hold, vliw, wide};

#[test]
fn the_ciphers_give_their_vectors_on_the_test_machines() {
    for target in [vliw(), wide()] {
        for cipher in [
            "aes", "blowfish", "des", "idea", "mars", "rc4", "rc6", "twofish",
        ] {
            let program = passes(load(
                &files::open(Kind::Kernel, cipher, None).unwrap(),
                &target,
            ));
            vectors_hold(
                &program,
                &passes(compile_checked(&program, &target)),
                &target,
            );
        }
    }
}
