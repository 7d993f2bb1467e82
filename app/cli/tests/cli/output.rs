//! Where output goes, and what happens when it can't.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::encrypt::with_key;
use crate::support::{BINARY, bytes};

#[test]
fn a_file_can_replace_itself_through_a_link_and_keeps_its_mode() {
    let (folder, plain) = (with_key(), bytes(1, 3 << 20));
    folder.write("data", &plain);
    std::fs::set_permissions(folder.path("data"), Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("data", folder.path("link")).unwrap();
    folder.run("encrypt --key key data -o link").succeeds();
    assert!(folder.path("link").is_symlink() && folder.read("data") != plain);
    folder.run("decrypt --key key data -o data").succeeds();
    assert!(folder.read("data") == plain);
    assert_eq!(
        folder.path("data").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn new_plaintext_is_its_owners_alone() {
    let folder = with_key();
    folder.write("plain", "secret");
    let key = "--key-hex 2b7e151628aed2a6abf7158809cf4f3c";
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o7777;
    for (command, name, expected) in [
        ("encrypt --key key plain", "sealed", 0o644),
        ("decrypt --key key sealed", "opened", 0o600),
        (&format!("cipher aes-128-ecb {key} plain"), "ecb", 0o644),
        (&format!("cipher aes-128-ecb {key} -d ecb"), "back", 0o600),
        // Nothing shows which way a stream cipher is being used.
        (&format!("cipher rc4 {key} plain"), "rc4", 0o600),
    ] {
        folder
            .shell(&format!("umask 022; cyclesmith {command} -o {name}"))
            .succeeds();
        assert_eq!(mode(name), expected, "{command}");
    }
    folder
        .shell("chmod 6750 opened; cyclesmith decrypt --key key sealed -o opened")
        .succeeds();
    assert_eq!(mode("opened"), 0o750);
}

#[test]
fn an_input_that_cannot_be_read_gives_no_output() {
    let folder = with_key();
    for command in [
        "encrypt --key key",
        "decrypt --key key",
        "cipher rc4 --key-hex 0102030405",
    ] {
        for input in ["missing", ".", "< .", "0> write-only"] {
            let ran = folder.shell(&format!("cyclesmith {command} {input}"));
            assert_eq!(ran.fails(1, "can't read"), b"", "{command} {input}");
        }
    }
}

#[test]
fn a_fifo_and_an_open_descriptor_are_written_in_place() {
    let folder = with_key();
    let line = "mkfifo fifo; echo one | $CYCLESMITH encrypt --key key -o fifo & \
                { echo zero; $CYCLESMITH decrypt --key key fifo -o /dev/stdout; } > out; test -p fifo";
    folder.shell(line).succeeds();
    assert_eq!(folder.read("out"), b"zero\none\n");
}

#[test]
fn a_closed_pipe_ends_quietly_and_data_that_it_cuts_is_no_success() {
    let folder = with_key();
    folder.write("plain", bytes(1, 3 << 20));
    folder.run("encrypt --key key plain -o sealed").succeeds();
    for (command, status) in [
        ("encrypt --key key /dev/zero", "141\n"),
        ("decrypt --key key sealed", "141\n"),
        ("cipher rc4 --key-hex 0102030405 /dev/zero", "141\n"),
        (
            "cipher rc4 --key-hex 0102030405 /dev/zero -o /dev/stdout",
            "141\n",
        ),
        ("hash $(yes key | head -5000)", "141\n"),
        ("completions zsh", "0\n"),
    ] {
        let ran = folder.shell(&format!(
            "{{ $CYCLESMITH {command}; echo $? > status; }} | head -c 1"
        ));
        assert_eq!(
            (ran.errors(), folder.read("status")),
            (String::new(), status.into()),
            "{command}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = with_key();
    for command in [
        "encrypt --key key key -o /dev/full",
        "hash key > /dev/full",
        "list algorithms > /dev/full",
    ] {
        folder
            .shell(&format!("$CYCLESMITH {command}"))
            .fails(1, "No space left on device");
    }
    folder.write("out", "precious");
    folder
        .shell("trap '' XFSZ; ulimit -f 100; $CYCLESMITH encrypt --key key /dev/zero -o out")
        .fails(1, "can't write out");
    assert_eq!(folder.read("out"), b"precious");
    assert_eq!(folder.names(), ["key", "out"]);
}

#[test]
fn a_kill_leaves_the_old_output() {
    let folder = with_key();
    folder.write("out", "precious");
    let mut command = Command::new(BINARY);
    command
        .args(["encrypt", "--key", "key", "-o", "out"])
        .current_dir(folder.path(""));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&vec![0; 5 << 20])
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.read("out"), b"precious");
}
