//! Keys, signatures, ciphertexts and shared secrets, both ways with the `openssl` program.

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{NamedGroup, Oaep, PrivateKey, PublicKey};

use crate::support::{Folder, bytes};

const RSA: &str = "openssl genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:";
const DSA: &str = "openssl dsaparam -out group 2048 && openssl genpkey -paramfile group";
const EC: &str = "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:";

fn with_key(command: &str) -> Folder {
    let folder = Folder::new();
    folder.write("message", bytes(1, 200_001));
    folder.shell(&format!("{command} -out key")).succeeds();
    folder
}

/// `theirs` and `ours` are the same options in each program's words.
fn check_signatures(folder: &Folder, theirs: &str, ours: &str) {
    let script = format!(
        "set -e
        openssl pkey -in key -pubout -out public
        openssl dgst {theirs} -sign key -out theirs message
        $CYCLESMITH verify --key public {ours} --signature theirs message
        $CYCLESMITH sign --key key {ours} message -o ours
        openssl dgst {theirs} -verify public -signature ours message"
    );
    assert_eq!(folder.shell(&script).text(), "Verified OK\n".repeat(2));
}

#[test]
fn openssl_keys_sign_both_ways_in_every_form() {
    let curves = ["B-163", "K-163", "B-233", "B-283"].map(|name| format!("{EC}{name}"));
    let others = [
        format!("{RSA}2048"),
        format!("{RSA}1025 -pkeyopt rsa_keygen_pubexp:3"),
        DSA.into(),
    ];
    for command in others.into_iter().chain(curves) {
        let folder = with_key(&command);
        check_signatures(&folder, "-sha512", "-a sha512");
        check_signatures(&folder, "-sha256", "");
        let key = PrivateKey::parse(&folder.read("key")).unwrap();
        assert_eq!(key.to_pem().as_bytes(), folder.read("key"));
        assert_eq!(key.public_key().to_pem().as_bytes(), folder.read("public"));

        let certificate = "openssl req -new -x509 -subj /CN=test -key key";
        let mut private = vec![
            "openssl pkey -in key -traditional".into(),
            "openssl pkey -in key -outform DER".into(),
            "openssl pkcs8 -topk8 -nocrypt -in key -outform DER".into(),
            "openssl pkey -in key -text".into(),
            format!("{certificate} -text; sed 's/$/\r/' key"),
        ];
        let mut public = vec![
            "openssl pkey -in key -pubout -outform DER".into(),
            certificate.into(),
            format!("{certificate} -outform DER"),
            format!("openssl pkey -in key -aes128 -passout pass:word; {certificate}"),
        ];
        if command.starts_with(RSA) {
            public.push("openssl rsa -in key -RSAPublicKey_out".into());
        } else if command.starts_with(EC) {
            private.push("openssl ec -in key -param_out; openssl ec -in key -no_public".into());
            private.push("openssl ec -in key -conv_form compressed".into());
            public.push("openssl ec -in key -pubout -conv_form compressed".into());
        }
        for form in private {
            let read = PrivateKey::parse(&folder.shell(&form).bytes());
            assert_eq!(read.map(|key| key.to_der()), Ok(key.to_der()), "{form}");
        }
        for form in public {
            let read = PublicKey::parse(&folder.shell(&form).bytes());
            assert_eq!(read.as_ref(), Ok(key.public_key()), "{form}");
        }
    }
}

#[test]
fn every_hash_and_padding_passes_both_ways() {
    let folder = with_key(&format!("{RSA}2048"));
    for hash in Hash::ALL.iter().map(|hash| hash.name()) {
        check_signatures(&folder, &format!("-{hash}"), &format!("-a {hash}"));
        assert_eq!(folder.read("ours"), folder.read("theirs"));
        let pss = format!("-{hash} -sigopt rsa_padding_mode:pss");
        check_signatures(&folder, &pss, &format!("-a {hash} --pss"));
    }
}

