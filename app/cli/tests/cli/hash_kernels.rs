//! The hash kernels, compiled and simulated, against the native library.

use cyclesmith_study::sim::{self, Build, Job, Subject};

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

/// A job is held to the native library, and a run to the job.
#[test]
fn sponges_and_poly1305_are_right_around_a_blocks_end() {
    for isa in ["rv32", "rv32+zbb", "rv64"] {
        let target = sim::target("cva6", Some(isa), &[]).unwrap();
        for (name, block) in [
            ("sha3-224", 144),
            ("shake256", 136),
            ("ascon-xof128", 8),
            ("poly1305", 16),
        ] {
            let build = Build::new(&Subject::find(name).unwrap(), &target).unwrap();
            for length in [0, 1, block - 8, block - 1, block, block + 1, 2 * block + 7] {
                let place = format!("{name} of {length} on {isa}");
                let job = Job::standard(&build.kernel, length, false).expect(&place);
                assert!(build.run(&job).expect(&place).output.len() >= 16);
            }
        }
    }
}

#[test]
fn a_sponge_takes_pieces_and_gives_many_blocks() {
    let folder = Folder::new();
    let kernel = "import sponge;
        entry hash(input: &[u8; 300..], output: &mut [u8; 341]) {
            buffer s: sponge.Lanes;
            sponge.start(s);
            let mut at: word = 0;
            for (from, to) in [(0, 3), (3, 16), (16, 16), (16, 171), (171, 176)] {
                at = sponge.absorb(sponge.SHAKE128, s, at, &input[from..to]);
            }
            sponge.finish(sponge.SHAKE128, s, sponge.absorb(sponge.SHAKE128, s, at, &input[176..]));
            sponge.squeeze(sponge.SHAKE128, s, &mut output[..168]);
            sponge.squeeze(sponge.SHAKE128, s, &mut output[168..]);
        }";
    folder.write("k.kernel", kernel);
    folder.write("in", bytes(7, 345));
    let expected = |name: &str| {
        folder
            .run(&format!("hash -a {name} --length 2728 in"))
            .text()
    };
    for (subject, name) in [
        ("k.kernel", "shake128"),
        ("ascon-xof128 --param output_bytes=341", "ascon-xof128"),
    ] {
        let output = folder.run(&format!("sim {subject} --machine ibex --input in -o -"));
        assert_eq!(
            format!("{}  in\n", hex::encode(output.bytes())),
            expected(name)
        );
    }
}
