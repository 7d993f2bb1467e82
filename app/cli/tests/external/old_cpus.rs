//! The binary on older CPUs, where QEMU traps any instruction that the model lacks.

use crate::support::{Folder, bytes};

#[test]
fn each_cpu_runs_the_backends_that_it_has_and_they_agree() {
    let folder = Folder::new();
    folder.write("input", bytes(1, 1237));
    folder.run("keygen -o key").succeeds();
    for (cpu, aes, sha) in [
        ("qemu64", "rustcrypto", "rustcrypto"),
        ("Westmere", "aesni rustcrypto", "rustcrypto"),
        ("SandyBridge", "aesni rustcrypto", "rustcrypto"),
        ("Haswell", "aesni rustcrypto", "avx2 rustcrypto"),
    ] {
        let emulated = format!("qemu-x86_64 -cpu {cpu} $CYCLESMITH");
        let listed = folder
            .shell(&format!("{emulated} list algorithms --format json"))
            .rows();
        let backends =
            |name: &str| &listed.iter().find(|row| row["algorithm"] == name).unwrap()["backends"];
        assert!(
            backends("aes-128-gcm") == aes
                && backends("sha256") == sha
                && backends("sha512") == sha,
            "{cpu}"
        );

        let line = format!(
            "{emulated} encrypt --key key input | $CYCLESMITH decrypt --key key | {emulated} encrypt --key key | {emulated} decrypt --key key"
        );
        assert!(folder.shell(&line).bytes() == folder.read("input"), "{cpu}");
        let hashes = ["md5", "sha1", "sha256", "sha512", "sha3-256"]
            .map(|hash| format!("hash -a {hash} input"));
        let ciphers = [("cbc", 32), ("ctr", 24), ("xts", 32)].map(|(mode, len)| {
            let bits = if mode == "xts" { 4 * len } else { 8 * len };
            format!(
                "cipher aes-{bits}-{mode} --key-hex {} --iv {} input",
                hex::encode(bytes(2, len)),
                "fe".repeat(16)
            )
        });
        for command in hashes.iter().chain(&ciphers) {
            assert!(
                folder.shell(&format!("{emulated} {command}")).bytes()
                    == folder.run(command).bytes(),
                "{cpu}: {command}"
            );
        }
        // Each of these checks its result against the portable code's.
        let current = "chacha20-poly1305 x25519 ed25519 ecdsa-p256 ml-kem-768 ml-dsa-44";
        let speed = format!("{emulated} speed {current} --bytes 1237 --sessions 4");
        folder.shell(&speed).succeeds();
        let rows = folder
            .shell(&format!(
                "{emulated} compare aes-128-gcm --input input --machine u74 --format json"
            ))
            .rows();
        assert_eq!(rows[0]["target"], aes.split(' ').next().unwrap(), "{cpu}");
    }
}
