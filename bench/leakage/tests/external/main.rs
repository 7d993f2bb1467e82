//! The library as a release build makes it, under Valgrind, single-stepped and with its leftovers
//! inspected.

#![cfg(target_arch = "x86_64")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// A test build won't do: its overflow checks are branches, and it is not what users run.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("valgrind");
    let status = Command::new(env!("CARGO"))
        .args([
            "build",
            "--quiet",
            "--release",
            "--package=cyclesmith-leakage",
        ])
        .env("CARGO_TARGET_DIR", &folder)
        .env("RUSTFLAGS", "--cfg cyclesmith_valgrind")
        // Cargo's default, as in a user's crate.
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16")
        // An inlined kernel has no symbol, but its lines still name its file.
        .env("CARGO_PROFILE_RELEASE_DEBUG", "line-tables-only")
        .status();
    assert!(status.unwrap().success());
    folder.join("release/cyclesmith-leakage")
});

const MEMCHECK: [&str; 2] = ["--quiet", "--error-exitcode=9"];

fn valgrind(options: &[&str], disabled: &str, words: &str) -> Output {
    let mut command = Command::new("valgrind");
    command.args(options).arg(&*PROGRAM).arg("run");
    command.args(words.split_whitespace());
    let output = command.env("CYCLESMITH_DISABLE", disabled).output();
    output.expect("valgrind is installed")
}

fn check(disabled: &str, words: &str) -> Output {
    let mut command = Command::new(&*PROGRAM);
    command.args(words.split_whitespace());
    command
        .env("CYCLESMITH_DISABLE", disabled)
        .output()
        .unwrap()
}

#[track_caller]
fn leaks(words: &str, evidence: &str) {
    let output = check("", words);
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(&format!("LEAKS: {evidence}")), "{report}");
    assert_eq!(output.status.code(), Some(1));
}

#[track_caller]
fn passed(output: Output) -> String {
    let [report, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{report}{errors}");
    report.into()
}

#[test]
fn no_branch_or_address_depends_on_a_secret() {
    let report = passed(valgrind(&MEMCHECK, "", ""));
    let backends = report
        .lines()
        .filter_map(|line| line.strip_suffix(": ran")?.rsplit(' ').next());
    let expected = ["adx", "aesni", "avx2", "pclmul", "rustcrypto", "scalar"];
    assert_eq!(BTreeSet::from_iter(backends), expected.into());
    // AES-NI has other code for CPUs without AVX.
    passed(valgrind(&MEMCHECK, "avx", "aesni"));
}

/// A backend may hand small work to a plainer one, which would leave its own kernel unchecked.
#[test]
fn the_named_kernels_are_the_ones_that_run() {
    let folder = tempfile::tempdir().unwrap();
    let calls = folder.path().join("calls");
    let options = [
        "--tool=callgrind",
        &format!("--callgrind-out-file={}", calls.display()),
    ];
    let expected: [(&str, &[&str]); 13] = [
        ("aes-256-gcm aesni", &["aes/x86/aesni.rs"]),
        (
            "aes batch aesni",
            &["aes/x86/cbc_lanes.rs", "aes/x86/cbc_few.rs"],
        ),
        ("sha384 keys avx2", &["hash/x86/sha2_avx2.rs"]),
        ("sha1 batch avx2", &["hash/x86/lanes/sha1.rs"]),
        ("chacha20-poly1305 avx2", &["chacha/x86.rs"]),
        ("x25519 agree avx2", &["quads.rs", "x86/p25519.rs"]),
        ("ecdh-p256 agree adx", &["field/x86/adx.rs"]),
        (
            "kem-768 decapsulate avx2",
            &["keccak/x86.rs", "simd/x86/ymm.rs"],
        ),
        (
            "dsa-44 sign avx2",
            &["ml_dsa/kernels.rs", "simd/x86/ymm.rs"],
        ),
        ("rc6-ecb avx2", &["legacy/x86/wide/"]),
        ("ffdhe2048 adx", &["integer/x86/adx.rs"]),
        ("rsa sign avx2", &["integer/x86/lanes.rs"]),
        ("ecdsa-b163 nonce pclmul", &["curve/pclmul.rs"]),
    ];
    for (words, kernels) in expected {
        passed(valgrind(&options, "", words));
        let calls = fs::read_to_string(&calls).unwrap();
        for kernel in kernels {
            assert!(calls.contains(kernel), "{words} never reached {kernel}");
        }
    }
}

#[test]
fn valgrind_sees_a_secret_branch_and_a_secret_address() {
    for (words, error) in [
        (
            "leaky branch",
            "Conditional jump or move depends on uninitialised value",
        ),
        ("leaky address", "Use of uninitialised value"),
    ] {
        let output = valgrind(&MEMCHECK, "", words);
        assert_eq!(output.status.code(), Some(9));
        assert!(String::from_utf8_lossy(&output.stderr).contains(error));
    }
}

/// Steps are slow, so this takes only one kernel that Valgrind can run.
#[test]
fn every_secret_takes_the_same_steps() {
    let choices = [
        ("aes-128-xts aesni", true),
        ("vaes", is_x86_feature_detected!("vaes")),
        ("shani", is_x86_feature_detected!("sha")),
    ];
    for (words, _) in choices.into_iter().filter(|&(_, runs)| runs) {
        let report = passed(check("avx512", &format!("steps {words}")));
        assert!(
            report.lines().all(|line| line.ends_with(" steps")),
            "{report}"
        );
    }
}

/// Discarded nonces would tell a fixed key from random ones, though they give nothing away.
#[test]
fn the_signatures_that_are_timed_discard_no_nonce() {
    assert_eq!(check("", "timing k163 sign").status.code(), Some(2));
    let report = passed(check("", "steps k163 nonce pclmul"));
    assert!(report.ends_with(" steps\n"), "{report}");
}

#[test]
fn stepping_sees_a_secret_branch_and_a_secret_address() {
    leaks("steps leaky branch", "a branch went another way");
    leaks("steps leaky address", "an address differs");
}

/// Rounding and compression are where a lattice scheme's code would divide.
#[test]
fn no_secret_is_divided() {
    for words in ["kem-768 encapsulate avx2", "dsa-44 attempt avx2"] {
        let report = passed(check("", &format!("divisions {words}")));
        assert!(report.ends_with(" divisions\n"), "{report}");
    }
    leaks("divisions leaky division", "a division's operands differ");
}

#[test]
fn dropped_keys_leave_nothing_and_a_forgotten_copy_is_found() {
    let report = passed(check("", "leftovers"));
    for watched in [
        "aes-128-gcm on aesni",
        "sha512 keys on avx2",
        "rsa2048 sign on scalar",
    ] {
        let line = report.lines().find(|line| line.starts_with(watched));
        assert!(!line.unwrap().ends_with(" 0 calls"), "{report}");
    }
    passed(check("avx", "leftovers aesni"));
    leaks("leftovers leaky copy", "at ");
}

#[test]
fn a_secret_left_on_the_stack_or_in_a_register_is_found() {
    leaks("leftovers leaky stack", "on the stack");
    leaks("leftovers leaky register", "in a vector register");
}
