//! How outputs reach the disk and who may read them, as `strace`, `getfacl` and a terminal see it.

use crate::support::{Folder, bytes};

const IV: &str = "--iv 000102030405060708090a0b0c0d0e0f";

fn with_keys() -> Folder {
    let folder = Folder::new();
    folder.write("plain", "secret");
    let keys = "set -e; cyclesmith keygen -o key; cyclesmith keygen aes-128-cbc -o raw
        cyclesmith keygen b163 -o pem; cyclesmith encrypt --key key plain -o sealed";
    folder.shell(keys).succeeds();
    folder
}

/// The first thread's calls, each with the path of any descriptor.
fn calls(folder: &Folder, command: &str) -> Vec<String> {
    let calls = "fsync,close,rename,renameat,renameat2";
    let line = format!("strace -y -e trace={calls} -o calls cyclesmith {command}");
    folder.shell(&line).succeeds();
    let calls = String::from_utf8(folder.read("calls")).unwrap();
    calls.lines().map(String::from).collect()
}

#[test]
fn a_file_is_forced_to_disk_and_closed_before_its_rename_and_its_folder_after() {
    let folder = with_keys();
    folder.write("large", bytes(1, 17 << 20));
    folder.write("s.toml", "algorithms = 'rc4'\nmachines = '4w'\nbytes = 8");
    folder.shell("mkdir sub").succeeds();
    for command in [
        "encrypt --key key large -o sub/out",
        "decrypt --key key sealed -o sub/out",
        "keygen -o sub/key",
        "compile rc4 --machine 4w -o sub/code",
        "sweep s.toml -o sub",
    ] {
        let calls = calls(&folder, command);
        let renames = Vec::from_iter((0..calls.len()).filter(|&i| calls[i].starts_with("rename")));
        assert!(!renames.is_empty(), "{command}");
        for at in renames {
            let (sync, close, after) = (&calls[at - 2], &calls[at - 1], &calls[at + 1]);
            let file = |call: &str| call.split(['(', '>']).nth(1).unwrap().to_owned();
            assert!(
                sync.starts_with("fsync") && close.starts_with("close"),
                "{calls:#?}"
            );
            assert_eq!(file(sync), file(close));
            let renamed = calls[at].rsplit('"').nth(1).unwrap();
            let (its_folder, _) = renamed.rsplit_once('/').unwrap();
            assert!(
                after.starts_with("fsync") && file(after).ends_with(&format!("/{its_folder}")),
                "{calls:#?}"
            );
        }
    }
}

#[test]
fn a_failure_to_sync_or_to_close_keeps_the_old_file() {
    let folder = with_keys();
    let command = "encrypt --key key plain -o out";
    folder.write("out", "precious");
    let before_rename = calls(&folder, command)
        .into_iter()
        .take_while(|call| !call.starts_with("rename"));
    let closes = before_rename
        .filter(|call| call.starts_with("close"))
        .count();
    folder.write("out", "precious");
    let names = folder.names();
    let failing = |call, nth| {
        let strace = format!("strace -o calls -e inject={call}:error=EIO:when={nth}");
        folder
            .shell(&format!("{strace} cyclesmith {command}"))
            .fails(1, "can't write out: Input/output");
    };
    for (call, nth) in [("fsync", 1), ("close", closes)] {
        failing(call, nth);
        assert_eq!(folder.read("out"), b"precious");
        assert_eq!(folder.names(), names);
    }
    // The folder's, when the rename is already made.
    failing("fsync", 2);
}

#[test]
fn a_replaced_file_keeps_its_acl_and_gains_none_from_its_folder() {
    let folder = with_keys();
    for rights in [
        "chmod 600 out; setfacl -m u:4001:rw,g:4002:r out",
        "chmod 644 out; setfacl -m u:4001:- out",
        "chmod 640 out; setfacl -d -m u:4001:rw .",
    ] {
        folder
            .shell(&format!("set -e; rm -f out; echo old > out; {rights}"))
            .succeeds();
        let before = folder.shell("getfacl -n out").text();
        folder.run("decrypt --key key sealed -o out").succeeds();
        assert_eq!(folder.shell("getfacl -n out").text(), before, "{rights}");
        assert_eq!(folder.read("out"), b"secret");
    }
    folder.run("decrypt --key key sealed -o new").succeeds();
    let new = folder.shell("getfacl -n new").text();
    assert!(
        new.contains("mask::---") && new.contains("other::---"),
        "{new}"
    );
}

#[test]
fn binary_output_is_kept_off_a_terminal() {
    let folder = with_keys();
    let at_a_terminal = |command: &str| {
        let ran = folder.shell(&format!("script -qec 'cyclesmith {command}' /dev/null"));
        (
            ran.0.status.code(),
            String::from_utf8(ran.0.stdout).unwrap(),
        )
    };
    for command in [
        "encrypt --key key plain",
        "encrypt --key key plain -o /dev/tty",
        &format!("cipher aes-128-cbc --key raw {IV} plain"),
        &format!("cipher aes-128-ctr --key raw {IV} plain"),
        "sign --key pem plain",
        "sim rc4 --machine 4w --bytes 8 -o -",
    ] {
        let (status, shown) = at_a_terminal(command);
        assert!(
            status == Some(2) && shown.starts_with("error:") && shown.contains("`-o OUT`"),
            "{shown}"
        );
        let command = command.split(" -o ").next().unwrap();
        assert_eq!(at_a_terminal(&format!("{command} -o out")).0, Some(0));
    }
    assert_eq!(
        at_a_terminal("decrypt --key key sealed"),
        (Some(0), "secret".into())
    );
}

#[test]
fn the_statistics_do_not_replace_a_file_that_the_program_read() {
    let folder = Folder::new();
    folder.write(
        "reader.c",
        "#include <stdio.h>\nint main(void) { return !fopen(\"data\", \"r\"); }",
    );
    folder.write("data", "precious");
    folder
        .shell("riscv64-linux-gnu-gcc -static reader.c -o reader")
        .succeeds();
    for command in [
        "run --machine u74 --stats data reader",
        "explain reader --machine u74 --html data",
    ] {
        folder.run(command).fails(1, "is also an input");
        assert_eq!(folder.read("data"), b"precious");
    }
}
