//! Signing. All the jobs of a batch make an attempt together, until each has one that passes.
//!
//! The time shows how many attempts failed, at which check, and their challenges. None of that depends on
//! the secret polynomials.

use alloc::vec::Vec;

use super::kernels::{Polynomial, ZERO};
use super::{ChallengeStream, Digest, Dsa, Parameters, Private};
use crate::Xof;
use crate::hash::sponge_lanes::{Job, byte, run};
use crate::verdict::{publish, publish_all};
use crate::wipe::{CollectWiped, WipedVec};

struct Attempt<'a> {
    index: usize,
    key: &'a Private,
    message: &'a Digest,
    mask_seed: Digest,
    /// The stream of the mask, and later the packed high parts.
    bytes: WipedVec<u8>,
    /// The mask, and the low and the high parts of the matrix times it.
    polynomials: WipedVec<Polynomial>,
    commitment: Digest,
    challenge: ChallengeStream,
    is_done: bool,
}

impl Dsa {
    /// Each job is a key, its message's representative and its random bytes.
    pub(super) fn sign(&self, jobs: &[(&Private, Digest, &[u8; 32])]) -> Vec<Vec<u8>> {
        let sizes @ Parameters {
            rows,
            columns,
            commitment_len,
            ..
        } = self.sizes;
        let mask_len = sizes.mask_format().len();
        let mut attempts = jobs
            .iter()
            .enumerate()
            .map(|(index, (key, message, _))| Attempt {
                index,
                key,
                message,
                mask_seed: [0; _],
                bytes: WipedVec::filled(0, columns * mask_len),
                polynomials: WipedVec::filled(ZERO, columns + 2 * rows),
                commitment: [0; _],
                challenge: [0; _],
                is_done: false,
            })
            .wiped();
        run(
            self.backend,
            jobs.iter()
                .zip(&mut *attempts)
                .map(|((key, message, hedge), attempt)| {
                    Job::shake(
                        Xof::Shake256,
                        [&key.mask_key, &hedge[..], message],
                        &mut attempt.mask_seed,
                    )
                }),
        );
        let mut signatures = alloc::vec![alloc::vec![0; sizes.signature_len()]; jobs.len()];
        let mut work = WipedVec::filled(ZERO, columns);
        let mut first_nonce = 0;
        while attempts.iter().any(|attempt| !attempt.is_done) {
            run(
                self.backend,
                pending(&mut attempts).flat_map(
                    |Attempt {
                         mask_seed, bytes, ..
                     }| {
                        let seed = &*mask_seed;
                        let streams = (first_nonce..).zip(bytes.chunks_mut(mask_len));
                        streams.map(|(nonce, stream)| {
                            Job::shake(Xof::Shake256, [seed, byte(nonce), byte(nonce >> 8)], stream)
                        })
                    },
                ),
            );
            pending(&mut attempts).for_each(|attempt| self.commit(attempt, &mut work));
            run(
                self.backend,
                pending(&mut attempts).map(|attempt| {
                    let high = &attempt.bytes[..rows * sizes.high_format().len()];
                    Job::shake(
                        Xof::Shake256,
                        [attempt.message, high],
                        &mut attempt.commitment[..commitment_len],
                    )
                }),
            );
            run(
                self.backend,
                pending(&mut attempts).map(|attempt| {
                    publish_all(&mut attempt.commitment);
                    Job::shake(
                        Xof::Shake256,
                        [&attempt.commitment[..commitment_len]],
                        &mut attempt.challenge,
                    )
                }),
            );
            for attempt in pending(&mut attempts) {
                let signature = &mut signatures[attempt.index];
                attempt.is_done = self.respond(attempt, &mut work, signature).is_some();
            }
            first_nonce += columns;
        }
        signatures
    }

