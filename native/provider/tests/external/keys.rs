//! The curves and the lattices through the `openssl` program: what the library serves, and what it hands over.

use crate::support::Side::{self, Ours, Stock};
use crate::support::{Site, message};

const KEMS: [&str; 3] = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"];
const DSAS: [&str; 3] = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"];

/// The names that this OpenSSL knows.
fn known(site: &Site, names: &[&'static str]) -> Vec<&'static str> {
    let is_known = |name: &&str| site.openssl.major == 4 || !name.starts_with("ML-");
    names.iter().copied().filter(is_known).collect()
}

/// Writes `file` and `file.pub`.
pub(crate) fn generate(site: &Site, side: Side, name: &str, file: &str) {
    let algorithm = match name.starts_with("P-") {
        true => format!("EC -pkeyopt group:{name}"),
        false => name.into(),
    };
    site.run(side, &format!("genpkey -algorithm {algorithm} -out {file}"));
    site.run(side, &format!("pkey -in {file} -pubout -out {file}.pub"));
}

#[track_caller]
fn assert_did(site: &Site, name: &str, operation: &str, is_ours: bool) {
    let work = site.take_work();
    let did = work.bytes(&format!("{name} {operation}")) > 0;
    assert_eq!(
        did, is_ours,
        "{name} {operation} in {}: {work:?}",
        site.openssl.major
    );
}

#[test]
fn our_keys_pass_openssls_checks_and_read_alike() {
    let names = [
        &["X25519", "Ed25519", "P-256", "P-384", "P-521"][..],
        &KEMS,
        &DSAS,
    ]
    .concat();
    for site in Site::both() {
        for name in known(&site, &names) {
            generate(&site, Ours, name, "key");
            assert_did(&site, name, "keygen", name != "P-521");
            assert_eq!(site.same("pkey -in key -check -noout"), b"Key is valid\n");
            site.same("pkey -in key -text -outform PEM");
            assert_eq!(site.run(Stock, "pkey -in key"), site.read("key"));
        }
    }
}

#[test]
fn signatures_pass_both_ways_and_changed_ones_fail() {
    // The key, the options of `pkeyutl`, and whether the library can follow them.
    let cases = [
        ("Ed25519", "-rawin", true),
        ("P-256", "-rawin -digest sha256", true),
        ("P-256", "-rawin -digest sha512", true),
        ("P-256", "-pkeyopt digest:sha384", true),
        ("P-256", "", true),
        ("P-256", "-rawin -digest sha3-256", false),
        ("P-384", "-rawin -digest sha1", true),
        ("P-521", "-rawin -digest sha512", false),
        ("ML-DSA-44", "-rawin", true),
        ("ML-DSA-65", "-rawin -pkeyopt context-string:abc", true),
        ("ML-DSA-87", "-rawin", true),
        (
            "ML-DSA-44",
            "-rawin -pkeyopt context-string:abc -pkeyopt deterministic:1",
            false,
        ),
    ];
    for site in Site::both() {
        site.write("message", message(48));
        site.write("other", [&message(47)[..], b"x"].concat());
        for (name, options, is_ours) in cases
            .into_iter()
            .filter(|case| !known(&site, &[case.0]).is_empty())
        {
            generate(&site, Stock, name, "key");
            let verify =
                format!("pkeyutl -verify -pubin -inkey key.pub {options} -sigfile signature -in");
            for (signer, verifier, operation) in [(Ours, Stock, "sign"), (Stock, Ours, "verify")] {
                site.run(
                    signer,
                    &format!("pkeyutl -sign -inkey key {options} -in message -out signature"),
                );
                site.run(verifier, &format!("{verify} message"));
                assert_did(&site, name, operation, is_ours);
            }
            assert!(
                !site
                    .attempt(Ours, &format!("{verify} other"))
                    .status
                    .success()
            );
            site.take_work();
        }
    }
}

#[test]
fn settings_that_decide_a_result_give_openssls() {
    let [_, site] = Site::both();
    site.write("message", message(64));
    for (name, command) in [
        (
            "P-256",
            "-sign -rawin -digest sha256 -pkeyopt nonce-type:1 -in message",
        ),
        (
            "Ed25519",
            "-sign -rawin -pkeyopt instance:Ed25519ph -in message",
        ),
        (
            "Ed25519",
            "-sign -rawin -pkeyopt instance:Ed25519ctx -pkeyopt context-string:abc -in message",
        ),
        (
            "ML-DSA-44",
            "-sign -rawin -pkeyopt mu:1 -pkeyopt deterministic:1 -in message",
        ),
        (
            "P-256",
            "-derive -peerkey key.pub -pkeyopt kdf-type:X963KDF -pkeyopt kdf-digest:SHA256 -pkeyopt kdf-outlen:40",
        ),
        (
            "ML-KEM-768",
            &format!("-encap -secret secret -pkeyopt hexikme:{}", "07".repeat(32)),
        ),
    ] {
        generate(&site, Stock, name, "key");
        site.same(&format!("pkeyutl -inkey key {command}"));
    }
    for (name, len) in [("ML-KEM-512", 64), ("ML-DSA-44", 32)] {
        site.same(&format!(
            "genpkey -algorithm {name} -pkeyopt hexseed:{}",
            "07".repeat(len)
        ));
    }
}

#[test]
fn secrets_are_openssls() {
    for site in Site::both() {
        for name in ["X25519", "P-256", "P-384", "P-521"] {
            generate(&site, Stock, name, "key");
            generate(&site, Stock, name, "peer");
            site.same("pkeyutl -derive -inkey key -peerkey peer.pub");
            assert_did(&site, name, "agree", name != "P-521");
        }
        // A form that the library would forget makes a stock key, whose numbers it still takes.
        generate(&site, Stock, "P-256", "key");
        site.run(Stock, "ec -in key -conv_form compressed -out compressed");
        site.same("pkeyutl -derive -inkey compressed -peerkey key.pub");
        assert_did(&site, "P-256", "agree", true);
        assert!(
            !site
                .attempt(Ours, "pkeyutl -derive -inkey key -peerkey peer.pub")
                .status
                .success()
        );

        for name in known(&site, &KEMS) {
            generate(&site, Stock, name, "key");
            for (sender, receiver, operation) in
                [(Ours, Stock, "encapsulate"), (Stock, Ours, "decapsulate")]
            {
                site.run(
                    sender,
                    "pkeyutl -encap -pubin -inkey key.pub -out sent -secret sealed",
                );
                site.run(
                    receiver,
                    "pkeyutl -decap -inkey key -in sent -secret opened",
                );
                assert_eq!(site.read("sealed"), site.read("opened"));
                assert_did(&site, name, operation, true);
            }
            site.write("sent", message(site.read("sent").len()));
            site.same("pkeyutl -decap -inkey key -in sent");
            site.take_work();
        }
    }
}

#[test]
fn certificates_pass_both_ways() {
    for site in Site::both() {
        for name in known(&site, &["Ed25519", "P-256", "P-384", "ML-DSA-65"]) {
            generate(&site, Ours, name, "key");
            for (issuer, checker) in [(Ours, Stock), (Stock, Ours)] {
                site.run(issuer, "req -x509 -key key -subj /CN=test -out certificate");
                site.run(
                    checker,
                    "verify -check_ss_sig -CAfile certificate certificate",
                );
            }
            assert_did(&site, name, "verify", true);
        }
    }
}

#[test]
fn speed_runs_our_keys() {
    for site in Site::both() {
        site.run(Ours, "speed -seconds 1 ecdhx25519");
        assert_did(&site, "X25519", "agree", true);
    }
}
