//! Loading the provider, and its settings.

use cyclesmith_crypto::Backend;

use crate::support::Side::{Ours, Stock};
use crate::support::{Openssl, Site, module};

const LIST: &str = "list -cipher-algorithms -digest-algorithms -signature-algorithms";

fn offered(listing: &str) -> String {
    listing
        .lines()
        .filter(|line| line.ends_with("@ cyclesmith"))
        .collect::<String>()
        .to_uppercase()
}

#[test]
fn the_legacy_ciphers_and_rsa_follow_their_switches() {
    for (settings, legacy, rsa) in [("", false, true), ("legacy = yes\nrsa = no", true, false)] {
        for openssl in Openssl::both() {
            let site = Site::new(openssl, &format!("always = yes\n{settings}"));
            let offered = offered(&site.text(Ours, LIST));
            assert!(offered.contains("DES-EDE3-CBC") && offered.contains("AES-128-GCM"));
            for name in ["BF-CBC", "IDEA-CBC", "RC4"] {
                assert_eq!(offered.contains(name), legacy, "{name}");
            }
            assert_eq!(offered.contains("RSA"), rsa);
        }
    }
}

#[test]
fn the_defaults_offer_only_what_is_faster() {
    for openssl in Openssl::both() {
        let offered = offered(&Site::new(openssl, "").text(Ours, LIST));
        assert_eq!(
            offered.contains("AES-128-CTR"),
            Backend::Vaes.is_available()
        );
        assert_eq!(offered.contains("ED25519"), Backend::Avx2.is_available());
        for name in ["DES", "MD5", "SHA", "RSA", "RC4"] {
            assert!(!offered.contains(name), "{name}");
        }
    }
}

#[test]
fn settings_add_what_they_name_and_no_more() {
    let probes = [
        "AES-128-XTS",
        "AES-256-CTR",
        "DES-EDE3-CBC",
        "RC4",
        "MD5",
        "SHA2-256",
        "RSA",
    ];
    for (settings, expected) in [
        ("algorithms = sha256, rsaEncryption", "SHA2-256 RSA"),
        ("algorithms = hashes:3des", "DES-EDE3-CBC MD5 SHA2-256"),
        ("algorithms = AES-128-XTS rc4", "AES-128-XTS RC4"),
        ("algorithms = AES", "AES-128-XTS AES-256-CTR"),
        (
            "algorithms = all\nrsa = no",
            "AES-128-XTS AES-256-CTR DES-EDE3-CBC MD5 SHA2-256",
        ),
        ("rsa = yes\nlegacy = yes", "RC4 RSA"),
    ] {
        for openssl in Openssl::both() {
            let site = Site::new(openssl, settings);
            let output = site
                .command(Ours, LIST)
                .env("CYCLESMITH_DISABLE", "vaes")
                .output();
            let offered = offered(&String::from_utf8(output.unwrap().stdout).unwrap());
            let found: Vec<_> = probes
                .into_iter()
                .filter(|name| offered.contains(name))
                .collect();
            assert_eq!(found.join(" "), expected, "{settings}");
        }
    }
}

#[test]
fn a_cpu_without_our_kernels_is_left_to_openssl() {
    for openssl in Openssl::both() {
        let site = Site::new(openssl, "");
        let output = site
            .command(Ours, LIST)
            .env("CYCLESMITH_DISABLE", "all")
            .output()
            .unwrap();
        let listing = String::from_utf8(output.stdout).unwrap();
        assert!(listing.contains("@ default"));
        for name in ["AES", "SHA", "RSA", "DSA", "25519", "CHACHA"] {
            assert!(!offered(&listing).contains(name), "{name}");
        }
    }
}

#[test]
fn a_bad_setting_is_named() {
    for (setting, complaint) in [
        ("legacy = 100%s", "`legacy = 100%s`: write yes or no"),
        (
            "algorithms = AES, SHA3-256",
            "`algorithms` names `SHA3-256`, which",
        ),
        ("algorithms = RSA\nrsa = no", "names RSA, but `rsa = no`"),
        (
            "trace = no/such/folder",
            "`trace = no/such/folder`: No such file",
        ),
    ] {
        for openssl in Openssl::both() {
            let output = Site::new(openssl, setting).attempt(Ours, "list -providers");
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(errors.contains(complaint), "{errors}");
        }
    }
}

#[test]
fn it_loads_from_the_command_line_before_or_after_the_default_provider_or_alone() {
    for site in Site::both() {
        std::fs::copy(module(), site.path("cyclesmith.so")).unwrap();
        site.write("Stock.cnf", "");
        let path = format!("-provider-path {}", site.path("").display());
        let listing = site.text(
            Stock,
            &format!("list -providers {path} -provider cyclesmith"),
        );
        assert!(listing.contains("name: Cyclesmith"), "{listing}");
        let alone = site.text(Stock, &format!("{LIST} {path} -provider cyclesmith"));
        assert!(!offered(&alone).contains("RSA"));
        for (first, second) in [("cyclesmith", "default"), ("default", "cyclesmith")] {
            let load = format!(
                "{path} -provider {first} -provider {second} -propquery ?provider=cyclesmith"
            );
            site.run(
                Stock,
                &format!("genpkey {load} -algorithm RSA -pkeyopt bits:1024 -out key"),
            );
            let sign = "-sha256 -sign key Ours.cnf";
            let signature = site.run(Stock, &format!("dgst {load} {sign}"));
            assert_eq!(signature, site.run(Stock, &format!("dgst {sign}")));
        }
    }
}
