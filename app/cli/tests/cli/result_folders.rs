//! The folders of `sweep` and `reproduce`: what is replaced in them, and what is trusted.

use std::fs;

use crate::support::Folder;

const FOREIGN: &str = "did not write this file";
const KERNEL: &str = "entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
    for i in 0..input.len() { output[i] = input[i] + 1 }
}";

fn with_study() -> Folder {
    let folder = Folder::new();
    folder.write("k.kernel", KERNEL);
    folder.write(
        "s.toml",
        "algorithms = 'k.kernel'\nmachines = '4w'\nbytes = [8, 16]",
    );
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_file_of_the_users_stops_the_command_before_any_work() {
    for (command, name) in [
        ("sweep s.toml", "results.csv"),
        ("sweep s.toml", "index.html"),
        ("reproduce burke", "burke.csv"),
        ("reproduce pax", "pax.html"),
        ("reproduce", "reproduce.html"),
    ] {
        let folder = with_study();
        folder.write(name, "<!doctype html>\nprecious");
        let names = folder.names();
        folder.run(&format!("{command} -o .")).fails(1, FOREIGN);
        assert_eq!(text(&folder, name), "<!doctype html>\nprecious");
        assert_eq!(folder.names(), names);
    }
}

#[test]
fn a_result_that_was_edited_is_the_users() {
    let folder = with_study();
    folder.run("sweep s.toml -o out").succeeds();
    let copy = fs::read_dir(folder.path("out/sources")).unwrap().next();
    let copy = format!(
        "out/sources/{}",
        copy.unwrap().unwrap().file_name().display()
    );
    for name in ["out/results.csv", "out/index.html", &copy] {
        let ours = text(&folder, name);
        folder.write(name, format!("{ours}my notes\n"));
        folder.run("sweep s.toml -o out").fails(1, FOREIGN);
        assert!(text(&folder, name).ends_with("my notes\n"));
        fs::remove_file(folder.path(name)).unwrap();
        folder.run("sweep s.toml -o out").succeeds();
        assert_eq!(text(&folder, name), ours);
    }
    folder.write(&copy, &KERNEL[..20]);
    folder.run("sweep s.toml -o out").succeeds();
    assert_eq!(text(&folder, &copy), KERNEL);
}

/// The first release kept no list of its files, and no check on a row.
#[test]
fn a_folder_of_the_first_release_opens_and_keeps_its_rows() {
    let folder = with_study();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/first_release_sweep");
    folder.shell(&format!("cp -r '{released}' out")).succeeds();
    let journal = folder.read("out/journal/run-1.jsonl");
    folder.run("sweep s.toml -o out").succeeds();
    folder.run("sweep s.toml -o fresh").succeeds();
    assert_eq!(
        text(&folder, "out/results.csv"),
        text(&folder, "fresh/results.csv")
    );
    assert_eq!(folder.read("out/journal/run-1.jsonl"), journal);
}

#[test]
fn results_are_known_without_the_list() {
    let folder = with_study();
    folder.run("sweep s.toml -o out").succeeds();
    fs::remove_file(folder.path("out/.cyclesmith-written")).unwrap();
    folder.run("sweep s.toml -o out").succeeds();
}

#[test]
fn a_damaged_row_is_made_again() {
    let folder = with_study();
    folder.run("sweep s.toml -o whole").succeeds();
    let journal = text(&folder, "whole/journal/run-1.jsonl");
    let (first, second) = journal.trim_end().split_once('\n').unwrap();
    let field = |line: &str, name: &str| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()[name].to_string()
    };
    for damaged in [
        first[..first.len() / 2].to_owned(),
        first.replace("\"cycles\":", "\"cycles\":1"),
        first.replace("\"cycles\"", "\"cyclez\""),
        first.replace("\"error\":null,", ""),
        first.replace("\"check\"", "\"chuck\""),
        first.replace("\"row\":{", "\0\0\0\0"),
        first.replace(&field(first, "point"), &field(second, "point")),
        format!("{{\"format\":1,\"point\":{}}}", field(first, "point")),
    ] {
        assert_ne!(damaged, first);
        folder.shell("rm -rf out; mkdir -p out/journal").succeeds();
        folder.write("out/journal/run-1.jsonl", format!("{second}\n{damaged}\n"));
        let said = folder.run("sweep s.toml -o out").text();
        assert!(said.contains("1 simulated, 1 from earlier"), "{damaged}");
        assert_eq!(
            text(&folder, "out/results.csv"),
            text(&folder, "whole/results.csv")
        );
    }
    // A changed format number is damage if the rest is this format's, and else a later release's.
    folder.write(
        "out/journal/more.jsonl",
        first.replace("\"format\":1", "\"format\":7"),
    );
    folder.run("sweep s.toml -o out").succeeds();
    folder.write("out/journal/more.jsonl", "{\"format\":2}");
    folder.run("sweep s.toml -o out").fails(1, "later release");
}
