//! The Linux that `run` gives a program: threads, signals, memory, its environment and a dialogue.

mod skipping;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{BINARY, Folder};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/external/system");
const GCC: &str = "riscv64-linux-gnu-gcc -O2 -static";
const QEMU: &str = "$CYCLESMITH_QEMU10/qemu-riscv64";
const RUN: &str = "run --stats s.json --machine";

/// Builds one of the files beside this one, as `p`.
fn build(compiler: &str, name: &str, libraries: &str) -> Folder {
    let folder = Folder::new();
    let line = format!("{compiler} -o p '{SOURCES}/{name}' {libraries}");
    folder.shell(&line).succeeds();
    folder
}

fn statistics(folder: &Folder, arguments: &str) -> Vec<Value> {
    folder.run(&format!("{RUN} {arguments}")).succeeds();
    serde_json::from_slice(&folder.read("s.json")).unwrap()
}

fn count(row: &Value, column: &str) -> u64 {
    row[column].as_u64().unwrap()
}

/// In each of these ways, `p` prints what it prints under `emulator`, with no warning. That ends with
/// `last`. The last way is run twice, and has the same statistics.
fn is_as_under(emulator: &str, folder: &Folder, ways: &[&str], last: &str) {
    let variables = "ROUNDS=7 OMP_NUM_THREADS=3";
    let under = |runner: &str| {
        folder.shell(&format!(
            "printf 'one\\nthree\\n' | {variables} {runner} ./p"
        ))
    };
    let expected = under(emulator).text();
    assert!(expected.ends_with(last), "{expected}");
    let mut statistics = Vec::new();
    for way in ways.iter().chain(ways.last()) {
        let ran = under(&format!(
            "cyclesmith {RUN} {way} --env ROUNDS --env OMP_NUM_THREADS"
        ));
        assert_eq!(ran.errors(), "", "{way}");
        assert_eq!(ran.text(), expected, "{way}");
        statistics.push(folder.read("s.json"));
    }
    assert!(statistics.pop() == statistics.pop());
}

const WAYS: [&str; 3] = ["cva6", "u74 --functional --cores 8", "p550 --cores 3"];

#[test]
fn posix_threads_are_as_under_qemu() {
    let folder = build(&format!("{GCC} -frounding-math"), "threads.c", "-lm");
    is_as_under(QEMU, &folder, &WAYS, "cancelled 1\nsurvivor\n");
}

#[test]
fn signals_and_timers_are_as_under_qemu() {
    let folder = build(GCC, "signals.c", "-lm");
    // On `dataflow` the loop that waits for a timer takes no cycles.
    let ways = [
        "dataflow --isa rv64 --max-instructions 10000000",
        WAYS[0],
        WAYS[2],
    ];
    is_as_under(QEMU, &folder, &ways, "write 32\n");
}

#[test]
fn pipes_and_polling_are_as_under_qemu() {
    let folder = build(GCC, "waiting.c", "");
    let size = format!("stx_size: {}\n", folder.read("p").len());
    is_as_under(QEMU, &folder, &WAYS, &size);
}

#[test]
fn openmp_is_as_under_qemu() {
    let folder = build(&format!("{GCC} -fopenmp"), "openmp.c", "");
    is_as_under(QEMU, &folder, &WAYS, "3999 7 55\n");
    let team = folder.run(&format!("{RUN} u74 --cores 5 p"));
    assert_eq!(team.text(), "3999 31 55\n");
}

#[test]
fn exceptions_and_threads_of_cpp_are_as_under_qemu() {
    let compiler = "riscv64-linux-gnu-g++ -O1 -static -fnon-call-exceptions";
    let folder = build(compiler, "exceptions.cpp", "");
    is_as_under(
        QEMU,
        &folder,
        &WAYS[1..],
        "unwound 7\nthrown by a handler\n",
    );
}

#[test]
fn go_is_as_under_qemu_and_answers_each_line() {
    // Most of the time goes on compiling its library, so that is kept, and not optimised.
    let go = format!(
        "GOOS=linux GOARCH=riscv64 CGO_ENABLED=0 GOCACHE='{}/go' go build -gcflags='all=-N -l -dwarf=false'",
        env!("CARGO_TARGET_TMPDIR")
    );
    let folder = build(&go, "goroutines.go", "");
    // A slow clock brings the run-time's preemption sooner.
    let ways = ["u74 --functional --set clock=100MHz", "u74 --cores 4"];
    is_as_under(QEMU, &folder, &ways, "user defined signal 1 7\n3\n5\n");
    let line = format!("exec '{BINARY}' {RUN} u74 --functional --cores 2 p");
    converse(&folder, &line, [("four", "4"), ("seventeen", "9")]);
}

