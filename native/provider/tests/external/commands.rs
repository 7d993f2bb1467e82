//! `openssl enc`, `dgst`, `speed` and the commands that use ciphers and hashes on the way.

use crate::support::Side::{Ours, Stock};
use crate::support::{HASHES, Site, message};

#[test]
fn enc_gives_the_same_bytes_for_any_buffer_size() {
    let plain = message(20_011);
    for site in Site::both() {
        site.write("plain", &plain);
        // `enc` has no AEAD or XTS.
        let ciphers = site
            .openssl
            .ciphers()
            .filter(|n| !["GCM", "Poly1305", "XTS"].iter().any(|m| n.contains(m)));
        for name in ciphers {
            let enc = format!("enc -{name} -k password -pbkdf2 -iter 2 -S 0011223344556677");
            let sealed = site.run(Stock, &format!("{enc} -in plain"));
            site.write("sealed", &sealed);
            for size in [81, 8192] {
                assert!(site.run(Ours, &format!("{enc} -bufsize {size} -in plain")) == sealed);
                assert!(site.run(Ours, &format!("{enc} -bufsize {size} -d -in sealed")) == plain);
            }
            let work = site.take_work();
            assert_eq!(
                work.bytes(&format!("{name} encrypt")),
                2 * plain.len(),
                "{work:?}"
            );
            assert_eq!(work.bytes(&format!("{name} decrypt")), 2 * sealed.len());
        }
    }
}

#[test]
fn aes_gives_the_same_bytes_on_every_backend() {
    let (key, iv) = ("0123456789abcdef".repeat(2), "fe".repeat(16));
    for site in Site::both() {
        site.write("data", message(1001));
        let modes = ["ecb", "cbc", "ctr"]
            .map(|mode| format!("enc -aes-128-{mode} -K {key} -iv {iv} -bufsize 99 -in data"));
        let gmac = format!(
            "mac -cipher aes-128-gcm -macopt hexkey:{key} -macopt hexiv:{iv} -in data GMAC"
        );
        for command in modes.iter().chain([&gmac]) {
            let expected = site.run(Stock, command);
            for mask in ["avx512", "vaes", "avx", "all"] {
                let output = site
                    .command(Ours, command)
                    .env("CYCLESMITH_DISABLE", mask)
                    .output();
                assert!(
                    output.unwrap().stdout == expected,
                    "{command} without {mask}"
                );
            }
        }
        assert_eq!(site.take_work().bytes("AES-128-CTR encrypt"), 4 * 1001);
    }
}

#[test]
fn a_wrong_password_is_reported_in_openssls_words() {
    for site in Site::both() {
        site.write("sealed", message(32));
        let output = site.attempt(
            Ours,
            "enc -d -aes-128-cbc -nosalt -pbkdf2 -k wrong -in sealed",
        );
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success());
        assert!(
            errors.contains("Provider routines:cyclesmith:bad decrypt"),
            "{errors}"
        );
    }
}

#[test]
fn dgst_gives_the_same_digests_and_macs() {
    for site in Site::both() {
        site.write("data", message(100_003));
        for name in HASHES.split(' ') {
            site.same(&format!("dgst -{name} data"));
            site.same(&format!("dgst -{name} -hmac key data"));
            assert!(
                site.take_work().bytes(&format!("{name} hash")) >= 200_006,
                "{name}"
            );
        }
    }
}

#[test]
fn what_is_built_on_our_algorithms_or_beside_them_still_works() {
    let (key, iv) = ("01".repeat(16), "02".repeat(16));
    for site in Site::both() {
        site.write("data", message(1000));
        for command in [
            format!("mac -cipher aes-128-cbc -macopt hexkey:{key} -in data CMAC"),
            format!(
                "mac -cipher aes-128-gcm -macopt hexkey:{key} -macopt hexiv:{iv} -in data GMAC"
            ),
            format!("kdf -keylen 40 -kdfopt digest:sha384 -kdfopt hexkey:{key} HKDF"),
            format!("enc -aes-128-cfb -K {key} -iv {iv} -in data"),
            format!("enc -chacha20 -K {key}{key} -iv {iv} -in data"),
            "dgst -sha3-256 data".into(),
        ] {
            site.same(&command);
        }
        assert_ne!(site.run(Ours, "rand 100"), site.run(Ours, "rand 100"));
    }
}

#[test]
fn speed_runs_our_code() {
    std::thread::scope(|scope| {
        for site in Site::both() {
            scope.spawn(move || {
                for (arguments, work) in [
                    ("-evp aes-128-gcm", "AES-128-GCM encrypt"),
                    ("-decrypt -evp aes-128-gcm", "AES-128-GCM decrypt"),
                    ("-evp aes-128-xts", "AES-128-XTS encrypt"),
                    ("-evp sha256", "SHA2-256 hash"),
                    ("rsa2048", "RSA sign"),
                ] {
                    site.run(
                        Ours,
                        &format!("speed -elapsed -seconds 1 -bytes 16384 {arguments}"),
                    );
                    assert!(site.take_work().bytes(work) > 0, "{arguments}");
                }
            });
        }
    });
}
