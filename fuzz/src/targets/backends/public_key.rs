//! Public-key operations, with operands from the input.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cyclesmith_crypto::hazmat::encapsulate_with_seed;
use cyclesmith_crypto::public_key::{Error, KeyGenerator, PrivateKey, sign_batch, verify_batch};
use cyclesmith_registry::{KeyPairs, Suite, Task, sign_request, verify_request};

use super::agree;
use super::case::Case;

/// The key with this secret, or one fixed key if keys are not made from secrets.
fn key(algorithm: &'static str, pairs: &dyn KeyPairs, secret: &[u8]) -> Option<PrivateKey> {
    static FIXED: Mutex<BTreeMap<&str, PrivateKey>> = Mutex::new(BTreeMap::new());
    if let Some(len) = pairs.secret_len() {
        if pairs.kind().secret_len().is_some() {
            return pairs.with_secret(&secret.repeat(2)[..len]).ok();
        }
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
                let signed = sign_batch(&[sign_request(&key, scheme, digest)])
                    .remove(0)
                    .unwrap();
                let forged = [
                    case.operand(signed.len().min(64)),
                    &signed[signed.len().min(64)..],
                ]
                .concat();
                let requests = [&signed, &forged]
                    .map(|signature| verify_request(public, scheme, digest, signature));
                let [genuine, forged] = verify_batch(&requests).try_into().unwrap();
                genuine.unwrap();
                let mut results = vec![forged.map(|()| Vec::new())];
                results.extend(signature.is_deterministic().then_some(Ok(signed)));
                results
            }
            Task::Encrypt(scheme) | Task::Decrypt(scheme) => {
                let number = case.operand(public.bits().div_ceil(8));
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
            Task::Agree(scheme) => {
                // Any bytes are a peer's value for X25519, and hardly any for a NIST curve.
                let given = scheme.peer(public, case.operand(32));
                let peers = theirs.iter().map(PrivateKey::public_key).chain(&given);
                let pairs = Vec::from_iter(
                    peers
                        .cycle()
                        .take(1 + case.choice % 5)
                        .map(|peer| (&key, peer)),
                );
                Vec::from_iter(
                    scheme
                        .agree_together(&pairs)
                        .into_iter()
                        .map(|secret| secret.map(|secret| secret.to_vec())),
                )
            }
            Task::Generate => {
                let generator = KeyGenerator::with_backend(public.kind(), backend).unwrap();
                vec![
                    generator
                        .private_key(&key.to_bytes().unwrap())
                        .map(|key| key.to_der().to_vec()),
                ]
            }
            Task::Encapsulate | Task::Decapsulate => {
                let made = encapsulate_with_seed(public, digest)
                    .or_else(|_| encapsulate_with_seed(public, case.key));
                let (mut ciphertext, secret) = made.unwrap();
                assert_eq!(key.decapsulate(&ciphertext).unwrap(), secret);
                ciphertext[..16].copy_from_slice(case.iv);
                vec![
                    key.decapsulate(&ciphertext).map(|secret| secret.to_vec()),
                    Ok(ciphertext),
                ]
            }
        };
        results
    });
}