#[test]
fn a_32_bit_program_has_threads_and_handlers() {
    let compiler = format!("{GCC} -march=rv32imac -mabi=ilp32 -nostdlib -mno-relax");
    let folder = build(&compiler, "narrow.c", "");
    let (qemu, ways) = (
        "$CYCLESMITH_QEMU10/qemu-riscv32",
        ["ibex", "cv32e40x --cores 2"],
    );
    is_as_under(qemu, &folder, &ways, "00000006\n0000002a\nffffff92\n");
}

#[test]
fn a_position_independent_program_runs_and_keeps_its_symbols() {
    let flags = "-O2 -nostdlib -fPIE -static-pie -Wl,-pie,--no-dynamic-linker,--no-relax";
    let folder = build(&format!("riscv64-linux-gnu-gcc {flags}"), "movable.c", "");
    is_as_under(QEMU, &folder, &["u74"], "moved\n");
    let rows = statistics(&folder, "u74 --by-symbol p");
    assert_eq!((rows.len(), &rows[1]["symbol"]), (2, &"_start".into()));
}

/// QEMU 10.0 leaves the vector unit out of a handler's frame, so the values are worked out here.
#[test]
fn the_vector_unit_is_part_of_a_thread() {
    let folder = build(&format!("{GCC} -march=rv64gcv"), "vectors.c", "");
    let line = |n: u64| format!("{}{n:02}17{n:02}\n", n * (n - 1) / 2 + 3 * n * n + n);
    for way in ["x280", "x280 --functional --cores 2"] {
        let printed = folder.run(&format!("{RUN} {way} --isa rv64+v p")).text();
        assert_eq!(printed, [4, 5, 6].map(line).concat(), "{way}");
    }
}

#[test]
fn extensions_are_reported_as_qemu_reports_them() {
    // The bits that QEMU 10.0 knows, less Zkt and Zvkt, which tell of timing, and the hint Zihintntl.
    const COMPARED: u64 = (1 << 36) - 1 - (1 << 16) - (1 << 26) - (1 << 29);
    let folder = build(GCC, "hardware.c", "");
    let bits = |runner: &str| {
        let printed = folder.shell(&format!("{runner} p")).text();
        let mut words = printed.split_whitespace();
        [(); 2].map(|()| u64::from_str_radix(words.next().unwrap(), 16).unwrap())
    };
    let mine = folder.run("show zkne").text();
    folder.write("mine.isa", mine.replace("extension zkne", "extension mine"));
    folder.write(
        "namesake.isa",
        "insn sm3p0(rd: out, a) { rd = a }\ninsn sm3p1(rd: out, a) { rd = ~a }",
    );
    for (ours, theirs) in [
        ("./namesake.isa", "i"),
        ("./mine.isa+zbkc+zbs", "zkne zbkc zbs"),
        ("zkn+zks+zbc+zba", "zkn zks zbc zba"),
        (
            "zbb+zfa+zfhmin+zicond+zicboz",
            "zbb zfa zfhmin zicond zicboz",
        ),
        ("zvknha+zvkb+zvksh+zvbc", "v zvknha zvkb zvksh zvbc"),
        (
            "zvknhb+zvbb+zvkg+zvkned+zvksed+zvfhmin",
            "v zvknha zvknhb zvbb zvkb zvkg zvkned zvksed zvfhmin",
        ),
    ] {
        let all = "i m a f d c zicsr".split(' ').chain(theirs.split(' '));
        let cpu = Vec::from_iter(all.map(|name| format!("{name}=true"))).join(",");
        let expected = bits(&format!("{QEMU} -cpu rv64i,{cpu}"));
        let found = bits(&format!(
            "cyclesmith {RUN} x280 --functional --isa rv64+{ours}"
        ));
        assert_eq!(
            found.map(|bits| bits & COMPARED),
            expected.map(|bits| bits & COMPARED),
            "{ours}"
        );
    }
    // Rocket's multiplier ends early on small operands.
    let has_zkt = |machine| bits(&format!("cyclesmith {RUN} {machine}"))[1] >> 16 & 1;
    assert_eq!(["u74", "cva6", "rocket"].map(has_zkt), [1, 1, 0]);
}

#[test]
fn the_environment_holds_what_is_given_and_no_more() {
    let folder = build(GCC, "hardware.c", "");
    let run = |flags: &str| folder.shell(&format!("OWN='a b' cyclesmith {RUN} u74 {flags} p"));
    assert!(run("").text().ends_with("\n0 -1 0 p\n"));
    let printed = run("--env A=1 --env OWN --env EMPTY= --env A=2=3").text();
    assert!(
        printed.ends_with(" p\nOWN=a b\nEMPTY=\nA=2=3\n"),
        "{printed}"
    );
    run("--env NOT_SET_ANYWHERE").fails(2, "it is not set in your environment");
    run("--env =1").fails(2, "give a name");
    run("--memory 64").fails(2, "with its unit");
    run("--memory 1024GiB").fails(2, "at most 128 GiB");
    run("--memory 4MiB").fails(1, "needs 9 MiB");
    run("--cores 0").fails(2, "1..=64");
    run("--cores 2 --system bare-metal").fails(2, "are for Linux");
}

