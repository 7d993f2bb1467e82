use cyclesmith_crypto::public_key::{Error, Group, NamedGroup, PrivateKey, PublicKey};

use super::RSA;

/// Checks that a key comes back from each of its forms, and that no damage to one causes a panic.
pub(super) fn check_round_trips(key: &PrivateKey) {
    let (der, public) = (key.to_der(), key.public_key());
    for file in [&der[..], key.to_pem().as_bytes()] {
        assert_eq!(PrivateKey::parse(file).unwrap().to_der(), der);
        assert_eq!(PublicKey::parse(file).as_ref(), Ok(public));
    }
    for file in [public.to_der(), public.to_pem().into()] {
        assert_eq!(PublicKey::parse(&file).as_ref(), Ok(public));
        assert_eq!(PrivateKey::parse(&file).unwrap_err(), Error::NotPrivate);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for place in (0..der.len()).filter(|&place| place < 48 || place % 9 == 0) {
        assert!(PrivateKey::parse(&der[..place]).is_err());
        let mut damaged = der.to_vec();
        damaged[place] ^= rng.u8(1..);
        if let Ok(other) = PrivateKey::parse(&damaged) {
            // Nothing in these files guards the exponent; all else is checked.
            let unguarded = public.group().is_some();
            assert!(unguarded || other.to_der() == der, "byte {place}");
        }
    }
}

#[test]
fn keys_come_back_from_their_files() {
    check_round_trips(&RSA);
    check_round_trips(&PrivateKey::generate_dh(&Group::named(NamedGroup::Modp1536)).unwrap());
}

#[test]
fn pem_loads_as_people_keep_it() {
    let pem = RSA.to_pem().to_string();
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let windows = format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let texts = [
        windows.clone(),
        format!("Bag Attributes\n    friendlyName: café\n{certificate}{pem}{certificate}bye"),
        pem.replace('\n', " \n    "),
        pem.replace('\n', "\n\u{a0}\u{a0}"),
        pem.replace('\n', ""),
        pem.replace('\n', "\r"),
    ];
    let wide = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|order| windows.encode_utf16().flat_map(order).collect());
    for file in texts.map(String::into_bytes).into_iter().chain(wide) {
        assert_eq!(PrivateKey::parse(&file).unwrap().to_der(), RSA.to_der());
    }
}

#[test]
fn what_is_no_key_is_named() {
    let pem = RSA.to_pem();
    let refusal = |file: &str| PrivateKey::parse(file.as_bytes()).unwrap_err().to_string();
    let header = "KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n";
    for (file, words) in [
        ("", "is empty"),
        ("key", "neither PEM nor DER"),
        (&pem[..200], "no END line"),
        (&pem.replacen("MII", "M!I", 1), "not base64"),
        (
            &pem.replace("PRIVATE KEY", "DH PARAMETERS"),
            "none of its PEM blocks",
        ),
        (&pem.replace("PRIVATE", "OPENSSH PRIVATE"), "OpenSSH"),
        (&pem.replacen("KEY-----", header, 1), "openssl pkey"),
        (&pem.repeat(1000), "over 1 MiB"),
    ] {
        assert!(refusal(file).contains(words), "{}", refusal(file));
    }
}
