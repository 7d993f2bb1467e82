//! One operation on a message from each of many sessions, through the batch call where there is one.

use cyclesmith_crypto::batch::{self, BatchHasher, CbcJob};
use cyclesmith_crypto::{Backend, BlockCipher, Hmac};

use crate::Error;
use crate::public_key::Operation;
use crate::registry::{Algorithm, Kind, Mode};
use crate::trial::{Aligned, Trial, fitted, seeded};

type Step = Box<dyn FnMut() -> Result<(), Error>>;

/// A batch that can be run again and again.
pub struct Sessions {
    step: Step,
    /// The bytes in each session's message.
    pub(crate) len: usize,
}

/// The backends for `count` sessions at once, fastest first.
pub fn backends(algorithm: &Algorithm, operation: &str, count: usize) -> Vec<Backend> {
    match algorithm.kind {
        Kind::Hash(hash) | Kind::Hmac(hash) if count > 1 => BatchHasher::backends(hash),
        Kind::PublicKey(_) if count > 1 && operation.starts_with("sign") => {
            let mut backends = algorithm.backends();
            backends.sort_by_key(|&backend| !matches!(backend, Backend::Ifma | Backend::Avx2));
            backends
        }
        _ => algorithm.backends_for(operation),
    }
}

impl Sessions {
    /// `backend` is one of [`backends`].
    pub fn new(
        algorithm: &Algorithm,
        operation: &str,
        backend: Backend,
        message: &[u8],
        count: usize,
    ) -> Result<Self, Error> {
        let message = fitted(algorithm, message);
        let mut len = message.len();
        let messages = || {
            (0..count)
                .map(|_| Aligned::new(&message))
                .collect::<Vec<_>>()
        };
        let keys = (0..count as u64).map(|session| seeded(session, algorithm.key_len()));
        let step: Step = match algorithm.kind {
            Kind::Block {
                cipher,
                mode: Mode::Cbc,
                ..
            } if count > 1 && operation == "encrypt" => {
                let keys: Result<Vec<_>, _> = keys
                    .map(|key| BlockCipher::with_backend(cipher, backend, &key))
                    .collect();
                let (keys, iv, mut messages) = (keys?, seeded(2, algorithm.iv_len()), messages());
                Box::new(move || {
                    let mut jobs = Vec::with_capacity(count);
                    for (key, message) in keys.iter().zip(&mut messages) {
                        jobs.push(CbcJob::new(key, &iv, message.bytes())?);
                    }
                    batch::encrypt_cbc(&mut jobs);
                    Ok(())
                })
            }
            Kind::Hash(hash) if count > 1 => {
                let (hasher, mut messages) =
                    (BatchHasher::with_backend(hash, backend)?, messages());
                Box::new(move || {
                    done(
                        hasher.digest(&messages.iter_mut().map(Aligned::bytes).collect::<Vec<_>>()),
                    )
                })
            }
            Kind::Hmac(hash) if count > 1 => {
                let (hasher, mut messages) =
                    (BatchHasher::with_backend(hash, backend)?, messages());
                let keys: Vec<_> = keys.map(|key| Hmac::new(hash, &key)).collect();
                Box::new(move || {
                    let jobs = keys
                        .iter()
                        .zip(messages.iter_mut().map(|message| &*message.bytes()));
                    done(hasher.hmac(&jobs.collect::<Vec<_>>()))
                })
            }
            Kind::PublicKey(suite) => {
                let call = Operation::new(suite, operation, backend, &message, count)?.call;
                len = 0;
                Box::new(move || done(call()?))
            }
            _ => {
                let trials =
                    (0..count).map(|_| Trial::new(algorithm, operation, backend, &message));
                let mut trials = trials.collect::<Result<Vec<_>, _>>()?;
                len = trials.first().map_or(0, Trial::len);
                Box::new(move || trials.iter_mut().try_for_each(Trial::run))
            }
        };
        Ok(Self { step, len })
    }

    #[inline]
    pub fn run(&mut self) -> Result<(), Error> {
        (self.step)()
    }
}

fn done<T>(outputs: T) -> Result<(), Error> {
    std::hint::black_box(outputs);
    Ok(())
}
