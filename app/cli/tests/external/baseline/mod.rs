//! A speedup means nothing over a weak baseline, so our plain Alpha code is held to GCC's.
//! With `--nocapture`, this prints the table in `docs/burke.md`.

use std::process::Command;

use crate::support::suite::{Case, cases};
use crate::support::{Folder, bytes};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/external/baseline");
const MARS_SBOX: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../../shared/data/constants/mars-sbox.txt"
);
const TARGET: &str = "--machine 4w --isa alpha";
const BYTES: usize = 4096;

/// Builds `c.elf` from OpenSSL's portable source where it has the cipher, and else from ours.
fn build(folder: &Folder, algorithm: &str) {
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
        _ => (algorithm.trim_end_matches("-cbc"), "OURS", &[]),
    };
    let openssl = openssl_src::source_dir();
    let gcc = |arguments: &[String]| {
        let output = Command::new("alpha-linux-gnu-gcc")
            .args(["-O2", "-mcpu=ev6", "-DL_ENDIAN", "-DNDEBUG", "-I."])
            .args([
                "-ffunction-sections",
                &format!("-I{HERE}/shims"),
                "-isystem",
            ])
            .arg(openssl.join("include"))
            .args(arguments)
            .current_dir(folder.path(""))
            .output()
            .expect("alpha-linux-gnu-gcc is installed (see .ci/packages)");
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{algorithm}: {errors}");
    };
    let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));

    let mut arguments = words(&format!("-c -Wall -Wextra -Werror -DUSE_{option}"));
    arguments.extend(["main", own].map(|name| format!("{HERE}/{name}.c")));
    gcc(&arguments);
    let link = "-static -nostdlib -Wl,--no-relax,--gc-sections -o c.elf";
    let mut arguments = words(&format!("{link} main.o {own}.o"));
    let source = |name| format!("{}/crypto/{name}.c", openssl.display());
    arguments.extend(theirs.iter().map(source));
    gcc(&arguments);
}

/// GCC's cycles for `message`: those of a whole run, less those of a run that only sets the key up.
fn c_cycles(folder: &Folder, case: &Case, message: &[u8]) -> f64 {
    let mut header = [0; 41];
    header[..case.iv.len()].copy_from_slice(&case.iv);
    header[16..][..case.key.len()].copy_from_slice(&case.key);
    header[40] = case.decrypt.into();
    let cycles = |message: &[u8]| {
        folder.write("input", [&header, message].concat());
        let command = format!("$CYCLESMITH run {TARGET} --stats stats.json c.elf < input");
        let written = folder.shell(&command).bytes();
        assert!(written == case.expected(message), "{}", case.subject());
        let rows: serde_json::Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
        rows[0]["cycles"].as_f64().unwrap()
    };
    cycles(message) - cycles(&[])
}

#[test]
fn our_alpha_code_takes_at_most_a_tenth_more_cycles_than_gccs() {
    let folder = Folder::new();
    let sbox = std::fs::read_to_string(MARS_SBOX).unwrap();
    let words = sbox.split_whitespace().map(|word| format!("0x{word},\n"));
    folder.write("mars_sbox.inc", String::from_iter(words));
    let message = bytes(1, BYTES);
    folder.write("message", &message);

    let mut slow = Vec::new();
    for case in cases() {
        if !case.decrypt {
            build(&folder, case.algorithm);
        }
        let theirs = c_cycles(&folder, &case, &message);
        let sim = format!(
            "sim {} {TARGET} --input message --format json",
            case.keyed()
        );
        let ours = folder.run(&sim).rows()[0]["cycles"].as_f64().unwrap();
        let line = format!(
            "{:24} ours {:6.1}  GCC {:6.1} cycles a byte: {:.2}x",
            case.subject(),
            ours / BYTES as f64,
            theirs / BYTES as f64,
            ours / theirs
        );
        println!("{line}");
        slow.extend((ours > 1.1 * theirs).then_some(line));
    }
    assert!(slow.is_empty(), "{slow:#?}");
}
