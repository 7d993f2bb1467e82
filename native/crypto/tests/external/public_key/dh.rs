use cyclesmith_crypto::public_key::{Error, Group, KeyKind, PrivateKey, PublicKey};

use super::{cases, must_pass, trimmed};
use crate::records::report;

#[test]
fn shared_secrets() {
    for path in [
        "cavp/dh/KASValidityTest_FFCStatic_NOKC_ZZOnly_init.fax",
        "pyca/dh/RFC5114.txt",
    ] {
        let cases = cases(path, "Result");
        for backend in KeyKind::Dh.backends() {
            for case in &cases {
                let group = Group::new(&case.bytes("P"), &case.bytes("G"), Some(&case.bytes("Q")));
                let group = group.unwrap();
                let run = || {
                    let theirs = PublicKey::dh(&group, &case.bytes("YstatCAVS"))?;
                    let ours = PublicKey::dh(&group, &case.bytes("YstatIUT"))?;
                    let key = PrivateKey::dh(&group, &case.bytes("XstatIUT"))?;
                    let secret = key.clone().with_backend(backend)?.agree(&theirs)?;
                    assert_eq!(secret.len(), group.bits() / 8);
                    let same = trimmed(&secret) == trimmed(&case.bytes("Z"));
                    Ok::<_, Error>(same && *key.public_key() == ours)
                };
                let outcome = run();
                assert_eq!(outcome == Ok(true), must_pass(case), "{case:?}");
                assert!(outcome.is_err() || !case.text("Result").contains("fails PKV"));
            }
            report(path, backend, cases.len());
        }
    }
}

#[test]
fn rfc_3526_groups_are_known_by_name() {
    let cases = cases("pyca/dh/rfc3526.txt", "P");
    assert_eq!(cases.len(), 6);
    for case in &cases {
        let group = Group::new(&case.bytes("P"), &case.bytes("G"), None).unwrap();
        assert_eq!(
            format!("{group:?}"),
            format!("Group(modp_{})", group.bits())
        );
    }
}
