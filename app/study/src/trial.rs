//! One operation on one backend, set up so that it can be run again and again.

use cyclesmith_crypto::{AesGcm, Backend, Buffer, Hasher, Hmac, hazmat};

use crate::Error;
use crate::public_key::Operation;
use crate::registry::{Algorithm, Kind};
use crate::transform::Transform;

/// Does the operation on the message, and leaves any tag or digest in the vector.
type Step = Box<dyn FnMut(&mut [u8], &mut Vec<u8>) -> Result<(), Error>>;

/// A whole message each run, nonce and tag included, under a key that is already expanded.
pub(crate) struct Trial {
    message: Aligned,
    tag: Vec<u8>,
    step: Step,
}

impl Trial {
    /// For ECB and CBC, a `message` that isn't whole blocks is padded.
    pub(crate) fn new(
        algorithm: &Algorithm,
        operation: &str,
        backend: Backend,
        message: &[u8],
    ) -> Result<Self, Error> {
        if let Kind::PublicKey(suite) = algorithm.kind {
            let Operation { call, evidence } =
                Operation::new(suite, operation, backend, message, 1)?;
            return Ok(Self {
                message: Aligned::new(&[]),
                tag: evidence,
                step: Box::new(move |_, _| Ok(call().map(drop)?)),
            });
        }
        let (key, iv) = (
            seeded(1, algorithm.key_len()),
            seeded(2, algorithm.iv_len()),
        );
        let message = fitted(algorithm, message);
        let decrypt = operation == "decrypt";
        let step: Step = match algorithm.kind {
            Kind::Gcm { .. } if decrypt => {
                let gcm = AesGcm::with_backend(backend, &key)?;
                let mut sealed = Aligned::new(&message);
                let tag = gcm.seal(&iv, &[], sealed.bytes())?;
                Box::new(move |data, _| {
                    Ok(gcm.open(&iv, &[], Buffer::separate(sealed.bytes(), data)?, &tag)?)
                })
            }
            Kind::Gcm { .. } => {
                let gcm = AesGcm::with_backend(backend, &key)?;
                Box::new(move |data, tag| keep(tag, &gcm.seal(&iv, &[], data)?))
            }
            Kind::Hash(hash) => Box::new(move |data, tag| {
                let mut hasher = Hasher::with_backend(hash, backend)?;
                hasher.update(data);
                keep(tag, &hasher.finish())
            }),
            Kind::Hmac(hash) => {
                let hmac = Hmac::with_backend(hash, backend, &key)?;
                Box::new(move |data, tag| keep(tag, &hmac.tag(data)))
            }
            _ => {
                let mut transform = Transform::new(algorithm, Some(backend), &key, &iv, decrypt)?;
                Box::new(move |data, _| transform.apply(data))
            }
        };
        Ok(Self {
            message: Aligned::new(&message),
            tag: Vec::new(),
            step,
        })
    }

    #[inline]
    pub(crate) fn run(&mut self) -> Result<(), Error> {
        (self.step)(self.message.bytes(), &mut self.tag)
    }

    /// The bytes that one run takes.
    pub(crate) fn len(&self) -> usize {
        self.message.len
    }

    /// What the runs so far have made.
    pub(crate) fn output(&mut self) -> (&[u8], &[u8]) {
        (self.message.bytes(), &self.tag)
    }
}

/// `message`, padded if the mode needs whole blocks and it isn't.
pub(crate) fn fitted(algorithm: &Algorithm, message: &[u8]) -> Vec<u8> {
    let mut message = message.to_vec();
    if let Some(cipher) = algorithm.padded_cipher()
        && !message.len().is_multiple_of(cipher.block_len())
    {
        hazmat::pad(cipher, &mut message);
    }
    message
}

fn keep(slot: &mut Vec<u8>, tag: &[u8]) -> Result<(), Error> {
    slot.clear();
    slot.extend_from_slice(tag);
    Ok(())
}

/// The same bytes on every run, for keys and messages that only have to look random.
pub fn seeded(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Bytes that start on a cache line, so that a timing doesn't depend on the allocator.
pub(crate) struct Aligned {
    storage: Vec<u8>,
    start: usize,
    len: usize,
}

impl Aligned {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let storage = vec![0; bytes.len() + 63];
        let start = storage.as_ptr().addr().wrapping_neg() % 64;
        let mut aligned = Self {
            storage,
            start,
            len: bytes.len(),
        };
        aligned.bytes().copy_from_slice(bytes);
        aligned
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}
