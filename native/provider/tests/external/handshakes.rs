//! Every group and kind of certificate, with the provider at one end of a connection and not at the other.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::keys::generate;
use crate::support::Side::{self, Ours, Stock};
use crate::support::{Site, Work};

/// What the provider did in one connection whose server is on `side`.
fn connect(site: &Site, side: Side, options: &str) -> Work {
    let serve = format!(
        "s_server -naccept 1 -www -accept 127.0.0.1:0 -key key -cert certificate {options}"
    );
    let mut server = site
        .command(side, &serve)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let address = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(String::from));
    let other = if side == Ours { Stock } else { Ours };
    let fetch = format!(
        "s_client -quiet -verify_return_error -CAfile certificate -connect {} {options}",
        address.unwrap()
    );
    site.write("request", "GET / HTTP/1.0\r\n\r\n");
    let request = std::fs::File::open(site.path("request")).unwrap();
    let output = site.command(other, &fetch).stdin(request).output().unwrap();
    let has_page = output.stdout.starts_with(b"HTTP/1.0 200");
    if !has_page {
        server.kill().unwrap();
    }
    server.wait().unwrap();
    assert!(
        has_page,
        "{side:?}, {options}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    site.take_work()
}

fn certify(site: &Site, name: &str) {
    generate(site, Stock, name, "key");
    site.run(Stock, "req -x509 -key key -subj /CN=test -out certificate");
}

#[test]
fn every_group_is_served_at_either_end() {
    // Each with what the provider then holds.
    let groups = [
        ("X25519", "X25519"),
        ("P-256", "P-256"),
        ("P-384", "P-384"),
        ("P-521", ""),
        ("X448", ""),
        ("X25519MLKEM768", "X25519MLKEM768"),
        ("MLKEM512", "ML-KEM-512"),
        ("MLKEM768", "ML-KEM-768"),
        ("MLKEM1024", "ML-KEM-1024"),
        ("SecP256r1MLKEM768", "ML-KEM-768"),
    ];
    for site in Site::both() {
        certify(&site, "Ed25519");
        for (group, kind) in groups {
            let is_lattice = group.contains("MLKEM");
            let versions = match (is_lattice, site.openssl.major) {
                (true, 3) => continue,
                (true, _) => &["-tls1_3"][..],
                (false, _) => &["-tls1_3", "-tls1_2"],
            };
            for (side, version) in [Ours, Stock]
                .into_iter()
                .flat_map(|side| versions.iter().map(move |version| (side, version)))
            {
                let work = connect(&site, side, &format!("{version} -groups {group}"));
                let operation = match (is_lattice, side) {
                    (false, _) => "agree",
                    (true, Ours) => "encapsulate",
                    (true, Stock) => "decapsulate",
                };
                let bytes = work.bytes(&format!("{kind} {operation}"));
                assert_eq!(bytes > 0, !kind.is_empty(), "{group} {version}: {work:?}");
            }
        }
    }
}

#[test]
fn every_certificate_is_served_at_either_end() {
    for site in Site::both() {
        let names = [
            "Ed25519",
            "P-256",
            "P-384",
            "ML-DSA-44",
            "ML-DSA-65",
            "ML-DSA-87",
        ];
        for name in &names[..if site.openssl.major == 4 { 6 } else { 3 }] {
            certify(&site, name);
            for (side, operation) in [(Ours, "sign"), (Stock, "verify")] {
                let work = connect(&site, side, "-ciphersuites TLS_CHACHA20_POLY1305_SHA256");
                for what in [
                    format!("{name} {operation}"),
                    "ChaCha20-Poly1305 decrypt".into(),
                ] {
                    assert!(work.bytes(&what) > 0, "{what}: {work:?}");
                }
            }
        }
    }
}
