//! Key files.

pub(super) mod asn1;
mod certificate;
mod openssh;
pub(super) mod pem;
mod read;
#[cfg(feature = "legacy")]
mod read_legacy;
mod write;

use der::asn1::ObjectIdentifier as Oid;

pub(super) use self::read::{read_private, read_public};
pub(super) use self::write::{write_private, write_public};

const RSA: Oid = Oid::new_unwrap("1.2.840.113549.1.1.1");
const RSA_PSS: Oid = Oid::new_unwrap("1.2.840.113549.1.1.10");
/// PKCS#3, whose parameters are `p` and `g`.
const DH: Oid = Oid::new_unwrap("1.2.840.113549.1.3.1");
/// X9.42, whose parameters are `p`, `g` and `q`.
const DH_WITH_ORDER: Oid = Oid::new_unwrap("1.2.840.10046.2.1");
/// Its parameters are `p`, `q` and `g`.
const DSA: Oid = Oid::new_unwrap("1.2.840.10040.4.1");
const EC: Oid = Oid::new_unwrap("1.2.840.10045.2.1");

#[cfg(feature = "legacy")]
fn curve_oid(curve: super::Curve) -> Oid {
    let arcs = [1, 3, 132, 0, curve.parameters().arc];
    Oid::from_arcs(arcs).expect(asn1::ENCODABLE)
}
