//! The kernels that no published vectors here cover, as RISC-V programs under QEMU, on their own tests.

use std::os::unix::fs::PermissionsExt;

use cyclesmith_lang::kernel::Interpreter;
use cyclesmith_study::sim::{Build, Subject, target};

use crate::support::Folder;

const KERNELS: [&str; 10] = [
    "keccak-f1600",
    "ntt-ml-kem",
    "rsa1024",
    "rsa2048",
    "dh1024",
    "dsa1024",
    "elgamal1024",
    "ecdh-b163",
    "ecdsa-b163",
    "ec-elgamal-b163",
];

fn check_all(machine: &str, qemu: &str) {
    let (folder, target) = (Folder::new(), target(machine, None, &[]).unwrap());
    for name in KERNELS {
        let build = Build::new(&Subject::find(name).unwrap(), &target).expect(name);
        let (program, mut runs) = (&build.kernel.program, 0);
        for test in &program.tests {
            let (mut interpreter, mut key) = (Interpreter::new(program), Vec::new());
            let passed = test.run(|entry, inputs| {
                let outputs = interpreter.call(entry, inputs)?;
                if entry.starts_with("setup") {
                    key = inputs.concat();
                    return Ok(outputs);
                }
                folder.write("input", [&key[..], &inputs.concat()].concat());
                folder.write("program", build.elf(Some(entry), None, None).expect(name));
                std::fs::set_permissions(folder.path("program"), PermissionsExt::from_mode(0o700))
                    .unwrap();
                let output = folder.shell(&format!("{qemu} ./program < input")).bytes();
                assert_eq!(output, outputs.concat(), "{name} {entry}");
                runs += 1;
                Ok::<_, cyclesmith_study::Error>(outputs)
            });
            passed.expect(name);
        }
        assert!(runs > 0, "{name}");
    }
}

#[test]
fn each_gives_its_tests_bytes_on_rv32() {
    check_all("ibex", "qemu-riscv32");
}

#[test]
fn each_gives_its_tests_bytes_on_rv64() {
    check_all("cva6", "qemu-riscv64");
}
