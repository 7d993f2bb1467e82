//! The prime curves, the lattices and the sponges, both ways with OpenSSL 4.

use cyclesmith_crypto::public_key::{KeyForm, PrivateKey, PublicKey};

use crate::support::{Folder, bytes};

const KEMS: [&str; 3] = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"];
const DSAS: [&str; 3] = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"];

fn script(folder: &Folder, lines: &str) -> Vec<u8> {
    let program =
        std::env::var("CYCLESMITH_OPENSSL4").expect("CYCLESMITH_OPENSSL4 names OpenSSL 4");
    let start = format!("set -e; openssl() {{ '{program}' \"$@\"; }}");
    folder.shell(&format!("{start}\n{lines}")).bytes()
}

/// A folder with a key from each program, and their public halves. Ours is as OpenSSL would write it.
fn with_keys(name: &str) -> Folder {
    let folder = Folder::new();
    let algorithm = match name.starts_with("P-") {
        true => format!("EC -pkeyopt group:{name}"),
        false => name.into(),
    };
    folder.write("message", bytes(1, 200_001));
    let verdict = script(
        &folder,
        &format!(
            "openssl genpkey -algorithm {algorithm} -out theirs -outpubkey theirs.pub
            $CYCLESMITH keygen {name} -o ours --public ours.pub
            openssl pkey -in ours | cmp - ours
            openssl pkey -in ours -pubout | cmp - ours.pub
            openssl pkey -in ours -check -noout"
        ),
    );
    assert_eq!(verdict, b"Key is valid\n", "{name}");
    let theirs = private(&folder, "theirs");
    assert_eq!(theirs.to_pem().as_bytes(), folder.read("theirs"));
    assert_eq!(
        theirs.public_key().to_pem().as_bytes(),
        folder.read("theirs.pub")
    );
    folder
}

fn private(folder: &Folder, file: &str) -> PrivateKey {
    PrivateKey::parse(&folder.read(file)).unwrap()
}

fn public(folder: &Folder, file: &str) -> PublicKey {
    PublicKey::parse(&folder.read(file)).unwrap()
}

#[test]
fn signatures_pass_both_ways() {
    let context = ("-pkeyopt context-string:abc", "--context abc");
    let mut cases = vec![
        ("Ed25519", ("", "")),
        ("P-256", ("-digest sha256", "")),
        ("P-256", ("-digest sha512", "-a sha512")),
        ("P-384", ("-digest sha384", "-a sha384")),
        ("P-384", ("-digest sha3-256", "-a sha3-256")),
    ];
    cases.extend(
        DSAS.into_iter()
            .flat_map(|name| [(name, ("", "")), (name, context)]),
    );
    for (name, (theirs, ours)) in cases {
        let verdicts = script(
            &with_keys(name),
            &format!(
                "openssl pkeyutl -sign -rawin -inkey theirs {theirs} -in message -out by-them
                $CYCLESMITH verify --key theirs.pub {ours} --signature by-them message
                openssl req -new -x509 -config /dev/null -subj /CN=test -key theirs -out certificate
                $CYCLESMITH verify --key certificate {ours} --signature by-them message
                $CYCLESMITH sign --key ours {ours} message -o by-us
                openssl pkeyutl -verify -rawin -pubin -inkey ours.pub {theirs} -in message -sigfile by-us"
            ),
        );
        let expected = "Verified OK\nVerified OK\nSignature Verified Successfully\n";
        assert_eq!(verdicts, expected.as_bytes(), "{name}");
    }
}

#[test]
fn shared_secrets_are_the_same() {
    for name in ["X25519", "P-256", "P-384"] {
        let folder = with_keys(name);
        let expected = script(
            &folder,
            "openssl pkeyutl -derive -inkey theirs -peerkey ours.pub",
        );
        let shared = private(&folder, "ours").agree(&public(&folder, "theirs.pub"));
        assert_eq!(*shared.unwrap(), expected, "{name}");
    }
    for name in KEMS {
        let folder = with_keys(name);
        let (ciphertext, secret) = public(&folder, "theirs.pub").encapsulate().unwrap();
        folder.write("by-us", ciphertext);
        script(
            &folder,
            "openssl pkeyutl -decap -inkey theirs -in by-us -secret opened
            openssl pkeyutl -encap -pubin -inkey ours.pub -out by-them -secret sealed",
        );
        assert_eq!(*secret, folder.read("opened"), "{name}");
        let opened = private(&folder, "ours").decapsulate(&folder.read("by-them"));
        assert_eq!(*opened.unwrap(), folder.read("sealed"), "{name}");
    }
}

#[test]
fn each_form_of_a_lattice_key_passes_both_ways() {
    for name in KEMS.into_iter().chain(DSAS) {
        let (folder, family) = (with_keys(name), name[..6].to_lowercase());
        let key = private(&folder, "theirs");
        for (theirs, ours) in [
            ("seed-only", Some((KeyForm::Seed, "seed"))),
            ("priv-only", Some((KeyForm::Expanded, "expanded"))),
            ("seed-priv", Some((KeyForm::Both, "both"))),
            ("bare-seed", None),
            ("bare-priv", None),
            ("oqskeypair", None),
        ] {
            let rewrite = format!("openssl pkey -provparam {family}.output_formats={theirs} -in");
            let file = script(&folder, &format!("{rewrite} theirs"));
            assert_eq!(
                PrivateKey::parse(&file).unwrap().public_key(),
                key.public_key()
            );
            if let Some((form, word)) = ours {
                assert_eq!(
                    key.to_pem_in(form).unwrap().as_bytes(),
                    file,
                    "{name}, {word}"
                );
                let make = format!("$CYCLESMITH keygen {name} --form {word} -o {word}");
                script(&folder, &format!("{make}\n{rewrite} {word} | cmp - {word}"));
            }
        }
    }
}

#[test]
fn sponges_and_the_stream_give_the_same_bytes() {
    let folder = Folder::new();
    folder.write("message", bytes(1, 200_001));
    let (key, iv) = (
        hex::encode(bytes(2, 32)),
        "07000000a1a2a3a4a5a6a7a8a9aaabac",
    );
    script(
        &folder,
        &format!(
            "for hash in sha3-224 sha3-256 sha3-384 sha3-512 'shake128 -xoflen 32' 'shake256 -xoflen 200'; do
                openssl dgst -$hash message
            done > list
            $CYCLESMITH hash --check --strict list
            $CYCLESMITH hash -a shake256 --length 4000 -b message > ours
            openssl dgst -shake256 -xoflen 500 -r message | cmp - ours
            $CYCLESMITH cipher chacha20 --key-hex {key} --iv {iv} message -o sealed
            openssl enc -d -chacha20 -K {key} -iv {iv} -in sealed | cmp - message"
        ),
    );
}
