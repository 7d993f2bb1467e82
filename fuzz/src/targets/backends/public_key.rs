//! Modular powers and curve multiples, with operands from the input.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cyclesmith_crypto::public_key::{Error, PrivateKey};
use cyclesmith_registry::{KeyPairs, Suite, Task};

use super::agree;
use super::case::Case;

/// The key with this secret, or one fixed key if keys are not made from secrets.
fn key(algorithm: &'static str, pairs: &dyn KeyPairs, secret: &[u8]) -> Option<PrivateKey> {
    static FIXED: Mutex<BTreeMap<&str, PrivateKey>> = Mutex::new(BTreeMap::new());
    if let Some(len) = pairs.secret_len() {
        // The shorter length fits whatever the bytes are, and the longer tests the range.
        let len = [len - 1, len, 2 * len][secret.last().map_or(0, |&byte| usize::from(byte % 3))];
        return pairs.with_secret(&secret[..secret.len().min(len)]).ok();
    }
    let mut fixed = FIXED.lock().unwrap();
    let generate = || pairs.generate().expect("random bytes");
    Some(fixed.entry(algorithm).or_insert_with(generate).clone())
}

pub(super) fn check(algorithm: &'static str, suite: &Suite, case: &Case) {
    let Some(ours) = key(algorithm, &*suite.keys, case.key) else {
        return;
    };
    let (_, task) = suite.tasks[case.choice % suite.tasks.len()];
    let number = case.operand(ours.public_key().bits().div_ceil(8));
    let digest = &case.key[32..];
    let theirs = match task {
        Task::Agree(_) => key(algorithm, &*suite.keys, case.operand(64)),
        _ => None,
    };
    // Operands may be rejected, so long as every backend rejects them.
    agree(suite.keys.kind().backends(), |backend| {
        let key = ours.clone().with_backend(backend).unwrap();
        let public = key.public_key();
        let results: Vec<Result<Vec<u8>, Error>> = match task {
            Task::Sign(signature) | Task::Verify(signature) => {
                let scheme = signature.raw_scheme();
                let signed = key.sign_digest(scheme, digest).unwrap();
                public.verify_digest(scheme, digest, &signed).unwrap();
                let forged = public.verify_digest(scheme, digest, case.operand(signed.len()));
                let mut results = vec![forged.map(|()| Vec::new())];
                results.extend(signature.is_deterministic().then_some(Ok(signed)));
                results
            }
            Task::Encrypt(scheme) | Task::Decrypt(scheme) => {
                // A scheme takes either a whole number or a short message.
                let sealed = (scheme.encrypt_raw(public, number, case.iv))
                    .or_else(|_| scheme.encrypt_raw(public, case.operand(16), case.iv));
                let decrypt = |input| scheme.decrypt_raw(&key, input).map(|plain| plain.to_vec());
                let input = match (task, &sealed) {
                    (Task::Encrypt(_), Ok(sealed)) => sealed,
                    _ => number,
                };
                vec![decrypt(input), sealed.clone()]
            }
            Task::Agree(scheme) => Vec::from_iter(theirs.iter().map(|theirs| {
                let secret = scheme.agree(&key, theirs.public_key());
                secret.map(|secret| secret.to_vec())
            })),
        };
        results
    });
}
