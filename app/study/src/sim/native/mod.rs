//! What the native library makes of the arguments that a built-in kernel was given.

mod public_key;

use cyclesmith_registry::{Algorithm, Direction, Error, Family, Transform};

/// The outputs that the entry point `entry` must give, joined, after key setup with `setup`.
pub(super) fn output(
    algorithm: &Algorithm,
    entry: &str,
    setup: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let operation = algorithm.operation(Some(entry))?;
    let [key, iv] = [0, 1].map(|place| setup.get(place).copied().unwrap_or_default());
    let mut data = inputs.concat();
    match &algorithm.family {
        Family::Cipher(_) => {
            Transform::new(algorithm, key, iv, Direction::of(operation))?.apply(&mut data)?;
        }
        // Either direction gives the data, and then the ciphertext's tag.
        Family::Aead(aead) => {
            let key = aead.key(None, key)?;
            let mut tag = key.seal(iv, &[], (&mut data).into())?;
            if Direction::of(operation) == Direction::Decrypt {
                // Sealing a ciphertext gave its plaintext, and sealing that gives the tag.
                tag = key.seal(iv, &[], (&mut data.clone()).into())?;
            }
            data.extend(&tag[..key.tag_len()]);
        }
        Family::Digest(digest) => {
            let mut tag = [0; 64];
            digest.key(None, key)?.digest(&data, &mut tag);
            data = tag[..digest.output_len()].into();
        }
        Family::PublicKey(suite) => data = public_key::output(suite, operation, setup, inputs)?,
    }
    Ok(data)
}
