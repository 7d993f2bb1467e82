//! ML-DSA's keys. They keep their transforms, which take 16 to 90 KiB.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::kernels::{Polynomial, Q, ZERO};
use super::{DROPPED, Digest, Dsa, Parameters, T_HIGH, T_LOW};
use crate::hash::sponge_lanes::{Job, byte, run};
use crate::public_key::algorithm::{
    AnyPublic, PrivateHalf, PublicHalf, Results, Secret, Signing, with_valid,
};
use crate::public_key::error::{check_len, require};
use crate::public_key::lattice::{places, sample_from};
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme, random};
use crate::verdict::{are_equal, publish, publish_all};
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Backend, Xof};

/// Each is all but always enough for a polynomial.
type MatrixStream = [u8; 5 * 168];
type SecretStream = [u8; 2 * 136];

#[derive(Clone)]
pub(crate) struct Public {
    sizes: Parameters,
    backend: Backend,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Shared {
    encoded: WipedVec<u8>,
    /// FIPS 204's `tr`.
    pub(super) digest: zeroize::Zeroizing<Digest>,
    /// Each row of the matrix, and after it minus the high part of that row's `t`.
    pub(super) rows: WipedVec<Polynomial>,
}

#[derive(Clone)]
pub(crate) struct Private {
    /// `None` if the key came in expanded form alone.
    seed: Option<[u8; 32]>,
    pub(super) mask_key: [u8; 32],
    /// The coefficients of `s1`, `s2` and `t0`, as FIPS 204 encodes them.
    encoded: WipedVec<u8>,
    /// Their transforms.
    pub(super) secrets: WipedVec<Polynomial>,
    pub(super) public: Public,
}

impl Dsa {
    fn entry_seeds<'a>(&self, rho: &'a [u8]) -> impl Iterator<Item = [&'a [u8]; 3]> + use<'a> {
        let Parameters { rows, columns, .. } = self.sizes;
        places(rows, columns).map(move |(row, column)| [rho, byte(column), byte(row)])
    }

    /// Samples the matrix, with `other` jobs beside it. The last place of each row is left empty.
    fn matrix(&self, rho: &[u8], other: Vec<Job<'_>>) -> WipedVec<Polynomial> {
        let Parameters { rows, columns, .. } = self.sizes;
        let mut streams: WipedVec<MatrixStream> = WipedVec::filled([0; _], rows * columns);
        let entries = self.entry_seeds(rho).zip(&mut *streams);
        run(
            self.backend,
            other
                .into_iter()
                .chain(entries.map(|(seed, stream)| Job::shake(Xof::Shake128, seed, stream))),
        );
        let mut matrix = WipedVec::filled(ZERO, rows * (columns + 1));
        let entries = matrix
            .chunks_mut(columns + 1)
            .flat_map(|row| &mut row[..columns]);
        for ((seed, start), polynomial) in self.entry_seeds(rho).zip(&*streams).zip(entries) {
            sample_from(self.backend, Xof::Shake128, seed, start, |stream| {
                self.kernels.uniform(stream, polynomial)
            });
        }
        matrix
    }

    fn public_key(
        &self,
        encoded: WipedVec<u8>,
        digest: Digest,
        mut rows: WipedVec<Polynomial>,
    ) -> Public {
        for (index, row) in rows.chunks_mut(self.sizes.columns + 1).enumerate() {
            let last = &mut row[self.sizes.columns];
            self.kernels
                .unpack(T_HIGH, &encoded[32 + index * T_HIGH.len()..], last);
            last.0
                .iter_mut()
                .for_each(|lane| *lane = -(*lane << DROPPED));
            self.kernels.forward(last);
        }
        Public {
            sizes: self.sizes,
            backend: self.backend,
            shared: Arc::new(Shared {
                encoded,
                digest: digest.into(),
                rows,
            }),
        }
    }

    pub(crate) fn read_public(&self, encoded: &[u8]) -> Result<Public, Error> {
        check_len("public key", encoded, self.sizes.public_len())?;
        let mut digest = [0; 64];
        let rows = self.matrix(
            &encoded[..32],
            alloc::vec![Job::shake(Xof::Shake256, [encoded], &mut digest)],
        );
        Ok(self.public_key(WipedVec::copied(encoded), digest, rows))
    }

    fn room_for_secrets(&self) -> WipedVec<Polynomial> {
        WipedVec::filled(ZERO, self.sizes.columns + 2 * self.sizes.rows)
    }

    pub(crate) fn derive(&self, seed: &[u8; 32]) -> Private {
        let Parameters {
            rows, columns, eta, ..
        } = self.sizes;
        let mut seeds = [0; 128];
        run(
            self.backend,
            [Job::shake(
                Xof::Shake256,
                [seed, byte(rows), byte(columns)],
                &mut seeds,
            )],
        );
        publish_all(&mut seeds[..32]);
        let rho = &seeds[..32];
        let secret_seed = |nonce| [&seeds[32..96], byte(nonce), byte(0)];
        let mut streams: WipedVec<SecretStream> = WipedVec::filled([0; _], rows + columns);
        let jobs = streams.iter_mut().enumerate();
        let matrix = self.matrix(
            rho,
            jobs.map(|(nonce, stream)| Job::shake(Xof::Shake256, secret_seed(nonce), stream))
                .collect(),
        );
        let mut secrets = self.room_for_secrets();
        for (nonce, (start, polynomial)) in streams.iter().zip(&mut *secrets).enumerate() {
            sample_from(
                self.backend,
                Xof::Shake256,
                secret_seed(nonce),
                start,
                |stream| self.kernels.bounded(eta, stream, polynomial),
            );
        }
        self.complete(Some(*seed), rho, seeds.as_chunks().0[3], matrix, secrets)
    }

    /// The key whose `s1` and `s2` are at the start of `secrets`.
    fn complete(
        &self,
        seed: Option<[u8; 32]>,
        rho: &[u8],
        mask_key: [u8; 32],
        matrix: WipedVec<Polynomial>,
        mut secrets: WipedVec<Polynomial>,
    ) -> Private {
        let sizes @ Parameters { rows, columns, .. } = self.sizes;
        let kernels = &*self.kernels;
        let mut encoded = WipedVec::filled(0, sizes.expanded_len() - 128);
        let mut public = WipedVec::filled(0, sizes.public_len());
        let (short, t) = secrets.split_at_mut(columns + rows);
        let format = sizes.secret_format();
        for (index, polynomial) in short.iter().enumerate() {
            kernels.pack(format, polynomial, &mut encoded[index * format.len()..]);
        }
        let ((s1, s2), mut high) = (short.split_at_mut(columns), ZERO);
        s1.iter_mut()
            .for_each(|polynomial| kernels.forward(polynomial));
        for (index, ((row, s2), t)) in matrix.chunks(columns + 1).zip(s2).zip(t).enumerate() {
            kernels.inner_product(row, s1, t);
            kernels.add(t, 1, s2);
            for (lane, high) in t.0.iter_mut().zip(&mut high.0) {
                let whole = lane.wrapping_add(*lane >> 31 & Q);
                *high = whole.wrapping_add(T_LOW.offset - 1) >> DROPPED;
                *lane = whole.wrapping_sub(*high << DROPPED);
            }
            kernels.pack(T_HIGH, &high, &mut public[32 + index * T_HIGH.len()..]);
            kernels.pack(
                T_LOW,
                t,
                &mut encoded[(columns + rows) * format.len() + index * T_LOW.len()..],
            );
            kernels.forward(s2);
            kernels.forward(t);
        }
        public[..32].copy_from_slice(rho);
        publish_all(&mut public);
        let mut digest = [0; 64];
        run(
            self.backend,
            [Job::shake(Xof::Shake256, [&public], &mut digest)],
        );
        Private {
            seed,
            mask_key,
            encoded,
            secrets,
            public: self.public_key(public, digest, matrix),
        }
    }

    /// From the private key of FIPS 204, all of which must follow from its `s1` and `s2`.
    pub(crate) fn read_expanded(&self, expanded: &[u8]) -> Result<Private, Error> {
        let (sizes, mut secrets, mut slack) = (self.sizes, self.room_for_secrets(), 0);
        check_len("private key", expanded, sizes.expanded_len())?;
        for (index, polynomial) in secrets[..sizes.columns + sizes.rows].iter_mut().enumerate() {
            self.kernels.unpack(
                sizes.secret_format(),
                &expanded[128 + index * sizes.secret_format().len()..],
                polynomial,
            );
            slack |= self.kernels.slack(polynomial, sizes.eta + 1);
        }
        require(
            publish(slack >= 0),
            Error::InconsistentKey("a coefficient of its secret is out of range"),
        )?;
        let rho = publish(expanded.as_chunks::<32>().0[0]);
        let mask_key = expanded.as_chunks().0[1];
        let key = self.complete(None, &rho, mask_key, self.matrix(&rho, Vec::new()), secrets);
        let is_same = key
            .expanded()
            .is_some_and(|ours| are_equal(&ours, expanded));
        require(
            is_same,
            Error::InconsistentKey(
                "its t0 or its public key's hash does not follow from its secret",
            ),
        )
        .map(|()| key)
    }
}

impl Public {
    fn dsa(&self) -> Dsa {
        Dsa::new(self.sizes, self.backend)
    }
}

impl PartialEq for Public {
    fn eq(&self, other: &Self) -> bool {
        self.shared.encoded == other.shared.encoded
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        self.sizes.kind
    }

