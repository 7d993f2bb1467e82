//! The hash kernels, compiled and simulated, against the native library.

use crate::support::{Folder, bytes};

fn check(algorithm: &str, target: &str, length: usize) {
    let folder = Folder::new();
    folder.write("in", bytes(7, length));
    let listed = folder.run(&format!("hash -a {algorithm} in")).text();
    let command = format!("sim {algorithm} {target} --input in -o -");
    let digest = hex::encode(folder.run(&command).bytes());
    assert_eq!(listed, format!("{digest}  in\n"), "{command} on {length}");
}

#[test]
fn every_hash_gives_the_librarys_digest_on_every_word_size() {
    for algorithm in ["md5", "sha1", "sha256", "sha384", "sha512"] {
        for target in [
            "4w --isa alpha",
            "4w",
            "pax --isa pax32",
            "pax --isa pax64+ptlu",
            "pax --isa pax128",
        ] {
            check(algorithm, &format!("--machine {target}"), 300);
        }
    }
}

#[test]
fn padding_is_right_where_it_takes_another_block() {
    for (algorithm, lengths) in [
        ("md5", [0, 55, 56, 64]),
        ("sha224", [1, 55, 56, 63]),
        ("sha512-224", [0, 111, 112, 128]),
    ] {
        for length in lengths {
            check(algorithm, "--machine 4w", length);
        }
    }
}

/// `sim` fails unless its result is the native library's.
#[test]
fn hmac_takes_a_key_of_up_to_a_block() {
    let keyed = |length| {
        let key = hex::encode(bytes(1, length));
        Folder::new().run(&format!(
            "sim hmac-sha1 --machine pax --bytes 70 --key-hex {key}"
        ))
    };
    keyed(64).succeeds();
    keyed(65).fails(2, "0 to 64 bytes");
}

#[test]
fn explain_gives_time_by_function() {
    let rows = Folder::new()
        .run("explain sha1 --machine 4w --bytes 1KiB --format json")
        .rows();
    let values = |section: &'static str| {
        let found = rows.iter().filter(move |row| row["section"] == section);
        found.map(|row| {
            (
                row["item"].as_str().unwrap(),
                row["value"].as_f64().unwrap(),
            )
        })
    };
    let value = |section, item| values(section).find(|found| found.0 == item).unwrap().1;
    let cycles = value("run", "cycles");
    let own: f64 = values("function_own_cycles").map(|(_, own)| own).sum();
    assert_eq!((own, value("function_cycles", "hash")), (cycles, cycles));
    assert!(value("function_cycles", "compress") > 0.9 * cycles);
    assert_eq!(values("setup_share").count(), 0);
}

#[test]
fn compare_takes_a_kernel_with_no_native_twin() {
    let folder = Folder::new();
    folder.write("mine.kernel", folder.run("show md5").bytes());
    let rows = folder
        .run("compare mine.kernel --sim-bytes 64 --format json")
        .rows();
    assert!(rows.iter().all(|row| row["kind"] == "simulated"));
    let row = rows.iter().find(|row| row["target"] == "4w").unwrap();
    assert_eq!(
        (&row["operation"], &row["bytes"]),
        (&"hash".into(), &64.into())
    );
    folder
        .run("compare mine.kernel --sim-bytes 0")
        .fails(2, "only on the modelled machines");
}
