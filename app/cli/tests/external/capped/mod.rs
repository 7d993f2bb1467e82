//! With 1 GiB of address space on a machine that seems to have 256 cores, ordinary commands work and the
//! rest are refused.

use crate::support::{Folder, Ran, XORROT, bytes};

fn prepared() -> Folder {
    let folder = Folder::new();
    folder.write("cores.c", include_str!("cores.c"));
    folder
        .shell("gcc -shared -fPIC cores.c -o cores.so")
        .succeeds();
    folder
}

fn capped(folder: &Folder, command: &str) -> Ran {
    folder.shell(&format!(
        "ulimit -v 1048576; LD_PRELOAD=$PWD/cores.so exec cyclesmith {command}"
    ))
}

#[test]
fn ordinary_commands_work() {
    let folder = prepared();
    folder.write("x.isa", XORROT);
    folder.write("small", bytes(1, 4096));
    folder.write("plain", bytes(1, 50 << 20));
    let study = "algorithms = ['rc4', 'md5', 'rc6-cbc']\nmachines = '4w'\nbytes = 64\n[set]\nwindow = [8, 16]";
    folder.write("study.toml", study);
    let study = "algorithms = ['rc4', 'bf-cbc']\nmachines = ['cm-2wc', 'cm-3wc', 'cm-4wc']\nbytes = [4096, 65536]";
    folder.write("elements.toml", study);
    for command in [
        "list machines",
        "keygen -o key",
        "encrypt --key key plain -o sealed",
        "decrypt --key key sealed -o opened",
        "hash plain sealed opened",
        "keygen rsa2048 -o rsa",
        "sign --key rsa small -o signature",
        "speed aes-128-gcm --bytes 64 --threads 1024",
        "compare md5",
        "sim aes-128-cbc --machine 4w",
        "sim rc4 --machine cm-2wc --bytes 8 --rtl",
        "explain rc4 --machine 4w --bytes 256 --html page",
        "try x.isa chacha20 md5 sha1 --machine u74 --bytes 64",
        "sweep study.toml -o out",
        "sweep elements.toml -o elements",
        "compile md5 --machine u74 --emit elf -o program",
        "run --machine u74 program < small",
        "plan --synthetic web --rate 100/s --requests 2000 --algorithm rc4 --processor 4w",
    ] {
        let ran = capped(&folder, command);
        assert!(ran.0.status.success(), "{command}: {}", ran.errors());
    }
    assert!(folder.read("opened") == folder.read("plain"));
}

#[test]
fn what_cannot_fit_is_refused_with_the_limit_named() {
    let folder = prepared();
    let replay = "plan --synthetic web --rate 100/s --requests 100 --algorithm aes-128-gcm --replay --count 1024";
    for (command, message) in [
        ("speed sha256 --bytes 1GiB", "more than the 1024 MiB"),
        (
            "speed aes-128-ctr --bytes 4MiB --threads 256",
            "more than the 1024 MiB",
        ),
        (
            "speed aes-128-ctr --bytes 1MiB --sessions 1024",
            "more than the 1024 MiB",
        ),
        (replay, "room for 256 threads"),
    ] {
        capped(&folder, command).fails(1, message);
    }
    let on_data = folder.shell("ulimit -d 262144; cyclesmith speed md5 --threads 1024");
    on_data.fails(1, "room for 256 threads");
}

#[test]
fn a_program_runs_as_it_does_with_no_cap_until_it_needs_more_than_there_is() {
    let folder = prepared();
    folder.write("hungry.c", include_str!("hungry.c"));
    folder
        .shell("riscv64-linux-gnu-gcc -O2 -static hungry.c -o hungry")
        .succeeds();
    let run = "run --machine u74 --stats stats.json hungry";
    let free = folder.run(&format!("{run} 200")).text();
    let statistics = folder.read("stats.json");
    assert_eq!(capped(&folder, &format!("{run} 200")).text(), free);
    assert_eq!(folder.read("stats.json"), statistics);
    capped(&folder, "explain hungry --machine u74 -- 8").succeeds();
    capped(&folder, &format!("{run} 990")).succeeds();
    let writing = "run --machine u74 --functional --memory 2GiB hungry 1100 all";
    capped(&folder, writing).fails(1, "more than the 1024 MiB");
}
