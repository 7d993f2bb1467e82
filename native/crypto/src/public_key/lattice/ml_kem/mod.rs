//! ML-KEM's sizes and its sampling. Each algorithm runs over a batch of keys of one size.

mod encapsulate;
mod generate;
mod kernels;
mod keys;

use alloc::boxed::Box;
use core::ops::Range;

use self::kernels::{Kernels, Polynomial, WHOLE};
pub(crate) use self::keys::{Private, Public};
use super::{places, sample_from};
use crate::hash::sponge_lanes::{Job, byte};
use crate::public_key::KeyKind;
use crate::verdict::publish;
use crate::wipe::WipedVec;
use crate::{Backend, Xof};

pub(crate) type Seed = [u8; 32];

/// The bytes of a polynomial for each bit of a coefficient.
const PER_BIT: usize = 32;
const WHOLE_LEN: usize = PER_BIT * WHOLE;
/// Three blocks are enough for an entry of the matrix 99 times in 100.
type Stream = [u8; 3 * 168];
/// Of every noise but the secrets of ML-KEM-512.
const ETA: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parameters {
    pub(crate) kind: KeyKind,
    rank: usize,
    secret_eta: usize,
    /// In a coefficient of each part of a ciphertext.
    bits: [usize; 2],
}

impl Parameters {
    pub(crate) const fn of(kind: KeyKind) -> Self {
        let (rank, secret_eta, bits) = match kind {
            KeyKind::MlKem512 => (2, 3, [10, 4]),
            KeyKind::MlKem768 => (3, 2, [10, 4]),
            _ => (4, 2, [11, 5]),
        };
        Self {
            kind,
            rank,
            secret_eta,
            bits,
        }
    }

    const fn vector_len(self) -> usize {
        self.rank * WHOLE_LEN
    }

    pub(crate) const fn public_len(self) -> usize {
        self.vector_len() + 32
    }

    pub(crate) const fn expanded_len(self) -> usize {
        2 * self.vector_len() + 3 * 32
    }

    pub(crate) const fn ciphertext_len(self) -> usize {
        PER_BIT * (self.rank * self.bits[0] + self.bits[1])
    }

    /// The polynomials of a public key: the transposed matrix, and `t` as one more row.
    const fn rows_len(self) -> usize {
        self.rank * (self.rank + 1)
    }

    /// Each polynomial of noise has room for the bytes of the larger kind.
    const fn noise_stride(self) -> usize {
        64 * self.secret_eta
    }
}

/// One size of ML-KEM on one backend.
pub(crate) struct Kem {
    sizes: Parameters,
    backend: Backend,
    kernels: Box<dyn Kernels>,
}

impl Kem {
    pub(crate) fn new(sizes: Parameters, backend: Backend) -> Self {
        Self {
            sizes,
            backend,
            kernels: kernels::of(backend),
        }
    }

    /// The stored matrix is transposed, so a column of it makes one polynomial of `t`.
    fn entries(&self, columns: Range<usize>) -> impl Iterator<Item = (usize, usize)> + use<> {
        places(columns.len(), self.sizes.rank)
            .map(move |(column, row)| (row, columns.start + column))
    }

    fn all_columns(&self) -> Range<usize> {
        0..self.sizes.rank
    }

    /// Room for the streams of some columns of each key's matrix.
    fn streams(&self, keys: usize, columns: usize) -> WipedVec<Stream> {
        WipedVec::filled([0; _], keys * columns * self.sizes.rank)
    }

    fn matrix_jobs<'a, 'r: 'a>(
        &'a self,
        rhos: impl Iterator<Item = &'r [u8]>,
        columns: Range<usize>,
        streams: &'a mut [Stream],
    ) -> impl Iterator<Item = Job<'a>> {
        let of_each = streams.chunks_mut(columns.len() * self.sizes.rank);
        rhos.zip(of_each).flat_map(move |(rho, streams)| {
            let entries = self.entries(columns.clone()).zip(streams);
            entries.map(|((row, column), stream)| {
                Job::shake(Xof::Shake128, [rho, byte(row), byte(column)], stream)
            })
        })
    }

    /// Those columns of the matrix of key number `index`.
    fn sample_matrix(
        &self,
        rho: &[u8],
        columns: Range<usize>,
        streams: &[Stream],
        index: usize,
        matrix: &mut [Polynomial],
    ) {
        let streams = &streams[index * columns.len() * self.sizes.rank..];
        for ((row, column), start) in self.entries(columns).zip(streams) {
            let polynomial = &mut matrix[row * self.sizes.rank + column];
            let seed = [rho, byte(row), byte(column)];
            sample_from(self.backend, Xof::Shake128, seed, start, |stream| {
                self.kernels.uniform(stream, polynomial)
            });
        }
    }

    /// Room for `count` polynomials of noise for each job.
    fn noise(&self, jobs: usize, count: usize) -> WipedVec<u8> {
        WipedVec::filled(0, jobs * count * self.sizes.noise_stride())
    }

    /// `count` polynomials for each seed. Those of an encryption after its first vector use less.
    fn noise_jobs<'a>(
        &'a self,
        seeds: &'a [[Seed; 2]],
        count: usize,
        noise: &'a mut [u8],
    ) -> impl Iterator<Item = Job<'a>> {
        let (stride, rank) = (self.sizes.noise_stride(), self.sizes.rank);
        let streams = places(seeds.len(), count).zip(noise.chunks_mut(stride));
        streams.map(move |((job, nonce), stream)| {
            let is_short = count > 2 * rank && nonce >= rank;
            let len = if is_short { 64 * ETA } else { stride };
            Job::shake(
                Xof::Shake256,
                [&seeds[job][1], byte(nonce)],
                &mut stream[..len],
            )
        })
    }

    /// Returns all ones if a coefficient is not reduced.
    fn decode_vector(&self, bytes: &[u8], vector: &mut [Polynomial]) -> i16 {
        let places = vector[..self.sizes.rank].iter_mut().enumerate();
        places.fold(0, |all, (index, polynomial)| {
            all | self
                .kernels
                .decode(WHOLE, &bytes[index * WHOLE_LEN..], polynomial)
        })
    }

    fn encode_vector(&self, vector: &[Polynomial], bytes: &mut [u8]) {
        for (index, polynomial) in vector.iter().enumerate() {
            self.kernels
                .encode(WHOLE, polynomial, &mut bytes[index * WHOLE_LEN..]);
        }
    }

    /// Whether every coefficient of an encoded vector is reduced. That alone is made public.
    fn is_reduced(&self, bytes: &[u8], vector: &mut [Polynomial]) -> bool {
        publish(self.decode_vector(bytes, vector)) == 0
    }
}