#[test]
fn our_keys_pass_openssls_checks() {
    for algorithm in [
        "rsa2048", "rsa3001", "rsa1025", "dsa1024", "dsa2048", "k163", "b283",
    ] {
        let folder = Folder::new();
        folder.write("message", "hello");
        folder
            .run(&format!("keygen {algorithm} --legacy -o key"))
            .succeeds();
        let verdict = folder.shell("openssl pkey -in key -check -noout").text();
        assert_eq!(verdict, "Key is valid\n", "{algorithm}");
        check_signatures(&folder, "-sha256", "");
    }
}

#[test]
fn shared_secrets_are_openssls() {
    let named = NamedGroup::ALL.iter().map(|group| {
        let theirs = format!(
            "openssl genpkey -algorithm DH -pkeyopt group:{}",
            group.name()
        );
        (group.name(), theirs, "-pkeyopt pad:1")
    });
    // OpenSSL tests the peer's order, which takes long in the largest groups.
    let quick = |(name, ..): &(&str, _, _)| name.ends_with("2048") || name.ends_with("1536");
    let (mut cases, long): (Vec<_>, Vec<_>) = named.partition(quick);
    for (name, theirs, _) in long {
        let key = PrivateKey::parse(&with_key(&theirs).read("key")).unwrap();
        assert_eq!(
            format!("{:?}", key.public_key().group()),
            format!("Some(Group({name}))")
        );
    }
    cases.push((
        "dh1024",
        "openssl genpkey -paramfile group".into(),
        "-pkeyopt pad:1",
    ));
    cases.push(("ecdh-b163", format!("{EC}B-163"), ""));
    cases.push((
        "ecdh-b283",
        format!("{EC}B-283"),
        "-pkeyopt ecdh_cofactor_mode:1",
    ));
    for (name, theirs, options) in cases {
        let folder = Folder::new();
        folder
            .run(&format!("keygen {name} --legacy -o ours --public public"))
            .succeeds();
        if name == "dh1024" {
            // The parameters are the sequence after the algorithm's identifier.
            let cut = "openssl asn1parse -in public -strparse 17 -noout -out der && (echo '-----BEGIN X9.42 DH PARAMETERS-----'; openssl base64 -in der; echo '-----END X9.42 DH PARAMETERS-----') > group";
            folder.shell(cut).succeeds();
        }
        let derive = "openssl pkeyutl -derive -inkey theirs -peerkey public";
        let expected = folder
            .shell(&format!("{theirs} -out theirs && {derive} {options}"))
            .bytes();
        let [ours, theirs] =
            ["ours", "theirs"].map(|file| PrivateKey::parse(&folder.read(file)).unwrap());
        for (key, peer) in [(&ours, &theirs), (&theirs, &ours)] {
            let secret = match options.contains("cofactor") {
                true => key.agree_cofactor(peer.public_key()),
                false => key.agree(peer.public_key()),
            };
            assert_eq!(*secret.unwrap(), expected, "{name}");
        }
    }
}

#[test]
fn oaep_passes_both_ways() {
    let folder = with_key(&format!("{RSA}2048"));
    let key = PrivateKey::parse(&folder.read("key")).unwrap();
    let oaep = Oaep::new(Hash::Sha256)
        .with_mask_hash(Hash::Sha1)
        .with_label(b"hi");
    let tool = "openssl pkeyutl -inkey key -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256 -pkeyopt rsa_mgf1_md:sha1 -pkeyopt rsa_oaep_label:6869";
    let sealed = folder
        .shell(&format!("printf secret | {tool} -encrypt"))
        .bytes();
    assert_eq!(*key.decrypt(oaep, &sealed).unwrap(), b"secret");
    folder.write("sealed", key.public_key().encrypt(oaep, b"secret").unwrap());
    assert_eq!(
        folder.shell(&format!("{tool} -decrypt -in sealed")).text(),
        "secret"
    );
}

