//! Public-key operations, set up to be timed. Making and checking keys is left out of the time.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use cyclesmith_crypto::public_key::{
    Error, KeyKind, Oaep, PrivateKey, Scheme, SignRequest, Zeroizing, sign_batch,
};
use cyclesmith_crypto::{Backend, Hash, hazmat};

use crate::registry::Suite;

const HASH: Hash = Hash::Sha256;

/// The bytes that are encrypted: a session key's worth.
const SECRET_LEN: usize = 16;

type Call = Box<dyn Fn() -> Result<Vec<u8>, Error>>;

/// One operation, repeated for each session.
pub(crate) struct Operation {
    pub(crate) call: Call,
    /// What shows that a call worked, and is the same on every backend though results are random.
    pub(crate) evidence: Vec<u8>,
}

/// One key for each suite in a process, so that every backend meets the same.
fn key_for(suite: Suite) -> Result<PrivateKey, Error> {
    static KEYS: LazyLock<Mutex<HashMap<Suite, PrivateKey>>> = LazyLock::new(Mutex::default);
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(key) = keys.get(&suite) {
        return Ok(key.clone());
    }
    Ok(keys.entry(suite).or_insert(suite.generate()?).clone())
}

impl Operation {
    /// Signatures are of the digest of `message`, and the start of that digest is what is encrypted.
    pub(crate) fn new(
        suite: Suite,
        operation: &str,
        backend: Backend,
        message: &[u8],
        sessions: usize,
    ) -> Result<Self, Error> {
        let key = key_for(suite)?.with_backend(backend)?;
        let (judge, digest) = (key_for(suite)?, HASH.digest(message));
        let scheme = match key.public_key().kind() {
            KeyKind::Rsa if operation.ends_with("pss") => Scheme::Pss(HASH),
            KeyKind::Rsa => Scheme::Pkcs1v15(HASH),
            _ => Scheme::Dsa(HASH),
        };
        let call: Call = match operation {
            "sign" | "sign-pss" => Box::new(move || {
                let requests = vec![SignRequest::new(&key, scheme, &digest); sessions];
                let mut signatures = sign_batch(&requests).into_iter();
                signatures.try_fold(Vec::new(), |_, signature| signature)
            }),
            "verify" | "verify-pss" => {
                let signature = judge.sign_digest(scheme, &digest)?;
                repeat(sessions, move || {
                    let verdict = key.public_key().verify_digest(scheme, &digest, &signature);
                    verdict.map(|()| Vec::new())
                })
            }
            "encrypt" => repeat(sessions, move || encrypt(&key, &digest[..SECRET_LEN])),
            "decrypt" => {
                let sealed = encrypt(&judge, &digest[..SECRET_LEN])?;
                repeat(sessions, move || decrypt(&key, &sealed))
            }
            // Its own public half is as hard a peer as any.
            "agree" => repeat(sessions, move || key.agree(key.public_key()).map(plain)),
            _ => repeat(sessions, move || {
                key.agree_cofactor(key.public_key()).map(plain)
            }),
        };
        let result = call()?;
        if operation.starts_with("sign") {
            judge.public_key().verify_digest(scheme, &digest, &result)?;
        }
        let evidence = match operation {
            "sign-pss" => Vec::new(),
            "encrypt" => decrypt(&judge, &result)?,
            _ => result,
        };
        if operation.ends_with("crypt") && !evidence.ends_with(&digest[..SECRET_LEN]) {
            return Err(Error::Fault);
        }
        Ok(Self { call, evidence })
    }
}

fn repeat(count: usize, call: impl Fn() -> Result<Vec<u8>, Error> + 'static) -> Call {
    Box::new(move || (0..count).try_fold(Vec::new(), |_, _| call()))
}

fn plain(mut secret: Zeroizing<Vec<u8>>) -> Vec<u8> {
    std::mem::take(&mut secret)
}

fn encrypt(key: &PrivateKey, message: &[u8]) -> Result<Vec<u8>, Error> {
    match key.public_key().kind() {
        KeyKind::Rsa => key.public_key().encrypt(Oaep::new(HASH), message),
        _ => hazmat::elgamal_encrypt(key.public_key(), message, None),
    }
}

fn decrypt(key: &PrivateKey, sealed: &[u8]) -> Result<Vec<u8>, Error> {
    let message = match key.public_key().kind() {
        KeyKind::Rsa => key.decrypt(Oaep::new(HASH), sealed),
        _ => hazmat::elgamal_decrypt(key, sealed),
    };
    message.map(plain)
}
