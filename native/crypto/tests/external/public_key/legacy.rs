//! DSA.

use cyclesmith_crypto::public_key::{Group, KeyKind, PrivateKey, PublicKey, Scheme};

use super::cases;
use super::curves::{check_signing, check_verifying};
use crate::records::report;

#[test]
fn dsa() {
    for path in ["cavp/dsa/SigGen.txt", "cavp/dsa/SigVer.rsp"] {
        let cases = cases(path, "S");
        for backend in KeyKind::Dsa.backends() {
            for section in cases.chunk_by(|a, b| a.section == b.section) {
                let [p, g, q] = ["P", "G", "Q"].map(|name| section[0].bytes(name));
                let group = Group::new(&p, &g, Some(&q)).unwrap();
                for case in section {
                    let public = PublicKey::dsa(&group, &case.bytes("Y"));
                    let public = public.and_then(|key| key.with_backend(backend));
                    check_verifying(public.clone(), case, Scheme::DsaFixed, q.len());
                    if case.has("K") {
                        let key = PrivateKey::dsa(&group, &case.bytes("X")).unwrap();
                        assert_eq!(Ok(key.public_key()), public.as_ref());
                        check_signing(
                            &key.with_backend(backend).unwrap(),
                            case,
                            "K",
                            Scheme::DsaFixed,
                            q.len(),
                        );
                    }
                }
            }
            report(path, backend, cases.len());
        }
    }
}