#[test]
fn keys_that_we_cannot_use_are_named() {
    let folder = with_key(&format!("{RSA}1024"));
    let decrypt = "openssl pkey -in KEY";
    for (command, message) in [
        ("openssl pkey -in key -aes128 -passout pass:word", decrypt),
        (
            "openssl pkey -in key -aes128 -passout pass:word -traditional",
            decrypt,
        ),
        (
            "openssl pkcs8 -topk8 -in key -passout pass:word -outform DER",
            decrypt,
        ),
        (
            "openssl pkcs12 -export -nocerts -inkey key -passout pass:word",
            "PKCS#12",
        ),
        ("openssl genpkey -algorithm ED448", "not for"),
        ("openssl genpkey -algorithm RSA-PSS", "RSA-PSS"),
        ("openssl ecparam -genkey -name secp256k1", "B-163"),
        (
            "openssl ecparam -genkey -name B-163 -param_enc explicit",
            "does not name",
        ),
        (&format!("{EC}P-521"), "B-163"),
        (&format!("{RSA}512"), "512 bits"),
        (
            &format!("{RSA}2048 -pkeyopt rsa_keygen_primes:3"),
            "more than two primes",
        ),
    ] {
        folder.write("other", folder.shell(command).bytes());
        folder.run("sign --key other message").fails(1, message);
    }
}

#[test]
fn older_cpus_make_the_same_signatures() {
    for command in [format!("{RSA}2048"), format!("{EC}B-233")] {
        let (folder, sign) = (with_key(&command), "sign --key key message");
        for cpu in ["qemu64", "Westmere", "Haswell", "Broadwell"] {
            let emulated = folder.shell(&format!("qemu-x86_64 -cpu {cpu} $CYCLESMITH {sign}"));
            assert_eq!(emulated.bytes(), folder.run(sign).bytes(), "{cpu}");
        }
    }
}

#[test]
fn every_wrapper_of_a_certificate_gives_its_key() {
    for command in [format!("{RSA}2048"), DSA.into(), format!("{EC}B-233")] {
        let folder = with_key(&command);
        let setup = "set -e; openssl dgst -sha256 -sign key -out signature message
            openssl req -new -x509 -subj /CN=root -newkey rsa:2048 -noenc -keyout root.key -out root
            openssl req -new -subj /CN=leaf -key key -out request
            openssl x509 -req -in request -CA root -CAkey root.key -out leaf";
        folder.shell(setup).succeeds();
        let trusted = "openssl x509 -in leaf -addtrust serverAuth -setalias mine -trustout";
        let bundle = "openssl crl2pkcs7 -nocrl -certfile root -certfile leaf";
        for form in [
            trusted,
            &format!("{trusted} -outform DER"),
            "sed 's/CERTIFICATE/X509 CERTIFICATE/' leaf",
            "cat leaf root",
            "cat request",
            "openssl req -in request -newhdr",
            "openssl req -in request -outform DER",
            bundle,
            &format!("{bundle} -outform DER"),
            "openssl crl2pkcs7 -nocrl -certfile leaf -certfile root",
            &format!("{bundle} | openssl cms -cmsout -inform PEM -outform PEM"),
        ] {
            folder.write("form", folder.shell(form).bytes());
            let ran = folder.run("verify --key form --signature signature message");
            assert!(ran.0.status.success(), "{form}: {}", ran.errors());
            folder
                .run("sign --key form message")
                .fails(1, "a private key is needed");
            folder.shell("cat key >> form; ! grep -q -- '^-----BEGIN' form || cyclesmith sign --key form message").succeeds();
        }
        let unrelated = "openssl req -new -x509 -subj /CN=other -key key -out other
            openssl crl2pkcs7 -nocrl -certfile root -certfile other -out form";
        folder.shell(unrelated).succeeds();
        let ran = folder.run("verify --key form --signature signature message");
        ran.fails(1, "not one chain");
    }
}

#[test]
fn a_signature_may_be_text() {
    for command in [format!("{RSA}2048"), format!("{EC}B-163")] {
        let folder = with_key(&command);
        let sign = "openssl dgst -sha256 -sign key";
        for form in [
            "message | openssl base64",
            "message | base64 -w0",
            "message | base64 | tr +/ -_ | tr -d =",
            "message | base64 | sed 's/$/\r/' | iconv -t UTF-16",
            "message | od -An -v -tx1",
            "-hex message",
        ] {
            folder
                .shell(&format!("{sign} {form} > signature"))
                .succeeds();
            let verify = "verify --key key --signature signature";
            let ran = folder.run(&format!("{verify} message"));
            assert!(ran.0.status.success(), "{form}: {}", ran.errors());
            folder.pipe(verify, "other").fails(1, "does not match");
        }
    }
}
