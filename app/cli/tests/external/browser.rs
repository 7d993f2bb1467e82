//! Runs the scripts in `tests/browser`, which drive pages in headless Chromium.

use std::process::Command;
use std::sync::Once;

fn run(program: &str, arguments: &[&str]) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser");
    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .output();
    let output = output
        .unwrap_or_else(|error| panic!("can't run {program}, which comes with Node.js: {error}"));
    let said = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{program} {arguments:?}:\n{}",
        String::from_utf8_lossy(&said)
    );
}

fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| run("npm", &["ci", "--no-audit", "--no-fund"]));
}

/// Runs a script with its arguments.
pub(crate) fn drive(script: &[&str]) {
    install();
    run("node", script);
}

#[test]
fn the_scripts_pass_their_type_checker_and_linter() {
    install();
    run("npm", &["run", "lint"]);
}
