//! Each command that writes, stopped in the middle of writing. A limit on a file's size does it at an
//! exact byte: its signal kills the command, and with the signal ignored the write fails as on a full
//! disk.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::support::{Folder, Ran, bytes};

const KERNEL: &str = "entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
    for i in 0..input.len() { output[i] = input[i] + 1 }
}";

/// `blocks` are of 512 bytes.
fn stopped(folder: &Folder, command: &str, blocks: u32, kill: bool) {
    let trap = if kill { "" } else { "trap '' XFSZ;" };
    let line = format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec cyclesmith {command} <plain");
    let ran: Ran = folder.shell(&line);
    match kill {
        true => assert!(
            ran.0.status.signal().is_some(),
            "{command}: {}",
            ran.errors()
        ),
        false => drop(ran.fails(1, "can't write")),
    }
}

#[test]
fn the_old_file_stays_and_nothing_else_appears() {
    let folder = Folder::new();
    folder.write("plain", bytes(1, 2048));
    folder.write("k.kernel", KERNEL);
    folder.write("trace", "time,session,bytes\n0,a,100\n1,b,100\n");
    for command in [
        "keygen -o key",
        "keygen rsa2048 -o rsa",
        "encrypt --key key plain -o sealed",
        "compile k.kernel --machine 4w --emit elf -o program",
    ] {
        folder.run(command).succeeds();
    }
    folder.write("out", "precious");
    let names = folder.names();
    for (command, blocks) in [
        ("keygen -o new", 0),
        ("keygen rc4 -o new", 0),
        ("keygen rsa2048 -o new --public new.public", 1),
        ("encrypt --key key plain -o out", 1),
        ("encrypt --key key out -o out", 0),
        ("decrypt --key key sealed -o out", 1),
        ("cipher rc4 --key-hex 0102030405 plain -o out", 1),
        ("sign --key rsa plain -o out", 0),
        ("sim k.kernel --machine 4w -o out", 1),
        ("compile k.kernel --machine 4w --emit asm -o out", 0),
        ("compile k.kernel --machine 4w --emit elf -o out", 1),
        ("explain k.kernel --machine 4w --bytes 64 --html out", 1),
        ("explain k.kernel --machine 4w --bytes 64 --kanata out", 1),
        ("run --machine 4w --stats out program", 0),
        (
            "plan --trace trace --algorithm rc4 --processor 1GB/s --html out",
            1,
        ),
    ] {
        for kill in [false, true] {
            stopped(&folder, command, blocks, kill);
            assert_eq!(folder.read("out"), b"precious", "{command}");
            // Elsewhere a kill leaves a hidden file whose name says that it is partial.
            let mut now = folder.names();
            now.retain(|name| !(kill && name.ends_with(".partial")));
            assert_eq!(now, names, "{command}");
            folder.shell("rm -f .*.partial").succeeds();
        }
    }
}

#[test]
fn a_sweep_keeps_its_old_results_and_goes_on_from_a_torn_journal() {
    let folder = Folder::new();
    let study = |sizes| format!("algorithms = 'k.kernel'\nmachines = '4w'\nbytes = {sizes}");
    folder.write("k.kernel", KERNEL);
    folder.write("one.toml", study("1"));
    folder.write(
        "many.toml",
        study("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]"),
    );
    folder.run("sweep one.toml -o out").succeeds();
    let results = || ["out/results.csv", "out/index.html"].map(|name| folder.read(name));
    let before = results();
    folder.write("plain", "");
    for kill in [true, false] {
        stopped(&folder, "sweep many.toml -o out", 1, kill);
        assert_eq!(results(), before);
    }
    let journals = fs::read_dir(folder.path("out/journal")).unwrap();
    let mut journals = journals.map(|entry| fs::read(entry.unwrap().path()).unwrap());
    assert!(journals.any(|journal| !journal.ends_with(b"\n")));
    folder.run("sweep many.toml -o out").succeeds();
    folder.run("sweep many.toml -o fresh").succeeds();
    assert_eq!(
        folder.read("out/results.csv"),
        folder.read("fresh/results.csv")
    );
}