#[test]
fn independent_threads_scale_and_a_shared_line_does_not() {
    let folder = build(GCC, "cores.c", "");
    let cycles = |arguments: &str| count(&statistics(&folder, arguments)[0], "cycles");
    let rows = statistics(&folder, "u74 --cores 4 p compute");
    let (total, cores) = (&rows[0], &rows[1..]);
    assert!(2 * cycles("u74 p compute") > 7 * count(total, "cycles"));
    assert_eq!(
        Vec::from_iter(cores.iter().map(|row| count(row, "core"))),
        [0, 1, 2, 3]
    );
    let instructions = cores.iter().map(|row| count(row, "instructions"));
    assert_eq!(instructions.sum::<u64>(), count(total, "instructions"));
    assert!(
        cores
            .iter()
            .all(|row| count(row, "cycles") <= count(total, "cycles"))
    );

    let calls = |cores| {
        let rows = statistics(
            &folder,
            &format!("u74 --functional --cores {cores} --function compute p compute"),
        );
        ["calls", "instructions"].map(|column| count(&rows[0], column))
    };
    assert_eq!((calls(1)[0], calls(1)), (4, calls(3)));

    let together = cycles("u74 --cores 4 p together");
    assert!(together > cycles("u74 p together") && together > 3 * cycles("u74 --cores 4 p apart"));
    assert!(cycles("u74 --cores 4 --set l1d.transfer_penalty=200 p together") > 2 * together);
    let moved = folder.run(&format!("{RUN} u74 --cores 4 p move"));
    assert_eq!(moved.text(), "4: 3 2 1 0 ");

    // Watching a run doesn't change the order of its threads.
    let explained = folder
        .run("explain p --machine u74 --format json -- robust")
        .rows();
    let lines = explained
        .iter()
        .filter(|row| row["section"] == "line_cycles");
    let watched: f64 = lines.map(|row| row["value"].as_f64().unwrap()).sum();
    assert_eq!(watched as u64, cycles("u74 p robust"));
}

#[test]
fn what_goes_wrong_is_named() {
    let folder = build(GCC, "cores.c", "");
    let run = |rest: &str| folder.run(&format!("{RUN} u74 --functional {rest}"));
    let stuck = run("--cores 2 p deadlock");
    assert_eq!(stuck.errors().matches("waits for the futex at").count(), 4);
    stuck.fails(1, "it is deadlocked: thread 2 waits");
    assert_eq!(run("p robust").text(), "0 130 130 130 ");
    let made = run("--cores 2 p crowd").fails(0, "it can have 4096 at once");
    assert_eq!(made, b"4095 4095");
    run("p alarm").fails(142, "ended by SIGALRM");
    let absent = run("p absent");
    assert!(absent.errors().contains("`clone` of a whole process"));
    absent.fails(2, "system call `socket` is not simulated");
    run("--cores 4 --max-instructions 100000 p compute").fails(1, "after 100000 instructions");

    run("p sparse").fails(3, "it has 1 GiB in all, and `--memory`");
    let capped = format!("ulimit -v 1048576; cyclesmith {RUN} u74 --memory 9GiB p sparse");
    folder.shell(&capped).succeeds();
    run("--memory 16MiB p unreserved 8").succeeds();
    run("--memory 16MiB p unreserved 20").fails(1, "has written to more memory than it was given");
}

/// Sends each line only when the last has been answered, so a program that holds back never ends.
fn converse(folder: &Folder, line: &str, exchanges: [(&str, &str); 2]) {
    let mut command = Command::new("timeout");
    command
        .args(["120", "sh", "-c", line])
        .current_dir(folder.path(""));
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for (question, answer) in exchanges {
        writeln!(input, "{question}").unwrap();
        assert!(output.any(|line| line.unwrap().trim() == answer), "{line}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn each_line_is_answered_at_a_pipe_and_at_a_terminal() {
    let folder = build(GCC, "cores.c", "");
    let (run, exchanges) = (
        format!("{BINARY} {RUN} u74 p squares"),
        [("3", "9"), ("12", "144")],
    );
    converse(&folder, &format!("exec {run} flush"), exchanges);
    converse(
        &folder,
        &format!("exec script -qec '{run}' /dev/null"),
        exchanges,
    );

    // A writer that stops within a line is only slow.
    folder.write("input", "3\n12\n");
    let statistics = ["< input", "(printf '3\\n1'; sleep 0.5; echo 2) |"].map(|source| {
        assert_eq!(folder.shell(&format!("{source} {run}")).text(), "9\n144\n");
        folder.read("s.json")
    });
    assert!(statistics[0] == statistics[1]);
}
