//! RSA: the signatures that we make, and everything else that must still reach OpenSSL's code.

use crate::libcrypto::{Library, Owned, Word, call, must};
use crate::support::Side::{Ours, Stock};
use crate::support::{HASHES, Site, message};

/// With `key`, `public` and `data`.
fn sites(options: &str) -> [Site; 2] {
    let sites = Site::both();
    let key = sites[0].run(Stock, &format!("genpkey {options}"));
    for site in &sites {
        site.write("key", &key);
        site.write("data", message(5000));
        site.write("public", site.same("pkey -in key -pubout"));
    }
    sites
}

/// Signs with the provider loaded, verifies on both sides, and says whether we made the signature.
#[track_caller]
fn sign_and_verify(site: &Site, options: &str) -> bool {
    site.run(
        Ours,
        &format!("dgst -sign key {options} -out signature data"),
    );
    for side in [Ours, Stock] {
        let verify = format!("dgst -verify public {options} -signature signature");
        site.run(side, &format!("{verify} data"));
        assert!(
            !site
                .attempt(side, &format!("{verify} key"))
                .status
                .success()
        );
    }
    site.take_work().bytes("RSA sign") > 0
}

#[test]
fn pkcs1_signatures_are_ours_and_equal_openssls() {
    for site in sites("-algorithm RSA") {
        for name in HASHES.split(' ') {
            site.same(&format!("dgst -{name} -sign key data"));
            site.write(
                "digest",
                site.run(Stock, &format!("dgst -{name} -binary data")),
            );
            site.same(&format!(
                "pkeyutl -sign -inkey key -in digest -pkeyopt digest:{name}"
            ));
            site.same(&format!(
                "pkeyutl -sign -inkey key -in data -rawin -digest {name}"
            ));
            site.write(
                "signature",
                site.same("pkeyutl -sign -inkey key -in digest"),
            );
            site.same("pkeyutl -verifyrecover -inkey key -in signature");
            site.same("pkeyutl -verify -pubin -inkey public -in digest -sigfile signature");
            assert_eq!(site.take_work().bytes("RSA sign"), 4 * 256, "{name}");
        }
    }
}

#[test]
fn pss_signatures_are_ours_with_the_salt_that_was_asked_for() {
    for bits in [2048, 2049] {
        for site in sites(&format!("-algorithm RSA -pkeyopt bits:{bits}")) {
            let pss = "-sha384 -sigopt rsa_padding_mode:pss";
            let by_default = if site.openssl.major == 3 { 206 } else { 48 };
            for (asked, len) in [
                ("", by_default),
                ("digest", 48),
                ("max", 206),
                ("7", 7),
                ("0", 0),
            ] {
                let salt = "-sigopt rsa_pss_saltlen:";
                let option = if asked.is_empty() { "" } else { salt };
                assert!(sign_and_verify(&site, &format!("{pss} {option}{asked}")));
                let verify =
                    format!("dgst -verify public {pss} {salt}{len} -signature signature data");
                site.run(Stock, &verify);
            }
        }
    }
}

#[test]
fn other_paddings_and_hashes_reach_openssl() {
    for site in sites("-algorithm RSA") {
        for options in [
            "-sha3-256",
            "-sha256 -sigopt rsa_padding_mode:x931",
            "-sha256 -sigopt rsa_padding_mode:pss -sigopt rsa_mgf1_md:sha1 -sigopt rsa_pss_saltlen:9",
        ] {
            assert!(!sign_and_verify(&site, options), "{options}");
        }
        site.write("short", message(33));
        for padding in ["pkcs1", "oaep"] {
            let options = format!("-inkey key -pkeyopt rsa_padding_mode:{padding}");
            site.run(
                Ours,
                &format!("pkeyutl -encrypt {options} -in short -out sealed"),
            );
            assert_eq!(
                site.same(&format!("pkeyutl -decrypt {options} -in sealed")),
                message(33)
            );
        }
        for refused in [
            "pkeyutl -sign -inkey key -in short -pkeyopt digest:sha256",
            "dgst -sign key -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:223 data",
        ] {
            let [ours, stock] = [Ours, Stock].map(|side| site.attempt(side, refused));
            assert_eq!(
                (ours.status.code(), stock.status.code()),
                (Some(1), Some(1)),
                "{refused}"
            );
        }
    }
}

