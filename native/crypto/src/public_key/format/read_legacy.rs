//! Reads DSA keys in OpenSSL's own forms.

use super::asn1;
use super::read::{DAMAGED, WRONG_HALF};
use crate::public_key::error::require;
use crate::public_key::{Error, Group, PrivateKey, PublicKey};

pub(super) fn openssl_dsa(der: &[u8]) -> Result<PrivateKey, Error> {
    let [_version, p, q, g, y, x] = asn1::read_integers(der).ok_or(DAMAGED)?;
    let group = Group::new(p, g, Some(q))?;
    let key = PrivateKey::dsa(&group, x)?;
    require(PublicKey::dsa(&group, y)? == key.public, WRONG_HALF).map(|()| key)
}

pub(super) fn openssl_dsa_public(der: &[u8]) -> Result<PublicKey, Error> {
    let [y, p, q, g] = asn1::read_integers(der).ok_or(DAMAGED)?;
    PublicKey::dsa(&Group::new(p, g, Some(q))?, y)
}
