//! What the native library makes of the arguments that a built-in kernel was given.

mod public_key;

use cyclesmith_crypto::{AesGcm, Hmac};

use crate::Error;
use crate::registry::{Algorithm, Kind};
use crate::transform::Transform;

/// The outputs that `operation` must give, joined, after key setup with `setup`.
pub(super) fn output(
    algorithm: &Algorithm,
    operation: &str,
    setup: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let [key, iv] = [0, 1].map(|place| setup.get(place).copied().unwrap_or_default());
    let decrypt = operation == "decrypt";
    let mut data = inputs.concat();
    match algorithm.kind {
        Kind::Hash(hash) => return Ok(hash.digest(&data).to_vec()),
        Kind::Hmac(hash) => return Ok(Hmac::new(hash, key).tag(&data).to_vec()),
        Kind::PublicKey(suite) => return Ok(public_key::output(suite, operation, setup, inputs)?),
        // Either direction gives the data, and then the ciphertext's tag.
        Kind::Gcm { .. } => {
            let gcm = AesGcm::new(key)?;
            let mut tag = gcm.seal(iv, &[], &mut data[..])?;
            if decrypt {
                // Sealing a ciphertext gave its plaintext, and sealing that gives the tag.
                tag = gcm.seal(iv, &[], &mut data.clone()[..])?;
            }
            data.extend(tag);
        }
        _ => Transform::new(algorithm, None, key, iv, decrypt)?.apply(&mut data)?,
    }
    Ok(data)
}
