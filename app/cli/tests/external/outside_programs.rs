//! The programs that Cyclesmith starts, and the cache of what they make.

use std::fs;
use std::time::Duration;

use crate::support::Folder;

const RTL: &str = "sim rc4 --machine cm-2wc --bytes 8 --rtl";
const GATES: &str = "synth --isa x.isa --format csv";
const TINY: &str = "insn tiny(rd: out, a, b) { rd = (a.u4 + b.u4).word }";

/// Each leaves the entry `$f` damaged.
const DAMAGE: [&str; 6] = [
    "truncate -s -40 $f",
    ": > $f",
    "head -c 3000 /dev/urandom > $f",
    "sed -i 's/^delay [0-9]/delay 7/; s/Vbench/Xbench/' $f",
    "rm $f; mkdir $f",
    "if [ -x $f ]; then chmod -x $f; else cp ../other $f; fi",
];

/// Puts a script before the real `program` on the path of [`cached`].
fn stand_in(folder: &Folder, program: &str, script: &str) {
    fs::create_dir_all(folder.path("bin")).unwrap();
    let real = folder.shell(&format!("command -v {program}")).text();
    let script = format!(
        "#!/bin/sh\nhere='{}' real={real}\n{script}\n",
        folder.path("").display()
    );
    folder.write("script", script);
    folder
        .shell(&format!("install script bin/{program}"))
        .succeeds();
}

fn cached(command: &str) -> String {
    format!("PATH=\"$PWD/bin:$PATH\" CYCLESMITH_CACHE=cache cyclesmith {command}")
}

#[test]
fn a_damaged_cache_entry_is_made_again_and_a_sound_one_is_not() {
    // Each notes its real work. A bench is slow to build, so the first is kept to hand out again.
    let verilator = "[ \"$1\" = --version ] && exec $real \"$@\"; echo >> \"$here/made\"
        [ -d \"$here/obj_dir\" ] && exec cp -r \"$here/obj_dir\" .; $real \"$@\" && cp -r obj_dir \"$here\"";
    let sta = "[ \"$1\" = -version ] || echo >> \"$here/made\"; exec $real \"$@\"";
    for (command, program, script, entries) in
        [(GATES, "sta", sta, 2), (RTL, "verilator", verilator, 1)]
    {
        let folder = Folder::new();
        folder.write("x.isa", TINY);
        stand_in(&folder, program, script);
        let right = folder.shell(&cached(command)).text();
        assert_eq!(folder.shell(&cached(command)).text(), right);
        assert_eq!(folder.read("made").len(), entries);
        for (round, damage) in DAMAGE.iter().enumerate() {
            let line = format!("cd cache; set -- *; f=$1; cp ${entries} ../other; {damage}");
            folder.shell(&line).succeeds();
            assert_eq!(folder.shell(&cached(command)).text(), right, "{damage}");
            assert_eq!(folder.read("made").len(), entries + round + 1, "{damage}");
        }
    }
}

fn is_running(id: &str) -> bool {
    let status = fs::read_to_string(format!("/proc/{id}/stat"));
    status.is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn a_killed_command_leaves_no_program_running_and_no_scratch_files() {
    let trial = "try x.isa chacha20 --machine u74 --bytes 64";
    for (command, program, argument, signal) in [
        (GATES, "yosys", "-V", "KILL"),
        (GATES, "yosys", "check.ys", "TERM"),
        (GATES, "yosys", "-q", "KILL"),
        (trial, "sta", "-no_init", "KILL"),
        (RTL, "verilator", "--cc", "KILL"),
    ] {
        let folder = Folder::new();
        folder.write("x.isa", TINY);
        // It has a child, both ignore a polite signal, and it signals the command that started it.
        let script = format!(
            "[ \"$1\" = {argument} ] || exec $real \"$@\"
            trap '' TERM; mktemp; sleep 200 & echo $$ $! >> \"$here/ids\"; kill -s {signal} $PPID; wait"
        );
        stand_in(&folder, program, &script);
        let line = format!(
            "mkdir scratch; RAYON_NUM_THREADS=1 TMPDIR=$PWD/scratch {}",
            cached(command)
        );
        assert!(!folder.shell(&line).0.status.success());
        let ids = String::from_utf8(folder.read("ids")).unwrap();
        let is_tidy = || {
            !ids.split_whitespace().any(is_running)
                && fs::read_dir(folder.path("scratch")).unwrap().count() == 0
        };
        let waits = (0..600).map(|_| std::thread::sleep(Duration::from_millis(100)));
        assert!(
            waits.into_iter().any(|()| is_tidy()),
            "{program} {argument}: {ids}"
        );
    }
}