    fn commit(&self, attempt: &mut Attempt<'_>, transforms: &mut [Polynomial]) {
        let (sizes, kernels) = (self.sizes, &*self.kernels);
        let (mask, rest) = attempt.polynomials.split_at_mut(sizes.columns);
        for (index, (mask, transform)) in mask.iter_mut().zip(&mut *transforms).enumerate() {
            kernels.unpack(
                sizes.mask_format(),
                &attempt.bytes[index * sizes.mask_format().len()..],
                mask,
            );
            *transform = *mask;
            kernels.forward(transform);
        }
        let matrix = attempt.key.public.shared.rows.chunks(sizes.columns + 1);
        let (low, high) = rest.split_at_mut(sizes.rows);
        for (index, ((row, low), high)) in matrix.zip(low).zip(high).enumerate() {
            kernels.inner_product(row, transforms, low);
            kernels.split(sizes.rounding, low, high);
            kernels.pack(
                sizes.high_format(),
                high,
                &mut attempt.bytes[index * sizes.high_format().len()..],
            );
        }
    }

    /// Writes the signature, if it would reveal nothing and can be verified. The check that fails most comes first.
    fn respond(
        &self,
        attempt: &mut Attempt<'_>,
        work: &mut [Polynomial],
        signature: &mut [u8],
    ) -> Option<()> {
        let sizes @ Parameters {
            rows,
            columns,
            rounding,
            ..
        } = self.sizes;
        let kernels = &*self.kernels;
        let [challenge, product, ..] = work else {
            unreachable!("there are at least four columns")
        };
        let commitment = &attempt.commitment[..sizes.commitment_len];
        self.challenge(commitment, &attempt.challenge, challenge);
        let secrets = &attempt.key.secrets;
        let challenge = core::slice::from_ref(&*challenge);
        let is_within = |polynomial: &Polynomial, bound| {
            publish(kernels.slack(polynomial, bound) >= 0).then_some(())
        };
        let (response, rest) = attempt.polynomials.split_at_mut(columns);
        let (low, high) = rest.split_at_mut(rows);
        for (index, low) in low.iter_mut().enumerate() {
            kernels.inner_product(&secrets[columns + index..], challenge, product);
            kernels.add(low, -1, product);
            is_within(low, rounding.gamma - sizes.beta())?;
        }
        for (index, response) in response.iter_mut().enumerate() {
            kernels.inner_product(&secrets[index..], challenge, product);
            kernels.add(response, 1, product);
            is_within(response, sizes.response_bound())?;
        }
        let mut hints = 0i32;
        for (index, (low, high)) in low.iter_mut().zip(&*high).enumerate() {
            kernels.inner_product(&secrets[columns + rows + index..], challenge, product);
            is_within(product, rounding.gamma)?;
            kernels.add(low, 1, product);
            hints = hints.wrapping_add(kernels.hints(rounding, low, high));
        }
        publish(hints <= sizes.most_hints as i32)
            .then(|| self.encode(commitment, response, low, signature))
    }

    fn encode(
        &self,
        commitment: &[u8],
        response: &[Polynomial],
        hints: &mut [Polynomial],
        signature: &mut [u8],
    ) {
        let sizes = self.sizes;
        let (start, tail) =
            signature.split_at_mut(sizes.signature_len() - sizes.most_hints - sizes.rows);
        start[..commitment.len()].copy_from_slice(commitment);
        for (index, response) in response.iter().enumerate() {
            self.kernels.pack(
                sizes.mask_format(),
                response,
                &mut start[commitment.len() + index * sizes.mask_format().len()..],
            );
        }
        publish_all(start);
        publish_all(hints);
        let mut count = 0;
        for (row, hints) in hints.iter().enumerate() {
            for (place, &hint) in hints.0.iter().enumerate() {
                if hint != 0 {
                    (tail[count], count) = (place as u8, count + 1);
                }
            }
            tail[sizes.most_hints + row] = count as u8;
        }
    }
}

fn pending<'a, 'b>(attempts: &'b mut [Attempt<'a>]) -> impl Iterator<Item = &'b mut Attempt<'a>> {
    attempts.iter_mut().filter(|attempt| !attempt.is_done)
}
