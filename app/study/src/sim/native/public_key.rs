//! The library's result for a public-key kernel, in the layout of its entry points.

use cyclesmith_crypto::hazmat;
use cyclesmith_crypto::public_key::{Error, KeyKind, PublicKey, Scheme, SignRequest, sign_batch};
use cyclesmith_registry::{Operation, Suite, Task};

pub(super) fn output(
    suite: &Suite,
    operation: Operation,
    numbers: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let task = suite.task(operation).ok_or(Error::Fault)?;
    match numbers {
        [] => with_key_as_input(suite, task, inputs),
        _ => after_key_setup(suite, task, numbers, inputs),
    }
}

/// Today's algorithms, whose first input is a key in its standard's form.
fn with_key_as_input(suite: &Suite, task: Task, inputs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    // The library refuses whatever a kernel would call invalid.
    const VALID: &[u8] = &[1];
    let kind = suite.keys.kind();
    let (&key, inputs) = inputs.split_first().ok_or(Error::Fault)?;
    let private = || suite.keys.with_secret(key);
    let public = || PublicKey::from_bytes(kind, key);
    let verdict = if kind == KeyKind::P256 { VALID } else { &[] };
    Ok(match (task, inputs) {
        (Task::Generate, []) => {
            let key = private()?;
            let rest = match kind {
                KeyKind::X25519 | KeyKind::P256 => verdict,
                _ => &key.to_expanded_bytes()?,
            };
            [&key.public_key().value(), rest].concat()
        }
        (Task::Agree(_), &[peer]) => [
            &private()?.agree(&PublicKey::from_bytes(kind, peer)?)?,
            verdict,
        ]
        .concat(),
        (Task::Encapsulate, &[random]) => {
            let (ciphertext, shared) = hazmat::encapsulate_with_seed(&public()?, random)?;
            [&ciphertext, &shared[..], VALID].concat()
        }
        (Task::Decapsulate, &[ciphertext]) => private()?.decapsulate(ciphertext)?.to_vec(),
        (Task::Sign(signature), &[digest, nonce]) if signature.has_nonce() => {
            let scheme = signature.raw_scheme();
            [
                &hazmat::sign_with_nonce(&private()?, scheme, digest, nonce)?,
                VALID,
            ]
            .concat()
        }
        (Task::Sign(_), &[random, context, message]) => {
            let (key, random) = (private()?, random.try_into().or(Err(Error::Fault))?);
            let request =
                SignRequest::with_context(&key, Scheme::MlDsa, context, message).hedged(random);
            sign_batch(&[request]).remove(0)?
        }
        (Task::Verify(signature), &[digest, signed]) if signature.has_nonce() => {
            let verdict = public()?.verify_digest(signature.raw_scheme(), digest, signed);
            vec![verdict.is_ok().into()]
        }
        (Task::Verify(_), &[signed, context, message]) => {
            vec![
                public()?
                    .verify_with_context(Scheme::MlDsa, context, message, signed)
                    .is_ok()
                    .into(),
            ]
        }
        _ => return Err(Error::Fault),
    })
}

/// The older algorithms, whose key setup takes big-endian numbers.
fn after_key_setup(
    suite: &Suite,
    task: Task,
    numbers: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let key = suite.keys.with_numbers(numbers)?;
    let public = key.public_key();
    match (task, inputs) {
        (Task::Sign(signature), &[digest]) => key.sign_digest(signature.raw_scheme(), digest),
        (Task::Sign(signature), &[digest, nonce]) => {
            hazmat::sign_with_nonce(&key, signature.raw_scheme(), digest, nonce)
        }
        (Task::Verify(signature), &[digest, signed]) => {
            let verdict = public.verify_digest(signature.raw_scheme(), digest, signed);
            Ok(vec![verdict.is_ok().into()])
        }
        (Task::Encrypt(scheme), &[input]) => scheme.encrypt_raw(public, input, &[]),
        (Task::Encrypt(scheme), &[input, nonce]) => scheme.encrypt_raw(public, input, nonce),
        (Task::Decrypt(scheme), &[input]) => Ok(scheme.decrypt_raw(&key, input)?.to_vec()),
        (Task::Agree(scheme), &[peer]) => {
            Ok(scheme.agree(&key, &scheme.peer(public, peer)?)?.to_vec())
        }
        _ => Err(Error::Fault),
    }
}