#[test]
fn other_keys_reach_openssl() {
    for options in [
        "-algorithm RSA -pkeyopt primes:3",
        "-algorithm RSA -pkeyopt bits:512",
        "-algorithm RSA-PSS -pkeyopt bits:1024",
        "-algorithm EC -pkeyopt group:P-256",
    ] {
        for site in sites(options) {
            assert!(!sign_and_verify(&site, "-sha256"), "{options}");
        }
    }
}

#[test]
fn genpkey_req_and_the_commands_around_certificates_work() {
    for site in Site::both() {
        site.write("data", message(300));
        site.run(
            Ours,
            "genpkey -algorithm RSA -aes256 -pass pass:secret -out locked",
        );
        site.write(
            "key",
            site.same("pkey -in locked -passin pass:secret -check -traditional"),
        );
        site.same("rsa -in key -text -modulus");
        site.take_work();
        site.write("request", site.same("req -new -key key -subj /CN=leaf"));
        site.run(
            Ours,
            "req -x509 -newkey rsa:2048 -noenc -keyout ca.key -subj /CN=ca -out ca \
            -addext basicConstraints=CA:true -sigopt rsa_padding_mode:pss",
        );
        site.run(Ours, "x509 -req -in request -CA ca -CAkey ca.key -out leaf");
        assert_eq!(site.take_work().bytes("RSA sign"), 3 * 256);
        site.same("req -in request -verify -text");
        site.same("verify -check_ss_sig -CAfile ca leaf");

        site.run(
            Ours,
            "pkcs12 -export -inkey key -in leaf -passout pass:secret -out bundle",
        );
        site.same("pkcs12 -in bundle -passin pass:secret -noenc");
        site.run(
            Ours,
            "cms -sign -binary -nodetach -signer leaf -inkey key -in data -out signed",
        );
        assert_eq!(site.same("cms -verify -CAfile ca -in signed"), message(300));
        for cipher in ["aes-128-gcm", "aes-256-cbc", "des3"] {
            site.run(
                Ours,
                &format!("cms -encrypt -binary -{cipher} -in data -out sealed leaf"),
            );
            assert_eq!(
                site.same("cms -decrypt -binary -inkey key -in sealed"),
                message(300)
            );
        }
    }
}

fn sign_rest(context: &Owned, rest: &[u8]) -> Vec<u8> {
    let (library, mut len) = (context.library, 0usize);
    must!(library, EVP_DigestSignUpdate(context, rest, rest.len()));
    must!(library, EVP_DigestSignFinal(context, 0, &mut len));
    let mut signature = vec![0; len];
    must!(
        library,
        EVP_DigestSignFinal(context, &mut signature[..], &mut len)
    );
    signature
}

#[test]
fn threads_share_a_key_and_copy_a_context_in_mid_message() {
    for site in sites("-algorithm RSA") {
        let (data, expected) = (
            message(5000),
            site.run(Stock, "dgst -sha256 -sign key data"),
        );
        let der = site.run(Stock, "pkey -in key -outform DER");
        let library = Library::open(&site, Ours);
        let mut cursor = der.as_slice().word();
        let key = call!(
            library,
            d2i_AutoPrivateKey_ex(0, &mut cursor, der.len(), library.context, 0)
        );
        let (key, shared) = (library.own("EVP_PKEY", key), library.make("EVP_MD_CTX"));
        must!(
            library,
            EVP_DigestSignInit_ex(&shared, 0, c"SHA256", library.context, 0, &key, 0)
        );
        must!(library, EVP_DigestSignUpdate(&shared, &data[..], 77));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let context = library.make("EVP_MD_CTX");
                    must!(library, EVP_MD_CTX_copy_ex(&context, &shared));
                    assert_eq!(sign_rest(&context, &data[77..]), expected);
                    // With no key and no digest, it begins again with the same ones.
                    must!(library, EVP_DigestSignInit(&context, 0, 0, 0, 0));
                    assert_eq!(sign_rest(&context, &data), expected);
                });
            }
        });
        assert_eq!(site.take_work().bytes("RSA sign"), 16 * 256);
    }
}
