//! The race needs the system's OpenSSL 3.0 and the OpenSSL 4 that `CYCLESMITH_OPENSSL4` names.

use std::process::Command;

/// With a setting, the race judges outputs and not times.
#[test]
fn each_kind_of_case_runs_and_both_sides_agree() {
    for (row, case) in [
        ("AES-GCM decrypt", "256-GCM, 17 B, new key"),
        ("AES-CBC encrypt", "192-CBC, 17 B, copied"),
        ("SHA-1", "17 B, copied"),
        ("CMAC", "17 B, new"),
        ("HKDF", "SHA-1"),
        ("RAND_bytes", "17 B"),
        ("RSA-2048 verify", "new"),
        ("TLS 1.3 record", "SHA384, 17 B"),
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_cyclesmith-provider-race"))
            .args([row, "--case", case, "--setting", "algorithms = all"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let table = String::from_utf8(output.stdout).unwrap();
        let line = table.lines().find(|line| line.contains(row)).unwrap();
        assert_eq!(line.matches(case).count(), 2, "{table}");
    }
}
