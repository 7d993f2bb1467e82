//! Gathers a batch's public-key requests for the library's batch calls.

use cyclesmith_crypto::public_key::{
    self, Error, KeyKind, PrivateKey, PublicKey, Scheme, SignRequest,
};

use crate::request::{Ending, Operation};
use crate::{Key, Request};

struct Job<'a>(&'a mut Request);

impl Job<'_> {
    /// What the request's vector held before is wiped.
    fn finish(self, result: Result<&[&[u8]], &Error>) {
        let data = &mut self.0.data;
        match result {
            Ok(parts) => {
                data.clear();
                data.resize(data.capacity(), 0);
                zeroize::optimization_barrier(data.as_slice());
                data.clear();
                data.reserve(parts.iter().map(|part| part.len()).sum());
                parts.iter().for_each(|part| data.extend_from_slice(part));
            }
            Err(&error) => self.0.ending.fail(error),
        }
    }

    fn finish_with(self, result: Result<impl AsRef<[u8]>, Error>) {
        match result {
            Ok(bytes) => self.finish(Ok(&[bytes.as_ref()])),
            Err(error) => self.finish(Err(&error)),
        }
    }
}

#[derive(Default)]
pub(crate) struct Waiting<'a> {
    signatures: Vec<(&'a PrivateKey, Scheme, Job<'a>)>,
    agreements: Vec<(&'a PrivateKey, PublicKey, Job<'a>)>,
    encapsulations: Vec<(PublicKey, Job<'a>)>,
    decapsulations: Vec<(&'a PrivateKey, Job<'a>)>,
    new_keys: Vec<(KeyKind, Job<'a>)>,
}

/// The peer's key with this value, of the same kind and in the same group as ours.
fn peer_of(ours: &PublicKey, value: &[u8]) -> Result<PublicKey, Error> {
    #[cfg(feature = "legacy")]
    if let Some(curve) = ours.curve() {
        return PublicKey::ec(curve, value);
    }
    match ours.group() {
        Some(group) => PublicKey::dh(group, value),
        None => PublicKey::from_bytes(ours.kind(), value),
    }
}

impl<'a> Waiting<'a> {
    /// The request's operation is one of the key's.
    pub(crate) fn add(&mut self, key: &'a Key, request: &'a mut Request) {
        let job = Job(request);
        match (key, job.0.operation) {
            (Key::Signing(key, scheme), _) => self.signatures.push((key, *scheme, job)),
            (Key::Exchange(key), Operation::Agree) => {
                match peer_of(key.public_key(), &job.0.data) {
                    Ok(peer) => self.agreements.push((key, peer, job)),
                    Err(error) => job.finish(Err(&error)),
                }
            }
            (Key::Exchange(key), _) => self.decapsulations.push((key, job)),
            (&Key::Ephemeral(kind), Operation::Generate) => self.new_keys.push((kind, job)),
            (&Key::Ephemeral(kind), _) => match PublicKey::from_bytes(kind, &job.0.data) {
                Ok(peer) => self.encapsulations.push((peer, job)),
                Err(error) => job.finish(Err(&error)),
            },
            _ => unreachable!("it is a symmetric key"),
        }
    }

    pub(crate) fn run(mut self) {
        // Each call clears the stack, which a batch of records should not pay for.
        if !self.signatures.is_empty() {
            let requests = self
                .signatures
                .iter()
                .map(|(key, scheme, job)| SignRequest::for_message(key, *scheme, &job.0.data));
            let signatures = public_key::sign_batch(&Vec::from_iter(requests));
            self.signatures
                .into_iter()
                .zip(signatures)
                .for_each(|((.., job), signature)| job.finish_with(signature));
        }
        if !self.agreements.is_empty() {
            let secrets = public_key::agree_batch(&Vec::from_iter(
                self.agreements.iter().map(|(key, peer, _)| (*key, peer)),
            ));
            self.agreements
                .into_iter()
                .zip(secrets)
                .for_each(|((.., job), secret)| job.finish_with(secret));
        }
        if !self.decapsulations.is_empty() {
            let jobs = self
                .decapsulations
                .iter()
                .map(|(key, job)| (*key, &job.0.data[..]));
            let secrets = public_key::decapsulate_batch(&Vec::from_iter(jobs));
            self.decapsulations
                .into_iter()
                .zip(secrets)
                .for_each(|((_, job), secret)| job.finish_with(secret));
        }
        if !self.encapsulations.is_empty() {
            let made = public_key::encapsulate_batch(&Vec::from_iter(
                self.encapsulations.iter().map(|(peer, _)| peer),
            ));
            for ((_, job), made) in self.encapsulations.into_iter().zip(made) {
                match made {
                    Ok((ciphertext, secret)) => job.finish(Ok(&[&ciphertext, &secret])),
                    Err(error) => job.finish(Err(&error)),
                }
            }
        }
        while let Some(&(kind, _)) = self.new_keys.first() {
            generate(
                kind,
                self.new_keys
                    .extract_if(.., |(other, _)| *other == kind)
                    .map(|(_, job)| job)
                    .collect(),
            );
        }
    }
}

fn generate(kind: KeyKind, jobs: Vec<Job<'_>>) {
    match public_key::generate_batch(kind, jobs.len()) {
        Ok(keys) => {
            for (job, key) in jobs.into_iter().zip(keys) {
                (job.0.data, job.0.ending) =
                    (key.public_key().value(), Ending::Made(Box::new(key)));
            }
        }
        Err(error) => jobs.into_iter().for_each(|job| job.finish(Err(&error))),
    }
}
