//! Encapsulation and decapsulation.

use alloc::vec::Vec;

use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::kernels::{Polynomial, ZERO};
use super::{ETA, Kem, PER_BIT, Parameters, Private, Public, Seed};
use crate::hash::sponge_lanes::{Job, run};
use crate::verdict::publish_all;
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Hash, Xof};

/// The greatest rank.
const MOST: usize = 4;

impl Kem {
    /// Each key's ciphertext for its message, and the shared secret. A key's hash is made beside its matrix.
    pub(crate) fn encapsulate(&self, jobs: &[(&Public, &Seed)]) -> WipedVec<(Vec<u8>, Seed)> {
        let (sizes, rank) = (self.sizes, self.sizes.rank);
        let mut hashes = WipedVec::filled([0; 32], jobs.len());
        let mut streams = self.streams(jobs.len(), rank);
        let hashing = jobs.iter().zip(&mut *hashes);
        let hashing = hashing.map(|(job, hash)| Job::sha3(Hash::Sha3_256, [&job.0.encoded], hash));
        let rhos = jobs.iter().map(|job| job.0.rho());
        run(
            self.backend,
            hashing.chain(self.matrix_jobs(rhos, self.all_columns(), &mut streams)),
        );
        let secrets = self.secrets_of(jobs.iter().zip(&*hashes).map(|(job, hash)| [job.1, hash]));
        let mut noise = self.noise(jobs.len(), 2 * rank + 1);
        run(
            self.backend,
            self.noise_jobs(&secrets, 2 * rank + 1, &mut noise),
        );

        let mut rows = WipedVec::filled(ZERO, sizes.rows_len());
        let results = jobs.iter().enumerate().map(|(index, &(key, message))| {
            self.sample_matrix(key.rho(), self.all_columns(), &streams, index, &mut rows);
            self.decode_vector(&key.encoded, &mut rows[rank * rank..]);
            let mut ciphertext = alloc::vec![0; sizes.ciphertext_len()];
            self.encrypt(&rows, message, &noise, index, &mut ciphertext);
            publish_all(&mut ciphertext);
            (ciphertext, secrets[index][0])
        });
        results.wiped()
    }

    /// Each ciphertext has the right length. One that is not its message's gives a secret that nobody else
    /// knows, in the same time.
    pub(crate) fn decapsulate(&self, jobs: &[(&Private, &[u8])]) -> WipedVec<Seed> {
        let messages = jobs.iter().map(|job| self.decrypt(job.0, job.1)).wiped();
        let hashes = jobs.iter().map(|job| &job.0.hash);
        let secrets = self.secrets_of(messages.iter().zip(hashes).map(Into::into));
        let mut shared = WipedVec::filled([0; 32], jobs.len());
        let count = 2 * self.sizes.rank + 1;
        let mut noise = self.noise(jobs.len(), count);
        let rejections = jobs
            .iter()
            .zip(&mut *shared)
            .map(|(job, shared)| Job::shake(Xof::Shake256, [&job.0.rejection, job.1], shared));
        run(
            self.backend,
            rejections.chain(self.noise_jobs(&secrets, count, &mut noise)),
        );

        let mut again = WipedVec::filled(0, self.sizes.ciphertext_len());
        for (index, &(key, ciphertext)) in jobs.iter().enumerate() {
            self.encrypt(
                &key.polynomials,
                &messages[index],
                &noise,
                index,
                &mut again,
            );
            let differences = again.iter().zip(ciphertext).map(|(a, b)| a ^ b);
            let is_same = differences.fold(0, |all, bits| all | bits).ct_eq(&0);
            for (byte, accepted) in shared[index].iter_mut().zip(&secrets[index][0]) {
                byte.conditional_assign(accepted, is_same);
            }
        }
        shared
    }

    /// For each message and the hash of its key: the shared secret, and the seed of the noise.
    fn secrets_of<'a>(
        &self,
        pairs: impl ExactSizeIterator<Item = [&'a Seed; 2]>,
    ) -> WipedVec<[Seed; 2]> {
        let mut secrets = WipedVec::filled([[0; 32]; 2], pairs.len());
        let jobs = pairs.zip(&mut *secrets).map(|([message, hash], secrets)| {
            Job::sha3(Hash::Sha3_512, [message, hash], secrets.as_flattened_mut())
        });
        run(self.backend, jobs);
        secrets
    }

    /// With the noise of job number `index`.
    #[inline(never)]
    fn encrypt(
        &self,
        rows: &[Polynomial],
        message: &Seed,
        noise: &[u8],
        index: usize,
        ciphertext: &mut [u8],
    ) {
        let (Parameters { rank, bits, .. }, kernels) = (self.sizes, &*self.kernels);
        let stream = |nonce| &noise[(index * (2 * rank + 1) + nonce) * self.sizes.noise_stride()..];
        let (mut secret, mut sums) = ([ZERO; MOST], [ZERO; MOST + 1]);
        for (nonce, polynomial) in secret[..rank].iter_mut().enumerate() {
            kernels.noise(self.sizes.secret_eta, stream(nonce), polynomial);
            kernels.forward(polynomial);
        }
        kernels.apply(rows, [rank, 1], &secret[..rank], &mut sums[..=rank]);
        let term = &mut secret[0];
        for (row, sum) in sums[..=rank].iter_mut().enumerate() {
            kernels.inverse(sum);
            kernels.noise(ETA, stream(rank + row), term);
            kernels.add(sum, term);
            if row == rank {
                kernels.decode(1, message, term);
                kernels.add(sum, term);
            }
            let place = &mut ciphertext[row * PER_BIT * bits[0]..];
            kernels.encode(bits[usize::from(row == rank)], sum, place);
        }
    }

    #[inline(never)]
    fn decrypt(&self, key: &Private, ciphertext: &[u8]) -> Seed {
        let (Parameters { rank, bits, .. }, kernels) = (self.sizes, &*self.kernels);
        let part = |row| &ciphertext[row * PER_BIT * bits[0]..];
        let (mut vector, mut product) = ([ZERO; MOST], [ZERO]);
        for (row, polynomial) in vector[..rank].iter_mut().enumerate() {
            kernels.decode(bits[0], part(row), polynomial);
            kernels.forward(polynomial);
        }
        let secret = &key.polynomials[self.sizes.rows_len()..];
        kernels.apply(secret, [0, 1], &vector[..rank], &mut product);
        kernels.inverse(&mut product[0]);
        let (last, mut message) = (&mut vector[0], [0; 32]);
        kernels.decode(bits[1], part(rank), last);
        kernels.subtract(last, &product[0]);
        kernels.encode(1, last, &mut message);
        message
    }
}
