//! The public-key kernels. `sim` fails unless its result is the native library's.

use crate::support::{Folder, bytes};

const SUITE: [&str; 7] = [
    "rsa1024",
    "dh1024",
    "elgamal1024",
    "dsa1024",
    "ecdh-b163",
    "ec-elgamal-b163",
    "ecdsa-b163",
];
const WIDE: &str = "--machine pax --isa pax128";

/// The order of B-163, less one.
const LAST_SCALAR: &str = "040000000000000000000292fe77e70c12a4234c32";
const GENERATOR: &str = "0403f0eba16286a2d57ea0991168d4994637e8343e36\
                         00d51fbc6c71a0094fa2cdd545b11c5c0c797324f1";

fn result(call: &str, input: &[&[u8]]) -> Vec<u8> {
    let command = format!("sim {call} --input - -o -");
    Folder::new().pipe(&command, input.concat()).bytes()
}

fn scalar(value: u8) -> Vec<u8> {
    [&[0; 20][..], &[value]].concat()
}

/// Each run also makes every call of the kernel's sample on the compiled code.
#[test]
fn the_suite_runs_on_every_word_size_and_on_alpha() {
    let folder = Folder::new();
    let study = format!(
        "algorithms = {SUITE:?}\nmachines = 'pax'\nisas = ['pax32', 'pax64+ptlu', 'pax128']"
    );
    folder.write("study.toml", study);
    let rows = folder.run("sweep study.toml -o out --format json").rows();
    assert_eq!(rows.len(), 3 * SUITE.len());
    for sizes in rows.chunks(3) {
        let cycles = sizes.iter().map(|row| row["cycles"].as_u64().unwrap());
        assert!(cycles.is_sorted_by(|a, b| a > b), "{sizes:?}");
        assert!(sizes[0]["bytes"] == 0 && sizes[0]["cycles_per_byte"].is_null());
    }
    let page = String::from_utf8(folder.read("out/index.html")).unwrap();
    assert!(page.contains("cycles per operation") && !page.contains("cycles per byte"));
    for algorithm in SUITE {
        folder
            .run(&format!("sim {algorithm} --machine 4w"))
            .succeeds();
    }
}

#[test]
fn rsa_undoes_itself_and_refuses_a_number_past_the_modulus() {
    let large = [&[0x7f][..], &[0xff; 255]].concat();
    let sealed = result(&format!("rsa2048 {WIDE} --decrypt"), &[&large]);
    assert_ne!(sealed, large);
    let plain = result(&format!("rsa1024 {WIDE} --decrypt"), &[&large[..128]]);
    let again = result(&format!("rsa1024 {WIDE} --operation encrypt"), &[&plain]);
    assert_eq!(again, large[..128]);
    Folder::new()
        .pipe(
            &format!("sim rsa1024 {WIDE} --decrypt --input -"),
            [0xff; 128],
        )
        .fails(1, "out of range");
}

#[test]
fn a_signature_verifies_for_its_own_digest_alone() {
    for (algorithm, nonce) in [("dsa1024", &scalar(9)[1..]), ("ecdsa-b163", &scalar(9))] {
        // A digest of zeros makes one of the verifier's exponents zero.
        let (digest, verify) = ([0; 32], format!("{algorithm} {WIDE} --operation verify"));
        let signature = result(&format!("{algorithm} {WIDE}"), &[&digest, nonce]);
        assert_eq!(result(&verify, &[&digest, &signature]), [1]);
        assert_eq!(result(&verify, &[&bytes(1, 32), &signature]), [0]);
        assert_eq!(result(&verify, &[&digest, &vec![0; signature.len()]]), [0]);
    }
}

#[test]
fn the_first_and_last_scalars_work_with_the_users_key() {
    let keyed = format!(
        "ec-elgamal-b163 {WIDE} --key-hex {GENERATOR}{}",
        hex::encode(scalar(1))
    );
    for (seed, nonce) in [(1, scalar(1)), (2, hex::decode(LAST_SCALAR).unwrap())] {
        let message = bytes(seed, 16);
        let sealed = result(&keyed, &[&message, &nonce]);
        assert_eq!(result(&format!("{keyed} --decrypt"), &[&sealed]), message);
    }
}

#[test]
fn wrong_arguments_are_explained() {
    let folder = Folder::new();
    folder.write("short", [1; 5]);
    folder.write("off", [&[4][..], &[1; 42]].concat());
    let mismatched = format!("--key-hex {GENERATOR}{LAST_SCALAR}");
    for (flags, status, message) in [
        ("--bytes 64", 2, "leave out `--bytes`"),
        ("--iv 00", 2, "takes no IV"),
        ("--operation agre", 2, "did you mean `agree`"),
        ("--key-hex 00", 2, "point (43 bytes), then d (21 bytes)"),
        (&mismatched, 1, "another key's"),
        ("--input short", 1, "takes peer (43 bytes)"),
        ("--input off", 1, "curve"),
    ] {
        let command = format!("sim ecdh-b163 {WIDE} {flags}");
        folder.run(&command).fails(status, message);
    }
}

#[test]
fn only_the_software_multiplier_takes_addresses_from_a_secret() {
    let leaks = |target: &str| {
        let command = format!("explain ecdh-b163 {target} --format json");
        let mut rows = Folder::new().run(&command).rows();
        rows.retain(|row| row["section"].as_str().unwrap().starts_with("secret"));
        rows.len()
    };
    assert_eq!((leaks(WIDE), leaks("--machine 4w")), (0, 1));
}

#[test]
fn a_handshake_is_sized_from_the_kernels_cycles() {
    let folder = Folder::new();
    let cycles = |command: String| {
        let rows = folder.run(&format!("{command} --format json")).rows();
        rows[0]["cycles"].as_f64().unwrap()
    };
    let sizing = "plan --sizing server --processor pax --isa pax128 --client-auth";
    assert_eq!(
        cycles(format!("{sizing} --algorithm ecdh-b163")),
        cycles(format!("sim ecdh-b163 {WIDE}"))
            + 2.0 * cycles(format!("sim ecdsa-b163 {WIDE} --operation verify"))
    );
}
