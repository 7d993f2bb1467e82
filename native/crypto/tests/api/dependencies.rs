//! What the library costs its users in other crates.

use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn without_default_features_the_library_is_at_most_12_crates() {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package=cyclesmith-crypto"])
        .args(["--no-default-features", "--edges=normal,build"])
        .args(["--target=x86_64-unknown-linux-gnu", "--prefix=none"])
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaint}");
    let tree = String::from_utf8(output.stdout).unwrap();
    let crates: BTreeSet<_> = tree
        .lines()
        .map(|line| line.trim_end_matches(" (*)"))
        .collect();
    assert!((2..=12).contains(&crates.len()), "{crates:#?}");
}
