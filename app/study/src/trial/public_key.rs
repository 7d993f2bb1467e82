//! Public-key operations, set up to be timed. Checking keys is left out of the time, and so is making them,
//! unless that is the operation.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use cyclesmith_crypto::public_key::{self, Error, KeyGenerator, PrivateKey, Zeroizing};
use cyclesmith_crypto::{Backend, Hash};
use cyclesmith_registry::{KeyPairs, Task, sign_request, verify_request};

const HASH: Hash = Hash::Sha256;

/// The bytes that are encrypted: a session key's worth.
const SECRET_LEN: usize = 16;

/// Does the operation once for each session, and returns the last result.
pub(super) type Call = Box<dyn Fn() -> Result<Vec<u8>, Error>>;

/// One key for each algorithm in a process, so that every backend meets the same.
pub fn key_for(algorithm: &str, pairs: &dyn KeyPairs) -> Result<PrivateKey, Error> {
    static KEYS: Mutex<BTreeMap<String, PrivateKey>> = Mutex::new(BTreeMap::new());
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    if !keys.contains_key(algorithm) {
        keys.insert(algorithm.into(), pairs.generate()?);
    }
    Ok(keys[algorithm].clone())
}

/// The call, and evidence that it works, which is the same on every backend even where results are
/// random. Signatures are of the digest of `message`, and the start of that digest is what is
/// encrypted. `judge` checks results on its own backend.
pub(super) fn prepare(
    task: Task,
    judge: &PrivateKey,
    backend: Backend,
    message: &[u8],
    sessions: usize,
) -> Result<(Call, Vec<u8>), Error> {
    let (key, digest) = (judge.clone().with_backend(backend)?, HASH.digest(message));
    let call: Call = match task {
        Task::Sign(signature) => {
            let scheme = signature.scheme(HASH);
            Box::new(move || {
                last(public_key::sign_batch(&vec![
                    sign_request(
                        &key, scheme, &digest
                    );
                    sessions
                ]))
            })
        }
        Task::Verify(signature) => {
            let scheme = signature.scheme(HASH);
            let signed = last(public_key::sign_batch(&[sign_request(
                judge, scheme, &digest,
            )]))?;
            Box::new(move || {
                let requests =
                    vec![verify_request(key.public_key(), scheme, &digest, &signed); sessions];
                last(public_key::verify_batch(&requests)).map(|()| Vec::new())
            })
        }
        Task::Encrypt(scheme) => repeat(sessions, move || {
            scheme.encrypt(key.public_key(), &digest[..SECRET_LEN])
        }),
        Task::Decrypt(scheme) => {
            let sealed = scheme.encrypt(judge.public_key(), &digest[..SECRET_LEN])?;
            repeat(sessions, move || scheme.decrypt(&key, &sealed).map(plain))
        }
        // Its own public half is as hard a peer as any.
        Task::Agree(scheme) => Box::new(move || {
            last(scheme.agree_together(&vec![(&key, key.public_key()); sessions])).map(plain)
        }),
        Task::Generate => {
            let generator = KeyGenerator::with_backend(key.public_key().kind(), backend)?;
            let remade = generator
                .private_key(&judge.to_bytes()?)?
                .public_key()
                .value();
            return Ok((
                Box::new(move || generator.generate(sessions).map(|_| Vec::new())),
                remade,
            ));
        }
        Task::Encapsulate => {
            let (ciphertext, secret) = key.public_key().encapsulate()?;
            if judge.decapsulate(&ciphertext)? != secret {
                return Err(Error::Fault);
            }
            Box::new(move || {
                last(public_key::encapsulate_batch(&vec![
                    key.public_key();
                    sessions
                ]))
                .map(|_| Vec::new())
            })
        }
        Task::Decapsulate => {
            let (ciphertext, secret) = judge.public_key().encapsulate()?;
            Box::new(move || {
                match last(public_key::decapsulate_batch(&vec![
                    (&key, &ciphertext[..]);
                    sessions
                ]))? == secret
                {
                    true => Ok(Vec::new()),
                    false => Err(Error::Fault),
                }
            })
        }
    };
    let evidence = evidence(task, judge, &digest, call()?)?;
    Ok((call, evidence))
}

fn evidence(
    task: Task,
    judge: &PrivateKey,
    digest: &[u8],
    result: Vec<u8>,
) -> Result<Vec<u8>, Error> {
    let is_the_secret = |decrypted: Vec<u8>| match decrypted.ends_with(&digest[..SECRET_LEN]) {
        true => Ok(decrypted),
        false => Err(Error::Fault),
    };
    match task {
        Task::Sign(signature) => {
            last(public_key::verify_batch(&[verify_request(
                judge.public_key(),
                signature.scheme(HASH),
                digest,
                &result,
            )]))?;
            Ok(match signature.is_deterministic() {
                true => result,
                false => Vec::new(),
            })
        }
        Task::Encrypt(scheme) => is_the_secret(plain(scheme.decrypt(judge, &result)?)),
        Task::Decrypt(_) => is_the_secret(result),
        _ => Ok(result),
    }
}

/// The last result, if none failed.
fn last<T>(results: Vec<Result<T, Error>>) -> Result<T, Error> {
    results
        .into_iter()
        .reduce(Result::and)
        .expect("there is a session")
}

fn repeat(count: usize, call: impl Fn() -> Result<Vec<u8>, Error> + 'static) -> Call {
    Box::new(move || (0..count).try_fold(Vec::new(), |_, _| call()))
}

fn plain(mut secret: Zeroizing<Vec<u8>>) -> Vec<u8> {
    std::mem::take(&mut secret)
}
