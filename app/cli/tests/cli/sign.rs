//! Public keys in `keygen`, `sign`, `verify`, `speed` and `compare`.

use crate::support::Folder;

#[test]
fn a_new_key_signs_and_its_public_half_verifies() {
    for (algorithm, flags) in [
        ("rsa2048", ""),
        ("RSA-1031 --legacy", "--pss -a sha384"),
        ("dsa1024 --legacy", "-a sha1"),
        ("ecdsa-b233", ""),
    ] {
        let folder = Folder::new();
        folder.write("message", "hello");
        folder
            .run(&format!("keygen {algorithm} -o key --public public"))
            .succeeds();
        folder
            .run(&format!("sign --key key {flags} message -o signature"))
            .succeeds();
        for key in ["key", "public"] {
            let verify = format!("verify --key {key} --signature signature {flags}");
            assert_eq!(
                folder.run(&format!("{verify} message")).text(),
                "Verified OK\n"
            );
            assert!(
                folder
                    .pipe(&verify, "hullo")
                    .fails(1, "does not match")
                    .is_empty()
            );
        }
        let unsigned = folder.run("verify --key key --signature message message");
        unsigned.fails(1, "message: the signature is malformed");
        folder
            .run("sign --key public message")
            .fails(1, "a private key is needed");
    }
}

#[test]
fn wrong_calls_are_named_and_lose_nothing() {
    let folder = Folder::new();
    folder.write("message", "hello");
    folder.run("keygen b163 -o key").succeeds();
    folder.run("keygen dh2048 -o dh").succeeds();
    let key = folder.read("key");
    for (call, status, message) in [
        ("keygen rsa2047 -o new", 2, "--legacy"),
        ("keygen dsa1024 -o new", 2, "--legacy"),
        ("keygen modp1536 -o new", 2, "--legacy"),
        ("keygen rsa512 --legacy -o new", 2, "1024 to 8192"),
        ("keygen rsa16384 -o new", 2, "1024 to 8192"),
        ("keygen b163 -o key", 1, "exists"),
        ("keygen b163 -o new --public key", 1, "exists"),
        ("keygen b163 -o new --public ./new", 2, "two different"),
        ("keygen -o new --public other", 2, "no public half"),
        ("sign --key key --pss message -o new", 2, "--pss is for RSA"),
        ("sign --key key -a aes-128-gcm message", 2, "not a hash"),
        ("sign --key dh message -o new", 1, "DH keys can't"),
        (
            "sign --key message message -o new",
            1,
            "neither PEM nor DER",
        ),
        ("verify --key key --signature -", 2, "standard input"),
    ] {
        folder.run(call).fails(status, message);
    }
    assert_eq!(folder.names(), ["dh", "key", "message"]);
    assert_eq!(
        (folder.read("key"), folder.read("message")),
        (key, b"hello".into())
    );
}

#[test]
fn every_operation_is_compared_and_timed() {
    let folder = Folder::new();
    let listed = folder.run("list algorithms --format json").rows();
    for name in [
        "rsa1024",
        "dh1024",
        "elgamal1024",
        "dsa1024",
        "ecdh-b163",
        "ecdsa-k163",
        "ec-elgamal-b163",
    ] {
        let entry = listed.iter().find(|row| row["algorithm"] == name).unwrap();
        for operation in entry["operations"].as_str().unwrap().split(' ') {
            let call = format!(
                "compare {name} --operation {operation} --machine pax,rocket --format json"
            );
            let mut rows = folder.run(&call).rows();
            rows.retain(|row| row["kind"] == "measured");
            assert_eq!(rows.last().unwrap()["target"], "scalar");
            assert!(rows[0]["ops_per_second"].as_f64().unwrap() > 0.0);
            assert!(rows[0]["cycles_per_byte"].is_null());
        }
    }
    let rows = folder
        .run("speed rsa1024 --operation verify --backend all --format json")
        .rows();
    assert!(rows.iter().all(|row| row["bytes"] == 0));
    let backends = Vec::from_iter(rows.iter().map(|row| row["backend"].as_str().unwrap()));
    // The lanes of `avx2` serve only the private key.
    let mut expected = vec!["ifma", "adx", "scalar"];
    expected.retain(|name| *name == "scalar" || backends.contains(name));
    assert_eq!(backends, expected);
}

#[test]
fn flags_that_a_key_has_no_use_for_are_refused() {
    let folder = Folder::new();
    folder.write("message", "hello");
    for name in ["ed25519", "ml-dsa-44", "x25519"] {
        folder.run(&format!("keygen {name} -o {name}")).succeeds();
    }
    for (arguments, message) in [
        (
            "sign --key ed25519 -a sha512 message",
            "leave out --algorithm",
        ),
        (
            "sign --key ed25519 --context a message",
            "--context is for ML-DSA",
        ),
        ("keygen ed25519 --form seed -o key", "--form is for ML-KEM"),
        (
            "hash -a sha256 --length 128 message",
            "--length is for shake128",
        ),
        ("hash -a shake128 --length 130 message", "a multiple of 8"),
    ] {
        folder.run(arguments).fails(2, message);
    }
    folder.run("sign --key x25519 message").fails(1, "X25519");
    folder
        .run("sign --key ml-dsa-44 --context a message -o signature")
        .succeeds();
    let verify = "verify --key ml-dsa-44 --signature signature message";
    folder.run(&format!("{verify} --context a")).succeeds();
    folder.run(verify).fails(1, "does not match");
}
