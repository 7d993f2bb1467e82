//! The library's result for a public-key kernel, whose arguments are big-endian numbers.

use cyclesmith_crypto::hazmat;
use cyclesmith_crypto::public_key::Error;
use cyclesmith_registry::{Operation, Suite, Task};

pub(super) fn output(
    suite: &Suite,
    operation: Operation,
    numbers: &[&[u8]],
    inputs: &[&[u8]],
) -> Result<Vec<u8>, Error> {
    let key = suite.keys.with_numbers(numbers)?;
    let public = key.public_key();
    match (suite.task(operation).ok_or(Error::Fault)?, inputs) {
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
