//! What users wrote and stored with a release still works. `capture.sh` made the archive, with that
//! release's own binary and manual.

mod descriptions;

use std::fs;

use crate::manual::follow;
use crate::support::Folder;
use crate::support::manual::root;

/// A folder with the contents of one of the archive's folders.
fn unpacked(part: &str) -> Folder {
    let folder = Folder::new();
    let archive = root().join("app/cli/tests/external/released/0.1.0.tar.gz");
    let unpack = format!("tar -xzf {archive:?} --strip-components 1 {part}");
    folder.shell(&unpack).succeeds();
    folder
}

#[test]
fn the_manuals_commands_run_unchanged() {
    let manual = unpacked("manual");
    let docs = fs::read_dir(manual.path("docs")).unwrap();
    let mut pages = Vec::from_iter(docs.map(|entry| entry.unwrap().path()));
    pages.push(manual.path("README.md"));
    assert_eq!(pages.len(), 28);
    let failures = Vec::from_iter(pages.iter().filter_map(|page| follow(page, false)));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_manuals_rust_programs_build_and_run_unchanged() {
    let folder = unpacked("programs");
    let root = root().canonicalize().unwrap();
    let (crypto, engine) = (root.join("native/crypto"), root.join("native/engine"));
    let manifest = format!(
        r#"package = {{ name = "programs", edition = "2024" }}
        profile.dev = {{ debug = false, incremental = false }}
        [dependencies]
        cyclesmith-crypto = {{ path = {crypto:?}, features = ["legacy"] }}
        cyclesmith-engine = {{ path = {engine:?} }}
        aead = "0.6"
        cipher = "0.5"
        signature = "3"
        futures-lite = {{ version = "2", default-features = false, features = ["std"] }}"#
    );
    folder.write("Cargo.toml", manifest);
    // The one program that needs an upgrade step from the changelog: it checks an 8-byte tag.
    let programs = String::from_utf8(folder.read("src/lib.rs")).unwrap();
    let upgraded = "GcmStream::new(cyclesmith_crypto::hazmat::with_short_tags(gcm, 8)?,";
    assert_eq!(programs.matches("GcmStream::new(gcm,").count(), 1);
    folder.write(
        "src/lib.rs",
        programs.replace("GcmStream::new(gcm,", upgraded),
    );
    fs::copy(root.join("Cargo.lock"), folder.path("Cargo.lock")).unwrap();
    let cargo = |arguments: &str| {
        let target = root.join("target/released");
        let line = format!("{:?} {arguments} --target-dir {target:?}", env!("CARGO"));
        folder.patient_shell(&line).text()
    };
    let report = cargo("test --doc");
    let passed = report.lines().filter(|line| line.ends_with("... ok"));
    assert_eq!(passed.count(), 52, "{report}");
    for example in ["blocking", "async"] {
        assert_ne!(cargo(&format!("run --example {example}")), "");
    }
}

#[test]
fn the_manuals_configuration_loads_the_provider() {
    let folder = unpacked("manual");
    let page = fs::read_to_string(folder.path("docs/openssl.md")).unwrap();
    let (_, rest) = page.split_once("```ini\n").unwrap();
    folder.write("openssl.cnf", rest.split_once("```").unwrap().0);
    let tests = std::env::current_exe().unwrap();
    let module = tests.with_file_name("libcyclesmith_provider.so");
    fs::copy(module, folder.path("cyclesmith.so")).expect("test with --workspace");
    let list = "OPENSSL_CONF=openssl.cnf OPENSSL_MODULES=$PWD openssl list -providers";
    assert!(folder.shell(list).text().contains("cyclesmith"));
}

#[test]
fn encrypted_files_keys_signatures_and_checksums_open() {
    let folder = unpacked("stored");
    let message = folder.read("message");
    for cipher in ["aes-128-gcm", "aes-256-gcm"] {
        let call = format!("decrypt --key {cipher}.keyset --associated-data label {cipher}.enc");
        assert_eq!(folder.run(&call).bytes(), message, "{cipher}");
    }
    for cipher in ["aes-256-ctr", "aes-128-cbc", "twofish-cbc"] {
        let iv = "000102030405060708090a0b0c0d0e0f";
        let call = format!("cipher {cipher} --decrypt --key {cipher}.key --iv {iv} {cipher}.enc");
        assert_eq!(folder.run(&call).bytes(), message, "{cipher}");
    }
    for scheme in ["rsa2048", "dsa1024", "ecdsa-b163"] {
        let sign = format!("sign --key {scheme}.pem message -o new.sig");
        folder.run(&sign).succeeds();
        for signature in [&format!("{scheme}.sig"), "new.sig"] {
            let verify = format!("verify --key {scheme}.public --signature {signature} message");
            folder.run(&verify).succeeds();
        }
    }
    folder.run("hash --check --strict SUMS").succeeds();
}

#[test]
fn a_compiled_program_runs() {
    let folder = unpacked("stored");
    let ran = folder.pipe("run --machine u74 program", &folder.read("message")[..48]);
    assert_eq!(ran.bytes(), folder.read("program.out"));
}

#[test]
fn a_study_gives_about_the_same_cycles_in_its_old_folder() {
    let folder = unpacked("stored");
    let figures = || {
        let columns = "cut -d , -f 1-9 sweep/results.csv";
        folder.shell(columns).text()
    };
    let (before, journal) = (figures(), folder.read("sweep/journal/run-1.jsonl"));
    assert_eq!(before.lines().count(), 1 + 8);
    folder.run("sweep study.toml -o sweep").succeeds();
    let after = figures();
    assert_eq!(after.lines().count(), 1 + 8);
    for (old, new) in before.split([',', '\n']).zip(after.split([',', '\n'])) {
        // The code may have become better, and a cold message misses a little more.
        match (old.parse::<f64>(), new.parse::<f64>()) {
            (Ok(old), Ok(new)) => assert!((0.9..1.03).contains(&(new / old)), "{before}{after}"),
            _ => assert_eq!(old, new),
        }
    }
    assert_eq!(folder.read("sweep/journal/run-1.jsonl"), journal);
}
