//! The library's result for a public-key kernel, whose arguments are big-endian numbers.

use cyclesmith_crypto::public_key::{Error, Group, PrivateKey, PublicKey, Scheme};
use cyclesmith_crypto::{Hash, hazmat};

use crate::registry::Suite;

const RSA_EXPONENT: [u8; 3] = [1, 0, 1];

fn private_key(suite: Suite, numbers: &[&[u8]]) -> Result<PrivateKey, Error> {
    let (key, public) = match (suite, numbers) {
        (Suite::Rsa(_), &[n, d, p, q]) => {
            return PrivateKey::rsa(n, &RSA_EXPONENT, d, Some([p, q]));
        }
        (Suite::Dsa(_), &[p, g, y, q, x]) => (PrivateKey::dsa(&Group::new(p, g, Some(q))?, x)?, y),
        (_, &[p, g, y, q, x]) => (PrivateKey::dh(&Group::new(p, g, Some(q))?, x)?, y),
        (Suite::Ecdh(curve) | Suite::Ecdsa(curve) | Suite::EcElgamal(curve), &[point, d]) => {
            (PrivateKey::ec(curve, d)?, point)
        }
        _ => return Err(Error::Fault),
    };
    match key.public_key().value() == public {
        true => Ok(key),
        false => Err(Error::InconsistentKey("the public half is another key's")),
    }
}

pub(super) fn output(
    suite: Suite,
    operation: &str,
    numbers: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let key = private_key(suite, numbers)?;
    let (public, is_rsa) = (key.public_key(), matches!(suite, Suite::Rsa(_)));
    let scheme = match is_rsa {
        true => Scheme::Pkcs1v15(Hash::Sha256),
        false => Scheme::DsaFixed(Hash::Sha256),
    };
    match (operation, inputs) {
        ("sign", &[digest]) => key.sign_digest(scheme, digest),
        ("sign", &[digest, nonce]) => hazmat::sign_with_nonce(&key, scheme, digest, nonce),
        ("verify", &[digest, signature]) => {
            let verdict = public.verify_digest(scheme, digest, signature);
            Ok(vec![verdict.is_ok().into()])
        }
        ("encrypt", &[input]) => hazmat::rsa_public(public, input),
        ("encrypt", &[message, nonce]) => hazmat::elgamal_encrypt(public, message, Some(nonce)),
        ("decrypt", &[input]) if is_rsa => Ok(hazmat::rsa_private(&key, input)?.to_vec()),
        ("decrypt", &[sealed]) => Ok(hazmat::elgamal_decrypt(&key, sealed)?.to_vec()),
        ("agree", &[peer]) => {
            let peer = match (public.curve(), public.group()) {
                (Some(curve), _) => PublicKey::ec(curve, peer)?,
                (_, group) => PublicKey::dh(group.ok_or(Error::Fault)?, peer)?,
            };
            Ok(key.agree(&peer)?.to_vec())
        }
        _ => Err(Error::Fault),
    }
}
