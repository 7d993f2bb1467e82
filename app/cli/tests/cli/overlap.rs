//! No output replaces anything that the same command reads.

use crate::support::{Folder, XORROT};

const REFUSAL: &str = "is also an input of this command";

/// A kernel, an instruction file and a machine that each rest on another file.
const FILES: [(&str, &str); 10] = [
    (
        "k.kernel",
        "import \"./mask.kernel\" as mask;
        entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
            for i in 0..input.len() { output[i] = input[i] ^ mask.MASK }
        }",
    ),
    ("mask.kernel", "const MASK = 1;"),
    ("outer.isa", "extension outer; include \"./inner.isa\";"),
    ("inner.isa", XORROT),
    ("top.toml", "extends = 'base.toml'"),
    ("base.toml", "extends = 'u74'"),
    ("data", "sixteen bytes..."),
    ("trace", "time,session,bytes\n0,a,100\n1,b,100\n"),
    ("cells.lib", "library (l) { cell (c) { } }"),
    (
        "s.toml",
        "algorithms = 'k.kernel'\nmachines = 'top.toml'\nbytes = 8",
    ),
];

fn with_files() -> Folder {
    let folder = Folder::new();
    FILES
        .iter()
        .for_each(|(name, text)| folder.write(name, text));
    folder
}

#[track_caller]
fn refused(folder: &Folder, line: &str, victim: &str) {
    refused_after("", folder, line, victim);
}

#[track_caller]
fn refused_after(start: &str, folder: &Folder, line: &str, victim: &str) {
    let before = folder.read(victim);
    let ran = folder.shell(&format!("{start} cyclesmith {line}"));
    assert!(
        !ran.0.status.success() && ran.errors().contains(REFUSAL),
        "{line}: {}",
        ran.errors()
    );
    assert_eq!(folder.read(victim), before, "{line}");
}

#[test]
fn no_flag_of_the_lab_replaces_a_description_however_it_was_reached() {
    let folder = with_files();
    folder
        .run("compile k.kernel --machine u74 --emit elf -o program")
        .succeeds();
    let target = "--machine top.toml --isa outer.isa";
    let of_target = ["outer.isa", "inner.isa", "top.toml", "base.toml"];
    let of_kernel = ["k.kernel", "mask.kernel"];
    let of_job = ["k.kernel", "mask.kernel", "data"];
    for (line, own) in [
        (format!("compile k.kernel {target} -o OUT"), &of_kernel[..]),
        (
            format!("compile k.kernel {target} --emit elf -o OUT"),
            &of_kernel,
        ),
        (format!("compile {target} --emit header -o OUT"), &[]),
        (
            format!("sim k.kernel {target} --input data -o OUT"),
            &of_job,
        ),
        (
            format!("sim k.kernel {target} --input - <data >>OUT"),
            &of_job,
        ),
        (
            format!("explain k.kernel {target} --input data --html OUT"),
            &of_job,
        ),
        (
            format!("explain k.kernel {target} --input data --kanata OUT"),
            &of_job,
        ),
        (format!("explain program {target} --html OUT"), &["program"]),
        (
            format!("run {target} --stats OUT program <data"),
            &["program", "data"],
        ),
        (
            format!("run {target} program <data >>OUT"),
            &["program", "data"],
        ),
        (
            format!("synth {target} --liberty cells.lib --verilog OUT"),
            &["cells.lib"],
        ),
    ] {
        for victim in of_target.iter().chain(own) {
            refused(&folder, &line.replace("OUT", victim), victim);
        }
    }
    let plan = "plan --algorithm aes-128-cbc --processor top.toml --trace - <trace --html";
    for victim in ["trace", "base.toml"] {
        refused(&folder, &format!("{plan} {victim}"), victim);
    }
    refused(&folder, "sweep s.toml -o out >>s.toml", "s.toml");
    refused(&folder, "compare rc4 --input data >>data", "data");
}

#[test]
fn no_link_or_spelling_hides_an_input() {
    let folder = with_files();
    let links = "ln -s mask.kernel soft && ln mask.kernel hard && mkdir sub && ln -s .. sub/up";
    folder.shell(links).succeeds();
    for output in [
        "-o soft",
        "-o hard",
        "-o sub/up/mask.kernel",
        "-o \"$PWD/sub/../mask.kernel\"",
        "-o /dev/fd/3 3>>mask.kernel",
        "-o /dev/stdout >>hard",
        "1<>soft",
    ] {
        refused(
            &folder,
            &format!("compile k.kernel --machine u74 {output}"),
            "mask.kernel",
        );
    }
    // A file that was not read is replaced as ever.
    folder
        .run("compile k.kernel --machine u74 -o data")
        .succeeds();
}

#[test]
fn a_key_is_kept_wherever_it_came_from() {
    let folder = with_files();
    for (keygen, command) in [
        ("", "encrypt"),
        ("", "decrypt"),
        ("rc4", "cipher rc4"),
        ("b163", "sign"),
    ] {
        folder
            .shell(&format!("rm -f key; cyclesmith keygen {keygen} -o key"))
            .succeeds();
        for rest in [
            "--key key data -o ./key",
            "--key key key -o key",
            "--key - data -o key <key",
            "--key /dev/stdin data -o key <key",
            "--key key data >>key",
            "--key key data >>data",
        ] {
            refused(&folder, &format!("{command} {rest}"), "key");
        }
        let piped = format!("{command} --key - data -o key");
        refused_after("cat key |", &folder, &piped, "key");
    }
    refused(&folder, "sign --key key data -o data", "data");
    refused(&folder, "sign --key key -o data <data", "data");
    assert_eq!(folder.read("data"), b"sixteen bytes...");
}

#[test]
fn a_cipher_may_replace_its_own_data() {
    let folder = with_files();
    let script = "set -e; cyclesmith keygen -o key; cyclesmith keygen rc4 -o raw
        cyclesmith encrypt --key key -o data <data
        cyclesmith cipher rc4 --key raw data -o data; cp data middle
        cyclesmith cipher rc4 --key raw -d data -o data
        cyclesmith decrypt --key - data -o data <key";
    folder.shell(script).succeeds();
    assert_ne!(folder.read("middle"), folder.read("data"));
    assert_eq!(folder.read("data"), b"sixteen bytes...");
}

#[test]
fn two_outputs_do_not_share_a_file() {
    let folder = with_files();
    let explain = "explain k.kernel --machine u74 --bytes 8";
    for (html, kanata) in [("new", "./new"), ("data", "data")] {
        let line = format!("{explain} --html {html} --kanata {kanata}");
        folder.run(&line).fails(1, "two outputs");
    }
    assert!(!folder.path("new").exists());
    folder
        .run(&format!("{explain} --html /dev/null --kanata /dev/null"))
        .succeeds();
}