    fn bits(&self) -> usize {
        8 * self.sizes.public_len()
    }

    fn value(&self) -> Vec<u8> {
        self.shared.encoded.to_vec()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.backend = backend;
    }

    fn verify(&self, scheme: Scheme, signed: Signed<'_>, signature: &[u8]) -> Result<(), Error> {
        let dsa = self.dsa();
        dsa.verify(self, &dsa.representative(self, scheme, signed)?, signature)
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        self.public.kind()
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.backend = backend;
    }

    fn secret(&self) -> Option<Secret> {
        self.seed.as_ref().map(|seed| seed.to_vec().into())
    }

    fn expanded(&self) -> Option<Secret> {
        let public = &self.public.shared;
        Some(
            [
                &public.encoded[..32],
                &self.mask_key,
                &*public.digest,
                &self.encoded,
            ]
            .concat()
            .into(),
        )
    }

    fn sign_together(&self, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
        let (dsa, mut hedges) = (self.public.dsa(), WipedVec::filled([0; 32], jobs.len()));
        let drawn = match jobs.iter().all(|job| job.hedge.is_some()) {
            true => Ok(()),
            false => random::fill(hedges.as_flattened_mut()),
        };
        let checked = jobs.iter().zip(&*hedges).map(|(job, ours)| {
            let key = job.key.alike::<Self>();
            let message = dsa.representative(&key.public, job.scheme, job.signed)?;
            drawn.map(|()| (key, message, job.hedge.unwrap_or(ours)))
        });
        with_valid(checked, |jobs| dsa.sign(jobs).into_iter().map(Ok).wiped())
    }
}
