//! What the native library makes of the arguments that a built-in kernel was given.

mod public_key;

use cyclesmith_registry::{Algorithm, Direction, Error, Family, Transform};

/// Says whether an entry point's outputs, joined, are right.
pub(super) type Judge<'a> = Box<dyn Fn(&[u8]) -> bool + 'a>;

/// The judge of the entry point `entry`, after key setup with `setup`.
pub(super) fn judge<'a>(
    algorithm: &Algorithm,
    entry: &str,
    setup: &[&'a [u8]],
    inputs: &[&'a [u8]],
) -> Result<Judge<'a>, Error> {
    let operation = algorithm.operation(Some(entry))?;
    let [key, iv] = [0, 1].map(|place| setup.get(place).copied().unwrap_or_default());
    let mut data = inputs.concat();
    match &algorithm.family {
        Family::Cipher(_) => {
            Transform::new(algorithm, key, iv, Direction::of(operation))?.apply(&mut data)?;
        }
        Family::Aead(aead) => {
            let (key, associated, message) = (aead.key(None, key)?, inputs[0], inputs[1]);
            let sealed = move |plaintext: &[u8]| {
                let mut data = plaintext.to_vec();
                let tag = key.seal(iv, associated, (&mut data).into())?;
                data.extend(&tag[..key.tag_len()]);
                Ok::<_, Error>(data)
            };
            if Direction::of(operation) == Direction::Decrypt {
                // The kernel gives the plaintext and then the tag, without which nothing opens.
                return Ok(Box::new(move |output| {
                    let parts = output.split_at_checked(message.len());
                    parts.is_some_and(|(plaintext, tag)| {
                        sealed(plaintext).is_ok_and(|data| data == [message, tag].concat())
                    })
                }));
            }
            data = sealed(message)?;
        }
        Family::Digest(digest) => {
            let mut tag = [0; 64];
            digest.key(None, key)?.digest(&data, &mut tag);
            data = tag[..digest.output_len()].into();
        }
        Family::PublicKey(suite) => data = public_key::output(suite, operation, setup, inputs)?,
    }
    Ok(Box::new(move |output| output == data))
}
