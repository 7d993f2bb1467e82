//! Key generation. The public key's hash is one long chain of permutations, so it starts as soon as it has
//! input, beside the sampling for the key's last polynomial.

use core::ops::Range;

use super::kernels::{WHOLE, ZERO};
use super::{Kem, Private, Public, Stream, WHOLE_LEN};
use crate::Hash;
use crate::hash::sponge_lanes::{Job, State, byte, run};
use crate::verdict::publish_all;
use crate::wipe::{CollectWiped, WipedVec};

impl Kem {
    /// Each seed is `d` and then `z`.
    pub(crate) fn derive(&self, seeds: &[&[u8; 64]]) -> WipedVec<Private> {
        let (rank, count) = (self.sizes.rank, seeds.len());
        let mut halves = WipedVec::filled([[0; 32]; 2], count);
        let splitting = seeds.iter().zip(&mut *halves).map(|(seed, halves)| {
            Job::sha3(
                Hash::Sha3_512,
                [&seed[..32], byte(rank)],
                halves.as_flattened_mut(),
            )
        });
        run(self.backend, splitting);
        halves.iter_mut().for_each(|[rho, _]| publish_all(rho));
        let rhos = || halves.iter().map(|[rho, _]| &rho[..]);

        let (mut streams, mut noise) = (self.streams(count, rank - 1), self.noise(count, 2 * rank));
        let sampling = self.matrix_jobs(rhos(), 0..rank - 1, &mut streams);
        run(
            self.backend,
            sampling.chain(self.noise_jobs(&halves, 2 * rank, &mut noise)),
        );
        let noise_of = |index: usize| &noise[index * 2 * rank * self.sizes.noise_stride()..];
        let keys = rhos().enumerate().map(|(index, rho)| {
            let mut key = self.secret_half(seeds[index], rho, noise_of(index));
            self.publish_columns(&mut key, 0..rank - 1, &streams, index, noise_of(index));
            key
        });
        let mut keys = keys.wiped();

        // Three blocks take as long as an entry of the matrix.
        let begun = Hash::Sha3_256.block_len() * if rank == 2 { 2 } else { 3 };
        let mut states = WipedVec::<State>::filled([0; _], count);
        let hashing = keys.iter().zip(&mut *states);
        let hashing = hashing
            .map(|(key, state)| Job::begin(Hash::Sha3_256, &key.public.encoded[..begun], state));
        run(
            self.backend,
            hashing.chain(self.matrix_jobs(rhos(), rank - 1..rank, &mut streams)),
        );
        for (index, key) in keys.iter_mut().enumerate() {
            self.publish_columns(key, rank - 1..rank, &streams, index, noise_of(index));
        }
        let hashing = keys.iter_mut().zip(&*states).map(|(key, state)| {
            Job::sha3(
                Hash::Sha3_256,
                [&key.public.encoded[begun..]],
                &mut key.hash,
            )
            .after(state)
        });
        run(self.backend, hashing);
        keys
    }

    /// A key that still lacks its matrix, its `t` and its hash.
    fn secret_half(&self, seed: &[u8; 64], rho: &[u8], noise: &[u8]) -> Private {
        let (sizes, kernels) = (self.sizes, &*self.kernels);
        let mut polynomials = WipedVec::filled(ZERO, sizes.rows_len() + sizes.rank);
        for (nonce, secret) in polynomials[sizes.rows_len()..].iter_mut().enumerate() {
            kernels.noise(
                sizes.secret_eta,
                &noise[nonce * sizes.noise_stride()..],
                secret,
            );
            kernels.forward(secret);
            kernels.reduce(secret);
        }
        let mut encoded = WipedVec::filled(0, sizes.public_len());
        encoded[sizes.vector_len()..].copy_from_slice(rho);
        Private {
            seed: Some(seed.as_chunks().0[0]),
            rejection: seed.as_chunks().0[1],
            hash: [0; 32],
            polynomials,
            public: Public {
                sizes,
                backend: self.backend,
                encoded,
            },
        }
    }

    /// Gives key number `index` those columns of its matrix, and their polynomials of `t`.
    fn publish_columns(
        &self,
        key: &mut Private,
        columns: Range<usize>,
        streams: &[Stream],
        index: usize,
        noise: &[u8],
    ) {
        let (sizes, rank, kernels) = (self.sizes, self.sizes.rank, &*self.kernels);
        let (matrix, rest) = key.polynomials.split_at_mut(rank * rank);
        let (t, secret) = rest.split_at_mut(rank);
        self.sample_matrix(key.public.rho(), columns.clone(), streams, index, matrix);
        kernels.apply(
            &matrix[columns.start..],
            [1, rank],
            secret,
            &mut t[columns.clone()],
        );
        let mut error = ZERO;
        for column in columns {
            let stream = &noise[(rank + column) * sizes.noise_stride()..];
            kernels.noise(sizes.secret_eta, stream, &mut error);
            kernels.forward(&mut error);
            kernels.restore_scale(&mut t[column]);
            kernels.add(&mut t[column], &error);
            kernels.reduce(&mut t[column]);
            let encoded = &mut key.public.encoded[column * WHOLE_LEN..sizes.vector_len()];
            kernels.encode(WHOLE, &t[column], encoded);
            publish_all(encoded);
        }
    }
}
