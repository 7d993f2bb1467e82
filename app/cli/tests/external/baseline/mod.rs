//! A speedup means nothing over a weak baseline, so our code for a plain base is held to GCC's.
//! These tests also write the tables in `docs/papers/burke.md` and `docs/ciphers/compiler.md`.

use std::process::Command;

use crate::support::suite::{Case, cases};
use crate::support::{Folder, bytes, manual};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/external/baseline");
const MARS_SBOX: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../../shared/data/constants/mars-sbox.txt"
);
const BYTES: usize = 4096;

struct Base {
    isa: &'static str,
    gcc: &'static str,
    /// For compiling, and for linking.
    flags: [&'static str; 2],
    machines: &'static [&'static str],
    /// The page that shows the table.
    page: &'static str,
}

/// Builds `c.elf` from OpenSSL's portable source where it has the cipher, and else from ours.
fn build(folder: &Folder, base: &Base, algorithm: &str) {
    let (own, option, theirs): (_, _, &[_]) = match algorithm {
        "aes-128-cbc" => (
            "openssl",
            "AES",
            &["aes/aes_core", "aes/aes_cbc", "modes/cbc128"],
        ),
        "bf-cbc" => ("openssl", "BF", &["bf/bf_enc", "bf/bf_skey"]),
        "des-ede3-cbc" => ("openssl", "DES", &["des/des_enc", "des/set_key"]),
        "idea-cbc" => ("openssl", "IDEA", &["idea/i_cbc", "idea/i_skey"]),
        "rc4" => ("openssl", "RC4", &["rc4/rc4_enc", "rc4/rc4_skey"]),
        "chacha20" => ("openssl", "CHACHA", &["chacha/chacha_enc"]),
        "sha256" => ("openssl", "SHA256", &["sha/sha256"]),
        _ => (algorithm.trim_end_matches("-cbc"), "OURS", &[]),
    };
    let openssl = openssl_src::source_dir();
    let gcc = |arguments: &[String]| {
        let output = Command::new(base.gcc)
            .args(["-O2", base.flags[0], "-DL_ENDIAN", "-DNDEBUG", "-I."])
            .args([
                "-ffunction-sections",
                &format!("-I{HERE}/shims"),
                "-isystem",
            ])
            .arg(openssl.join("include"))
            .args(arguments)
            .current_dir(folder.path(""))
            .output()
            .expect("the cross compiler is installed (see .ci/packages)");
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{algorithm}: {errors}");
    };
    let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));

    let mut arguments = words(&format!("-c -Wall -Wextra -Werror -DUSE_{option}"));
    arguments.extend(["main", own].map(|name| format!("{HERE}/{name}.c")));
    gcc(&arguments);
    let link = format!(
        "-static -nostdlib -Wl,{},--gc-sections -o c.elf",
        base.flags[1]
    );
    let mut arguments = words(&format!("{link} main.o {own}.o"));
    let source = |name| format!("{}/crypto/{name}.c", openssl.display());
    arguments.extend(theirs.iter().map(source));
    gcc(&arguments);
}

/// GCC's cycles for `message`: those of a whole run, less those of a run that only sets the key up.
fn c_cycles(folder: &Folder, target: &str, case: &Case, message: &[u8], expected: &[u8]) -> f64 {
    let mut header = [0; 49];
    header[..case.iv.len()].copy_from_slice(&case.iv);
    header[16..][..case.key.len()].copy_from_slice(&case.key);
    header[48] = case.decrypt.into();
    let cycles = |message: &[u8], expected: &[u8]| {
        folder.write("input", [&header, message].concat());
        let command = format!("$CYCLESMITH run {target} --stats stats.json c.elf < input");
        let written = folder.shell(&command).bytes();
        assert!(written.starts_with(expected), "{}", case.subject());
        let rows: serde_json::Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
        rows[0]["cycles"].as_f64().unwrap()
    };
    cycles(message, expected) - cycles(&[], &[])
}

fn within_a_tenth(base: &Base, cases: Vec<Case>) {
    let folder = Folder::new();
    let sbox = std::fs::read_to_string(MARS_SBOX).unwrap();
    let words = sbox.split_whitespace().map(|word| format!("0x{word},\n"));
    folder.write("mars_sbox.inc", String::from_iter(words));
    let message = bytes(1, BYTES);
    folder.write("message", &message);

    let headings = base
        .machines
        .iter()
        .map(|machine| format!(" Ours on `{machine}` | GCC | Ratio |"));
    let rule = "--:|".repeat(3 * base.machines.len());
    let mut table = format!(
        "| Cycles a byte |{}\n|---|{rule}",
        String::from_iter(headings)
    );
    let mut slow = Vec::new();
    for case in cases {
        if !case.decrypt {
            build(&folder, base, case.algorithm);
        }
        table += &format!("\n| `{}` |", case.subject());
        for machine in base.machines {
            let target = format!("--machine {machine} --isa {}", base.isa);
            let subject = if case.key.is_empty() {
                case.subject()
            } else {
                case.keyed()
            };
            let sim = format!("sim {subject} {target} --input message -o ours --format json");
            let ours = folder.run(&sim).rows()[0]["cycles"].as_f64().unwrap();
            let theirs = c_cycles(&folder, &target, &case, &message, &folder.read("ours"));
            let [ours, theirs] = [ours, theirs].map(|cycles| cycles / BYTES as f64);
            table += &format!(" {ours:.1} | {theirs:.1} | {:.2} |", ours / theirs);
            slow.extend((ours > 1.1 * theirs).then(|| format!("{} on {machine}", case.subject())));
        }
    }
    println!("\n{table}");
    assert!(slow.is_empty(), "{slow:#?}");

    let this_test = format!("our_{}_code", base.isa);
    let mut run = |script: &str| Ok(script.contains(&this_test).then(|| table.clone()));
    let page = manual::root().join(base.page);
    manual::follow(&page, &folder, &mut run).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn our_alpha_code_takes_at_most_a_tenth_more_cycles_than_gccs() {
    let base = Base {
        isa: "alpha",
        gcc: "alpha-linux-gnu-gcc",
        flags: ["-mcpu=ev6", "--no-relax"],
        machines: &["4w"],
        page: "docs/papers/burke.md",
    };
    within_a_tenth(&base, cases());
}

#[test]
fn our_rv64_code_takes_at_most_a_tenth_more_cycles_than_gccs() {
    let base = Base {
        isa: "rv64",
        gcc: "riscv64-linux-gnu-gcc",
        flags: ["-fno-pie", "--relax"],
        machines: &["u74", "p550"],
        page: "docs/ciphers/compiler.md",
    };
    let others = [
        Case::new("chacha20", 32, 16, false),
        Case::new("sha256", 0, 0, false),
    ];
    within_a_tenth(&base, cases().into_iter().chain(others).collect());
}
