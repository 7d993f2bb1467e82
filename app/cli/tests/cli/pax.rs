//! The symmetric ciphers on PAX.

use crate::suite::check;
use crate::support::suite::Case;
use crate::support::{Folder, bytes, manual};

/// Each with the length of its key and of its IV.
const CIPHERS: [(&str, usize, usize); 11] = [
    ("aes-128-cbc", 16, 16),
    ("aes-256-ctr", 32, 16),
    ("des-cbc", 8, 8),
    ("des-ede3-cbc", 24, 8),
    ("idea-cbc", 16, 8),
    ("bf-cbc", 16, 8),
    ("rc4", 16, 0),
    ("rc5-cbc", 16, 8),
    ("rc6-cbc", 16, 16),
    ("mars-cbc", 16, 16),
    ("twofish-cbc", 16, 16),
];

/// Every run also passes the kernel's vectors, which go both ways, so directions can take turns.
fn check_word_size(bits: usize) {
    // Long enough for RC4 to pass the end of its table.
    let message = bytes(3, 272);
    let ciphers = CIPHERS
        .into_iter()
        .chain([("serpent-cbc", 16 + bits / 9, 16)]);
    for (algorithm, key, iv) in ciphers {
        for (extension, decrypt) in [("", bits == 64), ("+ptlu", bits != 64)] {
            let case = Case::new(algorithm, key, iv, decrypt);
            let isa = format!("pax{bits}{extension}");
            check(&case, "pax", &isa, &message, &case.expected(&message));
        }
    }
}

#[test]
fn every_cipher_agrees_with_the_library_at_32_bits() {
    check_word_size(32);
}

#[test]
fn every_cipher_agrees_with_the_library_at_64_bits() {
    check_word_size(64);
}

#[test]
fn every_cipher_agrees_with_the_library_at_128_bits() {
    check_word_size(128);
}

#[test]
fn rc5_and_serpent_agree_on_the_other_bases() {
    let message = bytes(4, 48);
    for (algorithm, key, iv, machine, isa) in [
        ("rc5-cbc", 16, 8, "4w", "alpha"),
        ("rc5-ctr", 255, 8, "4w", "alpha+burke"),
        ("rc5-ecb", 5, 0, "cm-4wc", "cryptomaniac"),
        ("serpent-cbc", 32, 16, "4w", "alpha"),
        ("serpent-ctr", 17, 16, "4w", "alpha+burke"),
    ] {
        let case = Case::new(algorithm, key, iv, machine == "cm-4wc");
        check(&case, machine, isa, &message, &case.expected(&message));
    }
}

#[test]
fn aes_with_ptlu_is_within_the_papers_cycles() {
    for (bits, most) in [(32, 384), (64, 308), (128, 144)] {
        let sim = format!("sim aes-128-ecb --machine pax --isa pax{bits}+ptlu --format json");
        let cycles = Folder::new().run(&sim).rows()[0]["cycles"]
            .as_u64()
            .unwrap();
        assert!(cycles <= most * (4096 / 16), "{bits} bits: {cycles}");
    }
}

#[test]
fn ptlu_does_what_the_papers_figure_2_shows() {
    let folder = Folder::new();
    folder.write(
        "figure.kernel",
        r#"
        entry look(input: &[u8; 4], output: &mut [u8; 12]) {
            for i in 0..256 {
                instruction("ptw", 0xa0b0c000 + i, i, 6, 0);
                instruction("ptw", 0x7700 + (i ^ 0x80), i << 8, 3, 1);
            }
            let x = load_le(u32, input).word;
            store_le(output, [
                instruction("ptlu.4", x, 6, 2, 0).u32,
                instruction("ptlu.1", x, 3, 0, 1).u32,
                instruction("ptlu.2", x, 3, 3, 2).u32,
            ]);
        }
        test "one lookup, four, and two that wrap" {
            look(input = hex"10 11 12 13", output = hex"12c0b0a0 90919293 93779177");
        }
        "#,
    );
    let sim = "sim figure.kernel --machine pax --operation look --input - -o -";
    let output = folder.pipe(sim, [1, 2, 3, 4]).bytes();
    assert_eq!(hex::encode(output), "03c0b0a08182838484778277");
}

#[test]
fn two_keys_that_overwrite_each_others_tables_are_refused() {
    let folder = Folder::new();
    folder.write(
        "twice.kernel",
        "import twofish as first;
         import twofish as second;
         const KEY_BYTES = 32;
         type Block = first.Block;
         fn setup(key: &[u8]) { first.setup(key[..16]); second.setup(key[16..]) }
         fn encrypt(block: Block) -> Block { second.encrypt(first.encrypt(block)) }
         fn decrypt(block: Block) -> Block { first.decrypt(second.decrypt(block)) }
         include ecb(cipher = self);",
    );
    let sim = "sim twice.kernel --bytes 32 -o -";
    folder
        .run(&format!("{sim} --machine pax"))
        .fails(1, "--param on_chip=0");
    assert_eq!(
        folder
            .run(&format!("{sim} --machine pax --param on_chip=0"))
            .bytes(),
        folder.run(&format!("{sim} --machine 4w")).bytes()
    );
}

#[test]
fn the_papers_findings_are_measurements_that_anybody_can_repeat() {
    let folder = Folder::new();
    let rows = manual::reproduce("pax", &folder);
    assert!(rows.iter().all(|row| row["ours"].is_number()));
    let ours = |item: &str| {
        rows.iter().find(|row| row["item"] == item).unwrap()["ours"]
            .as_f64()
            .unwrap()
    };
    // These follow from the ciphers' specifications.
    for (item, count) in [
        ("Table 3: RC6 integer multiply", 40.0),
        ("Table 3: MARS variable rotate", 32.0),
        ("Table 4: AES lookups", 160.0),
        ("Table 4: 3DES lookups", 384.0),
        ("Table 4: RC4 writes", 2.0),
    ] {
        assert_eq!(ours(item), count, "{item}");
    }
    let cycles = |bytes: u32| {
        let sim =
            format!("sim aes-128-ecb --machine pax --isa pax32 --bytes {bytes} --format json");
        folder.run(&sim).rows()[0]["cycles"].as_f64().unwrap()
    };
    assert_eq!(ours("Table 11: AES at 32 bits"), cycles(48) - cycles(32));
    let agreement = folder.run("sim ecdh-b163 --machine pax --isa pax32 --format json");
    assert_eq!(
        ours("Figure 5: ECC, one result, 1/1/1"),
        1e9 / agreement.rows()[0]["cycles"].as_f64().unwrap()
    );
    for figure in [3, 5, 6, 7, 8] {
        assert!(
            folder
                .read(&format!("out/pax-figure-{figure}.svg"))
                .starts_with(b"<svg")
        );
    }
}
