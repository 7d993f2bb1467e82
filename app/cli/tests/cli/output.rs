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
fn output_may_not_destroy_the_key_or_feed_the_input() {
    let folder = with_key();
    let key = folder.read("key");
    folder.write("data", "text");
    folder
        .run("encrypt --key key data -o ./key")
        .fails(1, "is the key file");
    folder
        .shell("$CYCLESMITH encrypt --key key data >> data")
        .fails(1, "is also the input");
    assert_eq!(
        (folder.read("key"), folder.read("data")),
        (key, b"text".to_vec())
    );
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
fn a_closed_pipe_ends_quietly() {
    let folder = with_key();
    for command in [
        "encrypt --key key /dev/zero",
        "cipher aes-128-ecb --key-hex 00000000000000000000000000000000 /dev/zero",
    ] {
        let ran = folder.shell(&format!(
            "{{ $CYCLESMITH {command}; echo $? > status; }} | head -c 1"
        ));
        assert_eq!(
            (ran.errors(), folder.read("status")),
            (String::new(), b"0\n".to_vec())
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
